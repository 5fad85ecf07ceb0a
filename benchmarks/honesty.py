"""Is the AUC that we tell users to quote honest? On simulated cohorts, with the full 5 x 4 study and the panel."""

import sys
from dataclasses import replace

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


def cohort(n: int, seed: int, world: int, **options: float) -> Cohort:
    logs, sheet = simulate.expression(
        n, 100, factors=0.3, world=world, seed=seed, **options
    )  # type: ignore[arg-type]
    return Cohort(
        logs,
        (sheet.label == "case").to_numpy(),
        group=sheet.person.to_numpy(),
        samples=sheet,
    )


def noise(seed: int, n: int, design: str) -> dict[str, float]:
    options = {
        "plain": {},
        "3 samples a person": {"per_person": 3},
        "confounded batch": {"batch_shift": 1, "confounding": 0.8},
    }
    data = cohort(n, seed, seed, **options[design])  # type: ignore[arg-type]
    if "batch" in design:
        data = replace(data, batch=data.samples.batch.to_numpy())
    study = run_study(
        data, panel=Panel(), splitter=CrossValidation(repeats=2), jobs=1, progress=False
    )
    test = permutation_test(
        data,
        permutations=19,
        splitter=CrossValidation(repeats=2),
        seed=seed,
        jobs=1,
        progress=False,
    )
    return {
        "winner": study.results.auc.max(),
        "quoted": study.corrected.auc,
        "panel": study.estimate().auc,
        "rejected at 5 %": test.p_value <= 0.05,
    }


def planted(seed: int, n: int) -> dict[str, float]:
    effect = np.random.default_rng(seed).uniform(0.6, 1.4)
    data, fresh = (
        cohort(size, draw, seed, markers=5, effect=effect)
        for size, draw in ((n, seed), (4000, seed + 10**6))
    )
    study = run_study(data, panel=Panel(), jobs=1, progress=False)
    scores = fit_fold(data, panel=Panel()).scores(fresh.logs.to_numpy())
    row: dict[str, float] = {}
    for name, quoted, column in (
        ("best", study.corrected, study.pipelines.index(study.winner)),
        ("panel", study.estimate(), -1),
    ):
        true = auc(fresh.y, scores[:, column])
        row |= {
            f"{name}: fresh AUC": true,
            f"{name}: bias": quoted.auc - true,
            f"{name}: covered": quoted.low <= true <= quoted.high,
        }
    return row


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
    for n, design in (
        (40, "plain"),
        (80, "plain"),
        (40, "3 samples a person"),
        (80, "confounded batch"),
    ):
        means = pd.DataFrame(
            Parallel(-1)(delayed(noise)(seed, n, design) for seed in seeds)
        ).mean()
        print(f"noise, {n} people, {design}:", means.round(3).to_dict(), flush=True)
    for n in (40, 80):
        means = pd.DataFrame(
            Parallel(-1)(delayed(planted)(seed, n) for seed in seeds)
        ).mean()
        print(f"planted signal, {n} people:", means.round(3).to_dict(), flush=True)
