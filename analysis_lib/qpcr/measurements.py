"""Checked replicate groups as one Cq per sample and assay."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..core import Role
from ..core.assay import FULL_EFFICIENCY
from .controls import has_role
from .limits import USUAL_DETECTION_LIMIT, Limits
from .reasons import add_reason, no_reasons
from .repeats import CELL, choose_among_repeats
from .replicates import WHOLE_SAMPLE_FLAGS


@dataclass(frozen=True)
class Measurements:
    """Arrays with a row per sample and a column per assay.

    Parameters
    ----------
    samples, assays
        Their names.
    cq
        The mean Cq, corrected for its run and its assay's efficiency; NaN where it
        cannot be used.
    variance
        Of that mean, from replicate noise.
    bounded
        Where a well was undetected, so that ``cq`` is a lower bound.
    problem
        For each sample, why it cannot be scored; "" if it can.
    remark
        For each sample, what else its reader should know.
    detection_limit
        What a non-detect is known to exceed, for each assay or for all.
    uncorrected
        ``cq`` as it was measured; None if nothing was corrected.

    Examples
    --------
    >>> data = Measurements.exact(pd.DataFrame({"miR-21": [24, 27], "U6": [20, 21]}))
    >>> data.cq @ [1, -1]
    array([4., 6.])
    """

    samples: np.ndarray
    assays: list[str]
    cq: np.ndarray
    variance: np.ndarray
    bounded: np.ndarray
    problem: np.ndarray
    remark: np.ndarray
    detection_limit: np.ndarray | float = USUAL_DETECTION_LIMIT
    uncorrected: np.ndarray | None = None

    @classmethod
    def exact(cls, cq: pd.DataFrame) -> Self:
        """Values that were all detected, and have no replicate noise.

        Parameters
        ----------
        cq
            A row per sample, and a column per assay.
        """
        return cls(
            cq.index.to_numpy(),
            list(cq.columns),
            cq.to_numpy(float),
            variance=np.zeros(cq.shape),
            bounded=np.zeros(cq.shape, bool),
            problem=no_reasons(len(cq)),
            remark=no_reasons(len(cq)),
        )

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            samples=self.samples[rows],
            cq=self.cq[rows],
            variance=self.variance[rows],
            bounded=self.bounded[rows],
            problem=self.problem[rows],
            remark=self.remark[rows],
            uncorrected=None if self.uncorrected is None else self.uncorrected[rows],
        )

    @property
    def as_measured(self) -> np.ndarray:
        """The Cq values before any correction."""
        return self.cq if self.uncorrected is None else self.uncorrected

    @property
    def undetected(self) -> np.ndarray:
        """Where nothing is known but that the Cq is past the detection limit."""
        return self.bounded & (self.as_measured >= self.detection_limit)

    @property
    def table(self) -> pd.DataFrame:
        """The Cq values as measured, by name; infinite where undetected."""
        values = np.where(self.undetected, np.inf, self.as_measured)
        return pd.DataFrame(values, pd.Index(self.samples, dtype=object), self.assays)


def measure(
    groups: pd.DataFrame,
    limits: Mapping[str, float],
    call_limits: Limits | None = None,
) -> Measurements:
    """Some assays for every sample. An undetected well counts as its detection limit.

    Of a measurement that was repeated on another plate, one is used. If the two
    disagree, neither is. Groups with a ``run_shift`` or an ``efficiency`` are corrected
    by it.

    Parameters
    ----------
    groups
        From :func:`check_replicates`.
    limits
        The assays, each with its detection limit.
    call_limits
        Those of a locked test; by default, the usual ones.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> wells = pd.DataFrame({"Sample": "S1", "Assay": ["a", "b"], "Cq": [24, "ND"]})
    >>> measure(mirdx.qc(wells).groups, {"a": 35, "b": 35}).cq
    array([[24., 35.]])
    """
    assays = list(limits)
    detection_limit = np.array(list(limits.values()), float)
    row, samples = pd.factorize(groups["sample"].to_numpy(object))
    groups = groups.assign(row=row, column=pd.Index(assays).get_indexer(groups.assay))
    groups = groups[groups.column >= 0]
    groups = _with_values(groups, detection_limit[groups.column])
    is_corrected = not groups.value.equals(groups.measured)
    groups = choose_among_repeats(groups, call_limits or Limits())

    def spread(values: pd.Series, elsewhere: float | bool) -> np.ndarray:
        table = np.full((len(samples), len(assays)), elsewhere)
        table[groups.row, groups.column] = values
        return table

    bounded = spread(groups.detected < groups.n, False)
    problem = gather_reasons(groups[~groups.usable], len(samples))
    absent = spread(groups.row < 0, True)
    for assay, rows in zip(assays, absent.T, strict=True):
        add_reason(problem, rows, f"{assay}: not measured")
    if len(assays) > 1:
        all_bounds = bounded.all(axis=1) & (problem == "")
        add_reason(problem, all_bounds, "no assay was detected in all its wells")
    return Measurements(
        samples,
        assays,
        spread(groups.value.where(groups.usable), np.nan),
        spread(groups.variance, 0.0),
        bounded,
        problem,
        gather_reasons(groups[groups.usable], len(samples)),
        detection_limit,
        spread(groups.measured.where(groups.usable), np.nan) if is_corrected else None,
    )


def at_full_efficiency(
    cq: np.ndarray, efficiency: np.ndarray, detection_limit: np.ndarray | float
) -> np.ndarray:
    """The Cq of an assay that doubles in each cycle, and has the same detection limit.

    Only differences between samples matter. Counting from the limit leaves it in
    place, and keeps the values near those that were measured.
    """
    return cq + (detection_limit - cq) * (1 - np.log2(efficiency))


def contradicted(
    groups: pd.DataFrame, detection_limit: float, limits: Limits
) -> pd.DataFrame:
    """The good groups that another plate's measurement of the same id contradicts."""
    if groups.plate.nunique() < 2:
        return groups.iloc[:0]
    repeated = groups["sample"][groups.duplicated(CELL)]
    own = groups[groups["sample"].isin(repeated)]
    own = own[~has_role(own, Role.SPIKE_IN, Role.BLANK)]
    if own.empty:
        return own
    chosen = choose_among_repeats(_with_values(own, detection_limit), limits)
    return chosen[~chosen.usable & own.usable[chosen.index]]


