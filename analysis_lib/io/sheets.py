"""Sample sheets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..core.files import File, existing
from ..core.finding import Finding, FindingKind, Severity
from ..core.text import each, unique_names
from ..errors import InputError, listing, option, require
from ..options.tables import TableOptions
from .geo import geo_samples, is_series_matrix
from .grid import (
    Grid,
    chosen_sheets,
    fill_merged,
    frame_grid,
    printable,
    read_grids,
    require_legible,
)
from .layout import Block, Column, Ignored, Layout, where
from .sheet_ids import Ids, Measured, NoIds, find_ids

SheetSource: TypeAlias = File | pd.DataFrame | pd.Series | Mapping[Any, Any]
UNNAMED = "the sample sheet"

NOT_MEASURED = FindingKind(
    "sample_not_measured", Severity.NOTE, "In {sheet} but not measured: {samples:all}."
)
NOT_IN_SHEET = FindingKind(
    "sample_not_in_sheet",
    Severity.WARNING,
    "Measured but not in {sheet}: {samples:all}.",
)
BY_STEM = FindingKind(
    "samples_matched_by_stem",
    Severity.NOTE,
    '{sheet} names {count:#sample} differently: "{name}" is taken for "{sample}", '
    "and so on.",
)


@dataclass(frozen=True)
class Sheet:
    """A sample sheet as it was read.

    Parameters
    ----------
    table
        A row of text for each sample that the sheet has, under the sample's own name.
    layout
        How the sheet was read.
    findings
        The samples that are missing on either side, and names that only nearly match.
    inputs
        The file, if it was one.

    Examples
    --------
    >>> sheet = load_sheet({"P1": "case"}, ["P1", "P2"], TableOptions())
    >>> print(sheet.findings[0])
    Warning: Measured but not in the sample sheet: P2.
    """

    table: pd.DataFrame
    layout: Layout
    findings: tuple[Finding, ...] = ()
    inputs: tuple[Path, ...] = ()


@dataclass(frozen=True)
class _Part:
    """One worksheet. ``table`` has the rows of samples that were not measured, too."""

    ids: Ids
    table: pd.DataFrame
    block: Block


def load_sheet(
    source: SheetSource,
    samples: Iterable[str],
    options: TableOptions,
    plates: pd.Series | None = None,
) -> Sheet:
    """Read a sample sheet, and match it to the samples.

    Parameters
    ----------
    source
        A file, a GEO series matrix, a DataFrame, or each sample's label as a Series or
        a dict.
    samples
        The names of the samples that were measured.
    options
        What the reader is told.
    plates
        Each sample's file or plate, for a sheet that names those.

    Examples
    --------
    >>> load_sheet({"S01": "case"}, ["aligned/S01.sorted.bam"], TableOptions()).table
                           label
    sample
    aligned/S01.sorted.bam  case
    """
    names = list(dict.fromkeys(map(str, samples)))
    sheet = _read(source, Measured(names, plates), options)
    is_measured = sheet.table.index.isin(names)
    extra = list(sheet.table.index[~is_measured])
    listed = set(sheet.table.index)
    missing = [name for name in names if name not in listed]
    findings = list(sheet.findings)
    if extra:
        findings.append(NOT_MEASURED(sheet=sheet.layout.file, samples=extra))
    if missing:
        findings.append(NOT_IN_SHEET(sheet=sheet.layout.file, samples=missing))
    return replace(sheet, table=sheet.table[is_measured], findings=tuple(findings))


def read_sheet(
    file: SheetSource, samples: Iterable[str], **options: Any
) -> pd.DataFrame:
    """A sample sheet as columns of text, indexed by the column that names the samples.

    Parameters
    ----------
    file
        A file, a DataFrame, a Series or a dict.
    samples
        The names to look for, in any letter case. Other rows are kept too.
    options
        ``id_column``, ``labels_worksheet`` or ``encoding``.

    Examples
    --------
    >>> table = pd.DataFrame({"Group": ["case"], "Tube": ["p1"]})
    >>> read_sheet(table, ["P1"]).Group["P1"]
    'case'
    """
    measured = Measured(list(dict.fromkeys(map(str, samples))))
    return _read(file, measured, TableOptions(**options)).table


def _read(source: SheetSource, measured: Measured, options: TableOptions) -> Sheet:
    if isinstance(source, Mapping):
        source = pd.Series(dict(source), dtype=object)
    if isinstance(source, pd.Series):
        title = "label" if source.name is None else str(source.name)
        source = pd.DataFrame({"sample": source.index, title: source.to_numpy()})
    if isinstance(source, pd.DataFrame):
        inputs: tuple[Path, ...] = ()
        grids = [frame_grid(_with_ids(source, measured), UNNAMED)]
    else:
        require(
            isinstance(source, str | PathLike),
            "A sample sheet is a file, a DataFrame, or a Series or dict from each "
            f"sample's name to its label; not a {type(source).__name__}.",
        )
        inputs = (existing(source),)
        grids = read_grids(source, options.encoding)
    name = printable(inputs[0].name) if inputs else UNNAMED
    grids, ignored = chosen_sheets(grids, options.labels_worksheet, "labels_worksheet")
    is_geo = is_series_matrix(grids[0])
    if is_geo:
        grids = [frame_grid(geo_samples(grids[0]), name)]
    parts = _parts(grids, measured, options)
    read = {part.block.sheet for part in parts}
    ignored += [
        Ignored(where(grid.sheet), "not a list of these samples")
        for grid in grids
        if grid.sheet not in read
    ]
    blocks = [part.block for part in parts]
    if is_geo:
        blocks = [replace(block, header_line=None, lines=None) for block in blocks]
    format = "GEO series matrix, as a sample sheet" if is_geo else "sample sheet"
    layout = Layout(name, format, tuple(blocks), None, tuple(ignored))
    return Sheet(_joined(parts, name), layout, _renamed(parts[0].ids, name), inputs)


def _with_ids(frame: pd.DataFrame, measured: Measured) -> pd.DataFrame:
    """An index of numbers names the samples, if none of the columns could."""
    is_numbered = frame.index.name is None and frame.index.dtype.kind in "iu"
    if not is_numbered:
        return frame
    names = set(measured.samples)
    cells = (cell for _, values in frame.items() for cell in [values.astype(str)])
    has_ids = any(
        values.isin(names).mean() > 0.5 and values.is_unique for values in cells
    )
    is_default = frame.index.equals(pd.RangeIndex(len(frame)))
    if has_ids or is_default or not frame.index.astype(str).isin(names).any():
        return frame
    return frame.rename_axis("sample")


def _parts(grids: list[Grid], measured: Measured, options: TableOptions) -> list[_Part]:
    """The worksheet that names most samples, and those that name them the same way."""
    parts = []
    refusals = []
    for grid in grids:
        try:
            parts.append(_part(find_ids(grid, measured, options), options))
        except InputError as refusal:
            refusals.append((not isinstance(refusal, NoIds), refusal))
    if not parts:
        raise max(refusals, key=lambda found: found[0])[1]
    best = max(parts, key=lambda part: part.ids.count)
    alike = [p for p in parts if p is not best and p.ids.heading == best.ids.heading]
    return [best, *alike]


def _part(ids: Ids, options: TableOptions) -> _Part:
    grid = ids.grid
    first = 0 if ids.header is None else ids.header + 1
    body = grid.cells[first:]
    if grid.merged is not None:
        body = fill_merged(body, grid.merged[first:])
    header = (
        [""] * body.shape[1] if ids.header is None else list(grid.cells[ids.header])
    )
    names = body[:, ids.column]
    is_named = each(names, ids.samples.__contains__, bool)
    is_row = is_named | (names.astype(bool) & (body.astype(bool).sum(axis=1) > 1))
    is_row &= is_named | (names != header[ids.column])
    rows = np.flatnonzero(is_row)
    samples = [ids.samples.get(name, [name]) for name in names[rows]]
    index = pd.Index([one for some in samples for one in some], object, name="sample")
    titles = unique_names(text or f"column {i}" for i, text in enumerate(header, 1))
    cells = body[np.repeat(rows, [len(some) for some in samples])]
    table = pd.DataFrame(cells, index, titles, dtype=object).drop(
        columns=titles[ids.column]
    )
    if not grid.sheet:
        require_legible(pd.unique(cells.ravel()), grid.name, options.encoding)
    columns = tuple(
        Column(title, ids.role if i == ids.column else "describes samples")
        for i, title in enumerate(titles)
    )
    lines = grid.lines[first:][rows]
    line = None if ids.header is None else int(grid.lines[ids.header])
    block = Block(grid.sheet, line, (int(lines[0]), int(lines[-1])), columns)
    return _Part(ids, _once_each(table, grid.name), block)


def _once_each(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A row may be given twice, but not with other values."""
    if table.index.is_unique:
        return table
    folded = table.map(str.casefold).set_axis(range(table.shape[1]), axis=1)
    table = table[~folded.reset_index().duplicated().to_numpy()]
    twice = table.index[table.index.duplicated()].unique()
    require(
        twice.empty, f"{name} has different rows for the same sample: {listing(twice)}."
    )
    return table


