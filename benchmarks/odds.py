"""Do the stated odds hold? On simulated studies, with learned weights.

The figure of merit is the ratio of real errors to claimed errors, which are the sum
of 1 - p over the calls. Below 1 is cautious.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from analysis_lib.qpcr import Measurements, fit_classifier

ASSAYS = (3, 5, 8)
D_PRIMES = (1.5, 2.5, 3.5)
CLASS_SIZES = (15, 30, 60, 100)
LEVELS = (90, 99)  # stated probabilities, in per cent
FRESH_SUBJECTS = 500  # of each class, for each study
USUAL_CQ = 24  # far from any detection limit
CROSS_TALK = 0.3  # the SD of what one assay's variation adds to another's


@dataclass(frozen=True)
class Population:
    """Normal Cq values with the covariance ``mixing.T @ mixing``, and a class shift."""

    mixing: np.ndarray
    shift: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator, assays: int, d_prime: float) -> Self:
        """One in which the best zero-sum score has this d'."""
        identity = np.eye(assays)
        mixing = identity + rng.normal(0, CROSS_TALK, (assays, assays))
        shift = rng.normal(size=assays)
        contrasts = identity[1:] - identity[0]
        gap = contrasts @ shift
        covariance = contrasts @ mixing.T @ mixing @ contrasts.T
        best_d_prime = np.sqrt(gap @ np.linalg.solve(covariance, gap))
        return cls(mixing, shift * (d_prime / best_d_prime))

    def recruit(
        self, rng: np.random.Generator, n: int
    ) -> tuple[Measurements, np.ndarray]:
        """``n`` subjects of each class, and whether each is of the target class."""
        y = np.arange(2 * n) % 2 == 0
        variation = rng.normal(size=(2 * n, len(self.shift))) @ self.mixing
        amount = rng.normal(size=(2 * n, 1))
        cq = USUAL_CQ + variation + np.outer(y, self.shift) + amount
        return Measurements.exact(pd.DataFrame(cq)), y


def one_study(rng: np.random.Generator, population: Population, n: int) -> pd.DataFrame:
    """For each fresh subject who gets a call: its probability, and if it is wrong."""
    classifier = fit_classifier(*population.recruit(rng, n))
    fresh, y = population.recruit(rng, FRESH_SUBJECTS)
    decided = classifier.decide(fresh)
    stated = special.expit(decided.log_odds.abs())
    calls = pd.DataFrame({"stated": stated, "is_wrong": decided.is_target != y})
    return calls[decided.problem == ""]


def overconfidence(
    assays: int, d_prime: float, n: int, studies: int = 300
) -> dict[str, float]:
    """The share of calls at each level and their ratio, which is NaN without calls."""
    rng = np.random.default_rng([assays, int(10 * d_prime), n])
    calls = pd.concat(
        one_study(rng, Population.random(rng, assays, d_prime), n)
        for _ in range(studies)
    )
    row = {"assays": assays, "d'": d_prime, "n a class": n}
    for level in LEVELS:
        sure = calls[calls.stated >= level / 100]
        claimed = (1 - sure.stated).sum()
        real = sure.is_wrong.sum()
        row[f"share at {level} %"] = len(sure) / len(calls)
        row[f"ratio at {level} %"] = real / claimed if len(sure) else np.nan
    return row


def main() -> None:
    cases = product(ASSAYS, D_PRIMES, CLASS_SIZES)
    rows = Parallel(n_jobs=-1)(delayed(overconfidence)(*case) for case in cases)
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
