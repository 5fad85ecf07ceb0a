"""Which assays differ between two classes, and what each sample is like.

It is the same code for plates and for matrices, and it works on all assays at once.
"""

from .differential import differential
from .levels import Levels
from .samples import Samples, describe_samples

__all__ = ["Levels", "Samples", "describe_samples", "differential"]
