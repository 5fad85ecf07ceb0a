"""Is there a signal at all? The whole cross-validation of one pipeline, repeated on shuffled labels."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import require
from .cohort import Cohort
from .estimates import fold_auc
from .fold import Choices, fit_fold, make_models, make_selectors
from .panel import Panel
from .splits import CrossValidation, Splitter, person_class
from .study import for_workers
from .workers import run_tasks


@dataclass(frozen=True)
class Permutation:
    """The observed AUC, those under shuffled labels, and the share of all that are as large."""

    auc: float
    null: np.ndarray

    @property
    def p_value(self) -> float:
        return float(
            (1 + np.sum(~(self.null < self.auc - 1e-12))) / (1 + len(self.null))
        )


def permutation_test(
    cohort: Cohort,
    selector: Choices = (),
    model: Choices = (),
    *,
    panel: Panel | None = None,
    permutations: int = 199,
    splitter: Splitter | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: bool = True,
) -> Permutation:
    """Test one pipeline that was fixed beforehand: a selector with a model, or else the panel."""
    pipelines = len(make_selectors(selector, cohort.scale)) * len(make_models(model))
    require(
        pipelines + (panel is not None) <= 1,
        "A permutation test is of one pipeline, fixed beforehand.",
    )
    require(permutations >= 1, "A permutation test needs at least one permutation.")
    fit = (selector, model, None if pipelines else panel or Panel())
    labels = [cohort.y, *shuffled_labels(cohort, permutations, seed)]
    light, splitter = for_workers(cohort), splitter or CrossValidation()
    tasks = [
        (light, labels[i : i + 10], splitter, fit) for i in range(0, len(labels), 10)
    ]
    aucs = np.concatenate(
        run_tasks(
            _aucs,
            tasks,
            jobs=jobs,
            threads=len(tasks) < 5,
            progress="permutations (tens)" if progress else None,
        )
    )
    return Permutation(float(aucs[0]), aucs[1:])


def shuffled_labels(cohort: Cohort, count: int, seed: int) -> list[np.ndarray]:
    """Labels that keep the design. People trade labels with others of the same batches; a person with both
    labels has them shuffled among their own samples."""
    rng, y, person = np.random.default_rng(seed), cohort.y, cohort.person
    batch = (
        np.zeros(len(y), int) if cohort.batch is None else pd.factorize(cohort.batch)[0]
    )
    kind = person_class(y, person)
    paired = kind[person] == 2
    batches = pd.factorize(pd.Series(batch).groupby(person).agg(frozenset))[0]
    pools, cells = np.where(kind == 2, -1, batches), person * (batch.max() + 1) + batch

    def within(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
        result = np.empty_like(values)
        result[np.argsort(strata, kind="stable")] = values[
            np.lexsort((rng.random(len(values)), strata))
        ]
        return result

    return [
        np.where(paired, within(y, cells), within(kind, pools)[person] == 1)
        for _ in range(count)
    ]


def _aucs(
    cohort: Cohort,
    labellings: Iterable[np.ndarray],
    splitter: Splitter,
    fit: tuple[Choices, Choices, Panel | None],
) -> list[float]:
    logs, means = cohort.logs.to_numpy(), []
    for y in labellings:
        aucs = []
        for train, test in splitter.split(y, cohort.person):
            batch = cohort.batch_of(test)
            aucs.append(
                fold_auc(
                    y[test],
                    fit_fold(cohort, train, *fit, y=y).scores(logs[test], batch)[:, 0],
                    batch,
                )
            )
        means.append(pd.Series(aucs).mean())
    return means
