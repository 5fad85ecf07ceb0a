"""Gradient boosting with log loss and exact splits.

The columns are sorted once, for all trees. A tree is a heap: its root is node 1, and
node k has the children 2k and 2k + 1. A node that does not split sends all to the left.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ...stats import ties
from .common import compiled, inlined, residuals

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
    grow(trees, data, y.astype(float), preferences, depth, float(rate))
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
def grow(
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
            for parent in range(2**level // 2, 2**level):  # the root's is node 0
                _split(data, preferences[t], residual, node, 2 * parent, column, cut)
            _descend(data, node, 2**level, column, cut)
        leaf = trees.leaf[t]
        _fill_leaves(leaf, residual, node, rate)
        for i in range(len(y)):
            margin[i] += leaf[node[i] - len(leaf)]


@inlined
def _split(
    data: _Sorted,
    features: np.ndarray,
    residual: np.ndarray,
    node: np.ndarray,
    left: int,
    column: np.ndarray,
    cut: np.ndarray,
) -> None:
    """Find the best split of the node ``left``, and of its sibling.

    Of equal splits, the first in ``features`` wins. The running sums of two nodes stay
    in registers, and take no longer than those of one.
    """
    samples = data.samples
    centred, member, worth = _siblings(residual, node, left)
    to_beat_a = to_beat_b = LEAST_GAIN
    for j in features:
        total_a = total_b = 0.0
        count_a = count_b = np.uint64(0)  # unsigned indices spare a test of sign
        for rank in range(len(node)):
            sample = samples[j, rank]
            total_a += centred[0, sample]
            total_b += centred[1, sample]
            count_a += member[0, sample]
            count_b += member[1, sample]
            gain_a = total_a * total_a * worth[0, count_a]
            gain_b = total_b * total_b * worth[1, count_b]
            if gain_a > to_beat_a and _cut_after(data, j, rank, node, left, cut):
                to_beat_a = gain_a * (1 + ties.TOLERANCE) + LEAST_GAIN
                column[left] = j
            if gain_b > to_beat_b and _cut_after(data, j, rank, node, left + 1, cut):
                to_beat_b = gain_b * (1 + ties.TOLERANCE) + LEAST_GAIN
                column[left + 1] = j


@inlined
def _siblings(
    residual: np.ndarray, node: np.ndarray, left: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What the gains of two nodes' splits are computed from, with a row for each node.

    A split after k of n samples gains (Σ centred residuals)² n / (k (n - k)). The last
    factor is ``worth[k]``. Samples of other nodes have a centred residual of zero.
    """
    centred = np.zeros((2, len(node)))
    member = np.zeros((2, len(node)), np.uint64)
    worth = np.zeros((2, len(node) + 1))
    for side in range(2):
        total = 0.0
        n = 0
        for i in range(len(node)):
            if node[i] == left + side:
                member[side, i] = 1
                total += residual[i]
                n += 1
        for i in range(len(node)):
            if member[side, i]:
                centred[side, i] = residual[i] - total / n
        for k in range(1, n):
            worth[side, k] = n / (k * (n - k))
    return centred, member, worth


@compiled
def _cut_after(
    data: _Sorted, j: int, rank: int, node: np.ndarray, at: int, cut: np.ndarray
) -> bool:
    """Put a node's cut after one of its samples, unless the next has the same value."""
    if node[data.samples[j, rank]] != at:
        return False
    following = rank + 1
    while node[data.samples[j, following]] != at:
        following += 1
    below = data.values[j, rank]
    above = data.values[j, following]
    if above > below + SAME_VALUE:
        cut[at] = (below + above) / 2
    return above > below + SAME_VALUE


@inlined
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


@inlined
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
