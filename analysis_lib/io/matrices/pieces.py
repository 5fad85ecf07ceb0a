"""One matrix from the tables of one file, joined by their names and never by place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ...core.names import assay_key, is_small_rna
from ...core.text import unique_names
from ...errors import InputError, listing, option, require
from ..geo import is_series_matrix
from ..grid import Grid
from ..layout import Ignored, Layout, where
from .blocks import side_by_side
from .formats import plan_table, tables_of
from .headings import sample_and_measure
from .matrix import Matrix
from .parts import joined, named_alike, why_apart
from .plan import Plan, Request
from .reading import MATRIX_READ, follow
from .series_matrix import plan_series_matrix
from .summaries import SUMMARIES_LEFT_OUT, computed
from .table import Table


def plans_of(source: Grid | Table, request: Request) -> list[Plan]:
    """A plan for each table of a sheet that holds measurements."""
    if isinstance(source, Table):
        tables = side_by_side(source)
    elif is_series_matrix(source):
        return [plan_series_matrix(source, request)]
    else:
        tables = tables_of(source, request)
    if len(tables) == 1:
        return [plan_table(tables[0], request)]
    plans = []
    for table in tables:
        try:
            plans.append(plan_table(table, request))
        except InputError:
            if _has_mirnas(table) and not request.options.value_columns:
                raise
    plans = [plan for plan in plans if len(plan.features) and len(plan.samples)]
    plans = [p for p in plans if any(map(is_small_rna, p.features.names))] or plans
    plans = plans or [plan_table(tables[0], request)]
    others = [t for t in tables if all(t is not plan.table for plan in plans)]
    plans = [_described_by(plan, others) for plan in plans]
    ignored = [each for table in others for each in table.ignored]
    ignored += [Ignored(_place(table), "not a matrix") for table in others]
    plans[0] = replace(plans[0], ignored=(*plans[0].ignored, *ignored))
    return plans


def _has_mirnas(table: Table) -> bool:
    names = [*table.header, *table.body[0]]
    return bool(table.holds_values.any()) and any(map(is_small_rna, names))


def _described_by(plan: Plan, tables: Sequence[Table]) -> Plan:
    """With what tables beside the matrix say of its samples."""
    about = dict(plan.about)
    for table in tables:
        cells = table.cells(*map(np.arange, table.body.shape))
        sheet = pd.DataFrame(cells[:, 1:], cells[:, 0], unique_names(table.header[1:]))
        if sheet.index.is_unique and sheet.index.isin(plan.samples.names).any():
            sheet = sheet.reindex(plan.samples.names).fillna("")
            about = {str(t): column.to_numpy() for t, column in sheet.items()} | about
    return replace(plan, about=about)


def _place(table: Table) -> str:
    titles = listing(filter(None, table.header), 3)
    return where(table.sheet, None, f"the table of {titles} at line {table.lines[0]}")


def overlap(plans: Sequence[Plan]) -> str:
    """A sample and a feature that two of the tables both have; "" if there is none."""
    for first, second in combinations(plans, 2):
        others = set(map(_sample_key, second.samples.names))
        samples = [n for n in first.samples.names if _sample_key(n) in others]
        others = set(map(assay_key, second.features.names)) if samples else set()
        features = [n for n in first.features.names if assay_key(n) in others]
        if features:
            return f"{features[0]} of {samples[0]} is in two of them"
    return ""


def _sample_key(title: str) -> str:
    return sample_and_measure(title)[0].casefold()


def follow_all(plans: Sequence[Plan], request: Request, file: str) -> Matrix:
    """The matrix that the tables of a file make up."""
    if len(plans) == 1:
        return follow(plans[0], request, file)
    reason = overlap(plans)
    require(not reason, _refusal(plans, file, reason))
    names = unique_names(_name(plan, plans) for plan in plans)
    parts = {}
    for name, plan in zip(names, plans, strict=True):
        parts[name] = follow(plan, request, file, fewest_features=1)
    samples = [name for part in parts.values() for name in set(part.values.index)]
    is_one_scale = len({part.scale for part in parts.values()}) == 1
    if is_one_scale and len(set(samples)) < len(samples):
        matrix = _with_all_features(list(parts.values()), file)
    else:
        parts, reason = named_alike(parts)
        reason = reason or why_apart(parts)
        require(not reason, _refusal(plans, file, reason))
        matrix = joined(parts, file, are_files=False)
        if len({plan.table.sheet for plan in plans}) > 1:
            sizes = [len(part.values) for part in parts.values()]
            sheets = np.array([plan.table.sheet for plan in plans], object)
            matrix.samples["worksheet"] = np.repeat(sheets, sizes)
    return _as_one(matrix, [part.layouts[0] for part in parts.values()], request)


def _name(plan: Plan, plans: Sequence[Plan]) -> str:
    table = plan.table
    is_alone = sum(other.table.sheet == table.sheet for other in plans) == 1
    return f"sheet {table.sheet}" if is_alone else _place(table)


def _refusal(plans: Sequence[Plan], file: str, reason: str) -> str:
    sheets = dict.fromkeys(plan.table.sheet for plan in plans)
    lines = dict.fromkeys(plan.table.header_line or 0 for plan in plans)
    titles = [title for plan in plans for title in plan.columns.names]
    choices = []
    if len(sheets) > 1:
        choices = [option("worksheet", sheet) for sheet in sheets]
    elif len(lines) > 1:
        choices = [option("header_row", line) for line in lines]
    elif len(set(titles)) == len(titles):
        wanted = [plan.table.header[plan.columns.positions] for plan in plans]
        choices = [option("value_columns", ",".join(each)) for each in wanted]
    remedy = "Save the one to read in a file of its own."
    if choices:
        remedy = f"Say which to read: {' or '.join(choices)}."
    return (
        f"{file} has {len(plans)} tables that are not one matrix: "
        f"{reason.rstrip('.')}. {remedy}"
    )


def _with_all_features(parts: Sequence[Matrix], file: str) -> Matrix:
    """Tables of the same samples, each with features of its own."""
    for part in parts:
        twice = part.values.index[part.values.index.duplicated()]
        require(twice.empty, f"{file} has duplicate samples: {listing(twice)}.")
    values = parts[0].values
    for part in parts[1:]:
        samples = values.index.union(part.values.index, sort=False)
        features = values.columns.union(part.values.columns, sort=False)
        values = values.combine_first(part.values).loc[samples, features]
    facts = pd.concat([part.samples for part in parts])
    facts = facts.mask(facts == "").groupby(level=0).first().reindex(values.index)
    findings = dict.fromkeys(each for part in parts for each in part.findings)
    return Matrix(values, facts.fillna(""), parts[0].scale, tuple(findings))


def _as_one(matrix: Matrix, layouts: Sequence[Layout], request: Request) -> Matrix:
    """With one layout, and without a table that only sums up the others."""
    values = matrix.values
    summaries = computed(values.to_numpy(), values.index.to_numpy(), request)
    findings = [each for each in matrix.findings if each.code != MATRIX_READ.code]
    ignored = [each for layout in layouts for each in layout.ignored]
    if summaries.any():
        names = list(values.index[summaries])
        findings.append(SUMMARIES_LEFT_OUT(names=names))
        ignored.append(Ignored(listing(names), "computed from the samples"))
    read = MATRIX_READ(
        file=layouts[0].file,
        samples=int((~summaries).sum()),
        features=values.shape[1],
        scale=str(matrix.scale),
        reason=f"in each of {len(layouts)} tables, which were joined by name",
    )
    blocks = tuple(block for layout in layouts for block in layout.blocks)
    return replace(
        matrix,
        values=values[~summaries],
        samples=matrix.samples[~summaries],
        findings=(read, *findings),
        layouts=(replace(layouts[0], blocks=blocks, ignored=tuple(ignored)),),
    )
