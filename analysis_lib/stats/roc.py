"""ROC curves, AUC and rates with their 95 % intervals. A higher score always means the target class."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from ..errors import require

Z95 = float(ndtri(0.975))


def _split(y: ArrayLike, score: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    target, values = np.asarray(y, bool), np.asarray(score, float)
    require(target.any() and not target.all(), "An AUC needs samples of both classes.")
    require(not np.isnan(values).any(), "An AUC needs a score for every sample.")
    return values[target], values[~target]


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    return (
        others.searchsorted(values, "left") + others.searchsorted(values, "right")
    ) / (2 * len(others))


def auc(y: ArrayLike, score: ArrayLike) -> float:
    """P(a target sample outscores a versus sample), with ties as half. The direction is never flipped."""
    return float(_share_below(*_split(y, score)).mean())


def auc_by_row(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The AUC of each row of ``scores``, for scoring a whole path at once."""
    versus = scores[:, ~y]
    return 0.5 + sum(
        np.sign(one[:, None] - versus).mean(axis=1) for one in scores[:, y].T
    ) / (2 * y.sum())


def roc_curve(y: ArrayLike, score: ArrayLike) -> pd.DataFrame:
    """The corners of the ROC curve, from (0, 0) to (1, 1), calling ``score >= threshold`` positive."""
    target, versus = _split(y, score)
    cuts = np.r_[np.inf, np.unique(np.r_[target, versus])[::-1]]
    tpr, fpr = (
        1 - np.sort(side).searchsorted(cuts) / len(side) for side in (target, versus)
    )
    return pd.DataFrame({"threshold": cuts, "fpr": fpr, "tpr": tpr})


def _delong_covariance(y: ArrayLike, scores: pd.DataFrame) -> np.ndarray:
    sides = [_split(y, scores[name]) for name in scores]
    of_target = np.array([_share_below(target, versus) for target, versus in sides])
    of_versus = np.array([_share_below(versus, target) for target, versus in sides])
    return np.atleast_2d(
        np.cov(of_target) / of_target.shape[1] + np.cov(of_versus) / of_versus.shape[1]
    )


def delong(y: ArrayLike, scores: pd.DataFrame) -> pd.DataFrame:
    """The AUC of each column, with the variance and interval of DeLong et al. (1988)."""
    area = np.array([auc(y, scores[name]) for name in scores])
    variance = np.diag(_delong_covariance(y, scores))
    low, high = (
        np.clip(area + side * Z95 * np.sqrt(variance), 0, 1) for side in (-1, 1)
    )
    return pd.DataFrame(
        {"auc": area, "variance": variance, "low": low, "high": high},
        index=scores.columns,
    )


def compare_aucs(y: ArrayLike, scores: pd.DataFrame) -> pd.DataFrame:
    """DeLong's paired, two-sided test for every pair of columns."""
    covariance, rows = _delong_covariance(y, scores), []
    for (i, first), (j, second) in combinations(enumerate(scores), 2):
        difference = auc(y, scores[first]) - auc(y, scores[second])
        error = np.sqrt(
            max(covariance[i, i] + covariance[j, j] - 2 * covariance[i, j], 0)
        )
        z = difference / error if error else np.nan
        rows.append(
            (
                first,
                second,
                difference,
                difference - Z95 * error,
                difference + Z95 * error,
                z,
            )
        )
    table = pd.DataFrame(
        rows, columns=["first", "second", "difference", "low", "high", "z"]
    )
    return table.assign(p=2 * ndtr(-table.z.abs()))


def auc_interval(area: float, n_target: float, n_versus: float) -> tuple[float, float]:
    """Newcombe's (2006) score interval. Unlike DeLong's, it keeps a width when the sample AUC is 1."""
    true = np.linspace(0, 1, 10001)
    spread = 1 + ((n_target + n_versus) / 2 - 1) * (
        (1 - true) / (2 - true) + true / (1 + true)
    )
    variance = true * (1 - true) * spread / (n_target * n_versus)
    inside = np.r_[area, true[(true - area) ** 2 <= Z95**2 * variance]]
    return float(inside.min()), float(inside.max())


def wilson(hits: float, n: float) -> tuple[float, float]:
    """Wilson's score interval for a proportion."""
    centre = (hits + Z95**2 / 2) / (n + Z95**2)
    half = (
        Z95 * np.sqrt((hits * (n - hits) / n if n else 0) + Z95**2 / 4) / (n + Z95**2)
    )
    return max(float(centre - half), 0.0), min(float(centre + half), 1.0)


def confusion(y: ArrayLike, called: ArrayLike) -> pd.DataFrame:
    """Sensitivity, specificity and accuracy, with the counts of the confusion matrix and Wilson intervals."""
    target = np.asarray(y, bool)
    right = target == np.asarray(called, bool)
    rows = {
        name: (
            hit.sum(),
            (~hit).sum(),
            hit.mean() if len(hit) else np.nan,
            *wilson(hit.sum(), len(hit)),
        )
        for name, hit in {
            "sensitivity": right[target],
            "specificity": right[~target],
            "accuracy": right,
        }.items()
    }
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=["right", "wrong", "rate", "low", "high"]
    )


def predictive_values(
    sensitivity: float, specificity: float, prevalence: ArrayLike
) -> pd.DataFrame:
    """How often a positive (``ppv``) and a negative (``npv``) call is right, at each prevalence."""
    ill = pd.Series(np.atleast_1d(prevalence), dtype=float)
    found, cleared = sensitivity * ill, specificity * (1 - ill)
    ppv, npv = (
        found / (found + (1 - specificity) * (1 - ill)),
        cleared / (cleared + (1 - sensitivity) * ill),
    )
    return pd.DataFrame({"prevalence": ill, "ppv": ppv, "npv": npv})
