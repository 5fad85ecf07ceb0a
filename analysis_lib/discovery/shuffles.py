"""Shuffles of the labels that keep a study's design."""

import numpy as np
import pandas as pd

from .cohort import Cohort
from .known import risk_groups
from .splits import IN_BOTH_CLASSES, person_class


def shuffled_labels(cohort: Cohort, count: int, seed: int) -> list[np.ndarray]:
    """Labels that keep the design.

    People trade labels with others of the same batches. A person with both labels has
    them shuffled among their own samples of each batch.
    """
    rng = np.random.default_rng(seed)
    person = cohort.person
    batch = np.zeros(len(person), int)
    if cohort.batch is not None:
        batch, _ = pd.factorize(cohort.batch)
    kind = person_class(cohort.y, person)
    is_paired = kind == IN_BOTH_CLASSES
    own_batches, _ = pd.factorize(pd.Series(batch).groupby(person).agg(frozenset))
    trading_pool = np.where(is_paired, -1, own_batches)
    if cohort.covariates is not None:
        trading_pool = risk_groups(cohort.covariates, cohort.y, person, trading_pool)
    person_and_batch = person * (batch.max() + 1) + batch
    labellings = []
    for _ in range(count):
        among_own = _shuffled_within(cohort.y, person_and_batch, rng)
        traded = _shuffled_within(kind, trading_pool, rng) == 1
        labellings.append(np.where(is_paired[person], among_own, traded[person]))
    return labellings


def _shuffled_within(
    values: np.ndarray, strata: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    in_order = np.argsort(strata, kind="stable")
    at_random = np.lexsort((rng.random(len(values)), strata))
    result = np.empty_like(values)
    result[in_order] = values[at_random]
    return result
