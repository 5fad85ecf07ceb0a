"""The panel benchmark's zero-sum lasso, against a generic solver."""

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks import zero_sum_lasso


def study(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(50) < 20
    logs = rng.normal(size=(50, 15)) * rng.uniform(0.5, 2, 15)
    logs[y, :3] += 1
    return logs + rng.normal(size=(50, 1)), y


def by_slsqp(logs, y, penalties):
    """Each weight is a positive part less a negative one, which makes it smooth."""
    both = np.c_[logs, -logs]
    signs = np.repeat([1, -1], len(penalties))

    def loss(x):
        odds = x[0] + both @ x[1:]
        return np.mean(np.logaddexp(0, odds) - y * odds) + np.tile(penalties, 2) @ x[1:]

    found = minimize(
        loss,
        np.zeros(1 + len(signs)),
        method="SLSQP",
        bounds=[(None, None)] + [(0, None)] * len(signs),
        constraints={"type": "eq", "fun": lambda x: signs @ x[1:]},
        options={"ftol": 1e-13, "maxiter": 500},
    )
    return np.subtract(*np.split(found.x[1:], 2))


@pytest.mark.parametrize(("seed", "strength"), [(0, 0.02), (1, 0.08), (2, 2.0)])
def test_it_finds_the_optimum(seed, strength):
    logs, y = study(seed)
    penalties = strength * logs.std(axis=0)
    weights = zero_sum_lasso.fit(logs, y, penalties)
    assert weights == pytest.approx(by_slsqp(logs, y, penalties), abs=1e-3)


def test_the_path_starts_with_a_ratio_and_keeps_a_zero_sum():
    logs, y = study(0)
    path = np.array(list(zero_sum_lasso.path(logs, y, np.ones(15), most=6)))
    assert np.count_nonzero(path[0]) in (2, 3)
    assert np.count_nonzero(path[-1]) >= 6
    assert path.sum(axis=1) == pytest.approx(0, abs=1e-9)
