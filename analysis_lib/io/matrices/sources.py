"""One source as a matrix: a file, a folder, a DataFrame, or a matrix already read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ...core.finding import Finding
from ...core.names import is_small_rna
from ...core.text import unique_names
from ...errors import InputError, listing, option, require
from ..grid import Grid, chosen_sheets, frame_grid, printable, read_grids
from ..layout import Ignored, where
from ..plates import has_row_per_well, list_files
from .formats import sniff
from .matrix import Matrix
from .parts import joined
from .plan import Plan, Request
from .reading import follow, with_aliases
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


def read_source(source: Source, request: Request, sheets: Sequence[Path]) -> Matrix:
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
    for name, file in zip(short_names(files), files, strict=True):
        part = _from_file(file, replace(request, stem=name))
        if part is None:
            return from_wells(source, printable(source.name), request, sheets)
        parts[name] = part
    return joined(parts, printable(source.name))


def _files_in(folder: Path, sheets: Sequence[Path]) -> list[Path]:
    for pattern in _GDC_FILES:
        files = sorted([*folder.glob(pattern), *folder.glob(f"*/{pattern}")])
        files = [file for file in files if file.suffix in (".txt", ".gz")]
        if files:
            return files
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


def _from_frame(frame: pd.DataFrame, request: Request) -> Matrix:
    options = request.options
    require(frame.size, "The table is empty.")
    opening = frame_grid(frame.iloc[:OPENING_ROWS, : WIDEST_EXPORT + 1], FRAME)
    if _is_wells([opening], request):
        return from_wells(frame, FRAME, request, ())
    table = frame_table(frame, FRAME) if options.header_row is None else None
    return follow(sniff(table or frame_grid(frame, FRAME), request), request, FRAME)


def _from_file(path: Path, request: Request) -> Matrix | None:
    """The matrix in a file, or None if it has a row per well."""
    if _WELLS_SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
        return None
    grids = read_grids(path, request.options.encoding)
    grids, hidden = chosen_sheets(grids, request.options.worksheet)
    if _is_wells(grids, request):
        return None
    plan = _one_plan(grids, request, printable(path.name))
    plan = replace(plan, ignored=(*plan.ignored, *hidden))
    return replace(follow(plan, request, printable(path.name)), inputs=(path,))


def _is_wells(grids: list[Grid], request: Request) -> bool:
    options = request.options
    if options.cq_column or options.plate_map:
        return True
    if options.samples_in or options.value_columns:
        return False
    return has_row_per_well([g for g in grids if g.cells.shape[1] <= WIDEST_EXPORT])


def _one_plan(grids: list[Grid], request: Request, file: str) -> Plan:
    """The plan of the one sheet that holds a matrix."""
    if len(grids) == 1:
        return sniff(grids[0], request)
    plans = []
    for grid in grids:
        try:
            plans.append(sniff(grid, request))
        except InputError:
            continue
    plans = [plan for plan in plans if len(plan.features) >= 2 and len(plan.samples)]
    plans = [p for p in plans if any(map(is_small_rna, p.features.names))] or plans
    if not plans:
        return sniff(max(grids, key=lambda grid: grid.cells.size), request)
    largest = max(plans, key=_size)
    rivals = [p.table.sheet for p in plans if _size(p) >= RIVAL_SHARE * _size(largest)]
    require(
        len(rivals) == 1,
        f"{file} has a matrix on each of the sheets {listing(rivals)}. Say which to "
        f"read, as in {option('worksheet', rivals[0])}.",
    )
    others = [grid.sheet for grid in grids if grid.sheet != largest.table.sheet]
    ignored = [Ignored(where(sheet), "not the matrix") for sheet in others]
    return replace(largest, ignored=(*largest.ignored, *ignored))


def _size(plan: Plan) -> int:
    return len(plan.samples) * len(plan.features)
