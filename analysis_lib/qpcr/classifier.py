"""The classifier for a user's own data: the paper's, made to keep the odds that it states."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit, ndtr

from ..errors import require
from ..stats import class_moments, zero_sum_weights
from .bayes import ODDS, Bayes
from .measurements import Measurements
from .noise import KNEE

OUTSIDE = 0.01  # the paper's one-tailed level for a "bias" outlier
FEWEST = 3


@dataclass(frozen=True)
class Classifier:
    """A score, and how it is distributed in subjects that its weights were not fitted to.

    ``classes`` gives the odds, and ``usual`` the range outside which a sample is retested. ``noise`` is the
    training scores' mean variance from replicates. ``references`` marks abundant assays that did not differ
    between the classes: a non-detect there is a failed reaction.
    """

    weights: np.ndarray
    classes: Bayes
    usual: Bayes
    noise: float
    references: np.ndarray

    @property
    def cap(self) -> float:
        """The largest log likelihood ratio.

        Only the m training subjects expected beyond 90:10 speak for such calls, and they cannot vouch for odds
        above m + 1. Odds up to 19 need only that many subjects in all.
        """
        n, d = sum(self.classes.n), max(self.classes.d_prime, 1e-6)
        sure = n * ndtr(d / 2 - ODDS["90:10"] / d)
        return float(np.log(max(sure, min(n, 18)) + 1))

    @property
    def _doubt(self) -> tuple[float, float]:
        """A log likelihood ratio z is stated as z / √(a + b z²); these are a and b.

        Its slope is lowered by one standard error, since the confident calls come from the studies that were
        lucky. It is then averaged over its sampling variance, by MacKay's approximation.
        """
        share, d2 = (
            sum(1 / n for n in self.classes.n),
            max(self.classes.d_prime**2, 1e-6),
        )
        slope_variance = share / d2 + 2 / (sum(self.classes.n) - 2)  # relative
        return (
            1 + np.sqrt(slope_variance)
        ) ** 2 + np.pi / 8 * d2 * share / 4, np.pi / 8 * slope_variance

    def log_ratio(self, score: ArrayLike, extra: ArrayLike = 0.0) -> np.ndarray:
        """Eq. 7 at even priors, tempered by its own uncertainty, then capped."""
        z, (a, b) = self.classes.log_odds(score, extra), self._doubt
        return np.clip(z / np.sqrt(a + b * z * z), -self.cap, self.cap)

    def thresholds(self, prior: float = 0.5) -> pd.DataFrame:
        """Where the stated odds reach 10:90, 50:50 and 90:10; NaN where they never do."""
        (a, b), rows = self._doubt, {}
        for name, level in ODDS.items():
            wanted = level - logit(prior)
            reached = abs(wanted) < self.cap and b * wanted**2 < 1
            rows[name] = self.classes.threshold(
                wanted * np.sqrt(a / (1 - b * wanted**2)) if reached else np.nan
            )
        return pd.DataFrame.from_dict(
            rows, orient="index", columns=["threshold", "error"]
        )

    def decide(self, data: Measurements, prior: float = 0.5) -> dict[str, np.ndarray]:
        """Each sample's ``score``, ``log_odds`` and ``problem`` (empty if it gets a call).

        ``rank`` is the score in SDs from the midpoint towards the target class. Capped odds tie; ranks do not.
        """
        score = (data.cq * self.weights).sum(axis=1)
        extra = np.maximum(
            (data.variance * self.weights**2).sum(axis=1) - self.noise, 0
        )
        log_odds = self.log_ratio(score, extra) + logit(prior)
        # An undetected assay's true Cq lies beyond its bound. The call stands if that can only strengthen it.
        helps = (
            np.where(log_odds >= 0, 1, -1)[:, None]
            * self.classes.direction
            * self.weights
            > 0
        )
        problem, fine = data.problem.copy(), ~data.problem.astype(bool)
        for i, j in np.argwhere(
            data.bounded & (self.references | ~helps) & fine[:, None]
        ):
            why = (
                "a reference should always amplify"
                if self.references[j]
                else "its bound does not settle the call"
            )
            problem[i] += f"{data.assays[j]}: not detected, and {why}; "
        outside = (
            fine
            & ~data.bounded.any(axis=1)
            & (self.usual.tail(score, extra).max(axis=0) < OUTSIDE)
        )
        problem[outside] += "the score lies outside both classes; "
        rank = (
            self.classes.direction
            * (score - np.mean(self.classes.mean))
            / np.mean(self.classes.sd)
        )
        return {"score": score, "rank": rank, "log_odds": log_odds, "problem": problem}


def learn_weights(
    cq: np.ndarray, y: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray:
    """Zero-sum discriminant weights, whose positive ones add up to 1.

    A ridge that fades as subjects accrue draws them towards 0 or, more firmly, towards ``start``.
    """
    n, k = cq.shape
    centre = np.eye(k) - 1 / k
    difference, residuals = class_moments(cq @ centre, y)
    covariance = residuals.T @ residuals / max(n - 2, 1)
    ridge = (np.trace(covariance) / k + 1e-9) * (k / 2 if start is None else 10) / n
    if start is not None:
        difference = difference + ridge * start * max(start @ difference, 0) / (
            start @ covariance @ start + 1e-9
        )
    weights = zero_sum_weights(covariance + ridge * np.eye(k), difference)
    return weights / max(weights[weights > 0].sum(), 1e-12)


def deal(y: np.ndarray, folds: int) -> np.ndarray:
    """A fold for each subject, dealt in turn within each class, whichever class is the target."""
    fold = np.empty(len(y), int)
    fold[np.argsort(y != y[0], kind="stable")] = np.arange(len(y)) % folds
    return fold


def fit_classifier(
    data: Measurements,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    start: np.ndarray | None = None,
) -> Classifier:
    """Fit to subjects without a problem. Without ``weights``, they are learned.

    Learned weights flatter their own subjects, so the classes are then described by held-out scores: leaving
    out one subject at a time, or a tenth above 60 subjects.
    """
    references = _references(data.cq, y)
    sound = ~(data.bounded & references).any(axis=1)
    cq, variance, y = data.cq[sound], data.variance[sound], y[sound]
    require(
        min(y.sum(), (~y).sum()) >= 2,
        "Too few subjects: a class has fewer than 2 with every reference detected.",
    )
    learned = weights is None
    weights = learn_weights(cq, y, start) if weights is None else weights
    score = held_out = cq @ weights
    centre, spread = _position(score, y)
    require(
        spread > 1e-9,
        "The score is the same for every subject of a class. Are these real measurements?",
    )
    if learned and len(weights) > 2:
        fold, held_out = deal(y, len(y) if len(y) <= 60 else 10), np.empty(len(y))
        for out in (fold == k for k in range(fold.max() + 1)):
            others = cq @ learn_weights(cq[~out], y[~out], start)
            middle, unit = _position(others[~out], y[~out])
            held_out[out] = centre + (others[out] - middle) * spread / max(unit, 1e-9)
    n = (int(y.sum()), int((~y).sum()))
    df, own = (
        np.array(n) - 1,
        np.array([held_out[side].var(ddof=1) for side in (y, ~y)]),
    )
    # Chance differences between the variances would rule the tails, so they count only beyond 2 standard errors.
    belief = max(
        0, 1 - 4 * np.sum(2 / df) / (np.diff(np.log(own + 1e-12))[0] ** 2 + 1e-12)
    )
    sd = np.sqrt(belief * own + (1 - belief) * np.average(own, weights=df))
    gap, full_gap = (
        values[y].mean() - values[~y].mean() for values in (held_out, score)
    )
    half = np.sign(full_gap) * max(np.sign(full_gap) * gap, 1e-6) / 2
    spreads = (float(sd[0]), float(sd[1]))
    classes = Bayes((centre + float(half), centre - float(half)), spreads, n)
    predictive = np.sqrt(np.maximum(own, sd**2) * (1 + 1 / np.array(n))).tolist()
    usual = replace(
        classes,
        mean=(float(score[y].mean()), float(score[~y].mean())),
        sd=tuple(predictive),
    )
    return Classifier(
        weights, classes, usual, float(np.mean(variance @ weights**2)), references
    )


def _position(score: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The midpoint of the class means, and the SD within classes."""
    target, versus = score[y], score[~y]
    squares = target.var() * len(target) + versus.var() * len(versus)
    return float(target.mean() + versus.mean()) / 2, float(
        np.sqrt(squares / max(len(y) - 2, 1))
    )


