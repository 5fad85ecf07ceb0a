"""Checked replicate groups as one Cq per sample and assay."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core import Role
from ..core.assay import FULL_EFFICIENCY
from .controls import has_role
from .limits import USUAL_DETECTION_LIMIT, Limits
from .reasons import SEPARATOR, add_reason, no_reasons
from .repeats import choose_among_repeats, is_repeated
from .replicates import WHOLE_SAMPLE_FLAGS

_REMARK = ("row", "assay", "flag", "reason")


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
    column = pd.Index(assays, dtype=object).get_indexer(groups.assay)
    wanted = column >= 0
    groups = _with_values(groups[wanted], detection_limit[column[wanted]])
    groups["row"] = row[wanted]
    groups["column"] = column[wanted]
    is_corrected = not groups.value.equals(groups.measured)
    groups = choose_among_repeats(groups, call_limits or Limits())
    cells = (groups.row.to_numpy(), groups.column.to_numpy())
    usable = groups.usable.to_numpy()

    def spread(values: ArrayLike, elsewhere: float | bool) -> np.ndarray:
        table = np.full((len(samples), len(assays)), elsewhere)
        table[cells] = values
        return table

    def cq_table(values: pd.Series) -> np.ndarray:
        return spread(np.where(usable, values.to_numpy(), np.nan), np.nan)

    bounded = spread(groups.detected.to_numpy() < groups.n.to_numpy(), False)
    problem = gather_reasons(groups, len(samples), ~usable)
    absent = spread(False, True)
    for assay, rows in zip(assays, absent.T, strict=True):
        add_reason(problem, rows, f"{assay}: not measured")
    if len(assays) > 1:
        all_bounds = bounded.all(axis=1) & (problem == "")
        add_reason(problem, all_bounds, "no assay was detected in all its wells")
    return Measurements(
        samples,
        assays,
        cq_table(groups.value),
        spread(groups.variance.to_numpy(), 0.0),
        bounded,
        problem,
        gather_reasons(groups, len(samples), usable),
        detection_limit,
        cq_table(groups.measured) if is_corrected else None,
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
    repeated = is_repeated(groups)
    if not repeated.any():
        return groups.iloc[:0]
    own = groups[groups["sample"].isin(groups["sample"][repeated])]
    own = own[~has_role(own, Role.SPIKE_IN, Role.BLANK)]
    if own.empty:
        return own
    chosen = choose_among_repeats(_with_values(own, detection_limit), limits)
    return chosen[~chosen.usable & own.usable[chosen.index]]


def _with_values(
    groups: pd.DataFrame, detection_limit: np.ndarray | float
) -> pd.DataFrame:
    """The groups with their Cq as ``measured``, and the ``value`` once corrected."""

    def numbers(name: str, usual: float = 0.0) -> np.ndarray:
        return np.asarray(groups.get(name, usual), float)

    cq = numbers("cq")
    with np.errstate(invalid="ignore"):  # a group may have no well left
        share_detected = numbers("detected") / numbers("n")
        bound = np.fmax(detection_limit, cq)
        measured = share_detected * np.nan_to_num(cq) + (1 - share_detected) * bound
    efficiency = numbers("efficiency", FULL_EFFICIENCY)
    calibrated = measured - numbers("run_shift")
    variance = numbers("variance") + numbers("run_variance")
    return groups.assign(
        measured=measured,
        value=at_full_efficiency(calibrated, efficiency, detection_limit),
        variance=variance * np.log2(efficiency) ** 2,
    )


def gather_reasons(
    groups: pd.DataFrame, samples: int, among: np.ndarray | bool = True
) -> np.ndarray:
    """The reasons of each ``row``. One that concerns the whole sample is said once."""
    remarked = groups.reason.to_numpy(bool) & among
    columns = (groups[name].to_numpy()[remarked].tolist() for name in _REMARK)
    said: dict[int, list[str]] = defaultdict(list)
    for row, assay, flag, reason in zip(*columns, strict=True):
        said[row].append(reason if flag in WHOLE_SAMPLE_FLAGS else f"{assay}: {reason}")
    reasons = no_reasons(samples)
    for row, texts in said.items():
        reasons[row] = SEPARATOR.join(dict.fromkeys(texts))
    return reasons
