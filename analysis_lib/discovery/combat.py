"""Parametric ComBat (Johnson et al. 2007), split into learning and applying."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from ..errors import InputError, listing, require, suggestion
from ..stats import ties
from .base import checked, feature_names

CONVERGED = 1e-7  # the relative change in a variance at which shrinking stops
MOST_ROUNDS = 200  # about ten are the rule


class Effect(NamedTuple):
    """What one batch does to each standardised feature."""

    shift: np.ndarray
    variance: np.ndarray


class ComBat(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Remove each batch's shift and scale, with estimates shrunk across features.

    Once fitted with batches, it needs the batch of every sample that it transforms.
    Features that are constant within a batch pass unchanged; ``unadjusted_`` names
    them.

    Parameters
    ----------
    reference
        A batch to move the others onto. By default all meet at their mean.
    batch_column
        The column of ``X`` that holds the batches; it is left out of the result. This
        is the way for a ``Pipeline``, as it works with any scorer. With
        scikit-learn's metadata routing on, ``batch=`` reaches this step too.
    unseen
        What becomes of a batch of which ``fit`` saw fewer than two samples:
        ``"error"``, or ``"keep"`` to pass its samples on uncorrected.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn.pipeline import make_pipeline
    >>> from analysis_lib import simulate
    >>> logs, sheet = simulate.expression(60, 9, markers=3, effect=2, batch_shift=3)
    >>> steps = make_pipeline(ComBat(batch_column="run"), LogisticRegression())
    >>> X = logs.assign(run=sheet.batch)
    >>> print(cross_val_score(steps, X, sheet.label, scoring="roc_auc").mean() > 0.9)
    True
    """

    __metadata_request__fit = {"batch": True}
    __metadata_request__transform = {"batch": True}

    def __init__(
        self,
        reference: object = None,
        *,
        batch_column: str | None = None,
        unseen: str = "error",
    ):
        self.reference = reference
        self.batch_column = batch_column
        self.unseen = unseen

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        batch: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> Self:
        """Learn the batch effects.

        Parameters
        ----------
        X
            Log values, a row per sample.
        y
            Ignored.
        batch
            Each sample's batch, unless ``batch_column`` holds it.
        covariates
            Numbers for each sample, whose effects are not taken for the batch's.
        """
        require(
            self.unseen in ("error", "keep"),
            f'ComBat\'s unseen= is "error" or "keep", not "{self.unseen}".',
        )
        values = validate_data(self, self._features(X), dtype=float)
        labels = self._batches(X, batch, len(values))
        names, sizes = np.unique([] if labels is None else labels, return_counts=True)
        self.batches_ = list(names[sizes > 1])
        self._needs_batch = labels is not None
        require(
            self.reference is None or self.reference in self.batches_,
            f"There is no batch {self.reference} of two samples or more.",
        )
        self.adjusted_ = np.full(values.shape[1], bool(self.batches_))
        for name in self.batches_:
            own = values[labels == name]
            self.adjusted_ &= ties.exceeds(own.max(axis=0), own.min(axis=0))
        self.unadjusted_ = feature_names(self)[~self.adjusted_]
        self.effects_: dict[object, Effect] = {}
        if labels is not None and len(self.batches_) > 1 and self.adjusted_.any():
            used = np.isin(labels, self.batches_)
            extra = _as_columns(covariates, len(values))
            varying = values[used].compress(self.adjusted_, axis=1)
            self._learn(varying, labels[used], extra[used])
        return self

    def _learn(self, values: np.ndarray, labels: np.ndarray, extra: np.ndarray) -> None:
        """Standardise the features by a linear model, then shrink what is left."""
        members = np.column_stack([labels == name for name in self.batches_])
        design = np.c_[members, extra]
        fitted = np.linalg.pinv(design) @ values
        batch_means, self.slopes_ = np.split(fitted, [len(self.batches_)])
        anchor = slice(None) if self.reference is None else labels == self.reference
        self.mean_ = members[anchor].mean(axis=0) @ batch_means
        if extra.size:
            values = values - extra @ self.slopes_
        errors = (values - batch_means[members.argmax(axis=1)])[anchor]
        self.sd_ = np.sqrt(np.einsum("ij,ij->j", errors, errors) / len(errors))
        standard = (values - self.mean_) / self.sd_
        effects = _shrunk_effects([standard[rows] for rows in members.T])
        self.effects_ = dict(zip(self.batches_, effects, strict=True))
        self.effects_.pop(self.reference, None)

    def transform(self, X: ArrayLike, batch: ArrayLike | None = None) -> np.ndarray:
        """Correct samples by the effects that were learned.

        Parameters
        ----------
        X
            Log values, with the columns of the training set.
        batch
            Each sample's batch, unless ``batch_column`` holds it.
        """
        values = checked(self, self._features(X))
        return self.adjust(values, self._known_batches(X, batch, len(values)))

    def fit_transform(
        self,
        X: ArrayLike,
        y: object = None,
        batch: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> np.ndarray:
        """Learn the batch effects, and correct the same samples.

        Parameters
        ----------
        X, y, batch
            As for :meth:`fit`.
        covariates
            Their effects are kept, as by ``mod=`` in R's sva. Never pass the labels
            of test samples.
        """
        self.fit(X, y, batch, covariates)
        values = checked(self, self._features(X))
        labels = self._known_batches(X, batch, len(values))
        kept = np.zeros_like(values)
        if self.effects_:
            extra = _as_columns(covariates, len(values))
            kept[:, self.adjusted_] = extra @ self.slopes_
        return self.adjust(values - kept, labels) + kept

    def adjust(
        self, values: np.ndarray, batch: ArrayLike | None, *, rescale: bool = True
    ) -> np.ndarray:
        """Apply the effects to an array, without the checks of :meth:`transform`.

        Parameters
        ----------
        values
            Log values, with the columns of the training set.
        batch
            Each sample's batch. Samples of no known batch are left as they are.
        rescale
            If false, only the shifts go, which keeps a zero-sum score's meaning.
        """
        if batch is None or not self.effects_:
            return values.copy()
        varying = values.compress(self.adjusted_, axis=1)
        for name, effect in self.effects_.items():
            rows = np.asarray(batch) == name
            centred = varying[rows] - self.mean_ - effect.shift * self.sd_
            if rescale:
                centred /= np.sqrt(effect.variance)
            varying[rows] = self.mean_ + centred
        if self.adjusted_.all():
            return varying
        result = values.copy()
        result[:, self.adjusted_] = varying
        return result

    def get_feature_names_out(
        self, input_features: ArrayLike | None = None
    ) -> np.ndarray:
        """The names of the corrected columns.

        Parameters
        ----------
        input_features
            The names of the columns that came in; by default those seen by ``fit``.
        """
        if input_features is not None:
            names = np.asarray(input_features, object)
            input_features = names[names != self.batch_column]
        return super().get_feature_names_out(input_features)

    def _features(self, X: ArrayLike) -> ArrayLike:
        """``X`` without its batch column."""
        if self.batch_column is None:
            return X
        if not isinstance(X, pd.DataFrame):
            raise InputError(
                f'ComBat needs a DataFrame to find the column "{self.batch_column}". '
                'Put it first in the Pipeline, or use set_output(transform="pandas").'
            )
        if self.batch_column not in X:
            raise InputError(
                f'ComBat finds no column "{self.batch_column}" of batches.'
                + suggestion(str(self.batch_column), X)
            )
        return X.drop(columns=self.batch_column)

    def _batches(
        self, X: pd.DataFrame, batch: ArrayLike | None, samples: int
    ) -> np.ndarray | None:
        """Each sample's batch, from wherever it was given."""
        if self.batch_column is not None:
            require(batch is None, "Give ComBat batch= or batch_column=, not both.")
            batch = X[self.batch_column]
        if batch is None:
            return None
        labels = np.asarray(batch)
        require(
            labels.shape == (samples,) and not pd.isna(labels).any(),
            f"ComBat needs one batch for each of the {samples} samples.",
        )
        return labels

    def _known_batches(
        self, X: ArrayLike, batch: ArrayLike | None, samples: int
    ) -> np.ndarray | None:
        """The same, provided that no sample would go uncorrected unasked."""
        labels = self._batches(X, batch, samples)
        if labels is None:
            require(
                not self._needs_batch,
                "ComBat was fitted with batches, so it needs those of new samples "
                "too. Call transform(X, batch=...) or, in a Pipeline, keep them in a "
                'column of X and use ComBat(batch_column="batch").',
            )
            return None
        unseen = [name for name in pd.unique(labels) if name not in self.batches_]
        require(
            self.unseen == "keep" or not unseen,
            f"ComBat cannot correct batch {listing(unseen)}, as it was fitted on fewer "
            "than two such samples. Fit it with more, or pass them on uncorrected "
            'with ComBat(unseen="keep").',
        )
        return labels


def _as_columns(covariates: ArrayLike | None, samples: int) -> np.ndarray:
    if covariates is None:
        return np.empty((samples, 0))
    return np.asarray(covariates, float).reshape(samples, -1)


def _shrunk_effects(batches: list[np.ndarray]) -> list[Effect]:
    """Each batch's posterior, under normal and inverse-gamma priors set by moments."""
    sizes = np.array([[len(own)] for own in batches], float)
    shifts = np.array([own.mean(axis=0) for own in batches])
    variances = np.array([own.var(axis=0, ddof=1) for own in batches])
    # Features that are all alike give no prior.
    has_prior = ties.exceeds(variances.max(axis=1), variances.min(axis=1))
    if has_prior.any():
        seen = Effect(shifts[has_prior], variances[has_prior])
        shifts[has_prior], variances[has_prior] = _posterior(seen, sizes[has_prior])
    return list(map(Effect, shifts, variances))


def _posterior(seen: Effect, n: np.ndarray) -> Effect:
    """All batches at once, a row each. Each stops by itself, once it has converged."""
    centre = seen.shift.mean(axis=1, keepdims=True)
    weight = n * seen.shift.var(axis=1, ddof=1, keepdims=True)
    typical = seen.variance.mean(axis=1, keepdims=True)
    shape = 2 + typical**2 / seen.variance.var(axis=1, ddof=1, keepdims=True)
    freedom = n + 2 * (shape - 1)
    least = ((n - 1) * seen.variance + 2 * typical * (shape - 1)) / freedom
    distance = seen.shift - centre
    most_added = n * distance**2 / freedom
    variance = seen.variance.copy()
    pull = np.empty_like(variance)  # the share of its distance that a shift loses
    rows = np.arange(len(n))
    for _ in range(MOST_ROUNDS):
        previous = variance[rows]
        pull[rows] = pulled = previous / (weight[rows] + previous)
        variance[rows] = updated = least[rows] + most_added[rows] * pulled**2
        rows = rows[np.abs(updated / previous - 1).max(axis=1) >= CONVERGED]
        if not len(rows):
            break
    return Effect(seen.shift - pull * distance, variance)
