"""Options for a job that takes either plates or a matrix."""

from dataclasses import dataclass

from .chain import ChainOptions
from .matrices import MatrixOptions


@dataclass(frozen=True, kw_only=True)
class CompareOptions(ChainOptions, MatrixOptions):
    """What compare can be told of its data."""
