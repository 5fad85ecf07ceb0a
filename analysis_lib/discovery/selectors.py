"""A filter, a wrapper and an embedded selector. They expect scaled columns."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from ..stats import auc_by_row
from .base import Selector, Supervised, feature_names
from .kernels.lasso import lasso_path
from .kernels.rfe import rfe_path
from .splits import inner_splits


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centred columns of length 1 (0 if constant), whose dot products are Pearson correlations."""
    centred = values - values.mean(axis=0)
    return centred / np.where(
        np.ptp(values, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf
    )


def _first_best(fold_aucs: list[np.ndarray], length: int) -> tuple[np.ndarray, int]:
    mean = np.mean(fold_aucs, axis=0) if fold_aucs else np.full(length, 0.5)
    return mean, int(mean.round(12).argmax())


class Pearson(Selector):
    """In the order of their names, drop each feature whose absolute r with one already kept exceeds ``threshold``."""

    def __init__(self, threshold: float = 0.9):
        self.threshold = threshold

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        values = validate_data(self, X, dtype=float)
        order = np.argsort(feature_names(self), kind="stable")
        unit = unit_columns(values[:, order])
        kept = np.count_nonzero(unit, axis=0) > 0
        for start in range(
            0, len(kept), 256
        ):  # in blocks, so that memory stays linear in the features
            close = np.triu(
                np.abs(unit[:, start : start + 256].T @ unit[:, start:])
                > self.threshold,
                1,
            )
            for row in np.flatnonzero(close.any(axis=1)):
                if kept[start + row]:
                    kept[start:] &= ~close[row]
        self.support_ = kept[np.argsort(order)]
        return self


class RFE(Selector, Supervised):
    """Drop the feature with the smallest logistic weight, one at a time, and keep the best size.

    Unless ``size`` is given, each size is scored by inner cross-validation (``auc_``, from 1 feature up), and
    the smallest of the best wins. ``ranking_`` is 1 for the last feature standing.
    """

    def __init__(self, size: int | None = None, folds: int = 5):
        self.size, self.folds = size, folds

    def fit(self, X: ArrayLike, y: ArrayLike, groups: np.ndarray | None = None) -> Self:
        values, target = self._training(X, y)
        size = self.size
        if size is None:
            aucs = [
                auc_by_row(
                    target[test],
                    rfe_path(values[train], target[train], values[test])[1],
                )
                for train, test in inner_splits(target, groups, self.folds)
            ]
            self.auc_, best = _first_best(aucs, values.shape[1])
            size = best + 1
        self.ranking_ = self._as_given(np.argsort(rfe_path(values, target)[0]) + 1)
        self.support_ = self.ranking_ <= size
        return self


class Lasso(Selector, Supervised):
    """Keep the features with a weight in L1-penalised logistic regression.

    C is chosen from ``Cs`` (by default 20 values from 0.05 to 10) by inner cross-validation, whose scores are
    ``auc_``. ``path_`` has the weights at each C.
    """

    def __init__(self, Cs: Sequence[float] | None = None, folds: int = 5):
        self.Cs, self.folds = Cs, folds

    def fit(self, X: ArrayLike, y: ArrayLike, groups: np.ndarray | None = None) -> Self:
        values, target = self._training(X, y)
        self.Cs_ = np.logspace(-1.3, 1, 20) if self.Cs is None else np.sort(self.Cs)
        aucs = [
            auc_by_row(
                target[test],
                lasso_path(values[train], target[train], self.Cs_) @ values[test].T,
            )
            for train, test in inner_splits(target, groups, self.folds)
        ]
        self.auc_, best = _first_best(aucs, len(self.Cs_))
        self.path_ = self._as_given(lasso_path(values, target, self.Cs_))
        self.C_, self.support_ = self.Cs_[best], self.path_[best] != 0
        return self


class Fixed(Selector):
    """A list of features chosen beforehand, such as a published one. ``None`` keeps them all."""

    def __init__(self, features: Sequence[str] | None = None):
        self.features = features

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        validate_data(self, X)
        names = feature_names(self)
        self.support_ = np.isin(
            names, names if self.features is None else list(self.features)
        )
        return self
