"""Drawings of a plate: columns 1, 2, ... and rows A, B, ..."""

import re
from dataclasses import dataclass, field

import numpy as np

from ..grid import Grid
from ..layout import Block, Column
from .cells import EARLIEST_HEADED, Kind, classify, could_be_cq
from .formats import DRAWING, PLATE_VIEW
from .headings import FIELDS, fold, is_computed, meaning, well_key
from .plan import Reading

MOST_ROWS = 2000  # a sheet longer than this is a list, and is not searched
_ROW = re.compile(r"[A-Pa-p]")


@dataclass
class Drawing:
    """``layers`` has, for each thing that is written in the wells, its text by well."""

    title: str
    first_row: int
    last_row: int
    is_labelled: bool
    layers: dict[str, dict[str, str]] = field(default_factory=dict)


def find_drawings(grid: Grid) -> list[Drawing]:
    """The drawings of a sheet. Bio-Rad gives each row of wells a line per field."""
    if len(grid.cells) > MOST_ROWS:
        return []
    starts = (grid.cells == "1") | (grid.cells == "01")
    return [
        drawing
        for row, column in np.argwhere(starts).tolist()
        if column and (drawing := _drawing(grid, row, column))
    ]


def _drawing(grid: Grid, top: int, left: int) -> Drawing | None:
    cells = grid.cells
    width = 0
    for text in cells[top, left:]:
        if text.lstrip("0") != str(width + 1):
            break
        width += 1
    if width < 2 or top + 1 == len(cells):
        return None
    is_labelled = not _ROW.fullmatch(cells[top + 1, left - 1])
    edge = left - 1 - is_labelled
    if edge < 0 or not _ROW.fullmatch(cells[top + 1, edge]):
        return None
    above = list(cells[top - 1, edge : left + width]) if top else []
    lone = "".join(above) if sum(map(bool, above)) == 1 else ""
    drawing = Drawing(cells[top, edge] or lone, top, top, is_labelled)
    letter = ""
    for row in range(top + 1, len(cells)):
        layer = cells[row, left - 1] if is_labelled else ""
        letter = cells[row, edge] or (letter if layer else "")
        if not _ROW.fullmatch(letter):
            break
        texts = drawing.layers.setdefault(layer, {})
        for number, text in enumerate(cells[row, left : left + width], 1):
            if well_key(f"{letter}{number}") in texts:
                return None  # a table whose groups are called A and B
            texts[well_key(f"{letter}{number}")] = text
        drawing.last_row = row
    return drawing


def role_of(title: str) -> str:
    """The field that a drawing or a layer holds by its title, or ""."""
    word = fold(title)
    if (
        meaning(title).says_cq
        and not meaning(title).name
        and not meaning(title).is_mean
    ):
        return "cq"
    for role in ("sample", "assay", "role", "label"):
        if word in FIELDS[role] or word.removesuffix("s") in FIELDS[role]:
            return role
    return ""


def read_drawings(grid: Grid, drawings: list[Drawing]) -> list[tuple[Reading, Drawing]]:
    """Each drawing of Cq values, with the names in its layers or in other drawings."""
    measured = [drawing for drawing in drawings if _cq_layer(drawing) is not None]
    shared = {
        role_of(drawing.title): drawing.layers[""]
        for drawing in drawings
        if drawing not in measured and not drawing.is_labelled
    }
    if len(shared) < sum(not d.is_labelled and d not in measured for d in drawings):
        shared = {}  # two drawings of names for one field: which goes with which?
    readings = []
    for drawing in measured:
        roles = {title: role_of(title) for title in drawing.layers if role_of(title)}
        layers = shared | {roles[title]: drawing.layers[title] for title in roles}
        layers["cq"] = _cq_layer(drawing) or {}
        layers.pop("", None)
        wells = [
            well
            for well in layers["cq"]
            if any(texts.get(well) for texts in layers.values())
        ]
        fields = {
            role: np.array([texts.get(well, "") for well in wells], object)
            for role, texts in layers.items()
        }
        lines = grid.lines[[drawing.first_row, drawing.first_row + 1, drawing.last_row]]
        columns = [Column(title, role) for title, role in roles.items()]
        columns += [
            Column("a drawing", role) for role in layers if role not in roles.values()
        ]
        block = Block(
            grid.sheet, int(lines[0]), (int(lines[1]), int(lines[2])), tuple(columns)
        )
        format = PLATE_VIEW if drawing.is_labelled else DRAWING
        fields["well"] = np.array(wells, object)
        readings.append((Reading(grid.name, format, block, fields), drawing))
    return readings


def _cq_layer(drawing: Drawing) -> dict[str, str] | None:
    if drawing.is_labelled:
        titles = [title for title in drawing.layers if role_of(title) == "cq"]
        return drawing.layers[titles[0]] if titles else None
    texts = drawing.layers[""]
    kinds, numbers = classify(np.array(list(texts.values()), object))
    is_cq = (kinds == Kind.FRACTION).any() and could_be_cq(
        kinds, numbers, EARLIEST_HEADED
    )
    is_other = role_of(drawing.title) not in ("", "cq") or is_computed(drawing.title)
    return texts if is_cq and not is_other else None
