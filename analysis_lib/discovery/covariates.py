"""Does the panel merely follow a covariate, and does it add to what the covariates already tell?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from ..core.numbers import parse_numbers
from ..core.sheet import column
from ..errors import listing, require
from .cohort import Cohort
from .estimates import Bootstrap, Estimate
from .fold import PANEL, fit_fold
from .panel import Panel
from .results import Study
from .splits import Split, inner_splits


@dataclass(frozen=True)
class Covariates:
    """``follows`` has the share of the panel score's variance within classes that each covariate explains."""

    follows: pd.DataFrame
    alone: Estimate
    with_panel: Estimate
    gain: Estimate


def encode_covariates(cohort: Cohort, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Each covariate as columns of numbers: itself, or one per category. NaN where it is missing."""
    encoded = {}
    for name in names:
        text = column(cohort.samples, name)
        numbers, bad = parse_numbers(text.to_numpy(), f'The column "{name}"')
        bad |= np.isinf(numbers)
        require(
            text[text != ""].nunique() > 1, f'The covariate "{name}" does not vary.'
        )
        if bad.any():
            few = bad.sum() < (text != "").sum() / 2 and text.nunique() > 10
            require(
                not few,
                f'The covariate "{name}" is numeric, except for {listing(text[bad].unique())}. Mend or blank those.',
            )
            require(
                text.nunique() <= 50,
                f'The covariate "{name}" has more than 50 categories.',
            )
            numbers = (
                pd.get_dummies(text.mask(text == ""), dtype=float)
                .mask(text == "", axis=0)
                .to_numpy()
            )
        encoded[str(text.name)] = numbers.reshape(len(text), -1)
    return encoded


def compare_covariates(
    study: Study, panel: Panel, covariates: dict[str, np.ndarray]
) -> Covariates:
    """Logistic models on the covariates, without and with the panel's score, on the study's folds."""
    cohort, y, known = (
        study.cohort,
        study.cohort.y,
        np.hstack(list(covariates.values())),
    )
    logs, held_out, scores = cohort.logs.to_numpy(), study.predictions(PANEL), []

    def fitted(values: np.ndarray, split: Split) -> np.ndarray:
        ranks = QuantileTransformer(
            n_quantiles=min(len(split[0]), 100)
        )  # clinical values are often very skewed
        steps = (
            ranks,
            SimpleImputer(keep_empty_features=True),
            StandardScaler(),
            LogisticRegression(max_iter=1000),
        )
        return (
            make_pipeline(*steps)
            .fit(values[split[0]], y[split[0]])
            .decision_function(values[split[1]])
            .round(10)
        )

    for i, (train, test) in enumerate(study.splits):
        # A panel flatters the samples it was fitted to, so the training samples get held-out scores too.
        score = np.full(len(y), np.nan)
        score[test] = held_out.score[held_out.split == i]
        for inner, out in inner_splits(y[train], cohort.person[train], 5):
            rows = train[out]
            score[rows] = fit_fold(cohort, train[inner], (), (), panel).scores(
                logs[rows], cohort.batch_of(rows)
            )[:, 0]
        scores.append(
            np.c_[
                fitted(known, (train, test)), fitted(np.c_[known, score], (train, test))
            ]
        )
    bootstrap = Bootstrap(y, cohort.person, cohort.batch, study.splits, scores)
    mean_score = (
        held_out.groupby("sample").score.mean().reindex(cohort.values.index).to_numpy()
    )
    follows = [
        (name, *_explained(mean_score, values, cohort))
        for name, values in covariates.items()
    ]
    table = pd.DataFrame(follows, columns=["covariate", "share of variance", "p"])
    return Covariates(
        table, bootstrap.estimate(0), bootstrap.estimate(1), bootstrap.gain([1], over=0)
    )


def _explained(
    score: np.ndarray, covariate: np.ndarray, cohort: Cohort
) -> tuple[float, float]:
    """Partial R² and its F test, given the class, with a row per person and class."""
    table = pd.DataFrame(
        np.c_[score, np.ones(len(score)), cohort.y, covariate]
    ).dropna()
    rows = (
        table.groupby([cohort.person[table.index], cohort.y[table.index]])
        .mean()
        .to_numpy()
    )
    fits = []
    for design in (rows[:, 1:3], rows[:, 1:]):
        weights, _, rank, _ = np.linalg.lstsq(design, rows[:, 0])
        fits.append((np.sum((rows[:, 0] - design @ weights) ** 2), rank))
    (before, few), (after, many) = fits
    if many in (few, len(rows)) or not after:
        return np.nan, np.nan
    return 1 - after / before, fdtrc(
        many - few,
        len(rows) - many,
        max(before / after - 1, 0) * (len(rows) - many) / (many - few),
    )
