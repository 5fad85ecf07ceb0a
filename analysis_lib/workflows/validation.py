"""A locked panel on an external cohort."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .. import stats
from ..core import Design, Finding, Severity, Verdict
from ..core.design import Grouping
from ..core.files import File
from ..core.finding import FindingKind, worded
from ..core.text import Names, split_names
from ..discovery import Cohort, Estimate, checks
from ..discovery.candidate import Candidate
from ..discovery.estimates import Bootstrap
from ..errors import listing, require
from ..io import Matrix
from ..io.mirbase import match_assays
from ..options.matrices import MatrixOptions
from .discovery_result import Discovery
from .job import job, reading_options
from .locked_inputs import given_panel
from .matrices import MatrixSource, Sheets, WhoIsWho, read_matrices
from .result import Figure, Result, is_simulated

__all__ = ["Validation", "validate"]

NOT_SCORED = FindingKind(
    "not_scored", Severity.WARNING, "Not scored, as an assay is missing: {samples:all}."
)
SWAPPED = FindingKind(
    "classes_swapped",
    Severity.NOTE,
    "The panel detects {detects}, so its score was negated to detect {target}.",
)
HOLDS_UP = "The locked panel holds up in this cohort: AUC {estimate}."
NO_EVIDENCE = "No evidence that the locked panel works in this cohort: AUC {estimate}."
IF_STOPPED = "Its AUC of {estimate} in this cohort does not confirm the panel."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Validation(Result):
    """The result of :func:`validate`.

    Parameters
    ----------
    candidate
        The locked panel.
    design
        Who is who among the samples that were scored.
    scores
        Each sample's score and class. A higher score means the target class.
    estimate
        The AUC, with its 95 % interval.
    verdict, findings, audit, layouts, inputs, simulated
        As in every :class:`Result`.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> weights = pd.Series({"sim-miR-1": 1, "sim-miR-2": -1})
    >>> panel = Candidate(weights, "case", "control")
    >>> logs, sheet = mirdx.simulate.expression(60, 30, markers=2, effect=2)
    >>> validation = mirdx.validate(panel, logs, labels=sheet.label, scale="log")
    >>> list(validation.scores)
    ['sample', 'score', 'target']
    >>> figure = validation.plot_roc()
    """

    job: ClassVar[str] = "validate"
    tables: ClassVar[tuple[str, ...]] = ("scores", "estimate", "candidate")

    candidate: Candidate
    design: Design
    scores: pd.DataFrame
    estimate: Estimate

    @property
    def title(self) -> str:
        """The heading of its report."""
        return (
            f"Validation of a panel for {' against '.join(self.design.classes.names)}"
        )

    def plot_roc(self) -> Figure:
        """The panel's ROC curve in this cohort."""
        from ..plots.common import rocs

        curve = stats.roc_curve(self.scores.target, self.scores.score)
        return self._drawn(rocs({"all samples": curve}))

    def _figures(self) -> dict[str, Any]:
        target, versus = self.design.classes.names
        return {
            "confirmed": self.verdict.endorsed,
            "auc": self.estimate.auc,
            "auc_low": self.estimate.low,
            "auc_high": self.estimate.high,
            "target": target,
            "versus": versus,
            "n_target": int(self.design.y.sum()),
            "n_versus": int((~self.design.y).sum()),
        }


@job(MatrixOptions)
def validate(
    panel: File | Candidate | Discovery,
    matrix: MatrixSource,
    *,
    target: Names | None = None,
    versus: Names | None = None,
    labels: Sheets | None = None,
    group: Grouping | None = None,
    batch: Grouping | None = None,
    **reading: Any,
) -> Validation:
    """Score an external cohort with a panel. Nothing is fitted, not even the direction.

    Parameters
    ----------
    panel
        ``panel.json``, a candidate, or the result of :func:`discover`.
    matrix
        The new cohort: a file, a DataFrame, a matrix or a cohort.
    target
        The labels of the class to detect; by default the panel's own.
    versus, labels, group, batch
        As for :func:`discover`.
    **reading

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> weights = pd.Series({"sim-miR-1": 1, "sim-miR-2": -1})
    >>> panel = Candidate(weights, "case", "control")
    >>> logs, sheet = mirdx.simulate.expression(60, 30, markers=2, effect=2)
    >>> validation = mirdx.validate(panel, logs, labels=sheet.label, scale="log")
    >>> validation.summary["confirmed"]
    True
    """
    candidate, panel_files = given_panel(panel)
    options = reading_options(MatrixOptions, reading)
    wanted = target if split_names(target) else candidate.classes.target
    who = WhoIsWho(wanted or (), versus, group, batch)
    studies = read_matrices(matrix, labels, options, who)
    require(
        len(studies) == 1, f"Validate one cohort at a time, not {listing(studies)}."
    )
    (data,) = studies.values()
    where = data.inputs[0].name if data.inputs else "The matrix"
    data = _with_names_of(data, candidate, where)
    everyone = who.design(data, options.label_column)
    direction = everyone.classes.direction(candidate.classes)
    score = direction * candidate.score(data, where)[everyone.samples]
    design = everyone.of(score.index[score.notna()])
    require(
        min(design.people) > 0,
        f"A class has no sample in {where} with every assay of the panel.",
    )
    cohort = Cohort.from_design(data.values, data.scale, design)
    require(
        not checks.is_confounded(cohort),
        "Batch and class cannot be told apart in this cohort, so it can validate "
        "nothing.",
    )
    findings = [*candidate.stops, *data.findings, *design.findings]
    findings += [
        Finding("technical", Severity.WARNING, text)
        for text in checks.technical_warnings(cohort)
    ]
    if score.isna().any():
        findings.append(NOT_SCORED(samples=list(score.index[score.isna()])))
    if direction < 0:
        findings.append(SWAPPED(detects=candidate.target, target=cohort.classes[0]))
    values = score.dropna().to_numpy()
    estimate = _estimate(cohort, values)
    holds = estimate.low > 0.5
    return Validation(
        verdict=Verdict.of(
            findings,
            supported=holds,
            claim=worded(HOLDS_UP if holds else NO_EVIDENCE, estimate=estimate),
            if_stopped=worded(IF_STOPPED, estimate=estimate),
        ),
        findings=tuple(findings),
        layouts=data.layouts,
        inputs=data.inputs + panel_files,
        simulated=is_simulated(score.index),
        candidate=candidate,
        design=design,
        scores=pd.DataFrame(
            {"sample": design.samples, "score": values, "target": design.y}
        ),
        estimate=estimate,
    )


def _with_names_of(matrix: Matrix, candidate: Candidate, where: str) -> Matrix:
    """The matrix, with the panel's assays under the panel's names."""
    match = match_assays(candidate.weights.index, matrix.values.columns, where)
    renamed = {present: wanted for wanted, present in match.names.items()}
    values = matrix.values.rename(columns=renamed)
    return replace(matrix, values=values, findings=matrix.findings + match.findings)


def _estimate(cohort: Cohort, score: np.ndarray) -> Estimate:
    """The whole cohort is one test set, with nothing to train on."""
    rows = np.arange(len(score))
    split = (rows[:0], rows)
    bootstrap = Bootstrap(
        cohort.y, cohort.person, cohort.batch, [split], [score[:, None]]
    )
    return bootstrap.estimate(0)
