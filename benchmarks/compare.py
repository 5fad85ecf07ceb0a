"""Do compare's intervals cover, and does it find nothing where there is nothing?

Run it as ``python -m benchmarks.compare``. The second table needs the public cohorts.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis_lib.core import Design
from analysis_lib.expression import Levels, differential

TRUE_CHANGE = 1.0  # doublings
SHARED_BY_A_PERSON = 0.6  # of the variance
INPUT_SD = (
    0.3  # doublings by which the samples' references, and so their bounds, differ
)


@dataclass(frozen=True)
class Setting:
    """A simulated study.

    ``pairs`` people are in both classes, and each gives up to ``repeats`` samples in a
    class. ``undetected`` is the share of the controls that lies below the limit.
    """

    cases: int
    controls: int
    pairs: int = 0
    repeats: int = 1
    undetected: float = 0.0
    confounder: bool = False

    def __str__(self) -> str:
        parts = [f"{self.cases} against {self.controls}"]
        if self.pairs:
            parts.append(f"{self.pairs} paired")
        if self.repeats > 1:
            parts.append(f"1 to {self.repeats} samples each")
        if self.confounder:
            parts.append("age and batch follow the class")
        return ", ".join(parts)


def study(setting: Setting, assays: int, seed: int) -> tuple[Levels, Design]:
    """Normal values, whose SDs run from 0.5 to 2 doublings."""
    rng = np.random.default_rng(seed)
    controls = np.arange(setting.controls) + setting.cases - setting.pairs
    people = np.r_[np.arange(setting.cases), controls]
    units = np.arange(len(people))
    rows = np.repeat(units, rng.integers(1, setting.repeats + 1, len(units)))
    person = people[rows]
    y = rows < setting.cases
    own = rng.normal(size=(people.max() + 1, assays))[person]
    noise = rng.normal(size=own.shape)
    sd = 2 ** rng.uniform(-1, 1, assays)
    values = own * SHARED_BY_A_PERSON**0.5 + noise * (1 - SHARED_BY_A_PERSON) ** 0.5
    values = sd * values + TRUE_CHANGE * y[:, None]
    sheet = pd.DataFrame({"label": np.where(y, "case", "control"), "person": person})
    if setting.confounder:
        sheet["age"] = rng.normal(y, 1)
        sheet["batch"] = rng.random(len(y)) < np.where(y, 0.7, 0.3)
        values += 0.3 * (sheet.age + sheet.batch).to_numpy(float)[:, None]
    bound = sd * ndtri(setting.undetected) + rng.normal(0, INPUT_SD, (len(y), 1))
    levels = Levels(pd.DataFrame(np.maximum(values, bound)), values < bound)
    covariates = ["age"] if setting.confounder else []
    return levels, Design.from_sheet(sheet.astype(str), "case", covariates=covariates)


def coverage(setting: Setting, studies: int = 40, assays: int = 250) -> float:
    """The share of the 95 % intervals that hold the true fold change."""
    tables = [differential(*study(setting, assays, seed)) for seed in range(studies)]
    table = pd.concat(tables).dropna(subset="p_value")
    return float(((table.low <= TRUE_CHANGE) & (table.high >= TRUE_CHANGE)).mean())
