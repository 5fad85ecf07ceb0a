"""The size of a validation study."""

from bisect import bisect_left
from math import ceil

import pandas as pd

from ..errors import require
from .roc import auc_interval, wilson


def subjects_needed(
    *,
    auc: float = 0.85,
    sensitivity: float = 0.8,
    specificity: float = 0.8,
    margin: float = 0.05,
    prevalence: float = 0.5,
) -> pd.DataFrame:
    """The fewest subjects for which each 95 % interval is at most ``2 * margin`` wide at the expected value.

    ``prevalence`` is the share of the target class among the recruits. The intervals are Newcombe's for
    the AUC and Wilson's for the rates.
    """
    expected = {"auc": auc, "sensitivity": sensitivity, "specificity": specificity}
    for name, value in expected.items():
        require(
            0 < value <= 1,
            f"The expected {name} must lie between 0 and 1, not {value}.",
        )
    require(
        0.01 <= prevalence <= 0.99,
        f"The prevalence must lie between 0.01 and 0.99, not {prevalence}.",
    )
    require(
        0.005 <= margin < 0.5,
        f"The margin must lie between 0.005 and 0.5, not {margin}.",
    )

    def width(measure: str, n: int) -> float:
        target, versus = n * prevalence, n * (1 - prevalence)
        size = target if measure == "sensitivity" else versus
        low, high = (
            auc_interval(auc, target, versus)
            if measure == "auc"
            else wilson(expected[measure] * size, size)
        )
        return high - low

    rows = {}
    for measure, value in expected.items():
        n = 4 + bisect_left(
            range(4, 10**7), True, key=lambda n: width(measure, n) <= 2 * margin
        )  # noqa: B023
        target, versus = ceil(n * prevalence), ceil(n * (1 - prevalence))
        rows[measure] = (value, margin, target, versus, target + versus)
    return pd.DataFrame.from_dict(
        rows,
        orient="index",
        columns=["expected", "margin", "target", "versus", "total"],
    )
