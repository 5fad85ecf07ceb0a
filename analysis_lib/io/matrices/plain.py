"""Any table of samples against features, whichever way up it is."""

import re

import numpy as np

from ...core.names import is_precursor, is_small_rna
from ...core.text import each, heading
from ...errors import InputError, listing, option, require
from . import headings
from .feature_rows import features_down
from .features import SMALL_RNA_SHARE
from .lookups import (
    EDGE_ROWS,
    column_named,
    is_row_numbers,
)
from .plan import Plan, Request
from .sample_rows import samples_down
from .table import Table, spread


def plan_plain(table: Table, request: Request) -> Plan:
    """The plan for a table of no known format."""
    options = request.options
    is_one_sample = len(table.header) == 2
    require(
        table.header_line is not None or is_one_sample,
        f"{table.name} has no row of names above its numbers. If it has, say where, "
        f"as in {option('header_row', int(table.lines[0]))}.",
    )
    key = _feature_column(table)
    if _has_samples_in_rows(table, key, request):
        return samples_down(table, request)
    if options.assay_column:
        key = column_named(table, options.assay_column)
    _require_wide(table, key)
    return features_down(table, "samples in columns", key, request)


def _require_wide(table: Table, key: int) -> None:
    """Refuse a row per sample and feature, whose samples would be added together."""
    features = table.text(key)
    distinct = len(set(features))
    if distinct > len(features) / 2:
        return
    could_name = ~table.holds_values | each(table.header, headings.names_samples, bool)
    for column in map(int, np.flatnonzero(could_name)):
        samples = table.text(column)
        pairs = len(set(zip(samples, features, strict=True)))
        # Samples each list most of the features; isomiRs' sequences do not.
        is_crossed = pairs > max(distinct, distinct * len(set(samples)) / 2)
        require(
            not is_crossed,
            f'{table.name} lists its features again for each "{table.header[column]}". '
            "Give each sample a row or a column of its own.",
        )


def _is_surely_feature(name: str) -> bool:
    """U6 is an RNA, but may as well be the sixth urine sample."""
    is_rna = is_small_rna(name) and not re.match(r"[Uu]\d", name)
    return is_rna or headings.is_array_probe(name)


def _feature_share(names: np.ndarray) -> float:
    return float(each(spread(names), _is_surely_feature, bool).mean())


def _feature_column(table: Table) -> int:
    """The column that would name the features: mature miRNAs, if there is a choice."""

    def fitness(column: int) -> tuple[bool, bool, bool, bool]:
        names = spread(table.body[:, column])
        is_small = _feature_share(names) > SMALL_RNA_SHARE
        return (
            is_small,
            is_small and not any(name.startswith("MIMAT") for name in names),
            is_small and not any(map(is_precursor, names)),
            headings.names_features(table.header[column]),
        )

    numbered = is_row_numbers(table, 0) and not table.holds_values[1]
    columns = [int(numbered), *map(int, np.flatnonzero(~table.holds_values))]
    return max(columns, key=fitness)


def _has_samples_in_rows(table: Table, key: int, request: Request) -> bool:
    options = request.options
    if options.samples_in:
        side = options.samples_in.casefold().removesuffix("s")
        require(
            side in ("row", "column"),
            f'{option("samples_in")} is rows or columns, not "{options.samples_in}".',
        )
        return side == "row"
    if options.sample_column or options.assay_column:
        return bool(options.sample_column)
    across = table.header[table.holds_values]
    down = table.text(key)
    mirnas_down = _feature_share(down) > SMALL_RNA_SHARE
    mirnas_across = any(map(_is_surely_feature, across))
    if mirnas_across != mirnas_down:
        return bool(mirnas_across)
    if _has_label(table.header, request) != _has_label(down, request):
        return _has_label(table.header, request)
    if headings.names_features(table.header[key]) or len(table.header) == 2:
        return False
    cells = request.sheet_cells()
    named_across = sum(name.casefold() in cells for name in across)
    named_down = sum(name.casefold() in cells for name in down)
    if max(named_across, named_down) > 2 * min(named_across, named_down) + 1:
        return named_down > named_across
    if any(map(headings.names_samples, table.header)):
        return True
    raise InputError(
        f"Cannot tell whether the samples of {table.name} are {listing(down, 2)}, or "
        f"{listing(filter(None, across), 2)}. Say {option('samples_in', 'rows')} for "
        f"the first, or {option('samples_in', 'columns')}."
    )


def _has_label(names: np.ndarray, request: Request) -> bool:
    edges = [*names[:EDGE_ROWS], *names[-EDGE_ROWS:]]
    return any(headings.is_label(n) or heading(n) in request.described for n in edges)
