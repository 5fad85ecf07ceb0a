"""The samples, assays and wells that the caller leaves out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePath

import numpy as np
import pandas as pd

from ..core import Finding, Severity
from ..core.finding import FindingKind
from ..core.names import find_assay, matching
from ..core.text import Names, each, typed_names
from ..errors import InputError, listing, option, require, suggestion
from ..io import Wells
from ..options.chain import ExclusionOptions

_POSITION = re.compile(r"([a-z]*)\s*0*(\d+)", re.IGNORECASE)
_PLATE_IN_FILE = re.compile(r"(.*) \[(.*)\]")
OF_SUBJECTS = ["ok", "nondetect", "failed"]

SAMPLES_EXCLUDED = FindingKind(
    "samples_excluded", Severity.NOTE, "Samples left out on request: {samples:all}."
)
ASSAYS_EXCLUDED = FindingKind(
    "assays_excluded", Severity.NOTE, "Assays left out on request: {assays:all}."
)
WELLS_EXCLUDED = FindingKind(
    "wells_excluded", Severity.NOTE, "Wells left out on request: {wells:all}."
)


@dataclass(frozen=True)
class LeftOut:
    """Names as the data spell them."""

    samples: list[str]
    assays: list[str]

    @property
    def findings(self) -> tuple[Finding, ...]:
        findings = []
        if self.samples:
            findings.append(SAMPLES_EXCLUDED(samples=self.samples))
        if self.assays:
            findings.append(ASSAYS_EXCLUDED(assays=self.assays))
        return tuple(findings)


def left_out(
    options: ExclusionOptions, samples: Iterable[str], assays: Iterable[str]
) -> LeftOut:
    """The samples and assays that the options name. A mistyped name is refused."""
    samples = [name for name in samples if name]
    assays = [name for name in assays if name]
    named = typed_names(options.exclude_samples, samples)
    fitting = {one for name in named for one in _samples_called(name, samples)}
    return LeftOut(
        [name for name in samples if name in fitting],
        matching(typed_names(options.exclude, assays), assays, "The data"),
    )


def without_excluded(wells: Wells, options: ExclusionOptions) -> Wells:
    """The plates less what the options name, with findings that record it."""
    asked = (options.exclude_samples, options.exclude, options.exclude_wells)
    if all(names is None for names in asked):
        return wells
    table, findings = _without_wells(wells.table, options.exclude_wells)
    names = left_out(options, table["sample"].unique(), table.assay.unique())
    table = table[
        ~table["sample"].isin(names.samples) & ~table.assay.isin(names.assays)
    ]
    had_subjects = wells.table.status.isin(OF_SUBJECTS).any()
    require(
        table.status.isin(OF_SUBJECTS).any() or not had_subjects,
        "Every well of every sample is excluded. Leave out less.",
    )
    return replace(
        wells,
        table=table.reset_index(drop=True),
        samples=wells.samples.drop(names.samples, errors="ignore"),
        findings=(*wells.findings, *names.findings, *findings),
    )


def _samples_called(name: str, samples: list[str]) -> list[str]:
    folded = name.casefold()
    glob = folded.replace("[", "[[]")
    fitting = [one for one in samples if one.casefold() == folded] or [
        one for one in samples if fnmatchcase(one.casefold(), glob)
    ]
    if not fitting:
        hint = suggestion(name, samples) or f" It has {listing(samples)}."
        raise InputError(f'The data has no sample "{name}".{hint}')
    return fitting


def _without_wells(
    table: pd.DataFrame, names: Names | None
) -> tuple[pd.DataFrame, list[Finding]]:
    """A subject's well is marked as omitted, so that its group counts it as lost."""
    chosen = np.zeros(len(table), bool)
    for name in typed_names(names):
        chosen |= _rows_of_well(name, table)
    if not chosen.any():
        return table, []
    finding = WELLS_EXCLUDED(wells=list(map(_described, table[chosen].itertuples())))
    is_subject = table.status.isin([*OF_SUBJECTS, "omitted"])
    marked = table.assign(status=table.status.mask(chosen, "omitted"))
    return marked[is_subject | ~chosen], [finding]


def _described(well: pd.Series) -> str:
    cq = "no Cq" if np.isnan(well.cq) else f"Cq {well.cq:.2f}"
    content = ", ".join(filter(None, [well.sample, well.assay, cq]))
    return f"{well.well or 'a well'} of {well.plate} ({content})"


def _rows_of_well(name: str, table: pd.DataFrame) -> np.ndarray:
    *where, last = (part.strip() for part in name.split(":"))
    plate = ":".join(where)
    on_plate = each(table.plate, lambda one: is_called(one, plate), bool)
    if len(where) > 1 and last.isdigit() and not on_plate.any():
        return _rows_of_replicate(":".join(where[:-1]), where[-1], int(last), table)
    plates = list(table.plate.unique())
    require(
        table.well.any(),
        "These plates do not give their wells' positions. Name a sample, an assay and "
        f"a replicate, as in {option('exclude_wells', 'S01:miR-21:2')}.",
    )
    require(
        on_plate.any() or not plate,
        f'There is no plate "{plate}". The plates are {listing(plates)}.',
    )
    rows = each(table.well, _position) == _position(last)
    if plate:
        rows &= on_plate
    found = list(table.plate[rows].unique())
    require(found and last, f'There is no well "{last}" on {plate or listing(plates)}.')
    require(
        len(found) == 1,
        f"{listing(found)} each have a well {last}. Say which, as in "
        f"{option('exclude_wells', f'{found[0]}:{last}')}.",
    )
    return rows


def _rows_of_replicate(
    sample: str, assay: str, number: int, table: pd.DataFrame
) -> np.ndarray:
    """Replicates are counted in the order in which they were read."""
    samples = _samples_called(sample, list(table["sample"].unique()))
    assay = find_assay(assay, table.assay.unique(), "The data")
    rows = ((table["sample"] == samples[0]) & (table.assay == assay)).to_numpy()
    require(
        len(samples) == 1 and 1 <= number <= rows.sum(),
        f"{sample} has no replicate {number} of {assay}: it has {rows.sum()}.",
    )
    return rows & (rows.cumsum() == number)


def _position(well: str) -> str:
    """One spelling for B7, b7 and B07."""
    found = _POSITION.fullmatch(well)
    return ("".join(found.groups()) if found else well).casefold()


def is_called(plate: str, typed: str) -> bool:
    """A plate may be called by its full name, its file's, or its own in that file."""
    found = _PLATE_IN_FILE.fullmatch(plate)
    file, own = found.groups() if found else (plate, plate)
    names = (plate, own, file, PurePath(file).name, PurePath(file).stem)
    return typed.casefold() in {name.casefold() for name in names}
