"""The path of L1-penalised logistic regression, by proximal Newton steps.

Each step takes a working set of features, solves the lasso on the quadratic model of
the loss in them, and moves towards that solution as far as the loss falls. Entry 0 of
the data, the weights and a working set is the intercept, which has no penalty.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from ...stats import ties
from .common import add, compiled, dot, inlined, largest_size, log_loss, residuals

# These three are shares of the penalty, and are compared with gradients.
CONVERGED = 1e-6  # no optimality condition is violated by more
ENTERS_BY = 1e-7  # a feature that only ties with the penalty stays out
FINEST_SOLVE = 1e-8  # the most that is asked of a quadratic model

MOST_STEPS = 200  # a few are the rule; this only bounds a hopeless case
MOST_SWEEPS = 1000  # the same, for coordinate descent
SPARE_PLACES = 20  # in a working set, beyond twice the features that have a weight
BAR_RISE = 0.2  # of the way to the worst violator, while too many features clear it
MOST_RISES = 30  # equal violators cannot be parted by any bar
SAFE_MOVE = 0.5  # a step that moves no log-odds further always descends
LEAST_CURVATURE = 1e-10  # of a sample's loss, so that a perfect fit stays solvable
FLAT = 1e-20  # the curvature along a column that is constant but for rounding
# This carries a Cholesky factor through collinear columns. Along those, rounding errors
# grow by its inverse; a larger one would slow the descent.
RIDGE = 1e-5


def lasso_path(train: np.ndarray, y: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """The weights that minimise |w|₁ + C Σ loss: a row for each C in ``strengths``."""
    return next(lasso_stretches(train, y, [strengths]))


def lasso_stretches(
    train: np.ndarray,
    y: np.ndarray,
    stretches: Iterable[np.ndarray],
    tolerance: float = CONVERGED,
) -> Iterator[np.ndarray]:
    """The path, one stretch of strengths at a time, for as long as more is wanted.

    Of columns that are copies or mirror images, the first takes the weight.
    """
    centred = (train - train.mean(axis=0)).T
    distinct = _distinct(centred)
    data = np.ones((1 + len(distinct), len(train)))
    data[1:] = centred[distinct]
    labels = np.array(y, float)
    weights = np.zeros(len(data))
    margin = np.zeros(len(train))
    features = len(centred)
    del centred  # several paths may be under way at once
    for strengths in stretches:
        fitted = np.zeros((len(strengths), len(data)))
        penalties = 1 / np.asarray(strengths, float)
        follow(data, labels, penalties, tolerance, weights, margin, fitted)
        path = np.zeros((len(strengths), features))
        path[:, distinct] = fitted[:, 1:]
        yield np.where(ties.exceeds(np.abs(path), 0), path, 0.0)


def _distinct(features: np.ndarray) -> np.ndarray:
    """The first of each set of rows that are equal, but perhaps for their sign."""
    directions = np.random.default_rng(0).normal(size=(2, features.shape[1]))
    first, second = ties.merged(np.abs(directions @ features.T))
    _, positions = np.unique(first + 1j * second, return_index=True)
    return np.sort(positions)


@compiled
def follow(
    data: np.ndarray,
    y: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
    weights: np.ndarray,
    margin: np.ndarray,
    fitted: np.ndarray,
) -> None:
    """Fill a row of ``fitted`` for each penalty. Each fit starts from the last."""
    for row in range(len(penalties)):
        if row > 1:
            _extrapolate(data, fitted[row - 2], weights, margin)
        _fit(data, y, penalties[row], tolerance, weights, margin)
        add(fitted[row], 1.0, weights, len(weights))


@inlined
def _extrapolate(
    data: np.ndarray, before: np.ndarray, weights: np.ndarray, margin: np.ndarray
) -> None:
    """Move the weights on as far as they last moved, but not through zero."""
    for j in range(len(weights)):
        move = weights[j] - before[j]
        if (weights[j] + move) * weights[j] > 0:
            weights[j] += move
            add(margin, move, data[j], len(margin))


@inlined
def _fit(
    data: np.ndarray,
    y: np.ndarray,
    penalty: float,
    tolerance: float,
    weights: np.ndarray,
    margin: np.ndarray,
) -> None:
    """Bring ``weights``, and their log-odds ``margin``, to the optimum."""
    gradient = np.empty(len(data))
    for _ in range(MOST_STEPS):
        residual = residuals(margin, y)
        for j in range(len(data)):
            gradient[j] = dot(data[j], residual, len(y))
        inside, outside = _violations(gradient, weights, penalty)
        violation = max(inside, outside) / penalty
        if violation < tolerance:
            break
        working = _working_set(gradient, weights, penalty, outside)
        hessian = _hessian(data, working, residual)
        start = _take(weights, working)
        # Solving to the square of the violation keeps Newton's rate of convergence.
        accuracy = max(violation * min(violation, 0.1) / 10, FINEST_SOLVE)
        slope = _take(gradient, working)
        goal = _solve_quadratic(hessian, slope, start, penalty, accuracy * penalty)
        change = np.zeros(len(y))
        for a, j in enumerate(working):
            add(change, goal[a] - start[a], data[j], len(y))
        share = _line_search(margin, change, y, start, goal, penalty)
        add(margin, share, change, len(y))
        for a, j in enumerate(working):
            weights[j] = (1 - share) * start[a] + share * goal[a]


@compiled
def _take(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    taken = np.empty(len(positions))
    for a, j in enumerate(positions):
        taken[a] = values[j]
    return taken


@inlined
def _violations(
    gradient: np.ndarray, weights: np.ndarray, penalty: float
) -> tuple[float, float]:
    """How far from optimal the features with a weight are, and those without."""
    inside = abs(gradient[0])
    outside = 0.0
    for j in range(1, len(weights)):
        if weights[j]:
            inside = max(inside, abs(gradient[j] + penalty * np.sign(weights[j])))
        else:
            outside = max(outside, abs(gradient[j]) - penalty)
    return inside, outside


@inlined
def _working_set(
    gradient: np.ndarray, weights: np.ndarray, penalty: float, outside: float
) -> np.ndarray:
    """The features with a weight, and the worst violators among the rest."""
    bar = penalty * (1 + ENTERS_BY)
    most = 2 * len(_in_play(gradient, weights, np.inf)) + SPARE_PLACES
    for _ in range(MOST_RISES):
        working = _in_play(gradient, weights, bar)
        if len(working) <= most:
            break
        bar += BAR_RISE * (penalty + outside - bar)
    return working


@compiled
def _in_play(gradient: np.ndarray, weights: np.ndarray, bar: float) -> np.ndarray:
    """The intercept, and the features with a weight or a gradient above ``bar``."""
    positions = np.empty(len(weights), np.int64)
    count = 0
    for j in range(len(weights)):
        if j == 0 or weights[j] or abs(gradient[j]) > bar:
            positions[count] = j
            count += 1
    return positions[:count]


@inlined
def _hessian(data: np.ndarray, working: np.ndarray, residual: np.ndarray) -> np.ndarray:
    root = np.empty(len(residual))
    for i in range(len(residual)):
        curvature = abs(residual[i]) * (1 - abs(residual[i]))
        root[i] = np.sqrt(max(curvature, LEAST_CURVATURE))
    weighted = np.empty((len(working), len(root)))
    for a, j in enumerate(working):
        for i in range(len(root)):
            weighted[a, i] = data[j, i] * root[i]
    return np.dot(weighted, weighted.T)


@inlined
def _line_search(
    margin: np.ndarray,
    change: np.ndarray,
    y: np.ndarray,
    start: np.ndarray,
    goal: np.ndarray,
    penalty: float,
) -> float:
    """The share of the way from ``start`` to ``goal``, halved until it descends."""
    move = largest_size(change, len(change))
    share = 1.0
    while share * move > SAFE_MOVE:
        gain = 0.0
        for i in range(len(y)):
            moved = margin[i] + share * change[i]
            gain += log_loss(margin[i], y[i]) - log_loss(moved, y[i])
        for a in range(1, len(start)):
            moved = start[a] + share * (goal[a] - start[a])
            gain += penalty * (abs(start[a]) - abs(moved))
        if gain > 0:
            break
        share /= 2
    return share


@inlined
def _solve_quadratic(
    hessian: np.ndarray,
    slope: np.ndarray,
    start: np.ndarray,
    penalty: float,
    accuracy: float,
) -> np.ndarray:
    """The lasso on a quadratic model, whose ``slope`` follows the weights.

    Coordinate descent finds the signs, and a linear solve finishes the job.
    """
    weights = start.copy()
    sweeps_per_solve = 4 + len(weights) // 10  # at which the two cost about the same
    for sweep in range(1, MOST_SWEEPS):
        if _sweep(hessian, slope, weights, penalty) < accuracy:
            break
        if sweep % sweeps_per_solve == 0:
            _solve_with_signs(hessian, slope, weights, penalty)
    return weights


@inlined
def _sweep(
    hessian: np.ndarray, slope: np.ndarray, weights: np.ndarray, penalty: float
) -> float:
    """Optimise each weight in turn; return the largest change in a slope."""
    moved = 0.0
    for a in range(len(weights)):
        curvature = hessian[a, a]
        if curvature <= FLAT:
            continue
        pull = weights[a] * curvature - slope[a]
        excess = abs(pull) - (penalty if a else 0.0)
        needed = ENTERS_BY * penalty if a and not weights[a] else 0.0
        best = np.sign(pull) * excess / curvature if excess > needed else 0.0
        change = best - weights[a]
        if change:
            weights[a] = best
            add(slope, change, hessian[a], len(weights))
            moved = max(moved, abs(change) * curvature)
    return moved


@inlined
def _solve_with_signs(
    hessian: np.ndarray, slope: np.ndarray, weights: np.ndarray, penalty: float
) -> None:
    """Head for the optimum under the present signs, until a weight reaches zero."""
    support = _in_play(slope, weights, np.inf)
    step = np.empty(len(support))
    for i, a in enumerate(support):
        step[i] = -slope[a] - (penalty * np.sign(weights[a]) if a else 0.0)
    _cholesky_solve(hessian, support, step)
    share = 1.0
    for i, a in enumerate(support):
        if a and step[i] * weights[a] < 0:
            share = min(share, -weights[a] / step[i])
    for i, a in enumerate(support):
        moved = weights[a] + share * step[i]
        is_zero = abs(moved) <= ties.TOLERANCE * abs(weights[a])
        weights[a] = 0.0 if is_zero else moved
        add(slope, share * step[i], hessian[a], len(weights))


@inlined
def _cholesky_solve(hessian: np.ndarray, support: np.ndarray, b: np.ndarray) -> None:
    """Overwrite ``b`` with the solution of H x = b, for H the support's Hessian."""
    factor = np.empty((len(support), len(support)))
    for i, a in enumerate(support):
        row = factor[i]
        for j in range(i):
            row[j] = (hessian[a, support[j]] - dot(row, factor[j], j)) / factor[j, j]
        left = max(hessian[a, a] - dot(row, row, i), 0.0)
        row[i] = np.sqrt(left + RIDGE * hessian[a, a])
        b[i] = (b[i] - dot(row, b, i)) / row[i]
    for i in range(len(support) - 1, -1, -1):
        b[i] /= factor[i, i]
        add(b, -b[i], factor[i], i)
