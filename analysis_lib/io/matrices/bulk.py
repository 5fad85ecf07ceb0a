"""The bulk of a wide text table: a rectangle of plain numbers, parsed in one call.

Making a text cell of each of millions of numbers takes several times as long as all
the rest of reading. So the grid shows a "0" for each, and the bulk keeps what was typed
and what it is worth. Whatever is not plain is left to be read cell by cell.
"""

import io
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...core.numbers import SAMPLED_CELLS, parse_numbers
from ...options.matrices import MatrixOptions
from ..delimited import Lines, lines_of
from ..grid import MAX_CELLS, OLD_EXCEL, ZIP, Grid
from .rectangle import SHOWN, Rectangle, find_rectangle, has_long_lines

STAND_IN = "0"
FEWEST_CHECKED = 4  # rows, however long they are
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Bulk:
    """``values`` has a row for each of ``typed``, of which ``first_line`` is the first.

    ``columns`` gives each column of a table its place among the values, or -1.
    """

    values: np.ndarray
    typed: np.ndarray
    separator: str
    first_line: int
    columns: np.ndarray

    def of_columns(self, kept: np.ndarray | slice) -> Self:
        return replace(self, columns=self.columns[kept])

    def numbers(self, lines: np.ndarray, columns: np.ndarray) -> np.ndarray | None:
        """The values of some cells; None unless it holds them all."""
        if not (self.holds(lines).all() and (self.columns[columns] >= 0).all()):
            return None
        return self.values[np.ix_(lines - self.first_line, self.columns[columns])]

    def restore(
        self, cells: np.ndarray, lines: np.ndarray, columns: np.ndarray
    ) -> None:
        """Put what was typed in place of the stand-ins among some cells."""
        is_row = self.holds(lines)
        is_column = self.columns[columns] >= 0
        if is_row.any() and is_column.any():
            cells[np.ix_(is_row, is_column)] = np.loadtxt(
                self.typed[lines[is_row] - self.first_line],
                dtype=object,
                delimiter=self.separator,
                usecols=self.columns[columns[is_column]],
                ndmin=2,
            )

    def holds(self, lines: np.ndarray) -> np.ndarray:
        return (lines >= self.first_line) & (lines < self.first_line + len(self.typed))


@dataclass(frozen=True, kw_only=True)
class BulkGrid(Grid):
    """A grid with stand-ins for the numbers of its bulk."""

    bulk: Bulk


def bulk_grid(data: bytes, name: str, options: MatrixOptions) -> BulkGrid | None:
    """The grid of a file that has a bulk; None for any other."""
    if data.startswith((*ZIP, OLD_EXCEL)) or not has_long_lines(data):
        return None
    lines = lines_of(data, name, options.encoding, MAX_CELLS)
    try:
        found = find_rectangle(lines, options.header_row or 0)
        if found is None:
            return None
        values = _parsed(found)
        return _grid(lines, found, values) if _reads_alike(values, found) else None
    except ValueError:  # something in it is no plain number
        return None


def _parsed(found: Rectangle) -> np.ndarray:
    """A portion at a time, each as one long column, which parses fastest."""
    values = np.empty((len(found.rows), len(found.columns)))
    step = _CELLS_AT_ONCE // len(found.columns) + 1
    for start in range(0, len(values), step):
        content = found.separator.join([*found.typed[start : start + step], ""])
        column = pd.read_csv(
            io.BytesIO(content.encode()),
            sep="_",  # which no plain number has
            lineterminator=found.separator,
            names=["value"],
            dtype=float,
            decimal=found.decimal,
            na_values=[found.gap],
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        )
        portion = values[start : start + step]
        portion[:] = column.to_numpy().reshape(portion.shape)
    return values


def _reads_alike(values: np.ndarray, found: Rectangle) -> bool:
    """Whether some rows are worth the same as cells, whose marks may group digits."""
    step = min(values.size // SAMPLED_CELLS, len(values) // FEWEST_CHECKED) + 1
    cells = [text.split(found.separator) for text in found.typed[::step]]
    expected, _ = parse_numbers(np.array(cells, object), "")
    return np.allclose(values[::step], expected, rtol=1e-12, atol=0, equal_nan=True)


def _grid(lines: Lines, found: Rectangle, values: np.ndarray) -> BulkGrid:
    cells, numbers = _with_stand_ins(lines, found, np.isnan(values))
    places = np.full(lines.width, -1)
    places[found.columns] = np.arange(len(found.columns))
    typed = np.array(found.typed, object)
    bulk = Bulk(values, typed, lines.separator, found.rows.start + 1, places)
    is_used = cells[numbers == bulk.first_line].astype(bool).any(axis=0)
    is_used[~is_used] = cells[:, ~is_used].astype(bool).any(axis=0)
    if not is_used.all():
        cells = cells[:, is_used]
        bulk = bulk.of_columns(is_used)
    # Numbered samples make a header of numbers, which is known by its corner.
    corners = pd.Index(cells[:, 0], dtype=object)
    may_head = corners.isin(corners[numbers < bulk.first_line + SHOWN])
    headers = cells[may_head]
    bulk.restore(headers, numbers[may_head], np.arange(cells.shape[1]))
    cells[may_head] = headers
    return BulkGrid(
        lines.name, cells, numbers, columns=np.flatnonzero(is_used) + 1, bulk=bulk
    )


def _with_stand_ins(
    lines: Lines, found: Rectangle, is_gap: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cells of the lines that are not empty, and the numbers of those lines."""
    above, lines_above = _filled(lines, range(found.rows.start))
    below, lines_below = _filled(lines, range(found.rows.stop, len(lines.texts)))
    numbers = np.r_[lines_above, found.rows, lines_below] + 1
    cells = np.full((len(numbers), lines.width), STAND_IN, object)
    top, middle, bottom = np.split(cells, [len(above), len(cells) - len(below)])
    top[:] = above
    bottom[:] = below
    start = found.columns.start + SHOWN
    stop = found.columns.stop
    beside = _stripped(
        replace(lines, texts=found.rests, width=lines.width - (stop - start))
    )
    middle[:, :start] = beside[:, :start]
    middle[:, start:stop][is_gap[:, SHOWN:]] = found.gap
    middle[:, stop:] = beside[:, start:]
    return cells, numbers


def _filled(lines: Lines, rows: range) -> tuple[np.ndarray, np.ndarray]:
    """The cells of those rows that hold something, and which rows they are."""
    cells = _stripped(replace(lines, texts=lines.texts[rows.start : rows.stop]))
    is_filled = cells.astype(bool).any(axis=1)
    return cells[is_filled], np.array(rows, int)[is_filled]


def _stripped(lines: Lines) -> np.ndarray:
    return np.frompyfunc(str.strip, 1, 1)(lines.cells())
