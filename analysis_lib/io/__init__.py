"""Files to two tidy shapes: a table of wells, and a sample x feature matrix."""

from ..core.classes import Classes
from ..core.names import assay_key, find_assay
from .matrix import Matrix, read_matrix
from .plates import read_plates
from .sheets import read_sheet

__all__ = [
    "Classes",
    "Matrix",
    "assay_key",
    "find_assay",
    "read_matrix",
    "read_plates",
    "read_sheet",
]
