"""Which rows of a sheet are headers: those whose words stand over values."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...errors import option, require
from .cells import EARLIEST_UNHEADED, Kind, is_one_of, shape
from .formats import BIOMARK, recognise
from .headings import FIELDS, NAMING, fold, is_assay, is_clinical
from .page import Page
from .summaries import is_setting

SETTING_CELLS = 2  # a name and its value
MOST_HEADER_ROWS = 3  # headings, units and groups may each have a line
NEAR_ROWS = 8  # how far below a heading its values are looked for
CONTEXT_ROWS = 100  # how far a word is looked for among the data of its own column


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
    headers = [_best(page, run[-2 * MOST_HEADER_ROWS :]) for run in runs]
    return headers[:1] + [
        header
        for before, header in pairwise(headers)
        if not _continues(page, before, header)
    ]


def _continues(page: Page, before: Header, header: Header) -> bool:
    """Whether a header is only repeated. Over wells, it may start another plate."""
    if header.headings != before.headings or header.first_row != header.row:
        return False
    if any(fold(text) in FIELDS["well"] for text in header.headings):
        return False
    cells = page.grid.cells
    earlier = cells[before.row + 1 : header.row]
    is_copy = np.array_equal(earlier, cells[header.row + 1 :][: len(earlier)])
    has_title = not (page.kinds[header.row - 1] > Kind.TEXT).any()
    return not (is_copy or has_title)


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


def _candidates(page: Page) -> np.ndarray:
    """Rows without fractions, with names over values; and rows that mention Cq."""
    over_value = _within_reach(page.kinds > Kind.TEXT)
    heads = np.array(((page.kinds == Kind.TEXT) & over_value).any(axis=1))
    heads &= ~page.has_fraction
    # Samples may be named by numbers, after a corner that is empty or says "assay".
    numbered = (page.kinds == Kind.WHOLE) & _within_reach(page.kinds == Kind.FRACTION)
    for row in np.flatnonzero(numbered.any(axis=1) & ~page.has_fraction).tolist():
        corner = page.grid.cells[row, 0]
        if fold(corner) in FIELDS["assay"] or not (corner or _follows_data(page, row)):
            heads[row] = True
    return np.flatnonzero(heads | page.says_cq.any(axis=1))


def _within_reach(marked: np.ndarray) -> np.ndarray:
    """The cells that have a marked cell a few rows below."""
    above = np.zeros_like(marked)
    for distance in range(1, MOST_HEADER_ROWS + 1):
        above[:-distance] |= marked[distance:]
    return above


def _follows_data(page: Page, row: int) -> bool:
    """Whether there are measurements just above, and not only a setting's number."""
    above = page.kinds[max(row - MOST_HEADER_ROWS, 0) : row]
    kind = Kind.FRACTION if len(page.measured_rows) else Kind.WHOLE
    widths = (above[(above == kind).any(axis=1)] != Kind.BLANK).sum(axis=1)
    return bool(len(widths) > 1 or (widths > SETTING_CELLS).any())


def _is_header(page: Page, row: int, previous: int | None) -> bool:
    cells = page.grid.cells[row]
    filled = np.flatnonzero(page.kinds[row] != Kind.BLANK)
    if previous is not None and np.array_equal(cells, page.grid.cells[previous]):
        return True
    if previous is not None and _has_value_under(page, row, previous):
        return False
    if _has_cq_heading(page, row):
        return True
    if page.has_fraction[row] or (len(filled) < 2 and not _heads_fractions(page, row)):
        return False
    if _recurs_in_data(page, row, filled) or not _heads_values(page, row):
        return False
    below = page.kinds[row + 1 : row + 1 + NEAR_ROWS]
    over_values = filter(None, cells[(below > Kind.TEXT).any(axis=0)])
    corner = cells[filled[0]]
    if (
        previous is None
        or fold(corner) in NAMING
        or corner == page.grid.cells[previous, filled[0]]
    ):
        return True
    return any(map(is_assay, over_values)) or not _continues_data(
        page, row, int(filled[0])
    )


def _has_value_under(page: Page, row: int, header: int) -> bool:
    """A row of a running table stays one, whatever is written beside it."""
    kinds = page.kinds[row]
    headed = page.kinds[header] != Kind.BLANK
    # ND may be someone's initials, but not in a column of measurements.
    in_column = (page.kinds[header + 1 : row][-NEAR_ROWS:] == Kind.FRACTION).sum(
        axis=0
    ) > 1
    is_value = (kinds == Kind.FRACTION) | ((kinds == Kind.NONDETECT) & in_column)
    if fold(page.grid.cells[row, 0]) not in FIELDS["assay"]:
        is_cycle = (kinds == Kind.WHOLE) & (page.numbers[row] >= EARLIEST_UNHEADED)
        is_next = row > header + 1 and not page.follows_gap(row)
        is_value |= is_cycle & (page.says_cq[header] | in_column) & is_next
    return bool((headed & is_value).any())


