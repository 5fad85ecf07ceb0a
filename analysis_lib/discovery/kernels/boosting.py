"""Gradient boosting with log loss and exact splits, on columns that are sorted once for all trees."""

import numpy as np

from .common import compiled, sigmoid


@compiled
def grow_trees(
    values: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    start: float,
    trees: int,
    depth: int,
    rate: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each tree's split columns, thresholds and leaf values, as a heap whose root is node 1.

    ``values`` and ``order`` have a row per feature: its sorted values and their samples. A node that does
    not split sends everything left. Of equal splits, the first column wins.
    """
    p, n = order.shape
    leaves = 2**depth
    column, cut, leaf = (
        np.zeros((trees, leaves), np.int64),
        np.full((trees, leaves), np.inf),
        np.zeros((trees, leaves)),
    )
    margin, residual, node = np.full(n, start), np.empty(n), np.empty(n, np.uint32)
    reciprocal = np.zeros(n + 1)
    for i in range(1, n + 1):
        reciprocal[i] = 1 / i
    for t in range(trees):
        for i in range(n):
            residual[i], node[i] = y[i] - sigmoid(margin[i]), 1
        for level in range(depth):
            first = 2**level
            total, best, count = (
                np.zeros(2 * first),
                np.zeros(2 * first),
                np.zeros(2 * first, np.uint32),
            )
            left, last, seen = (
                np.zeros(2 * first),
                np.zeros(2 * first),
                np.zeros(2 * first, np.uint32),
            )
            for i in range(n):
                total[node[i]] += residual[i]
                count[node[i]] += 1
            for k in range(first, 2 * first):
                best[k] = total[k] ** 2 * reciprocal[count[k]] * (1 + 1e-9) + 1e-14
            for j in range(p):
                for k in range(first, 2 * first):
                    left[k], seen[k] = 0.0, 0
                for r in range(n):
                    sample = order[j, r]
                    at = node[sample]
                    gain = left[at] ** 2 * reciprocal[seen[at]]
                    gain += (total[at] - left[at]) ** 2 * reciprocal[
                        np.uint32(count[at] - seen[at])
                    ]
                    if gain > best[at] and values[j, r] > last[at] + 1e-7:
                        best[at], column[t, at], cut[t, at] = (
                            gain * (1 + 1e-9),
                            j,
                            (values[j, r] + last[at]) / 2,
                        )
                    left[at] += residual[sample]
                    seen[at] += 1
                    last[at] = values[j, r]
            for k in range(first, 2 * first):
                for r in range(n):
                    sample = order[column[t, k], r]
                    if node[sample] == k:
                        node[sample] = 2 * k + (values[column[t, k], r] > cut[t, k])
        curvature = np.zeros(leaves)
        for i in range(n):
            leaf[t, node[i] - leaves] += residual[i]
            curvature[node[i] - leaves] += abs(residual[i]) * (1 - abs(residual[i]))
        for k in range(leaves):
            leaf[t, k] = (
                rate * leaf[t, k] / curvature[k] if curvature[k] > 1e-150 else 0.0
            )
        for i in range(n):
            margin[i] += leaf[t, node[i] - leaves]
    return column, cut, leaf
