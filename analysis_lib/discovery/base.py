"""The scikit-learn conventions that the selectors and models share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


def feature_names(estimator: BaseEstimator) -> np.ndarray:
    """The columns' names or, for an array, their positions."""
    return getattr(estimator, "feature_names_in_", np.arange(estimator.n_features_in_))


def checked(estimator: BaseEstimator, X: ArrayLike, **options: Any) -> np.ndarray:
    """New data for a fitted estimator."""
    check_is_fitted(estimator)
    return validate_data(estimator, X, reset=False, dtype=float, **options)


class Supervised(BaseEstimator):
    """An estimator for two classes. It sees the columns sorted by name, so that names break all ties."""

    def _training(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        values, labels = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. The labels hold {len(self.classes_)} class(es)."
            )
        self._by_name = np.argsort(feature_names(self), kind="stable")
        return np.ascontiguousarray(values[:, self._by_name]), labels == self.classes_[
            1
        ]

    def _as_given(self, sorted_by_name: np.ndarray) -> np.ndarray:
        return sorted_by_name[..., np.argsort(self._by_name)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.classifier_tags = (
            True,
            ClassifierTags(multi_class=False),
        )
        return tags


class Selector(SelectorMixin, BaseEstimator):
    """A selector whose ``fit`` sets the mask ``support_``."""

    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


class Classifier(ClassifierMixin, Supervised):
    """A classifier defined by its log-odds."""

    def _log_odds(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return self._log_odds(checked(self, X)[:, self._by_name])

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
