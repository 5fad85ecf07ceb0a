"""The scales that measurements come on, and how each becomes log abundance."""

from enum import StrEnum
from typing import Self

import numpy as np

from ..errors import InputError, listing, option, suggestion

DETECTED_PER_MILLION = 10  # below this, a count is mostly sampling noise
ABUNDANT_PER_MILLION = 50  # about the least that qPCR then measures well
ABUNDANT_CQ = 33.0  # later than this, replicate wells scatter by a cycle or more
_OTHER_SPELLINGS = {"ct": "cq", "dct": "dcq", "deltacq": "dcq", "deltact": "dcq"}


class Scale(StrEnum):
    """What the numbers of a matrix are.

    ============= ================================ =========================
    scale         for                              log abundance
    ============= ================================ =========================
    ``counts``    reads, or reads per million      log2(CPM + 1)
    ``tpm``       reads per million, not rescaled  log10(max(TPM, 1))
    ``intensity`` arrays                           log2, from 1 up
    ``log``       logs that rise with abundance    as given
    ``cq``        raw qPCR cycles                  -Cq
    ``dcq``       Cq less a reference's Cq (ΔCq)   -ΔCq
    ============= ================================ =========================

    Examples
    --------
    >>> Scale("cq").log_abundance(np.array([[24.0, 30.0]]))
    array([[-24., -30.]])
    """

    COUNTS = "counts"
    TPM = "tpm"
    INTENSITY = "intensity"
    LOG = "log"
    CQ = "cq"
    DELTA_CQ = "dcq"

    @classmethod
    def _missing_(cls, value: object) -> Self:
        typed = str(value).casefold().replace("δ", "d").replace("∆", "d")
        typed = "".join(filter(str.isalpha, typed))
        for scale in cls:
            if scale == _OTHER_SPELLINGS.get(typed, typed):
                return scale
        raise InputError(
            f'{option("scale")} is one of {listing(cls)}, not "{value}".'
            + suggestion(typed, cls)
        )

    def log_abundance(self, values: np.ndarray) -> np.ndarray:
        """Each sample on a log scale that rises with abundance.

        Parameters
        ----------
        values
            A row per sample. NaN stays NaN, and a non-detect (an infinite Cq)
            becomes -inf.
        """
        match self:
            case Scale.COUNTS:
                depth = np.nansum(values, axis=1, keepdims=True)
                return np.log2(1 + values * (1e6 / np.maximum(depth, 1e-300)))
            case Scale.TPM:
                return np.log10(np.maximum(values, 1))
            case Scale.INTENSITY:
                return np.log2(np.maximum(values, 1))
            case Scale.CQ | Scale.DELTA_CQ:
                return -values
        return values.copy()

    @property
    def log_base(self) -> float:
        """The base of the log abundances."""
        return 10 if self is Scale.TPM else 2

    @property
    def is_reads(self) -> bool:
        """Whether the values count sequencing reads."""
        return self in (Scale.COUNTS, Scale.TPM)

    @property
    def is_cycles(self) -> bool:
        """Whether the values are qPCR cycles, which fall as abundance rises."""
        return self in (Scale.CQ, Scale.DELTA_CQ)

    @property
    def needs_centring(self) -> bool:
        """Whether a sample's values still carry the amount of input."""
        return self in (Scale.CQ, Scale.INTENSITY)

    @property
    def detected_above(self) -> float:
        """The log abundance above which a feature counts as detected."""
        return self._of_reads(DETECTED_PER_MILLION) if self.is_reads else -np.inf

    @property
    def abundant_above(self) -> float | None:
        """The log abundance that suits qPCR; None if the scale has no fixed unit."""
        if self.is_reads:
            return self._of_reads(ABUNDANT_PER_MILLION)
        return -ABUNDANT_CQ if self is Scale.CQ else None

    def _of_reads(self, per_million: float) -> float:
        if self is Scale.TPM:
            return float(np.log10(per_million))
        return float(np.log2(per_million + 1))

    @property
    def treatment(self) -> str:
        """What is done to the values, for a methods paragraph."""
        return {
            Scale.COUNTS: "converted to log2(counts per million + 1)",
            Scale.TPM: "converted to log10",
            Scale.INTENSITY: "converted to log2 and centred in each sample",
            Scale.LOG: "used as given",
            Scale.CQ: "negated and centred in each sample",
            Scale.DELTA_CQ: "negated",
        }[self]
