"""Checked replicate groups as one Cq per sample and assay."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .replicates import DETECTION_LIMIT


@dataclass(frozen=True)
class Measurements:
    """Arrays with a row per sample and a column per assay.

    Where ``bounded``, a well was undetected and ``cq`` is a lower bound. ``problem`` says why a sample cannot be
    scored, and ``remark`` what else its reader should know.
    """

    samples: np.ndarray
    assays: list[str]
    cq: np.ndarray
    variance: np.ndarray
    bounded: np.ndarray
    problem: np.ndarray
    remark: np.ndarray

    @classmethod
    def exact(cls, cq: pd.DataFrame) -> "Measurements":
        """A table of Cq values, all detected and without replicate noise."""
        values, blank = cq.to_numpy(float), np.full(len(cq), "", object)
        return cls(
            cq.index.to_numpy(),
            list(cq.columns),
            values,
            0 * values,
            np.zeros(values.shape, bool),
            blank,
            blank,
        )

    def __getitem__(self, rows: np.ndarray) -> "Measurements":
        arrays = (self.cq, self.variance, self.bounded, self.problem, self.remark)
        return Measurements(
            self.samples[rows], self.assays, *(array[rows] for array in arrays)
        )


def detection_limits(groups: pd.DataFrame, assays: list[str]) -> dict[str, float]:
    """What a non-detect is known to exceed: Cq 35, or the latest Cq at which all wells of a group still amplified."""
    latest = (
        groups[groups.usable & (groups.detected == groups.n)].groupby("assay").cq.max()
    )
    return latest.reindex(assays).fillna(0).clip(DETECTION_LIMIT, 40).to_dict()


def measure(groups: pd.DataFrame, limits: Mapping[str, float]) -> Measurements:
    """The assays of ``limits`` for every sample.

    Plates are never pooled. Of a repeated measurement, the one used is usable, is from the plate that holds most
    of the sample's usable assays, has most wells, and comes last, in that order.
    """
    assays = list(limits)
    row, samples = pd.factorize(groups["sample"].to_numpy(object))
    groups = groups.assign(row=row, column=pd.Index(assays).get_indexer(groups.assay))
    groups = groups[groups.column >= 0]
    repeated = groups.duplicated(["row", "column"], keep=False)
    if repeated.any():
        held = groups.groupby(["plate", "row"]).usable.transform("sum")
        groups = groups.assign(held=held, repeated=repeated).sort_values(
            ["usable", "held", "n"], kind="stable"
        )
        groups = groups.drop_duplicates(["row", "column"], keep="last").sort_index()
        used = "measured on several plates, not pooled; used " + groups.plate
        groups["reason"] = groups.reason.mask(
            groups.repeated, (groups.reason + ", " + used).str.removeprefix(", ")
        )
    cells, shape = (
        (groups.row.to_numpy(), groups.column.to_numpy()),
        (len(samples), len(assays)),
    )
    share = (groups.detected / groups.n).to_numpy()
    cq, variance, bounded = (
        np.full(shape, np.nan),
        np.zeros(shape),
        np.zeros(shape, bool),
    )
    bound = np.fmax(np.array(list(limits.values()))[cells[1]], groups.cq)
    cq[cells] = np.where(
        groups.usable, share * groups.cq.fillna(0) + (1 - share) * bound, np.nan
    )
    variance[cells], bounded[cells] = groups.variance, share < 1
    problem, remark = (
        np.full(len(samples), "", object),
        np.full(len(samples), "", object),
    )
    remarked = groups[groups.reason.to_numpy().astype(bool)]
    for i, assay, reason, usable in zip(
        remarked.row, remarked.assay, remarked.reason, remarked.usable, strict=True
    ):
        (remark if usable else problem)[i] += f"{assay}: {reason}; "
    absent = np.ones(shape, bool)
    absent[cells] = False
    for i, j in np.argwhere(absent):
        problem[i] += f"{assays[j]}: not measured; "
    if len(assays) > 1:
        problem[bounded.all(axis=1)] += "no assay was detected in all its wells; "
    return Measurements(samples, assays, cq, variance, bounded, problem, remark)
