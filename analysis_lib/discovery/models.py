"""The classifiers, by name."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from .base import Classifier
from .kernels.boosting import grow_trees
from .kernels.network import train


class Network(Classifier):
    """One hidden layer of sigmoid units with log loss: scikit-learn's ``MLPClassifier`` with L-BFGS, compiled."""

    def __init__(
        self,
        units: int = 7,
        alpha: float = 1.0,
        iterations: int = 200,
        random_state: int = 0,
    ):
        self.units, self.alpha, self.iterations, self.random_state = (
            units,
            alpha,
            iterations,
            random_state,
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, target = self._training(X, y)
        data = np.ascontiguousarray(np.c_[np.ones(len(values)), values])
        inner = self.units * data.shape[1]
        reach = np.sqrt(
            2
            / np.repeat(
                [values.shape[1] + self.units, self.units + 1], [inner, self.units + 1]
            )
        )
        start = np.random.default_rng(self.random_state).uniform(-reach, reach)
        theta = train(
            start, data, target.astype(float), float(self.alpha), self.iterations
        )
        self.hidden_, self.output_ = (
            theta[:inner].reshape(self.units, -1),
            theta[inner:],
        )
        return self

    def _log_odds(self, values: np.ndarray) -> np.ndarray:
        return (
            expit(values @ self.hidden_[:, 1:].T + self.hidden_[:, 0])
            @ self.output_[:-1]
            + self.output_[-1]
        )


class Boosting(Classifier):
    """Gradient boosting with log loss: scikit-learn's ``GradientBoostingClassifier``, with ties broken by name."""

    def __init__(self, trees: int = 100, depth: int = 3, rate: float = 0.1):
        self.trees, self.depth, self.rate = trees, depth, rate

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, target = self._training(X, y)
        columns = np.ascontiguousarray(values.T)
        order = np.argsort(columns, axis=1, kind="stable").astype(np.uint32)
        self.start_ = float(logit(target.mean()))
        self.column_, self.cut_, self.leaf_ = grow_trees(
            np.sort(columns, axis=1),
            order,
            target.astype(float),
            self.start_,
            self.trees,
            self.depth,
            float(self.rate),
        )
        return self

    def _log_odds(self, values: np.ndarray) -> np.ndarray:
        tree, node = np.arange(self.trees), np.ones((len(values), self.trees), int)
        for _ in range(self.depth):
            node = 2 * node + (
                np.take_along_axis(values, self.column_[tree, node], 1)
                > self.cut_[tree, node]
            )
        return self.start_ + self.leaf_[tree, node - 2**self.depth].sum(axis=1)


TEAM_MODELS = ("logistic", "svm", "network", "boosting")
MODELS: dict[str, Callable[[], BaseEstimator]] = {
    "logistic": lambda: LogisticRegression(max_iter=1000),
    "svm": lambda: SVC(kernel="linear"),
    "network": Network,
    "boosting": Boosting,
}