def _references(cq: np.ndarray, y: np.ndarray) -> np.ndarray:
    difference, residuals = class_moments(cq, y)
    t = np.abs(difference) / (residuals.std(axis=0) + 1e-9) * np.sqrt(len(y) * y.var())
    # With many subjects the least shift is significant, so a marker must also move a third as far as the best.
    marker = ((t > 2.5) & (np.abs(difference) > np.abs(difference).max() / 3)) | (
        t == t.max()
    )
    return ~marker & (np.median(cq, axis=0) < KNEE)


def cross_validate(
    data: Measurements,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    start: np.ndarray | None = None,
    prior: float = 0.5,
) -> pd.DataFrame:
    """Each subject's decision by a classifier fitted, weights and all, to the other nine tenths."""
    require(
        min(y.sum(), (~y).sum()) >= FEWEST,
        f"Too few subjects: each class needs at least {FEWEST}.",
    )
    fold, parts = deal(y, 10), []
    for out in (fold == k for k in range(fold.max() + 1)):
        parts.append(
            fit_classifier(data[~out], y[~out], weights, start).decide(data[out], prior)
        )
    order = np.argsort(np.argsort(fold, kind="stable"))
    columns = {
        name: np.concatenate([part[name] for part in parts])[order]
        for name in ("rank", "log_odds", "problem")
    }
    return pd.DataFrame({"target": y, **columns}, pd.Index(data.samples, dtype=object))
