"""One hidden layer of sigmoid units, with log loss and a ridge penalty, trained by L-BFGS.

SciPy's L-BFGS holds the GIL and spends longer between evaluations than this loss takes to evaluate.
"""

import numpy as np

from .common import add, compiled, dot, log_loss, sigmoid

MEMORY = 10


@compiled
def loss_and_gradient(
    theta: np.ndarray,
    data: np.ndarray,
    y: np.ndarray,
    alpha: float,
    gradient: np.ndarray,
) -> float:
    """``data`` starts with a column of ones. ``theta`` is a row of it per hidden unit, then the output layer."""
    n, p = data.shape
    units = (len(theta) - 1) // (p + 1)
    output = units * p
    hidden = np.dot(data, theta[:output].reshape(units, p).T)
    loss = 0.0
    for j in range(output, len(theta)):
        gradient[j] = 0.0
    for i in range(n):
        margin = theta[-1]
        for u in range(units):
            hidden[i, u] = sigmoid(hidden[i, u])
            margin += theta[output + u] * hidden[i, u]
        loss += log_loss(margin, y[i])
        error = sigmoid(margin) - y[i]
        gradient[-1] += error
        for u in range(units):
            gradient[output + u] += error * hidden[i, u]
            hidden[i, u] *= error * theta[output + u] * (1 - hidden[i, u])
    inner = np.dot(hidden.T, data)
    for u in range(units):
        weights = theta[u * p : (u + 1) * p]
        for j in range(p):
            gradient[u * p + j] = inner[u, j] + alpha * weights[j]
        gradient[u * p] = inner[u, 0]
        gradient[output + u] += alpha * theta[output + u]
        loss += (
            alpha
            / 2
            * (dot(weights, weights, p) - weights[0] ** 2 + theta[output + u] ** 2)
        )
    return loss


@compiled
def train(
    theta: np.ndarray, data: np.ndarray, y: np.ndarray, alpha: float, iterations: int
) -> np.ndarray:
    """Descend from ``theta`` until no component of the mean gradient exceeds 1e-4, as scikit-learn does."""
    m = len(theta)
    gradient, new_gradient = np.empty(m), np.empty(m)
    moves, turns, rho, share = (
        np.zeros((MEMORY, m)),
        np.zeros((MEMORY, m)),
        np.zeros(MEMORY),
        np.zeros(MEMORY),
    )
    loss = loss_and_gradient(theta, data, y, alpha, gradient)
    stored, scale = 0, 1 / max(np.sqrt(dot(gradient, gradient, m)), 1e-12)
    for _ in range(iterations):
        largest = 0.0
        for value in gradient:
            largest = max(largest, abs(value))
        if largest < 1e-4 * len(y):
            break
        direction, oldest = gradient.copy(), max(stored - MEMORY, 0)
        for k in range(stored - 1, oldest - 1, -1):
            share[k % MEMORY] = rho[k % MEMORY] * dot(moves[k % MEMORY], direction, m)
            add(direction, -share[k % MEMORY], turns[k % MEMORY], m)
        for j in range(m):
            direction[j] *= scale
        for k in range(oldest, stored):
            pull = share[k % MEMORY] - rho[k % MEMORY] * dot(
                turns[k % MEMORY], direction, m
            )
            add(direction, pull, moves[k % MEMORY], m)
        length, slope = 1.0, dot(gradient, direction, m)
        while True:
            trial = theta.copy()
            add(trial, -length, direction, m)
            new_loss = loss_and_gradient(trial, data, y, alpha, new_gradient)
            if new_loss <= loss - 1e-4 * length * slope or length < 1e-10:
                break
            length /= 2
        bend = length * (slope - dot(new_gradient, direction, m))
        if bend > 1e-12:
            k = stored % MEMORY
            for j in range(m):
                moves[k, j], turns[k, j] = (
                    -length * direction[j],
                    new_gradient[j] - gradient[j],
                )
            rho[k], scale, stored = (
                1 / bend,
                bend / dot(turns[k], turns[k], m),
                stored + 1,
            )
        else:  # on a concave stretch, forget the curvature and lengthen the step
            stored, scale = 0, 2 * scale
        theta, loss, gradient, new_gradient = trial, new_loss, new_gradient, gradient
    return theta
