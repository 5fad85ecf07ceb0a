"""Samples that made a panel or a test can never confirm it."""

from collections.abc import Iterable

import pandas as pd

from ..core.finding import Finding, FindingKind, Severity
from ..errors import counted
from .checks import Check, Outcome

THREAT = "Samples seen before"
EARLIER_STOPS = "The panel's own audit"

LEFT_OUT = FindingKind(
    "seen_before",
    Severity.WARNING,
    "Not counted as evidence, as they helped to choose the panel: {samples}.",
)
CHOSE_THE_PANEL = FindingKind(
    "samples_chose_the_panel",
    Severity.STOP,
    "These samples chose the panel ({seen:,} of the {samples:,}), so they cannot test "
    "it, and no AUC is quoted. Measure new people.",
)


def check_seen(seen: pd.Series | None, *, enough_left: bool = True) -> Check:
    """``seen`` marks the samples that chose the panel; None if it cannot know them."""
    if seen is None:
        detail = (
            "The panel holds no fingerprints that fit these assays. Make sure that "
            "none of these people helped to choose it, or run discover again."
        )
        return Check(THREAT, Outcome.NOT_CHECKED, detail)
    if not seen.any():
        detail = (
            "None of these measurements chose the panel. A new measurement of the same "
            "person cannot be recognised, so make sure that the people are new too."
        )
        return Check.of(THREAT, detail)
    if not enough_left:
        stop = CHOSE_THE_PANEL(seen=int(seen.sum()), samples=len(seen))
        return Check.of(THREAT, "", [stop])
    detail = (
        f"{counted(int(seen.sum()), 'sample')} helped to choose the panel, so the "
        f"figures rest on the other {(~seen).sum():,}."
    )
    return Check.of(THREAT, detail, [LEFT_OUT(samples=list(seen.index[seen]))])


def check_earlier_stops(stops: Iterable[Finding]) -> list[Check]:
    """A failed check that repeats the stops stored in a panel, if it has any."""
    repeated = [
        Finding(stop.code, Severity.STOP, f"When the panel was chosen: {stop.message}")
        for stop in stops
    ]
    return [Check.of(EARLIER_STOPS, "", repeated)] if repeated else []
