"""Choosing a few miRNAs out of hundreds, and measuring honestly how well they do."""

from .cohort import Cohort, make_cohort, merge_cohorts
from .combat import ComBat
from .elias_selectors import CFS, FoldChange, Significance
from .estimates import Estimate
from .fold import fit_fold
from .menu import SELECTORS
from .models import MODELS, Boosting, Network
from .panel import Panel
from .permutation import Permutation, permutation_test
from .preprocess import Preprocessor
from .results import Study
from .selectors import RFE, Fixed, Lasso, Pearson
from .splits import CrossValidation, Holdout, LeaveBatchOut
from .study import batch_only_auc, run_study
from .transformers import DetectionFilter, LogTransform, SampleLevel

__all__ = [
    "CFS",
    "MODELS",
    "RFE",
    "SELECTORS",
    "Boosting",
    "Cohort",
    "ComBat",
    "CrossValidation",
    "DetectionFilter",
    "Estimate",
    "Fixed",
    "FoldChange",
    "Holdout",
    "Lasso",
    "LeaveBatchOut",
    "LogTransform",
    "Network",
    "Panel",
    "Pearson",
    "Permutation",
    "Preprocessor",
    "SampleLevel",
    "Significance",
    "Study",
    "batch_only_auc",
    "fit_fold",
    "make_cohort",
    "merge_cohorts",
    "permutation_test",
    "run_study",
]
