"""The plan for a table with a row per sample."""

import re
from typing import Any

import numpy as np

from ...core.names import is_small_rna
from ...core.text import each, heading, split_names, unique_names
from ...errors import require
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
    key = _sample_column(table, request)
    names = table.text(key)
    is_other = np.arange(len(table.header)) != key
    columns = Axis(np.arange(len(table.header)), table.header)[is_other]
    is_numeric = table.holds_values[is_other]
    is_feature = among(columns.names, request.options.value_columns, table.name)
    if not is_feature.any():
        # A miRNA's column with words in it is an error to report, not a description.
        is_feature = is_numeric | each(columns.names, is_small_rna, bool)
        is_feature &= is_numeric | ~is_all_text(table, columns.positions, is_feature)
        is_feature[is_feature] = are_features(
            columns.names[is_feature], request, table.name
        )
    features = columns[is_feature]
    is_total = each(names, headings.is_total, bool)
    if is_total.any():
        is_total |= each(names, lambda name: heading(name) in _SPREADS, bool)
    is_units = np.zeros(len(names), bool)
    is_units[0] = is_text_row(table.body[0, features.positions])
    is_units[0] &= not re.search(r"\d", names[0])
    samples = Axis(np.arange(len(names)), names)[~is_total & ~is_units]
    others = columns[~is_feature & columns.names.astype(bool)]
    not_assays = unexpected(others.names[table.holds_values[others.positions]], request)
    ignored = ignored_rows(table, is_total, "a summary") + ignored_rows(
        table, is_units, "units"
    )
    ignored += ignored_columns(
        table, columns.positions[columns.names == ""], "no heading"
    )
    if len(others) > MOST_CLINICAL:
        is_probe = np.isin(others.names, not_assays)
        ignored += ignored_columns(table, others.positions[is_probe], "not features")
        others = others[~is_probe]
    about = [table.text(column)[samples.positions] for column in others.positions]
    return Plan(
        table,
        "samples in rows",
        key,
        samples_in_rows=True,
        samples=samples,
        features=features,
        about=dict(zip(unique_names(others.names), about, strict=True)),
        not_assays=not_assays,
        ignored=ignored,
        remarks=remarks_on(table, key, features.names),
    )


def _sample_column(table: Table, request: Request) -> int:
    """The first column, unless another is more clearly the samples' names."""
    asked = split_names(request.options.sample_column)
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
