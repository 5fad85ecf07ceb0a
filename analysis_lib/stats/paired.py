"""The gain in AUC from one score to another, where people repeat or batches differ."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from . import ties
from .accuracy import person_shares
from .roc import Z95


class Gain(NamedTuple):
    """A difference of two AUCs, with its 95 % interval and two-sided p-value."""

    estimate: float
    low: float
    high: float
    p: float


def auc_gain(
    y: ArrayLike,
    score: ArrayLike,
    baseline: ArrayLike,
    person: ArrayLike | None = None,
    batch: ArrayLike | None = None,
) -> Gain:
    """How much higher one score's AUC is than another's, in the same subjects.

    This is the paired test of DeLong et al. (1988). A person's samples count once and
    err together, as in Obuchowski (1997), and classes are compared within batches.

    Parameters
    ----------
    y
        True for the samples of the target class.
    score, baseline
        The two scores of each sample.
    person, batch
        Each sample's, if there are any. One batch at least must hold both classes.

    Examples
    --------
    >>> auc_gain([0, 0, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6], [1, 2, 5, 3, 4, 6]).estimate
    0.222...
    """
    target = np.asarray(y, bool)
    who = np.arange(len(target)) if person is None else np.asarray(person)
    where = np.zeros(len(target)) if batch is None else np.asarray(batch)
    weight = person_shares(target, who)
    area, pull = _area_and_pull(target, score, weight, where)
    base_area, base_pull = _area_and_pull(target, baseline, weight, where)
    people = np.where(target, weight[target].sum(), weight[~target].sum())
    unbiased = (pull - base_pull) * np.sqrt(people / np.maximum(people - 1, 1))
    error = float(np.linalg.norm(np.bincount(pd.factorize(who)[0], unbiased)))
    gain = area - base_area
    p = 2 * ndtr(-abs(gain) / error) if error else np.nan
    return Gain(gain, gain - Z95 * error, gain + Z95 * error, float(p))


def _area_and_pull(
    target: np.ndarray, score: ArrayLike, weight: np.ndarray, batch: np.ndarray
) -> tuple[float, np.ndarray]:
    """The AUC within batches (van Elteren), and how far each sample moves it."""
    values = ties.merged(score)
    right = np.zeros(len(values))  # of its pairs with the other class
    pairs = np.zeros(len(values))
    for name in pd.unique(batch):
        members = batch == name
        per_pair = 1 / (weight[members].sum() + 1)
        for side, sign in ((target, 1), (~target, -1)):
            own = members & side
            others = members & ~side
            wins = _wins(sign * values[own], sign * values[others], weight[others])
            right[own] = per_pair * weight[own] * wins
            pairs[own] = per_pair * weight[own] * weight[others].sum()
    all_pairs = pairs[target].sum()
    area = float(right[target].sum() / all_pairs)
    return area, (right - area * pairs) / all_pairs


def _wins(values: np.ndarray, others: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weight of the others that each value beats, with a tie as half."""
    order = np.argsort(others)
    total = np.r_[0, np.cumsum(weight[order])]
    below = total[others[order].searchsorted(values, "left")]
    not_above = total[others[order].searchsorted(values, "right")]
    return (below + not_above) / 2
