"""Options for reading expression matrices."""

from dataclasses import dataclass

from . import described
from .tables import TableOptions


@dataclass(frozen=True, kw_only=True)
class MatrixOptions(TableOptions):
    """What the reader of matrices can be told."""

    scale: str | None = described(
        "counts (also CPM), tpm, intensity, log, cq or dcq (default: recognised)"
    )
