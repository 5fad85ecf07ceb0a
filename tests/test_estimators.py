import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import cohort
from pytest import approx
from scipy import stats as scipy_stats
from scipy.special import expit
from sklearn import feature_selection
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from analysis_lib import discovery as d
from analysis_lib.discovery.kernels.common import sigmoid
from analysis_lib.discovery.kernels.lasso import lasso_path
from analysis_lib.discovery.kernels.rfe import rfe_path
from analysis_lib.discovery.panel_search import PanelSearch

SELECTORS = [
    d.Pearson(),
    d.RFE(),
    d.Lasso(),
    d.Significance(),
    d.FoldChange(),
    d.CFS(),
    d.Panel(),
]
OTHERS = [
    d.Network(),
    d.Boosting(),
    d.ComBat(),
    d.LogTransform(),
    d.DetectionFilter(),
    d.SampleLevel(),
    d.Fixed(),
]


@pytest.mark.parametrize("estimator", SELECTORS + OTHERS, ids=repr)
def test_scikit_learn_conventions(estimator):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        check_estimator(estimator)


def test_the_sigmoid_matches_scipy():
    log_odds = np.linspace(-40, 40, 801)
    ours = [sigmoid(value) for value in log_odds]
    assert ours == approx(expit(log_odds), rel=1e-12, abs=0)
    assert sigmoid(np.inf) == 1


def problem(seed):
    """Wide or tall, with awkward columns. Every third is separable."""
    rng = np.random.default_rng(seed)
    n = rng.integers(16, 50)
    p = rng.integers(8, 70)
    y = np.arange(n) % 2 == 0
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    X[:, 0] += y * (12 if seed % 3 == 0 else 1)
    X[:, 3] = X[:, 0]
    X[:, 4] = -X[:, 1]
    X[:, 5] = 0
    X[:, 6] = X[:, 6].round()
    return scale(X), y


def originals(columns):
    """The columns of a problem, with each copy named as its original."""
    return [{3: 0, 4: 1}.get(j, j) for j in columns]


