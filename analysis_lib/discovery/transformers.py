"""Steps from measurements to log abundances, for use in any scikit-learn pipeline."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from ..core import Scale
from ..stats import ties
from .base import Selector, batch_masks, checked

BELOW_DETECTION = 1.0  # a non-detect lies one doubling under the lowest detected value


class _WithGaps(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class LogTransform(OneToOneFeatureMixin, TransformerMixin, _WithGaps):
    """Put each sample on a log scale that rises with abundance.

    Parameters
    ----------
    scale
        What the values are: a :class:`~analysis_lib.core.Scale`, or its name.

    Examples
    --------
    >>> LogTransform("tpm").fit_transform([[0, 10, 1000]])
    array([[0., 1., 3.]])
    """

    def __init__(self, scale: Scale | str = "tpm"):
        self.scale = scale

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the columns. Nothing is learned.

        Parameters
        ----------
        X
            Measurements, a row per sample.
        y
            Ignored.
        """
        validate_data(self, X, ensure_all_finite=False)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The log abundances.

        Parameters
        ----------
        X
            Measurements, a row per sample.
        """
        values = checked(self, X, ensure_all_finite=False)
        return Scale(self.scale).log_abundance(values)


class DetectionFilter(Selector, _WithGaps):
    """Keep the features that are detected in enough samples of every batch.

    Parameters
    ----------
    threshold
        A value above this is detected.
    share
        The least share of a batch's samples.

    Examples
    --------
    >>> DetectionFilter(10, 0.5).fit([[50, 10], [0, 10]]).support_
    array([ True, False])
    """

    __metadata_request__fit = {"batch": True}

    def __init__(self, threshold: float = 10, share: float = 0.5):
        self.threshold = threshold
        self.share = share

    def fit(
        self, X: ArrayLike, y: object = None, batch: ArrayLike | None = None
    ) -> Self:
        """Find the features to keep.

        Parameters
        ----------
        X
            Measurements, a row per sample.
        y
            Ignored.
        batch
            Each sample's batch.
        """
        values = validate_data(self, X, ensure_all_finite=False)
        self.support_ = often_above(values, self.threshold, self.share, batch)
        return self


def often_above(
    values: np.ndarray, limit: float, share: float, batch: ArrayLike | None = None
) -> np.ndarray:
    """Whether each column exceeds ``limit`` in at least ``share`` of every batch."""
    above = ties.exceeds(values, limit)
    too_rare = np.zeros(values.shape[1], bool)
    for rows in batch_masks(batch, len(values)):
        found = above[rows].sum(axis=0, dtype=np.int32)
        too_rare |= ties.exceeds(share * rows.sum(), found)
    return ~too_rare


class SampleLevel(OneToOneFeatureMixin, TransformerMixin, _WithGaps):
    """Fill the gaps in log values, and take out each sample's level.

    A missing value (NaN) becomes the feature's usual value at that sample's level. A
    non-detect (-inf) goes one doubling below the lowest value that training detected.

    Parameters
    ----------
    centre
        Whether to subtract each sample's level.

    Examples
    --------
    >>> level = SampleLevel(centre=False).fit([[1, 3], [2, 4]])
    >>> level.transform([[5, np.nan], [2, -np.inf]])
    array([[5., 7.],
           [2., 2.]])
    """

    def __init__(self, centre: bool = True):
        self.centre = centre

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn each feature's usual and lowest value.

        Parameters
        ----------
        X
            Log values, a row per sample.
        y
            Ignored.
        """
        return self.learn(validate_data(self, X, dtype=float, ensure_all_finite=False))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The values without gaps.

        Parameters
        ----------
        X
            Log values, with the columns of the training set.
        """
        return self.apply(checked(self, X, ensure_all_finite=False))

    def learn(self, logs: np.ndarray) -> Self:
        """:meth:`fit` without its checks, for inner loops.

        Parameters
        ----------
        logs
            An array of floats.
        """
        seen = _seen(logs)
        relative = logs - _mean(logs, seen, axis=1)
        self.profile_ = _mean(relative, seen, axis=0)
        highest = np.max(logs, where=seen, initial=0)
        lowest = np.min(logs, axis=0, where=seen, initial=highest)
        self.floor_ = lowest - BELOW_DETECTION
        return self

    def apply(self, logs: np.ndarray) -> np.ndarray:
        """:meth:`transform` without its checks, for inner loops.

        Parameters
        ----------
        logs
            An array of floats.
        """
        seen = _seen(logs)
        if seen is True and not self.centre:
            return logs.copy()
        level = _mean(logs - self.profile_, seen, axis=1)
        if seen is not True:
            filling = np.where(np.isnan(logs), self.profile_ + level, self.floor_)
            logs = np.where(seen, logs, filling)
        return logs - level if self.centre else logs.copy()


def _seen(logs: np.ndarray) -> np.ndarray | Literal[True]:
    """Which values are there. NumPy sums much faster if told that all are."""
    seen = np.isfinite(logs)
    return True if seen.all() else seen


def _mean(
    values: np.ndarray, seen: np.ndarray | Literal[True], axis: int
) -> np.ndarray:
    """The mean of the values that were seen; 0 where there are none."""
    if seen is True:
        return values.mean(axis=axis, keepdims=True)
    total = np.sum(values, axis=axis, where=seen, keepdims=True)
    return total / np.maximum(seen.sum(axis=axis, keepdims=True), 1)
