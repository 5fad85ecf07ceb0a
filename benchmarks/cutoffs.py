"""Do cut-offs keep their rates in new people, and how many good samples are retested?

Also: how often do miRNAs seem to add to a clinical model? All data are simulated.
Run ``python -m benchmarks.cutoffs``.
"""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from analysis_lib import qpcr, simulate, stats
from analysis_lib.core import Classes, Design, Rule
from analysis_lib.core.cutoff import Cutoff
from analysis_lib.qpcr.combining import combine
from analysis_lib.qpcr.cutoffs import place_cutoff
from analysis_lib.qpcr.evaluation import cross_validate_covariates
from analysis_lib.qpcr.fitting import fit_score
from analysis_lib.workflows import diagnose, train
from analysis_lib.workflows.added_value import (
    BOTH,
    CLINICAL,
    MIRNAS,
    SIGNIFICANT,
    AddedValue,
)

NEW_PEOPLE = 500  # a class, for each study
MARKER_EFFECT = 1.5  # in SDs of one assay, which leaves an AUC near 0.85
# The scatter of each assay between people, each with an SD of 1.
SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.exponential(size=size) - 1,
    "heavy-tailed": lambda rng, size: rng.standard_t(3, size) / np.sqrt(3),
}


def people(
    rng: np.random.Generator,
    n: int,
    assays: int = 5,
    shape: str = "normal",
    effect: float = MARKER_EFFECT,
) -> tuple[qpcr.Measurements, np.ndarray]:
    y = np.arange(2 * n) % 2 == 0
    cq = 24 + SHAPES[shape](rng, (2 * n, assays)) + rng.normal(size=(2 * n, 1))
    cq[y, 0] -= effect
    return qpcr.Measurements.exact(pd.DataFrame(cq)), y


def clinical_sheet(rng: np.random.Generator, y: np.ndarray) -> pd.DataFrame:
    """Cases are older, and have more of a skewed marker. Sex tells nothing."""
    return pd.DataFrame(
        {
            "age": rng.normal(58 + 4 * y, 10).round(),
            "CA-125": rng.lognormal(3 + y, 1).round(1),
            "sex": rng.choice(["F", "M"], len(y)),
        }
    )


def rates_in_new_people(
    n: int,
    assays: int,
    shape: str,
    cutoff: str = "specificity=0.9",
    combined: bool = False,
    studies: int = 400,
) -> dict[str, object]:
    """The rate at each study's locked cut-off, among new people who get a result.

    ``naive`` is the specificity at the cut-off that gives 90 % in the training scores.
    """
    rng = np.random.default_rng([n, assays, len(shape)])
    asked = Cutoff.parse(cutoff)
    rows = []
    for _ in range(studies):
        data, y = people(rng, n, assays, shape)
        new, new_y = people(rng, NEW_PEOPLE, assays, shape)
        sheet = clinical_sheet(rng, y) if combined else None
        new_sheet = clinical_sheet(rng, new_y) if combined else None
        fit = fit_score(data, y)
        if sheet is not None:
            fit = combine(fit, sheet)
        rule = place_cutoff(fit, Rule(), asked)
        decided = fit.classifier.decide(new, rule, new_sheet)
        cases = decided[new_y & (decided.problem == "")]
        controls = decided[~new_y & (decided.problem == "")]
        own = fit.classifier.decide(data, rule, sheet)["rank"]
        naive = stats.best_cutoff(y, own, specificity=0.9)
        rows.append(
            {
                "sensitivity": (cases.is_target | cases.is_indeterminate).mean(),
                "specificity": (~controls.is_target).mean(),
                "naive": (controls["rank"] <= naive).mean(),
            }
        )
    table = pd.DataFrame(rows)
    return {
        "cutoff": cutoff,
        "combined": combined,
        "shape": shape,
        "assays": assays,
        "n a class": n,
        **table.mean(),
        "specificity, 5th centile": table.specificity.quantile(0.05),
    }


def retests(n: int, assays: int, studies: int = 40) -> dict[str, object]:
    """The share of good new samples that diagnose sends to retest, from wells on."""
    names = [f"miR-{letter}" for letter in "ABCDEFG"[: assays - 1]] + ["ref"]

    def plate(size: int, seed: int) -> pd.DataFrame:
        subjects = simulate.qpcr_subjects(size, assays=names, seed=seed)
        return simulate.wells(subjects, seed=seed)

    shares = []
    for study in range(studies):
        training = train(plate(n, 2 * study), target="case")
        new = plate(100, 2 * study + 1).assign(label="")
        shares.append(diagnose(training, new).summary["retest_rate"])
    return {
        "assays": assays,
        "n a class": n,
        "retested": np.mean(shares),
        "worst study": np.max(shares),
    }


def added_value(n: int, effect: float, studies: int = 200) -> dict[str, object]:
    """How often five assays are said to add to a clinical model."""
    rng = np.random.default_rng([n, int(10 * effect)])
    rows = []
    for _ in range(studies):
        data, y = people(rng, n, effect=effect)
        sheet = clinical_sheet(rng, y)
        labels = pd.Series(np.where(y, "case", "control"))
        design = Design(Classes(("case",), ("control",)), labels, covariates=sheet)
        scores = {
            CLINICAL: cross_validate_covariates(sheet, y, design.person_number),
            MIRNAS: qpcr.cross_validate(data, y)["rank"],
            BOTH: qpcr.cross_validate(data, y, covariates=sheet)["rank"],
        }
        added = AddedValue(design, pd.DataFrame(scores), len(data.assays) - 1)
        rows.append(
            {
                "mean gain": added.gains.estimate.iloc[0],
                "said to add": added.adds,
                "by the logistic test alone": added.improvement.p < SIGNIFICANT,
            }
        )
    return {"marker's effect": effect, "n a class": n, **pd.DataFrame(rows).mean()}


def show(function: Callable[..., dict[str, object]], cases: Iterable[tuple]) -> None:
    rows = Parallel(-1)(delayed(function)(*case) for case in cases)
    print(pd.DataFrame(rows).round(3).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    show(rates_in_new_people, product((30, 45, 100), (3, 8), SHAPES))
    pair = "sensitivity=0.95,specificity=0.9"
    show(rates_in_new_people, product((30, 100), [5], SHAPES, [pair], (False, True)))
    show(retests, product((15, 30, 60, 100), (3, 5, 8)))
    show(added_value, product((30, 100), (0, MARKER_EFFECT)))
