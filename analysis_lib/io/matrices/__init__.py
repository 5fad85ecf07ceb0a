"""Expression matrices, as people and upstream tools write them."""

from .loading import load_matrices, read_matrix
from .matrix import Matrix

__all__ = ["Matrix", "load_matrices", "read_matrix"]
