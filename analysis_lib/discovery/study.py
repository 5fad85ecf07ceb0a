"""The evaluation engine: every selector with every model, and the panel, fitted inside each training fold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import require
from .cohort import Cohort
from .estimates import fold_auc
from .fold import (
    PANEL,
    TEAM_SELECTORS,
    Choices,
    chosen_names,
    fit_fold,
    make_models,
    make_selectors,
)
from .models import TEAM_MODELS
from .panel import Panel
from .results import Study
from .splits import CrossValidation, Split, Splitter
from .workers import run_tasks


def run_study(
    cohort: Cohort,
    selectors: Choices = TEAM_SELECTORS,
    models: Choices = TEAM_MODELS,
    *,
    splitter: Splitter | None = None,
    panel: Panel | None = None,
    sizes: Iterable[int] = (),
    within_batch: bool = True,
    correct_test: bool = True,
    jobs: int = -1,
    progress: bool = True,
) -> Study:
    """Evaluate each selector with each model, and ``panel`` at its own size and at ``sizes``.

    Selectors and models are names, or a mapping from names to scikit-learn estimators (a selector needs
    ``get_support``). ``splitter`` defaults to 5 folds, 4 times. Without ``within_batch``, AUCs compare across
    batches too; without ``correct_test``, test samples get no batch correction.
    """
    selectors, models = (
        given if isinstance(given, Mapping) else chosen_names(given)
        for given in (selectors, models)
    )
    pipelines = [
        (selector, model)
        for selector in make_selectors(selectors, cohort.scale)
        for model in make_models(models)
    ]
    require(
        pipelines or panel is not None,
        "A study needs a selector and a model, or a panel.",
    )
    sizes = (
        ()
        if panel is None
        else tuple(size for size in sizes if len(panel.require) <= size != panel.size)
    )
    splits = (splitter or CrossValidation()).split(cohort.y, cohort.person)
    require(splits, "No split has both classes on both sides.")
    light = for_workers(cohort)
    tasks = [
        (light, split, selectors, models, panel, sizes, correct_test)
        for split in splits
    ]
    compiled = set(models) <= set(TEAM_MODELS) and "cfs" not in selectors
    folds = run_tasks(
        _run_fold,
        tasks,
        jobs=jobs,
        threads=compiled,
        progress="folds" if progress else None,
    )
    scores, subsets = map(list, zip(*folds, strict=True))
    if panel is None:
        return Study(cohort, splits, pipelines, scores, subsets, (), within_batch)
    return Study(
        cohort,
        splits,
        [*pipelines, PANEL],
        scores,
        subsets,
        (panel.size, *sizes),
        within_batch,
    )


def for_workers(cohort: Cohort) -> Cohort:
    """The cohort with its logs computed, and without the raw values and sample sheet that no task needs."""
    light = replace(cohort, values=cohort.values[[]], samples=pd.DataFrame())
    vars(light)["logs"] = cohort.logs
    return light


def _run_fold(
    cohort: Cohort,
    split: Split,
    selectors: Choices,
    models: Choices,
    panel: Panel | None,
    sizes: Sequence[int],
    correct_test: bool,
) -> tuple[np.ndarray, dict[str, list[str]]]:
    train, test = split
    fold = fit_fold(cohort, train, selectors, models, panel, sizes)
    scores = fold.scores(
        cohort.logs.to_numpy()[test], cohort.batch_of(test) if correct_test else None
    )
    return scores, fold.chosen


def batch_only_auc(cohort: Cohort, splitter: Splitter | None = None) -> float:
    """The AUC of guessing a sample's class from the share of targets among its batch's training samples."""
    require(cohort.batch is not None, "The cohort has no batches.")
    batch, y, aucs = np.asarray(cohort.batch), cohort.y, []
    for train, test in (splitter or CrossValidation()).split(y, cohort.person):
        share = (
            pd.Series(y[train])
            .groupby(batch[train])
            .mean()
            .reindex(batch[test])
            .fillna(y[train].mean())
        )
        aucs.append(fold_auc(y[test], share.to_numpy()))
    return float(np.nanmean(aucs))
