"""Normalised measurements, as every comparison takes them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from .counts import log_cpm, tmm_factors

FEWEST_READS = 3  # at the median depth; fewer are mostly the luck of sampling
# An assay is compared if it is present in half as many samples as the smaller class
# has, so that a marker of one class is kept. No labels are used. In a large study the
# greater of these two is enough.
ENOUGH_SAMPLES = 10
ENOUGH_SHARE = 0.1
FEWEST_SAMPLES = 2
# A rare non-detect is a failed reaction if its bound lies this far below the assay's
# lowest value: both so many doublings, and so many SDs of the detected values.
RARE = 0.1
FAILED_DOUBLINGS = 4.0
FAILED_SDS = 3.0


@dataclass(frozen=True)
class Levels:
    """Log2 abundance, with a row per sample and a column per assay.

    Parameters
    ----------
    values
        NaN where a value is missing. A qPCR non-detect holds its bound: the level
        that the true one is known to lie below.
    undetected
        True for a non-detect, or for a count of zero. It has the shape of ``values``.
    depths
        For counts, each sample's reads times its TMM factor; otherwise None. A zero
        count is a measurement like any other, and not a bound.

    Examples
    --------
    >>> levels = Levels.of_logs(pd.DataFrame({"miR-21": [5.0, 3.0, -np.inf]}))
    >>> levels.values["miR-21"].tolist(), levels.undetected[:, 0].tolist()
    ([5.0, 3.0, 3.0], [False, False, True])
    """

    values: pd.DataFrame
    undetected: np.ndarray
    depths: pd.Series | None = None

    @classmethod
    def of_logs(cls, logs: pd.DataFrame) -> Self:
        """Values that are log2 abundance already.

        Parameters
        ----------
        logs
            A row per sample. Minus infinity is a non-detect, which is taken to lie
            below the assay's lowest value.
        """
        undetected = np.isneginf(logs.to_numpy(float))
        if undetected.any():
            logs = logs.mask(undetected, logs.mask(undetected).min(), axis=1)
        return cls(logs, undetected & logs.notna().to_numpy(bool))

    @classmethod
    def of_counts(
        cls, counts: pd.DataFrame, tmm: bool = True, study: pd.Series | None = None
    ) -> Self:
        """Log2 counts per million, after TMM.

        Parameters
        ----------
        counts
            A row per sample, each with some reads.
        tmm
            False takes each sample's total as its depth.
        study
            Each sample's study. Protocols favour different miRNAs, so TMM is done
            within each.
        """
        numbers = counts.to_numpy(float)
        gaps = np.isnan(numbers)
        reads = np.array(numbers, order="C")
        reads[gaps] = 0
        depths = reads.sum(axis=1).clip(1)
        if tmm and study is not None:
            for rows in counts.groupby(study).indices.values():
                depths[rows] *= tmm_factors(reads[rows])
        elif tmm:
            depths *= tmm_factors(reads)
        logs = log_cpm(reads, depths)
        logs[gaps] = np.nan
        values = pd.DataFrame(logs, counts.index, counts.columns, copy=False)
        return cls(values, numbers == 0, pd.Series(depths, counts.index))

    @property
    def are_counts(self) -> bool:
        """Whether the values came from sequencing."""
        return self.depths is not None

    @property
    def bounds(self) -> np.ndarray:
        """Where a value is only a bound."""
        return np.zeros_like(self.undetected) if self.are_counts else self.undetected

    @property
    def measured(self) -> pd.DataFrame:
        """The values, with NaN in place of the bounds."""
        return self.values if self.are_counts else self.values.mask(self.undetected)

    def relative_to(self, normaliser: pd.Series) -> Self:
        """Each sample less its normaliser.

        Parameters
        ----------
        normaliser
            A log2 level for each sample.
        """
        return replace(self, values=self.values.sub(normaliser, axis=0))

    def of(self, samples: pd.Index) -> Self:
        """The levels of some of the samples.

        Parameters
        ----------
        samples
            Their names, in the wanted order.
        """
        if samples.equals(self.values.index):
            return self
        rows = self.values.index.get_indexer(samples)
        depths = None if self.depths is None else self.depths.loc[samples]
        return type(self)(self.values.loc[samples], self.undetected[rows], depths)

    def only(self, assays: Iterable[object]) -> Self:
        """The levels of some of the assays.

        Parameters
        ----------
        assays
            Their names.
        """
        kept = self.values.columns.isin(list(assays))
        if kept.all():
            return self
        values = self.values.loc[:, kept]
        return replace(self, values=values, undetected=self.undetected[:, kept])


def samples_needed(class_sizes: Iterable[int]) -> int:
    """In how many samples an assay must be present to be compared."""
    sizes = list(class_sizes)
    enough = max(ENOUGH_SAMPLES, ENOUGH_SHARE * sum(sizes))
    return max(FEWEST_SAMPLES, int(np.ceil(min(min(sizes) / 2, enough))))


def has_reads(counts: pd.DataFrame) -> pd.DataFrame:
    """Where an assay has enough reads to count as present."""
    numbers = counts.to_numpy(float)
    totals = numbers.sum(axis=1, keepdims=True, where=~np.isnan(numbers))
    least = FEWEST_READS * totals / np.median(totals)
    present = (numbers >= least) & (numbers > 0)
    return pd.DataFrame(present, counts.index, counts.columns, copy=False)


def failed_reactions(levels: Levels, smallest_class: int) -> np.ndarray:
    """The non-detects of an assay that is plentiful in nearly all the samples.

    As bounds, they would outweigh all its real values.
    """
    count = levels.undetected.sum(axis=0)
    is_rare = count <= max(1, RARE * len(levels.values))
    is_rare &= count < smallest_class / 2
    measured = levels.measured
    gap = (FAILED_SDS * measured.std()).clip(lower=FAILED_DOUBLINGS)
    is_far = (levels.values < measured.min() - gap).to_numpy()
    return levels.undetected & is_rare & is_far