def _joined(parts: list[_Part], name: str) -> pd.DataFrame:
    """Worksheets may add samples or columns, but must not contradict each other."""
    table = parts[0].table
    for part in parts[1:]:
        rows = table.index.union(part.table.index, sort=False)
        columns = table.columns.union(part.table.columns, sort=False)
        ours = table.reindex(index=rows, columns=columns, fill_value="")
        theirs = part.table.reindex(index=rows, columns=columns, fill_value="")
        differ = (ours != "") & (theirs != "")
        differ &= ours.map(str.casefold) != theirs.map(str.casefold)
        require(
            not differ.any(axis=None),
            f"{name}: sheets {parts[0].block.sheet} and {part.block.sheet} disagree on "
            f"{listing(rows[differ.any(axis=1)], 4)}. Choose one, as in "
            f"{option('labels_worksheet', parts[0].block.sheet)}.",
        )
        table = ours.where(ours != "", theirs).astype(object)
    return table


def _renamed(ids: Ids, sheet: str) -> tuple[Finding, ...]:
    renamed = [
        (name, sample)
        for name, samples in ids.samples.items()
        for sample in samples
        if name != sample and name.casefold() != sample.casefold()
    ]
    if not renamed:
        return ()
    name, sample = renamed[0]
    return (BY_STEM(sheet=sheet, count=len(renamed), name=name, sample=sample),)
