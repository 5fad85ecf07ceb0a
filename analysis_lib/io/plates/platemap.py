"""Plate maps, which name the wells of an export that has no names."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.text import each
from ...errors import listing, require
from ..grid import (
    Grid,
    chosen_sheets,
    fill_merged,
    printable,
    read_grids,
    require_legible,
)
from ..layout import Block, Column, Layout
from .drawings import find_drawings, role_of
from .headings import FIELDS, fold, is_assay, is_well, well_key
from .plan import Reading

MOST_TITLE_LINES = 50
_NAMED = ("sample", "assay", "role", "label")
Entry = tuple[str, str, str, str]


@dataclass(frozen=True)
class PlateMap:
    """``entries`` has rows of ``plate, well, field, name``."""

    entries: pd.DataFrame
    layout: Layout


def read_plate_map(path: Path, encoding: str | None) -> PlateMap:
    """From a list of wells, or from drawings of the plate."""
    name = printable(path.name)
    grids, ignored = chosen_sheets(read_grids(path, encoding), None)
    entries: list[Entry] = []
    blocks = []
    for grid in grids:
        for block, found in _listed(grid) or _drawn(grid):
            blocks.append(block)
            entries += found
    require(
        entries,
        f"{name} is not a plate map. It needs a well column beside sample or assay, "
        "or rows A, B, ... under columns 1, 2, ...",
    )
    columns = ["plate", "well", "field", "name"]
    table = pd.DataFrame(entries, columns=columns, dtype=object).drop_duplicates()
    require_legible(table["name"].unique(), name, encoding)
    twice = table.well[table.duplicated(["plate", "well", "field"])]
    require(
        twice.empty,
        f"{name} gives two names to well {listing(twice.unique())}. For several "
        "plates, add a plate column.",
    )
    return PlateMap(
        table, Layout(name, "plate map", tuple(blocks), None, tuple(ignored))
    )


def _listed(grid: Grid) -> list[tuple[Block, list[Entry]]]:
    for row, header in enumerate(grid.cells[:MOST_TITLE_LINES]):
        folded = [fold(text) for text in header]
        at = {
            role: folded.index(word)
            for role in ("well", "plate", *_NAMED)
            for word in reversed(FIELDS[role])
            if word in folded
        }
        if "well" not in at or not at.keys() & {"sample", "assay"}:
            continue
        body = grid.cells[row + 1 :]
        if grid.merged is not None:
            body = fill_merged(body, grid.merged[row + 1 :])
        entries = [
            (
                cells[at["plate"]] if "plate" in at else "",
                well_key(cells[at["well"]]),
                role,
                cells[at[role]],
            )
            for cells in body
            for role in _NAMED
            if role in at and cells[at[role]] and is_well(cells[at["well"]])
        ]
        columns = tuple(Column(header[i], role) for role, i in at.items())
        lines = (int(grid.lines[row]) + 1, int(grid.lines[-1]))
        return [(Block(grid.sheet, int(grid.lines[row]), lines, columns), entries)]
    return []


def _drawn(grid: Grid) -> list[tuple[Block, list[Entry]]]:
    """A drawing holds samples, unless its title, its sheet or its names say assays."""
    found = []
    for drawing in find_drawings(grid):
        for title, texts in drawing.layers.items():
            names = set(texts.values()) - {""}
            role = role_of(title or drawing.title) or role_of(grid.sheet)
            if not role and not drawing.is_labelled:
                role = (
                    "assay" if 2 * sum(map(is_assay, names)) > len(names) else "sample"
                )
            if role not in _NAMED:
                continue
            top, last = grid.lines[[drawing.first_row, drawing.last_row]].tolist()
            column = Column(title or drawing.title or "a drawing", role)
            entries = [("", well, role, name) for well, name in texts.items() if name]
            found.append((Block(grid.sheet, top, (top + 1, last), (column,)), entries))
    return found


def apply_plate_map(reading: Reading, plate_map: PlateMap) -> Reading:
    """Give the wells the map's names.

    Where the map names samples, a well that it leaves out is empty.
    """
    source = reading.source.casefold()
    known_as = {"", source, source.split(".")[0], Path(source).stem}
    known_as.add(reading.block.sheet.casefold())
    entries = plate_map.entries
    plates = each(reading.column("plate"), str.casefold)
    mapped_plates = each(entries.plate, str.casefold)
    is_whole = np.isin(mapped_plates, list(known_as))
    is_used = is_whole | np.isin(mapped_plates, pd.unique(plates))
    if not is_used.any():
        return reading
    entries = entries.assign(plate=np.where(is_whole, "", mapped_plates))[is_used]
    wells = each(reading.column("well"), well_key)
    require(
        set(wells) & set(entries.well),
        f"The plate map names no well of {reading.source}. The map has "
        f"{listing(entries.well.unique(), 3)}; the plate has "
        f"{listing(filter(None, pd.unique(wells)), 3)}.",
    )
    fields = dict(reading.fields)
    places = list(zip(plates, wells, strict=True))
    for role, part in entries.groupby("field"):
        names = dict(
            zip(zip(part.plate, part.well, strict=True), part["name"], strict=True)
        )
        mapped = np.array(
            [
                names.get((plate, well)) or names.get(("", well), "")
                for plate, well in places
            ],
            object,
        )
        require(
            role != "assay"
            or len(set(places)) == len(places)
            or not reading.column("dye").any(),
            f"{reading.source} has several dyes in a well; a plate map gives a well "
            "one assay.",
        )
        own = "" if role == "sample" else reading.column(role)
        fields[role] = np.where(mapped != "", mapped, own)
    described = {} if "sample" in set(entries.field) else reading.described
    return replace(reading, fields=fields, described=described)