def _has_cq_heading(page: Page, row: int) -> bool:
    """CT and CP1 are also names of groups and samples, but those stand over text."""
    below = page.kinds[row + 1 : row + 1 + NEAR_ROWS]
    is_bare = not is_one_of(page.kinds[row], Kind.WHOLE, Kind.FRACTION).any()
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
    is_word = is_one_of(page.kinds[row], Kind.TEXT, Kind.WHOLE)
    if not fractions.any():
        return True
    return bool((fractions & is_word).any())


def _recurs_in_data(page: Page, row: int, filled: np.ndarray) -> bool:
    """Whether a word of the row is also an entry of its column, as "Patient" may be."""
    near = slice(max(row - CONTEXT_ROWS, 0), row + CONTEXT_ROWS)
    words = filled[page.kinds[row, filled] == Kind.TEXT]
    has_number = is_one_of(page.kinds[near], Kind.WHOLE, Kind.FRACTION).any(axis=1)
    is_data = page.has_fraction[near] if page.has_fraction[near].any() else has_number
    is_data = np.array(is_data)
    is_data[row - near.start] = False
    same = page.grid.cells[near][is_data][:, words] == page.grid.cells[row, words]
    return bool(len(words)) and same.any(axis=0).mean() >= 1 / 3


def _continues_data(page: Page, row: int, key: int) -> bool:
    """Whether a row without known headings is one more of the table above it."""
    if not _follows_data(page, row):
        return False
    above = page.kinds[:row]
    near = page.grid.cells[max(row - MOST_HEADER_ROWS, 0) : row + MOST_HEADER_ROWS, key]
    own = shape(page.grid.cells[row, key])
    if sum(shape(name) == own for name in near) > 1:
        return True
    neighbours = page.grid.cells[row - 1 : row + 2 : 2, key]
    if key == 0 and len(neighbours) == 2 and len(set(map(shape, neighbours))) == 1:
        return bool(page.has_fraction[row - 1])
    is_as_wide = (above[-1] != Kind.BLANK).sum() > (
        page.kinds[row] != Kind.BLANK
    ).sum() / 2
    return bool(page.has_fraction[row - 1] and is_as_wide and not page.follows_gap(row))


def _heads_the_same(page: Page, upper: int, lower: int) -> bool:
    between = page.kinds[upper + 1 : lower]
    has_values = is_one_of(between, Kind.WHOLE, Kind.FRACTION, Kind.NONDETECT).any()
    return lower - upper <= MOST_HEADER_ROWS and not has_values


def _best(page: Page, rows: list[int]) -> Header:
    cells = page.grid.cells
    for upper, lower in zip(rows, rows[1:], strict=False):
        joined = cells[upper] + " " + cells[lower]
        if recognise(joined) is BIOMARK:
            return Header(lower, rows[0], tuple(joined))
    row = max(rows, key=lambda row: _evidence(page, row, rows))
    return Header(row, rows[0], _headings(page, row))


def _evidence(page: Page, row: int, rivals: list[int]) -> tuple[int, ...]:
    """What speaks for a row as the header, the strongest first."""
    cells = page.grid.cells[row]
    names = list(filter(None, cells))
    first_data = page.kinds[rivals[-1] + 1 : rivals[-1] + 1 + MOST_HEADER_ROWS]
    is_full = len(names) > (first_data[:1] != Kind.BLANK).sum() / 2
    is_measured = (first_data == Kind.FRACTION).any(axis=0)
    names_field = any(fold(name) in NAMING for name in cells[~is_measured])
    names_assay = any(map(is_assay, names))
    # "Group, CT, CP, CT" or "Date, 3 May", beside another row that is about as long.
    lengths = (page.kinds[rivals, 1:] != Kind.BLANK).sum(axis=1)
    is_aside = is_setting(cells[0]) and not (names_field or names_assay)
    is_aside &= bool((lengths >= max(len(names) - 2, 2)).sum() > 1)
    measured = cells[is_measured]
    lower = page.grid.cells[[rival for rival in rivals if rival > row]][:, is_measured]
    is_over_assays = any(map(is_assay, lower.ravel()))
    over_values = set(measured) - {""}
    is_full &= names_assay or not 0 < 2 * measured.astype(bool).sum() <= len(measured)
    return (
        not is_aside,
        is_full and bool(page.says_cq[row].any()) and not is_over_assays,
        is_full and names_field,
        names_assay,
        len(over_values),
        not cells[0],
        len(set(names)),
    )


def _headings(page: Page, row: int) -> tuple[str, ...]:
    """Where a header takes two lines, the first columns may be named in the upper."""
    cells = page.grid.cells
    headings = list(cells[row])
    if not page.follows_gap(row) and not page.has_fraction[row - 1]:
        uppers = list(filter(None, cells[row - 1]))
        is_setting_line = len(uppers) <= SETTING_CELLS and not any(
            map(is_assay, uppers)
        )
        for column, upper in enumerate(cells[row - 1]):
            if headings[column]:
                break
            is_known = fold(upper) in NAMING or (column and is_clinical(upper))
            if is_known and not is_setting_line:
                headings[column] = upper
    return tuple(headings)
