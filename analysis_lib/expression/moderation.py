"""What all assays together say of each one's variance (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, polygamma

# Fewer assays say too little of how variances are spread, so each keeps its own.
FEWEST_TO_MODERATE = 20
LEAST_VARIANCE = 1e-5  # of the median, so that an exact fit has a logarithm
TREND_KNOTS = 4  # of the natural spline, at even quantiles of the abundance
FEWEST_FOR_ALL_KNOTS = 30


@dataclass(frozen=True)
class Prior:
    """The variance expected of each assay, and the degrees of freedom it is worth."""

    variance: np.ndarray
    df: float

    def moderate(self, variance: np.ndarray, df: np.ndarray) -> np.ndarray:
        """Each variance, drawn towards the expected one."""
        if self.df == 0:
            return variance
        own_share = df / (df + self.df)
        return own_share * np.nan_to_num(variance) + (1 - own_share) * self.variance


def fit_prior(
    variance: np.ndarray, df: np.ndarray, abundance: np.ndarray | None = None
) -> Prior:
    """Match the moments of the log variances; with ``abundance``, about a trend."""
    usable = df > 0
    if usable.sum() < FEWEST_TO_MODERATE or not np.median(variance[usable]) > 0:
        return Prior(variance, 0.0)
    floored = variance[usable].clip(LEAST_VARIANCE * np.median(variance[usable]))
    half = df[usable] / 2
    logs = np.log(floored) - digamma(half) + np.log(half)
    basis = np.ones((len(df), 1)) if abundance is None else _spline(abundance, usable)
    slopes, _, rank, _ = np.linalg.lstsq(basis[usable], logs)
    expected = basis @ slopes
    spread = np.square(logs - expected[usable]).sum() / (len(logs) - rank)
    beyond_chance = spread - polygamma(1, half).mean()
    if beyond_chance <= 0:
        common = np.full(len(df), floored.mean())
        return Prior(common if abundance is None else np.exp(expected), np.inf)
    prior_half = _inverse_trigamma(beyond_chance)
    prior = np.exp(expected + digamma(prior_half)) / prior_half
    return Prior(prior, 2 * prior_half)


def _spline(x: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """A basis of the cubic splines that are straight beyond their outer knots."""
    count = TREND_KNOTS - int(usable.sum() < FEWEST_FOR_ALL_KNOTS)
    knots = np.unique(np.quantile(x[usable], np.linspace(0, 1, count)))
    cubes = (x[:, None] - knots).clip(0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, bends[:, :-1] - bends[:, -1:]])


def _inverse_trigamma(value: float) -> float:
    """By Newton's method on 1 / trigamma, which is nearly a straight line."""
    x = 0.5 + 1 / value
    for _ in range(50):
        trigamma = polygamma(1, x)
        step = trigamma * (1 - trigamma / value) / polygamma(2, x)
        x += step
        if abs(step) < 1e-10 * x:
            break
    return float(x)
