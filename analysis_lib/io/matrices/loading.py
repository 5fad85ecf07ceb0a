"""From what the user gave to one matrix per study."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from ...core.files import existing
from ...core.names import assay_key
from ...core.scale import Scale
from ...core.text import heading, split_names, unique_names
from ...errors import require
from ...options.matrices import MatrixOptions
from ..grid import frame_grid, read_grids
from ..mirbase import reconcile
from ..sheets import load_sheet
from .matrix import Matrix
from .table import _from_grid, _from_wells, _table


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def load_matrices(
    sources: Any, sheets: Any, options: MatrixOptions, describing: Iterable[str] = ()
) -> dict[str, Matrix]:
    """One matrix per study, by a short name."""
    sources = _listed(sources)
    sheets = _listed(sheets)
    scales = [Scale(name) for name in split_names(options.scale)] or [None]
    require(sources and len(scales) in (1, len(sources)), "Give a matrix.")
    described = {heading(n) for n in [*describing, options.label_column] if n}
    names = unique_names(
        "table"
        if isinstance(source, pd.DataFrame | Matrix)
        else existing(source).name.split(".")[0]
        for source in sources
    )
    studies = {}
    for i, (name, source) in enumerate(zip(names, sources, strict=True)):
        own = [sheets[i]] if len(sheets) == len(sources) else sheets
        matrix = _read(source, own, described, scales[i % len(scales)])
        renamed = {assay_key(old): new for old, new in (options.aliases or {}).items()}
        if renamed:
            values = matrix.values.rename(
                columns=lambda n: renamed.get(assay_key(n), n)
            )
            matrix = replace(matrix, values=values)
        for given in own:
            sheet = load_sheet(given, matrix.values.index, options)
            table = sheet.table.reindex(matrix.values.index).fillna("")
            shared = matrix.samples.columns.intersection(table.columns)
            matrix = replace(
                matrix,
                samples=matrix.samples.drop(columns=shared).join(table),
                findings=matrix.findings + sheet.findings,
                layouts=(*matrix.layouts, sheet.layout),
                inputs=matrix.inputs + sheet.inputs,
            )
        studies[name] = matrix
    if len(studies) > 1:
        matches = reconcile({n: list(m.values) for n, m in studies.items()})
        for name, match in matches.items():
            matrix = studies[name]
            own_names = {own: shared for shared, own in match.names.items()}
            studies[name] = replace(
                matrix,
                values=matrix.values.rename(columns=own_names),
                findings=matrix.findings + match.findings,
            )
    return studies


def _read(source: Any, sheets: list[Any], described: set[str], scale: Any) -> Matrix:
    if isinstance(source, Matrix):
        return source
    files = [existing(s) for s in sheets if not isinstance(s, pd.DataFrame | pd.Series)]
    if isinstance(source, pd.DataFrame):
        return _from_grid(frame_grid(source), set(), described, scale)
    path = existing(source)
    is_wells = path.is_dir() or path.suffix.lower() == ".rdml"
    grid = None if is_wells else _table(read_grids(path))
    if grid is None:
        return _from_wells(path, files)
    ids = {t.casefold() for f in files for g in read_grids(f) for t in g.cells.ravel()}
    return replace(_from_grid(grid, ids - {""}, described, scale), inputs=(path,))


def read_matrix(
    file: Any, *, sheets: Any = (), describing: Iterable[str] = (), **options: Any
) -> Matrix:
    """Read a matrix, and join its sample sheets."""
    (matrix,) = load_matrices(
        file, sheets, MatrixOptions(**options), describing
    ).values()
    return matrix
