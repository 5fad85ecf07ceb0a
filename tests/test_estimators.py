import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, cohort
from pytest import approx
from scipy import stats as scipy_stats
from sklearn import feature_selection
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from analysis_lib import datasets
from analysis_lib import discovery as d
from analysis_lib.discovery import explore
from analysis_lib.discovery.kernels.lasso import lasso_path
from analysis_lib.discovery.kernels.rfe import rfe_path
from analysis_lib.discovery.panel import PanelSearch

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


def problem(seed):
    """Wide or tall, with a copied, a mirrored, a constant and a tied column; every third is separable."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(16, 50), rng.integers(8, 70)
    y, X = np.arange(n) % 2 == 0, rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    X[:, 0] += y * (12 if seed % 3 == 0 else 1)
    X[:, 3], X[:, 4], X[:, 5], X[:, 6] = X[:, 0], -X[:, 1], 0, X[:, 6].round()
    return scale(X), y


def merged(columns):
    return [{3: 0, 4: 1}.get(j, j) for j in columns]


@pytest.mark.parametrize("seed", range(12))
def test_rfe_eliminates_as_converged_scikit_learn(seed):
    X, y = problem(seed)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    theirs = np.argsort(
        feature_selection.RFE(model, n_features_to_select=1).fit(X, y).ranking_
    )
    order, scores = rfe_path(X, y, X[:5] + 0.1)
    assert merged(order) == merged(theirs)
    for size in (1, 4, X.shape[1]):
        assert scores[size - 1] == approx(
            model.fit(X[:, order[:size]], y).decision_function(
                X[:5, order[:size]] + 0.1
            ),
            abs=5e-3,
        )


def test_rfe_chooses_the_size_of_rfecv():
    data = cohort(60, 15, markers=3)
    X, model = (
        scale(data.values),
        LogisticRegression(solver="newton-cholesky", tol=1e-12),
    )
    theirs, ours = (
        feature_selection.RFECV(model, scoring="roc_auc").fit(X, data.y),
        d.RFE().fit(X, data.y),
    )
    assert ours.auc_ == approx(theirs.cv_results_["mean_test_score"]) and list(
        ours.support_
    ) == list(theirs.support_)


@pytest.mark.parametrize("seed", range(12))
def test_lasso_chooses_as_converged_scikit_learn(seed):
    X, y = problem(seed)
    strengths = np.array([0.05, 0.3, 2])
    for strength, ours in zip(strengths, lasso_path(X, y, strengths), strict=True):
        model = LogisticRegression(
            C=strength,
            l1_ratio=1,
            solver="saga",
            tol=1e-9,
            max_iter=10**6,
            random_state=0,
        ).fit(X, y)
        assert set(merged(np.flatnonzero(ours))) == set(
            merged(np.flatnonzero(model.coef_))
        )
        assert X @ ours == approx(X @ model.coef_[0], abs=1e-3)
        assert not ours[[3, 4, 5]].any()


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_no_choice_depends_on_the_order_of_the_columns(selector):
    X, y = problem(3)
    table = pd.DataFrame(X).add_prefix("miR-")
    chosen = [
        set(
            clone(selector)
            .fit(table.sample(frac=1, axis=1, random_state=i), y)
            .get_feature_names_out()
        )
        for i in range(3)
    ]
    assert chosen[0] and chosen[0] == chosen[1] == chosen[2]


def test_pearson_across_its_blocks():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 40))[:, rng.integers(0, 40, 600)] + rng.normal(
        0, 0.35, (30, 600)
    )
    r, kept = np.abs(np.corrcoef(X.T)), []
    for j in range(600):
        if not (r[j, kept] > 0.9).any():
            kept.append(j)
    assert list(d.Pearson().fit(X).get_support(indices=True)) == kept


def test_boosting_matches_scikit_learn():
    data = cohort(200, 6, markers=3)
    ours, theirs = (
        d.Boosting(30, 2),
        GradientBoostingClassifier(n_estimators=30, max_depth=2, random_state=0),
    )
    assert ours.fit(data.values, data.y).decision_function(data.values) == approx(
        theirs.fit(data.values, data.y).decision_function(data.values)
    )


def test_the_network_matches_scikit_learn():
    data = cohort(120, 6, markers=3)
    X, theirs = (
        scale(data.values),
        MLPClassifier(
            (7,),
            activation="logistic",
            solver="lbfgs",
            alpha=1.0,
            random_state=0,
            max_iter=2000,
            tol=1e-8,
        ),
    )
    assert d.Network().fit(X, data.y).predict_proba(X) == approx(
        theirs.fit(X, data.y).predict_proba(X), abs=0.02
    )


def test_elias_selectors():
    data = cohort(200, 12, markers=2, effect=1.5)
    X, y = data.values.assign(twin=data.values["sim-miR-1"]), data.y
    assert d.Significance().fit(X, y).p_ == approx(
        scipy_stats.ttest_ind(X[y], X[~y]).pvalue
    )
    assert list(d.CFS().fit(X, y).get_feature_names_out()) == ["sim-miR-1", "sim-miR-2"]
    ratios = np.log10([[1.3, 1.3, 0.7, 1.1], [1.3, 0.7, 0.7, 1.5]])
    logs = np.vstack([ratios, 0 * ratios])
    assert list(
        d.FoldChange().fit(logs, [1, 1, 0, 0], batch=list("abab")).support_
    ) == [True, False, True, False]


@pytest.mark.parametrize("seed", range(5))
def test_the_panel_search_against_every_triple(seed):
    data = cohort(50, 14, markers=3, factors=0.6, seed=seed)
    search = PanelSearch(data.values.to_numpy(), data.y)

    def separation(members):
        contrasts = np.eye(14)[list(members[1:])] - np.eye(14)[members[0]]
        gap = contrasts @ search.difference
        return gap @ np.linalg.solve(contrasts @ search.covariance @ contrasts.T, gap)

    assert tuple(search.best(3)) == max(combinations(range(14), 3), key=separation)
    assert search.extended(np.array([[2, 7]]))[0, 9] == approx(
        separation((2, 7, 9)), rel=1e-5
    )


def test_a_panel_ignores_each_samples_level():
    data = cohort(markers=4)
    shifted = data.values.add(np.random.default_rng(0).normal(0, 5, 60), axis=0)
    first, second = (d.Panel().fit(X, data.y) for X in (data.values, shifted))
    assert first.support_.sum() == 5 and first.coef_ == approx(second.coef_)
    assert first.decision_function(shifted) == approx(
        first.decision_function(data.values)
    )


def test_a_panel_finds_a_noise_reducer_and_prefers_the_abundant():
    data = cohort(120, 100, markers=1, effect=3)
    X = data.values.to_numpy(copy=True)
    X[:, [0, 50]] += np.random.default_rng(0).normal(0, 3, (120, 1))
    assert list(PanelSearch(X, data.y).fit(2)[0]) == [0, 50]
    X[:, 60] = X[:, 50] + np.random.default_rng(1).normal(0, 0.1, 120)
    for scarce, other in ((50, 60), (60, 50)):
        assert list(PanelSearch(X, data.y, np.arange(100) != scarce).fit(2)[0]) == [
            0,
            other,
        ]


@pytest.mark.parametrize("name", ["parametric", "covariate", "ref_batch_A"])
def test_combat_matches_sva(name):
    data, expected = (
        pd.read_csv(FIXTURES / f"reference/combat/{file}.csv", index_col=0)
        for file in ("input", name)
    )
    covariate = data.covariate if name == "covariate" else None
    ours = d.ComBat("A" if "ref" in name else None).fit_transform(
        data.iloc[:, 2:], batch=data.batch, covariates=covariate
    )
    assert ours == approx(expected.to_numpy(), abs=1e-4)


def test_combat_names_a_feature_that_is_constant_in_a_batch():
    X = pd.DataFrame(
        np.random.default_rng(0).normal(25, 1, (6, 3)), columns=list("abc")
    ).assign(flat=[40, 40, 40, 31, 32, 33])
    combat = d.ComBat().fit(X, batch=list("xxxyyy"))
    assert (
        list(combat.unadjusted_) == ["flat"]
        and np.isfinite(combat.transform(X, list("xxxyyy"))).all()
    )
    assert combat.transform(X, ["new"] * 6) == approx(X.to_numpy())


@pytest.mark.dataset("elias2017")
def test_the_filter_and_combat_give_the_authors_table():
    elias, (theirs, _) = (
        datasets.load_cohort("elias2017"),
        datasets.load_clinical("elias2017"),
    )
    raw = explore.filtered_logs(elias, adjusted=False)
    assert set(raw) == set(theirs) and raw.shape == (179, 192)
    for covariates, distance in ((None, 0.0058), (elias.y, 0.0011)):
        ours = d.ComBat().fit_transform(raw, batch=elias.batch, covariates=covariates)
        assert np.sqrt(np.mean((ours - theirs[raw.columns].to_numpy()) ** 2)) == approx(
            distance, abs=5e-5
        )
