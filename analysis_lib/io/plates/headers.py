"""Which rows of a sheet are headers: those whose words stand over values."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import option, require
from ..grid import Grid
from .cells import Kind, classify_distinct, shape
from .formats import BIOMARK, recognise
from .headings import FIELDS, NAMING, fold, is_assay, meaning

MOST_HEADER_ROWS = 3  # headings, units and groups may each have a line
NEAR_ROWS = 8  # how far below a heading its values are looked for
CONTEXT_ROWS = 100  # how far a word is looked for among the data of its own column
LONGEST_CQ_HEADING = 24


@dataclass(frozen=True)
class Page:
    """A grid, with each cell's kind and number, and the rows that mention Cq."""

    grid: Grid
    kinds: np.ndarray
    numbers: np.ndarray
    says_cq: np.ndarray

    @classmethod
    def of(cls, grid: Grid, cq_headings: Collection[str] = ()) -> "Page":
        codes, distinct = pd.factorize(grid.cells.ravel())
        codes = codes.reshape(grid.cells.shape)
        texts = distinct.tolist()
        kinds, numbers = classify_distinct(texts)
        says_cq = np.zeros(len(texts), bool)
        words = np.flatnonzero(kinds == Kind.TEXT)
        says_cq[words] = [_heads_cq(texts[i], cq_headings) for i in words.tolist()]
        return cls(grid, kinds[codes], numbers[codes], says_cq[codes])

    @cached_property
    def has_fraction(self) -> np.ndarray:
        return (self.kinds == Kind.FRACTION).any(axis=1)

    @cached_property
    def measured_rows(self) -> np.ndarray:
        return np.flatnonzero(self.has_fraction)

    @cached_property
    def line_step(self) -> float:
        """Some programs write an empty line after every line."""
        steps = np.diff(self.grid.lines)
        return float(steps.min()) if len(steps) else 1

    def last_measured_before(self, row: int) -> int:
        before = np.searchsorted(self.measured_rows, row)
        return int(self.measured_rows[before - 1]) if before else -1

    def follows_gap(self, row: int) -> bool:
        lines = self.grid.lines
        return row == 0 or lines[row] - lines[row - 1] > self.line_step


@dataclass(frozen=True)
class Header:
    """``first_row`` is the top of the lines that belong with the header."""

    row: int
    first_row: int
    headings: tuple[str, ...]


def find_headers(page: Page) -> list[Header]:
    """Of the rows that could head the same values, the one that says most."""
    runs: list[list[int]] = []
    for row in _candidates(page).tolist():
        if not _is_header(page, row, runs[-1][-1] if runs else None):
            continue
        if runs and _heads_the_same(page, runs[-1][-1], row):
            runs[-1].append(row)
        else:
            runs.append([row])
    return [_best(page, run[-2 * MOST_HEADER_ROWS :]) for run in runs]


def header_at(page: Page, line: int) -> list[Header]:
    """The header that the user named, and those that are found below it."""
    if line == 0:
        return []
    rows = np.flatnonzero(page.grid.lines == line)
    require(
        len(rows),
        f"{page.grid.name} has nothing on line {line}. {option('header_row')} counts "
        "lines from 1, empty ones too.",
    )
    row = int(rows[0])
    below = [
        header
        for header in find_headers(page)
        if header.first_row > row and page.last_measured_before(header.row) > row
    ]
    return [Header(row, row, _headings(page, row)), *below]


def _heads_cq(text: str, named: Collection[str]) -> bool:
    if named and fold(text) in named:
        return True
    # Most texts are names, and this spares them the full reading.
    if text[0] not in "cCrRtTaAmM" or len(text) > LONGEST_CQ_HEADING:
        return False
    said = meaning(text) if text[:4].lower().startswith(_CQ_STARTS) else None
    return said is not None and said.says_cq and not said.name


_CQ_STARTS = ("cq", "ct", "cp", "cт", "crt", "c(", "raw", "thre", "av", "mean")


def _candidates(page: Page) -> np.ndarray:
    is_value = page.kinds > Kind.TEXT
    over_value = np.zeros_like(is_value)
    for distance in range(1, MOST_HEADER_ROWS + 1):
        over_value[:-distance] |= is_value[distance:]
    # A sample may be named by a number, or ND.
    is_name = (page.kinds != Kind.BLANK) & (page.kinds != Kind.FRACTION)
    over_fraction = np.zeros_like(is_value)
    over_fraction[:-1] = page.kinds[1:] == Kind.FRACTION
    heads = ((page.kinds == Kind.TEXT) & over_value).any(axis=1)
    heads |= (is_name & over_fraction).any(axis=1) & _could_name_samples(page)
    return np.flatnonzero((heads & ~page.has_fraction) | page.says_cq.any(axis=1))


def _could_name_samples(page: Page) -> np.ndarray:
    """Rows of whole numbers, whose corner is empty or says "assay"."""
    found = np.zeros(len(page.kinds), bool)
    is_numbered = (page.kinds[:, 1:] == Kind.WHOLE).any(axis=1) & ~page.has_fraction
    rows = np.flatnonzero(is_numbered)
    found[rows] = [
        fold(corner) in FIELDS["assay"]
        or (not corner and not page.has_fraction[:row].any())
        for row, corner in zip(rows.tolist(), page.grid.cells[rows, 0], strict=True)
    ]
    return found


