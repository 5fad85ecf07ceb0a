"""One source as a matrix: a file, a folder, a DataFrame, or a matrix already read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ... import progress
from ...core.finding import Finding
from ...core.names import is_small_rna
from ...core.text import unique_names
from ...errors import InputError, listing, option, require
from ...options.matrices import MatrixOptions
from ..grid import Grid, chosen_sheets, frame_grid, parse_grids, printable, read_bytes
from ..layout import Ignored, where
from ..plates import has_row_per_well, list_files
from .blocks import side_by_side
from .bulk import bulk_grid
from .matrix import Matrix
from .parts import joined
from .pieces import follow_all, overlap, plans_of
from .plan import Plan, Request
from .reading import with_aliases
from .scales import Numbers, confirm
from .species import of_one_species
from .table import OPENING_ROWS, frame_table
from .wells import from_wells

Source: TypeAlias = Path | pd.DataFrame | Matrix

FRAME = "the table"
WIDEST_EXPORT = 60  # columns; a row per well never needs more
RIVAL_SHARE = 0.25  # a sheet with this much of the largest one's values may be meant
_SUFFIXES = re.compile(
    r"(\.mirbase\d+)?(\.(mirnas?|isoforms?)\.quantification)?"
    r"(\.(csv|tsv|txt|tab|xlsx?|xlsm|ods|dat|counts?))*(\.gz)?$",
    re.IGNORECASE,
)
# The GDC's downloads come as a folder for each file, beside a manifest and notes.
_GDC_FILES = ("*mirnas.quantification.txt*", "*isoforms.quantification.txt*")
_WELLS_SUFFIXES = {".rdml", ".rdm", ".lc96p", ".xml"}


def short_names(sources: Sequence[Source]) -> list[str]:
    """A distinct name for each: its file's, or its folder's if files share theirs."""
    paths = [each if isinstance(each, Path) else Path("table") for each in sources]
    stems = [_SUFFIXES.sub("", path.resolve().name) or path.name for path in paths]
    stems = list(map(printable, stems))
    if len(set(stems)) == len(stems) or not all(isinstance(s, Path) for s in sources):
        return unique_names(stems)
    folders = [printable(path.resolve().parent.name) for path in paths]
    if len(set(folders)) == len(folders):
        return folders
    return unique_names(map("/".join, zip(folders, stems, strict=True)))


def read_source(
    source: Source, request: Request, sheets: Sequence[Path]
) -> Matrix | None:
    """The matrix in a source. In a folder, the ``sheets`` are not part of it."""
    if isinstance(source, Matrix):
        return _as_given(source, request)
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, request)
    if not source.is_dir():
        return _from_file(source, request) or from_wells(
            source, printable(source.name), request, ()
        )
    files = _files_in(source, sheets)
    parts = {}
    named = dict(zip(short_names(files), files, strict=True))
    for name, file in progress.counting(named.items(), "reading files"):
        part = _from_file(file, replace(request, stem=name))
        if part is None:
            return from_wells(source, printable(source.name), request, sheets)
        parts[name] = part
    return joined(parts, printable(source.name))


def _files_in(folder: Path, sheets: Sequence[Path]) -> list[Path]:
    for pattern in _GDC_FILES:
        files = [*folder.glob(pattern), *folder.glob(f"*/{pattern}")]
        files = [file for file in files if file.suffix in (".txt", ".gz")]
        if files:
            return sorted(files, key=lambda file: file.parts)  # alike on Windows
    return list_files(folder, sheets)


def _as_given(matrix: Matrix, request: Request) -> Matrix:
    values = matrix.values.rename(index=str, columns=str)
    samples = matrix.samples.reindex(matrix.values.index).set_axis(values.index)
    scale = request.scale or matrix.scale
    findings: list[Finding] = []
    if scale is not matrix.scale:
        numbers = Numbers("The matrix", values.to_numpy(float), list(values))
        findings += confirm(scale, numbers, "as asked").findings
    if request.options.species:
        values, left_out = of_one_species(values, scale, request.options, "The matrix")
        findings += left_out
    values, renamed = with_aliases(values, request.options)
    return replace(
        matrix,
        values=values,
        samples=samples,
        scale=scale,
        findings=(*matrix.findings, *findings, *renamed),
    )


def _from_frame(frame: pd.DataFrame, request: Request) -> Matrix | None:
    options = request.options
    require(frame.size, "The table is empty.")
    opening = frame_grid(frame.iloc[:OPENING_ROWS, : WIDEST_EXPORT + 1], FRAME)
    if _is_wells([opening], request):
        return from_wells(frame, FRAME, request, ())
    table = frame_table(frame, FRAME) if options.header_row is None else None
    if table and len(side_by_side(table)) > 1:  # pandas has renamed their headings
        table = None
    plans = plans_of(table or frame_grid(frame, FRAME), request)
    return follow_all(plans, request, FRAME)


def _from_file(path: Path, request: Request) -> Matrix | None:
    """The matrix in a file, or None if it has a row per well."""
    if _WELLS_SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
        return None
    file = printable(path.name)
    grids = _grids(read_bytes(path), file, request.options)
    grids, hidden = chosen_sheets(grids, request.options.worksheet)
    if _is_wells(grids, request):
        return None
    plans, others = _plans(grids, request, file)
    plans[0] = replace(plans[0], ignored=(*plans[0].ignored, *others, *hidden))
    return replace(follow_all(plans, request, file), inputs=(path,))


def _grids(data: bytes, file: str, options: MatrixOptions) -> list[Grid]:
    wide = bulk_grid(data, file, options)
    return [wide] if wide else parse_grids(data, file, options.encoding)


def _is_wells(grids: list[Grid], request: Request) -> bool:
    options = request.options
    if options.cq_column or options.plate_map:
        return True
    if options.samples_in or options.value_columns:
        return False
    return has_row_per_well([g for g in grids if g.cells.shape[1] <= WIDEST_EXPORT])


def _plans(
    grids: list[Grid], request: Request, file: str
) -> tuple[list[Plan], list[Ignored]]:
    """The plans of the sheets that were named, or of the one that holds a matrix."""
    if len(grids) == 1 or request.options.worksheet:
        return [plan for grid in grids for plan in plans_of(grid, request)], []
    sheets = {}
    for grid in grids:
        try:
            sheets[grid.sheet] = plans_of(grid, request)
        except InputError:
            continue
    sheets = {name: plans for name, plans in sheets.items() if _is_matrix(plans)}
    sheets = {n: plans for n, plans in sheets.items() if _has_rnas(plans)} or sheets
    if not sheets:
        return plans_of(max(grids, key=lambda grid: grid.cells.size), request), []
    largest = max(map(_size, sheets.values()))
    rivals = [n for n, plans in sheets.items() if _size(plans) >= RIVAL_SHARE * largest]
    if len(rivals) > 1:
        remedy = f"Say which to read, as in {option('worksheet', rivals[0])}"
        if not overlap([plan for name in rivals for plan in sheets[name]]):
            remedy += f", or if they are one study, {option('worksheet', rivals)}"
        raise InputError(
            f"{file} has a matrix on each of the sheets {listing(rivals)}. {remedy}."
        )
    others = [grid.sheet for grid in grids if grid.sheet not in rivals]
    ignored = [Ignored(where(sheet), "not the matrix") for sheet in others]
    return sheets[rivals[0]], ignored


def _is_matrix(plans: list[Plan]) -> bool:
    return sum(len(plan.features) for plan in plans if len(plan.samples)) >= 2


def _has_rnas(plans: list[Plan]) -> bool:
    return any(is_small_rna(name) for plan in plans for name in plan.features.names)


def _size(plans: list[Plan]) -> int:
    return sum(len(plan.samples) * len(plan.features) for plan in plans)
