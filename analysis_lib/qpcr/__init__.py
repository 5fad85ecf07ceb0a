"""Replicate QC, scores, the Bayes classifier and the locked model."""

from .abundance import Abundance
from .bayes import Bayes
from .calibration import Calibration
from .checks import fold_changes, haemolysis, reference_stability
from .classifier import Classifier
from .controls import control_table
from .curves import standard_curves
from .evaluation import cross_validate
from .fitting import fit_classifier
from .limits import Limits
from .measurements import Measurements, measure
from .model import Model
from .noise import NoiseModel, fit_noise
from .normaliser import Normaliser, choose_normaliser
from .replicates import check_replicates, summarise_replicates
from .score import format_score, parse_score
from .shifts import plate_shifts

__all__ = [
    "Abundance",
    "Bayes",
    "Calibration",
    "Classifier",
    "Limits",
    "Measurements",
    "Model",
    "NoiseModel",
    "Normaliser",
    "check_replicates",
    "choose_normaliser",
    "control_table",
    "cross_validate",
    "fit_classifier",
    "fit_noise",
    "fold_changes",
    "format_score",
    "haemolysis",
    "measure",
    "parse_score",
    "plate_shifts",
    "reference_stability",
    "standard_curves",
    "summarise_replicates",
]
