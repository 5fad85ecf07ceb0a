"""The zero-sum panel against other ways to pick as many assays, on the same folds of real cohorts.

Usage: python -m benchmarks.panels [MATRIX.csv ...], for further cohorts of log2 values with a 0/1 ``label``.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from abess import LogisticRegression as BestSubset
from joblib import Parallel, delayed
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis_lib import datasets
from analysis_lib.discovery import Cohort, CrossValidation, Panel, fit_fold, make_cohort
from analysis_lib.discovery.kernels.lasso import lasso_path
from analysis_lib.discovery.kernels.rfe import rfe_path
from analysis_lib.io import read_matrix
from analysis_lib.stats import auc

SIZES = (3, 5, 8)


def rival_choices(
    scaled: np.ndarray, y: np.ndarray
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Each rival's markers for each panel size; one place is kept for the reference."""
    path, eliminated = (
        lasso_path(scaled, y, np.geomspace(2 / len(y), 30, 120)),
        rfe_path(scaled, y)[0],
    )
    relevance, correlation = (
        np.nan_to_num(f_classif(scaled, y)[0]),
        np.abs(scaled.T @ scaled) / len(y),
    )
    mrmr = [relevance.argmax()]
    while len(mrmr) < max(SIZES):
        merit = relevance / np.maximum(correlation[mrmr].mean(axis=0), 1e-3)
        merit[mrmr] = -1
        mrmr.append(merit.argmax())
    for size in SIZES:
        enough = np.flatnonzero((path != 0).sum(axis=1) >= size - 1)
        yield (
            "lasso",
            size,
            np.argsort(-np.abs(path[enough[0] if len(enough) else -1]))[: size - 1],
        )
        yield "RFE", size, eliminated[: size - 1]
        yield "mRMR", size, np.array(mrmr[: size - 1])
        yield (
            "abess",
            size,
            np.flatnonzero(
                BestSubset(support_size=[size - 1]).fit(scaled, y.astype(int)).coef_
            ),
        )


def one_fold(
    name: str, cohort: Cohort, train: np.ndarray, test: np.ndarray
) -> list[tuple[str, str, int, float]]:
    fold, y = fit_fold(cohort, train, (), (), Panel(SIZES[0]), SIZES[1:]), cohort.y
    scores = fold.scores(cohort.logs.to_numpy()[test])
    rows = [
        (name, "zero-sum", size, auc(y[test], score))
        for size, score in zip(SIZES, scores.T, strict=True)
    ]
    logs = fold.preprocessor.logs(cohort.logs.to_numpy())
    centred = logs - logs.mean(axis=1, keepdims=True)

    def logistic(values: np.ndarray) -> float:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)).fit(
            values[train], y[train]
        )
        return auc(y[test], model.decision_function(values[test]))

    level = centred[train].mean(axis=0)
    reference = np.where(
        level >= np.median(level), centred[train].std(axis=0), np.inf
    ).argmin()
    others = np.delete(np.arange(logs.shape[1]), reference)
    relative = logs[:, others] - logs[:, [reference]]
    for view, values in (("centred", centred[:, others]), ("relative", relative)):
        for method, size, markers in rival_choices(
            StandardScaler().fit_transform(values[train]), y[train]
        ):
            rows.append(
                (name, f"{method} {view}", size, logistic(relative[:, markers]))
            )
    return [*rows, (name, "ridge on all", 0, logistic(centred))]


if __name__ == "__main__":
    names = [
        name for name, entry in datasets.MANIFEST.items() if "matrix" in entry["files"]
    ]
    cohorts = {
        name: replace(datasets.load_cohort(name), scale="counts", batch=None)
        for name in names
    }
    cohorts |= {
        Path(file).stem: make_cohort(read_matrix(file, scale="log"), "1")
        for file in sys.argv[1:]
    }
    tasks = [
        (name, c, *split)
        for name, c in cohorts.items()
        for split in CrossValidation().split(c.y, c.person)
    ]
    folds = Parallel(-1)(delayed(one_fold)(*task) for task in tasks)
    results = pd.DataFrame(
        [row for fold in folds for row in fold],
        columns=["cohort", "method", "assays", "auc"],
    )
    table = results.pivot_table("auc", "cohort", ["assays", "method"], sort=False)
    table.loc["mean"] = table.mean()
    for size in SIZES:
        means = table[size].loc[
            "mean"
        ]  # each rival keeps whichever of its two views did better
        best = means.groupby(means.index.str.split().str[0], sort=False).idxmax()
        print(
            f"\n{size} assays\n{table[size][best].join(table[0]).round(3).to_string()}"
        )
