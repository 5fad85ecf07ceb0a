"""The further models of Elias et al. 2017. Importing scikit-learn's ensembles takes time, so this loads on demand."""

from collections.abc import Callable

from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, SplineTransformer
from sklearn.tree import DecisionTreeClassifier

from .models import Boosting


def _sparse_logistic(l1_ratio: float) -> LogisticRegression:
    return LogisticRegression(
        l1_ratio=l1_ratio, solver="saga", tol=1e-3, max_iter=5000, random_state=0
    )


ELIAS_MODELS: dict[str, Callable[[], BaseEstimator]] = {
    "lda": LinearDiscriminantAnalysis,
    "naive-bayes": GaussianNB,
    "random-forest": lambda: RandomForestClassifier(100, random_state=0),
    "elastic-net": lambda: _sparse_logistic(0.5),
    # Piecewise-linear terms pruned by the lasso, in place of a search for hinges.
    "mars-approx": lambda: make_pipeline(
        SplineTransformer(4, degree=1, extrapolation="linear"), _sparse_logistic(1)
    ),
    # Ten full Newton steps of boosted stumps, in place of LogitBoost on an alternating tree.
    "lad-tree-approx": lambda: Boosting(trees=10, depth=1, rate=1),
    # A tree that may split on a logistic score as well as on single features.
    "functional-tree-approx": lambda: StackingClassifier(
        [("logistic", LogisticRegression(max_iter=1000))],
        DecisionTreeClassifier(min_samples_leaf=15, random_state=0),
        passthrough=True,
        cv=2,
    ),
    # Discretised features whose only parent is the class.
    "bayes-net-approx": lambda: make_pipeline(
        KBinsDiscretizer(4, encode="ordinal", strategy="uniform"),
        CategoricalNB(alpha=0.5, min_categories=4),
    ),
}
