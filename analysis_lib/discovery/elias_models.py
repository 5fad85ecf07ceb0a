"""The further models of Elias et al. 2017.

Importing scikit-learn's ensembles takes time, so this module is loaded on demand. Four
of the models have no equal in scikit-learn; those are marked ``approx``.
"""

from collections.abc import Callable
from functools import partial

from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, SplineTransformer
from sklearn.tree import DecisionTreeClassifier

from .models import Boosting, logistic


def _sparse_logistic(l1_ratio: float) -> BaseEstimator:
    return LogisticRegression(
        l1_ratio=l1_ratio, solver="saga", tol=1e-3, max_iter=5000, random_state=0
    )


def _mars() -> BaseEstimator:
    """Piecewise-linear terms pruned by the lasso, in place of a search for hinges."""
    terms = SplineTransformer(n_knots=4, degree=1, extrapolation="linear")
    return make_pipeline(terms, _sparse_logistic(l1_ratio=1))


def _lad_tree() -> BaseEstimator:
    """Full Newton steps of stumps, in place of LogitBoost on an alternating tree."""
    return Boosting(trees=10, depth=1, rate=1)


def _functional_tree() -> BaseEstimator:
    """A tree that may split on a logistic score as well as on single features."""
    tree = DecisionTreeClassifier(min_samples_leaf=15, random_state=0)
    return StackingClassifier([("logistic", logistic())], tree, passthrough=True, cv=2)


def _bayes_net() -> BaseEstimator:
    """Discretised features whose only parent is the class."""
    bins = KBinsDiscretizer(n_bins=4, encode="ordinal", strategy="uniform")
    return make_pipeline(bins, CategoricalNB(alpha=0.5, min_categories=bins.n_bins))


ELIAS_MODELS: dict[str, Callable[[], BaseEstimator]] = {
    "lda": LinearDiscriminantAnalysis,
    "naive-bayes": GaussianNB,
    "random-forest": partial(RandomForestClassifier, random_state=0),
    "elastic-net": partial(_sparse_logistic, l1_ratio=0.5),
    "mars-approx": _mars,
    "lad-tree-approx": _lad_tree,
    "functional-tree-approx": _functional_tree,
    "bayes-net-approx": _bayes_net,
}
