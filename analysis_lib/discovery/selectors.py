"""A filter, a wrapper and an embedded selector. They expect scaled columns."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from ..stats import auc_by_row, ties
from .base import Selector, Supervised, feature_names
from .estimates import CHANCE
from .kernels.lasso import lasso_path
from .kernels.rfe import rfe_path
from .splits import inner_splits

BLOCK = 256  # features correlated at a time, so that memory stays linear in them
# From a penalty that keeps next to nothing to one that fits a cohort perfectly. The
# rounding gives every machine the same values.
STRENGTHS = np.logspace(-1.3, 1, 20).round(6)


class Pearson(Selector):
    """Drop each feature that is highly correlated with one already kept.

    Features are taken in the order of their names. The labels are never seen.

    Parameters
    ----------
    threshold
        A feature goes if its absolute r with a kept one exceeds this.

    Examples
    --------
    >>> Pearson(0.9).fit([[1, 2, 5], [2, 4, 1], [3, 6, 4]]).support_
    array([ True, False,  True])
    """

    def __init__(self, threshold: float = 0.9):
        self.threshold = threshold

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the features to keep.

        Parameters
        ----------
        X
            A row per sample, and a column per feature.
        y
            Ignored.
        """
        values = validate_data(self, X, dtype=float)
        by_name = np.argsort(feature_names(self), kind="stable")
        values = values[:, by_name]
        kept = ties.exceeds(values.max(axis=0), values.min(axis=0))
        centred = values - values.mean(axis=0)
        unit = centred / np.where(kept, np.linalg.norm(centred, axis=0), np.inf)
        for start in range(0, len(kept), BLOCK):
            r = unit[:, start : start + BLOCK].T @ unit[:, start:]
            close = np.triu(ties.exceeds(np.abs(r), self.threshold), 1)
            for row in np.flatnonzero(close.any(axis=1)):
                if kept[start + row]:
                    kept[start:] &= ~close[row]
        self.support_ = kept[np.argsort(by_name)]
        return self


class _Tuned(Selector, Supervised):
    """A selector that picks a point on its path by inner cross-validation."""

    folds: int

    def fit(self, X: ArrayLike, y: ArrayLike, groups: np.ndarray | None = None) -> Self:
        """Find the features to keep.

        Parameters
        ----------
        X
            A row per sample, and a scaled column per feature.
        y
            Each sample's class.
        groups
            Each sample's person. The inner folds keep a person's samples together.
        """
        values, target = self._training(X, y)
        self._select(values, target, groups)
        return self

    def _select(
        self, values: np.ndarray, target: np.ndarray, groups: np.ndarray | None
    ) -> None:
        raise NotImplementedError

    def _path_scores(
        self, train: np.ndarray, target: np.ndarray, held_out: np.ndarray
    ) -> np.ndarray:
        """The held-out log-odds, with a row for each point on the path."""
        raise NotImplementedError

    def _tune(
        self,
        values: np.ndarray,
        target: np.ndarray,
        groups: np.ndarray | None,
        points: int,
    ) -> int:
        """Set ``auc_`` for each point, and return the first of the best."""
        aucs = []
        for train, test in inner_splits(target, groups, self.folds):
            scores = self._path_scores(values[train], target[train], values[test])
            aucs.append(auc_by_row(target[test], ties.merged(scores)))
        self.auc_ = np.mean(aucs, axis=0) if aucs else np.full(points, CHANCE)
        return int(ties.first_best(self.auc_))


class RFE(_Tuned):
    """Drop the feature with the smallest logistic weight, one at a time.

    ``ranking_`` is 1 for the last feature standing. ``auc_`` has the inner AUC of each
    size, from 1 feature up.

    Parameters
    ----------
    size
        How many features to keep. By default, the smallest size with the best AUC.
    folds
        The folds of the inner cross-validation.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> logs, sheet = simulate.expression(60, 20, markers=2, effect=2)
    >>> RFE(size=2).fit(logs, sheet.label).get_feature_names_out().tolist()
    ['sim-miR-1', 'sim-miR-2']
    """

    def __init__(self, size: int | None = None, folds: int = 5):
        self.size = size
        self.folds = folds

    def _select(
        self, values: np.ndarray, target: np.ndarray, groups: np.ndarray | None
    ) -> None:
        size = self.size
        if size is None:
            size = 1 + self._tune(values, target, groups, values.shape[1])
        order = rfe_path(values, target).order
        self.ranking_ = self._as_given(np.argsort(order) + 1)
        self.support_ = self.ranking_ <= size

    def _path_scores(
        self, train: np.ndarray, target: np.ndarray, held_out: np.ndarray
    ) -> np.ndarray:
        return rfe_path(train, target, held_out).scores


class Lasso(_Tuned):
    """Keep the features that have a weight in L1-penalised logistic regression.

    ``C_`` is the smallest of ``Cs_`` with the best inner AUC. ``auc_`` has that AUC,
    and ``path_`` the weights, at each C.

    Parameters
    ----------
    Cs
        The values of C to try; a larger one is a weaker penalty. By default, 20 from
        0.05 to 10.
    folds
        The folds of the inner cross-validation.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> logs, sheet = simulate.expression(60, 20, markers=2, effect=2)
    >>> Lasso([0.1]).fit(logs, sheet.label).get_feature_names_out().tolist()
    ['sim-miR-1', 'sim-miR-2']
    """

    def __init__(self, Cs: Sequence[float] | None = None, folds: int = 5):
        self.Cs = Cs
        self.folds = folds

    def _select(
        self, values: np.ndarray, target: np.ndarray, groups: np.ndarray | None
    ) -> None:
        self.Cs_ = np.sort(STRENGTHS if self.Cs is None else self.Cs)
        best = self._tune(values, target, groups, len(self.Cs_))
        path = lasso_path(values, target, self.Cs_)
        # Single precision holds all that the solver gets right, on any machine.
        self.path_ = self._as_given(path.astype(np.float32).astype(float))
        self.C_ = self.Cs_[best]
        self.support_ = self.path_[best] != 0

    def _path_scores(
        self, train: np.ndarray, target: np.ndarray, held_out: np.ndarray
    ) -> np.ndarray:
        return lasso_path(train, target, self.Cs_) @ held_out.T


class Fixed(Selector):
    """Keep a list of features that was chosen beforehand, such as a published one.

    Parameters
    ----------
    features
        Their names. By default, all are kept.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> logs, _ = simulate.expression(10, 3)
    >>> Fixed(["sim-miR-2"]).fit(logs).support_
    array([False,  True, False])
    """

    def __init__(self, features: Sequence[str] | None = None):
        self.features = features

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the listed features.

        Parameters
        ----------
        X
            A row per sample, and a column per feature.
        y
            Ignored.
        """
        validate_data(self, X)
        names = feature_names(self)
        wanted = names if self.features is None else list(self.features)
        self.support_ = np.isin(names, wanted)
        return self
