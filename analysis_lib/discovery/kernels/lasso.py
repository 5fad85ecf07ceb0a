"""The path of L1-penalised logistic regression, by proximal Newton steps on a working set."""

import numpy as np

from .common import add, compiled, dot, log_loss, sigmoid


def lasso_path(train: np.ndarray, y: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """The weights that minimise |w|₁ + C Σ loss, a row for each C in ``strengths``. The intercept is free.

    Of columns that are copies or mirror images of each other, the first takes the weight.
    """
    centred = (train - train.mean(axis=0)).T
    prints = np.abs(
        centred @ np.random.default_rng(0).normal(size=(len(train), 2))
    ).round(9)
    distinct = np.sort(np.unique(prints @ [1, 1j], return_index=True)[1])
    data, path = (
        np.ones((len(distinct) + 1, len(train))),
        np.zeros((len(strengths), len(centred))),
    )
    data[1:] = centred[distinct]
    path[:, distinct] = _path(
        data, np.asarray(y, float), 1 / np.asarray(strengths, float)
    )[:, 1:]
    return path


@compiled
def _path(data: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    p, n = data.shape
    path, w, gradient, working = (
        np.zeros((len(penalties), p)),
        np.zeros(p),
        np.zeros(p),
        np.zeros(p, np.int64),
    )
    margin, residual, root, change = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    for k, penalty in enumerate(penalties):
        for _ in range(200):
            for i in range(n):
                chance = sigmoid(margin[i])
                residual[i], root[i] = (
                    chance - y[i],
                    np.sqrt(max(chance * (1 - chance), 1e-10)),
                )
            violation, entering, active = 0.0, 0.0, 0
            for j in range(p):
                gradient[j] = dot(data[j], residual, n)
                if j == 0 or w[j] != 0:
                    violation = max(
                        violation,
                        abs(gradient[j] + (penalty * np.sign(w[j]) if j else 0.0)),
                    )
                    active += 1
                else:
                    entering = max(entering, abs(gradient[j]) - penalty)
            if max(violation, entering) < 1e-6 * penalty:
                break
            # Admit the worst violators only, so that the working set stays near the size of the solution.
            bar, m = penalty, p + n
            for _ in range(30):
                m = 0
                for j in range(p):
                    if j == 0 or w[j] != 0 or abs(gradient[j]) > bar:
                        working[m] = j
                        m += 1
                if m <= 2 * active + 20:
                    break
                bar += (penalty + entering - bar) / 5
            weighted, start, slope = np.empty((m, n)), np.empty(m), np.empty(m)
            for a in range(m):
                start[a], slope[a] = w[working[a]], gradient[working[a]]
                for i in range(n):
                    weighted[a, i] = data[working[a], i] * root[i]
            tolerance = (
                max(violation, entering)
                * min(0.1, max(violation, entering) / penalty)
                / 10
            )
            goal = _quadratic(
                np.dot(weighted, weighted.T),
                slope,
                start,
                penalty,
                max(tolerance, 1e-8 * penalty),
            )
            for i in range(n):
                change[i] = 0.0
            for a in range(m):
                add(change, goal[a] - start[a], data[working[a]], n)
            share = _line_search(margin, change, y, start, goal, penalty)
            add(margin, share, change, n)
            for a in range(m):
                w[working[a]] = (
                    goal[a] if share == 1 else start[a] + share * (goal[a] - start[a])
                )
        for j in range(p):
            path[k, j] = w[j] if abs(w[j]) > 1e-9 else 0.0
    return path


@compiled
def _line_search(
    margin: np.ndarray,
    change: np.ndarray,
    y: np.ndarray,
    start: np.ndarray,
    goal: np.ndarray,
    penalty: float,
) -> float:
    largest = 0.0
    for value in change:
        largest = max(largest, abs(value))
    share = 1.0
    while share * largest > 0.5:  # a shorter step always descends
        gain = 0.0
        for i in range(len(y)):
            gain += log_loss(margin[i], y[i]) - log_loss(
                margin[i] + share * change[i], y[i]
            )
        for a in range(1, len(start)):
            gain += penalty * (
                abs(start[a]) - abs(start[a] + share * (goal[a] - start[a]))
            )
        if gain > 0:
            break
        share /= 2
    return share


@compiled
def _quadratic(
    hessian: np.ndarray,
    slope: np.ndarray,
    start: np.ndarray,
    penalty: float,
    tolerance: float,
) -> np.ndarray:
    """The lasso on a quadratic model. Coordinate descent finds the signs, and a linear solve finishes the job."""
    m = len(start)
    w, support = start.copy(), np.zeros(m, np.int64)
    for sweep in range(1, 1000):
        moved = 0.0
        for a in range(m):
            if hessian[a, a] > 1e-20:
                pull = w[a] * hessian[a, a] - slope[a]
                excess = abs(pull) - (penalty if a else 0.0)
                enters = excess > (0.0 if w[a] or not a else 1e-7 * penalty)
                delta = (np.sign(pull) * excess / hessian[a, a] if enters else 0.0) - w[
                    a
                ]
                if delta:
                    w[a] = w[a] + delta if enters else 0.0
                    add(slope, delta, hessian[a], m)
                    moved = max(moved, abs(delta) * hessian[a, a])
        if moved < tolerance:
            break
        if sweep % (4 + m // 10) == 0:
            k = 0
            for a in range(m):
                if a == 0 or w[a] != 0:
                    support[k] = a
                    k += 1
            step = _newton_step(hessian, slope, w, support, k, penalty)
            share = 1.0
            for i in range(1, k):
                if step[i] * w[support[i]] < 0:
                    share = min(share, -w[support[i]] / step[i])
            for i in range(k):
                w[support[i]] += share * step[i]
                add(slope, share * step[i], hessian[support[i]], m)
    return w


@compiled
def _newton_step(
    hessian: np.ndarray,
    slope: np.ndarray,
    w: np.ndarray,
    support: np.ndarray,
    k: int,
    penalty: float,
) -> np.ndarray:
    """Solve on the support by Cholesky. The small ridge carries it through collinear columns."""
    factor, step = np.empty((k, k)), np.empty(k)
    for i in range(k):
        a = support[i]
        for j in range(i):
            factor[i, j] = (
                hessian[a, support[j]] - dot(factor[i], factor[j], j)
            ) / factor[j, j]
        factor[i, i] = np.sqrt(
            max(hessian[a, a] - dot(factor[i], factor[i], i), 0.0)
            + 1e-9 * hessian[a, a]
        )
        step[i] = (
            -slope[a]
            - (penalty * np.sign(w[a]) if a else 0.0)
            - dot(factor[i], step, i)
        ) / factor[i, i]
    for i in range(k - 1, -1, -1):
        step[i] /= factor[i, i]
        add(step, -step[i], factor[i], i)
    return step
