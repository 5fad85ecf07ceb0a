"""Do the shortcuts of discover cost accuracy? Each is run beside the work in full."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from analysis_lib import simulate
from analysis_lib.discovery import Cohort, permutation_test, run_study

from .honesty import DESIGNS, MARKERS, cohort
from .panels import cohorts_asked_for

SIGNIFICANCE = 0.05
# People by features, at which RFE leaps.
WIDE_SHAPES = ((60, 5000), (80, 3000), (100, 8000), (120, 4000), (330, 800), (400, 500))
PEOPLE = 60
NULL_COHORTS = 100  # of each design
WEAK_COHORTS = 100
WEAK_EFFECT = 0.7  # in SDs; about half of such studies are significant
WEAK_PERMUTATIONS = 19  # as each is also run in full


def wide_cohorts() -> dict[str, Cohort]:
    """Simulated, as no public one keeps more than 602 features."""
    cohorts = {}
    for seed, (people, features) in enumerate(WIDE_SHAPES):
        logs, sheet = simulate.expression(
            people, features, markers=20, effect=0.6, factors=0.4, seed=seed, world=seed
        )
        name = f"simulated, {people} x {features:,}"
        cohorts[name] = Cohort(logs, sheet.label == "case")
    return cohorts


def print_aucs(cohorts: dict[str, Cohort]) -> None:
    """The mean AUC of the 20 pipelines, on the same 5 x 4 folds."""
    rows = {
        name: {
            way: run_study(data, quick=way == "quick").results.auc.mean()
            for way in ("full", "quick")
        }
        for name, data in cohorts.items()
    }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.assign(difference=table.quick - table.full).round(4), flush=True)


def is_significant(
    seed: int, permutations: int, stop_early: bool, **design: float
) -> bool:
    data = cohort(PEOPLE, seed, world=seed, **design)
    test = permutation_test(
        data,
        permutations=permutations,
        seed=seed,
        stop_early=stop_early,
        jobs=1,
        progress=False,
    )
    return test.p_value <= SIGNIFICANCE


def decisions(cohorts: int, **options: Any) -> np.ndarray:
    decide = partial(is_significant, **options)
    return np.array(Parallel(-1)(delayed(decide)(seed) for seed in range(cohorts)))


def print_rates() -> None:
    weak = partial(
        decisions,
        WEAK_COHORTS,
        permutations=WEAK_PERMUTATIONS,
        markers=MARKERS,
        effect=WEAK_EFFECT,
    )
    full = weak(stop_early=False)
    early = weak(stop_early=True)
    print(
        f"weak signal, {WEAK_COHORTS} cohorts: significant in {full.sum()} in full, "
        f"and in {early.sum()} with stopping; {(full != early).sum()} differ",
        flush=True,
    )
    for name, design in DESIGNS.items():
        rejected = decisions(NULL_COHORTS, permutations=199, stop_early=True, **design)
        print(f"noise, {name}: significant in {rejected.mean():.1%}", flush=True)


if __name__ == "__main__":
    print_aucs(cohorts_asked_for(__doc__))
    print_aucs(wide_cohorts())
    print_rates()
