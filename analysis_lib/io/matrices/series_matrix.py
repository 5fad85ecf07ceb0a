"""The table of a GEO series matrix, with what its tagged lines say about it."""

from dataclasses import replace

import numpy as np

from ...core.text import each
from ...errors import option, require
from ..geo import geo_samples, tagged
from ..grid import Grid
from .feature_rows import features_down
from .plan import Axis, Plan, Request
from .scales import Remark
from .table import find_table, tidied

_SPECIES = {"homo sapiens": "hsa", "mus musculus": "mmu", "rattus norvegicus": "rno"}
_TELLING_TAGS = ("!series_type", "!sample_data_processing")
FORMAT = "GEO series matrix"


def plan_series_matrix(grid: Grid, request: Request) -> Plan:
    """The plan for a row per probe, and a column per GSM accession."""
    is_table = ~each(grid.cells[:, 0], lambda tag: tag.startswith("!"), bool)
    opening = [row for row, _, _ in tagged(grid, "!series_matrix_table_begin")]
    is_table[: max(opening, default=0)] = False
    require(
        is_table.sum() > 1,
        f"{grid.name} has no data table. GEO keeps such a series' values in "
        f"supplementary files: read one of those, with {option('labels', grid.name)}.",
    )
    closing = [row for row, _, _ in tagged(grid, "!series_matrix_table_end")]
    require(
        closing or not opening,
        f"{grid.name} is cut short: its table has no end line "
        "(!series_matrix_table_end). Download it again.",
    )
    inner = replace(grid, cells=grid.cells[is_table], lines=grid.lines[is_table])
    table = tidied(find_table(inner, request.options.header_row, row=0))
    samples = Axis(np.arange(len(table.header)), table.header)[table.header != ""]
    plan = features_down(table, FORMAT, 0, request, samples[samples.positions > 0])
    described = geo_samples(grid).drop(columns="geo_accession", errors="ignore")
    described = described.reindex(plan.samples.positions - 1).fillna("")
    about = {str(title): cells.to_numpy() for title, cells in described.items()}
    return replace(
        plan,
        about=about | plan.about,
        remarks=(*plan.remarks, *_remarks(grid)),
        species=_species(grid),
        from_geo=True,
    )


def _remarks(grid: Grid) -> list[Remark]:
    return [
        Remark(f"line {grid.lines[row]} ({grid.cells[row, 0]})", cells[0])
        for tag in _TELLING_TAGS
        for row, _, cells in tagged(grid, tag)
    ]


def _species(grid: Grid) -> str:
    organisms = {
        organism.casefold()
        for _, _, cells in tagged(grid, "!sample_organism_ch1")
        for organism in filter(None, cells)
    }
    return _SPECIES.get(organisms.pop(), "") if len(organisms) == 1 else ""
