"""What discover concludes, and in which words."""

from dataclasses import replace

from ..audit.confounding import Signal
from ..core import Finding, Severity, Verdict
from ..core.finding import FindingKind, worded
from ..discovery import Study
from ..discovery.estimates import CHANCE
from .discovery_audit import Screening
from .discovery_result import Discovery

SIGNIFICANCE = 0.05

UNTESTED = (
    "No permutations were run, so the signal is untested. The candidate panel has a "
    "{kind} AUC of {auc}."
)
SIGNAL = (
    "There is a signal: a candidate panel of {size} assays tells {target} from "
    "{versus} with a {kind} AUC of {auc}, p = {p:.2g}. Confirm it by qPCR in "
    "new subjects."
)
NO_SIGNAL = (
    "No evidence of a signal: shuffled labels often do as well as this panel "
    "(p = {p:.2g}), whose {kind} AUC is {auc}. Do not order these assays on "
    "these data alone."
)
ADDS = (
    "There is a signal beyond {covariates}, p = {p:.2g}: a candidate panel of {size} "
    "assays adds to what is known. By itself it tells {target} from {versus} with a "
    "{kind} AUC of {auc}. Confirm it by qPCR in new subjects."
)
ADDS_NOTHING = (
    "No evidence of a signal beyond {covariates}: labels shuffled among people of like "
    "risk often do as well as this panel (p = {p:.2g}). By itself its {kind} AUC is "
    "{auc}. Do not order these assays on these data alone."
)
STAYS_IN_ITS_STUDY = (
    "No evidence of a signal that carries from one study to another: the panel's "
    "{kind} AUC is {auc}. Do not order these assays on these data alone."
)
IF_STOPPED = "The panel's {kind} AUC of {auc} is no evidence of a signal."
NO_AUC = "No AUC is quoted."
MAY_NOT_CARRY = FindingKind(
    "not_shown_across_studies",
    Severity.WARNING,
    "The panel is not shown to work in a study that played no part in choosing it: "
    "the interval of its leave-one-study-out AUC holds 0.5.",
)


def judged(found: Discovery, screening: Screening) -> Discovery:
    """The result with its audit and its verdict."""
    study = found.study
    if study is None or found.assays is None:
        audit = screening.audit(None, None, found.findings)
        verdict = Verdict.of(
            audit.findings, supported=False, claim="", if_stopped=NO_AUC
        )
    else:
        has_signal = _has_signal(found, study)
        held_out = study.predictions().groupby("sample").score.mean()
        score = held_out[screening.design.samples].to_numpy()
        signal = Signal(score, list(found.assays.assay), has_signal)
        audit = screening.audit(signal, study.estimate().low, found.findings)
        verdict = _verdict(found, study, has_signal, audit.findings)
    findings = audit.findings + found.findings
    across = found.across_studies
    if verdict.endorsed and across is not None and across.low <= CHANCE:
        findings += (MAY_NOT_CARRY(),)
    return replace(found, verdict=verdict, findings=findings, audit=audit)


def _has_signal(found: Discovery, study: Study) -> bool:
    test = found.permutation
    if test is None:
        return study.estimate().low > CHANCE
    tested = study.estimate().auc if found.covariates is None else test.auc
    return test.p_value <= SIGNIFICANCE and tested > CHANCE


def _verdict(
    found: Discovery, study: Study, signal: bool, findings: tuple[Finding, ...]
) -> Verdict:
    test = found.permutation
    across = found.across_studies
    kind = "cross-validated"
    auc = str(study.estimate())
    if study.cohort.batch is not None:
        auc += " within batches"
    if across is not None:
        auc = f"{across}, beside a {kind} one of {auc}"
        kind = "leave-one-study-out"
    carries = across is None or across.auc > CHANCE
    if test is None:
        template = UNTESTED
    elif signal and not carries:
        template = STAYS_IN_ITS_STUDY
    elif found.covariates is None:
        template = SIGNAL if signal else NO_SIGNAL
    else:
        template = ADDS if signal else ADDS_NOTHING
    target, versus = study.cohort.classes
    claim = worded(
        template,
        kind=kind,
        auc=auc,
        p=None if test is None else test.p_value,
        size=study.panel_sizes[0],
        target=target,
        versus=versus,
        covariates=list(found.design.covariates),
    )
    return Verdict.of(
        findings,
        supported=signal and carries and test is not None,
        claim=claim,
        if_stopped=worded(IF_STOPPED, kind=kind, auc=auc),
    )
