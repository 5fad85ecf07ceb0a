"""Logistic regression with a lasso penalty, and weights that sum to zero.

This is the log-contrast model behind FLORAL and coda4microbiome. It minimises the mean
log loss plus ``sum(penalties * abs(weights))`` by accelerated proximal gradient steps,
on the few features that break the conditions for an optimum.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

TOLERANCE = 1e-6  # of the gradient, at which a fit has converged
MOST_STEPS = 5000
NEWCOMERS = 10  # features that may join the working set at a time
PATH_RATIO = 0.9  # of each penalty to the last: features mostly enter one at a time
PATH_STEPS = 60


def _soft(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    return values - np.minimum(np.maximum(values, -by), by)


def _shrunk(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Soft thresholds, after the one shift that makes the result sum to zero.

    The sum falls with the shift, and is linear between the ends of the dead zones.
    """
    corners = np.sort(np.concatenate([values - by, values + by]))
    sums = _soft(values - corners[:, None], by).sum(axis=1)
    shift = np.interp(0, -sums, corners)
    shrunk = _soft(values - shift, by)
    return np.where(np.abs(shrunk) > TOLERANCE**2, shrunk, 0)


def _solve(
    values: np.ndarray, y: np.ndarray, penalties: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The intercept, then the weights."""
    design = np.c_[np.ones(len(y)), values - values.mean(axis=1, keepdims=True)]
    step = 4 * len(y) / np.linalg.eigvalsh(design.T @ design)[-1]
    current = ahead = start
    run = 0  # steps since the momentum last pointed uphill
    for _ in range(MOST_STEPS):
        moved = ahead - step * (expit(design @ ahead) - y) @ design / len(y)
        moved[1:] = _shrunk(moved[1:], step * penalties)
        if np.abs(moved - ahead).max() < step * TOLERANCE:
            break
        run = 0 if (ahead - moved) @ (moved - current) > 0 else run + 1
        ahead = moved + run / (run + 3) * (moved - current)
        current = moved
    return moved


def fit(
    logs: np.ndarray,
    y: np.ndarray,
    penalties: np.ndarray,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The weights, with a penalty for each feature."""
    values = logs - logs.mean(axis=0)
    weights = np.zeros(logs.shape[1]) if start is None else start.copy()
    intercept = np.log(y.sum() / (~y).sum())
    working = np.flatnonzero(weights)
    while True:
        if len(working):
            before = np.r_[intercept, weights[working]]
            solved = _solve(values[:, working], y, penalties[working], before)
            intercept = solved[0]
            weights[working] = solved[1:]
        slope = (expit(intercept + values @ weights) - y) @ values / len(y)
        newcomers = np.setdiff1d(_wanting_in(slope, weights, penalties), working)
        if not len(newcomers):
            return weights
        working = np.union1d(working, newcomers)


def _wanting_in(
    slope: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The features without a weight whose slope most exceeds their penalty."""
    active = weights != 0
    if not active.any():
        return np.array([(slope + penalties).argmin(), (slope - penalties).argmax()])
    multiplier = (slope + penalties * np.sign(weights))[active].mean()
    excess = np.where(active, 0, np.abs(slope - multiplier) - penalties)
    worst = np.argsort(-excess)[:NEWCOMERS]
    return worst[excess[worst] > TOLERANCE]


def path(
    logs: np.ndarray, y: np.ndarray, relative: np.ndarray, most: int
) -> Iterator[np.ndarray]:
    """Weights under ever weaker multiples of ``relative``, until ``most`` are in."""
    slope = (y.mean() - y) @ logs / len(y)
    strength = np.max((slope[:, None] - slope) / (relative[:, None] + relative))
    weights = None
    for _ in range(PATH_STEPS):
        strength *= PATH_RATIO
        weights = fit(logs, y, strength * relative, weights)
        yield weights
        if np.count_nonzero(weights) >= most:
            return
