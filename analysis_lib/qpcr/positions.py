"""Where on its plate each well lies, as far as its name tells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

import numpy as np

PLATE_SIZES = ((8, 12), (16, 24), (32, 48))  # 96, 384 and 1,536 wells
ROW_LETTERS = (*ascii_uppercase, "AA", "AB", "AC", "AD", "AE", "AF")
_ON_PLATE = re.compile(r"([A-Z]|A[A-F])[\s:_-]*0*([1-9]\d?)")
_NUMBERED = re.compile(r"0*([1-9]\d{0,3})(\.0)?")
_IN_BLOCK = re.compile(r"([A-Z]{1,2}\d+)-?([A-Z]\d+)")  # A1a3 or S48-A01
_NUMBERS = re.compile(r"(\d+)")
MOST_CELLS = 100_000  # a chip has 9,216; far more means that the names are no grid


@dataclass(frozen=True)
class Grid:
    """The headings of a plate's rows and columns, and each well's cell, row by row."""

    rows: Sequence[str]
    columns: Sequence[str]
    cells: np.ndarray
    description: str

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.columns)


@lru_cache(maxsize=8)  # the plates of a study mostly use the same wells
def grid_of(wells: tuple[str, ...]) -> Grid:
    """The smallest usual plate that holds these wells, or else a list of them."""
    names = [well.strip().upper() for well in wells]
    return _lettered(names) or _numbered(names) or _in_blocks(names) or _listed(wells)


def _parts(pattern: re.Pattern[str], names: list[str]) -> list[tuple[str, ...]]:
    """Each name's parts, if all the names have this form."""
    found = [match.groups() for match in map(pattern.fullmatch, names) if match]
    return found if len(found) == len(names) else []


def _lettered(names: list[str]) -> Grid | None:
    parts = _parts(_ON_PLATE, names)
    if not parts:
        return None
    row = np.array([ROW_LETTERS.index(letter) for letter, _ in parts])
    column = np.array([int(number) - 1 for _, number in parts])
    for rows, columns in PLATE_SIZES:
        if row.max() < rows and column.max() < columns:
            numbers = [str(number + 1) for number in range(columns)]
            description = f"drawn as {rows * columns:,} wells"
            cells = row * columns + column
            return Grid(ROW_LETTERS[:rows], numbers, cells, description)
    return None


def _numbered(names: list[str]) -> Grid | None:
    """A number may be a rotor's tube or a plate's well, so no shape is claimed."""
    parts = _parts(_NUMBERED, names)
    if not parts:
        return None
    cells = np.array([int(number) - 1 for number, _ in parts])
    count = int(cells.max()) + 1
    width = _row_length(count)
    firsts = [str(first + 1) for first in range(0, count, width)]
    steps = [f"+{step}" for step in range(width)]
    return Grid(firsts, steps, cells, f"numbered positions, {width} to a row")


def _in_blocks(names: list[str]) -> Grid | None:
    """A row for each subarray of an OpenArray, or for each sample inlet of a chip."""
    parts = _parts(_IN_BLOCK, names)
    rows = sorted({block for block, _ in parts}, key=_natural)
    columns = sorted({inside for _, inside in parts}, key=_natural)
    if not 0 < len(rows) * len(columns) <= MOST_CELLS:
        return None
    start = {name: number * len(columns) for number, name in enumerate(rows)}
    step = {name: number for number, name in enumerate(columns)}
    cells = np.array([start[block] + step[inside] for block, inside in parts])
    return Grid(rows, columns, cells, "a row for each block of wells")


def _listed(wells: tuple[str, ...]) -> Grid:
    width = _row_length(len(wells))
    description = "positions of an unknown kind, in the order of the file"
    return Grid(wells[::width], [""] * width, np.arange(len(wells)), description)


def _row_length(count: int) -> int:
    """That of the usual plate for so many wells. A rotor of 100 is still small."""
    fitting = (columns for rows, columns in PLATE_SIZES if count < 2 * rows * columns)
    return next(fitting, PLATE_SIZES[-1][1])


def _natural(name: str) -> list[str]:
    """A key by which A2 comes before A10."""
    return [part.zfill(9) for part in _NUMBERS.split(name)]
