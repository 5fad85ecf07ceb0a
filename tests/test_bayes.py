import numpy as np
import pytest
from pytest import approx
from scipy import optimize
from scipy.stats import norm, t

from analysis_lib import simulate
from analysis_lib.qpcr import Bayes, paper


def random_classes(seed):
    rng = np.random.default_rng(seed)
    return Bayes(
        mean=(rng.choice([-4, 4]), rng.normal()),
        sd=tuple(rng.uniform(0.6, 1.6, 2)),
        n=(20, 20),
        prior=rng.uniform(0.3, 0.7),
    )


def probability_by_densities(bayes, score):
    target = bayes.prior * norm.pdf(score, bayes.mean[0], bayes.sd[0])
    versus = (1 - bayes.prior) * norm.pdf(score, bayes.mean[1], bayes.sd[1])
    return target / (target + versus)


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_maximises_accuracy(seed):
    bayes = random_classes(seed)
    target, versus = map(norm, bayes.mean, bayes.sd)

    def error_rate(cut):
        wrong = bayes.prior * target.cdf(cut) + (1 - bayes.prior) * versus.sf(cut)
        return wrong if bayes.direction > 0 else 1 - wrong

    best = optimize.minimize_scalar(error_rate, bounds=sorted(bayes.mean))
    assert bayes.threshold().value == approx(best.x, abs=1e-3)
    assert bayes.predicted_accuracy.value == approx(1 - best.fun)


@pytest.mark.parametrize("seed", range(20))
def test_calls_and_zones_follow_the_densities_and_the_prior(seed):
    bayes = random_classes(seed)
    score = np.linspace(*bayes.mean, 200)
    probability = probability_by_densities(bayes, score)
    decision = bayes.decide(score, ("ill", "well"))
    assert decision.probability == approx(probability)
    assert list(decision.call) == list(np.where(probability > 0.5, "ill", "well"))
    assert list(bayes.zone(score)) == list(np.digitize(probability, [0.1, 0.5, 0.9]))


@pytest.mark.parametrize("seed", range(20))
def test_the_odds_never_turn(seed):
    bayes = random_classes(seed)
    steps = np.diff(bayes.log_odds(np.linspace(-500, 500, 2001)))
    assert (bayes.direction * steps >= -1e-9).all()


def test_equal_variances_put_the_threshold_halfway():
    threshold, error = Bayes((10, 0), (1, 1), (50, 50)).threshold()
    assert threshold == approx(5)
    assert error == approx(np.sqrt(1 / 100 + 2 * 2.4**2 / 98))


def test_odds_that_are_never_reached_have_no_threshold():
    assert np.isnan(Bayes((0.1, 0), (1, 2), (20, 20)).threshold(np.log(9))).all()
    assert np.isnan(Bayes((0, 0), (1, 1), (20, 20)).threshold()).all()


def test_tails_are_students():
    tail = Bayes((6, 0), (2, 1), (10, 20)).tail([1.0, 8.0])
    assert tail[0] == approx(t.sf([2.5, 1], 9))
    assert tail[1] == approx(t.sf([1, 8], 19))


def test_error_bars_match_the_spread_over_studies():
    rng = np.random.default_rng(0)
    y = np.arange(33) < 18
    studies = []
    for _ in range(1500):
        score = np.where(y, rng.normal(6.9, 1.9, 33), rng.normal(0.7, 1.6, 33))
        bayes = Bayes.fit(score, y)
        studies.append([*bayes.thresholds.to_numpy(), bayes.predicted_accuracy])
    values = np.array(studies)[..., 0]
    errors = np.array(studies)[..., 1]
    assert np.sqrt((errors**2).mean(axis=0)) == approx(values.std(axis=0), rel=0.1)


def test_a_class_too_large_for_shapiro_wilk_is_still_described():
    table = paper.describe_classes(simulate.scores(5001))
    assert 0 < table.shapiro_p_target["score"] <= 1
