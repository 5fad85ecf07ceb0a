import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import cohort
from pytest import approx
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis_lib import discovery as d
from analysis_lib import simulate
from analysis_lib.discovery.elias_models import ELIAS_MODELS
from analysis_lib.discovery.permutation import shuffled_labels
from benchmarks.honesty import planted

ONCE = d.CrossValidation(repeats=1)


def test_own_estimators_score_as_in_a_scikit_learn_pipeline():
    data, models = (
        cohort(markers=3),
        {"logistic": LogisticRegression(), "neighbours": KNeighborsClassifier()},
    )
    study = d.run_study(data, {"best": SelectKBest(k=4)}, models, jobs=1)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0)
    for name, model in models.items():
        pipeline = make_pipeline(StandardScaler(), SelectKBest(k=4), model)
        expected = cross_val_score(
            pipeline, data.values, data.y, cv=folds, scoring="roc_auc"
        ).mean()
        curve = study.roc(("best", name))
        assert (
            study.table.at["best", name]
            == approx(expected)
            == study.fold_aucs["best", name].mean()
        )
        assert np.trapezoid(curve.tpr, curve.fpr) == approx(expected, abs=0.005)
    assert list(study.results[["tp", "fn", "tn", "fp"]].sum(axis=1)) == [60, 60]


@pytest.mark.parametrize("scale", ["counts", "cq", "log"])
def test_a_held_out_fold_changes_nothing_that_was_fitted(scale):
    data = cohort(markers=3, batch=True, batch_shift=1)
    values = {
        "counts": simulate.counts(data.values),
        "cq": (38 - data.values).mask(data.values < 5, np.inf),
        "log": data.values,
    }[scale]
    data = replace(
        data,
        values=values.mask(np.random.default_rng(0).random(values.shape) < 0.02),
        scale=scale,
    )
    train, test = ONCE.split(data.y, data.person)[0]
    values, y = data.values.astype(float), data.y.copy()
    values.iloc[test[1:]], y[test] = (
        values.iloc[test[1:], ::-1].to_numpy() * 1.1,
        ~y[test],
    )
    changed = replace(data, values=values, y=y)
    selectors = "pearson+rfe,lasso,significance,fold-change,cfs"
    first, second = (
        d.fit_fold(one, train, selectors, panel=d.Panel()) for one in (data, changed)
    )
    assert pickle.dumps(first) == pickle.dumps(second)
    together = first.scores(data.logs.to_numpy()[test], data.batch[test])
    assert second.scores(changed.logs.to_numpy()[test], data.batch[test])[0] == approx(
        together[0], abs=1e-9
    )


def test_results_depend_on_neither_workers_nor_column_order():
    data = cohort(markers=3, batch=True)
    shuffled = replace(data, values=data.values.sample(frac=1, axis=1, random_state=0))
    first, second = (
        d.run_study(one, panel=d.Panel(), splitter=ONCE, jobs=jobs)
        for one, jobs in ((data, 1), (shuffled, 3))
    )
    assert first.results.equals(second.results) and first.subsets == second.subsets
    nulls = [
        d.permutation_test(data, permutations=59, splitter=ONCE, jobs=jobs).null
        for jobs in (1, 2)
    ]
    assert list(nulls[0]) == list(nulls[1])


def test_every_model_learns_a_strong_signal():
    study = d.run_study(
        cohort(100, 6, markers=3, effect=2),
        "all",
        [*d.MODELS, *ELIAS_MODELS],
        splitter=ONCE,
        jobs=1,
    )
    assert len(study.results) == 12 and study.results.auc.min() > 0.85


def test_the_quoted_auc_of_noise_is_chance():
    studies = [
        d.run_study(
            cohort(30, 100, seed=seed),
            "rfe,lasso,pearson",
            "network,boosting",
            panel=d.Panel(),
            splitter=ONCE,
        )
        for seed in range(40)
    ]
    # The mean of all pipelines has no bias, and shares each cohort's luck with the quoted AUC.
    quoted, mean, best = np.mean(
        [(s.corrected.auc, s.results.auc.mean(), s.results.auc.max()) for s in studies],
        axis=0,
    )
    assert (
        mean == approx(0.5, abs=0.04)
        and best - mean > 0.1
        and abs(quoted - mean) < (best - mean) / 3
    )
    assert np.mean([study.estimate().auc for study in studies]) == approx(0.5, abs=0.05)


def test_a_planted_signal_is_quoted_fairly():
    means = pd.DataFrame([planted(seed, 40) for seed in range(8)]).mean()
    assert (
        abs(means["best: bias"]) < 0.08
        and means["best: covered"] >= 0.85
        and means["panel: covered"] >= 0.85
    )


@pytest.mark.parametrize(
    "design",
    [{"per_person": 3}, {"batch": True, "batch_shift": 2, "confounding": 0.75}],
)
def test_the_permutation_test_keeps_its_rate(design):
    tests = [
        d.permutation_test(
            cohort(32, 12, seed=seed, **design),
            permutations=9,
            splitter=ONCE,
            seed=seed,
            jobs=1,
        )
        for seed in range(80)
    ]
    p = np.array([test.p_value for test in tests])
    assert (p <= 0.1).mean() <= 0.18 and p.mean() == approx(0.55, abs=0.1)


def test_the_permutation_tests_the_quoted_statistic():
    data = cohort(markers=4, batch=True)
    test = d.permutation_test(data, permutations=19)
    assert (
        test.auc == approx(d.run_study(data, (), (), panel=d.Panel()).estimate().auc)
        and test.p_value == 0.05
    )


def test_people_stay_together_in_folds_and_shuffles():
    data = cohort(20, per_person=3, batch=True, confounding=0.7)
    for splitter in (ONCE, d.Holdout()):
        assert all(
            not set(data.person[a]) & set(data.person[b])
            for a, b in splitter.split(data.y, data.person)
        )
    for y in shuffled_labels(data, 5, 0):
        assert (
            pd.Series(y).groupby(data.person).nunique().max() == 1
            and (y != data.y).any()
        )
        assert (
            pd.Series(y)
            .groupby(data.batch)
            .sum()
            .equals(pd.Series(data.y).groupby(data.batch).sum())
        )
    paired = replace(cohort(20, per_person=2), y=np.arange(40) % 2 == 0)
    assert all(
        (y[::2] != y[1::2]).all() and (y != paired.y).any()
        for y in shuffled_labels(paired, 5, 0)
    )


def test_batch_alone():
    assert d.batch_only_auc(cohort(100, batch=True, confounding=0.8)) == approx(
        0.8, abs=0.01
    )
