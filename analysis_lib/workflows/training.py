"""From labelled plates to a locked test."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import __version__, qpcr, stats
from ..core import Design, Finding, Rule, Severity, Verdict
from ..core.classes import match_labels
from ..core.design import Grouping
from ..core.files import File, checksums
from ..core.finding import FindingKind, with_severity, worded
from ..core.rule import RETEST
from ..core.text import Names
from ..errors import InputError, listing, option, require
from ..options.tables import PlateOptions
from ..qpcr.checks import is_haemolysed
from ..qpcr.classifier import failed_reactions
from ..qpcr.detection import detection_limits
from ..qpcr.evaluation import FEWEST
from ..qpcr.noise import ALPHA
from ..qpcr.reasons import add_reason
from .job import job, reading_options
from .locked_inputs import given_panel
from .plate_reading import PlateSource, SheetSource, read_labelled, with_names_of
from .plates import Plates, check_new_plates
from .training_audit import Enrolment, Judgement, judge
from .training_lock import checked_spike_ins, limits_for_calls, with_controls
from .training_result import Training
from .training_score import ScorePlan, learned_score, panel_score, typed_score

if TYPE_CHECKING:
    from ..discovery.candidate import Candidate
    from .discovery import Discovery

NO_SEPARATION = FindingKind(
    "no_separation",
    Severity.STOP,
    "The score does not separate {target} from {versus}. Do not use this test.",
)
PANEL_REVERSED = FindingKind(
    "panel_reversed",
    Severity.WARNING,
    "The panel's own weights point the wrong way in these data (AUC {auc:.2f}), so "
    "they do not confirm it.",
)
SEPARATES = "The score separates {target} from {versus}: cross-validated AUC {area}."
IF_STOPPED = "Its cross-validated AUC of {area} does not show that it works."
NO_AUC = "No AUC is quoted."


@dataclass(frozen=True)
class Fit:
    """A classifier, the samples that it was fitted to, and why others were not."""

    classifier: qpcr.Classifier
    data: qpcr.Measurements
    subjects: pd.DataFrame
    reasons: pd.Series


@job(PlateOptions)
def train(
    files: PlateSource,
    *,
    target: Names,
    versus: Names | None = None,
    labels: SheetSource | None = None,
    ignore: Names = (),
    group: Grouping | None = None,
    batch: Grouping | None = None,
    score: str | None = None,
    panel: "File | Candidate | Discovery | None" = None,
    prevalence: float | None = None,
    detection_limit: float | None = None,
    alpha: float = ALPHA,
    noise: qpcr.NoiseModel | None = None,
    columns: Mapping[str, str] | None = None,
    **reading: Any,
) -> Training:
    """Train a test on labelled plates, and lock it.

    Parameters
    ----------
    files
        An export, several, a folder, a DataFrame, or the result of :func:`qc`.
    target
        The labels of the class to detect, as a list or with commas.
    versus
        The labels to tell them from; not needed if only one other label is there.
    labels
        A sample sheet: a file, a DataFrame, or a Series or dict of labels. It is not
        needed if the plates have a column of diagnoses.
    ignore
        Labels to leave out. Every label must be in ``target``, ``versus`` or here.
    group
        The column that says which person each sample is from. By default people are
        recognised; "none" turns that off.
    batch
        The column of batches, within which the AUC is judged. By default it is a
        column called batch, or the plate if that follows the class.
    score
        A formula, such as "miR-21 - (U6 + RNU44)/2". By default weights are learned.
    panel
        The assays and starting weights to use: ``panel.json``, or the result of
        :func:`discover`.
    prevalence
        The target class's share of those who will be tested. It changes probabilities
        and predictive values, and no call.
    detection_limit, alpha, noise, columns
        As for :func:`qc`.
    **reading

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> mirdx.train(
    ...     mirdx.EXAMPLES / "simulated_plate.csv",
    ...     labels=mirdx.EXAMPLES / "simulated_diagnoses.csv",
    ...     target="case",
    ... )
    Test for case against control (simulated data)
    The score separates case from control: cross-validated AUC 0.99 ...
    """
    require(
        score is None or panel is None,
        f"Give {option('score')} or {option('panel')}, not both.",
    )
    rule = Rule() if prevalence is None else Rule(prevalence)
    candidate, panel_files = (None, ()) if panel is None else given_panel(panel)
    options = reading_options(PlateOptions, reading, columns)
    read = read_labelled(files, labels, options, target)
    if candidate is not None:
        read = with_names_of(read, list(candidate.weights.index))
    plates = check_new_plates(read, alpha, detection_limit, noise)
    design = _design(plates, target, versus, ignore, group, batch)
    if score is not None:
        plan = typed_score(score, plates.groups)
    elif candidate is not None:
        plan = panel_score(candidate, plates.groups, design)
    else:
        plan = learned_score(plates.groups, design)
    plates = replace(plates, inputs=plates.inputs + panel_files)
    enrolment = Enrolment.of(plates, design, plan, candidate, group, batch)
    reasons = _not_enrolled(plates, design, enrolment.design)
    fit = _fit(plates, enrolment.design, plan, rule, reasons)
    judged = judge(enrolment, plan, fit.subjects["rank"], plates)
    return _result(plates, enrolment, plan, fit, judged, rule, prevalence)


def _design(
    plates: Plates,
    target: Names,
    versus: Names | None,
    ignore: Names,
    group: Grouping | None,
    batch: Grouping | None,
) -> Design:
    labels = plates.labels
    name = labels.name or "label"
    sheet = plates.source.samples.reindex(labels.index).assign(**{name: labels})
    design = Design.from_sheet(
        sheet, target, versus, ignore=ignore, label=name, group=group, batch=batch
    )
    known = {"", *match_labels(labels, ignore), *design.labels.unique()}
    stray = [label for label in labels.unique() if label not in known]
    require(
        not stray,
        f"{listing(stray)} is in neither class. The labels are "
        f"{listing(sorted(set(labels) - {''}), 20)}. Add it to {option('target')}, "
        f"{option('versus')} or {option('ignore')}.",
    )
    require(
        RETEST not in map(str.casefold, design.classes.names),
        f'A class cannot be called "{RETEST}". Rename it.',
    )
    return design


def _not_enrolled(plates: Plates, labelled: Design, enrolled: Design) -> pd.Series:
    """For every sample on the plates, why it takes no part; "" if it does."""
    labels = plates.labels
    reasons = pd.Series("", labels.index, dtype=object)
    reasons[~labels.index.isin(enrolled.samples)] = "it helped to choose the panel"
    reasons[~labels.index.isin(labelled.samples)] = "its label is ignored"
    reasons[labels == ""] = "no label"
    return reasons


def _fit(
    plates: Plates, design: Design, plan: ScorePlan, rule: Rule, reasons: pd.Series
) -> Fit:
    """Fit to every usable sample, and decide each by a fit to the other people."""
    limits = limits_for_calls(plates)
    bounds = detection_limits(plates.groups, plan.assays, plates.detection_limit)
    everyone = qpcr.measure(plates.groups, bounds, limits)
    problems = pd.Series(everyone.problem, everyone.samples, dtype=object)
    problems = problems.reindex(reasons.index, fill_value="not measured")
    reasons = reasons.mask(reasons == "", problems)
    data = everyone[(reasons[everyone.samples] == "").to_numpy()]
    usable = design.of(data.samples)
    _require_enough(usable, reasons)
    person = usable.person_number
    classifier = qpcr.fit_classifier(
        data, usable.y, plan.weights, plan.start, person=person, limits=limits
    )
    subjects = qpcr.cross_validate(
        data, usable.y, plan.weights, plan.start, rule, person=person, limits=limits
    )
    problem = subjects.problem.to_numpy(object, copy=True)
    classifier.check_haemolysis(
        is_haemolysed(plates.groups, data.samples, limits), problem
    )
    subjects = subjects.assign(problem=problem, score=data.cq @ classifier.weights)
    failures = _failed_reactions(data, classifier)
    reasons[data.samples] = failures
    sound = failures == ""
    return Fit(classifier, data[sound], subjects[sound], reasons)


def _result(
    plates: Plates,
    enrolment: Enrolment,
    plan: ScorePlan,
    fit: Fit,
    judged: Judgement,
    rule: Rule,
    prevalence: float | None,
) -> Training:
    design = enrolment.design
    area = judged.area
    called = fit.subjects[fit.subjects.problem == ""]
    rates = stats.confusion(called.target, called.is_target)
    if area.auc is None:
        rates = rates.assign(rate=np.nan, low=np.nan, high=np.nan)
    findings = (
        *judged.audit.findings,
        *_findings(judged, fit.data, plan),
        *plan.findings,
        *design.findings,
        *plates.findings,
    )
    target, versus = design.classes.names
    verdict = Verdict.of(
        findings,
        supported=True,
        claim=worded(SEPARATES, area=area, target=target, versus=versus),
        if_stopped=NO_AUC if area.auc is None else worded(IF_STOPPED, area=area),
    )
    model = qpcr.Model(
        design.classes,
        with_controls(fit.classifier, plates),
        plates.noise,
        rule,
        spike_ins=checked_spike_ins(fit.classifier, plates),
        stops=tuple(with_severity(findings, Severity.STOP)),
        fingerprints=enrolment.fingerprints(fit.data.table),
        training=_record(verdict, judged, rates, plates),
    )
    excluded = fit.reasons[fit.reasons != ""].rename_axis("sample")
    weights = fit.classifier.weights
    return Training(
        verdict=verdict,
        findings=findings,
        audit=judged.audit,
        layouts=plates.layouts,
        inputs=plates.inputs,
        simulated=plates.simulated,
        plates=plates,
        design=design,
        model=model,
        subjects=fit.subjects,
        excluded=excluded.reset_index(name="reason"),
        assays=qpcr.fold_changes(
            fit.data, judged.design.y, weights, fit.classifier.references
        ),
        area=area,
        rates=rates,
        retests=_retests(design, called.index),
        learned=plan.weights is None,
        stated_prevalence=prevalence,
    )


def _record(
    verdict: Verdict, judged: Judgement, rates: pd.DataFrame, plates: Plates
) -> dict[str, Any]:
    """What the locked test keeps of how it did."""
    return {
        "verdict": verdict.text,
        "auc": judged.area.auc,
        "auc_low": judged.area.low,
        "auc_high": judged.area.high,
        **rates.rate[["sensitivity", "specificity"]].dropna(),
        "simulated": plates.simulated,
        "mirdx": __version__,
        "input_sha256": checksums(plates.inputs),
    }


def _require_enough(usable: Design, reasons: pd.Series) -> None:
    if min(usable.people) >= FEWEST:
        return
    counts = zip(usable.people, usable.classes.names, strict=True)
    message = (
        f"Too few subjects: {listing(f'{n} {name}' for n, name in counts)} are usable, "
        f"and each class needs {FEWEST}."
    )
    commonest = reasons[reasons != ""].value_counts().index
    if len(commonest):
        message += f" Left out: {listing(commonest, 3)}."
    raise InputError(message)


def _failed_reactions(
    data: qpcr.Measurements, classifier: qpcr.Classifier
) -> np.ndarray:
    reasons = data.problem.copy()
    failed = failed_reactions(data, classifier.assays)
    for name, rows in zip(data.assays, failed.T, strict=True):
        add_reason(reasons, rows, f"{name}: not detected, though it should amplify")
    return reasons


def _retests(design: Design, called: pd.Index) -> pd.DataFrame:
    """Everyone who was tested counts, whichever check denied them a call."""
    no_call = ~design.samples.isin(called)
    sides = (design.y, ~design.y)
    table = pd.DataFrame(
        {
            "tested": [int(side.sum()) for side in sides],
            "retested": [int(no_call[side].sum()) for side in sides],
        },
        pd.Index(design.classes.names, name="class"),
    )
    return table.assign(rate=table.retested / table.tested)


def _findings(
    judged: Judgement, data: qpcr.Measurements, plan: ScorePlan
) -> list[Finding]:
    findings = []
    target, versus = judged.design.classes.names
    if judged.area.low is not None and judged.area.low <= 0.5:
        findings.append(NO_SEPARATION(target=target, versus=versus))
    if plan.start is not None:
        auc = stats.auc(judged.design.y, data.cq @ plan.start)
        if auc < 0.5:
            findings.append(PANEL_REVERSED(auc=auc))
    return findings
