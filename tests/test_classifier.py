import numpy as np
import pandas as pd
import pytest
from helpers import wells
from pytest import approx
from scipy import optimize
from scipy.stats import norm

from analysis_lib import qpcr, simulate, workflows
from analysis_lib.errors import InputError
from analysis_lib.qpcr import Bayes, paper, parse_score
from benchmarks.odds import overconfidence


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_maximises_accuracy_and_the_odds_never_turn(seed):
    rng = np.random.default_rng(seed)
    bayes = Bayes(
        (rng.choice([-4, 4]), rng.normal()),
        tuple(rng.uniform(0.6, 1.6, 2)),
        (20, 20),
        rng.uniform(0.3, 0.7),
    )
    sign, (target, versus) = bayes.direction, map(norm, bayes.mean, bayes.sd)

    def errors(x):
        wrong = bayes.prior * target.cdf(x) + (1 - bayes.prior) * versus.sf(x)
        return wrong if sign > 0 else 1 - wrong

    best = optimize.minimize_scalar(errors, bounds=sorted(bayes.mean))
    assert bayes.threshold()[0] == approx(
        best.x, abs=1e-3
    ) and bayes.predicted_accuracy[0] == approx(1 - best.fun)
    assert bayes.log_odds(best.x + 0.1) == approx(
        np.log(
            bayes.prior
            * target.pdf(best.x + 0.1)
            / (1 - bayes.prior)
            / versus.pdf(best.x + 0.1)
        )
    )
    assert (sign * np.diff(bayes.log_odds(np.linspace(-500, 500, 2001))) >= -1e-9).all()


def test_equal_variances_and_missing_roots():
    assert Bayes((10, 0), (1, 1), (50, 50)).threshold() == approx(
        (5, np.sqrt(1 / 100 + 2 * 2.4**2 / 98))
    )
    assert np.isnan(Bayes((0.1, 0), (1, 2), (20, 20)).threshold(np.log(9))).all()
    assert np.isnan(Bayes((0, 0), (1, 1), (20, 20)).threshold()).all()


def test_error_bars_match_the_spread_over_studies():
    rng, y = np.random.default_rng(0), np.arange(33) < 18
    fits = [
        Bayes.fit(np.where(y, rng.normal(6.9, 1.9, 33), rng.normal(0.7, 1.6, 33)), y)
        for _ in range(1500)
    ]
    results = np.array(
        [[*fit.thresholds.to_numpy(), fit.predicted_accuracy] for fit in fits]
    )
    assert np.sqrt((results[..., 1] ** 2).mean(axis=0)) == approx(
        results[..., 0].std(axis=0), rel=0.1
    )


def test_a_class_of_5001():
    assert 0 < paper.describe_classes(simulate.scores(5001)).shapiro_p_target.score <= 1


@pytest.mark.parametrize(
    ("assays", "d_prime", "n"), [(3, 1.5, 15), (5, 2.0, 17), (8, 2.5, 100)]
)
def test_stated_odds_hold(assays, d_prime, n):
    row = overconfidence(assays, d_prime, n, studies=100)
    assert (
        row["share at 90 %"] > 0.02
        and row["ratio at 90 %"] < 1.5
        and not row["ratio at 99 %"] > 1.5
    )


ASSAYS = ["hsa-miR-205", "miR-21-5p", "U6", "18S", "b actin", "1", "2"]


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("miR205-U6", {"hsa-miR-205": 1, "U6": -1}),
        (
            "(mir-205 − u6) - 0,8*(miR-21-5p-U6)",
            {"hsa-miR-205": 1, "U6": -0.2, "miR-21-5p": -0.8},
        ),
        ("-18S + (b actin + U6)/2", {"18S": -1, "b actin": 0.5, "U6": 0.5}),
        ("2*1 - '2' - 1e0 U6", {"1": 2, "2": -1, "U6": -1}),
    ],
)
def test_scores_as_typed(text, weights):
    assert dict(parse_score(text, ASSAYS)) == approx(weights)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "U6*18S",
        "U6/0",
        "(U6",
        "U6 -",
        "U6 - U6",
        "U6 + 3",
        "miR-21",
        "miR-205-3p",
        "__import__('os')",
    ],
)
def test_what_is_not_a_linear_score(text):
    with pytest.raises(InputError):
        parse_score(text, ASSAYS)


