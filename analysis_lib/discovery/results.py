"""What can be said from a study's held-out scores."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..stats import confusion, roc_curve
from .cohort import Cohort
from .estimates import Bootstrap, Estimate, fold_auc
from .fold import PANEL, Key
from .splits import Split


@dataclass(frozen=True)
class Study:
    """Held-out scores, and what can be said from them. ``scores`` has, for each split, a column per pipeline."""

    cohort: Cohort
    splits: list[Split]
    pipelines: list[Key]
    scores: list[np.ndarray]
    subsets: list[dict[str, list[str]]]
    panel_sizes: tuple[int, ...]
    within_batch: bool

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(
            self.cohort.y, self.cohort.person, self._batch, self.splits, self.scores
        )

    @property
    def _batch(self) -> np.ndarray | None:
        return self.cohort.batch if self.within_batch else None

    def estimate(self, pipeline: Key = PANEL) -> Estimate:
        """The mean AUC over folds of a ``(selector, model)`` that was fixed beforehand; by default the panel."""
        return self._bootstrap.estimate(self.pipelines.index(pipeline))

    @property
    def winner(self) -> Key:
        return self.pipelines[self._bootstrap.aucs[: len(self.pipelines)].argmax()]

    @property
    def corrected(self) -> Estimate:
        """The AUC to quote for the winner: corrected for having been chosen."""
        return self._bootstrap.corrected(range(len(self.pipelines)))

    def gain(self, over: Key = PANEL, among: Iterable[Key] | None = None) -> Estimate:
        """What the best of the other pipelines, or of ``among``, adds to one; corrected for the choice."""
        others = (
            [key for key in self.pipelines if key != over] if among is None else among
        )
        return self._bootstrap.gain(
            [self.pipelines.index(key) for key in others], self.pipelines.index(over)
        )

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row per pipeline. The counts of the confusion matrix are per pass over the tested samples."""
        tested = np.concatenate([test for _, test in self.splits])
        passes, scores, rows = (
            len(tested) / len(set(tested)),
            np.vstack(self.scores),
            [],
        )
        for i, (selector, model) in enumerate(self.pipelines):
            size = np.median([len(subsets[selector]) for subsets in self.subsets])
            rates, area = (
                confusion(self.cohort.y[tested], scores[:, i] > 0).to_numpy(),
                self._bootstrap.estimate(i),
            )
            counts = rates[:2, :2].ravel() / passes
            rows.append(
                (
                    selector,
                    model,
                    size,
                    area.auc,
                    area.low,
                    area.high,
                    *rates[:2, 2],
                    *counts,
                )
            )
        columns = "selector model features auc auc_low auc_high sensitivity specificity tp fn tn fp"
        return pd.DataFrame(rows, columns=columns.split())

    @property
    def table(self) -> pd.DataFrame:
        """AUCs with a row per selector and a column per model, without the panel."""
        results = self.results[self.results.selector != PANEL[0]]
        return results.pivot_table("auc", "selector", "model", sort=False)

    @property
    def fold_aucs(self) -> pd.DataFrame:
        """A row per split and a column per pipeline."""
        rows = [
            [
                fold_auc(
                    self.cohort.y[test],
                    column,
                    None if self._batch is None else self._batch[test],
                )
                for column in score.T
            ]
            for (_, test), score in zip(self.splits, self.scores, strict=True)
        ]
        return pd.DataFrame(
            np.array(rows)[:, : len(self.pipelines)],
            columns=pd.MultiIndex.from_tuples(self.pipelines),
        )

    def predictions(self, pipeline: Key = PANEL) -> pd.DataFrame:
        """Out-of-fold scores: ``split, sample, target, score``."""
        tested = np.concatenate([test for _, test in self.splits])
        return pd.DataFrame(
            {
                "split": np.repeat(
                    np.arange(len(self.splits)), [len(test) for _, test in self.splits]
                ),
                "sample": self.cohort.values.index[tested],
                "target": self.cohort.y[tested],
                "score": np.vstack(self.scores)[:, self.pipelines.index(pipeline)],
            }
        )

    def roc(self, pipeline: Key = PANEL) -> pd.DataFrame:
        """The mean ROC curve of the folds (and batches), whose area is the pipeline's AUC."""
        fpr, column, curves = np.linspace(0, 1, 401), self.pipelines.index(pipeline), []
        for (_, test), score in zip(self.splits, self.scores, strict=True):
            y, batch = (
                self.cohort.y[test],
                np.zeros(len(test)) if self._batch is None else self._batch[test],
            )
            parts = [
                rows
                for name in np.unique(batch)
                if 0 < y[rows := batch == name].mean() < 1
            ]
            if parts:
                corners = [roc_curve(y[rows], score[rows, column]) for rows in parts]
                pairs = [y[rows].sum() * (~y[rows]).sum() for rows in parts]
                curves.append(
                    np.average(
                        [np.interp(fpr + 1e-9, c.fpr, c.tpr) for c in corners],
                        axis=0,
                        weights=pairs,
                    )
                )
        return pd.DataFrame(
            {"fpr": np.r_[0, fpr], "tpr": np.r_[0, np.mean(curves, axis=0)]}
        )

    @cached_property
    def frequencies(self) -> pd.DataFrame:
        """The share of folds in which each selector (a column) chose each feature, the most chosen first."""
        counts = {
            name: Counter(f for fold in self.subsets for f in fold[name])
            for name in self.subsets[0]
        }
        table = pd.DataFrame(counts).fillna(0).sort_index().rename_axis("feature")
        return table.iloc[
            np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")
        ] / len(self.subsets)

    @property
    def panel_curve(self) -> pd.DataFrame:
        """The panel's AUC at each size."""
        rows = {
            size: vars(self._bootstrap.estimate(len(self.pipelines) - 1 + i))
            for i, size in enumerate(self.panel_sizes)
        }
        return pd.DataFrame(rows).T.sort_index().rename_axis("assays")
