"""From measurements to log abundances. Whatever these steps learn, they learn in ``fit``."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from ..errors import InputError, require
from .base import Selector, checked
from .combat import ComBat

# On each log scale: above what a feature counts as detected (10 per million), and as abundant enough for
# qPCR (50 per million, or Cq 33).
DETECTED = {"counts": np.log2(10 + 1), "tpm": 1.0}
ABUNDANT = {"counts": np.log2(50 + 1), "tpm": np.log10(50), "cq": -33.0}


def log_abundance(values: np.ndarray, scale: str) -> np.ndarray:
    """Each sample on a log scale that rises with abundance. A Cq non-detect becomes -inf; NaN stays.

    ``counts``: log2(CPM + 1). ``tpm``, as Elias et al. did: log10(max(TPM, 1)). ``intensity``: log2, from 1 up.
    """
    match scale:
        case "counts":
            return np.log2(
                1
                + values
                * (1e6 / np.maximum(np.nansum(values, axis=1, keepdims=True), 1e-300))
            )
        case "tpm":
            return np.log10(np.maximum(values, 1))
        case "intensity":
            return np.log2(np.maximum(values, 1))
        case "cq":
            return -values
        case "log":
            return values.copy()
    raise InputError(f'Unknown scale "{scale}".')


class _WithGaps(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class LogTransform(OneToOneFeatureMixin, TransformerMixin, _WithGaps):
    """:func:`log_abundance` as a pipeline step."""

    def __init__(self, scale: str = "tpm"):
        self.scale = scale

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        validate_data(self, X, ensure_all_finite=False)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return log_abundance(checked(self, X, ensure_all_finite=False), self.scale)


class DetectionFilter(Selector, _WithGaps):
    """Keep features above ``threshold`` in at least ``share`` of the samples of every batch."""

    def __init__(self, threshold: float = 10, share: float = 0.5):
        self.threshold, self.share = threshold, share

    def fit(
        self, X: ArrayLike, y: object = None, batch: ArrayLike | None = None
    ) -> Self:
        self.support_ = _detected(
            validate_data(self, X, ensure_all_finite=False) > self.threshold,
            self.share,
            batch,
        )
        return self


def _detected(above: np.ndarray, share: float, batch: ArrayLike | None) -> np.ndarray:
    parts = (
        [above]
        if batch is None
        else [above[np.asarray(batch) == name] for name in np.unique(np.asarray(batch))]
    )
    return np.all(
        [np.count_nonzero(part, axis=0) >= share * len(part) for part in parts], axis=0
    )


def _mean(values: np.ndarray, seen: np.ndarray, axis: int) -> np.ndarray:
    return np.sum(values, axis=axis, where=seen, keepdims=True) / np.maximum(
        seen.sum(axis=axis, keepdims=True), 1
    )


class SampleLevel(OneToOneFeatureMixin, TransformerMixin, _WithGaps):
    """Fill the gaps in log values and, with ``centre``, subtract each sample's level.

    A missing value becomes the feature's usual value at that sample's level. A non-detect (-inf) goes one
    doubling below the lowest value that training detected.
    """

    def __init__(self, centre: bool = True):
        self.centre = centre

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        return self.learn(validate_data(self, X, dtype=float, ensure_all_finite=False))

    def transform(self, X: ArrayLike) -> np.ndarray:
        return self.apply(checked(self, X, ensure_all_finite=False))

    def learn(self, logs: np.ndarray) -> Self:
        seen = np.isfinite(logs)
        self.profile_ = _mean(logs - _mean(logs, seen, 1), seen, 0)
        self.floor_ = (
            np.min(
                logs, axis=0, where=seen, initial=np.max(logs, where=seen, initial=0)
            )
            - 1
        )
        return self

    def apply(self, logs: np.ndarray) -> np.ndarray:
        seen = np.isfinite(logs)
        level = _mean(logs - self.profile_, seen, 1)
        if not seen.all():
            logs = np.where(
                seen, logs, np.where(np.isnan(logs), self.profile_ + level, self.floor_)
            )
        return logs - level if self.centre else logs.copy()


class Preprocessor:
    """What one training fold learns before any selection: the filter, the gaps, the batches and the scaling.

    On the ``tpm`` scale the filter is that of Elias et al.: half of every batch. Otherwise a feature must be
    detected in three quarters as many samples as the smaller class has, so that it may be absent from a class.
    """

    def __init__(
        self,
        logs: np.ndarray,
        y: np.ndarray,
        scale: str,
        batch: np.ndarray | None = None,
    ):
        above = logs > DETECTED.get(scale, -np.inf)
        smaller = min(y.mean(), 1 - y.mean())
        detected = (
            _detected(above, 0.5, batch)
            if scale == "tpm"
            else _detected(above, 0.75 * smaller, None)
        )
        kept = logs[:, detected]
        self.columns = np.flatnonzero(detected)[
            np.fmax.reduce(kept, axis=0) > np.fmin.reduce(kept, axis=0)
        ]
        require(
            len(self.columns) >= 2,
            "Fewer than two features are detected and vary. Check --scale.",
        )
        kept = logs[:, self.columns]
        self.level = SampleLevel(centre=scale in ("cq", "intensity")).learn(kept)
        filled = self.level.apply(kept)
        if scale in ABUNDANT:
            self.abundant = _detected(kept > ABUNDANT[scale], smaller / 2, None)
        else:  # with no absolute scale, a feature is scarce if it lies at the floor of the matrix
            relative = filled - filled.mean(axis=1, keepdims=True)
            floor = np.quantile(relative[:: len(relative) // 20 + 1], 0.1)
            self.abundant = _detected(relative > floor, smaller / 2, None) | (
                len(self.columns) < 20
            )
        self.combat = None if batch is None else ComBat().fit(filled, batch=batch)
        adjusted = filled if self.combat is None else self.combat.adjust(filled, batch)
        self.mean, self.sd = (
            adjusted.mean(axis=0),
            np.maximum(adjusted.std(axis=0), 1e-9),
        )

    def logs(
        self, logs: np.ndarray, batch: np.ndarray | None = None, *, rescale: bool = True
    ) -> np.ndarray:
        """The kept columns, filled and corrected for batch."""
        filled = self.level.apply(logs[:, self.columns])
        return (
            filled
            if self.combat is None
            else self.combat.adjust(filled, batch, rescale=rescale)
        )

    def scaled(self, logs: np.ndarray, batch: np.ndarray | None = None) -> np.ndarray:
        """The same, in training standard deviations."""
        return (self.logs(logs, batch) - self.mean) / self.sd
