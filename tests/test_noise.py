from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import chi2, f

from analysis_lib.qpcr import NoiseModel, fit_noise, paper

SIGMA = 0.3


def groups(rng, count, wells, sigma=SIGMA, cq=24.0):
    sd = sigma * np.sqrt(rng.chisquare(wells - 1, count) / (wells - 1))
    return pd.DataFrame({"assay": "a", "cq": cq, "sd": sd, "detected": wells})


@pytest.mark.parametrize("wells", [2, 3, 4])
@pytest.mark.parametrize("count", [12, 37])
def test_the_stated_false_alarm_rate_is_the_real_one(wells, count):
    rng = np.random.default_rng([wells, count])
    df = wells - 1
    in_new_groups = []
    in_own_groups = []
    for _ in range(500):
        data = groups(rng, count, wells)
        # Given the limit, the rate in new groups is exact, so none are drawn.
        limit = fit_noise(data).limit(data[:1])[0]
        in_new_groups.append(chi2.sf(df * (limit / SIGMA) ** 2, df))
        own_limits = fit_noise(data, alpha=0.05).limit(data, own=True)
        in_own_groups.append((data.sd > own_limits).mean())
    assert np.mean(in_new_groups) == approx(0.0025, rel=0.35)
    assert np.mean(in_own_groups) == approx(0.05, rel=0.15)


@pytest.mark.parametrize(("sigma", "count"), [(0.05, 40), (0.25, 1000), (0.8, 40)])
def test_sigma_is_recovered_without_bounds(sigma, count):
    data = groups(np.random.default_rng(0), count, 3, sigma)
    expected = approx(sigma, rel=2 / np.sqrt(count))
    assert fit_noise(data).table.sigma["a"] == expected
    assert paper.fit_ks(data.sd, 3, 0.05).sigma == expected


def test_the_growth_is_recovered():
    rng = np.random.default_rng(0)
    cq = np.linspace(20, 35, 2000)
    sigma = np.sqrt(0.01 + 0.02 * (2 ** np.maximum(cq - 30, 0) - 1))
    noise = fit_noise(groups(rng, len(cq), 3, sigma, cq))
    assert noise.growth.value == approx(0.02, rel=0.1)


def test_wild_groups_do_not_hide_each_other():
    data = groups(np.random.default_rng(0), 30, 3, 0.2)
    data.loc[:4, "sd"] = 1.5
    limits = fit_noise(data).limit(data, own=True)
    assert (data.sd > limits).sum() == 5


def test_a_model_holds_all_that_sets_its_limits():
    noise = NoiseModel({}, (0.01, 20), (0.5, 10), 0.01, knee=25, plateau=27)
    data = pd.DataFrame({"assay": "a", "cq": [25, 26, 27, 33], "detected": 3})
    variance, _ = noise.variance(data)
    assert variance == approx([0.01, 0.51, 1.51, 1.51])
    strict = replace(noise, tolerated_sd=0)
    assert strict.limit(data)[0] == approx(np.sqrt(0.01 * f.isf(0.01, 2, 20)))
    assert replace(noise, tolerated_sd=0.7).limit(data)[0] == 0.7
