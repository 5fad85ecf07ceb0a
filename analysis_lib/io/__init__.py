"""Files to two tidy shapes: a table of wells, and a sample x feature matrix."""

from .matrix import Matrix, read_matrix
from .names import assay_key, find_assay
from .plates import read_plates
from .sheets import Classes, read_sheet

__all__ = ["Classes", "Matrix", "assay_key", "find_assay", "read_matrix", "read_plates", "read_sheet"]