def converged_logistic():
    return LogisticRegression(solver="newton-cholesky", tol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_rfe_eliminates_as_converged_scikit_learn(seed):
    X, y = problem(seed)
    held_out = X[:5] + 0.1
    theirs = feature_selection.RFE(converged_logistic(), n_features_to_select=1)
    order, scores = rfe_path(X, y, held_out)
    assert originals(order) == originals(np.argsort(theirs.fit(X, y).ranking_))
    for size in (1, 4, X.shape[1]):
        kept = order[:size]
        model = converged_logistic().fit(X[:, kept], y)
        expected = model.decision_function(held_out[:, kept])
        assert scores[size - 1] == approx(expected, abs=5e-3)


def test_rfe_chooses_the_size_of_rfecv():
    data = cohort(60, 15, markers=3)
    X = scale(data.values)
    theirs = feature_selection.RFECV(converged_logistic(), scoring="roc_auc")
    theirs.fit(X, data.y)
    ours = d.RFE().fit(X, data.y)
    assert ours.auc_ == approx(theirs.cv_results_["mean_test_score"])
    assert list(ours.support_) == list(theirs.support_)


@pytest.mark.parametrize("seed", range(12))
def test_lasso_chooses_as_converged_scikit_learn(seed):
    X, y = problem(seed)
    strengths = np.array([0.05, 0.3, 2])
    model = LogisticRegression(
        l1_ratio=1, solver="saga", tol=1e-9, max_iter=10**6, random_state=0
    )
    for strength, ours in zip(strengths, lasso_path(X, y, strengths), strict=True):
        (theirs,) = model.set_params(C=strength).fit(X, y).coef_
        chosen = set(originals(np.flatnonzero(ours)))
        assert chosen == set(originals(np.flatnonzero(theirs)))
        assert X @ ours == approx(X @ theirs, abs=1e-3)
        assert not ours[[3, 4, 5]].any()


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_no_choice_depends_on_the_order_of_the_columns(selector):
    X, y = problem(3)
    table = pd.DataFrame(X).add_prefix("miR-")
    expected = set(clone(selector).fit(table, y).get_feature_names_out())
    assert expected
    for seed in range(3):
        shuffled = table.sample(frac=1, axis=1, random_state=seed)
        assert set(clone(selector).fit(shuffled, y).get_feature_names_out()) == expected


def test_pearson_across_its_blocks():
    rng = np.random.default_rng(0)
    families = rng.normal(size=(30, 40))
    X = families[:, rng.integers(0, 40, 600)] + rng.normal(0, 0.35, (30, 600))
    r = np.abs(np.corrcoef(X.T))
    kept = []
    for j in range(600):
        if not (r[j, kept] > 0.9).any():
            kept.append(j)
    assert list(d.Pearson().fit(X).get_support(indices=True)) == kept


def held_out_scores(model, data, n):
    """Train on the first n samples, and score the others."""
    X = data.values.to_numpy(np.float32)  # scikit-learn's trees round to this
    return model.fit(X[:n], data.y[:n]).decision_function(X[n:])


@pytest.mark.parametrize("seed", range(3))
def test_boosting_at_its_defaults_is_scikit_learn_s_where_no_splits_tie(seed):
    data = cohort(600, 1, markers=1, seed=seed)
    expected = held_out_scores(GradientBoostingClassifier(), data, 100)
    assert held_out_scores(d.Boosting(), data, 100) == approx(expected)


def test_shallow_boosting_is_scikit_learn_s_on_several_features():
    data = cohort(700, 6, markers=3)
    theirs = GradientBoostingClassifier(n_estimators=30, max_depth=1, random_state=0)
    expected = held_out_scores(theirs, data, 200)
    assert held_out_scores(d.Boosting(30, 1), data, 200) == approx(expected)


@pytest.mark.parametrize(
    ("n", "features", "effect"), [(100, 6, 1), (60, 6, 4), (30, 100, 1)]
)
def test_boosting_at_its_defaults_does_as_scikit_learn_where_splits_tie(
    n, features, effect
):
    gaps = []
    for seed in range(4):
        data = cohort(n + 1000, features, markers=3, effect=effect, seed=seed)
        ours = held_out_scores(d.Boosting(), data, n)
        theirs = held_out_scores(GradientBoostingClassifier(random_state=0), data, n)
        assert np.corrcoef(ours, theirs)[0, 1] > 0.95
        gaps.append(roc_auc_score(data.y[n:], ours) - roc_auc_score(data.y[n:], theirs))
    assert np.mean(gaps) == approx(0, abs=0.01)


def test_the_network_matches_scikit_learn():
    data = cohort(240, 6, markers=3)
    train, held_out = np.split(scale(data.values), 2)
    theirs = MLPClassifier(
        (7,),
        activation="logistic",
        solver="lbfgs",
        alpha=1.0,
        random_state=0,
        max_iter=2000,
        tol=1e-8,
    )
    expected = theirs.fit(train, data.y[:120]).predict_proba(held_out)
    ours = d.Network().fit(train, data.y[:120])
    assert ours.predict_proba(held_out) == approx(expected, abs=0.02)


def test_significance_is_a_t_test_at_a_false_discovery_rate():
    data = cohort(40, 60, markers=20)
    expected = scipy_stats.ttest_ind(data.values[data.y], data.values[~data.y]).pvalue
    ours = d.Significance().fit(data.values, data.y)
    assert ours.p_ == approx(expected)
    passes = scipy_stats.false_discovery_control(expected) < 0.05
    assert list(ours.support_) == list(passes)


def test_significance_of_features_that_are_constant_within_the_classes():
    y = np.arange(14) < 7
    X = np.c_[np.where(y, 0.7, 0.1), np.full(14, 0.1)]
    assert list(d.Significance().fit(X, y).support_) == [True, False]


def test_cfs_takes_the_markers_and_no_twin():
    data = cohort(200, 12, markers=2, effect=1.5)
    X = data.values.assign(twin=data.values["sim-miR-1"])
    chosen = d.CFS().fit(X, data.y).get_feature_names_out()
    assert list(chosen) == ["sim-miR-1", "sim-miR-2"]


def test_a_fold_change_must_hold_in_every_batch():
    ratios = np.log10([[1.3, 1.3, 0.7, 1.1], [1.3, 0.7, 0.7, 1.5]])
    logs = np.vstack([ratios, 0 * ratios])
    fitted = d.FoldChange().fit(logs, [1, 1, 0, 0], batch=list("abab"))
    assert list(fitted.support_) == [True, False, True, False]


@pytest.mark.parametrize("seed", range(5))
def test_the_panel_search_against_every_triple(seed):
    data = cohort(50, 14, markers=3, factors=0.6, seed=seed)
    search = PanelSearch(data.values.to_numpy(), data.y)

    def separation(members):
        contrasts = np.eye(14)[list(members[1:])] - np.eye(14)[members[0]]
        gap = contrasts @ search.difference
        return gap @ np.linalg.solve(contrasts @ search.covariance @ contrasts.T, gap)

    assert tuple(search.best(3)) == max(combinations(range(14), 3), key=separation)
    assert search.extended(np.array([[2, 7]]))[0, 9] == approx(separation((2, 7, 9)))


def test_a_panel_ignores_each_samples_level():
    data = cohort(markers=4)
    shifted = data.values.add(np.random.default_rng(0).normal(0, 5, 60), axis=0)
    panel = d.Panel().fit(data.values, data.y)
    assert panel.support_.sum() == 5
    assert d.Panel().fit(shifted, data.y).coef_ == approx(panel.coef_)
    expected = panel.decision_function(data.values)
    assert panel.decision_function(shifted) == approx(expected)


def test_a_panel_finds_a_noise_reducer_and_prefers_the_abundant():
    data = cohort(120, 100, markers=1, effect=3)
    X = data.values.to_numpy(copy=True)
    X[:, [0, 50]] += np.random.default_rng(0).normal(0, 3, (120, 1))
    assert list(PanelSearch(X, data.y).fit(2).members) == [0, 50]
    X[:, 60] = X[:, 50] + np.random.default_rng(1).normal(0, 0.1, 120)
    for scarce, other in ((50, 60), (60, 50)):
        search = PanelSearch(X, data.y, abundant=np.arange(100) != scarce)
        assert list(search.fit(2).members) == [0, other]
