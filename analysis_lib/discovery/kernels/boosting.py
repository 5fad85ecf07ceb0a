"""Gradient boosting with log loss and exact splits.

The columns are sorted once, for all trees. A tree is a heap: its root is node 1, and
node k has the children 2k and 2k + 1. A node that does not split sends all to the left.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ...stats import ties
from .common import compiled, residuals

SAME_VALUE = 1e-7  # no cut falls between closer values, as in scikit-learn
LEAST_GAIN = 1e-14  # in squared residuals; less is rounding
LEAST_CURVATURE = 1e-150  # a leaf with less is empty, or fitted perfectly


class Trees(NamedTuple):
    """A boosted model. The arrays have a row per tree."""

    start: float  # the log-odds before any tree
    column: np.ndarray  # the feature that each node splits on
    cut: np.ndarray  # values above this go to the right
    leaf: np.ndarray  # what each leaf adds to the log-odds


class _Sorted(NamedTuple):
    """A row per feature."""

    values: np.ndarray  # in rising order
    samples: np.ndarray  # whose values they are


def grow_trees(
    values: np.ndarray, y: np.ndarray, count: int, depth: int, rate: float, seed: int
) -> Trees:
    """Fit ``count`` trees, each to the errors of those before it.

    In a small node, many features often part the samples alike. Each tree prefers them
    in an order of its own, so that the model leans on all, and not on the first alone.
    """
    columns = np.ascontiguousarray(values.T)
    features = np.tile(np.arange(len(columns), dtype=np.uint32), (count, 1))
    preferences = np.random.default_rng(seed).permuted(features, axis=1)
    samples = np.argsort(columns, axis=1, kind="stable").astype(np.uint32)
    shape = (count, 2**depth)
    trees = Trees(
        start=float(logit(y.mean())),
        column=np.zeros(shape, np.int64),
        cut=np.full(shape, np.inf),
        leaf=np.zeros(shape),
    )
    data = _Sorted(np.sort(columns, axis=1), samples)
    _grow(trees, data, y.astype(float), preferences, depth, float(rate))
    return trees


def log_odds(trees: Trees, values: np.ndarray) -> np.ndarray:
    """The model's score for each row. A value that ties with a cut goes left."""
    count, leaves = trees.leaf.shape
    tree = np.arange(count)
    node = np.ones((len(values), count), int)
    for _ in range(leaves.bit_length() - 1):
        asked = np.take_along_axis(values, trees.column[tree, node], axis=1)
        node = 2 * node + ties.exceeds(asked, trees.cut[tree, node])
    return trees.start + trees.leaf[tree, node - leaves].sum(axis=1)


@compiled
def _grow(
    trees: Trees,
    data: _Sorted,
    y: np.ndarray,
    preferences: np.ndarray,
    depth: int,
    rate: float,
) -> None:
    margin = np.full(len(y), trees.start)
    for t in range(len(trees.leaf)):
        residual = residuals(margin, y)
        node = np.ones(len(y), np.uint32)
        column = trees.column[t]
        cut = trees.cut[t]
        for level in range(depth):
            _split(data, preferences[t], residual, node, 2**level, column, cut)
            _descend(data, node, 2**level, column, cut)
        leaf = trees.leaf[t]
        _fill_leaves(leaf, residual, node, rate)
        for i in range(len(y)):
            margin[i] += leaf[node[i] - len(leaf)]


@compiled
def _to_beat(gain: float) -> float:
    """What another split must gain to be better, and not tied."""
    return gain * (1 + ties.TOLERANCE) + LEAST_GAIN


@compiled
def _split(
    data: _Sorted,
    features: np.ndarray,
    residual: np.ndarray,
    node: np.ndarray,
    first: int,
    column: np.ndarray,
    cut: np.ndarray,
) -> None:
    """Find the best split of all nodes of the level that starts at node ``first``.

    It has the largest (Σ residual)² / count, summed over its two sides. Of equal
    splits, the first in ``features`` wins. Unsigned indices spare a test of sign.
    """
    values, samples = data
    nodes = 2 * first
    total = np.zeros(nodes)
    count = np.zeros(nodes, np.uint32)
    reciprocal = np.zeros(len(node) + 1)
    for i in range(len(node)):
        total[node[i]] += residual[i]
        count[node[i]] += 1
        reciprocal[i + 1] = 1 / (i + 1)
    best = np.zeros(nodes)
    for k in range(first, nodes):
        best[k] = _to_beat(total[k] ** 2 * reciprocal[count[k]])
    left_total = np.zeros(nodes)
    left_count = np.zeros(nodes, np.uint32)
    left_value = np.zeros(nodes)
    for j in features:
        for k in range(first, nodes):
            left_total[k] = 0.0
            left_count[k] = 0
        for rank in range(len(node)):
            sample = samples[j, rank]
            value = values[j, rank]
            at = node[sample]
            right_count = np.uint32(count[at] - left_count[at])
            gain = left_total[at] ** 2 * reciprocal[left_count[at]]
            gain += (total[at] - left_total[at]) ** 2 * reciprocal[right_count]
            if gain > best[at] and value > left_value[at] + SAME_VALUE:
                best[at] = _to_beat(gain)
                column[at] = j
                cut[at] = (value + left_value[at]) / 2
            left_total[at] += residual[sample]
            left_count[at] += 1
            left_value[at] = value


@compiled
def _descend(
    data: _Sorted, node: np.ndarray, first: int, column: np.ndarray, cut: np.ndarray
) -> None:
    """Move each sample to a child of its node."""
    values, samples = data
    for k in range(first, 2 * first):
        for rank in range(len(node)):
            sample = samples[column[k], rank]
            if node[sample] == k:
                node[sample] = 2 * k + (values[column[k], rank] > cut[k])


@compiled
def _fill_leaves(
    leaf: np.ndarray, residual: np.ndarray, node: np.ndarray, rate: float
) -> None:
    """Give each leaf the share ``rate`` of a Newton step for its samples."""
    slope = np.zeros(len(leaf))
    curvature = np.zeros(len(leaf))
    for i in range(len(node)):
        k = node[i] - len(leaf)
        slope[k] += residual[i]
        curvature[k] += abs(residual[i]) * (1 - abs(residual[i]))
    for k in range(len(leaf)):
        if curvature[k] > LEAST_CURVATURE:
            leaf[k] = -rate * slope[k] / curvature[k]
