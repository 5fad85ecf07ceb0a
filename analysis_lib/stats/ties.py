"""Comparing computed numbers so that no choice rests on rounding.

The last bits of a logarithm or a long sum depend on the processor, so numbers that are
equal on paper come out a little apart. Every choice compares them through this module,
and gives a tie to the first in order.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# Rounding errors stay below about 1e-12, and no measurement has nine digits.
TOLERANCE = 1e-9
# The step of `on_grid`, about 0.000015: far finer than a log abundance is measured.
# As a power of two, it keeps sums of products exact in any order.
GRID = 2.0**-16

_LARGEST = np.finfo(float).max


def _slack(values: ArrayLike, unit: float) -> np.ndarray:
    """How far another number may lie from each value, and still tie with it.

    A value near zero may be the difference of larger ones, and carries their errors.
    So it is given the slack of ``unit``.
    """
    return TOLERANCE * np.minimum(np.maximum(np.abs(values), unit), _LARGEST)


def exceeds(values: ArrayLike, limit: ArrayLike, unit: float = 1.0) -> np.ndarray:
    """Whether each value is above the limit, and not tied with it.

    >>> exceeds([0.1 + 0.2, 0.31], 0.3)
    array([False,  True])
    """
    return np.greater(values, limit + _slack(limit, unit))


def merged(values: ArrayLike, unit: float = 1.0) -> np.ndarray:
    """The values, with those that tie along the last axis set to the least of them.

    >>> merged([0.1 + 0.2, 0.7, 0.3]).tolist()
    [0.3, 0.7, 0.3]
    """
    result = np.array(values, float)
    rising = np.sort(result)
    is_step = exceeds(rising[..., 1:], rising[..., :-1], unit)
    is_near = ~is_step & (rising[..., 1:] > rising[..., :-1])
    if not is_near.any():
        return result
    rising[..., 1:][~is_step & ~np.isnan(rising[..., 1:])] = -np.inf
    least = np.maximum.accumulate(rising, axis=-1)
    np.put_along_axis(result, np.argsort(result), least, axis=-1)
    return result


def first_best(values: ArrayLike, axis: int | None = None) -> Any:
    """Where the first value lies that ties with the largest, as ``argmax`` gives it.

    >>> int(first_best([0.1, 0.3, 0.1 + 0.2]))
    1
    """
    best = np.max(values, axis=axis, keepdims=True)
    return np.argmax(np.greater_equal(values, best - _slack(best, 1.0)), axis=axis)


def best_first(values: ArrayLike) -> np.ndarray:
    """The positions from the largest value to the smallest; ties keep their order.

    >>> best_first([0.3, 0.1 + 0.2, 0.4])
    array([2, 0, 1])
    """
    return np.argsort(-merged(values), kind="stable")


def on_grid(values: ArrayLike) -> np.ndarray:
    """The nearest multiples of ``GRID``: the same bits on any machine.

    This is for the input of a fit that cannot be made to respect ties, or that
    magnifies the last bits of its input. It is no way to compare two numbers. Noise
    of 1e-15 moves one value in ten billion to the next step, and no number with fewer
    than 17 decimals lies halfway between steps.

    >>> bool(on_grid(0.1 + 0.2) == on_grid(0.3))
    True
    """
    return np.rint(np.divide(values, GRID)) * GRID + 0.0  # the sum turns -0 into 0
