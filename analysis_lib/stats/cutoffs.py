"""Where to cut a score. A higher score always means the target class."""

from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from ..errors import require
from . import ties

_ROUNDING = 1e-9  # so that 0.9 of 10 people is 9 of them
_ABOVE_TIES = 1e-7  # a value equal to the limit, as non-detects are, stays below it


def best_cutoff(
    y: ArrayLike,
    score: ArrayLike,
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
    weight: ArrayLike | None = None,
) -> float:
    """The best cut-off for these very subjects, halfway between two of their scores.

    By default it has the largest sum of sensitivity and specificity (Youden's index).
    A rate that is asked for holds in these subjects, and tends to fall short in new
    ones: :func:`limit_for_share` gives one that holds.

    Parameters
    ----------
    y
        True for the subjects of the target class.
    score
        A value for each subject.
    sensitivity, specificity
        The least that one of the rates may be. The other is then as high as can be.
    weight
        Each sample's share of its person, if people gave several.

    Examples
    --------
    >>> best_cutoff([0, 0, 1, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6, 7])
    4.5
    >>> best_cutoff([0, 0, 1, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6, 7], sensitivity=0.9)
    2.5
    """
    require(sensitivity is None or specificity is None, "Fix one rate, not both.")
    target = np.asarray(y, bool)
    require(0 < target.sum() < len(target), "A cut-off needs both classes.")
    shares = np.ones(len(target)) if weight is None else np.asarray(weight, float)
    levels, level = np.unique(ties.merged(score), return_inverse=True)
    cutoffs = np.r_[-np.inf, (levels[:-1] + levels[1:]) / 2, np.inf]

    def share_below(side: np.ndarray) -> np.ndarray:
        below = np.r_[0, np.bincount(level, shares * side).cumsum()]
        return below / below[-1]

    found = 1 - share_below(target)
    cleared = share_below(~target)
    allowed = found >= (sensitivity or 0) - _ROUNDING
    allowed &= cleared >= (specificity or 0) - _ROUNDING
    if sensitivity is not None:
        allowed &= cleared == cleared[allowed].max()
    elif specificity is not None:
        allowed &= found == found[allowed].max()
    else:
        allowed &= np.isfinite(cutoffs)
    require(allowed.any(), "A cut-off needs scores that differ.")
    youden = np.where(allowed, found + cleared, -np.inf)
    best = np.flatnonzero(youden >= youden.max() - _ROUNDING)
    return float(cutoffs[best[len(best) // 2]])


def limit_for_share(
    values: ArrayLike, share: float, weight: ArrayLike | None = None
) -> float:
    """A limit below which, on average, this share of new values will lie.

    A new value is as likely to take any place among n others, whatever their
    distribution. So it lies below the k-th smallest with probability k / (n + 1)
    (Wilks 1941). The limit is the value at k = share × (n + 1), interpolated. It is
    infinite where n is too small for the share.

    Parameters
    ----------
    values
        Those seen so far, such as the held-out scores of healthy people.
    share
        Such as a specificity.
    weight
        Each value's share of its person, if people gave several.

    Examples
    --------
    >>> round(limit_for_share(np.arange(1, 31), 0.9), 3)
    27.9
    >>> limit_for_share(np.arange(1, 16), 0.95)
    inf
    """
    seen = np.asarray(values, float)
    shares = np.ones(len(seen)) if weight is None else np.asarray(weight, float)
    order = np.argsort(seen)
    needed = share * (shares.sum() + 1) - _ROUNDING
    limit = np.interp(needed, np.cumsum(shares[order]), seen[order], right=np.inf)
    return float(limit + _ABOVE_TIES)


def fewest_for_share(share: float) -> int:
    """The fewest people for whom :func:`limit_for_share` is finite."""
    return ceil(share / (1 - share) - _ROUNDING)
