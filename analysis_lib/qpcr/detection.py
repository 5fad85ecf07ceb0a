"""The Cq that a non-detect is known to exceed."""

from collections.abc import Iterable

import pandas as pd

from ..core import Role
from .controls import has_role, nothing_amplified
from .limits import LAST_CYCLE, USUAL_DETECTION_LIMIT

# Fewer non-detects than this in an assay may all be failed reactions.
FEWEST_NONDETECTS = 3
LEAST_SHARE_UNDETECTED = 0.1


def limit_of_run(groups: pd.DataFrame) -> float:
    """Cq 35, unless non-detects are common though nothing amplifies that late.

    A pre-amplified run ends near Cq 23. All that its non-detects are known to exceed
    is the latest Cq that was seen.
    """
    if groups.detected.all():
        return USUAL_DETECTION_LIMIT
    is_control = has_role(groups, Role.SPIKE_IN, Role.BLANK)
    own = groups[~is_control & ~nothing_amplified(groups) & (groups.n > 0)]
    undetected = (own.detected < own.n).groupby(own.assay).agg(["sum", "mean"])
    ever_detected = own.groupby("assay").detected.any()
    common = (
        ever_detected
        & (undetected["sum"] >= FEWEST_NONDETECTS)
        & (undetected["mean"] >= LEAST_SHARE_UNDETECTED)
    )
    if not common.any():
        return USUAL_DETECTION_LIMIT
    return min(float(own.cq.max()), USUAL_DETECTION_LIMIT)


def detection_limits(
    groups: pd.DataFrame, assays: Iterable[str], of_run: float
) -> dict[str, float]:
    """Each assay's limit: the run's, or a later Cq at which a whole group amplified."""
    whole = groups[groups.usable & (groups.detected == groups.n)]
    latest = whole.groupby("assay").cq.max().reindex(list(assays)).fillna(of_run)
    return latest.clip(of_run, max(of_run, LAST_CYCLE)).to_dict()
