"""Files to two tidy shapes: a table of wells, and a sample x feature matrix."""

from ..core.classes import Classes
from ..core.names import assay_key, find_assay
from .layout import Layout
from .matrices import Matrix, load_matrices, read_matrix
from .plates import Wells, load_plates, read_plates
from .sheets import Sheet, load_sheet, read_sheet

__all__ = [
    "Classes",
    "Layout",
    "Matrix",
    "Sheet",
    "Wells",
    "assay_key",
    "find_assay",
    "load_matrices",
    "load_plates",
    "load_sheet",
    "read_matrix",
    "read_plates",
    "read_sheet",
]
