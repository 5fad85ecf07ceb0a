"""The study of five selectors and four models, in plain scikit-learn.

This is the yardstick for speed and accuracy, and uses nothing of mirdx. It is written
as a careful user would: each selector is fitted once a fold and shared by the models,
and folds run in parallel.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

# These match the defaults of mirdx discover, so that both do the same work.
MOST_CORRELATION = 0.9
INNER_FOLDS = 5
LASSO_STRENGTHS = np.logspace(-1.3, 1, 20)
MODELS = {
    "logistic": LogisticRegression(max_iter=1000),
    "svm": SVC(kernel="linear"),
    "neural network": MLPClassifier(
        (7,), activation="logistic", solver="lbfgs", alpha=1.0, random_state=0
    ),
    "gradient boosting": GradientBoostingClassifier(random_state=0),
}
CHANCE_AUC = 0.5  # of a selector that keeps nothing


class Result(NamedTuple):
    """One pipeline in one fold."""

    selector: str
    model: str
    features: int
    auc: float


def pearson(X: np.ndarray) -> np.ndarray:
    correlation = np.abs(np.corrcoef(X, rowvar=False))
    kept: list[int] = []
    for column in range(X.shape[1]):
        if not (correlation[column, kept] > MOST_CORRELATION).any():
            kept.append(column)
    return np.array(kept)


def rfe(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = LogisticRegression(max_iter=1000)
    selector = RFECV(model, step=1, cv=INNER_FOLDS, scoring="roc_auc")
    return selector.fit(X, y).get_support(indices=True)


def lasso(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = LogisticRegressionCV(
        Cs=LASSO_STRENGTHS,
        l1_ratios=(1,),
        solver="liblinear",
        cv=INNER_FOLDS,
        scoring="roc_auc",
        random_state=0,
    )
    return np.flatnonzero(model.fit(X, y).coef_)


def select(X: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """The columns that each selector keeps."""
    kept = pearson(X)
    return {
        "pearson": kept,
        "rfe": rfe(X, y),
        "lasso": lasso(X, y),
        "pearson+rfe": kept[rfe(X[:, kept], y)],
        "pearson+lasso": kept[lasso(X[:, kept], y)],
    }


def scores(model: BaseEstimator, X: np.ndarray) -> np.ndarray:
    if isinstance(model, SVC):
        return model.decision_function(X)
    return model.predict_proba(X)[:, 1]


def one_fold(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray
) -> list[Result]:
    warnings.simplefilter("ignore")
    scaler = StandardScaler().fit(X[train])
    X_train = scaler.transform(X[train])
    X_test = scaler.transform(X[test])
    results = []
    for selector, columns in select(X_train, y[train]).items():
        for name, model in MODELS.items():
            auc = CHANCE_AUC
            if len(columns):
                fitted = clone(model).fit(X_train[:, columns], y[train])
                auc = roc_auc_score(y[test], scores(fitted, X_test[:, columns]))
            results.append(Result(selector, name, len(columns), auc))
    return results


def run(table: pd.DataFrame, folds: int, repeats: int, jobs: int) -> pd.DataFrame:
    """A :class:`Result` for each pipeline in each fold, as a table."""
    y = table.label.to_numpy()
    X = table.drop(columns="label").to_numpy(float)
    splitter = RepeatedStratifiedKFold(
        n_splits=folds, n_repeats=repeats, random_state=0
    )
    tasks = (delayed(one_fold)(X, y, *split) for split in splitter.split(X, y))
    return pd.DataFrame([result for fold in Parallel(jobs)(tasks) for result in fold])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "matrix", help='CSV: a row per sample, of its id, log values and a 0/1 "label"'
    )
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, help="save each fold's results as this CSV")
    options = parser.parse_args()
    table = pd.read_csv(options.matrix, index_col=0)

    start = time.perf_counter()
    results = run(table, options.folds, options.repeats, options.jobs)
    seconds = time.perf_counter() - start
    if options.out:
        results.to_csv(options.out, index=False)
    print(results.pivot_table("auc", "selector", "model").round(3))
    print(results.groupby("selector").features.median())
    print(f"{seconds:.1f} s")


if __name__ == "__main__":
    main()
