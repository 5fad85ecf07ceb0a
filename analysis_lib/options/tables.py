"""Options for reading any table, and qPCR plates."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike

from . import described


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """What every reader can be told."""

    label_column: str | None = described("the column of diagnoses")
    aliases: Mapping[str, str] | None = described(
        "rename an assay; may be repeated", "OLD=NEW", dict
    )


@dataclass(frozen=True, kw_only=True)
class PlateOptions(TableOptions):
    """What the reader of qPCR plates can be told."""

    plate_map: str | PathLike[str] | None = described(
        "sample and assay names, for exports that have none", "FILE"
    )
    sample_column: str | None = described("the column of sample names")
    assay_column: str | None = described("the column of assay names")
    cq_column: str | None = described("the column of Cq values")
