"""Sample sheets."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ..core.files import File
from ..core.text import each, heading, unique_names
from ..errors import listing, require
from .grid import read_grids
from .names import COLUMNS, find_columns


def read_sheet(file: File, samples: Iterable[str]) -> pd.DataFrame:
    """A sheet as text columns, indexed by the column that holds most of ``samples`` (in any letter case)."""
    spelling = {name.casefold(): name for name in samples}
    found = []
    for grid in read_grids(file):
        for i, column in enumerate(grid.cells.T):
            known = each(column, lambda text: text.casefold() in spelling, bool)
            titled = any(
                heading(text) in COLUMNS["sample"] for text in column[: known.argmax()]
            )
            found.append(
                ((len(set(column[known])), titled, -i), grid, i, int(known.argmax()))
            )
    (matches, _, _), grid, key, first = max(found, key=lambda item: item[0])
    require(
        matches,
        f"{Path(file).name} names none of the samples. They are {listing(spelling.values(), 4)}; "
        f"the sheet starts with {listing(grid.cells[:4, 0])}.",
    )
    above = grid.cells[:first]
    if len(above):
        fit = [
            (
                len(find_columns(cells)) > 0 and cells.astype(bool).sum() > 1,
                cells.astype(bool).sum(),
            )
            for cells in above
        ]
        row = max(range(len(fit)), key=fit.__getitem__)
        header, body = list(above[row]), grid.cells[row + 1 :]
    else:
        header, body = [""] * grid.cells.shape[1], grid.cells
    body = body[body[:, key].astype(bool) & (body.astype(bool).sum(axis=1) > 1)]
    index = pd.Index(
        [spelling.get(name.casefold(), name) for name in body[:, key]],
        name="sample",
        dtype=object,
    )
    columns = unique_names(name or f"column {i}" for i, name in enumerate(header, 1))
    sheet = pd.DataFrame(body, index, columns, dtype=object).drop(columns=columns[key])
    sheet = sheet[
        ~sheet.reset_index(drop=True)
        .assign(_id=index)
        .map(str.casefold)
        .duplicated()
        .to_numpy()
    ]
    twice = sheet.index[sheet.index.duplicated()].unique()
    require(
        twice.empty,
        f"{grid.name} has different rows for the same sample: {listing(twice)}.",
    )
    return sheet
