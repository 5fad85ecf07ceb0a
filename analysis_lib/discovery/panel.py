"""Panels that normalise themselves: a few assays whose weights sum to zero."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular

from ..errors import listing, require
from ..stats import class_moments, zero_sum_weights
from .base import Classifier, Selector, feature_names

MAX_SIZE = 20
CANDIDATES = 300
BEAM = 20


class PanelSearch:
    """The subsets with the largest zero-sum separation d'Pd - (1'Pd)² / 1'P1, in one training set of log values.

    d is the difference of the class means, and P the inverse of the subset's covariance within classes.
    ``required`` lists the features that every panel holds. One that is not ``abundant`` is charged half as much
    variance again, for the noise that qPCR will add: it is chosen only if it is clearly better.
    """

    def __init__(
        self,
        logs: np.ndarray,
        y: np.ndarray,
        abundant: np.ndarray | None = None,
        required: Sequence[int] = (),
    ):
        centred = logs - logs.mean(axis=1, keepdims=True)
        difference, residuals = class_moments(centred, y)
        n, p = logs.shape
        df = max(n - 2, 1)
        variance = np.einsum("ij,ij->j", residuals, residuals) / df
        sd = np.sqrt(
            (df * variance + 4 * np.median(variance)) / (df + 4) + 1e-12
        )  # moderated
        standard = residuals / (sd * np.sqrt(df))
        pool = (
            np.arange(p) if p <= CANDIDATES else _screen(standard, difference / sd, sd)
        )
        self.columns = np.union1d(pool, required).astype(int)
        self.required = self.columns.searchsorted(required)
        self.difference, sd = difference[self.columns], sd[self.columns]
        self.midpoint = centred[y].mean(axis=0)[self.columns] - self.difference / 2
        self.covariance = _correlation(standard, self.columns) * np.outer(sd, sd)
        if abundant is not None:
            self.covariance[np.diag_indices(len(sd))] *= np.where(
                abundant[self.columns], 1, 1.5
            )

    def best(self, size: int) -> np.ndarray:
        """Grow the best starts greedily, then swap members while that helps. Returns positions in ``columns``."""
        size, fixed = min(size, len(self.columns)), len(self.required)
        if fixed >= size:
            return np.sort(self.required)
        others = np.setdiff1d(np.arange(len(self.columns)), self.required)
        if size == fixed + 1:
            return np.sort(
                [
                    *self.required,
                    self.extended(self.required[None])[0].argmax() if fixed else 0,
                ]
            )
        sets = np.c_[np.tile(self.required, (len(others), 1)), others].astype(int)
        while sets.shape[1] < size:
            separation = self.extended(sets)
            top = separation.max(axis=1)
            leading = np.argsort(-top, kind="stable")[:BEAM]
            sets = np.c_[sets[leading], separation[leading].argmax(axis=1)]
        members, reached = sets[0], top.max()
        while True:
            rest = np.array([np.delete(members, i) for i in range(fixed, size)])
            separation = self.extended(rest)
            i, j = np.unravel_index(separation.argmax(), separation.shape)
            if separation[i, j] <= reached * (1 + 1e-6) + 1e-9:
                return np.sort(members)
            members, reached = np.r_[rest[i], j], separation[i, j]

    def extended(self, sets: np.ndarray) -> np.ndarray:
        """The separation of each set (a row) with each candidate (a column) added, by Schur complements."""
        variance = self.covariance.diagonal()
        left, d, one = (
            variance[None],
            self.difference[None],
            np.ones((1, len(variance))),
        )
        rows, (dd, d1, ones) = np.arange(len(sets)), np.zeros((3, len(sets), 1))
        factors: list[np.ndarray] = []
        for member in sets.T:
            shared = self.covariance[member]
            for factor in factors:
                shared -= factor[rows, member, None] * factor
            sd, own_d, own_one = (
                np.broadcast_to(a, shared.shape)[rows, member, None]
                for a in (left, d, one)
            )
            sd = np.sqrt(np.maximum(sd, 1e-18))
            shared, own_d, own_one = shared / sd, own_d / sd, own_one / sd
            factors.append(shared)
            left, d, one = left - shared**2, d - own_d * shared, one - own_one * shared
            dd, d1, ones = dd + own_d**2, d1 + own_d * own_one, ones + own_one**2
        usable = left > 0.01 * variance
        left = np.maximum(left, 0.01 * variance)
        separation = (
            dd + d * d / left - (d1 + d * one / left) ** 2 / (ones + one * one / left)
        )
        separation = np.where(
            usable, separation.astype(np.float32), -1
        )  # single precision turns near-ties into ties
        np.put_along_axis(separation, sets, -2, axis=1)
        return separation

    def fit(self, size: int) -> tuple[np.ndarray, np.ndarray, float]:
        """The best panel's columns, its weights, and the offset that makes its score log-odds at even priors."""
        members = self.best(size)
        weights = zero_sum_weights(
            self.covariance[np.ix_(members, members)], self.difference[members]
        )
        return self.columns[members], weights, float(-weights @ self.midpoint[members])

    def substitutes(
        self, size: int, share: float = 0.9, most: int = 4
    ) -> dict[int, list[int]]:
        """For each member, the features that keep ``share`` of the panel's d' in its place."""
        members, found = self.best(size), {}
        for i, member in enumerate(members):
            separation = self.extended(np.delete(members, i)[None])[0]
            near = [
                j
                for j in np.argsort(-separation, kind="stable")
                if separation[j] >= share**2 * separation[member]
            ]
            found[self.columns[member]] = [
                self.columns[j] for j in near if j not in members
            ][:most]
        return found


