"""Columns that were worked out from the columns beside them."""

from itertools import combinations

import numpy as np

from .headings import (
    fold,
    is_assay,
    meaning,
)
from .plan import COMPUTED
from .summaries import STATISTICS, summarises
from .tables import Table

ROUNDING = 0.016  # three numbers, each rounded to two decimals
FEWEST_ROWS = 3  # for an equation between columns to be more than chance
MOST_COMPARED = 30  # columns; wider tables are arrays, which nobody adds sums to


def computed_columns(
    table: Table, columns: list[int], headings: list[str], role: str
) -> dict[int, str]:
    """Columns that are the difference or the mean of columns to their left."""
    numbers = table.numbers[table.sampled]
    found = {}
    for place, column in enumerate(columns):
        before = [i for i in columns[:place] if i not in found]
        values = numbers[:, column]
        said = meaning(headings[column])
        statistic = fold(headings[column])
        if statistic in STATISTICS:
            if summarises(values, numbers[:, before].T, statistic):
                found[column] = COMPUTED
        elif len(columns) <= MOST_COMPARED:
            is_own = table.headings[column] and (
                is_assay(said.name)
                or said.says_cq
                or said.is_replicate
                or role == "sample"
                or headings.count(headings[column]) > 1
            )
            sources = _sources(numbers, before, may_be_mean=not is_own)
            if any(_equal(values, source) for source in sources):
                found[column] = COMPUTED
    return found


def _sources(
    numbers: np.ndarray, before: list[int], may_be_mean: bool
) -> list[np.ndarray]:
    pairs = [numbers[:, pair].T for pair in combinations(before, 2)]
    sources = [np.abs(first - second) for first, second in pairs]
    if may_be_mean:
        sources += [(first + second) / 2 for first, second in pairs]
        sources += [
            numbers[:, before[-n:]].mean(axis=1) for n in range(3, len(before) + 1)
        ]
    return sources


def _equal(values: np.ndarray, source: np.ndarray) -> bool:
    differences = np.abs(values - source)
    differences = differences[~np.isnan(differences)]
    return len(differences) >= FEWEST_ROWS and bool((differences <= ROUNDING).all())
