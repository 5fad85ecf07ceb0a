"""A sample and assay that were measured on several plates."""

import numpy as np
import pandas as pd

from .grouping import group_numbers
from .limits import Limits

CELL = ["sample", "assay"]
ATTEMPT = ["sample", "plate"]


def is_repeated(groups: pd.DataFrame) -> np.ndarray:
    """The groups whose sample and assay another plate has too."""
    cell = group_numbers(groups["sample"], groups.assay)
    return np.bincount(cell)[cell] > 1


def choose_among_repeats(groups: pd.DataFrame, limits: Limits) -> pd.DataFrame:
    """One group for each sample and assay. ``groups`` has a ``value`` for each.

    Plates are never pooled. The group used is usable, is from the plate that holds
    most of the sample's usable assays, has most wells, and comes last, in that order.
    If another plate contradicts it, it is not usable.
    """
    repeated = pd.Series(is_repeated(groups), groups.index)
    if not repeated.any():
        return groups
    by_attempt = groups.groupby(ATTEMPT, sort=False).usable
    ranked = groups.assign(
        assays_held=by_attempt.transform("sum"),
        attempt_failed=~by_attempt.transform("all"),
    ).sort_values(["usable", "assays_held", "n"], kind="stable")
    passed_over = ranked.duplicated(CELL, keep="last")
    chosen = ranked[~passed_over].sort_index()
    others = ranked[passed_over & ranked.usable]
    used = "measured on several plates, not pooled; used " + chosen.plate
    remark = (chosen.reason + ", " + used).str.removeprefix(", ")
    reason = chosen.reason.mask(repeated[chosen.index], remark)
    conflicts = _conflicts(chosen, others, limits).reindex(chosen.index)
    return chosen.assign(
        reason=conflicts.fillna(reason), usable=chosen.usable & conflicts.isna()
    )


def _conflicts(chosen: pd.DataFrame, others: pd.DataFrame, limits: Limits) -> pd.Series:
    """Why a chosen group is contradicted, indexed as ``chosen`` is.

    Where two plates share several of a sample's assays, a shift of them all is only
    a different amount of input.
    """
    pairs = others.merge(
        chosen.reset_index(names="position"), on=CELL, suffixes=("", "_used")
    )
    pairs["gap"] = pairs.value - pairs.value_used
    pairs["noise"] = pairs.variance + pairs.variance_used
    by_attempt = pairs.groupby(ATTEMPT, sort=False)
    several = by_attempt.gap.transform("size") > 1
    spread = by_attempt.gap.transform("max") - by_attempt.gap.transform("min")
    difference = spread.where(several, pairs.gap.abs())
    variance = by_attempt.noise.transform("max") * np.where(several, 2, 1)
    allowed = np.maximum(limits.repeat_margin, limits.standard_errors * variance**0.5)
    # One assay of a failed attempt cannot be told from that attempt's amount of input.
    comparable = several | ~pairs.attempt_failed
    clashes = pairs[comparable & (difference > allowed)]
    size = clashes.gap.abs()
    worst = clashes.loc[size.groupby(clashes["sample"]).idxmax()]
    reasons = [
        f"two measurements disagree ({_cq(row.cq)} on {row.plate}, "
        f"{_cq(row.cq_used)} on {row.plate_used})"
        for row in worst.itertuples()
    ]
    return pd.Series(reasons, worst.position, dtype=object)


def _cq(value: float) -> str:
    return "not detected" if np.isnan(value) else f"Cq {value:.1f}"
