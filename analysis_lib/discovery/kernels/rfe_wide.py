"""Elimination with more features (p) than samples (n).

The weights are a combination of the samples, w = X'a. With the n coefficients a as the
unknowns, a step costs n² instead of n p.
"""

from typing import NamedTuple

import numpy as np

from .common import add, compiled, dot, inlined, residuals
from .rfe_newton import (
    FEW_FEATURES,
    MOST_STEPS,
    NEARLY_CONVERGED,
    STALE,
    TIED,
    Model,
    Path,
    advance,
    curvatures,
    downdate,
    is_settled,
    is_weaker,
    newton_step,
    record,
)

# A snapshot is taken anew once it rules out too little: when more weights than a few,
# and a share of all, had to be computed.
FEW_WEIGHTS = 20
SHARE_OF_WEIGHTS = 1 / 8
# More features than samples part the classes, by log-odds of about ±3. The first fit
# starts with a Newton step from there, which spares it most of the others.
USUAL_CURVATURE = 0.045
USUAL_RESPONSE = 4.0


class Snapshot(NamedTuple):
    """All weights at one moment. Each has since moved by at most |x| |Δa|."""

    coefficients: np.ndarray  # a
    weight: np.ndarray  # |w| of each feature
    norm: np.ndarray  # |x| of each feature


def eliminate_wide(path: Path) -> np.ndarray:
    """Drop features until n are left; return the intercept and their weights."""
    n = len(path.y)
    size = len(path.data)
    train = path.data[:, :n]
    basis = np.vstack([np.ones(len(path.margin)), train.T @ path.data])
    system = np.ones((n + 1, n + 1))
    system[0, 0] = 0  # the first row and column keep the sum of a at zero
    system[1:, 1:] = basis[1:, :n] + np.eye(n) / USUAL_CURVATURE
    theta = np.linalg.solve(system, np.r_[0, USUAL_RESPONSE * (2 * path.y - 1)])
    path.margin[:] = theta @ basis
    while size > n:
        curvature = curvatures(path)
        system[1:, 1:] = basis[1:, :n] + np.diag(1 / curvature)
        model = Model(theta, basis, np.linalg.inv(system))
        size = eliminate(path, model, curvature, size)
    return np.r_[theta[0], train[:n] @ theta[1:]]


@compiled
def eliminate(path: Path, model: Model, curvature: np.ndarray, size: int) -> int:
    """Drop features for as long as the inverse serves; return how many are left."""
    start = size
    # A weight of zero rules nothing out, so the first search takes a real snapshot.
    snapshot = Snapshot(np.zeros(len(path.y)), np.zeros(size), np.zeros(size))
    while size > len(path.y):
        weakest, steps = _refit(path, model, curvature, snapshot, size, size == start)
        if weakest == STALE:
            break
        size -= 1
        record(path, weakest, size)
        _drop(path, model, path.data[weakest])
        _overwrite(path.data, snapshot, weakest, size)
        if steps > MOST_STEPS and size > FEW_FEATURES:
            break
    return size


@inlined
def _refit(
    path: Path,
    model: Model,
    curvature: np.ndarray,
    snapshot: Snapshot,
    size: int,
    fresh: bool,
) -> tuple[int, int]:
    """Step until the weakest feature is certain; return it, and the steps taken."""
    n = len(path.y)
    coefficients = model.theta[1:]
    gradient = np.zeros(n + 1)
    previous = np.inf
    steps = 0
    while True:
        residual = residuals(path.margin, path.y)
        for i in range(n):
            gradient[i + 1] = (coefficients[i] + residual[i]) / curvature[i]
        step = newton_step(model, gradient)
        squared_in_weights = abs(dot(step.theta[1:], step.margin, n))
        length = np.sqrt(step.theta[0] ** 2 + squared_in_weights)
        if not advance(path, model, step, length, previous, fresh and not steps):
            return STALE, steps
        previous = length
        steps += 1
        if length < NEARLY_CONVERGED:
            weakest, lead = _weakest(path, coefficients, snapshot, size)
            if is_settled(length, lead):
                return weakest, steps


@inlined
def _weakest(
    path: Path, coefficients: np.ndarray, snapshot: Snapshot, size: int
) -> tuple[int, float]:
    """The feature with the smallest weight, and its lead over the next.

    Only the weights that the snapshot cannot rule out are computed.
    """
    data = path.data
    order = path.order
    then, old_weight, norm = snapshot
    squared_drift = 0.0
    for i in range(len(coefficients)):
        squared_drift += (coefficients[i] - then[i]) ** 2
    drift = np.sqrt(squared_drift)
    weakest = computed = 0
    first = second = np.inf
    for j in range(size):
        if old_weight[j] - norm[j] * drift > second + TIED:
            continue
        weight = abs(dot(data[j], coefficients, len(coefficients)))
        computed += 1
        if is_weaker(weight, first, order[j] > order[weakest]):
            weakest = j
            second = first
            first = weight
        else:
            second = min(second, weight)
    if computed > FEW_WEIGHTS + SHARE_OF_WEIGHTS * size:
        _renew(snapshot, data, coefficients, size)
    return weakest, second - first


@inlined
def _renew(
    snapshot: Snapshot, data: np.ndarray, coefficients: np.ndarray, size: int
) -> None:
    then, weight, norm = snapshot
    n = len(coefficients)
    for i in range(n):
        then[i] = coefficients[i]
    for j in range(size):
        weight[j] = abs(dot(data[j], coefficients, n))
        if not norm[j]:
            norm[j] = np.sqrt(dot(data[j], data[j], n))


@inlined
def _drop(path: Path, model: Model, feature: np.ndarray) -> None:
    """Take a feature's values out of the log-odds, the basis and the inverse."""
    theta, basis, inverse = model
    n = len(path.y)
    weight = dot(feature, theta[1:], n)
    add(path.margin, -weight, feature, len(feature))
    for i in range(n):
        add(basis[i + 1], -feature[i], feature, len(feature))
    direction = np.empty(n + 1)
    for j in range(n + 1):
        direction[j] = dot(inverse[j, 1:], feature, n)
    downdate(inverse, direction, dot(direction[1:], feature, n) - 1)


@inlined
def _overwrite(data: np.ndarray, snapshot: Snapshot, dropped: int, last: int) -> None:
    """Move the last feature into the place of the dropped one."""
    for i in range(data.shape[1]):
        data[dropped, i] = data[last, i]
    snapshot.weight[dropped] = snapshot.weight[last]
    snapshot.norm[dropped] = snapshot.norm[last]
