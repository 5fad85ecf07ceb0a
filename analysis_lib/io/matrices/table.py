"""Finding the table in a sheet: its header, its body, and what lies around them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ...core.names import is_mirna, is_small_rna
from ...core.numbers import is_number, is_value, parse_numbers
from ...core.sheet import as_text
from ...core.text import each
from ...errors import require
from ..grid import Grid
from ..layout import Ignored, where
from .bulk import Bulk, BulkGrid
from .headings import describes_samples, names_rows

OPENING_ROWS = 200  # the header is looked for in these
OPENING_CELLS = 100_000  # or in fewer, if they are very long
FEWEST_OPENING = 30
SAMPLED = 25  # cells that stand for a whole row or column
GLANCED = 4  # if this many are all numbers, the rest need no look
MOSTLY = 0.7  # a few mistyped cells do not make a column text: they are errors
HEADER_FILLS = 0.6  # of the table's width; titles are narrower
MOST_IN_FOOTER = 3  # cells, as in "Exported, 1 May, AB"


@dataclass(frozen=True)
class Table:
    """A header and its body, as text.

    ``above`` holds the rows over the header. For a DataFrame, ``frame`` has the real
    columns and ``body`` only a "0" for each number, which spares writing them out.
    The same goes for the numbers of a file's ``bulk``.
    """

    name: str
    sheet: str
    header: np.ndarray
    header_line: int | None
    body: np.ndarray
    lines: np.ndarray
    above: np.ndarray
    ignored: tuple[Ignored, ...] = ()
    frame: pd.DataFrame | None = None
    bulk: Bulk | None = None
    measures: tuple[str, ...] = ()  # of a second row of headings

    def text(self, column: int) -> np.ndarray:
        """One column's cells."""
        if self.frame is not None:
            return as_text(self.frame.iloc[:, column]).to_numpy()
        return self.cells(np.arange(len(self.body)), np.array([column]))[:, 0]

    def row_text(self, row: int, columns: np.ndarray) -> np.ndarray:
        """Some cells of one row."""
        if self.frame is not None:
            return as_text(self.frame.iloc[row, columns]).to_numpy()
        return self.cells(np.array([row]), columns)[0]

    def cells(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The text of some rows and columns."""
        cells = self.body[np.ix_(rows, columns)]
        if self.bulk is not None:
            self.bulk.restore(cells, self.lines[rows], columns)
        if self.frame is not None:
            for place, column in enumerate(columns):
                cells[:, place] = self.text(column)[rows]
        return cells

    def of_columns(self, kept: np.ndarray | slice) -> Self:
        """The table with only some of its columns."""
        return replace(
            self,
            header=self.header[kept],
            body=self.body[:, kept],
            above=self.above[:, kept],
            frame=None if self.frame is None else self.frame.iloc[:, kept],
            bulk=None if self.bulk is None else self.bulk.of_columns(kept),
        )

    @cached_property
    def holds_values(self) -> np.ndarray:
        """For each column, whether it is made of numbers and gaps."""
        glance = self.body[:: len(self.body) // GLANCED + 1]
        holds = np.asarray(_where(is_number, glance).all(axis=0))
        sampled = spread(self.body)[:, ~holds]
        words = (~_where(is_value, sampled)).sum(axis=0)
        holds[~holds] = words <= (1 - MOSTLY) * sampled.astype(bool).sum(axis=0)
        return holds

    def numbers(
        self, rows: np.ndarray, columns: np.ndarray, cq: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values of some cells, and a mask of those that are not values."""
        values = None
        if self.bulk is not None:
            values = self.bulk.numbers(self.lines[rows], columns)
        if self.frame is not None:
            part = self.frame.iloc[rows, columns]
            if all(map(_is_numeric, part.dtypes)):
                values = part.to_numpy(float, copy=True, na_value=np.nan)
        if values is None:
            return parse_numbers(self.cells(rows, columns), self.name, cq=cq)
        return values, np.zeros(values.shape, bool)

    def place(self, rows: np.ndarray | list[int]) -> str:
        """Where some rows of the body are."""
        lines = self.lines[rows]
        return where(self.sheet, (int(lines.min()), int(lines.max())))


def _where(test: Callable[[str], object], cells: np.ndarray) -> np.ndarray:
    return each(cells.ravel(), test, bool).reshape(cells.shape)


def spread(cells: np.ndarray) -> np.ndarray:
    """A few evenly spaced rows."""
    return cells[:: len(cells) // SAMPLED + 1]


def is_text_row(cells: np.ndarray) -> bool:
    """Whether some of these cells are words, and none is a number."""
    sampled = spread(cells[cells.astype(bool)])
    return not any(map(is_number, sampled)) and not all(map(is_value, sampled))


def frame_table(frame: pd.DataFrame, name: str) -> Table | None:
    """A DataFrame of numbers under its headings; None if it needs reading as a file."""
    is_numeric = np.array([_is_numeric(kind) for kind in frame.dtypes], bool)
    is_simple = frame.columns.nlevels == 1 and frame.index.nlevels == 1
    if not (is_simple and len(frame) and is_numeric.sum() > len(is_numeric) / 2):
        return None
    titles = as_text(pd.Series([frame.index.name, *frame.columns], dtype=object))
    header = titles.replace(r"^Unnamed: \d+$", "", regex=True).to_numpy()
    frame = frame.copy()  # which gathers like columns into one array
    parts = [frame.index.to_frame(index=False), frame.reset_index(drop=True)]
    frame = pd.concat(parts, axis=1, ignore_index=True)
    frame = frame[frame.iloc[:, 1:].notna().any(axis=1)]
    require(len(frame), f"{name.capitalize()} holds no numbers.")
    body = np.array(["0", ""], object)[frame.isna().to_numpy(np.uint8)]
    for column in [0, *(1 + np.flatnonzero(~is_numeric))]:
        body[:, column] = as_text(frame[column])
    lines = frame.index.to_numpy() + 2
    return Table(name, "", header, 1, body, lines, body[:0], frame=frame)


def _is_numeric(kind: np.dtype) -> bool:
    return kind.kind in "iuf"


def find_table(grid: Grid, header_line: int | None, row: int | None = None) -> Table:
    """All that is under the user's line, or else a format's row, or the header."""
    if header_line:
        (rows,) = np.nonzero(grid.lines == header_line)
        require(len(rows), f"{grid.name} has nothing on line {header_line}.")
        row = int(rows[0])
    elif row is None and header_line is None:
        row = _header_row(grid)
    start = 0 if row is None else row + 1
    require(start < len(grid.cells), f"{grid.name} has a header, and no values.")
    blank = np.full(grid.cells.shape[1], "", object)
    table = Table(
        grid.name,
        grid.sheet,
        header=blank if row is None else grid.cells[row],
        header_line=None if row is None else int(grid.lines[row]),
        body=grid.cells[start:],
        lines=grid.lines[start:],
        above=grid.cells[: row or 0],
        bulk=grid.bulk if isinstance(grid, BulkGrid) else None,
    )
    if len(table.above):
        lines = (int(grid.lines[0]), int(grid.lines[len(table.above) - 1]))
        title = Ignored(where(grid.sheet, lines), "above the header")
        table = replace(table, ignored=(title,))
    return table


def tidied(table: Table) -> Table:
    """One table, without the notes in it."""
    return _aligned(_without_notes(table))


def _header_row(grid: Grid) -> int | None:
    """The row of distinct names above the first row of numbers."""
    opening = grid.cells[:OPENING_ROWS]
    opening = opening[: max(FEWEST_OPENING, OPENING_CELLS // opening.shape[1])]
    filled = opening.astype(bool).sum(axis=1)
    sampled = spread(opening.T).T
    numbers = _where(lambda text: text and is_value(text), sampled).sum(axis=1)
    require(numbers.any(), f"{grid.name} holds no table of numbers.")
    width = np.median(filled[numbers > numbers.max() / 2])
    is_wide = filled > HEADER_FILLS * width
    first = int(np.argmax(is_wide & (numbers > numbers.max() / 2)))
    # R and pandas leave the corner empty, which halves a header of two cells.
    is_wide |= (opening[:, 0] == "") & (filled + 1 >= width)
    candidates = np.flatnonzero(is_wide[:first])
    distinct = {row: len({"", *opening[row]}) - 1 for row in map(int, candidates)}

    def fitness(row: int) -> tuple[bool, int, bool]:
        has_mirnas = sum(map(is_mirna, spread(opening[row]))) >= 2
        is_headed = bool(opening[row, 0]) and names_rows(opening[row, 0])
        return has_mirnas, distinct[row] + (not opening[row, 0]), is_headed

    best = max(distinct, key=fitness, default=None)
    is_distinct = best is not None and distinct[best] > HEADER_FILLS * width
    if not is_distinct and _is_numbered_header(opening[first : first + 2]):
        return first
    return best


def _is_numbered_header(rows: np.ndarray) -> bool:
    """Whether a row of numbers names its columns, as samples 101, 102 and 103 do."""
    cells = rows[0]
    names = cells[cells.astype(bool) & (cells != cells[0])]  # tables may be abreast
    is_over_mirnas = is_mirna(rows[-1, 0]) and cells[0].replace(" ", "").isalpha()
    is_shifted = is_number(cells[0]) and not cells[-1]
    has_corner = names_rows(cells[0]) or is_shifted or is_over_mirnas
    is_data = any(map(is_mirna, spread(cells))) or is_small_rna(cells[0])
    return has_corner and not is_data and len(set(names)) == len(names)


def _without_notes(table: Table) -> Table:
    """Without repeated headers, footers, and lines that hold a single cell."""
    (alike,) = np.nonzero(table.body[:, -1] == table.header[-1])
    is_repeat = np.zeros(len(table.body), bool)
    is_repeat[alike] = (table.body[alike] == table.header).all(axis=1)
    table = _without(table, is_repeat, "the header again")
    filled = table.body[:, :SAMPLED].astype(bool).sum(axis=1)
    is_short = filled <= MOST_IN_FOOTER
    filled[is_short] = table.body[is_short].astype(bool).sum(axis=1)
    is_note = filled <= 1
    narrow = min(MOST_IN_FOOTER, filled.max(initial=0) / 2)
    for row in reversed(range(len(filled))):
        if filled[row] > narrow:
            break
        cells = table.body[row][table.body[row].astype(bool)]
        is_sparse_data = all(map(is_value, cells[1:])) and re.search(r"\d", cells[0])
        is_note[row] |= not is_sparse_data
    table = _without(table, is_note, "no measurements")
    require(len(table.body), f"{table.name} holds no table of numbers.")
    return table


def _without(table: Table, unwanted: np.ndarray, why: str) -> Table:
    if not unwanted.any():
        return table
    (rows,) = np.nonzero(unwanted)
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    ignored = [Ignored(table.place(run), why) for run in runs]
    return replace(
        table,
        body=table.body[~unwanted],
        lines=table.lines[~unwanted],
        ignored=(*table.ignored, *ignored),
    )


def _aligned(table: Table) -> Table:
    """Without empty columns, and with R's header moved over the columns it names."""
    header = table.header
    is_used = header.astype(bool)
    is_used[~is_used] = table.body[:, ~is_used].astype(bool).any(axis=0)
    if not is_used.all():
        table = table.of_columns(is_used)
        header = table.header
    if header[0] and not header[-1]:  # R writes no heading above the row names
        require(
            header[-2] or not table.holds_values[-1],
            f"{table.name} has rows longer than its header, as when decimal commas "
            "meet comma separators.",
        )
        if _is_shifted(table, header):
            header = np.roll(header, 1)
    return replace(table, header=header)


def _is_shifted(table: Table, header: np.ndarray) -> bool:
    """Whether it is the first column that has no heading, and not the last."""
    first, second = table.body[:, :2].T
    if names_rows(header[0]):  # then R's row names stand before the real ones
        is_counting = list(first) == [str(i + 1) for i in range(len(first))]
        are_names = not table.holds_values[1] and len(set(second)) == len(second)
        return (is_counting and are_names) or bool((first == second).all())
    if not table.holds_values[-1] and not table.body[:, -1].astype(bool).all():
        return False  # notes in the margin
    is_numbered = [bool(re.search(r"\d", title)) for title in header[:-1]]
    is_odd = all(is_numbered[1:]) and not is_numbered[0] and table.holds_values[1]
    require(
        not is_odd or describes_samples(header[0]),
        f'{table.name} has one heading too few: "{header[0]}" may be over its first '
        "column or its second. Give every column a heading.",
    )
    return True
