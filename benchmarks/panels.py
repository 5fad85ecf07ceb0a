"""The zero-sum panel against other ways to pick as many assays, on real cohorts.

All methods get the same folds. A rival chooses one assay fewer, since it needs a
reference, and is scored by logistic regression. The zero-sum lasso needs no reference.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from abess import LogisticRegression as BestSubset
from joblib import Parallel, delayed
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis_lib import datasets
from analysis_lib.core import Scale
from analysis_lib.discovery import Cohort, CrossValidation, Panel, fit_fold, make_cohort
from analysis_lib.discovery.kernels.lasso import lasso_path
from analysis_lib.discovery.kernels.rfe import rfe_path
from analysis_lib.io import read_matrix
from analysis_lib.stats import auc

from . import zero_sum_lasso

SIZES = (3, 5, 8)
RIDGE = "ridge on all"
# The lasso's path starts where no feature has a weight, and takes steps so fine that
# features mostly enter one at a time.
LASSO_STEPS = 120
WEAKEST_PENALTY = 30
LEAST_REDUNDANCY = 1e-3  # keeps mRMR from dividing by 0


class Choice(NamedTuple):
    method: str
    assays: int
    markers: np.ndarray


class Result(NamedTuple):
    """One method in one fold. ``view`` is what a rival chose its markers on."""

    method: str
    view: str
    assays: int
    auc: float


def rival_choices(scaled: np.ndarray, y: np.ndarray) -> Iterator[Choice]:
    strengths = np.geomspace(2 / len(y), WEAKEST_PENALTY, LASSO_STEPS)
    path = lasso_path(scaled, y, strengths)
    by_rfe = rfe_path(scaled, y)[0]
    by_mrmr = mrmr(scaled, y, max(SIZES))
    by_t = np.argsort(-np.nan_to_num(f_classif(scaled, y)[0]))
    for size in SIZES:
        count = size - 1
        best_subset = BestSubset(support_size=[count]).fit(scaled, y.astype(int))
        yield Choice("lasso", size, heaviest_on_path(path, count))
        yield Choice("RFE", size, by_rfe[:count])
        yield Choice("mRMR", size, by_mrmr[:count])
        yield Choice("abess", size, np.flatnonzero(best_subset.coef_))
        yield Choice("top t", size, by_t[:count])


def zero_sum_lassos(
    centred: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray
) -> Iterator[Result]:
    """With an even penalty and one by SD; with its own weights, and refitted."""
    sd = centred[train].std(axis=0)
    for penalty, relative in (("even", np.ones_like(sd)), ("by SD", sd)):
        steps = zero_sum_lasso.path(centred[train], y[train], relative, max(SIZES) + 1)
        path = np.array(list(steps))
        for size in SIZES:
            small_enough = np.flatnonzero(np.count_nonzero(path, axis=1) <= size)
            own = centred[test] @ path[small_enough.max(initial=0)]
            members = centred[:, heaviest_on_path(path * relative, size)]
            ratios = members - members.mean(axis=1, keepdims=True)
            model = LogisticRegression(max_iter=2000).fit(ratios[train], y[train])
            refitted = model.decision_function(ratios[test])
            for weights, score in (("own", own), ("refitted", refitted)):
                view = f"{penalty}, {weights}"
                yield Result("zero-sum lasso", view, size, auc(y[test], score))


def heaviest_on_path(path: np.ndarray, count: int) -> np.ndarray:
    """The heaviest features, at the first step that has enough or else at the last."""
    has_enough = np.count_nonzero(path, axis=1) >= count
    weights = path[has_enough.argmax()] if has_enough.any() else path[-1]
    return np.argsort(-np.abs(weights))[:count]


def mrmr(scaled: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """Features in turn, by their F statistic over their correlation with the chosen."""
    f_statistic, _ = f_classif(scaled, y)
    relevance = np.nan_to_num(f_statistic)
    correlation = np.abs(scaled.T @ scaled) / len(y)
    chosen = [relevance.argmax()]
    while len(chosen) < count:
        redundancy = np.maximum(correlation[chosen].mean(axis=0), LEAST_REDUNDANCY)
        merit = relevance / redundancy
        merit[chosen] = -np.inf
        chosen.append(merit.argmax())
    return np.array(chosen)


def steadiest_abundant(centred: np.ndarray) -> int:
    """The feature that varies least, in the more abundant half."""
    level = centred.mean(axis=0)
    is_abundant = level >= np.median(level)
    return int(np.where(is_abundant, centred.std(axis=0), np.inf).argmin())


def one_fold(cohort: Cohort, train: np.ndarray, test: np.ndarray) -> list[Result]:
    y = cohort.y

    def logistic_auc(values: np.ndarray) -> float:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
        model.fit(values[train], y[train])
        return auc(y[test], model.decision_function(values[test]))

    fold = fit_fold(
        cohort, train, selectors=(), models=(), panel=Panel(SIZES[0]), sizes=SIZES[1:]
    )
    scores = fold.scores(cohort.logs.to_numpy()[test])
    results = [
        Result("panel", "", size, auc(y[test], score))
        for size, score in zip(SIZES, scores.T, strict=True)
    ]

    logs = fold.preprocessor.logs(cohort.logs.to_numpy())
    centred = logs - logs.mean(axis=1, keepdims=True)
    reference = steadiest_abundant(centred[train])
    others = np.delete(np.arange(logs.shape[1]), reference)
    relative = logs[:, others] - logs[:, [reference]]
    for view, values in (("centred", centred[:, others]), ("relative", relative)):
        scaled = StandardScaler().fit_transform(values[train])
        for choice in rival_choices(scaled, y[train]):
            found = logistic_auc(relative[:, choice.markers])
            results.append(Result(choice.method, view, choice.assays, found))
    results += zero_sum_lassos(centred, y, train, test)
    results.append(Result(RIDGE, "", 0, logistic_auc(centred)))
    return results


def mean_aucs(cohort: Cohort) -> pd.Series:
    """Over the folds, by the number of assays, the method and the view."""
    splits = CrossValidation().split(cohort.y, cohort.person)
    folds = Parallel(n_jobs=-1)(delayed(one_fold)(cohort, *split) for split in splits)
    results = pd.DataFrame([result for fold in folds for result in fold])
    return results.groupby(["assays", "method", "view"], sort=False).auc.mean()


def print_tables(cohorts: dict[str, Cohort]) -> None:
    table = pd.DataFrame({name: mean_aucs(cohort) for name, cohort in cohorts.items()})
    table["mean"] = table.mean(axis=1)
    ridge = table.loc[0]
    for size in SIZES:
        methods = table.loc[size]
        # Each rival keeps whichever of its two views did better.
        best = methods["mean"].groupby("method", sort=False).idxmax()
        shown = pd.concat([methods.loc[list(best)], ridge]).T
        print(f"\n{size} assays\n{shown.round(3).to_string()}")


def public_cohorts() -> dict[str, Cohort]:
    """Each as plain counts: without its batches or a filter of its own."""
    cohorts = {}
    for name, entry in datasets.MANIFEST.items():
        if "matrix" in entry["files"]:
            cohort = datasets.load_cohort(name)
            cohorts[name] = replace(
                cohort, scale=Scale.COUNTS, batch=None, share_of_every_batch=None
            )
    return cohorts


def cohorts_asked_for(description: str) -> dict[str, Cohort]:
    """The public cohorts, and the matrices that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "matrices",
        nargs="*",
        type=Path,
        help='further cohorts: CSV files of log2 values with a 0/1 "label"',
    )
    files = parser.parse_args().matrices
    cohorts = public_cohorts()
    for file in files:
        cohorts[file.stem] = make_cohort(read_matrix(file, scale="log"), "1")
    return cohorts


if __name__ == "__main__":
    print_tables(cohorts_asked_for(__doc__))
