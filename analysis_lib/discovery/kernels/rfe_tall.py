"""Elimination with no more features than samples. The unknowns are the weights."""

import numpy as np

from .common import add, compiled, dot, inlined, residuals
from .rfe_newton import (
    FEW_FEATURES,
    MOST_STEPS,
    NEARLY_CONVERGED,
    STALE,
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


def eliminate_tall(path: Path, theta: np.ndarray) -> None:
    """Drop all features that are left. ``theta`` is the intercept and their weights."""
    size = len(theta) - 1
    basis = np.vstack([np.ones(len(path.margin)), path.data[:size]])
    while size:
        weighted = basis[: size + 1, : len(path.y)] * np.sqrt(curvatures(path))
        hessian = weighted @ weighted.T
        penalised = np.arange(1, size + 1)
        hessian[penalised, penalised] += 1
        model = Model(theta, basis, np.linalg.inv(hessian))
        size = eliminate(path, model, size)


@compiled
def eliminate(path: Path, model: Model, size: int) -> int:
    """Drop features for as long as the inverse serves; return how many are left."""
    start = size
    while size:
        weakest, steps = _refit(path, model, size, size == start)
        if weakest == STALE:
            break
        record(path, weakest, size - 1)
        _exchange(model, weakest + 1, size)
        _drop_last(path, model, size)
        size -= 1
        if steps > MOST_STEPS and size > FEW_FEATURES:
            break
    return size


@inlined
def _refit(path: Path, model: Model, size: int, fresh: bool) -> tuple[int, int]:
    """Step until the weakest feature is certain; return it, and the steps taken."""
    theta = model.theta
    basis = model.basis
    gradient = np.empty(size + 1)
    previous = np.inf
    steps = 0
    while True:
        residual = residuals(path.margin, path.y)
        for j in range(size + 1):
            penalty = theta[j] if j else 0.0
            gradient[j] = dot(basis[j], residual, len(residual)) + penalty
        step = newton_step(model, gradient)
        length = np.sqrt(dot(step.theta, step.theta, size + 1))
        if not advance(path, model, step, length, previous, fresh and not steps):
            return STALE, steps
        previous = length
        steps += 1
        if length < NEARLY_CONVERGED:
            weakest, lead = _weakest(theta, path.order, size)
            if is_settled(length, lead):
                return weakest, steps


@inlined
def _weakest(theta: np.ndarray, order: np.ndarray, size: int) -> tuple[int, float]:
    """The feature with the smallest weight, and its lead over the next."""
    weakest = 0
    first = second = np.inf
    for j in range(size):
        weight = abs(theta[j + 1])
        if is_weaker(weight, first, order[j] > order[weakest]):
            weakest = j
            second = first
            first = weight
        else:
            second = min(second, weight)
    return weakest, second - first


@inlined
def _exchange(model: Model, a: int, b: int) -> None:
    """Let two unknowns change places."""
    basis = model.basis
    inverse = model.inverse
    _swap(model.theta, a, b)
    _swap_rows(basis, a, b)
    _swap_rows(inverse, a, b)
    for j in range(b + 1):
        _swap(inverse[j], a, b)


@inlined
def _swap(values: np.ndarray, a: int, b: int) -> None:
    kept = values[a]
    values[a] = values[b]
    values[b] = kept


@compiled
def _swap_rows(matrix: np.ndarray, a: int, b: int) -> None:
    for i in range(matrix.shape[1]):
        kept = matrix[a, i]
        matrix[a, i] = matrix[b, i]
        matrix[b, i] = kept


@inlined
def _drop_last(path: Path, model: Model, last: int) -> None:
    """Take the last weight to zero. The others make up for it, to first order."""
    theta = model.theta
    basis = model.basis
    margin = path.margin
    direction = np.empty(last + 1)
    for j in range(last + 1):
        direction[j] = model.inverse[j, last]
    shift = -theta[last] / direction[last]
    for j in range(last + 1):
        theta[j] += shift * direction[j]
        add(margin, shift * direction[j], basis[j], len(margin))
    downdate(model.inverse, direction, direction[last])
