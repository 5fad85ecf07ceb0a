"""Technical variables that follow the class, and whether the signal survives them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import progress
from ..core import Design, Scale, blood
from ..core.finding import Finding, FindingKind, Severity, with_severity
from ..errors import listing
from ..stats.roc import Z95
from .adjustment import (
    FOLLOWS,
    RELIABILITY,
    Adjusted,
    adjust,
    class_counts,
    moves_score,
)
from .checks import Check, Outcome
from .levels import log2_levels
from .variables import (
    Threat,
    Unmeasured,
    Variable,
    batch_variables,
    haemolysis_variable,
    measure,
)

# Chance often makes a variable follow the class. Unless it does so plainly, below the
# first p-value, it counts only if it also moves the score, below the second.
PLAINLY_FOLLOWS = 0.002
MOVES_SCORE = 0.1
# A spike-in or a date is only a trace of what happened to a sample. A score that
# follows it may well measure that cause better than it does.
INDIRECT_RELIABILITY = 0.35
FEWEST_COMPARABLE = 5  # people who share a batch with one of the other class

_REMEDIES = {
    Threat.BATCH: "Measure both classes side by side.",
    Threat.HAEMOLYSIS: "Collect both classes alike, or leave out haemolysed samples.",
    Threat.DEPTH: "Measure both classes with the same input and depth.",
    Threat.SPIKE_IN: "Extract and measure both classes side by side.",
}
_CODES = {
    Threat.BATCH: "batch",
    Threat.HAEMOLYSIS: "haemolysis",
    Threat.DEPTH: "depth",
    Threat.SPIKE_IN: "spike_in",
}
INSEPARABLE = FindingKind(
    "{}_follows_class",
    Severity.STOP,
    "No evidence of a signal can come from these data: {name} differs by class "
    "({contrast}), so {name} and class cannot be told apart. {remedy}",
)
EXPLAINS = FindingKind(
    "{}_follows_class",
    Severity.STOP,
    "No evidence of a signal is left after allowing for {name}, which differs by class "
    "({contrast}). {remedy}",
)
SURVIVED = FindingKind(
    "{}_imbalance",
    Severity.WARNING,
    "{Name} differs by class ({contrast}). The signal survives allowing for that, but "
    "may look stronger than it is.",
)


@dataclass(frozen=True)
class Signal:
    """What a job found, within the design's batches.

    ``score`` is each sample's held-out score, and rises towards the target class.
    ``found`` says whether the job's own test found a signal.
    """

    score: np.ndarray
    assays: Sequence[str]
    found: bool


def within_batches(design: Design, smallest: int = 1) -> Design:
    """The design to judge a score in.

    If it has no batches, they are the technical column that most follows the class,
    among those with no group under ``smallest``.
    """
    if design.batch is not None:
        return design
    groups = [
        found
        for found in batch_variables(design)
        if found.values.dtype == object
        and found.values.value_counts().min() >= smallest
    ]
    strongest = min(groups, key=lambda found: found.p, default=None)
    if strongest is None or strongest.p >= FOLLOWS:
        return design
    return replace(design, batch=strongest.values)


def is_confounded(design: Design) -> bool:
    """Whether too few people share a batch with the other class to compare them."""
    if design.batch is None:
        return False
    comparable = class_counts(design.batch, design).min(axis=1).sum()
    return bool(comparable < min(FEWEST_COMPARABLE, *design.people) - 1e-9)


def raised_by_haemolysis(
    values: pd.DataFrame, scale: Scale, design: Design
) -> list[str]:
    """The main red-cell miRNAs, if haemolysis plainly follows the class."""
    main = blood.main_red_cell(values.columns)
    if not main:
        return []
    logs = log2_levels(values.loc[design.samples], scale)
    found = haemolysis_variable(logs, scale, design, ())
    return main if isinstance(found, Variable) and found.p < PLAINLY_FOLLOWS else []


def check_technical(
    values: pd.DataFrame, scale: Scale, design: Design, signal: Signal | None
) -> list[Check]:
    """A check for each technical threat. ``signal`` is None if no score was judged."""
    progress.step("checking for technical causes")
    measured = measure(values, scale, design, signal.assays if signal else ())
    variables = [found for found in measured if isinstance(found, Variable)]
    suspects = [found for found in variables if _is_suspect(found, design, signal)]
    kinds = _judge(suspects, design, signal)
    findings: dict[Threat, list[Finding]] = {threat: [] for threat in Threat}
    for suspect, kind in zip(suspects, kinds, strict=True):
        # One stop says enough of a threat, however many of its variables show it.
        if kind is not None and not with_severity(
            findings[suspect.threat], Severity.STOP
        ):
            findings[suspect.threat].append(finding_of(kind, suspect))
    return [
        check_of(
            threat,
            [found for found in measured if found.threat is threat],
            findings[threat],
            judged=signal is not None,
        )
        for threat in Threat
    ]


def is_the_batch(variable: Variable, design: Design) -> bool:
    return design.batch is not None and variable.values.equals(
        design.batch.astype(object)
    )


def _is_suspect(variable: Variable, design: Design, signal: Signal | None) -> bool:
    if is_the_batch(variable, design):
        return variable.p < FOLLOWS or is_confounded(design)
    if variable.p < PLAINLY_FOLLOWS:
        return True
    if variable.p >= FOLLOWS or signal is None or not signal.found:
        return False
    return moves_score(variable.values, signal.score, design) < MOVES_SCORE


def _judge(
    suspects: list[Variable], design: Design, signal: Signal | None
) -> list[FindingKind | None]:
    """What to say of each suspect. They are tried one by one, and then together."""
    kinds = [_judge_one(suspect, design, signal) for suspect in suspects]
    if signal is None or len(suspects) < 2 or set(kinds) != {SURVIVED}:
        return kinds
    acting = [s for s in suspects if not _is_beside_the_point(s, design, signal)]
    if len(acting) < 2 or _adjusted(acting, design, signal).z > Z95:
        return kinds
    return [EXPLAINS for _ in suspects]


def _judge_one(
    suspect: Variable, design: Design, signal: Signal | None
) -> FindingKind | None:
    is_batch = is_the_batch(suspect, design)
    if is_batch and is_confounded(design):
        return INSEPARABLE
    if signal is None:
        return None
    if is_batch:
        return SURVIVED if signal.found else EXPLAINS
    if signal.found and _is_beside_the_point(suspect, design, signal):
        return SURVIVED
    adjusted = _adjusted([suspect], design, signal)
    if not adjusted.is_comparable:
        return INSEPARABLE
    return SURVIVED if signal.found and adjusted.z > Z95 else EXPLAINS


def _is_beside_the_point(suspect: Variable, design: Design, signal: Signal) -> bool:
    """Whether it has no way into the score, and the score does not follow it."""
    if suspect.reaches_score:
        return False
    return moves_score(suspect.values, signal.score, design) >= FOLLOWS


def _adjusted(suspects: list[Variable], design: Design, signal: Signal) -> Adjusted:
    variables = [suspect.values for suspect in suspects]
    if design.batch is not None:
        variables.append(design.batch.astype(object))
    parts = [part for suspect in suspects for _, part in suspect.parts.items()]
    is_only_a_trace = any(
        suspect.is_indirect
        and moves_score(suspect.values, signal.score, design) < FOLLOWS
        for suspect in suspects
    )
    reliability = INDIRECT_RELIABILITY if is_only_a_trace else RELIABILITY
    return adjust(signal.score, design, variables, parts, reliability)


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def finding_of(kind: FindingKind, variable: Variable) -> Finding:
    named = replace(kind, code=kind.code.format(_CODES[variable.threat]))
    return named(
        Name=_capitalised(variable.name),
        name=variable.name,
        contrast=variable.contrast,
        remedy=_REMEDIES[variable.threat],
    )


def check_of(
    threat: Threat,
    measured: list[Variable | Unmeasured],
    findings: list[Finding],
    judged: bool,
) -> Check:
    if isinstance(measured[0], Unmeasured):
        return Check(threat.value, Outcome.NOT_CHECKED, measured[0].remedy)
    if findings:
        detail = " ".join(finding.message for finding in findings)
        return Check.of(threat.value, detail, findings)
    variables = [found for found in measured if isinstance(found, Variable)]
    uneven = [found.name for found in variables if found.p < FOLLOWS]
    if uneven and not judged:
        detail = f"The classes differ in {listing(uneven)}, but no score was judged."
        return Check(threat.value, Outcome.NOT_CHECKED, detail)
    if uneven:
        detail = (
            f"The classes differ a little in {listing(uneven)}, but no signal rests "
            "on that."
        )
    else:
        names = listing(found.name for found in variables)
        detail = f"The classes do not differ in {names} by more than chance."
    if threat is Threat.HAEMOLYSIS:
        detail += f" {_capitalised(variables[0].contrast)}."
    return Check.of(threat.value, detail)
