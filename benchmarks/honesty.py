"""Is the AUC that users are told to quote honest?

Simulated cohorts go through the full study of five selectors and four models, and the
panel.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from analysis_lib import simulate
from analysis_lib.discovery import (
    Cohort,
    CrossValidation,
    Panel,
    fit_fold,
    permutation_test,
    run_study,
)
from analysis_lib.stats import auc

FEATURES = 100
SHARED_VARIATION = 0.3
DESIGNS: dict[str, dict[str, float]] = {
    "plain": {},
    "3 samples a person": {"per_person": 3},
    "confounded batch": {"batch_shift": 1, "confounding": 0.8},
}
NOISE_CASES = (
    (40, "plain"),
    (80, "plain"),
    (40, "3 samples a person"),
    (80, "confounded batch"),
)
PERMUTATIONS = 19  # the fewest that can give p = 0.05
MARKERS = 5
# A marker's effect is drawn from between these, in SDs.
EFFECTS = {"clear": (0.6, 1.4), "weak": (0.3, 0.6), "no": (0.0, 0.0)}
PLANTED_CASES = (
    *((n, "clear") for n in (40, 80, 200)),
    *((n, signal) for signal in ("weak", "no") for n in (40, 80)),
)
PANELS_PER_STUDY = 4  # the panel alone is cheap, so it gets this many times the cohorts
FRESH_PEOPLE = 2000  # enough to know the true AUC to about 0.01
FRESH_SEEDS = 10**8  # added to a cohort's seed, so that no fresh person is in any study


def cohort(people: int, seed: int, world: int, **options: Any) -> Cohort:
    logs, sheet = simulate.expression(
        people, FEATURES, factors=SHARED_VARIATION, world=world, seed=seed, **options
    )
    return Cohort(
        logs,
        (sheet.label == "case").to_numpy(),
        batch=sheet.batch.to_numpy() if "batch_shift" in options else None,
        group=sheet.person.to_numpy(),
        samples=sheet,
    )


def noise(seed: int, n: int, design: str) -> dict[str, float]:
    """What a study of ``n`` people reports when there is nothing to find."""
    data = cohort(n, seed, world=seed, **DESIGNS[design])
    splitter = CrossValidation(repeats=2)
    study = run_study(
        data, panel=Panel(), splitter=splitter, quick=True, jobs=1, progress=False
    )
    test = permutation_test(
        data,
        permutations=PERMUTATIONS,
        splitter=splitter,
        seed=seed,
        stop_early=True,
        jobs=1,
        progress=False,
    )
    return {
        "winner": study.results.auc.max(),
        "quoted": study.corrected.auc,
        "panel": study.estimate().auc,
        "rejected at 5 %": test.p_value <= 0.05,
    }


def planted(seed: int, n: int, signal: str, whole_study: bool) -> dict[str, float]:
    """The AUC quoted for the winner or for the panel, against that in fresh people."""
    seed = 1000 * seed + n + list(EFFECTS).index(signal)
    effect = np.random.default_rng(seed).uniform(*EFFECTS[signal])
    recruit = partial(cohort, world=seed, markers=MARKERS, effect=effect)
    data = recruit(n, seed)
    menu: dict[str, Any] = {"panel": Panel(), "quick": True}
    if not whole_study:
        menu |= {"selectors": (), "models": ()}
    study = run_study(data, jobs=1, progress=False, **menu)
    quoted = study.corrected if whole_study else study.estimate()
    true = 0.5
    if effect:
        fresh = recruit(FRESH_PEOPLE, seed + FRESH_SEEDS)
        scores = fit_fold(data, **menu).scores(fresh.logs.to_numpy())
        true = auc(fresh.y, scores[:, study.pipelines.index(study.winner)])
    return {
        "fresh AUC": true,
        "bias": quoted.auc - true,
        "covered": quoted.low <= true <= quoted.high,
        "too high": quoted.low > true,
        "width": quoted.high - quoted.low,
    }


def print_means(title: str, trial: Callable[[int], object], cohorts: int) -> None:
    rows = Parallel(n_jobs=-1)(delayed(trial)(seed) for seed in range(cohorts))
    print(f"{title}:", pd.DataFrame(rows).mean().round(3).to_dict(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cohorts", nargs="?", type=int, default=100, help="for each row"
    )
    cohorts = parser.parse_args().cohorts
    for n, design in NOISE_CASES:
        trial = partial(noise, n=n, design=design)
        print_means(f"noise, {n} people, {design}", trial, cohorts)
    for n, signal in PLANTED_CASES:
        title = f"{signal} signal, {n} people"
        trial = partial(planted, n=n, signal=signal, whole_study=False)
        print_means(f"panel, {title}", trial, PANELS_PER_STUDY * cohorts)
        print_means(f"winner, {title}", partial(trial, whole_study=True), cohorts)


if __name__ == "__main__":
    main()