@pytest.fixture(scope="module")
def model():
    return workflows.train(
        simulate.wells(simulate.qpcr_subjects(40, effect=5)), target="case"
    ).model


def call(model, a, b=(23, 23, 23), ref=(21, 21, 21), **options):
    return workflows.diagnose(
        model,
        wells({("s", "miR-A"): a, ("s", "miR-B"): b, ("s", "ref"): ref}),
        **options,
    ).calls.iloc[0]


def test_calls_and_retests(model):
    assert model.weights.sum() == approx(0, abs=1e-12)
    assert [call(model, [cq] * 3).call for cq in (20, 25, 10, 31)] == [
        "case",
        "control",
        "retest",
        "retest",
    ]
    assert call(model, [22.5] * 3).confidence == "low"
    assert "disagree" in call(model, [20, 20, 22]).reason


def test_a_non_detect_is_a_bound(model):
    assert call(model, [None] * 3).call == "control"
    assert call(model, [20] * 3, ref=[None] * 3).call == "retest"
    assert call(model, [None] * 3, [None] * 3, [None] * 3).call == "retest"
    assert "does not settle" in call(model, [None] * 3, [38] * 3, [38] * 3).reason


def test_training_keeps_a_marker_that_is_absent_from_one_class():
    subjects = simulate.qpcr_subjects(20)
    subjects["miR-A"] = np.where(subjects.label == "case", subjects["miR-A"] + 7, 45)
    training = workflows.train(simulate.wells(subjects), target="case")
    assert (
        training.excluded.reason.str.contains("replicates disagree").all()
        and training.summary["auc"] > 0.95
    )
    assert call(training.model, [None] * 3).call == "control"


def test_noise_lowers_confidence(model):
    early, late = (
        call(model, [21.6 + shift] * 3, [23 + shift] * 3, [21 + shift] * 3)
        for shift in (0, 12)
    )
    assert (
        early.score == approx(late.score)
        and 0.5 < late.probability < early.probability - 0.02
    )


def test_prevalence_multiplies_the_odds(model):
    even, rare = (call(model, [22] * 3, prevalence=p).probability for p in (0.5, 0.1))
    assert rare / (1 - rare) == approx(even / (1 - even) / 9)


def test_stated_thresholds_are_where_the_odds_are(model):
    assert model.classifier.log_ratio(
        model.classifier.thresholds(0.3).threshold
    ) + np.log(3 / 7) == approx(np.log([1 / 9, 1, 9]))


def test_a_missing_reference_is_never_averaged_over():
    typed = workflows.train(
        simulate.wells(simulate.qpcr_subjects(20)),
        target="case",
        score="miR-A - (miR-B + ref)/2",
    ).model
    rows = {
        ("s", "miR-A"): [28],
        ("s", "miR-B"): [20],
        ("s", "ref"): [22],
        ("t", "miR-A"): [28],
        ("t", "ref"): [22],
    }
    calls = workflows.diagnose(typed, wells(rows)).calls
    assert (
        calls.score[0] == 7
        and np.isnan(calls.score[1])
        and calls.reason[1] == "miR-B: not measured"
    )
    assert typed.classifier.classes.direction == -1


def test_a_call_depends_on_neither_companions_nor_labels(model):
    new = simulate.wells(simulate.qpcr_subjects(6, seed=5), sigma=0.3)
    together = workflows.diagnose(model, new).calls
    alone = [
        workflows.diagnose(model, part.assign(label="case")).calls
        for _, part in new.groupby("sample")
    ]
    pd.testing.assert_frame_equal(
        pd.concat(alone, ignore_index=True), together, check_dtype=False
    )


def test_cross_validation_refits_the_weights():
    rng, y = np.random.default_rng(0), np.arange(30) % 2 == 0
    data = [
        qpcr.Measurements.exact(pd.DataFrame(24 + rng.normal(size=(30, 8))))
        for _ in range(25)
    ]
    assert np.mean(
        [((qpcr.cross_validate(one, y)["rank"] > 0) == y).mean() for one in data]
    ) == approx(0.5, abs=0.07)


def test_the_model_file_round_trips(model, write):
    loaded = qpcr.Model.load(write(model.to_json(), "model.json"))
    assert loaded.to_json() == model.to_json() and "sim0" not in model.to_json()
    assert call(loaded, [22] * 3).equals(call(model, [22] * 3))
