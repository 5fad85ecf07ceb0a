"""Is there a signal at all? A whole cross-validation, repeated on shuffled labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from ..errors import require
from ..stats import ties
from .cohort import Cohort
from .estimates import fold_auc
from .fold import Fold, fit_fold
from .known import risk_groups
from .menu import Choices, make_models, make_selectors, tidied
from .panel import Panel
from .splits import IN_BOTH_CLASSES, CrossValidation, Splitter, person_class
from .workers import for_workers, run_tasks

PER_TASK = 10  # permutations; one alone would not repay sending it to a worker
TASKS_FOR_PROCESSES = 5  # fewer do not repay starting them


@dataclass(frozen=True)
class Permutation:
    """The outcome of a permutation test.

    Parameters
    ----------
    auc
        The AUC under the real labels.
    null
        The AUC under each shuffle.

    Examples
    --------
    >>> Permutation(0.8, np.array([0.4, 0.5, 0.8])).p_value
    0.5
    """

    auc: float
    null: np.ndarray = field(repr=False)

    @property
    def p_value(self) -> float:
        """The share of all labellings, the real one too, that do at least as well."""
        as_good = np.sum(~ties.exceeds(self.auc, self.null))
        return float((1 + as_good) / (1 + len(self.null)))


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
    """Test one pipeline that was fixed beforehand.

    Each shuffle of the labels redraws the folds and refits everything. People trade
    labels only with others of the same batches.

    If the cohort has covariates, the test is of what a panel adds to them. Its score
    loses what they predict of it, and people trade labels only with others to whom the
    covariates give a like risk.

    Parameters
    ----------
    cohort
        The samples.
    selector, model
        One of each, as for :func:`run_study`. Without them, the panel is tested.
    panel
        That panel. By default it has five assays.
    permutations
        How many shuffles. The p-value cannot fall below 1 / (permutations + 1).
    splitter
        How samples are held out. By default 5 folds, 4 times.
    seed
        The seed of the shuffles.
    jobs
        The cores to use; -1 is all. The results do not depend on it.
    progress
        Whether to show a progress bar.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> logs, sheet = simulate.expression(40, 10, markers=2, effect=2)
    >>> permutation_test(Cohort(logs, sheet.label == "case"), permutations=9).p_value
    0.1
    """
    selector = tidied(selector)
    model = tidied(model)
    pipelines = len(make_selectors(selector, cohort.scale)) * len(make_models(model))
    require(
        pipelines == 0 or (pipelines == 1 and panel is None),
        "A permutation test is of one pipeline, fixed beforehand.",
    )
    require(permutations >= 1, "A permutation test needs at least one permutation.")
    if not pipelines:
        panel = panel or Panel()
    splitter = splitter or CrossValidation()
    splitter.split(cohort.y, cohort.person)  # so that it refuses here, not in a worker
    fit = partial(fit_fold, selectors=selector, models=model, panel=panel)
    labellings = [cohort.y, *shuffled_labels(cohort, permutations, seed)]
    light = for_workers(cohort)
    tasks = [
        (light, labellings[start : start + PER_TASK], splitter, fit)
        for start in range(0, len(labellings), PER_TASK)
    ]
    parts = run_tasks(
        _mean_aucs,
        tasks,
        jobs=jobs,
        threads=len(tasks) < TASKS_FOR_PROCESSES,
        progress="permutations (tens)" if progress else None,
    )
    aucs = np.concatenate(parts)
    return Permutation(float(aucs[0]), aucs[1:])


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


def _mean_aucs(
    cohort: Cohort,
    labellings: Iterable[np.ndarray],
    splitter: Splitter,
    fit: Callable[..., Fold],
) -> list[float]:
    """The cross-validated AUC under each labelling."""
    logs = cohort.logs.to_numpy()
    means = []
    for y in labellings:
        aucs = []
        for train, test in splitter.split(y, cohort.person):
            batch = cohort.batch_of(test)
            fold = fit(cohort, train, y=y)
            scores = fold.scores(logs[test], batch, cohort.covariates_of(test))
            aucs.append(fold_auc(y[test], scores[:, 0], batch))
        means.append(pd.Series(aucs).mean())
    return means
