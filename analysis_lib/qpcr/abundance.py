"""Cq values as amounts of RNA."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..core.assay import FULL_EFFICIENCY
from .limits import USUAL_DETECTION_LIMIT
from .measurements import Measurements, at_full_efficiency


@dataclass(frozen=True, eq=False)
class Abundance:
    """How much of each assay's RNA each sample holds, up to a constant for the assay.

    Parameters
    ----------
    log2
        A row per sample and a column per assay: minus the corrected Cq, so that one
        more is twice as much. NaN where there is no usable value.
    bounded
        Where a well was undetected, so that the true value lies below ``log2``.

    Examples
    --------
    >>> cq = pd.DataFrame({"miR-21": [24.0, np.inf]}, ["S1", "S2"])
    >>> Abundance.of_cq(cq).log2
        miR-21
    S1   -24.0
    S2   -35.0
    """

    log2: pd.DataFrame
    bounded: pd.DataFrame

    @classmethod
    def of_cq(
        cls,
        cq: pd.DataFrame,
        detection_limit: float = USUAL_DETECTION_LIMIT,
        efficiencies: Mapping[str, float] | None = None,
    ) -> Self:
        """The abundance that a table of Cq values shows.

        Parameters
        ----------
        cq
            A row per sample. A non-detect is infinite, and a missing value is NaN.
        detection_limit
            A later Cq is known only to exceed this.
        efficiencies
            By assay, the factor by which a cycle multiplies the product, if not 2.
        """
        known = efficiencies or {}
        factors = np.array([known.get(name, FULL_EFFICIENCY) for name in cq.columns])
        seen = cq.clip(upper=detection_limit).to_numpy(float)
        corrected = at_full_efficiency(seen, factors, detection_limit)
        return cls(pd.DataFrame(-corrected, cq.index, cq.columns), cq > detection_limit)

    @classmethod
    def of_measurements(cls, data: Measurements) -> Self:
        """The abundance that checked replicates show.

        Parameters
        ----------
        data
            From :func:`measure`.
        """
        samples = pd.Index(data.samples, dtype=object, name="sample")
        log2 = pd.DataFrame(-data.cq, samples, data.assays)
        return cls(log2, log2.notna() & data.bounded)

    @property
    def detected(self) -> pd.DataFrame:
        """``log2``, with NaN in place of each bound."""
        return self.log2.mask(self.bounded)

    def of(self, samples: Iterable[str]) -> Self:
        """Only these samples, in this order.

        Parameters
        ----------
        samples
            Their names. One that was not measured gets NaN.
        """
        rows = pd.Index(samples)
        bounded = self.bounded.reindex(rows, fill_value=False)
        return replace(self, log2=self.log2.reindex(rows), bounded=bounded)
