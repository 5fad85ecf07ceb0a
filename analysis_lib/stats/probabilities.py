"""Are stated probabilities right, and is it worth acting on them?"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from .accuracy import ENDS, share_of
from .logistic import fit_logistic

MOST_GROUPS = 10  # tenths, by custom
FEWEST_IN_GROUP = 15  # with fewer, a group's interval spans half the axis
_SUREST = 1e-12  # a probability of 0 or 1 has no log-odds


def _weights(weight: ArrayLike | None, count: int) -> np.ndarray:
    return np.ones(count) if weight is None else np.asarray(weight, float)


def calibration(
    y: ArrayLike, probability: ArrayLike, weight: ArrayLike | None = None
) -> pd.DataFrame:
    """How well stated probabilities fit what happened, with 95 % intervals.

    ``intercept`` and ``slope`` are those of the outcome on the stated log-odds (Cox
    1958), and should be 0 and 1. A slope below 1 means that the odds are too bold, and
    one above 1 that they are too timid. ``shift`` is the intercept with the slope held
    at 1. ``brier`` is the mean squared error of the probabilities.

    Parameters
    ----------
    y
        True for the subjects of the target class.
    probability
        As it was stated for each, before its class was known.
    weight
        Each sample's share of its person, if people gave several.

    Examples
    --------
    >>> y = [0, 0, 0, 1, 0, 1, 1, 1]
    >>> calibration(y, np.repeat([0.1, 0.9], 4)).estimate.round(2).abs().to_dict()
    {'intercept': 0.0, 'slope': 0.5, 'shift': 0.0, 'brier': 0.21}
    """
    target = np.asarray(y, bool)
    stated = np.asarray(probability, float)
    shares = _weights(weight, len(target))
    log_odds = logit(stated.clip(_SUREST, 1 - _SUREST))
    line = fit_logistic(target, log_odds, weight=shares).table[ENDS].to_numpy()
    if np.ptp(log_odds) == 0:
        line = np.full_like(line, np.nan)
    shift = fit_logistic(target, offset=log_odds, weight=shares).table[ENDS]
    brier = np.average((stated - target) ** 2, weights=shares)
    rows = np.vstack([line, shift, [brier, np.nan, np.nan]])
    return pd.DataFrame(rows, ["intercept", "slope", "shift", "brier"], ENDS)


def calibration_curve(
    y: ArrayLike, probability: ArrayLike, weight: ArrayLike | None = None
) -> pd.DataFrame:
    """In groups of like probability, the mean that was stated and the share observed.

    Parameters
    ----------
    y, probability, weight
        As for :func:`calibration`.

    Examples
    --------
    >>> y = np.arange(40) % 20 >= np.repeat([15, 5], 20)
    >>> calibration_curve(y, np.repeat([0.2, 0.8], 20)).round(2)
       samples  stated  observed   low  high
    0       20     0.2      0.25  0.11  0.47
    1       20     0.8      0.75  0.53  0.89
    """
    target = np.asarray(y, bool)
    stated = np.asarray(probability, float)
    shares = _weights(weight, len(target))
    count = int(np.clip(shares.sum() // FEWEST_IN_GROUP, 2, MOST_GROUPS))
    group = np.quantile(stated, np.arange(1, count) / count).searchsorted(stated)
    rows = []
    for number in np.unique(group):
        members = group == number
        mean = np.average(stated[members], weights=shares[members])
        rows.append((members.sum(), mean, *share_of(target[members], shares[members])))
    return pd.DataFrame(rows, columns=["samples", "stated", "observed", "low", "high"])


def net_benefit(
    y: ArrayLike,
    probability: ArrayLike,
    thresholds: ArrayLike,
    prevalence: float | None = None,
    weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """The decision curve of Vickers and Elkin (2006), beside that of treating all.

    Someone who would act from a probability t holds a false alarm to be worth
    t / (1 - t) of a case found. Net benefit is the cases found for each person tested,
    less the false alarms at that price. Treating nobody has a net benefit of 0.

    Parameters
    ----------
    y, probability, weight
        As for :func:`calibration`.
    thresholds
        The probabilities from which one would act.
    prevalence
        Among those to be tested; by default, that among these subjects. The
        probabilities are taken as they are.

    Examples
    --------
    >>> net_benefit([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.9], [0.5])
       threshold  net_benefit  treat_all
    0        0.5         0.25        0.0
    """
    target = np.asarray(y, bool)
    shares = _weights(weight, len(target))
    levels = np.atleast_1d(np.asarray(thresholds, float))
    ill = np.average(target, weights=shares) if prevalence is None else prevalence
    treated = np.asarray(probability, float) >= levels[:, None]
    found = np.average(treated[:, target], axis=1, weights=shares[target])
    alarmed = np.average(treated[:, ~target], axis=1, weights=shares[~target])
    price = (1 - ill) * levels / (1 - levels)
    return pd.DataFrame(
        {
            "threshold": levels,
            "net_benefit": ill * found - price * alarmed,
            "treat_all": ill - price,
        }
    )
