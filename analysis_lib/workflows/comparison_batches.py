"""Plates and batches that shift the levels, whether or not they follow the class.

Left out of the model, a shift hides true changes, and the slightest imbalance turns it
into a false one.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..audit import Check, confounding
from ..audit.variables import batch_variables
from ..core import Design, Finding, Severity
from ..core.finding import FindingKind
from ..expression import Levels
from ..expression.shifts import shifted_assays
from ..expression.terms import can_hold_equal

SHIFT_ADJUSTED = FindingKind(
    "batch_shift_adjusted",
    Severity.NOTE,
    "The levels of {assays} differ by {name}, so the fold changes allow for it.",
)
SHIFT_LEFT = FindingKind(
    "batch_shift_not_adjusted",
    Severity.WARNING,
    "The levels of {assays} differ by {name}, and the fold changes do not allow for "
    "it. That can hide a change, or make one.",
)


def shifting_batches(
    levels: Levels, design: Design, held: Sequence[pd.Series], may_adjust: bool
) -> tuple[list[pd.Series], list[Finding]]:
    """The technical groupings to hold equal besides ``held``, and what to say."""
    added: list[pd.Series] = []
    findings = []
    for variable in batch_variables(design):
        groups = variable.values
        if groups.dtype != object or any(groups.name == one.name for one in held):
            continue
        assays = shifted_assays(levels, design, [*held, *added], groups)
        if not assays:
            continue
        kind = SHIFT_LEFT
        if may_adjust and _holds_both_classes(groups, [*held, *added], design):
            kind = SHIFT_ADJUSTED
            added.append(groups)
        findings.append(kind(assays=assays, name=variable.name))
    return added, findings


def _holds_both_classes(
    groups: pd.Series, held: Sequence[pd.Series], design: Design
) -> bool:
    if confounding.is_confounded(replace(design, batch=groups.fillna(""))):
        return False
    return can_hold_equal([*held, groups], design)


def with_shifts(check: Check, shifts: Sequence[Finding]) -> Check:
    """The check of batches, which also tells of their shifts."""
    if not shifts:
        return check
    detail = " ".join([check.detail, *(finding.message for finding in shifts)])
    return Check.of(check.threat, detail, [*check.findings, *shifts])
