"""Which features each of several merged studies detects."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..core import Scale
from ..stats import ties
from .base import batch_masks

# The share of a study's samples that must detect a feature. It lets in a marker that
# only one class has, unless that class is very small.
IN_EACH_STUDY = 0.2


def is_detected(values: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Whether each value is a measurement, and not noise, a non-detect or a gap."""
    numbers = values.to_numpy(float)
    found = ties.exceeds(scale.log_abundance(numbers), scale.detected_above)
    found &= np.isfinite(numbers)
    if scale is Scale.INTENSITY:
        found &= numbers > 0
    return pd.DataFrame(found, values.index, values.columns)


@dataclass(frozen=True)
class Detection:
    """Each sample's study, and what it detected on that study's own scale."""

    study: np.ndarray
    detected: pd.DataFrame

    def of(self, features: Iterable[str]) -> Self:
        return replace(self, detected=self.detected[list(features)])

    @property
    def shares(self) -> pd.DataFrame:
        """Of each study's samples (a column) that detect each feature (a row)."""
        return self.detected.groupby(self.study, sort=False).mean().T

    def in_each_study(self, rows: np.ndarray) -> np.ndarray:
        """Whether each feature is detected in every study, to judge by these rows."""
        detected = self.detected.to_numpy()[rows]
        shares = [
            detected[own].mean(axis=0)
            for own in batch_masks(self.study[rows], len(rows))
        ]
        return ~ties.exceeds(IN_EACH_STUDY, np.min(shares, axis=0))
