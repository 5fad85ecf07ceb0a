"""A locked panel on an external cohort."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .. import stats
from ..audit import Audit, confounding, evidence, markers, reuse
from ..audit.libraries import without_failed
from ..audit.people import find_people
from ..core import Design, Finding, Severity, Verdict
from ..core.design import Grouping, is_turned_off
from ..core.files import File
from ..core.finding import FindingKind, worded
from ..core.names import by_spelling
from ..core.text import Names, split_names
from ..discovery import Estimate
from ..discovery.candidate import Candidate
from ..discovery.estimates import Bootstrap
from ..errors import listing, require
from ..io import Matrix
from ..io.mirbase import match_assays
from ..options.matrices import MatrixOptions
from .discovery_result import Discovery, with_ends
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
NO_AUC = "No AUC is quoted."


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
        The AUC, with its 95 % interval; None where these samples can show none.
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
    estimate: Estimate | None

    @property
    def title(self) -> str:
        """The heading of its report."""
        return (
            f"Validation of a panel for {' against '.join(self.design.classes.names)}"
        )

    def plot_roc(self) -> Figure:
        """The panel's ROC curve in this cohort."""
        from ..plots.common import rocs

        require(self.estimate is not None, f"There is no ROC curve. {self.verdict}")
        curve = stats.roc_curve(self.scores.target, self.scores.score)
        return self._drawn(rocs({"all samples": curve}))

    def _figures(self) -> dict[str, Any]:
        target, versus = self.design.classes.names
        return {
            "confirmed": self.verdict.endorsed,
            **with_ends("auc", self.estimate),
            "within_batch": self.design.has_batches,
            "target": target,
            "versus": versus,
            "n_target": int(self.design.y.sum()),
            "n_versus": int((~self.design.y).sum()),
            "people": dict(zip((target, versus), self.design.people, strict=True)),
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
    score = direction * candidate.score(data, where)
    design, estimate, audit = _audited(candidate, data, everyone, score, who)
    findings = [*audit.findings, *data.findings, *design.findings]
    if direction < 0:
        detected = design.classes.names[0]
        findings.append(SWAPPED(detects=candidate.target, target=detected))
    values = score[design.samples].to_numpy()
    return Validation(
        verdict=_verdict(estimate, design, findings),
        findings=tuple(findings),
        audit=audit,
        layouts=data.layouts,
        inputs=data.inputs + panel_files,
        simulated=is_simulated(everyone.samples),
        candidate=candidate,
        design=design,
        scores=pd.DataFrame(
            {"sample": design.samples, "score": values, "target": design.y}
        ),
        estimate=estimate,
    )


def _audited(
    panel: Candidate, data: Matrix, everyone: Design, score: pd.Series, who: WhoIsWho
) -> tuple[Design, Estimate | None, Audit]:
    """Who counts as evidence, the AUC among them if there is one, and the audit."""
    values = data.values
    sound, losses = without_failed(values, data.scale, everyone)
    regroup = not is_turned_off(who.group)
    sound, people = find_people(values, data.scale, sound, regroup=regroup)
    seen = reuse.find_seen(panel.fingerprints, values, data.scale, sound)
    unscored = seen.design.samples[score[seen.design.samples].isna()]
    if len(unscored):
        losses += (NOT_SCORED(samples=list(unscored)),)
    design = seen.design.of(seen.design.samples.drop(unscored))
    require(
        min(design.people) > 0, "A class has no sample with every assay of the panel."
    )
    if not is_turned_off(who.batch):
        design = confounding.within_batches(design)
    assays = list(by_spelling(panel.weights.index, values.columns).values())
    estimate = None
    signal = None
    if seen.can_judge and not confounding.is_confounded(design):
        scores = score[design.samples].to_numpy()
        estimate = _estimate(design, scores)
        signal = confounding.Signal(scores, assays, found=estimate.low > 0.5)
    set_aside = sound.samples.difference(seen.design.samples)
    tested = everyone.of(everyone.samples.drop(set_aside))
    low = None if estimate is None else estimate.low
    checks = (
        seen.check,
        *reuse.check_earlier_stops(panel.stops),
        people,
        *confounding.check_technical(values, data.scale, design, signal),
        markers.check_markers(values.columns, assays, data.findings),
        evidence.check_losses(tested, design.samples, low, losses),
        evidence.check_size(design),
    )
    return design, estimate, Audit(checks)


def _verdict(
    estimate: Estimate | None, design: Design, findings: list[Finding]
) -> Verdict:
    if estimate is None:
        return Verdict.of(findings, supported=False, claim="", if_stopped=NO_AUC)
    auc = f"{estimate} within batches" if design.has_batches else str(estimate)
    holds = estimate.low > 0.5
    return Verdict.of(
        findings,
        supported=holds,
        claim=worded(HOLDS_UP if holds else NO_EVIDENCE, estimate=auc),
        if_stopped=worded(IF_STOPPED, estimate=auc),
    )


def _with_names_of(matrix: Matrix, candidate: Candidate, where: str) -> Matrix:
    """The matrix, with the panel's assays under the panel's names."""
    match = match_assays(candidate.weights.index, matrix.values.columns, where)
    renamed = {present: wanted for wanted, present in match.names.items()}
    values = matrix.values.rename(columns=renamed)
    return replace(matrix, values=values, findings=matrix.findings + match.findings)


def _estimate(design: Design, score: np.ndarray) -> Estimate:
    """The whole cohort is one test set, with nothing to train on."""
    rows = np.arange(len(score))
    batch = None if design.batch is None else design.batch.to_numpy(str)
    bootstrap = Bootstrap(
        design.y, design.person_number, batch, [(rows[:0], rows)], [score[:, None]]
    )
    return bootstrap.estimate(0)
