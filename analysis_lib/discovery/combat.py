"""Parametric ComBat (Johnson et al. 2007), split into learning and applying."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from ..errors import require
from .base import checked, feature_names


class ComBat(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Remove each batch's shift and scale, with estimates shrunk across features.

    ``transform`` needs a sample's values and its batch, nothing else. Samples of a batch that ``fit`` did not
    see twice pass unchanged, as do features that are constant within a batch; ``unadjusted_`` names those.
    With ``reference``, the other batches are moved onto that one.
    """

    def __init__(self, reference: object = None):
        self.reference = reference

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        batch: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> Self:
        """Learn the batch effects. ``y`` is ignored; ``covariates`` are kept out of the effects."""
        values = validate_data(self, X, dtype=float)
        labels = np.zeros(len(values)) if batch is None else np.asarray(batch)
        names, sizes = np.unique(labels, return_counts=True)
        names = names[sizes > 1]
        require(
            self.reference is None or self.reference in names,
            f"There is no batch {self.reference}.",
        )
        members = labels == names[:, None]
        self.adjusted_ = np.all(
            [np.ptp(values[rows], axis=0) > 1e-12 for rows in members]
            or [values[0] != values[0]],
            axis=0,
        )
        self.unadjusted_ = feature_names(self)[~self.adjusted_]
        self.effects_: dict[object, tuple[np.ndarray, np.ndarray]] = {}
        if len(names) < 2 or not self.adjusted_.any():
            return self
        used = members.any(axis=0)
        extra = (
            np.empty((len(values), 0))
            if covariates is None
            else np.asarray(covariates, float).reshape(len(values), -1)
        )
        values, members, extra = (
            values[used][:, self.adjusted_],
            members[:, used],
            extra[used],
        )
        design = np.c_[members.T, extra]
        fitted = np.linalg.pinv(design) @ values
        anchor = (
            np.ones(len(values), bool)
            if self.reference is None
            else labels[used] == self.reference
        )
        self.mean_ = members[:, anchor].mean(axis=1) @ fitted[: len(names)]
        self.slopes_ = fitted[len(names) :]
        self.sd_ = np.sqrt(((values - design @ fitted)[anchor] ** 2).mean(axis=0))
        standard = (values - self.mean_ - extra @ self.slopes_) / self.sd_
        for name, rows in zip(names, members, strict=True):
            if self.reference is None or name != self.reference:
                self.effects_[name] = _shrunk_effects(standard[rows])
        return self

    def transform(self, X: ArrayLike, batch: ArrayLike | None = None) -> np.ndarray:
        return self.adjust(checked(self, X), batch)

    def fit_transform(
        self,
        X: ArrayLike,
        y: object = None,
        batch: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> np.ndarray:
        """With ``covariates``, this is R's ``ComBat(mod=...)``. Never pass it the labels of test samples."""
        values = checked(self.fit(X, y, batch, covariates), X)
        kept = np.zeros_like(values)
        if covariates is not None and self.effects_:
            kept[:, self.adjusted_] = (
                np.asarray(covariates, float).reshape(len(values), -1) @ self.slopes_
            )
        return self.adjust(values - kept, batch) + kept

    def adjust(
        self, values: np.ndarray, batch: ArrayLike | None, *, rescale: bool = True
    ) -> np.ndarray:
        """Apply the effects. Without ``rescale`` only the shifts go, which keeps a zero-sum score's meaning."""
        result = values.copy()
        for name, (shift, variance) in self.effects_.items():
            if batch is not None and (rows := np.asarray(batch) == name).any():
                cells = np.ix_(rows, self.adjusted_)
                centred = values[cells] - self.mean_ - shift * self.sd_
                result[cells] = self.mean_ + (
                    centred / np.sqrt(variance) if rescale else centred
                )
        return result


def _shrunk_effects(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Posterior shift and variance of one batch, under normal and inverse-gamma priors fitted by moments."""
    n, shift, variance = (
        len(standard),
        standard.mean(axis=0),
        standard.var(axis=0, ddof=1),
    )
    if len(shift) < 2 or variance.var() < 1e-12:
        return shift, variance
    centre, spread = shift.mean(), shift.var(ddof=1)
    shape = 2 + variance.mean() ** 2 / variance.var(ddof=1)
    shrunk = variance
    for _ in range(200):
        moved = (n * spread * shift + shrunk * centre) / (n * spread + shrunk)
        squares = (n - 1) * variance + n * (shift - moved) ** 2
        shrunk, previous = (
            (squares / 2 + variance.mean() * (shape - 1)) / (n / 2 + shape - 1),
            shrunk,
        )
        if np.abs(shrunk / previous - 1).max() < 1e-7:
            break
    return moved, shrunk
