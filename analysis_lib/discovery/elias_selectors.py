"""The three selectors of Elias et al. 2017."""

import heapq
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, stdtr
from scipy.stats import false_discovery_control

from ..stats import class_moments
from .base import Selector, Supervised


class Significance(Selector, Supervised):
    """Keep features whose Student's t-test passes a Benjamini-Hochberg false discovery rate of ``fdr``."""

    def __init__(self, fdr: float = 0.05):
        self.fdr = fdr

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, target = self._training(X, y)
        difference, residuals = class_moments(values, target)
        df = max(len(target) - 2, 1)
        error = np.sqrt(
            (residuals**2).sum(axis=0) / df * (1 / target.sum() + 1 / (~target).sum())
        )
        self.p_ = self._as_given(
            2 * stdtr(df, -np.abs(difference) / np.maximum(error, 1e-12))
        )
        self.support_ = false_discovery_control(self.p_) < self.fdr
        return self


class FoldChange(Selector, Supervised):
    """Keep features whose ratio of geometric means is below ``down`` in every batch, or above ``up`` in every one.

    It takes logs to ``base``, not scaled values; a study passes it those.
    """

    takes_logs = True

    def __init__(self, down: float = 0.8, up: float = 1.2, base: float = 10):
        self.down, self.up, self.base = down, up, base

    def fit(self, X: ArrayLike, y: ArrayLike, batch: np.ndarray | None = None) -> Self:
        values, target = self._training(X, y)
        parts = (
            []
            if batch is None
            else [np.asarray(batch) == name for name in np.unique(batch)]
        )
        parts = [rows for rows in parts if 0 < target[rows].mean() < 1] or [
            np.ones(len(target), bool)
        ]
        change = np.array(
            [class_moments(values[rows], target[rows])[0] for rows in parts]
        ) * np.log(self.base)
        self.support_ = self._as_given(
            (change < np.log(self.down)).all(axis=0)
            | (change > np.log(self.up)).all(axis=0)
        )
        return self


class CFS(Selector, Supervised):
    """Hall's correlation-based selection: best-first search for the largest k r_cf / √(k + k(k-1) r_ff).

    r is the symmetrical uncertainty of features discretised by Fayyad and Irani's rule. The search ends after
    ``patience`` expansions without a gain. If no feature earns a cut, none is selected.
    """

    def __init__(self, patience: int = 5):
        self.patience = patience

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, target = self._training(X, y)
        codes = [
            np.digitize(column, _cuts(np.sort(column), target[np.argsort(column)]))
            for column in values.T
        ]
        relevance = {
            j: _uncertainty(code, target) for j, code in enumerate(codes) if code.any()
        }
        redundancy = cache(lambda i, j: _uncertainty(codes[i], codes[j]))
        best: tuple[float, tuple[int, ...]] = (0.0, ())
        queue, seen, stale = [best], set(), 0
        while queue and stale < self.patience:
            subset = heapq.heappop(queue)[1]
            stale += 1
            for j in sorted(relevance.keys() - set(subset)):
                if (grown := tuple(sorted((*subset, j)))) not in seen:
                    seen.add(grown)
                    shared = sum(
                        redundancy(a, b) for a in grown for b in grown if a < b
                    )
                    loss = -round(
                        sum(relevance[a] for a in grown)
                        / np.sqrt(len(grown) + 2 * shared),
                        10,
                    )
                    heapq.heappush(queue, (loss, grown))
                    if loss < best[0]:
                        best, stale = (loss, grown), 0
        self.support_ = self._as_given(np.isin(np.arange(len(codes)), best[1]))
        return self


def _uncertainty(a: np.ndarray, b: np.ndarray) -> float:
    first, second, joint = (
        entr(np.bincount(code) / len(a)).sum() for code in (a, b, a * (b.max() + 1) + b)
    )
    return float(2 * (first + second - joint) / (first + second))


def _cuts(values: np.ndarray, y: np.ndarray) -> list[float]:
    """Cut sorted values where the class entropy falls most, for as long as the gain pays for describing the cut."""
    n, left = len(y), np.flatnonzero(np.diff(values) > 0) + 1
    if not len(left):
        return []
    hits = np.cumsum(y)[left - 1]
    shares = np.array(
        [np.full(len(left), y.mean()), hits / left, (y.sum() - hits) / (n - left)]
    )
    bits = (entr(shares) + entr(1 - shares)) / np.log(2)
    gain = bits[0] - (left * bits[1] + (n - left) * bits[2]) / n
    best = gain.round(12).argmax()
    cost = (
        np.log2(n - 1)
        + np.log2(7)
        - 2 * (bits[0, best] - bits[1, best] - bits[2, best])
    )
    if gain[best] <= cost / n:
        return []
    at = left[best]
    return [
        *_cuts(values[:at], y[:at]),
        (values[at - 1] + values[at]) / 2,
        *_cuts(values[at:], y[at:]),
    ]
