"""qPCR exports and hand-typed Cq tables, as one table of wells."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ... import progress
from ...core.files import File, as_paths, existing
from ...core.finding import Finding, FindingKind, Severity
from ...core.text import first_spelling, split_names
from ...errors import InputError, require, suggestion
from ...options.tables import PlateOptions
from ..grid import Grid, frame_grid, parse_grids, printable, read_bytes, require_legible
from ..layout import Layout
from . import frames, rdml
from .document import Document, NoPlate, document, read_document
from .files import is_result, list_files, result_refusal
from .headings import fold
from .joining import joined, named_apart
from .names import spell_assays
from .platemap import apply_plate_map, read_plate_map
from .roles import name_findings, stated_roles
from .samples import Described, describe_samples

Source: TypeAlias = File | pd.DataFrame | Iterable[File | pd.DataFrame]

NOT_A_PLATE = FindingKind(
    "file_not_a_plate",
    Severity.WARNING,
    "These files in the folder hold no Cq values, and were passed over: {files:all}.",
)
ROWS_AS_SAMPLES = FindingKind(
    "samples_unnamed",
    Severity.WARNING,
    "{files} has no sample names, so each row is taken as a sample of its own. If a "
    "column names them, pass {--sample-column}.",
)
WITHOUT_VALUES = FindingKind(
    "sample_without_values", Severity.WARNING, "No Cq is given for {samples:all}."
)


@dataclass(frozen=True)
class Wells:
    """Plates as they were read.

    Parameters
    ----------
    table
        A row per well and assay, as :func:`read_plates` returns it.
    samples
        A row of text per subject: its ``label``, and the other columns of the plates
        that describe it. A subject whose cells are all blank is here too.
    layouts
        How each file was read, the plate map last.
    findings
        What was left out or taken for granted.
    inputs
        The files that were read.

    Examples
    --------
    >>> table = pd.DataFrame({"Sample": ["P1"], "Age": [61], "miR-21": [24.3]})
    >>> load_plates(table, PlateOptions()).samples.Age["P1"]
    '61'
    """

    table: pd.DataFrame
    samples: pd.DataFrame
    layouts: tuple[Layout, ...] = ()
    findings: tuple[Finding, ...] = ()
    inputs: tuple[Path, ...] = ()


@dataclass(frozen=True)
class _Gathered:
    wells: dict[str, np.ndarray]
    described: list[Described]
    layouts: list[Layout]
    findings: list[Finding]
    inputs: list[Path]


def load_plates(
    source: Source, options: PlateOptions, besides: Iterable[Path] = ()
) -> Wells:
    """Read plates, with all that is known of how they were read.

    Parameters
    ----------
    source
        A file, a folder or a DataFrame in any layout, or a list of them.
    options
        What the reader is told.
    besides
        Files in the folder that are not plates, such as the sample sheet.

    Examples
    --------
    >>> table = pd.DataFrame({"Sample": ["P1"], "miR-21": [24.3], "dCt": [4.1]})
    >>> print(load_plates(table, PlateOptions()).layouts[0])
    the table: assays across (scale: cq)
      Read line 2 under line 1. sample: Sample; cq: miR-21
      Ignored column dCt: worked out from other columns
    """
    gathered = _gather(source, options, besides)
    table = _table(gathered.wells, options)
    samples = describe_samples(table, gathered.described)
    findings = gathered.findings
    if any("across" in layout.format for layout in gathered.layouts):
        blank = samples.index.difference(table["sample"].unique(), sort=False)
        findings += [WITHOUT_VALUES(samples=list(blank))] if len(blank) else []
    return Wells(
        table,
        samples,
        tuple(gathered.layouts),
        tuple(dict.fromkeys(findings)),
        tuple(gathered.inputs),
    )


def read_plates(
    files: Source,
    *,
    columns: Mapping[str, str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read exports into a row per well and assay.

    The columns are ``plate, well, sample, assay, cq, status, control, label``, and
    ``quantity`` if standards have one. ``status`` is ok, nondetect, failed, omitted,
    control, standard or empty; ``cq`` is NaN for a non-detect.

    Parameters
    ----------
    files
        A file, a folder or a DataFrame in any layout, or a list of them.
    columns
        The heading of the ``sample``, ``assay``, ``cq`` or ``label`` column, where it
        is not recognised.
    options
        The options of ``mirdx read``, such as ``plate_map``, ``aliases``,
        ``worksheet``, ``header_row`` and ``cq_column``.

    Examples
    --------
    >>> table = pd.DataFrame({"Sample": ["P1"], "miR-21": [24.3], "U6": ["ND"]})
    >>> read_plates(table)[["sample", "assay", "cq", "status"]]
      sample   assay    cq     status
    0     P1  miR-21  24.3         ok
    1     P1      U6   NaN  nondetect
    """
    options |= {f"{role}_column": name for role, name in (columns or {}).items()}
    known = [field.name for field in fields(PlateOptions)]
    for name in options.keys() - known:
        raise InputError(f'There is no option "{name}".{suggestion(name, known)}')
    told = PlateOptions(**options)
    with progress.shown("read_plates"):
        return _table(_gather(files, told, ()).wells, told)


