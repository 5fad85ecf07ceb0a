"""One function per job. The command and the notebooks both call these.

Each is imported on first use, so that a job loads only what it needs.
"""

from typing import TYPE_CHECKING

from ..lazy import on_first_use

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
__getattr__ = on_first_use(
    __name__,
    {
        "calls": "diagnose",
        "calls_result": "Diagnosis",
        "comparison": "Comparison Contrast compare",
        "discovery": "Discovery discover",
        "plates": "Plates qc",
        "result": "Result",
        "training": "train",
        "training_result": "Training",
        "validation": "Validation validate",
    },
)


def __dir__() -> list[str]:
    return __all__
