"""The Bayes classifier of Ricci et al. 2015: two normal classes on one score (their Eqs. 1 to 7)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit, ndtr, stdtr

from ..errors import require

ODDS = {
    "10:90": -np.log(9),
    "50:50": 0.0,
    "90:10": np.log(9),
}  # for the target class, as log-odds


@dataclass(frozen=True)
class Bayes:
    """``mean``, ``sd`` and ``n`` are pairs: the target class, then the versus class."""

    mean: tuple[float, float]
    sd: tuple[float, float]
    n: tuple[int, int]
    prior: float = 0.5

    def __post_init__(self) -> None:
        require(
            0 < self.prior < 1,
            f"The prior or prevalence must lie between 0 and 1, not {self.prior}.",
        )
        require(min(self.n) >= 2, "Each class needs at least 2 subjects.")
        require(min(self.sd) > 0, "The score does not vary within a class.")

    @classmethod
    def fit(cls, score: ArrayLike, y: ArrayLike, prior: float = 0.5) -> Self:
        values, target = np.asarray(score, float), np.asarray(y, bool)
        a, b = values[target], values[~target]
        require(min(len(a), len(b)) >= 2, "Each class needs at least 2 subjects.")
        return cls(
            (float(a.mean()), float(b.mean())),
            (float(a.std(ddof=1)), float(b.std(ddof=1))),
            (len(a), len(b)),
            prior,
        )

    @property
    def direction(self) -> int:
        """1 if the target class scores higher, else -1."""
        return 1 if self.mean[0] >= self.mean[1] else -1

    @property
    def d_prime(self) -> float:
        return abs(self.mean[0] - self.mean[1]) / float(
            np.sqrt(np.mean(np.square(self.sd)))
        )

    def _quadratic(
        self, extra: ArrayLike = 0.0
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """η, β and γ of Eq. 6, with the prior in γ, for a score measured from the midpoint."""
        half, (target, versus) = (
            (self.mean[0] - self.mean[1]) / 2,
            (sd**2 + np.asarray(extra) for sd in self.sd),
        )
        eta = 1 / target - 1 / versus
        return (
            eta,
            half / target + half / versus,
            half**2 * eta + np.log(target / versus) - 2 * logit(self.prior),
        )

    def log_odds(
        self, score: ArrayLike, extra: ArrayLike = 0.0, *, monotone: bool = True
    ) -> np.ndarray:
        """Eq. 7, with ``extra`` added to both variances.

        With unequal variances the parabola turns round in one tail. ``monotone`` holds it at its vertex there.
        """
        eta, beta, gamma = self._quadratic(extra)
        y = np.asarray(score, float) - np.mean(self.mean)
        if monotone:
            turned = self.direction * (beta - eta * y) < 0
            y = np.where(turned, beta / np.where(eta == 0, 1, eta), y)
        return -(eta * y * y - 2 * beta * y + gamma) / 2

    def threshold(self, log_odds: float = 0.0) -> tuple[float, float]:
        """The root of Eq. 5 at which the odds rise towards the target class, and its propagated error.

        Both are NaN where those odds are never crossed.
        """
        eta, beta, gamma = self._quadratic()
        gamma = gamma + 2 * log_odds
        if not (discriminant := beta**2 - eta * gamma) > 0:
            return np.nan, np.nan
        slope = self.direction * np.sqrt(discriminant)
        root = gamma / (beta + slope) + np.mean(
            self.mean
        )  # this form stays exact as η goes to 0
        z = (root - np.array(self.mean)) / self.sd
        return float(root), self._error(
            z / self.sd / slope, (z * z - 1) / self.sd / slope
        )

    def _error(self, by_mean: np.ndarray, by_sd: np.ndarray) -> float:
        """Propagate the errors σ/√n of the means and σ/√(2(n - 1)) of the SDs."""
        variance, n = np.square(self.sd), np.array(self.n)
        return float(
            np.sqrt(
                np.sum(by_mean**2 * variance / n + by_sd**2 * variance / (2 * (n - 1)))
            )
        )

    @property
    def thresholds(self) -> pd.DataFrame:
        """The thresholds for odds of 10:90, 50:50 and 90:10."""
        rows = {name: self.threshold(level) for name, level in ODDS.items()}
        return pd.DataFrame.from_dict(
            rows, orient="index", columns=["threshold", "error"]
        )

    @property
    def predicted_accuracy(self) -> tuple[float, float]:
        """Eqs. 3 and 4 at the best threshold, and the error. At a maximum, the threshold's own error drops out."""
        threshold, priors = self.threshold()[0], np.array([self.prior, 1 - self.prior])
        if np.isnan(threshold):
            return float(priors.max()), 0.0
        z = (
            self.direction
            * np.array([1, -1])
            * (np.array(self.mean) - threshold)
            / self.sd
        )
        by_mean = priors * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / self.sd
        return float(priors @ ndtr(z)), self._error(by_mean, by_mean * z)

    def zone(self, score: ArrayLike) -> np.ndarray:
        """0: versus at 90:10 or more; 1: versus; 2: target; 3: target at 90:10 or more."""
        return np.digitize(self.log_odds(score), list(ODDS.values()))

    def tail(self, score: ArrayLike, extra: ArrayLike = 0.0) -> np.ndarray:
        """The one-tailed Student probability of a score further from each class mean; a row per class."""
        distance = [np.abs(np.asarray(score, float) - mean) for mean in self.mean]
        spread = [np.sqrt(sd**2 + np.asarray(extra)) for sd in self.sd]
        return stdtr(
            np.array(self.n)[:, None] - 1,
            -np.array(
                [np.atleast_1d(d / s) for d, s in zip(distance, spread, strict=True)]
            ),
        )
