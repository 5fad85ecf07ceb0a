"""Plates as HTML: an element for each well, made for all plates at once."""

from dataclasses import dataclass
from html import escape
from math import ceil

import numpy as np
import pandas as pd
from markupsafe import Markup

from ..core.text import each
from ..qpcr.plate_view import (
    AMPLIFIED,
    STATES,
    UNDETECTED,
    UNUSED,
    PlateMap,
    PlateView,
    State,
    states_on,
)
from ..qpcr.well_lists import readings

# What shows on hover takes 50 bytes a well. Past about a hundred plates of 384, plain
# wells have it only on the plates with something to repeat, and then on none.
MOST_DESCRIBED = 40_000
MOST_MARKED = 10_000  # described in such a run; a reason may take 200 bytes
MOST_HEADINGS = 24  # of columns; more would touch, so some are left out
_PLAIN = [STATES.index(state) for state in (AMPLIFIED, UNDETECTED, UNUSED)]
_OPENINGS = np.array(
    [
        "<i" if state is AMPLIFIED else f"<i class=w{number}"
        for number, state in enumerate(STATES)
    ],
    object,
)
_ENDINGS = np.array([f">{state.sign}</i>" for state in STATES], object)


@dataclass(frozen=True)
class DrawnPlates:
    """Each plate with its grid, the wells of their key, and each state's selector."""

    plates: list[tuple[PlateMap, Markup]]
    key: list[tuple[Markup, str]]
    classes: dict[str, State]
    describes_all: bool


def plate_maps(view: PlateView) -> DrawnPlates:
    wells = view.wells
    is_described = ~np.isin(wells.state, _PLAIN) & (wells.well.to_numpy() != "")
    is_described &= is_described.cumsum() <= MOST_MARKED
    in_full = _described_in_full(view.maps)
    for plate in in_full:
        is_described[plate.rows] = True
    lines = np.full(len(wells), "", object)
    lines[is_described] = _lines(wells[is_described])
    plates = [
        (plate, Markup(_grid(plate, lines[plate.rows], is_described[plate.rows])))
        for plate in view.maps
    ]
    shown = {STATES.index(state): state for state in states_on(view.maps)}
    key = [
        (Markup(_OPENINGS[number] + _ENDINGS[number]), state.meaning)
        for number, state in shown.items()
    ]
    classes = {f"i.w{number}": state for number, state in shown.items()}
    describes_all = len(in_full) == len(plates)
    return DrawnPlates(plates, key, {"i": AMPLIFIED} | classes, describes_all)


def _described_in_full(plates: list[PlateMap]) -> list[PlateMap]:
    for chosen in (plates, [plate for plate in plates if plate.to_repeat]):
        if sum(len(plate.rows) for plate in chosen) <= MOST_DESCRIBED:
            return chosen
    return []


def _lines(wells: pd.DataFrame) -> np.ndarray:
    """What is in each well, escaped."""

    def field(name: str, lead: str) -> np.ndarray:
        return each(wells[name], lambda text: lead + escape(text) if text else "")

    is_blank = (wells.state == STATES.index(UNUSED)).to_numpy()
    values = np.where(is_blank, ": not used", ": " + readings(wells))
    names = field("well", "") + field("sample", " ") + field("assay", ", ")
    return names + values + field("reason", " — ")


def _grid(plate: PlateMap, lines: np.ndarray, is_described: np.ndarray) -> str:
    grid = plate.grid
    cells = plate.cells[is_described]
    titles = np.full(grid.size, "", object)
    np.add.at(titles, cells, lines[is_described] + "\n")
    described = np.unique(cells)
    titles[described] = [f' title="{text[:-1]}"' for text in titles[described]]
    wells = _OPENINGS[plate.states] + titles + _ENDINGS[plate.states]
    step = ceil(len(grid.columns) / MOST_HEADINGS)
    top = [name if at % step == 0 else "" for at, name in enumerate(grid.columns)]
    rows = zip(grid.rows, wells.reshape(len(grid.rows), -1), strict=True)
    return "".join(map(_heading, ["", *top])) + "".join(
        _heading(name) + "".join(row) for name, row in rows
    )


def _heading(name: str) -> str:
    return f"<b>{escape(name)}</b>"
