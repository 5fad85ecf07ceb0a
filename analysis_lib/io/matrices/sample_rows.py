"""The plan for a table with a row per sample."""

import re
from typing import Any

import numpy as np

from ...core.names import is_small_rna
from ...core.numbers import is_number
from ...core.text import each, heading, split_names, unique_names
from ...errors import option, require
from ..layout import Ignored
from . import headings
from .features import MOST_CLINICAL, are_features
from .lookups import (
    among,
    column_named,
    ignored_columns,
    ignored_rows,
    is_all_text,
    is_row_numbers,
    remarks_on,
    unexpected,
)
from .plan import Axis, Plan, Request
from .table import Table, is_text_row

_SPREADS = {"sd", "sem", "cv", "n", "min", "max"}  # people, unless beside a mean


def samples_down(table: Table, request: Request) -> Plan:
    """The plan for a table whose columns are features, and facts about the samples."""
    key = _sample_column(table, request)
    columns = Axis(np.arange(len(table.header)), table.header)
    columns = columns[columns.positions != key]
    is_feature = _are_features(table, columns, request)
    samples, ignored = _samples(table, key, columns[is_feature])
    unheaded = columns.positions[columns.names == ""]
    ignored += ignored_columns(table, unheaded, "no heading")
    others = columns[~is_feature & (columns.names != "")]
    is_plausible = table.holds_values[others.positions]
    is_plausible |= each(others.names, is_small_rna, bool)
    not_assays = unexpected(others.names[is_plausible], request)
    if len(others) > MOST_CLINICAL:
        is_probe = np.isin(others.names, not_assays)
        ignored += ignored_columns(table, others.positions[is_probe], "not features")
        others = others[~is_probe]
    about = table.cells(samples.positions, others.positions).T
    return Plan(
        table,
        "samples in rows",
        key,
        samples_in_rows=True,
        samples=samples,
        features=columns[is_feature],
        about=dict(zip(unique_names(others.names), about, strict=True)),
        not_assays=not_assays,
        ignored=ignored,
        remarks=remarks_on(table, key, columns.names[is_feature]),
    )


def _are_features(table: Table, columns: Axis, request: Request) -> np.ndarray:
    is_asked = among(columns.names, request.options.value_columns, table.name)
    if is_asked.any():
        return is_asked
    # A miRNA's column with some words in it is an error to report, not a description.
    chosen = table.holds_values[columns.positions]
    chosen |= each(columns.names, is_small_rna, bool)
    chosen &= ~is_all_text(table, columns.positions, chosen)
    chosen[chosen] = are_features(columns.names[chosen], request, table.name)
    return chosen


def _samples(
    table: Table, key: int, features: Axis
) -> tuple[Axis, tuple[Ignored, ...]]:
    """The rows that are samples, and a record of the others."""
    names = table.text(key)
    is_total = each(names, headings.is_total, bool)
    if is_total.any():
        is_total |= each(names, lambda name: heading(name) in _SPREADS, bool)
    is_units = np.zeros(len(names), bool)
    top = table.body[0, features.positions]
    is_units[0] = is_text_row(top) or not (names[0] or any(map(is_number, top)))
    is_units[0] &= not re.search(r"\d", names[0])
    samples = Axis(np.arange(len(names)), names)[~is_total & ~is_units]
    summaries = ignored_rows(table, is_total, "a summary")
    return samples, summaries + ignored_rows(table, is_units, "units")


def _sample_column(table: Table, request: Request) -> int:
    """The first column, unless another is more clearly the samples' names."""
    asked = split_names(request.options.sample_column)
    require(len(asked) <= 1, f"For a matrix, {option('sample_column')} is one column.")
    if asked:
        return column_named(table, asked[0])
    headed = np.flatnonzero(each(table.header, headings.names_samples, bool))
    worded = np.flatnonzero(~table.holds_values)
    bare = [i for i in worded if headings.names_rows(table.header[i])]
    first = [] if is_row_numbers(table, 0) else [0]
    order: list[Any]
    if not (table.holds_values[0] or headings.is_label(table.header[0])):
        order = [0, *headed, *bare]
    else:
        order = [*headed, *bare, *first, *worded[:1], 0]
    distinct = [i for i in order if len(set(table.text(i))) == len(table.body)]
    key = int((distinct or order)[0])
    is_measured = is_small_rna(table.header[key]) or (
        not headings.names_rows(table.header[key])
        and re.fullmatch(r"-?\d+[.,]\d+", table.text(key)[0])
    )
    require(
        not is_measured,
        f"{table.name} has no sample names. Put them in the first column.",
    )
    return key
