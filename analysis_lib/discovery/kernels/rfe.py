"""The whole path of recursive feature elimination with ridge logistic regression (C = 1).

Each fit starts from the last. The inverse Hessian loses the dropped feature by a rank-one update, and is
recomputed only when Newton steps stop contracting. With more features than samples, the unknowns are the
sample coefficients a of w = X'a, so a step costs n² instead of n p.
"""

import numpy as np
from scipy.special import expit

from .common import add, compiled, dot, sigmoid

TIE = 1e-8  # weights closer than this are equal, and the later column goes first


def rfe_path(
    train: np.ndarray, y: np.ndarray, held_out: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The columns from best to worst, and the held-out log-odds with 1, 2, ... of them (a row per size)."""
    n, size = train.shape
    data = np.array(
        (train if held_out is None else np.vstack([train, held_out])).T,
        float,
        order="C",
    )
    y, order, scores = (
        np.asarray(y, float),
        np.arange(size),
        np.empty((size, data.shape[1] - n)),
    )
    margin, ones = np.zeros(data.shape[1]), np.ones((1, data.shape[1]))
    theta = np.zeros(min(n, size) + 1)  # the intercept, then the coefficients
    wide = size > n
    basis = np.vstack([ones, data[:, :n].T @ data if wide else data])
    while size:
        if wide and size == n:
            wide, basis = False, np.vstack([ones, data[:n]])
            theta[1:] = data[:n, :n] @ theta[1:]
        curvature = np.maximum(expit(margin[:n]) * expit(-margin[:n]), 1e-10)
        if wide:
            hessian = np.block(
                [
                    [0, ones[0, :n]],
                    [ones[:, :n].T, basis[1:, :n] + np.diag(1 / curvature)],
                ]
            )
        else:
            weighted = basis[: size + 1, :n] * np.sqrt(curvature)
            hessian = weighted @ weighted.T
            hessian.flat[size + 2 :: size + 2] += 1
        inverse = np.linalg.inv(hessian)
        size = _eliminate(
            data, basis, y, inverse, curvature, theta, margin, order, scores, size, wide
        )
    return order, scores


@compiled
def _eliminate(
    data: np.ndarray, basis: np.ndarray, y: np.ndarray, inverse: np.ndarray, curvature: np.ndarray,
    theta: np.ndarray, margin: np.ndarray, order: np.ndarray, scores: np.ndarray, size: int, wide: bool,
) -> int:  # fmt: skip
    """Drop features until the inverse Hessian is stale or the problem stops being wide; return the size left."""
    n, total = len(y), len(margin)
    residual, change = np.empty(n), np.empty(total)
    gradient, step, anchor = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n)
    weight, norm = np.full(size, -1.0), np.empty(size)
    fresh = True
    while size > (n if wide else 0):
        m = n + 1 if wide else size + 1
        previous, worst, stale = np.inf, 0, 0
        while True:
            for i in range(n):
                residual[i] = sigmoid(margin[i]) - y[i]
            for j in range(m):
                if wide:
                    gradient[j] = (
                        (theta[j] + residual[j - 1]) / curvature[j - 1] if j else 0.0
                    )
                else:
                    gradient[j] = dot(basis[j], residual, n) + (theta[j] if j else 0.0)
            for i in range(total):
                change[i] = 0.0
            for j in range(m):
                step[j] = -dot(inverse[j], gradient, m)
                add(change, step[j], basis[j], total)
            largest, length = 0.0, step[0] ** 2
            for i in range(n):
                largest = max(largest, abs(change[i]))
            length += (
                abs(dot(step[1:], change, n)) if wide else dot(step[1:], step[1:], size)
            )
            length = np.sqrt(
                length
            )  # of the step in w, which bounds the error left in any weight
            if (
                length > 1e-9
                and not fresh
                and (largest > 1.5 or length > 0.5 * previous)
            ):
                return size
            damping = min(
                1.0, 1.5 / largest
            )  # a Newton step that moves no margin further always descends
            add(theta, damping, step, m)
            add(margin, damping, change, total)
            if damping < 1:
                return size
            fresh, previous, stale = False, length, stale + 1
            if length < 1e-3:
                worst, gap = _weakest(
                    data, theta, order, weight, norm, anchor, size, wide
                )
                if length < max(gap / 5, 1e-9):
                    break
        for i in range(total - n):
            scores[size - 1, i] = margin[n + i]
        size -= 1
        if wide:
            add(margin, -dot(data[worst], theta[1:], n), data[worst], total)
            for j in range(m):
                step[j] = dot(inverse[j, 1:], data[worst], n)
            pivot = dot(step[1:], data[worst], n) - 1
            for j in range(n):
                add(basis[j + 1], -data[worst, j], data[worst], total)
            _swap(data[worst], data[size])
            weight[worst], norm[worst] = weight[size], norm[size]
        else:
            _swap(basis[worst + 1], basis[m - 1])
            _swap(inverse[worst + 1], inverse[m - 1])
            for j in range(m):
                inverse[j, worst + 1], inverse[j, m - 1] = (
                    inverse[j, m - 1],
                    inverse[j, worst + 1],
                )
                step[j] = inverse[j, m - 1]
            theta[worst + 1], theta[m - 1] = theta[m - 1], theta[worst + 1]
            pivot = step[m - 1]
            shift = (
                -theta[m - 1] / pivot
            )  # the others make up for the dropped weight, to first order
            for j in range(m):
                theta[j] += shift * step[j]
                add(margin, shift * step[j], basis[j], total)
        for j in range(m):
            add(inverse[j], -step[j] / pivot, step, m)
        order[worst], order[size] = order[size], order[worst]
        if stale > 9 and size > 30:
            return size
    return size


@compiled
def _swap(a: np.ndarray, b: np.ndarray) -> None:
    for i in range(len(a)):
        a[i], b[i] = b[i], a[i]


@compiled
def _weakest(
    data: np.ndarray, theta: np.ndarray, order: np.ndarray, weight: np.ndarray, norm: np.ndarray,
    anchor: np.ndarray, size: int, wide: bool,
) -> tuple[int, float]:  # fmt: skip
    """The feature with the smallest |weight|, and its lead over the next.

    In a wide problem ``weight`` holds |w| as it was at ``anchor``. Since then a weight has moved by at most
    |x| |a - anchor|, so most need not be computed again.
    """
    n, drift = len(anchor), 0.0
    if wide:
        if weight[0] < 0:
            for j in range(size):
                weight[j], norm[j] = (
                    abs(dot(data[j], theta[1:], n)),
                    np.sqrt(dot(data[j], data[j], n)),
                )
            for i in range(n):
                anchor[i] = theta[i + 1]
        for i in range(n):
            drift += (theta[i + 1] - anchor[i]) ** 2
        drift = np.sqrt(drift)
    worst, first, second, computed = 0, np.inf, np.inf, 0
    for j in range(size):
        if wide and weight[j] - norm[j] * drift > second + TIE:
            continue
        value = abs(dot(data[j], theta[1:], n)) if wide else abs(theta[j + 1])
        computed += 1
        if value < first - TIE or (value <= first + TIE and order[j] > order[worst]):
            worst, first, second = j, value, first
        else:
            second = min(second, value)
    if wide and computed > 20 + size // 8:
        weight[0] = -1.0
    return worst, second - first
