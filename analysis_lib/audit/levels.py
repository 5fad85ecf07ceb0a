"""Measurements as the checks compare them."""

import numpy as np
import pandas as pd

from ..core.scale import Scale

WIDELY_DETECTED = 0.9  # the share of samples in which a dependable assay is detected
MOST_DEPENDABLE = 200  # more assays than these add only the scarce ones' noise


def log2_levels(values: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Log2 abundance that does not depend on which other assays are in the file.

    It is NaN for a zero count, a non-detect or a gap.
    """
    numbers = values.to_numpy(float)
    if scale.is_cycles:
        numbers = -numbers
    elif scale is not Scale.LOG:
        numbers = np.log2(np.where(numbers > 0, numbers, np.nan))
    logs = np.where(np.isfinite(numbers), numbers, np.nan)
    return pd.DataFrame(logs, values.index, values.columns, copy=False)


def dependable(logs: pd.DataFrame) -> pd.DataFrame:
    """The most abundant of the assays that nearly every sample has."""
    common = logs.loc[:, logs.notna().mean().to_numpy() >= WIDELY_DETECTED]
    most_abundant = np.argsort(-common.mean().to_numpy(), kind="stable")
    return common.iloc[:, most_abundant[:MOST_DEPENDABLE]]


def overall_level(logs: pd.DataFrame) -> pd.Series:
    """How far each sample lies above the usual one. A few markers do not move it."""
    return (logs - logs.median()).median(axis=1)