def _screen(standard: np.ndarray, effect: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Thin a long list to the strongest markers, the steadiest references, and the best markers' correlates."""
    strongest = np.argsort(-np.abs(effect), kind="stable")
    correlation = np.abs(standard[:, strongest[:10]].T @ standard).max(axis=0)
    lists = (
        strongest[: CANDIDATES - 100],
        np.argsort(sd, kind="stable")[:50],
        np.argsort(-correlation, kind="stable")[:50],
    )
    return np.unique(np.concatenate(lists))


def _correlation(standard: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The sample correlations, rid of most of their noise.

    An eigenvalue e of the whole matrix is kept by the share e / (e + 2 (1 + p / n)), so broad factors stay and
    the noise bulk goes. A single correlation that stands out of what remains, by √(log p / n), is put back.
    """
    n, p = standard.shape
    chosen, noise = standard[:, columns], 2 * (1 + p / n)
    sample = chosen.T @ chosen
    if n <= p:
        half = solve_triangular(
            cholesky(standard @ standard.T + noise * np.eye(n), lower=True),
            chosen,
            lower=True,
        )
        factors = sample - noise * (half.T @ half)
    else:
        whole = standard.T @ standard
        half = solve_triangular(
            cholesky(whole + noise * np.eye(p), lower=True),
            whole[:, columns],
            lower=True,
        )
        factors = half.T @ half
    factors *= 0.8
    rest = 0.9 * sample - factors
    size = np.abs(rest)
    correlation = factors + np.copysign(
        np.clip(2 * (size - np.sqrt(np.log(p) / n)), 0, size), rest
    )
    np.fill_diagonal(correlation, 1)
    return correlation


class Panel(Selector, Classifier):
    """The best zero-sum panel of ``size`` assays, as a selector and as a classifier. It takes logs, not scaled values.

    ``require`` names assays that it must hold. ``coef_`` has a weight per column.
    """

    def __init__(self, size: int = 5, require: Sequence[str] = ()):
        self.size, self.require = size, require

    def search(
        self,
        logs: np.ndarray,
        y: np.ndarray,
        names: ArrayLike,
        abundant: np.ndarray | None = None,
    ) -> PanelSearch:
        """The search in one training set."""
        require(
            2 <= self.size <= MAX_SIZE,
            f"A panel has 2 to {MAX_SIZE} assays, not {self.size}.",
        )
        require(
            len(self.require) <= self.size,
            f"{len(self.require)} assays are required, but the panel has {self.size}.",
        )
        required = (
            pd.Index(names).get_indexer(list(self.require))
            if len(self.require)
            else np.empty(0, int)
        )
        missing = [
            name for name, at in zip(self.require, required, strict=True) if at < 0
        ]
        require(
            not missing,
            f"The required {listing(missing)} is detected in too few samples to be in a panel.",
        )
        return PanelSearch(logs, y, abundant, required.tolist())

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        logs, target = self._training(X, y)
        self._columns, self._weights, self.intercept_ = self.search(
            logs, target, np.sort(feature_names(self))
        ).fit(self.size)
        self.coef_ = self._as_given(
            np.bincount(self._columns, self._weights, logs.shape[1])
        )
        self.support_ = self._as_given(np.isin(np.arange(logs.shape[1]), self._columns))
        return self

    def _log_odds(self, values: np.ndarray) -> np.ndarray:
        return values[:, self._columns] @ self._weights + self.intercept_
