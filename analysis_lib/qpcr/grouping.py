"""Rows grouped by number. On one plate, a pandas groupby costs more than its sums."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def group_numbers(*columns: ArrayLike) -> np.ndarray:
    """One number for rows that agree in every column, in order of appearance."""
    number = np.zeros(1, int)
    for values in columns:
        codes, distinct = pd.factorize(np.asarray(values))
        number, _ = pd.factorize(number * (len(distinct) + 1) + codes)  # NaN is -1
    return number


def first_rows(number: np.ndarray) -> np.ndarray:
    """The row at which each of :func:`group_numbers` first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(number), prepend=-1))


def group_means(values: np.ndarray, number: np.ndarray) -> np.ndarray:
    """For each row, the mean of its group."""
    return (np.bincount(number, values) / np.bincount(number))[number]
