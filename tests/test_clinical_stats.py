"""Cut-offs, likelihood ratios, logistic fits and calibration, against R."""

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, reference
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.stats import binom, chi2

from analysis_lib import stats
from analysis_lib.stats.cutoffs import fewest_for_share

FOLDER = FIXTURES / "reference" / "clinical"
R = reference("clinical/clinical")
PEOPLE = pd.read_csv(FOLDER / "clinical_in.csv")
Y = PEOPLE.label == 1


def like_r(expected):
    return approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("youden", {}),
        ("specificity_at_least_0.9", {"specificity": 0.9}),
        ("sensitivity_at_least_0.95", {"sensitivity": 0.95}),
    ],
)
def test_cutoffs_and_their_figures_match_proc(name, asked):
    expected = R["cutoffs"][name]
    cutoff = stats.best_cutoff(Y, PEOPLE.score, **asked)
    assert cutoff == like_r(expected["threshold"])
    found = stats.call_accuracy(Y, PEOPLE.score > cutoff).estimate
    for measure in ("sensitivity", "specificity", "lr_positive", "lr_negative"):
        assert found[measure] == like_r(expected[measure])
    assert found.ppv == approx(expected["tp"] / (expected["tp"] + expected["fp"]))
    assert found.npv == approx(expected["tn"] / (expected["tn"] + expected["fn"]))


def test_the_roc_curve_matches_proc():
    expected = pd.read_csv(FOLDER / "clinical_roc.csv")[::-1]
    curve = stats.roc_curve(Y, PEOPLE.score)
    assert curve.tpr.to_numpy() == approx(expected.sensitivity.to_numpy(), abs=1e-6)
    assert 1 - curve.fpr.to_numpy() == approx(expected.specificity.to_numpy(), abs=1e-6)


@pytest.mark.parametrize("draw", ["standard_normal", "standard_cauchy", "lognormal"])
def test_a_limit_covers_its_share_of_new_values_whatever_their_shape(draw):
    values = getattr(np.random.default_rng(0), draw)(size=(2000, 60))
    covered = [(row[30:] < stats.limit_for_share(row[:30], 0.9)) for row in values]
    assert np.mean(covered) == approx(0.9, abs=0.006)


@pytest.mark.parametrize(("share", "fewest"), [(0.9, 9), (0.95, 19), (0.99, 99)])
def test_a_limit_needs_enough_people(share, fewest):
    assert fewest_for_share(share) == fewest
    assert stats.limit_for_share(np.arange(fewest), share) == approx(fewest - 1)
    assert stats.limit_for_share(np.arange(fewest - 1), share) == np.inf


def test_a_limit_counts_people_and_lies_above_ties():
    thrice = np.repeat(np.arange(8), 3)
    assert stats.limit_for_share(thrice, 0.9, np.full(24, 1 / 3)) == np.inf
    assert stats.limit_for_share(np.full(30, 35.0), 0.9) > 35


def pearson_at_the_likeliest_shares(ratio, hits, sizes):
    def shares(other):
        return np.array([ratio * other, other])

    other = minimize_scalar(
        lambda other: -binom.logpmf(hits, sizes, shares(other)).sum(),
        bounds=(0, min(1, 1 / ratio)),
        options={"xatol": 1e-12},
    ).x
    expected = sizes * shares(other)
    return np.sum((hits - expected) ** 2 / (expected * (1 - shares(other))))


@pytest.mark.parametrize("hits", [(36, 16), (30, 0), (0, 5), (39, 79)])
def test_a_likelihood_ratio_ends_where_pearsons_test_rejects_it(hits):
    sizes = np.array([40, 80])
    called = np.r_[np.arange(40) < hits[0], np.arange(80) < hits[1]]
    row = stats.call_accuracy(np.repeat([True, False], sizes), called).loc[
        "lr_positive"
    ]
    assert row.low <= row.estimate <= row.high
    ends = [end for end in (row.low, row.high) if 0 < end < np.inf]
    assert len(ends) == np.count_nonzero(hits)
    for end in ends:
        found = pearson_at_the_likeliest_shares(end, np.array(hits), sizes)
        assert found == approx(chi2.ppf(0.95, 1), rel=1e-3)


