"""The tables of one sheet: under one another, or side by side."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...core.names import assay_key, is_mirna, is_precursor, is_small_rna, without_arm
from ...core.numbers import is_number
from ...core.text import each, heading
from ..layout import Ignored
from .headings import names_features, names_rows
from .measures import with_one_header
from .table import MOSTLY, Table, is_text_row, spread, tidied

MOST_NAMING = 3  # of a table's first columns of words, one names its rows


def tables_in(whole: Table, only_first: bool) -> list[Table]:
    """Every table under a sheet's first header, each with its own names."""
    first, *others = _stacked(whole)
    if others and only_first:
        start = len(first.body)
        rest = Ignored(whole.place([start, -1]), "another table")
        first = replace(first, ignored=(*first.ignored, rest))
        others = []
    tables = [tidied(with_one_header(table)) for table in (first, *others)]
    return [block for table in tables for block in side_by_side(table)]


def _stacked(table: Table) -> list[Table]:
    headers = _further_headers(table)
    tables = []
    upper = table
    start = 0
    for row in headers:
        top = row  # of the titles over this header
        while top > start + 1 and table.body[top - 1].astype(bool).sum() == 1:
            top -= 1
        tables.append(_with_rows(upper, table, slice(start, top)))
        upper = replace(
            table,
            header=table.body[row],
            header_line=int(table.lines[row]),
            above=table.body[top:row],
            ignored=(),
        )
        start = row + 1
    return [*tables, _with_rows(upper, table, slice(start, None))]


def _with_rows(head: Table, table: Table, rows: slice) -> Table:
    return replace(head, body=table.body[rows], lines=table.lines[rows])


def _further_headers(table: Table) -> list[int]:
    """The rows of the body that head another table."""
    body = table.body
    (valued,) = np.nonzero(table.holds_values)
    if not len(valued):
        return []
    naming = body[:, [0, *np.flatnonzero(~table.holds_values)]].T
    has_corner = body[:, 0] == table.header[0]
    # Samples may be numbered, so a header need not hold words.
    may_be_numbered = has_corner.copy()
    for row in map(int, np.flatnonzero(np.diff(table.lines[:-1]) > 1) + 1):
        is_over_mirnas = is_mirna(body[row + 1, 0]) and not is_small_rna(body[row, 0])
        may_be_numbered[row] |= is_over_mirnas
    is_suspect = may_be_numbered | ~each(body[:, valued[-1]], is_number, bool)
    headers: list[int] = []
    above = table.header
    start = 0
    for row in map(int, np.flatnonzero(is_suspect[:-1])):
        cells = body[row]
        is_worded = is_text_row(cells[valued])
        if row < start + 2 or not (is_worded or may_be_numbered[row]):
            continue
        titles = [title for title in cells[valued] if title]
        is_repeat = (cells == above).all()
        is_distinct = len(set(titles)) > len(titles) / 2
        is_known = len(set(titles) & set(table.header)) > len(titles) * MOSTLY
        is_headed = has_corner[row] and bool(cells[0])
        is_headed &= is_worded or names_features(cells[0])
        is_new = is_distinct and not is_repeat and (is_headed or is_known)
        may_head = is_worded or is_repeat or is_distinct
        if is_new or (
            may_head and any(_are_listed_again(names, start, row) for names in naming)
        ):
            headers.append(row)
            above = cells
            start = row + 1
    return headers


def _are_listed_again(names: np.ndarray, start: int, row: int) -> bool:
    """Whether most of the names below a row are among the distinct ones above it."""
    above = set(names[start:row]) - {""}
    below = set(names[row + 1 :]) - {"", names[row]}
    are_names = len(above) > max(2, (row - start) * MOSTLY)
    return are_names and len(below & above) > max(2, len(below) / 2)


def side_by_side(table: Table) -> list[Table]:
    """The table, cut wherever a column names the rows anew."""
    is_naming = ~table.holds_values
    is_naming[0] = True
    titles = [title for title in table.header[is_naming] if title]
    is_naming |= each(table.header, set(titles).__contains__, bool)
    columns = list(map(int, np.flatnonzero(is_naming)))
    for first in columns[:MOST_NAMING]:
        later = [each for each in columns if each > first + 1]
        keys = [each for each in later if _names_rows_too(table, first, each)]
        if any(_differ(table, first, key) for key in keys):
            edges = _edges(table, first, keys)
            return [_with_columns(table, *edge) for edge in pairwise(edges)]
    return [table]


def _names_rows_too(table: Table, first: int, other: int) -> bool:
    """Whether a later column holds the kind of name that the first does."""
    titles = table.header[[first, other]]
    is_alike = heading(titles[0]) == heading(titles[1])
    both = [table.text(first), table.text(other)]
    both = [names[names != ""] for names in both]
    if not all(map(len, both)):
        return False
    if is_alike and titles[0] and names_rows(titles[0]):
        return True
    if all(each(spread(names), is_mirna, bool).mean() > MOSTLY for names in both):
        if len({any(map(is_precursor, spread(names))) for names in both}) > 1:
            return False
        stems = [{without_arm(assay_key(name)) for name in names} for names in both]
        return is_alike or len(stems[0] & stems[1]) > len(stems[1]) / 2
    if any(len(set(names)) <= MOSTLY * len(names) for names in both):
        return False
    left = set(table.header[first + 1 : other])
    right = set(table.header[other + 1 :])
    are_matrices = all(any(map(is_small_rna, side)) for side in (left, right))
    # Further right, one heading may as well stand over two columns of notes.
    if is_alike and first == 0 and (titles[0] or are_matrices):
        return True
    is_shared = len(set(both[0]) & set(both[1])) > len(both[1]) / 2
    is_filled = len(both[0]) > len(table.body) / 2
    return is_shared and is_filled and (names_rows(titles[1]) or are_matrices)


def _differ(table: Table, first: int, other: int) -> bool:
    """Whether reading across would mix rows, or repeat columns."""
    repeated = set(table.header[first + 1 : other]) & set(table.header[other + 1 :])
    pairs = zip(table.text(first), table.text(other), strict=True)
    is_mixed = any(a != b and assay_key(a) != assay_key(b) for a, b in pairs)
    return is_mixed or any(map(is_small_rna, repeated))


def _edges(table: Table, first: int, keys: list[int]) -> list[int]:
    """Where each table starts, and the last one ends."""
    width = len(table.header)
    if first and keys[-1] == width - 1:  # the names follow their numbers
        return [0, first + 1, *(key + 1 for key in keys)]
    leading = set(table.header[:first])
    starts = []
    for previous, key in pairwise([first, *keys]):
        start = key
        while start > previous + 1 and _stem(table.header[start - 1]) in leading:
            start -= 1
        starts.append(start)
    return [0, *starts, width]


def _stem(title: str) -> str:
    """A heading without the number that R gives to a repeated one."""
    return re.sub(r"\.\d$", "", title)


def _with_columns(table: Table, start: int, stop: int) -> Table:
    table = table.of_columns(slice(start, stop))
    is_used = table.body.astype(bool).any(axis=1)
    return replace(
        table,
        body=table.body[is_used],
        lines=table.lines[is_used],
        ignored=() if start else table.ignored,
        frame=None if table.frame is None else table.frame.iloc[is_used],
    )
