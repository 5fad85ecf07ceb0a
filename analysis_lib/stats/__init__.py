"""Statistics that know nothing of miRNAs."""

from .linear import class_moments, zero_sum_weights
from .planning import subjects_needed
from .roc import (
    auc,
    auc_by_row,
    auc_interval,
    compare_aucs,
    confusion,
    delong,
    predictive_values,
    roc_curve,
    wilson,
)
from .scorecard import scorecard

__all__ = [
    "auc",
    "auc_by_row",
    "auc_interval",
    "class_moments",
    "compare_aucs",
    "confusion",
    "delong",
    "predictive_values",
    "roc_curve",
    "scorecard",
    "subjects_needed",
    "wilson",
    "zero_sum_weights",
]
