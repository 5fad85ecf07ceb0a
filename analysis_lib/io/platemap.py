"""Plate maps, which name the wells of an export that has no names."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.files import File
from ..core.text import each, heading
from ..errors import listing, require
from .grid import Grid, read_grids
from .layouts import Rows
from .names import COLUMNS, find_columns, well_key

_FIELDS = ("sample", "assay", "role", "label")


def read_plate_map(file: File) -> pd.DataFrame:
    """Rows of ``plate, well, field, name``, from a list of wells or from drawings of the plate."""
    entries = [
        entry for grid in read_grids(file) for entry in _listed(grid) or _drawn(grid)
    ]
    name = Path(file).name
    require(
        entries,
        f"{name} is not a plate map. It needs a well column beside sample or assay, or rows A, B, ...",
    )
    table = pd.DataFrame(
        entries, columns=["plate", "well", "field", "name"], dtype=object
    ).drop_duplicates()
    twice = table.well[table.duplicated(["plate", "well", "field"])]
    require(
        twice.empty,
        f"{name} gives two names to well {listing(twice.unique())}. For several plates, add a plate column.",
    )
    return table


def _listed(grid: Grid) -> list[tuple[str, str, str, str]]:
    for row, header in enumerate(grid.cells[:50]):
        at = find_columns(header)
        if "well" in at and at.keys() & {"sample", "assay"}:
            return [
                (
                    cells[at["plate"]] if "plate" in at else "",
                    well_key(cells[at["well"]]),
                    field,
                    cells[at[field]],
                )
                for cells in grid.cells[row + 1 :]
                for field in _FIELDS
                if field in at and cells[at[field]]
            ]
    return []


def _drawn(grid: Grid) -> list[tuple[str, str, str, str]]:
    """Blocks with columns 1, 2, ... and rows A, B, ...; a block's corner or title says "assay" if it holds assays."""
    entries, field, columns = [], "sample", None
    for row, cells in enumerate(grid.cells):
        if re.fullmatch("[A-Pa-p]", cells[0]) and columns is not None:
            named = [
                (column, name)
                for column, name in zip(columns, cells[1:], strict=True)
                if column and name
            ]
            entries += [
                ("", well_key(cells[0] + column), field, name) for column, name in named
            ]
        elif [text.lstrip("0") for text in cells[1:3]] == ["1", "2"]:
            title = heading(
                cells[0] or (grid.cells[row - 1, 0] if row else "")
            ).removesuffix("s")
            field, columns = (
                "assay" if title in COLUMNS["assay"] else "sample",
                cells[1:],
            )
    return entries


def apply_plate_map(rows: Rows, plate_map: pd.DataFrame) -> Rows:
    """Give the wells the map's names. Where the map names samples, a well that it leaves out is empty."""
    source = rows["source"][0]
    known_as = {
        "",
        source.casefold(),
        source.casefold().split(".")[0],
        Path(source).stem.casefold(),
    }
    entries = plate_map[[plate.casefold() in known_as for plate in plate_map.plate]]
    if entries.empty:
        return rows
    wells, rows = each(rows["well"], well_key), dict(rows)
    require(
        set(wells) & set(entries.well),
        f"The plate map names no well of {source}. The map has {listing(entries.well.unique(), 3)}; "
        f"the plate has {listing(pd.unique(wells), 3)}.",
    )
    for field, part in entries.groupby("field"):
        names = dict(zip(part.well, part["name"], strict=True))
        mapped = np.array([names.get(well, "") for well in wells], object)
        if field == "assay" and len(set(wells)) < len(wells):
            require(
                not rows["dye"].any(),
                f"{source} has several dyes in a well; a plate map gives a well one assay.",
            )
        rows[field] = (
            mapped if field == "sample" else np.where(mapped != "", mapped, rows[field])
        )
    return rows
