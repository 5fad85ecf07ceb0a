"""Sample sheets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..core.files import File, as_path
from ..core.finding import Finding, FindingKind, Severity
from ..core.text import each, heading, unique_names
from ..errors import listing, require
from ..options.tables import TableOptions
from .grid import frame_grid, read_grids
from .layout import Layout
from .names import COLUMNS, find_columns


def read_sheet(file: Any, samples: Iterable[str]) -> pd.DataFrame:
    """A sheet as text columns, indexed by the column that holds most of ``samples`` (in any letter case)."""
    spelling = {name.casefold(): name for name in samples}
    found = []
    for grid in (
        [frame_grid(file)] if isinstance(file, pd.DataFrame) else read_grids(file)
    ):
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
        f"{grid.name} names none of the samples. They are {listing(spelling.values(), 4)}; "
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


NOT_MEASURED = FindingKind(
    "sample_not_measured", Severity.NOTE, "In {sheet} but not measured: {samples:all}."
)
NOT_IN_SHEET = FindingKind(
    "sample_not_in_sheet",
    Severity.WARNING,
    "Measured but not in {sheet}: {samples:all}.",
)


@dataclass(frozen=True)
class Sheet:
    """A sample sheet as it was read."""

    table: pd.DataFrame
    layout: Layout
    findings: tuple[Finding, ...] = ()
    inputs: tuple[Path, ...] = ()


def load_sheet(
    source: File | pd.DataFrame | pd.Series | Mapping[str, Any],
    samples: Iterable[str],
    options: TableOptions,
    plates: pd.Series | None = None,
) -> Sheet:
    """Read a sample sheet and match it to the samples."""
    samples = pd.Index(list(samples))
    if isinstance(source, Mapping):
        source = pd.Series(source)
    if isinstance(source, pd.Series):
        source = source.rename_axis("sample").to_frame(source.name or "label")
    inputs = () if isinstance(source, pd.DataFrame) else (as_path(source),)
    name = inputs[0].name if inputs else "the sample sheet"
    table = read_sheet(source, samples)
    findings = []
    if len(extra := table.index.difference(samples)):
        findings.append(NOT_MEASURED(sheet=name, samples=list(extra)))
    if len(missing := samples.difference(table.index)):
        findings.append(NOT_IN_SHEET(sheet=name, samples=list(missing)))
    return Sheet(
        table.drop(extra), Layout(name, "sample sheet"), tuple(findings), inputs
    )
