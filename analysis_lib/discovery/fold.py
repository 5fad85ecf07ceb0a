"""Fitting the preprocessing, the selectors, the models and the panel on one training set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from ..errors import listing, require
from .cohort import Cohort
from .elias_selectors import CFS, FoldChange, Significance
from .models import MODELS, TEAM_MODELS
from .panel import Panel, PanelSearch
from .preprocess import Preprocessor
from .selectors import RFE, Fixed, Lasso, Pearson

SELECTORS = {
    "pearson": Pearson,
    "rfe": RFE,
    "lasso": Lasso,
    "significance": Significance,
    "fold-change": FoldChange,
    "cfs": CFS,
    "all": Fixed,
}
TEAM_SELECTORS = ("pearson", "rfe", "lasso", "pearson+rfe", "pearson+lasso")
PANEL = ("panel", "zero-sum")
Choices = str | Iterable[str] | Mapping[str, BaseEstimator]
Key = tuple[str, str]


@dataclass(frozen=True)
class Fold:
    """All that one training set taught. Subsets are positions among the preprocessor's columns."""

    preprocessor: Preprocessor
    features: pd.Index
    subsets: dict[str, np.ndarray]
    models: dict[Key, BaseEstimator | None]
    search: PanelSearch | None
    panels: dict[int, tuple[np.ndarray, np.ndarray, float]]

    @property
    def chosen(self) -> dict[str, list[str]]:
        """The features of each selector, and of the panel at its own size."""
        panel = {PANEL[0]: next(iter(self.panels.values()))[0]} if self.panels else {}
        return {
            name: list(self.features[subset])
            for name, subset in (self.subsets | panel).items()
        }

    def scores(self, logs: np.ndarray, batch: np.ndarray | None = None) -> np.ndarray:
        """A column per model, then per panel size; above 0 is a call for the target class."""
        scaled = self.preprocessor.scaled(logs, batch) if self.models else logs
        columns = [
            _score(model, scaled[:, self.subsets[name]])
            for (name, _), model in self.models.items()
        ]
        if self.panels:
            shifted = self.preprocessor.logs(logs, batch, rescale=False)
            columns += [
                shifted[:, members] @ weights + offset
                for members, weights, offset in self.panels.values()
            ]
        return np.column_stack(columns).round(10)


def _score(model: BaseEstimator | None, values: np.ndarray) -> np.ndarray:
    if model is None:
        return np.zeros(len(values))
    if hasattr(model, "decision_function"):
        return model.decision_function(values)
    return logit(np.clip(model.predict_proba(values)[:, 1], 1e-12, 1 - 1e-12))


def fit_fold(
    cohort: Cohort,
    train: np.ndarray | None = None,
    selectors: Choices = TEAM_SELECTORS,
    models: Choices = TEAM_MODELS,
    panel: Panel | None = None,
    sizes: Sequence[int] = (),
    y: np.ndarray | None = None,
) -> Fold:
    """Fit everything on the rows ``train`` (by default all). Each selector is fitted once, for all the models.

    ``sizes`` are further panel sizes, and ``y`` stands in for the cohort's labels.
    """
    train = np.arange(len(cohort.y)) if train is None else train
    logs, y, batch = (
        cohort.logs.to_numpy()[train],
        (cohort.y if y is None else y)[train],
        cohort.batch_of(train),
    )
    preprocessor = Preprocessor(logs, y, cohort.scale, batch)
    features = cohort.logs.columns[preprocessor.columns]
    search, panels = None, {}
    if panel is not None:
        search = panel.search(
            preprocessor.logs(logs, batch, rescale=False),
            y,
            features,
            preprocessor.abundant,
        )
        panels = {size: search.fit(size) for size in (panel.size, *sizes)}
    chains, estimators = make_selectors(selectors, cohort.scale), make_models(models)
    scaled = preprocessor.scaled(logs, batch) if chains else logs
    extras = {
        "groups": None if cohort.group is None else cohort.person[train],
        "batch": batch,
    }
    steps: dict[tuple[str, bytes], BaseEstimator] = {}
    fitted: dict[tuple[str, bytes], BaseEstimator] = {}
    subsets, pipelines = {}, {}
    for name, chain in chains.items():
        subset = np.arange(len(features))
        for step, selector in chain.items():
            if len(subset):
                if (key := (step, subset.tobytes())) not in steps:
                    values = (
                        preprocessor.logs(logs, batch)
                        if getattr(selector, "takes_logs", False)
                        else scaled
                    )
                    wanted = {
                        option: extras[option]
                        for option in extras
                        if has_fit_parameter(selector, option)
                    }
                    steps[key] = clone(selector).fit(
                        pd.DataFrame(values[:, subset], columns=features[subset]),
                        y,
                        **wanted,
                    )
                subset = subset[steps[key].get_support()]
        subsets[name] = subset
        for label, model in estimators.items():
            if len(subset) and (label, subset.tobytes()) not in fitted:
                fitted[label, subset.tobytes()] = clone(model).fit(scaled[:, subset], y)
            pipelines[name, label] = fitted.get((label, subset.tobytes()))
    return Fold(preprocessor, features, subsets, pipelines, search, panels)


def chosen_names(choices: str | Iterable[str]) -> list[str]:
    names = choices.split(",") if isinstance(choices, str) else choices
    return [
        name
        for name in dict.fromkeys(name.strip().lower() for name in names)
        if name not in ("", "none", "panel")
    ]


def make_selectors(choices: Choices, scale: str) -> dict[str, dict[str, BaseEstimator]]:
    if isinstance(choices, Mapping):
        return {name: {name: selector} for name, selector in choices.items()}
    chains: dict[str, dict[str, BaseEstimator]] = {}
    for name in chosen_names(choices):
        for step in name.split("+"):
            require(
                step in SELECTORS,
                f'There is no selector "{step}". Choose from {listing(SELECTORS)}; + chains them.',
            )
            options = {"base": 2} if step == "fold-change" and scale != "tpm" else {}
            chains.setdefault(name, {})[step] = SELECTORS[step](**options)
    return chains


def make_models(choices: Choices) -> Mapping[str, BaseEstimator]:
    if isinstance(choices, Mapping):
        return choices
    known, names = MODELS, chosen_names(choices)
    if set(names) - known.keys():
        from .elias_models import ELIAS_MODELS

        known = MODELS | ELIAS_MODELS
    for name in names:
        require(
            name in known, f'There is no model "{name}". Choose from {listing(known)}.'
        )
    return {name: known[name]() for name in names}
