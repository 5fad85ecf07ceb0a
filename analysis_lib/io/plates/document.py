"""One file: which of its tables are plates, and what became of all the rest."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ...core.finding import Finding, FindingKind, Severity
from ...core.scale import Scale
from ...core.text import repeated, split_names
from ...errors import InputError, listing, option, require
from ...options.tables import PlateOptions
from ..grid import Grid, chosen_sheets
from ..layout import Ignored, Layout, where
from .cells import EARLIEST_UNHEADED, Kind, measured
from .drawings import find_drawings, read_drawings
from .fields import find_fields
from .files import has_result_headings, result_refusal
from .follow import follow
from .formats import recognise
from .headed import headed_columns
from .headers import Header, find_headers, header_at
from .headings import fold, is_assay, is_clinical, meaning
from .page import Page
from .plan import Reading, Unreadable
from .repeats import BESIDE_EXPORT, Seen, measured_wells, without_repeats
from .sections import with_sections_in_names
from .sniff import sniff
from .tables import Table, split

TOP_ROWS = 20_000  # an export's results may come after its curves
MOST_COLUMNS = 60  # of an export
FEWEST_VALUES = 3  # in a column that was not read, to be worth a warning
NOT_READ = FindingKind(
    "values_not_read",
    Severity.WARNING,
    "In {file}, numbers that could be Cq values were not read: {places}. To read them, "
    "use {--worksheet} or {--header-row}.",
)


class NoPlate(InputError):
    """A file holds nothing that could be Cq values."""


@dataclass(frozen=True)
class Document:
    readings: tuple[Reading, ...]
    layout: Layout
    findings: tuple[Finding, ...] = ()
    path: Path | None = None


@dataclass(frozen=True)
class Unread:
    table: Table
    refusal: Unreadable


def read_document(name: str, grids: list[Grid], options: PlateOptions) -> Document:
    grids, ignored = chosen_sheets(grids, options.worksheet)
    if has_result_headings(grids[0].cells[0]):
        raise result_refusal(name)
    parts = [part for grid in grids for part in _parts(grid, options)]
    ignored += [part for part in parts if isinstance(part, Ignored)]
    unread = [part for part in parts if isinstance(part, Unread)]
    found = [part for part in parts if isinstance(part, Reading)]
    readings = [reading for reading in found if len(reading)]
    if not readings:
        require(not found, f"{name} has a header but no wells.")
        raise _refusal(name, unread)
    require(
        any(any(reading.fields["cq"]) for reading in readings),
        f"{name} has no Cq at all: the column is empty. Analyse the run first.",
    )
    readings, repeats = without_repeats(
        _with_titles_as_plates(_with_titles_as_assays(readings)),
        first_counts=bool(options.header_row),
    )
    missed = _missed(readings, unread)
    places = [part.table.where() for part in missed]
    places += [part.where for part in repeats if part.why == BESIDE_EXPORT]
    ignored += repeats + [part for reading in readings for part in reading.ignored]
    ignored += _unread_places(unread, {reading.block.sheet for reading in readings})
    readings, findings = with_sections_in_names(name, readings)
    if places:
        findings.append(NOT_READ(file=name, places=places))
    return document(name, readings, ignored, findings)


def document(
    name: str, readings: list[Reading], ignored: list[Ignored], findings: list[Finding]
) -> Document:
    formats = dict.fromkeys(
        reading.format.name
        if reading.format.is_instrument
        else reading.shape or reading.format.name
        for reading in readings
    )
    blocks = tuple(reading.block for reading in readings)
    layout = Layout(
        name, listing(formats), blocks, Scale.CQ, tuple(dict.fromkeys(ignored))
    )
    own = [finding for reading in readings for finding in reading.findings]
    return Document(tuple(readings), layout, (*own, *findings))


def has_row_per_well(grids: list[Grid]) -> bool:
    """Whether a file is an export or a list of wells, and not a matrix."""
    for grid in grids:
        if grid.hidden or grid.cells.shape[1] > MOST_COLUMNS:
            continue
        page = Page.of(
            replace(grid, cells=grid.cells[:TOP_ROWS], lines=grid.lines[:TOP_ROWS])
        )
        for table in split(page, find_headers(page)):
            format = recognise(table.headings)
            fields = find_fields(table, format, PlateOptions())
            with suppress(Unreadable):
                if {"sample", "assay"} <= fields.keys() and headed_columns(
                    table, format, fields
                ):
                    return True
    return False


def _parts(grid: Grid, options: PlateOptions) -> Iterator[Reading | Unread | Ignored]:
    is_told = options.cq_column or options.header_row is not None
    drawn = [] if is_told else read_drawings(grid, find_drawings(grid))
    if drawn:
        yield from (reading for reading, _ in drawn)
        yield Ignored(where(grid.sheet, None, "any other numbers"), "not Cq values")
        return
    page = Page.of(grid, {fold(name) for name in split_names(options.cq_column)})
    if options.header_row is None:
        headers = find_headers(page)
    else:
        headers = header_at(page, options.header_row)
    top = headers[0].row if headers else 0
    if not page.has_fraction[:top].any() and (page.kinds[:top] == Kind.WHOLE).any():
        lines = (int(grid.lines[0]), int(grid.lines[top - 1]))
        yield Ignored(where(grid.sheet, lines), "above the headings")
    for table in split(page, headers):
        try:
            _require_chosen(table, options, headers)
            plan, rows = sniff(table, options)
            yield follow(plan, rows, bool(options.sample_column))
        except Unreadable as refusal:
            yield Unread(table, refusal)


def _unread_places(unread: list[Unread], read_sheets: set[str]) -> list[Ignored]:
    """The tables with numbers. A sheet without wells is named as a whole."""
    parts = [part for part in unread if not np.isnan(part.table.numbers).all()]
    places = []
    for sheet, in_sheet in groupby(parts, lambda part: part.table.grid.sheet):
        if sheet not in read_sheets:
            largest = max(in_sheet, key=lambda part: part.table.kinds.size)
            places.append(Ignored(where(sheet), largest.refusal.why))
            continue
        places += [Ignored(part.table.where(), part.refusal.why) for part in in_sheet]
    return places


def _require_chosen(table: Table, options: PlateOptions, headers: list[Header]) -> None:
    """With ``header_row``, only that table and its repeats are read."""
    if table.header is None and headers and (options.cq_column or options.header_row):
        raise Unreadable("", "no headings")
    if options.header_row and not set(table.headings) <= set(headers[0].headings):
        raise Unreadable("", "not chosen")


def _refusal(name: str, unread: list[Unread]) -> InputError:
    """The refusal of the table that comes nearest to being a plate."""

    def nearness(part: Unread) -> tuple[bool, bool, bool, int]:
        refusal = part.refusal
        has_numbers = (part.table.kinds == Kind.FRACTION).any()
        return (
            bool(str(refusal)),
            refusal.doubtful,
            bool(has_numbers),
            part.table.kinds.size,
        )

    if not unread:
        return NoPlate(f"Cannot find Cq values in {name}.")
    nearest = max(unread, key=nearness)
    is_near = any(part.refusal.doubtful or _cq_like(part) for part in unread)
    return (InputError if is_near else NoPlate)(str(nearest.refusal))


def _cq_like(part: Unread) -> list[int]:
    """The columns of a table that could be Cq, by their words and values."""
    table = part.table
    if part.refusal.why in ("curves", "worked out from Cq", "not chosen"):
        return []
    return [
        i
        for i, text in enumerate(table.headings)
        if not (is_clinical(text) or meaning(text).is_derived or meaning(text).is_mean)
        and (table.kinds[table.sampled, i] == Kind.FRACTION).sum()
        >= min(FEWEST_VALUES, max(len(table.lines), 2))
        and table.could_be_cq(i, EARLIEST_UNHEADED)
    ]


def _missed(readings: list[Reading], unread: list[Unread]) -> list[Unread]:
    """Unread tables with numbers like Cq that are nowhere among those read."""
    is_export = any(reading.format.is_instrument for reading in readings)
    suspects = [
        part
        for part in unread
        if _cq_like(part) or (part.refusal.doubtful and not is_export)
    ]
    if not suspects:
        return []
    seen = Seen()
    for reading in readings:
        seen.add(measured_wells(reading))
    missed = []
    for part in suspects:
        values = measured(part.table.numbers[:, _cq_like(part)])
        is_known = [round(value, 4) in seen.values for value in values.tolist()]
        if is_known and all(is_known):
            continue
        if part.refusal.doubtful and not is_export:
            raise InputError(f"{part.refusal} {_otherwise(readings, part)}")
        missed.append(part)
    return missed


def _otherwise(readings: list[Reading], part: Unread) -> str:
    sheets = list(dict.fromkeys(reading.block.sheet for reading in readings))
    if part.table.grid.sheet in sheets:
        choice = option("header_row", readings[0].block.header_line)
    else:
        choice = option("worksheet", ",".join(sheets))
    return f"To pass over {part.table.where()}, use {choice}."


def _with_titles_as_assays(readings: list[Reading]) -> list[Reading]:
    """A table or a sheet per assay: if one title is an assay's name, all are."""
    titles = ["" if any(one.column("assay")) else one.title for one in readings]
    if not any(map(is_assay, titles)):
        return readings
    return _with_field(readings, "assay", titles)


def _with_titles_as_plates(readings: list[Reading]) -> list[Reading]:
    """Tables of one sheet may be titled Plate 1, Plate 2, ..."""
    titles = ["" if "plate" in one.fields else one.plate_title for one in readings]
    if len(set(titles) - {""}) < 2:
        return readings
    return _with_field(readings, "plate", titles)


def _with_field(readings: list[Reading], role: str, names: list[str]) -> list[Reading]:
    return [
        replace(one, fields={**one.fields, role: repeated(name, len(one))})
        if name
        else one
        for one, name in zip(readings, names, strict=True)
    ]
