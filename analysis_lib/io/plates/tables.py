"""Cut a sheet into tables, each with its headings and the titles above it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from ...core.text import each
from ..grid import Grid
from ..layout import where
from .cells import Kind, could_be_cq, is_one_of
from .headers import Header
from .headings import FIELDS, NAMING, fold
from .page import Page
from .summaries import is_note_name

MOST_TITLES = 40  # an instrument's settings stand between its title and its table
JUDGED_ROWS = 5000  # of a long table, these many show what a column holds


@dataclass(frozen=True)
class Table:
    """The rows under one header. Columns are counted from the table's first."""

    page: Page
    header: int | None
    rows: slice
    columns: slice
    headings: tuple[str, ...]
    first_title: int = 0

    @property
    def grid(self) -> Grid:
        return self.page.grid

    @cached_property
    def cells(self) -> np.ndarray:
        return self.grid.cells[self.rows, self.columns]

    @cached_property
    def kinds(self) -> np.ndarray:
        return self.page.kinds[self.rows, self.columns]

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.page.numbers[self.rows, self.columns]

    @cached_property
    def lines(self) -> np.ndarray:
        return self.grid.lines[self.rows]

    @property
    def header_line(self) -> int | None:
        return None if self.header is None else int(self.grid.lines[self.header])

    @cached_property
    def folded(self) -> tuple[str, ...]:
        return tuple(map(fold, self.headings))

    @cached_property
    def titles(self) -> list[list[str]]:
        """The lines without measurements above the header, the nearest first."""
        start = self.header or 0
        rows = range(start - 1, max(self.first_title, start - MOST_TITLES) - 1, -1)
        return [list(self.grid.cells[row, self.columns]) for row in rows]

    @cached_property
    def upper_lines(self) -> list[list[str]]:
        """The titles that touch the header, and so may be part of it."""
        start = self.header or 0
        touching = takewhile(
            lambda row: not self.page.follows_gap(row), range(start, 0, -1)
        )
        return [line for line, _ in zip(self.titles, touching, strict=False)]

    @cached_property
    def lower_line(self) -> list[str]:
        """The words under the headings, as in Tumour and Normal under each gene."""
        kinds = self.kinds[:1]
        is_words = len(kinds) and kinds[0, 0] == Kind.BLANK
        is_words = (
            is_words and not is_one_of(kinds, Kind.FRACTION, Kind.NONDETECT).any()
        )
        return list(self.cells[0]) if is_words else [""] * len(self.headings)

    @cached_property
    def sampled(self) -> np.ndarray:
        """Rows that stand for all: not too many, with a value, and no summaries."""
        rows = np.arange(0, len(self.lines), len(self.lines) // JUDGED_ROWS + 1)
        kinds = self.kinds[rows]
        filled = kinds != Kind.BLANK
        is_entry = (kinds > Kind.TEXT).any(axis=1)
        is_entry &= filled.sum(axis=1) >= min(2, kinds.shape[1])
        names = (
            self.cells[rows, filled.argmax(axis=1)]
            if len(rows)
            else np.array([], object)
        )
        is_plain = is_entry & ~each(names, is_note_name, bool)
        return (
            rows[is_plain if is_plain.any() else is_entry] if is_entry.any() else rows
        )

    def texts(self, column: int) -> list[str]:
        """A column's filled cells, in the sampled rows."""
        return list(filter(None, self.cells[self.sampled, column].tolist()))

    def has(self, column: int, *kinds: Kind) -> bool:
        return bool(is_one_of(self.kinds[self.sampled, column], *kinds).any())

    def could_be_cq(self, column: int, earliest: float) -> bool:
        rows = self.sampled
        return could_be_cq(
            self.kinds[rows, column], self.numbers[rows, column], earliest
        )

    def letter(self, column: int) -> str:
        return self.grid.letter(self.columns.start + column)

    def title(self, column: int) -> str:
        """How a message names a column."""
        return self.headings[column] or f"column {self.letter(column)}"

    def typed(self, column: int) -> str:
        """How an option names a column."""
        text = self.headings[column]
        return text if text and "," not in text else self.letter(column)

    def where(self, detail: str = "") -> str:
        lines = [*filter(None, [self.header_line]), *self.lines[-1:].tolist()]
        first = self.header_line or int(self.lines[0])
        return where(self.grid.sheet, (first, lines[-1]), detail)


def crossing(rows: np.ndarray, columns: Sequence[int]) -> tuple[np.ndarray, ...]:
    """The index of the cells that are in both these rows and these columns."""
    return np.ix_(rows, np.array(columns, int))


def split(page: Page, headers: list[Header]) -> Iterator[Table]:
    """The tables under the headers, and any rows above the first without one."""
    height, width = page.kinds.shape
    columns = slice(0, width)
    top = headers[0].row if headers else height
    if (page.kinds[:top] == Kind.FRACTION).any() or not headers:
        yield Table(page, None, slice(0, top), columns, ("",) * width)
    ends = [header.first_row for header in headers[1:]] + [height]
    for header, end in zip(headers, ends, strict=False):
        rows = slice(header.row + 1, _section_end(page, header.row + 1, end))
        first_title = page.last_measured_before(header.row) + 1
        table = Table(page, header.row, rows, columns, header.headings, first_title)
        yield from _side_by_side(table)
        if (page.kinds[rows.stop : end] == Kind.FRACTION).any():
            yield Table(page, None, slice(rows.stop, end), columns, ("",) * width)


def _section_end(page: Page, start: int, end: int) -> int:
    """An instrument's table ends where a line such as [Melt Curve] starts the next."""
    alone = (page.kinds[start:end, 1:] == Kind.BLANK).all(axis=1)
    for row in (start + np.flatnonzero(alone)).tolist():
        text = page.grid.cells[row, 0]
        if text.startswith("[") and text.endswith("]"):
            return row
    return end


def _side_by_side(table: Table) -> Iterator[Table]:
    starts = sorted({0, *_repeats(table), *_after_gaps(table)})
    for start, stop in pairwise([*starts, len(table.headings)]):
        yield replace(
            table, columns=slice(start, stop), headings=table.headings[start:stop]
        )


def _repeats(table: Table) -> list[int]:
    """Where the headings start again."""
    folded = table.folded
    keys = [word for word in FIELDS["sample"] if folded.count(word) > 1]
    named = [word for word in folded if word]
    if not keys and not set(folded) & set(FIELDS["sample"]):
        keys = [word for word in named[:1] if word in NAMING and named.count(word) > 1]
    if not keys:
        return []
    first = named[0] if named.count(named[0]) == folded.count(keys[0]) else keys[0]
    starts = [i for i, word in enumerate(folded) if word == first]
    # A heading that is only given twice has no values between its columns.
    return [
        start
        for before, start in pairwise(starts)
        if any(
            table.has(i, Kind.FRACTION, Kind.WHOLE) for i in range(before + 1, start)
        )
    ]


def _after_gaps(table: Table) -> list[int]:
    """Where, after an empty column, another table starts with names of its own."""
    places = table.grid.columns
    starts = []
    for column in range(1, len(table.headings)):
        is_gap = places is not None and places[column] - places[column - 1] > 1
        is_gap |= not table.headings[column - 1] and not table.texts(column - 1)
        word = table.folded[column]
        is_key = word in NAMING or (not word and table.has(column, Kind.TEXT))
        if is_gap and is_key:
            kinds = table.kinds[table.sampled]
            fractions = (kinds == Kind.FRACTION).any(axis=0)
            if fractions[:column].any() and fractions[column:].any():
                starts.append(column)
    return starts
