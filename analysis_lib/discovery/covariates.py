"""Does the panel merely follow a covariate, and does it add to what they tell?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from ..core.covariate import as_numbers, stated
from ..errors import listing, option, require
from ..stats import ties
from .cohort import Cohort, for_workers
from .estimates import Bootstrap, Estimate
from .fold import PANEL, fit_fold
from .models import logistic
from .panel import Panel
from .results import Study
from .splits import Split, inner_splits
from .workers import run_tasks

FEW_CATEGORIES = 10  # more values, most of them numbers, are meant as numbers
MOST_CATEGORIES = 50  # more are names or notes, not a covariate
FEWEST_KNOWN = 3  # of each class: a stage, say, is known only for patients
QUANTILES = 100  # clinical values are often very skewed, so they enter as percentiles
INNER_FOLDS = 5
ALONE, TOGETHER, BY_CHANCE = range(3)  # the columns of scores that are compared


@dataclass(frozen=True)
class Covariates:
    """The panel set against what else is known of the subjects."""

    follows: pd.DataFrame  # how much of the score, within classes, each one explains
    alone: Estimate  # the AUC of the covariates
    with_panel: Estimate  # that of the covariates and the panel's score together
    gain: Estimate  # over the covariates, or over chance if they do worse


class _Explained(NamedTuple):
    share: float
    p: float


class _LinearFit(NamedTuple):
    squares: float  # of the residuals
    rank: int


def encode_covariates(cohort: Cohort, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Each covariate as columns of numbers: itself, or one per category.

    A missing value is NaN.
    """
    texts = [stated(cohort.samples, name) for name in names]
    for text in texts:
        for side, name in zip((cohort.y, ~cohort.y), cohort.classes, strict=True):
            require(
                (text[side] != "").sum() >= FEWEST_KNOWN,
                f'The covariate "{text.name}" is known for too few {name} samples to '
                f"compare the classes by. Leave it out of {option('covariates')}.",
            )
    return {str(text.name): _encoded(text) for text in texts}


def _encoded(text: pd.Series) -> np.ndarray:
    subject = f'The covariate "{text.name}"'
    is_blank = text == ""
    require(text[~is_blank].nunique() > 1, f"{subject} does not vary.")
    numbers = as_numbers(text)
    is_word = np.isnan(numbers) & ~is_blank.to_numpy()
    if not is_word.any():
        return numbers[:, None]
    mostly_numbers = is_word.sum() < (~is_blank).sum() / 2
    require(
        not mostly_numbers or text.nunique() <= FEW_CATEGORIES,
        f"{subject} is numeric, except for {listing(text[is_word].unique())}. "
        "Mend or blank those.",
    )
    require(
        text.nunique() <= MOST_CATEGORIES,
        f"{subject} has more than {MOST_CATEGORIES} categories.",
    )
    categories = pd.get_dummies(text.mask(is_blank), dtype=float)
    return categories.mask(is_blank, axis=0).to_numpy()


def compare_covariates(
    study: Study, panel: Panel, covariates: dict[str, np.ndarray], jobs: int = -1
) -> Covariates:
    """Fit the covariates without and with the panel's score, on the study's folds."""
    cohort = study.cohort
    known = np.hstack(list(covariates.values()))
    held_out = study.predictions(PANEL)
    light = for_workers(cohort)
    tasks = [
        (light, split, panel, known, held_out.score[held_out.split == i].to_numpy())
        for i, split in enumerate(study.splits)
    ]
    scores = run_tasks(
        _split_scores, tasks, jobs=jobs, threads=True, doing="weighing the covariates"
    )
    bootstrap = Bootstrap(cohort.y, cohort.person, cohort.batch, study.splits, scores)
    # Held-out scores of noise often fall below chance, which is no bar to beat.
    baseline = bootstrap.winner([ALONE, BY_CHANCE])
    by_sample = held_out.groupby("sample").score.mean()
    mean_score = by_sample.reindex(cohort.values.index).to_numpy()
    follows = [
        (name, *_explained(mean_score, values, cohort))
        for name, values in covariates.items()
    ]
    return Covariates(
        follows=pd.DataFrame(follows, columns=["covariate", "share of variance", "p"]),
        alone=bootstrap.estimate(ALONE),
        with_panel=bootstrap.estimate(TOGETHER),
        gain=bootstrap.gain([TOGETHER], over=baseline),
    )


def _split_scores(
    cohort: Cohort, split: Split, panel: Panel, known: np.ndarray, held_out: np.ndarray
) -> np.ndarray:
    """The test samples' scores by the covariates, with the panel too, and by chance."""
    score = _inner_scores(cohort, split.train, panel)
    score[split.test] = held_out
    alone = _logistic_scores(known, cohort.y, split)
    together = _logistic_scores(np.c_[known, ties.on_grid(score)], cohort.y, split)
    return np.c_[alone, together, np.zeros(len(alone))]


def _inner_scores(cohort: Cohort, train: np.ndarray, panel: Panel) -> np.ndarray:
    """Held-out scores for training samples too, as a panel flatters its own."""
    logs = cohort.logs.to_numpy()
    score = np.full(len(logs), np.nan)
    for inner in inner_splits(cohort.y[train], cohort.person[train], INNER_FOLDS):
        fold = fit_fold(cohort, train[inner.train], (), (), panel)
        rows = train[inner.test]
        score[rows] = fold.scores(logs[rows], cohort.batch_of(rows))[:, 0]
    return score


def _logistic_scores(values: np.ndarray, y: np.ndarray, split: Split) -> np.ndarray:
    model = make_pipeline(
        QuantileTransformer(n_quantiles=min(len(split.train), QUANTILES)),
        SimpleImputer(keep_empty_features=True),
        StandardScaler(),
        logistic(),
    )
    model.fit(values[split.train], y[split.train])
    return model.decision_function(values[split.test])


def _explained(score: np.ndarray, covariate: np.ndarray, cohort: Cohort) -> _Explained:
    """Partial R² and its F test, given the class, with a row per person and class."""
    table = pd.DataFrame(np.c_[score, np.ones(len(score)), cohort.y, covariate])
    table = table.dropna()
    who = [cohort.person[table.index], cohort.y[table.index]]
    rows = table.groupby(who).mean().to_numpy()
    by_class = _least_squares(rows[:, 1:3], rows[:, 0])
    by_both = _least_squares(rows[:, 1:], rows[:, 0])
    added = by_both.rank - by_class.rank
    freedom = len(rows) - by_both.rank
    if not (added and freedom and ties.exceeds(by_both.squares, 0)):
        return _Explained(np.nan, np.nan)
    share = max(1 - by_both.squares / by_class.squares, 0)
    f = (share / added) / ((1 - share) / freedom)
    return _Explained(share, fdtrc(added, freedom, f))


def _least_squares(design: np.ndarray, outcome: np.ndarray) -> _LinearFit:
    weights, _, rank, _ = np.linalg.lstsq(design, outcome)
    return _LinearFit(np.sum((outcome - design @ weights) ** 2), int(rank))
