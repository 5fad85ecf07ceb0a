"""One function per job. The command and the notebooks both call these.

The jobs on matrices load scikit-learn and numba, so they are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .calls import diagnose
from .calls_result import Diagnosis
from .comparison import Comparison, Contrast, compare
from .plates import Plates, qc
from .result import Result
from .training import train
from .training_result import Training

if TYPE_CHECKING:
    from .discovery import Discovery, discover
    from .validation import Validation, validate

__all__ = [
    "Comparison",
    "Contrast",
    "Diagnosis",
    "Discovery",
    "Plates",
    "Result",
    "Training",
    "Validation",
    "compare",
    "diagnose",
    "discover",
    "qc",
    "train",
    "validate",
]
_ON_FIRST_USE = {
    "Discovery": ".discovery",
    "discover": ".discovery",
    "Validation": ".validation",
    "validate": ".validation",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ON_FIRST_USE[name], __name__), name)
