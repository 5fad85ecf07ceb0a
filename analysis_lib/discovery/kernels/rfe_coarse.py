"""Elimination of many features at a time. Each fit is a few large matrix products."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import expit

from ...stats import ties
from .rfe_newton import LEAST_CURVATURE

# The largest move of any log-odds in a last step. Newton's next would be about its
# square, which hardly changes which features are the weakest quarter.
CLOSE_ENOUGH = 0.3
LONGEST_MOVE = 4.0  # keeps an overshoot from taking all weight off a sample
MOST_STEPS = 50  # ten are the rule for the first fit, and three for the next


class Coarse(NamedTuple):
    """The outcome of the leaps."""

    order: np.ndarray  # the features that are left, then the dropped, the latest first
    scores: list[np.ndarray]  # the held-out log-odds before each leap


def eliminate_coarsely(data: np.ndarray, y: np.ndarray, leaps: Sequence[int]) -> Coarse:
    """Go to each size in turn. ``data`` is as in a ``Path``."""
    n = len(y)
    order = np.arange(len(data))
    size = len(data)
    margin = np.zeros(n)
    scores = []
    for smaller in leaps:
        left = np.sort(order[:size])  # of equal weights, the later column goes
        rows = data[left]
        intercept, weights = ridge_logistic(rows[:, :n], y, margin)
        margin, held_out = np.split(intercept + weights @ rows, [n])
        scores.append(held_out)
        order[:size] = left[ties.best_first(np.abs(weights))]
        size = smaller
    return Coarse(order, scores)


def ridge_logistic(
    features: np.ndarray, y: np.ndarray, margin: np.ndarray
) -> tuple[float, np.ndarray]:
    """The intercept and weights at C = 1, from a guess at the log-odds.

    Each Newton step is a weighted ridge regression, which is solved in the features or
    in the samples, whichever are fewer.
    """
    is_wide = len(features) > len(y)
    gram = features.T @ features if is_wide else None
    for _ in range(MOST_STEPS):
        curvature = np.maximum(expit(margin) * expit(-margin), LEAST_CURVATURE)
        response = margin + (y - expit(margin)) / curvature
        if gram is None:
            intercept, weights = _in_features(features, response, curvature)
        else:
            intercept, weights = _in_samples(features, gram, response, curvature)
        move = intercept + weights @ features - margin
        if np.abs(move).max() < CLOSE_ENOUGH:
            break
        margin = margin + move.clip(-LONGEST_MOVE, LONGEST_MOVE)
    return intercept, weights


def _in_features(
    features: np.ndarray, response: np.ndarray, curvature: np.ndarray
) -> tuple[float, np.ndarray]:
    share = curvature / curvature.sum()
    means = features @ share
    root = np.sqrt(curvature)
    weighted = (features - means[:, None]) * root
    weights = _solve(weighted @ weighted.T, 1.0, weighted @ (response * root))
    return response @ share - means @ weights, weights


def _in_samples(
    features: np.ndarray, gram: np.ndarray, response: np.ndarray, curvature: np.ndarray
) -> tuple[float, np.ndarray]:
    sides = np.column_stack([response, np.ones(len(response))])
    for_response, for_ones = _solve(gram.copy(), 1 / curvature, sides).T
    intercept = for_response.sum() / for_ones.sum()
    return intercept, features @ (for_response - intercept * for_ones)


def _solve(
    matrix: np.ndarray, diagonal: np.ndarray | float, sides: np.ndarray
) -> np.ndarray:
    """Add to a matrix's diagonal, and solve. NumPy's Cholesky releases the GIL."""
    matrix[np.diag_indices_from(matrix)] += diagonal
    return cho_solve((np.linalg.cholesky(matrix).T, False), sides, check_finite=False)
