"""Rows that are named like a mean or a sum: summaries, or samples of that name."""

import numpy as np
import pandas as pd

from ...core.sheet import MOST_LABELS
from ...core.text import each
from ...errors import option
from .cells import (
    EARLIEST_UNHEADED,
    Kind,
    in_range,
    measured,
)
from .headings import fold, is_computed
from .plan import Unreadable
from .roles import role_of_name
from .summaries import (
    EXTREMES,
    MEANS,
    OTHER_FIGURES,
    STATISTICS,
    is_note_name,
    is_phrase,
    is_setting,
    summarises,
)
from .tables import Table, crossing

MOST_GROUPS = 50
MOST_CHECKED = 5  # rows of one name, whose sums are worked out again


def summary_rows(
    table: Table,
    rows: np.ndarray,
    on_plate: np.ndarray,
    keys: list[int],
    cq: list[int],
    fields: dict[str, int],
    samples: set[str],
) -> np.ndarray:
    """Rows that are named like a statistic, and whose values bear that out."""
    found = np.zeros(len(rows), bool)
    unplaced = rows & ~on_plate
    for key in keys if unplaced.any() else ():
        names = table.cells[:, key]
        suspect = unplaced & each(names, _may_be_summary, bool)
        has_means = any(fold(name) in MEANS for name in pd.unique(names[suspect]))
        for name in pd.unique(names[suspect]):
            own = np.flatnonzero(suspect & (names == name))
            # Max is a name too, and nobody gives the extremes without the mean.
            is_name = name.casefold() in samples or (
                fold(name) in EXTREMES and not has_means
            )
            if not is_name and _is_summary(table, own, rows & ~found, cq, fields, key):
                found[own] = True
    return found


def unnamed_means(
    table: Table, kept: np.ndarray, keys: list[int], cq: list[int]
) -> np.ndarray:
    """Rows without a name that end each group of replicates, and are its mean."""
    found = np.zeros(len(kept), bool)
    rows = np.flatnonzero(kept)
    is_unnamed = (table.kinds[crossing(rows, keys)] == Kind.BLANK).all(axis=1)
    ends = np.flatnonzero(is_unnamed & np.r_[~is_unnamed[1:], True][: len(rows)])
    if not keys or not len(ends):
        return found
    numbers = table.numbers[crossing(rows, cq)]
    starts = np.r_[0, ends[:-1] + 1]
    # One well may be the mean of two others by chance, but not in every group.
    is_enough = len(ends) * len(cq) > 1 or not is_unnamed[: ends[0]].any()
    groups = list(zip(starts, ends, strict=True))[:MOST_GROUPS]
    found[rows[ends]] = is_enough and all(
        summarises(numbers[end], numbers[start:end], "mean") for start, end in groups
    )
    return found


def _may_be_summary(name: str) -> bool:
    return is_note_name(name) or (not name[-1:].isdigit() and is_computed(name))


def _is_summary(
    table: Table,
    own: np.ndarray,
    data: np.ndarray,
    cq: list[int],
    fields: dict[str, int],
    key: int,
) -> bool:
    """Whether the rows of one name are summaries of the ``data`` above them."""
    name = table.cells[own[0], key]
    word = fold(name)
    values = measured(table.numbers[crossing(own, cq)])
    if is_phrase(name) or is_setting(name):
        return True
    if not len(values) or not in_range(np.median(values)):
        return bool(len(values))
    if word not in STATISTICS:
        is_count = word in OTHER_FIGURES and (values % 1 == 0).all()
        return bool(
            is_count or (is_computed(name) and np.median(values) < EARLIEST_UNHEADED)
        )
    if (np.diff(own) == 1).any() and _has_replicates(table, own, fields):
        return False
    data = data.copy()
    data[own] = False
    if all(_adds_up(table, row, data, cq, fields, key) for row in own[:MOST_CHECKED]):
        return True
    if word in MEANS:
        raise Unreadable(
            f'{table.grid.name}, line {table.lines[own[0]]} is named "{name}", but '
            "is not that of the rows above it. If it is a sample, pass "
            f"{option('as_samples', name)}; if not, delete the line.",
            "means that do not add up",
            doubtful=True,
        )
    return False


def _adds_up(
    table: Table,
    row: int,
    data: np.ndarray,
    cq: list[int],
    fields: dict[str, int],
    key: int,
) -> bool:
    """Whether a row is its statistic of the rows above of its assay, or of a class."""
    cells = table.cells
    above = np.flatnonzero(data[:row])
    for other in {fields.get("sample"), fields.get("assay")} - {key, None}:
        if cells[row, other] and (cells[above, other] == cells[row, other]).any():
            above = above[cells[above, other] == cells[row, other]]
    groups = [above, above[~each(cells[above, key], role_of_name, bool)]]
    if "label" in fields:
        labels = cells[above, fields["label"]]
        groups += [above[labels == label] for label in pd.unique(labels)[:MOST_LABELS]]
    numbers = table.numbers[:, cq]
    word = fold(cells[row, key])
    return any(summarises(numbers[row], numbers[rows], word) for rows in groups)


def _has_replicates(table: Table, rows: np.ndarray, fields: dict[str, int]) -> bool:
    columns = [fields[role] for role in ("sample", "assay", "label") if role in fields]
    names = table.cells[crossing(rows, columns)]
    return len(set(map(tuple, names))) < len(rows)