def _gather(
    source: Source, options: PlateOptions, besides: Iterable[Path]
) -> _Gathered:
    if isinstance(source, pd.DataFrame) and frames.is_table_of_wells(source, options):
        wells, own, layout = frames.wells_in(source, options)
        return _Gathered(wells, [own], [layout], [], [])
    maps = [existing(path) for path in as_paths(options.plate_map)]
    documents, findings = _read_all(source, options, [*besides, *maps])
    layouts = [found.layout for found in documents]
    _require_columns(layouts, options)
    readings = named_apart(documents)
    for path in maps:
        plate_map = read_plate_map(path, options.encoding)
        readings = [apply_plate_map(reading, plate_map) for reading in readings]
        layouts.append(plate_map.layout)
    wells, by_name = joined(readings, options)
    findings += [finding for found in documents for finding in found.findings]
    findings += name_findings(by_name)
    numbered = dict.fromkeys(one.source for one in readings if one.is_numbered)
    if numbered:
        findings.append(ROWS_AS_SAMPLES(files=list(numbered)))
    described = [reading.described for reading in readings]
    paths = [found.path for found in documents if found.path is not None]
    return _Gathered(wells, described, layouts, findings, [*paths, *maps])


def _read_all(
    source: Source, options: PlateOptions, besides: list[Path]
) -> tuple[list[Document], list[Finding]]:
    is_one = isinstance(source, str | pd.DataFrame) or not isinstance(source, Iterable)
    given: list[Any] = [source] if is_one else list(source)  # type: ignore[arg-type]
    tables = [one for one in given if isinstance(one, pd.DataFrame)]
    named = as_paths(one for one in given if not isinstance(one, pd.DataFrame))
    documents = []
    for number, table in enumerate(tables, 1):
        name = frames.NAME if len(tables) == 1 else f"table {number}"
        documents.append(read_document(name, [frame_grid(table, name)], options))
    passed: dict[str, NoPlate] = {}
    paths = list_files(named, besides) if named or not tables else []
    for path in progress.counting(paths, "reading files"):
        try:
            documents.append(replace(_read_file(path, options), path=path))
        except NoPlate as refusal:
            if path in named:
                raise
            passed[printable(path.name)] = refusal
    if not documents:
        raise next(iter(passed.values()))
    return documents, [NOT_A_PLATE(files=list(passed))] if passed else []


def _read_file(path: Path, options: PlateOptions) -> Document:
    name = printable(path.name)
    if is_result(path):
        raise result_refusal(name)
    data = read_bytes(path)
    if not rdml.is_rdml(data, name):
        grids = parse_grids(data, name, options.encoding)
        del data
        return _legible(read_document(name, grids, options), grids[0], options)
    readings, ignored = rdml.read_rdml(data, name, options.worksheet)
    return document(name, readings, ignored, [])


def _legible(found: Document, grid: Grid, options: PlateOptions) -> Document:
    for reading in () if grid.sheet else found.readings:
        for role in filter(reading.fields.__contains__, ("sample", "assay", "label")):
            require_legible(
                pd.unique(reading.fields[role]), grid.name, options.encoding
            )
    return found


def _require_columns(layouts: list[Layout], options: PlateOptions) -> None:
    """One of several Cq columns may be missing from a table, but not from all."""
    wanted = split_names(options.cq_column)
    blocks = [block for layout in layouts for block in layout.blocks]
    read = {fold(column.heading) for block in blocks for column in block.columns}
    is_one = isinstance(options.cq_column, str) and fold(options.cq_column) in read
    for name in [] if is_one or len(wanted) == 1 else wanted:
        is_letter = re.fullmatch(r"(column )?[A-Z]{1,2}", name)
        require(is_letter or fold(name) in read, f'There is no column "{name}".')


def _table(wells: dict[str, np.ndarray], options: PlateOptions) -> pd.DataFrame:
    wells = dict(wells)
    wells["sample"] = first_spelling(wells["sample"])
    wells["assay"] = spell_assays(
        wells["assay"], wells["sample"], wells["plate"], options.aliases
    )
    stated = stated_roles(options)
    if stated:
        names = {name.casefold(): name for name in pd.unique(wells["sample"])}
        for name in stated.keys() - names.keys():
            raise InputError(
                f'No sample is named "{name}".{suggestion(name, names.values())}'
            )
    if np.isnan(wells.get("quantity", np.nan)).all():
        wells.pop("quantity", None)
    columns = {
        name: pd.Series(wells[name], dtype=wells[name].dtype, copy=False)
        for name in frames.COLUMNS
        if name in wells
    }
    return pd.DataFrame(columns)