def _is_header(page: Page, row: int, previous: int | None) -> bool:
    cells = page.grid.cells[row]
    kinds = page.kinds[row]
    filled = np.flatnonzero(kinds != Kind.BLANK)
    if previous is not None and page.has_fraction[row]:
        # A row of a running table stays one, whatever is written beside it.
        headed = page.kinds[previous] != Kind.BLANK
        if (headed & (kinds == Kind.FRACTION)).any():
            return False
    if _has_cq_heading(page, row):
        return True
    if page.has_fraction[row] or (len(filled) < 2 and not _heads_fractions(page, row)):
        return False
    if previous is not None and np.array_equal(cells, page.grid.cells[previous]):
        return True
    if _recurs_in_data(page, row, filled) or not _heads_values(page, row):
        return False
    names = cells[filled]
    over_values = cells[(page.kinds[row + 1 : row + 1 + NEAR_ROWS] > Kind.TEXT).any(0)]
    names_assay = any(map(is_assay, filter(None, over_values)))
    if fold(names[0]) in NAMING or names_assay or previous is None:
        return True
    return not _continues_data(page, row, int(filled[0]))


def _has_cq_heading(page: Page, row: int) -> bool:
    """CT and CP1 are also names of groups and samples, but those stand over text."""
    below = page.kinds[row + 1 : row + 1 + NEAR_ROWS]
    is_bare = not np.isin(page.kinds[row], (Kind.WHOLE, Kind.FRACTION)).any()
    names_field = is_bare and any(fold(text) in NAMING for text in page.grid.cells[row])
    for column in np.flatnonzero(page.says_cq[row]).tolist():
        kinds = below[:, column]
        filled = kinds[kinds != Kind.BLANK][:MOST_HEADER_ROWS]
        if (filled == Kind.FRACTION).any() and (is_bare or filled[0] != Kind.TEXT):
            return True
        if names_field and (not len(filled) or (filled != Kind.TEXT).any()):
            return True
    return False


def _heads_fractions(page: Page, row: int) -> bool:
    below = page.kinds[row + 1 : row + 2]
    is_column = (below != Kind.BLANK).sum() == 1
    return bool(
        is_column and (below[:, page.kinds[row] != Kind.BLANK] == Kind.FRACTION).any()
    )


def _heads_values(page: Page, row: int) -> bool:
    """Where there are fractions below, a header stands over some of them."""
    below = page.kinds[row + 1 : row + 1 + MOST_HEADER_ROWS]
    fractions = (below == Kind.FRACTION).any(axis=0)
    is_word = np.isin(page.kinds[row], (Kind.TEXT, Kind.WHOLE))
    if not fractions.any():
        return True
    return bool((fractions & is_word).any())


def _recurs_in_data(page: Page, row: int, filled: np.ndarray) -> bool:
    """Whether a word of the row is also an entry of its column, as "Patient" may be."""
    near = slice(max(row - CONTEXT_ROWS, 0), row + CONTEXT_ROWS)
    words = filled[page.kinds[row, filled] == Kind.TEXT]
    has_number = np.isin(page.kinds[near], (Kind.WHOLE, Kind.FRACTION)).any(axis=1)
    is_data = page.has_fraction[near] if page.has_fraction[near].any() else has_number
    is_data = is_data.copy()
    is_data[row - near.start] = False
    same = page.grid.cells[near][is_data][:, words] == page.grid.cells[row, words]
    return bool(len(words)) and same.any(axis=0).mean() >= 1 / 3


def _continues_data(page: Page, row: int, key: int) -> bool:
    """Whether a row without known headings is one more of the table above it."""
    above = page.kinds[max(row - MOST_HEADER_ROWS, 0) : row]
    if not np.isin(above, (Kind.WHOLE, Kind.FRACTION)).any():
        return False
    near = page.grid.cells[max(row - MOST_HEADER_ROWS, 0) : row + MOST_HEADER_ROWS, key]
    own = shape(page.grid.cells[row, key])
    if sum(shape(name) == own for name in near) > 1:
        return True
    is_as_wide = (above[-1] != Kind.BLANK).sum() > (
        page.kinds[row] != Kind.BLANK
    ).sum() / 2
    return bool(page.has_fraction[row - 1] and is_as_wide and not page.follows_gap(row))


def _heads_the_same(page: Page, upper: int, lower: int) -> bool:
    between = page.kinds[upper + 1 : lower]
    has_values = np.isin(between, (Kind.WHOLE, Kind.FRACTION, Kind.NONDETECT)).any()
    return lower - upper <= MOST_HEADER_ROWS and not has_values


def _best(page: Page, rows: list[int]) -> Header:
    cells = page.grid.cells
    for upper, lower in zip(rows, rows[1:], strict=False):
        joined = cells[upper] + " " + cells[lower]
        if recognise(joined) is BIOMARK:
            return Header(lower, rows[0], tuple(joined))
    width = (page.kinds[rows[-1] + 1 : rows[-1] + 2] != Kind.BLANK).sum()

    def evidence(row: int) -> tuple[bool, bool, bool, int]:
        names = list(filter(None, cells[row]))
        is_full = len(names) > width / 2
        return (
            bool(page.says_cq[row].any()) and is_full,
            any(fold(name) in NAMING for name in names) and is_full,
            any(map(is_assay, names)),
            len(set(names)),
        )

    row = max(rows, key=evidence)
    return Header(row, rows[0], _headings(page, row))


def _headings(page: Page, row: int) -> tuple[str, ...]:
    """Where a header takes two lines, the first columns may be named in the upper."""
    cells = page.grid.cells
    headings = list(cells[row])
    if row and not page.has_fraction[row - 1] and (page.kinds[row - 1] != 0).sum() > 1:
        for column, upper in enumerate(cells[row - 1]):
            if headings[column]:
                break
            headings[column] = upper
    return tuple(headings)