def _with_values(
    groups: pd.DataFrame, detection_limit: np.ndarray | float
) -> pd.DataFrame:
    """The groups with their Cq as ``measured``, and the ``value`` once corrected."""
    share_detected = groups.detected / groups.n
    bound = np.fmax(detection_limit, groups.cq)
    measured = share_detected * groups.cq.fillna(0) + (1 - share_detected) * bound
    efficiency = groups.get("efficiency", FULL_EFFICIENCY)
    calibrated = measured - groups.get("run_shift", 0.0)
    variance = groups.variance + groups.get("run_variance", 0.0)
    return groups.assign(
        measured=measured,
        value=at_full_efficiency(calibrated, efficiency, detection_limit),
        variance=variance * np.log2(efficiency) ** 2,
    )


def gather_reasons(groups: pd.DataFrame, samples: int) -> np.ndarray:
    """The reasons of each ``row``. One that concerns the whole sample is said once."""
    remarked = groups[groups.reason.to_numpy(bool)]
    reason = remarked.reason.to_numpy(object)
    of_assay = remarked.assay.to_numpy(object) + ": " + reason
    text = np.where(remarked.flag.isin(WHOLE_SAMPLE_FLAGS), reason, of_assay)
    said = pd.DataFrame({"row": remarked.row, "text": text}).drop_duplicates()
    reasons = no_reasons(samples)
    for _, turn in said.groupby(said.groupby("row").cumcount()):
        add_reason(reasons, turn.row, turn.text)
    return reasons
