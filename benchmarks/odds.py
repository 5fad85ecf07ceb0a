"""Do stated odds hold? Real errors over claimed errors (the sum of 1 - p), with learned weights, on simulated data."""

from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from analysis_lib.qpcr import Measurements, fit_classifier


def subjects(
    rng: np.random.Generator, n: int, mixing: np.ndarray, shift: np.ndarray
) -> tuple[Measurements, np.ndarray]:
    y = np.arange(2 * n) % 2 == 0
    cq = (
        24
        + rng.normal(size=(2 * n, len(shift))) @ mixing
        + np.outer(y, shift)
        + rng.normal(size=(2 * n, 1))
    )
    return Measurements.exact(pd.DataFrame(cq)), y


def overconfidence(
    assays: int, d_prime: float, n: int, studies: int = 300
) -> dict[str, float]:
    """Each study has its own covariance, scaled so that the best zero-sum score has this d'."""
    rng, stated, wrong = np.random.default_rng([assays, int(10 * d_prime), n]), [], []
    contrasts = np.eye(assays)[1:] - np.eye(assays)[0]
    for _ in range(studies):
        mixing, shift = (
            np.eye(assays) + rng.normal(0, 0.3, (assays, assays)),
            rng.normal(size=assays),
        )
        gap = contrasts @ shift
        shift *= d_prime / np.sqrt(
            gap @ np.linalg.solve(contrasts @ mixing.T @ mixing @ contrasts.T, gap)
        )
        classifier = fit_classifier(*subjects(rng, n, mixing, shift))
        fresh, y = subjects(rng, 500, mixing, shift)
        decided = classifier.decide(fresh)
        called = decided["problem"] == ""
        stated.append(1 / (1 + np.exp(-np.abs(decided["log_odds"][called]))))
        wrong.append(((decided["log_odds"] > 0) != y)[called])
    p, errors = np.concatenate(stated), np.concatenate(wrong)
    row = {"assays": assays, "d'": d_prime, "n a class": n}
    for level in (90, 99):
        sure = p >= level / 100
        row[f"share at {level} %"] = sure.mean()
        row[f"ratio at {level} %"] = (
            errors[sure].sum() / (1 - p[sure]).sum() if sure.any() else np.nan
        )
    return row


if __name__ == "__main__":
    grid = product((3, 5, 8), (1.5, 2.5, 3.5), (15, 30, 60, 100))
    print(
        pd.DataFrame(Parallel(-1)(delayed(overconfidence)(*case) for case in grid))
        .round(3)
        .to_string(index=False)
    )