def test_predictive_values_follow_the_prevalence():
    table = stats.call_accuracy(Y, PEOPLE.score > 0.2, prevalence=0.02)
    rates = table.estimate
    expected = stats.predictive_values(rates.sensitivity, rates.specificity, 0.02)
    assert rates.ppv == approx(expected.ppv[0])
    assert rates.npv == approx(expected.npv[0])
    assert (table.low < table.estimate).all()
    assert (table.estimate < table.high).all()


def test_logistic_fits_and_their_test_match_glm():
    fits = {
        "marker_age": stats.fit_logistic(Y, PEOPLE[["marker", "age"]]),
        "marker_age_score": stats.fit_logistic(Y, PEOPLE[["marker", "age", "score"]]),
    }
    for name, fit in fits.items():
        expected = pd.DataFrame(R["glm"][name]["coefficients"])
        for part in ("estimate", "se", "z"):
            assert fit.table[part].to_numpy() == like_r(expected[part].to_numpy())
        assert fit.table.p.to_numpy() == approx(expected.p.to_numpy(), abs=1e-5)
        assert fit.log_likelihood == like_r(R["glm"][name]["loglik"])
    test = fits["marker_age_score"].against(fits["marker_age"])
    assert test._asdict() == like_r(R["glm"]["lrt"])


def test_terms_that_split_the_classes_have_no_fit_without_a_ridge():
    assert stats.fit_logistic(Y, Y).table.isna().all(axis=None)
    assert stats.fit_logistic(Y, Y, ridge=0.1).is_finite


def test_calibration_matches_rms():
    found = stats.calibration(Y, PEOPLE.probability).estimate
    names = {"shift": "glm_intercept_with_slope_fixed_at_1"}
    assert found.rename(names).to_dict() == like_r(R["calibration"])


def test_right_probabilities_lie_on_the_diagonal():
    rng = np.random.default_rng(0)
    stated = rng.random(20_000)
    curve = stats.calibration_curve(rng.random(20_000) < stated, stated)
    assert curve.samples.tolist() == [2000] * 10
    assert curve.observed.to_numpy() == approx(curve.stated.to_numpy(), abs=0.03)


@pytest.mark.parametrize(("prevalence", "given"), [(0.4, None), (0.1, 0.1)])
def test_net_benefit_matches_dcurves(prevalence, given):
    expected = pd.read_csv(FOLDER / "clinical_net_benefit.csv")
    expected = expected[expected.pop("prevalence") == prevalence]
    found = stats.net_benefit(Y, PEOPLE.probability, expected.threshold, given)
    assert found.to_numpy() == approx(expected.to_numpy(), abs=1e-6)


def test_the_gain_in_auc_matches_proc():
    gain = stats.auc_gain(Y, PEOPLE.score, PEOPLE.marker)
    assert [gain.low, gain.high] == like_r(R["delong"]["difference_ci"])
    assert gain.p == like_r(R["delong"]["p"])


def test_repeats_of_a_person_do_not_narrow_the_gain():
    repeated = PEOPLE.loc[PEOPLE.index.repeat(1 + PEOPLE.index % 3)]
    y = repeated.label == 1
    gain = stats.auc_gain(y, repeated.score, repeated.marker, repeated.subject)
    assert gain == approx(stats.auc_gain(Y, PEOPLE.score, PEOPLE.marker))


def test_a_batch_effect_is_no_gain():
    batch = Y ^ (PEOPLE.index % 5 == 0)
    shifted = PEOPLE.marker + 10 * batch
    assert stats.auc_gain(Y, shifted, PEOPLE.marker).low > 0
    assert stats.auc_gain(Y, shifted, PEOPLE.marker, batch=batch).estimate == approx(0)
