"""One function per job. The command line and the notebooks both call these.

The discovery jobs load scikit-learn and numba, so they are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .calls import Diagnosis, diagnose
from .plates import Plates, qc
from .training import Training, train

if TYPE_CHECKING:
    from .discovery import Discovery, discover
    from .validation import Validation, validate

__all__ = [
    "Diagnosis",
    "Discovery",
    "Plates",
    "Training",
    "Validation",
    "diagnose",
    "discover",
    "qc",
    "train",
    "validate",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(
        import_module(
            ".discovery" if name in ("Discovery", "discover") else ".validation",
            __name__,
        ),
        name,
    )
