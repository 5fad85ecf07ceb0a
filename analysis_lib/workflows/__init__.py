"""One function per job. The command and the notebooks both call these.

Each is imported on first use, so that a job loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calls import diagnose
    from .calls_result import Diagnosis
    from .comparison import Comparison, Contrast, compare
    from .discovery import Discovery, discover
    from .plates import Plates, qc
    from .result import Result
    from .training import train
    from .training_result import Training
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
_SOURCES = {
    "Comparison": ".comparison",
    "Contrast": ".comparison",
    "Diagnosis": ".calls_result",
    "Discovery": ".discovery",
    "Plates": ".plates",
    "Result": ".result",
    "Training": ".training_result",
    "Validation": ".validation",
    "compare": ".comparison",
    "diagnose": ".calls",
    "discover": ".discovery",
    "qc": ".plates",
    "train": ".training",
    "validate": ".validation",
}


def __getattr__(name: str) -> Any:
    if name not in _SOURCES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_SOURCES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
