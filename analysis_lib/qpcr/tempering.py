"""Holding stated odds to what the training subjects can vouch for."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from ..core.rule import CONFIDENT_ODDS
from .bayes import Bayes

FREE_SUBJECTS = 18  # up to odds of 19, every training subject speaks for a call
LEAST_D_PRIME = 1e-3  # keeps the formulas finite for a score that separates nothing
MACKAY = np.pi / 8  # the logistic curve averaged over a normal, as a wider logistic


@dataclass(frozen=True)
class Tempering:
    """A log likelihood ratio z is stated as z / √(base + growth z²), up to ``cap``."""

    base: float
    growth: float
    cap: float

    @classmethod
    def of(cls, classes: Bayes) -> Self:
        """The tempering for classes of this size and separation.

        The ratio's slope is lowered by one standard error, since the confident calls
        come from the studies that were lucky. It is then averaged over its sampling
        variance. Only the m training subjects expected beyond 90:10 speak for such
        calls, and they cannot vouch for odds above m + 1.
        """
        subjects = sum(classes.n)
        inverse_sizes = sum(1 / size for size in classes.n)
        d_prime = max(classes.d_prime, LEAST_D_PRIME)
        slope_variance = inverse_sizes / d_prime**2 + 2 / (subjects - 2)  # relative
        midpoint_variance = d_prime**2 * inverse_sizes / 4
        base = (1 + np.sqrt(slope_variance)) ** 2 + MACKAY * midpoint_variance
        beyond = subjects * ndtr(d_prime / 2 - np.log(CONFIDENT_ODDS) / d_prime)
        cap = np.log(max(beyond, min(subjects, FREE_SUBJECTS)) + 1)
        return cls(float(base), float(MACKAY * slope_variance), float(cap))

    def stated(self, ratio: np.ndarray) -> np.ndarray:
        tempered = ratio / np.sqrt(self.base + self.growth * ratio**2)
        return np.clip(tempered, -self.cap, self.cap)

    def needed(self, stated: float) -> float:
        """The ratio that is stated so; NaN if none is."""
        room = 1 - self.growth * stated**2
        if abs(stated) >= self.cap or room <= 0:
            return np.nan
        return stated * np.sqrt(self.base / room)
