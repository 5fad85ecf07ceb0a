"""One hidden layer of sigmoid units, with log loss and a ridge penalty, by L-BFGS.

The loss is not convex, and a last bit that differs early in the descent can grow into
another network. So every sum here has a fixed order: none is left to BLAS, or to
``common.dot``. SciPy's L-BFGS would also hold the GIL, and spend longer between
evaluations than this loss takes to evaluate.
"""

from typing import NamedTuple

import numpy as np

from .common import add, compiled, inlined, largest_size, log_loss, residuals, sigmoid

MEMORY = 10  # steps that L-BFGS remembers, as in SciPy
CONVERGED = 1e-4  # in each component of the mean gradient, as in scikit-learn
ENOUGH_DESCENT = 1e-4  # of what the slope promises: Armijo's usual constant
SHORTEST_STEP = 1e-10  # ends a line search that finds no descent
LEAST_BEND = 1e-12  # a step that turns the slope less tells nothing of curvature


class Training(NamedTuple):
    """What the loss is computed from. The first feature is a constant 1."""

    rows: np.ndarray  # a row per sample
    columns: np.ndarray  # the same, with a row per feature
    y: np.ndarray
    alpha: float  # the ridge penalty, which spares the intercepts


class _History(NamedTuple):
    """The latest steps, in a ring."""

    moves: np.ndarray  # of the weights
    turns: np.ndarray  # of the gradient
    bends: np.ndarray  # the dot product of each move and its turn


@compiled
def train(theta: np.ndarray, data: Training, iterations: int) -> np.ndarray:
    """Descend from ``theta``: each hidden unit's weights, then the output layer's."""
    size = len(theta)
    shape = (MEMORY, size)
    history = _History(np.zeros(shape), np.zeros(shape), np.zeros(MEMORY))
    stored = 0
    loss, gradient = _loss_and_gradient(theta, data)
    scale = 1 / np.sqrt(_dot(gradient, gradient))
    for _ in range(iterations):
        if largest_size(gradient, size) < CONVERGED * len(data.y):
            break
        uphill = _direction(gradient, history, stored, scale)
        slope = _dot(gradient, uphill)
        length = 1.0
        while True:
            trial = theta.copy()
            add(trial, -length, uphill, size)
            new_loss, new_gradient = _loss_and_gradient(trial, data)
            descends = new_loss <= loss - ENOUGH_DESCENT * length * slope
            if descends or length < SHORTEST_STEP:
                break
            length /= 2
        bend = length * (slope - _dot(new_gradient, uphill))
        if bend > LEAST_BEND:
            k = stored % MEMORY
            for j in range(size):
                history.moves[k, j] = -length * uphill[j]
                history.turns[k, j] = new_gradient[j] - gradient[j]
            history.bends[k] = bend
            scale = bend / _dot(history.turns[k], history.turns[k])
            stored += 1
        else:  # on a concave stretch, forget the curvature and lengthen the step
            stored = 0
            scale *= 2
        theta = trial
        loss = new_loss
        gradient = new_gradient
    return theta


@inlined
def _direction(
    gradient: np.ndarray, history: _History, stored: int, scale: float
) -> np.ndarray:
    """The gradient times the inverse Hessian that the history suggests."""
    moves, turns, bends = history
    direction = gradient.copy()
    share = np.zeros(MEMORY)
    oldest = max(stored - MEMORY, 0)
    for step in range(stored - 1, oldest - 1, -1):
        k = step % MEMORY
        share[k] = _dot(moves[k], direction) / bends[k]
        add(direction, -share[k], turns[k], len(direction))
    for j in range(len(direction)):
        direction[j] *= scale
    for step in range(oldest, stored):
        k = step % MEMORY
        pull = share[k] - _dot(turns[k], direction) / bends[k]
        add(direction, pull, moves[k], len(direction))
    return direction


@compiled
def _loss_and_gradient(theta: np.ndarray, data: Training) -> tuple[float, np.ndarray]:
    rows, columns, y, alpha = data
    n, p = rows.shape
    units = (len(theta) - 1) // (p + 1)
    first_output = units * p
    output = theta[first_output:]

    hidden = np.zeros((units, n))
    _add_product(hidden, theta[:first_output].reshape(units, p), columns)
    margin = np.full(n, output[units])
    for u in range(units):
        for i in range(n):
            hidden[u, i] = sigmoid(hidden[u, i])
        add(margin, output[u], hidden[u], n)

    gradient = theta.copy()  # that of half the squared weights
    gradient[-1] = 0.0
    for u in range(units):
        gradient[u * p] = 0.0
    loss = alpha * _dot(gradient, gradient) / 2
    for j in range(len(gradient)):
        gradient[j] *= alpha

    error = residuals(margin, y)
    for i in range(n):
        loss += log_loss(margin[i], y[i])
        gradient[-1] += error[i]
    blame = np.empty((units, n))  # the loss's slope in each unit's input
    for u in range(units):
        gradient[first_output + u] += _dot(error, hidden[u])
        for i in range(n):
            blame[u, i] = error[i] * output[u] * hidden[u, i] * (1 - hidden[u, i])
    _add_product(gradient[:first_output].reshape(units, p), blame, rows)
    return loss, gradient


@compiled
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    """A dot product in four interleaved sums, which a processor can overlap."""
    first = second = third = fourth = 0.0
    blocks = len(a) // 4
    for block in range(blocks):
        i = 4 * block
        first += a[i] * b[i]
        second += a[i + 1] * b[i + 1]
        third += a[i + 2] * b[i + 2]
        fourth += a[i + 3] * b[i + 3]
    for i in range(4 * blocks, len(a)):
        first += a[i] * b[i]
    return (first + second) + (third + fourth)


@compiled
def _add_product(into: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """Add the matrix product of ``a`` and ``b``, taking four rows of ``b`` at once."""
    rows, width = into.shape
    blocks = len(b) // 4
    for block in range(blocks):
        k = 4 * block
        for row in range(rows):
            first = a[row, k]
            second = a[row, k + 1]
            third = a[row, k + 2]
            fourth = a[row, k + 3]
            for i in range(width):
                upper = first * b[k, i] + second * b[k + 1, i]
                lower = third * b[k + 2, i] + fourth * b[k + 3, i]
                into[row, i] += upper + lower
    for k in range(4 * blocks, len(b)):
        for row in range(rows):
            add(into[row], a[row, k], b[k], width)
