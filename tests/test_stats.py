import numpy as np
import pandas as pd
import pytest
from helpers import reference
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from analysis_lib import stats


def test_delong_matches_proc_with_ties():
    expected = reference("proc")["simulated_ties"]
    data = pd.DataFrame(expected["data"])
    scores = data[list(expected["scores"])]
    table = stats.delong(data.is_case, scores)
    for name, row in expected["scores"].items():
        assert list(table.loc[name]) == approx(
            [row["auc"], row["delong_variance"], *row["ci95"]]
        )
    for ours, row in zip(
        stats.compare_aucs(data.is_case, scores).itertuples(),
        expected["paired_delong"],
        strict=True,
    ):
        assert [ours.z, ours.p, ours.low, ours.high] == approx(
            [row["z"], row["p_two_sided"], *row["difference_ci95"]]
        )


def test_the_direction_is_never_chosen_on_held_out_data():
    assert stats.auc([0, 0, 1, 1], [0.6, 0.8, 0.2, 0.7]) == 0.25


@pytest.mark.parametrize("seed", range(10))
def test_every_auc_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(30) % 3 == 0
    score = rng.integers(0, 6, 30).astype(float)
    curve = stats.roc_curve(y, score)
    ours = [
        stats.auc(y, score),
        stats.auc_by_row(y, score[None])[0],
        np.trapezoid(curve.tpr, curve.fpr),
    ]
    assert ours == approx([roc_auc_score(y, score)] * 3)


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (7, 8), (40, 100), (9, 9)])
def test_wilson_matches_scipy(hits, n):
    assert stats.wilson(hits, n) == approx(
        tuple(binomtest(hits, n).proportion_ci(method="wilson")), abs=1e-12
    )


def test_the_score_interval_covers_and_survives_a_perfect_sample():
    rng = np.random.default_rng(0)
    y = np.arange(40) < 20
    intervals = [
        stats.auc_interval(stats.auc(y, rng.normal(size=40) + 1.812 * y), 20, 20)
        for _ in range(400)
    ]
    assert np.mean([low <= 0.9 <= high for low, high in intervals]) > 0.93
    assert stats.auc_interval(1.0, 10, 10)[0] < 0.9


def test_planned_sizes_give_the_wanted_intervals():
    plan = stats.subjects_needed(
        auc=0.85, sensitivity=0.8, margin=0.05, prevalence=0.25
    )
    assert plan.target.sensitivity == approx(1.96**2 * 0.8 * 0.2 / 0.05**2, rel=0.02)
    rng = np.random.default_rng(1)
    y = np.arange(plan.total.auc) < plan.target.auc
    spread = np.std(
        [stats.auc(y, rng.normal(size=len(y)) + 1.466 * y) for _ in range(500)]
    )
    assert 1.96 * spread == approx(0.05, rel=0.15)


def test_scorecard_reads_the_printed_precision():
    printed = {"a": "0.90", "b": "0.9", "c": "2.6e-11", "d": "<5e-4", "e": ">0.02"}
    table = pd.DataFrame(
        {
            "key": list(printed),
            "quantity": "",
            "printed": list(printed.values()),
            "note": "",
        }
    )
    card = stats.scorecard(
        table, {"a": 0.91, "b": 0.91, "c": 2.59e-11, "d": 5.1e-4, "e": 0.03}
    )
    assert list(card.agrees) == [False, True, True, False, True]
