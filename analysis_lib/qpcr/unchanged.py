"""Which assays do not differ between the classes.

An assay can only differ from something. Its raw Cq also follows the amount of input,
and its ratio to another assay also follows that assay. So the unchanged assays are
taken to be a set that keeps its ratios and, unless it is a crowd, its raw level too.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from .stability import class_members, pair_variances

# A difference counts if it is significant and more than NEGLIGIBLE cycles.
RATIO_P = 0.01
RAW_P = 0.005  # stricter: a chance difference in input would disqualify every assay
NEGLIGIBLE = 0.2
TOO_LARGE = np.log2(1.5)  # a ratio that moves this far is not steady, whatever its p
CROWD = 10  # this many assays that move as one show the input, and not regulation
# A chosen panel may hold a dozen markers that all rise. So against an assay whose raw
# Cq is steady, only a crowd of this size counts.
LARGE_CROWD = 30
USUAL_CHANGE = 1.5  # cycles: the SD of the differences among assays that do differ
# Markers are often regulated together, so two that agree are only half the evidence.
AGREEMENT_WEIGHT = 0.5
TINY = 1e-12


@dataclass(frozen=True)
class Difference:
    """How far values differ between classes: in cycles, with the error and the p-value.

    Among several classes, ``size`` is the root mean square of their differences.
    """

    size: np.ndarray
    error: np.ndarray
    p: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, labels: pd.Series, pairs: bool = False) -> Self:
        """An analysis of variance of each column, or of each pair's difference."""
        values = table.to_numpy(float)
        members = class_members(table, labels)
        sizes = members.sum(axis=1)
        fitted = members.T @ (members @ values / sizes[:, None])
        parts = [fitted - values.mean(axis=0), values - fitted]
        if pairs:
            between, within = (pair_variances(part.T @ part) for part in parts)
        else:
            between, within = ((part**2).sum(axis=0) for part in parts)
        df_between = len(sizes) - 1
        df_within = len(labels) - len(sizes)
        per_difference = 2 * (1 / sizes).mean()
        size = np.sqrt(between / df_between * per_difference)
        error = np.sqrt(within / df_within * per_difference) + TINY
        return cls(size, error, fdtrc(df_between, df_within, (size / error) ** 2))

    def is_real(self, p: float) -> np.ndarray:
        return (self.p < p) & (self.size > NEGLIGIBLE)

    @property
    def is_steady(self) -> np.ndarray:
        return ~self.is_real(RATIO_P) & (self.size < TOO_LARGE)

    @property
    def evidence_of_none(self) -> np.ndarray:
        """The log of how far the data favour no difference. Noise gives 0."""
        if_none = self.error**2 + (NEGLIGIBLE / 2) ** 2
        if_some = self.error**2 + USUAL_CHANGE**2
        misfit = self.size**2 * (1 / if_none - 1 / if_some)
        factor = np.sqrt(if_some / if_none) * np.exp(-misfit / 2)
        return np.log((1 + factor) / 2)


@dataclass(frozen=True)
class Unchanged:
    """The assays that do not differ.

    ``rivals`` are a larger set that contradicts them, if there is one. ``input_shift``
    is how far their own raw Cq differs, if it does.
    """

    assays: list[str]
    rivals: list[str] = field(default_factory=list)
    input_shift: float = 0.0


def unchanged_assays(table: pd.DataFrame, labels: pd.Series) -> Unchanged:
    """Start from the assay that is best supported, and add those that keep step."""
    raw = Difference.of(table, labels)
    ratios = Difference.of(table, labels, pairs=True)
    evidence = ratios.evidence_of_none
    np.fill_diagonal(evidence, 0)
    support = AGREEMENT_WEIGHT * evidence.sum(axis=0)
    in_step = ratios.is_steady
    largest = in_step[support.argmax()]
    if largest.sum() >= CROWD:
        crowd = _in_step_with(largest, table, labels)
        contradicted = crowd.input_shift and raw.is_steady[~largest].any()
        if not contradicted or largest.sum() >= LARGE_CROWD:
            return crowd
    level_holds = ~raw.is_real(RAW_P)
    kept = np.zeros(len(largest), bool)
    if level_holds.any():
        merit = support - (raw.size / raw.error) ** 2 / 2
        kept = in_step[np.where(level_holds, merit, -np.inf).argmax()] & level_holds
    rivals = largest & ~kept
    outnumber = rivals.sum() > kept.sum() + 1
    return Unchanged(
        list(table.columns[kept]), list(table.columns[rivals]) if outnumber else []
    )


def _in_step_with(
    crowd: np.ndarray, table: pd.DataFrame, labels: pd.Series
) -> Unchanged:
    """A crowd's mean is a better yardstick than the one assay that gathered it."""
    level = table.loc[:, crowd].mean(axis=1)
    steady = Difference.of(table.sub(level, axis=0), labels).is_steady
    raw = Difference.of(level.to_frame(), labels)
    shift = float(raw.size[0]) if raw.is_real(RAW_P)[0] else 0.0
    return Unchanged(list(table.columns[steady]), input_shift=shift)
