"""Options for the way from Cq values to quantities."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .tables import PlateOptions

LEAVING_OUT = "to leave something out"
QUANTITIES = "from Cq to a quantity"


def _option(section: str, purpose: str, metavar: str, kind: type = list) -> Any:
    """An option in its own section of ``--help``. A ``list`` may be repeated."""
    about = {"help": purpose, "metavar": metavar, "kind": kind, "section": section}
    return field(default=None, metadata=about)


@dataclass(frozen=True, kw_only=True)
class ExclusionOptions(PlateOptions):
    """What a job on plates can be told to leave out."""

    exclude_samples: str | Iterable[str] | None = _option(
        LEAVING_OUT, 'samples or calibrators to leave out, or "pool*"', "NAMES"
    )
    exclude: str | Iterable[str] | None = _option(
        LEAVING_OUT, 'assays to leave out, or "mmu-*"', "NAMES"
    )
    exclude_wells: str | Iterable[str] | None = _option(
        LEAVING_OUT,
        "wells to leave out: B7, PLATE:B7, or SAMPLE:ASSAY:2 for a second replicate",
        "WELLS",
    )


@dataclass(frozen=True, kw_only=True)
class ChainOptions(ExclusionOptions):
    """What a job that is not bound by a locked test can be told as well."""

    efficiency: str | float | Iterable[str] | Mapping[str, float | str] | None = (
        _option(
            QUANTITIES,
            'an efficiency, as "miR-21=1.92" or "miR-21=92%" (default: from a good '
            "standard curve, or else 2)",
            "ASSAY=E",
        )
    )
    calibrate: str | None = _option(
        QUANTITIES,
        'when calibrators correct a plate: "needed" (default), "always" or "never"',
        "WHEN",
        str,
    )
    reference: str | Iterable[str] | None = _option(
        QUANTITIES,
        'what fold changes are against: assays, "spike-in", "global" or "none" '
        "(default: the steadiest assays that do not differ between the classes)",
        "NAMES",
    )
