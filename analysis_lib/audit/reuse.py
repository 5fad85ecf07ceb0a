"""Samples that made a panel or a test can never confirm it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core import Design, Scale
from ..core.finding import Finding, FindingKind, Severity
from ..errors import counted, option
from .checks import Check, Outcome
from .evidence import FEWEST_PEOPLE
from .fingerprints import Fingerprints

THREAT = "Samples seen before"
EARLIER_STOPS = "The panel's own audit"
CENTRED = 0.3  # SDs; a subset of a centred cohort lies about this near to zero

LEFT_OUT = FindingKind(
    "seen_before",
    Severity.WARNING,
    "Left out, as they helped to choose the panel: {samples:all}.",
)
CHOSE_THE_PANEL = FindingKind(
    "samples_chose_the_panel",
    Severity.STOP,
    "These samples chose the panel ({seen:,} of the {samples:,}), or cannot be told "
    "from those that did, so they cannot test it. Measure new people.",
)
ASSAYS_LACKING = FindingKind(
    "reuse_not_checked",
    Severity.WARNING,
    "Too few of the panel's own assays are here to recognise the samples that chose "
    "it. Give the whole matrix, or make sure that none of these people chose it.",
)
STANDARDISED = FindingKind(
    "reuse_not_checked",
    Severity.WARNING,
    "Each assay was centred or scaled over the cohort, which hides the samples that "
    "chose the panel. Give the values as they were measured.",
)


@dataclass(frozen=True)
class Seen:
    """``design`` lacks the people who chose the panel, unless too few would be left.

    It then has everyone, and no figure may be quoted.
    """

    design: Design
    check: Check

    @property
    def can_judge(self) -> bool:
        return self.check.outcome is not Outcome.FAILED


def find_seen(
    fingerprints: Fingerprints, values: pd.DataFrame, scale: Scale, design: Design
) -> Seen:
    """Set aside the samples that chose a panel, and their people's other samples."""
    if not fingerprints.grids:
        detail = (
            "This panel cannot recognise the samples that chose it. Make sure that "
            "none of these people did, or run discover again."
        )
        return Seen(design, Check(THREAT, Outcome.NOT_CHECKED, detail))
    if not fingerprints.can_check(values.columns):
        return Seen(design, _not_checked(ASSAYS_LACKING()))
    recognised = fingerprints.recognise(values.loc[design.samples], scale)
    seen = np.isin(design.person_number, design.person_number[recognised])
    is_hidden = _is_standardised(values) and not fingerprints.survives_standardising(
        values
    )
    if is_hidden and not seen.any():
        return Seen(design, _not_checked(STANDARDISED()))
    if not seen.any():
        detail = (
            "None of these measurements chose the panel. A new measurement of the same "
            "person cannot be recognised, so make sure that the people are new too."
        )
        return Seen(design, Check.of(THREAT, detail))
    others = design.of(design.samples[~seen])
    if min(others.people) < FEWEST_PEOPLE:
        stop = CHOSE_THE_PANEL(seen=int(seen.sum()), samples=len(seen))
        return Seen(design, Check.of(THREAT, "", [stop]))
    detail = (
        f"{counted(int(seen.sum()), 'sample')} helped to choose the panel, so the "
        f"figures rest on the other {(~seen).sum():,}."
    )
    left_out = LEFT_OUT(samples=list(design.samples[seen]))
    return Seen(others, Check.of(THREAT, detail, [left_out]))


def _not_checked(why: Finding) -> Check:
    return Check(THREAT, Outcome.NOT_CHECKED, why.message, (why,))


def _is_standardised(values: pd.DataFrame) -> bool:
    """Whether every assay's mean or median was taken off."""
    finite = values.where(np.isfinite(values))
    centre = np.fmin(finite.mean().abs(), finite.median().abs())
    return bool((centre < CENTRED * finite.std()).all())


def check_own_choice(*, learned: bool) -> Check:
    """The check for a score that comes from no locked panel."""
    if learned:
        detail = (
            "Each sample was scored by a fit to other people. That does not allow for "
            "any assays that were picked beforehand by looking at these same samples."
        )
        return Check.of(THREAT, detail)
    detail = (
        "The score was typed. If it was chosen by looking at these samples, its AUC is "
        f"too high: a score from discover, given with {option('panel')}, is checked."
    )
    return Check(THREAT, Outcome.NOT_CHECKED, detail)


def check_earlier_stops(stops: Iterable[Finding]) -> list[Check]:
    """A failed check that repeats the stops stored in a panel, if it has any."""
    repeated = [
        Finding(stop.code, Severity.STOP, f"When the panel was chosen: {stop.message}")
        for stop in stops
    ]
    return [Check.of(EARLIER_STOPS, "", repeated)] if repeated else []
