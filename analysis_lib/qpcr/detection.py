"""The Cq that a non-detect is known to exceed."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..core import Role
from .controls import has_role, nothing_amplified
from .grouping import group_numbers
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
    wells = groups.n.to_numpy()
    detected = groups.detected.to_numpy()
    own = ~is_control & ~nothing_amplified(groups) & (wells > 0)
    assay = group_numbers(groups.assay.to_numpy(object)[own])
    undetected = np.bincount(assay, (detected < wells)[own])
    common = (
        (np.bincount(assay, detected[own]) > 0)
        & (undetected >= FEWEST_NONDETECTS)
        & (undetected / np.bincount(assay) >= LEAST_SHARE_UNDETECTED)
    )
    if not common.any():
        return USUAL_DETECTION_LIMIT
    return min(float(groups.cq[own].max()), USUAL_DETECTION_LIMIT)


def detection_limits(
    groups: pd.DataFrame, assays: Iterable[str], of_run: float
) -> dict[str, float]:
    """Each assay's limit: the run's, or a later Cq at which a whole group amplified."""
    whole = is_whole(groups)
    assay, names = pd.factorize(groups.assay.to_numpy(object)[whole])
    latest = np.full(len(names), float(of_run))
    np.fmax.at(latest, assay, groups.cq.to_numpy(float)[whole])
    limits = np.minimum(latest, max(of_run, LAST_CYCLE)).tolist()
    found = dict(zip(names, limits, strict=True))
    return {name: found.get(name, float(of_run)) for name in assays}


def is_whole(groups: pd.DataFrame) -> np.ndarray:
    """The groups that are beyond doubt: usable, and detected in every well."""
    all_detected = groups.detected.to_numpy() == groups.n.to_numpy()
    return groups.usable.to_numpy() & all_detected
