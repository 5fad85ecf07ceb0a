"""The result of train."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from .. import qpcr, stats
from ..core import Design
from ..core.finding import worded
from ..errors import require
from .plates import Plates
from .result import Figure, Result

SCORE = "Score: {score}. A {side} score means {target}."
ACCURACY = "In cross-validation, {right:,} of {calls:#call} were right."
RETESTS = (
    "{retests:,} of the {tested:,} tested ({rate:.0%}) got no call: {of_target:,} "
    "{target} and {of_versus:,} {versus}."
)


@dataclass(frozen=True)
class Area:
    """A cross-validated AUC with its 95 % interval; None where none can be quoted."""

    auc: float | None = None
    low: float | None = None
    high: float | None = None
    within_batches: bool = False

    def __str__(self) -> str:
        if self.auc is None:
            return "not quoted"
        text = f"{self.auc:.2f} (95 % interval {self.low:.2f} to {self.high:.2f})"
        return f"{text} within batches" if self.within_batches else text


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Training(Result):
    """The result of :func:`train`.

    Parameters
    ----------
    plates
        The plates, checked.
    design
        Who is who, among all that were tested.
    model
        The locked test.
    subjects
        The score and the cross-validated decision of each subject used.
    excluded
        The other samples, each with its reason.
    assays
        Each assay's weight and fold change.
    area
        The cross-validated AUC.
    rates
        Sensitivity, specificity and accuracy of the cross-validated calls. The rates
        are NaN where no AUC is quoted.
    retests
        How many were tested and how many got no call, by class.
    learned
        Whether the weights were learned.
    stated_prevalence
        The prevalence, if one was given.
    verdict, findings, audit, layouts, inputs, simulated
        As in every :class:`Result`.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> wells = mirdx.simulate.wells(mirdx.simulate.qpcr_subjects(20))
    >>> training = mirdx.train(wells, target="case")
    >>> list(training.assays.assay), training.summary["reliable"]
    (['miR-A', 'miR-B', 'ref'], True)
    >>> figure = training.plot_zones()
    """

    job: ClassVar[str] = "train"
    tables: ClassVar[tuple[str, ...]] = (
        *("model", "assays", "rates", "retests"),
        *("subjects", "excluded", "plates"),
    )

    plates: Plates
    design: Design
    model: qpcr.Model
    subjects: pd.DataFrame
    excluded: pd.DataFrame
    assays: pd.DataFrame
    area: Area
    rates: pd.DataFrame
    retests: pd.DataFrame
    learned: bool
    stated_prevalence: float | None

    @property
    def title(self) -> str:
        """The heading of its report."""
        return f"Test for {' against '.join(self.model.names)}"

    @property
    def retest_rate(self) -> float:
        """The share of all who were tested that got no call."""
        return float(self.retests.retested.sum() / self.retests.tested.sum())

    @property
    def headline(self) -> list[str]:
        """The verdict, the score, and how its calls did."""
        target, versus = self.model.names
        rises = self.model.classifier.classes.direction > 0
        parts = (
            [SCORE, RETESTS] if self.area.auc is None else [SCORE, ACCURACY, RETESTS]
        )
        performance = worded(
            " ".join(parts),
            score=self.model.score,
            side="higher" if rises else "lower",
            target=target,
            versus=versus,
            right=self.rates.right.accuracy,
            calls=self.rates.right.accuracy + self.rates.wrong.accuracy,
            retests=self.retests.retested.sum(),
            tested=self.retests.tested.sum(),
            rate=self.retest_rate,
            of_target=self.retests.retested.iloc[0],
            of_versus=self.retests.retested.iloc[1],
        )
        return [self.verdict.text, performance]

    @property
    def predictive_values(self) -> pd.DataFrame:
        """How often a positive and a negative call is right, at the prevalence."""
        ends = {"estimate": self.rates.rate, "at the low ends": self.rates.low}
        tables = {
            name: stats.predictive_values(
                rates.sensitivity, rates.specificity, self.model.prevalence
            )
            for name, rates in ends.items()
        }
        table = pd.concat(tables, names=["sensitivity and specificity"])
        return table.reset_index(level=0).reset_index(drop=True)

    def plot_zones(self) -> Figure:
        """The training subjects' scores over the zones of the test."""
        from ..plots.qpcr import zones

        model = self.model
        fits = {"score": model.classifier.classes}
        return self._drawn(zones(self.subjects, fits, model.names, model.thresholds))

    def plot_scores(self) -> Figure:
        """A histogram of the score in each class."""
        from ..plots.qpcr import histograms

        fits = {"score": self.model.classifier.usual}
        figure = histograms(self.subjects, fits, self.model.names, width=None)
        return self._drawn(figure)

    def plot_roc(self) -> Figure:
        """The cross-validated ROC curve."""
        from ..plots.common import rocs

        require(self.area.auc is not None, f"There is no ROC curve. {self.verdict}")
        curve = stats.roc_curve(self.subjects.target, self.subjects["rank"])
        area = stats.auc(self.subjects.target, self.subjects["rank"])
        title = "Cross-validated"
        if self.area.within_batches:
            title += ", across batches"
        return self._drawn(rocs({f"AUC {area:.2f}": curve}, title))

    def plot_replicates(self) -> Figure:
        """Each replicate group's SD against its Cq, with its limit."""
        return self.plates.plot_replicates()

    def _figures(self) -> dict[str, Any]:
        model = self.model
        cutoff = model.thresholds.iloc[1]
        predictive = self.predictive_values.iloc[0]
        has_prevalence = None not in (self.stated_prevalence, self.area.auc)
        return {
            "reliable": self.verdict.endorsed,
            "auc": self.area.auc,
            "auc_low": self.area.low,
            "auc_high": self.area.high,
            "within_batch": self.area.within_batches,
            **self.rates.rate.astype(object).where(self.rates.rate.notna(), None),
            "retest_rate": self.retest_rate,
            "retests": self.retests.to_dict("index"),
            "target": model.names[0],
            "versus": model.names[1],
            "n_target": model.classifier.classes.n[0],
            "n_versus": model.classifier.classes.n[1],
            "score": model.score,
            "weights": model.weights.to_dict(),
            "learned": self.learned,
            "threshold": cutoff.threshold,
            "threshold_error": cutoff.error,
            "detection_limit": self.plates.detection_limit,
            "prevalence": self.stated_prevalence,
            "ppv": predictive.ppv if has_prevalence else None,
            "npv": predictive.npv if has_prevalence else None,
            "excluded": dict(self.excluded.to_numpy()),
        }
