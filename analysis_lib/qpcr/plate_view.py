"""Each plate as a grid of wells in their states, for a page or a figure to draw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .positions import Grid, grid_of
from .worklist import Worklist


@dataclass(frozen=True)
class State:
    """How a well is shown. Its sign or its fill tells it apart without colour."""

    meaning: str
    sign: str
    fill: str
    ink: str = "black"
    is_listed: bool = False
    edge: str = "#777777"


_ALARM = "#B84A00"  # dark enough for white signs, and to stand out in grey print
ODD = State("repeat: the odd well", "!", "black", "white", is_listed=True)
BAD_NEGATIVE = State("negative control at fault", "N", _ALARM, "white", is_listed=True)
BAD_POSITIVE = State("positive control at fault", "P", _ALARM, "white", is_listed=True)
REPEAT = State("repeat", "×", _ALARM, "white", is_listed=True)
NOT_NEEDED = State("fails a check, but no call needs it", "×", "#F6BE7E")
LOST = State("failed or omitted", "/", "#CCCCCC")
NEGATIVE = State("negative control", "N", "#FDF6C3")
POSITIVE = State("positive control", "P", "#8FCFB4")
STANDARD = State("standard", "S", "#E3CDE8")
UNNAMED = State("has a Cq, but is unnamed or marked unused", "?", "white")
UNDETECTED = State("not detected", "–", "white")
AMPLIFIED = State("amplified", "", "#B5D9F0")
UNUSED = State("not used", "", "white", edge="#DDDDDD")
# A well with several assays shows the first of their states.
STATES = (
    *(ODD, BAD_NEGATIVE, BAD_POSITIVE, REPEAT, NOT_NEEDED, LOST),
    *(NEGATIVE, POSITIVE, STANDARD, AMPLIFIED, UNDETECTED, UNNAMED, UNUSED),
)
IS_LISTED = np.array([state.is_listed for state in STATES])


@dataclass(frozen=True)
class PlateMap:
    """One plate. ``states`` has, for each cell of the grid, its place in STATES.

    ``rows`` are its rows in the table of wells, and ``cells`` says where each lies.
    """

    name: str
    grid: Grid
    states: np.ndarray
    rows: np.ndarray
    cells: np.ndarray

    @property
    def to_repeat(self) -> int:
        """How many wells."""
        return int(IS_LISTED[self.states].sum())


@dataclass(frozen=True, eq=False)
class PlateView:
    """All the plates of a run."""

    worklist: Worklist

    @cached_property
    def wells(self) -> pd.DataFrame:
        """The wells, each with its ``state`` and the ``reason`` for that."""
        work = self.worklist
        wells = work.wells
        status = wells.status.to_numpy()
        control = wells.control.to_numpy()
        listed = wells.index.get_indexer(work.marked.index)
        unneeded = work.unneeded
        spared = wells.index.get_indexer(unneeded.index)
        reason = np.full(len(wells), "", object)
        reason[spared] = unneeded.to_numpy()
        reason[listed] = work.marked.reason.to_numpy()
        is_negative = control == "negative"
        is_positive = control == "positive"
        applies = {
            AMPLIFIED: status == "ok",
            UNDETECTED: status == "nondetect",
            LOST: (status == "failed") | (status == "omitted"),
            NEGATIVE: is_negative,
            POSITIVE: is_positive,
            STANDARD: status == "standard",
            UNNAMED: wells.cq.notna().to_numpy(),
        }
        numbers = [STATES.index(state) for state in applies]
        state = np.select(list(applies.values()), numbers, STATES.index(UNUSED))
        state[spared] = STATES.index(NOT_NEEDED)
        faults = {
            ODD: work.marked.is_odd.to_numpy(bool),
            BAD_NEGATIVE: is_negative[listed],
            BAD_POSITIVE: is_positive[listed],
        }
        numbers = [STATES.index(state) for state in faults]
        state[listed] = np.select(list(faults.values()), numbers, STATES.index(REPEAT))
        return wells.assign(state=state, reason=pd.Series(reason, wells.index, object))

    @cached_property
    def maps(self) -> list[PlateMap]:
        """The plates whose wells have positions, in the order of the files."""
        wells = self.worklist.wells
        placed = np.flatnonzero(wells.well.to_numpy() != "")
        if not len(placed):
            return []
        plate, names = pd.factorize(wells.plate.to_numpy(object)[placed])
        ends = np.bincount(plate).cumsum()[:-1]
        by_plate = np.split(placed[np.argsort(plate, kind="stable")], ends)
        positions = wells.well.to_numpy(object)
        states = self.wells.state.to_numpy()
        return [
            _map(name, rows, positions[rows], states[rows])
            for name, rows in zip(names, by_plate, strict=True)
        ]

    @cached_property
    def names(self) -> list[str]:
        """Of all the plates."""
        return list(self.worklist.wells.plate.unique())

    @property
    def without_positions(self) -> list[str]:
        """The plates that cannot be drawn."""
        drawn = {plate.name for plate in self.maps}
        return [name for name in self.names if name not in drawn]

    @property
    def worst(self) -> PlateMap:
        """The first of the plates with the most wells to repeat."""
        return max(self.maps, key=lambda plate: plate.to_repeat)

    def table(self, plate: PlateMap) -> pd.DataFrame:
        """A plate's wells, with their states in words."""
        wells = self.wells.iloc[plate.rows]
        meanings = np.array([state.meaning for state in STATES], object)
        shown = wells[["plate", "well", "sample", "assay", "cq"]]
        return shown.assign(state=meanings[wells.state], reason=wells.reason)


def states_on(plates: list[PlateMap]) -> list[State]:
    """Those that a key has to explain."""
    present = np.unique(np.concatenate([plate.states for plate in plates]))
    return [STATES[number] for number in present]


def _map(
    name: str, rows: np.ndarray, positions: np.ndarray, states: np.ndarray
) -> PlateMap:
    which, distinct = pd.factorize(positions)
    grid = grid_of(tuple(distinct))
    cells = grid.cells[which]
    shown = np.full(grid.size, STATES.index(UNUSED))
    np.minimum.at(shown, cells, states)
    return PlateMap(name, grid, shown, rows, cells)
