"""Rows grouped by number. On one plate, a pandas groupby costs more than its sums."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def group_numbers(first: ArrayLike, *others: ArrayLike) -> np.ndarray:
    """One number for rows that agree in every column, in order of appearance."""
    number, _ = _factorized(first)
    for values in others:
        codes, count = _factorized(values)
        number, _ = _factorized(number * count + codes)
    return number


def _factorized(values: ArrayLike) -> tuple[np.ndarray, int]:
    codes, distinct = pd.factorize(np.asarray(values))
    if (codes < 0).any():  # NaN is a group too
        codes, distinct = pd.factorize(codes)
    return codes, len(distinct)


def first_rows(number: np.ndarray) -> np.ndarray:
    """The row at which each of :func:`group_numbers` first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(number), prepend=-1))


def group_means(values: np.ndarray, number: np.ndarray) -> np.ndarray:
    """For each row, the mean of its group."""
    return (np.bincount(number, values) / np.bincount(number))[number]
