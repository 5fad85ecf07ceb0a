"""Figures of a discovery study."""

from .data import components, correlations, detection
from .diagram import flowchart
from .members import boxes
from .results import auc_tables, lasso_path, panel_performance, permutations, selections

__all__ = [
    "auc_tables",
    "boxes",
    "components",
    "correlations",
    "detection",
    "flowchart",
    "lasso_path",
    "panel_performance",
    "permutations",
    "selections",
]
