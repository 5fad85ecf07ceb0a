"""The plan for a table with a row per feature, as most tools write it."""

from dataclasses import replace

import numpy as np

from ...core.names import is_small_rna
from ...core.text import each, unique_names
from ...errors import InputError, option
from . import headings
from .features import MOST_CLINICAL, are_features
from .lookups import (
    EDGE_ROWS,
    among,
    ignored_columns,
    ignored_rows,
    is_all_text,
    remarks_on,
    unexpected,
)
from .plan import Axis, Plan, Request
from .table import Table, is_text_row


def features_down(
    table: Table,
    format: str,
    key: int,
    request: Request,
    samples: Axis | None = None,
    rows: Axis | None = None,
) -> Plan:
    """The plan for a row per feature. A format gives the axes that it knows."""
    if rows is None:
        rows = Axis(np.arange(len(table.body)), table.text(key))
    if samples is None or request.options.value_columns:
        samples = _sample_columns(table, key, request)
    is_text = np.zeros(len(rows), bool)
    for row in {*range(len(rows))[:EDGE_ROWS], *range(len(rows))[-EDGE_ROWS:]}:
        cells = table.body[rows.positions[row], samples.positions]
        is_text[row] = is_text_row(cells) and not is_small_rna(rows.names[row])
    is_feature = ~is_text
    is_feature[is_feature] = are_features(rows.names[is_feature], request, table.name)
    is_other = ~is_feature & rows.names.astype(bool)
    not_assays = unexpected(rows.names[is_other & ~is_text], request)
    if is_other.sum() > MOST_CLINICAL:
        is_other &= ~np.isin(rows.names, not_assays)
    others = rows[is_other]
    about = _about_from_above(table, key, samples)
    for name, row in zip(unique_names(others.names), others.positions, strict=True):
        about[name] = table.row_text(row, samples.positions)
    unused = np.setdiff1d(np.flatnonzero(table.holds_values), [key, *samples.positions])
    is_left = np.ones(len(table.body), bool)
    is_left[rows.positions[is_feature | is_other]] = False
    remarks = remarks_on(table, key, table.header[samples.positions])
    plan = Plan(
        table,
        format,
        key,
        samples_in_rows=False,
        samples=samples,
        features=rows[is_feature],
        about=about,
        not_assays=not_assays,
        ignored=ignored_columns(table, unused, "not samples")
        + ignored_rows(table, is_left, "not features"),
        remarks=remarks,
    )
    return _named_by_file(plan, request)


def _about_from_above(table: Table, key: int, samples: Axis) -> dict[str, np.ndarray]:
    """Rows such as "Group, case, case, control" that were typed over the header."""
    about = {}
    for cells in table.above:
        if len(samples) > 1 and cells[samples.positions].astype(bool).all():
            about[cells[key] or cells[0] or "above the header"] = cells[
                samples.positions
            ]
    return about


def _sample_columns(table: Table, key: int, request: Request) -> Axis:
    columns = Axis(np.arange(len(table.header)), table.header)
    is_asked = among(columns.names, request.options.value_columns, table.name)
    if is_asked.any():
        asked = columns[is_asked & (columns.positions != key)]
        return _one_measure(table, asked, is_chosen=True)
    is_sample = columns.positions != key
    is_sample &= ~is_all_text(table, columns.positions, is_sample)
    if len(table.header) > 2:
        is_sample &= ~each(columns.names, headings.describes_features, bool)
        is_sample &= table.holds_values | (columns.positions > np.argmax(is_sample))
    return _one_measure(table, columns[is_sample])


def _one_measure(table: Table, columns: Axis, is_chosen: bool = False) -> Axis:
    """Where each sample has a column for each of several measures, the raw counts."""
    is_bare = each(columns.names, headings.is_measure, bool)
    if not is_bare.all():  # as in "S1, Detection Pval, S2, Detection Pval"
        columns = columns[~is_bare]
    if len(columns) < 2:
        return columns
    parts = np.array(list(map(headings.sample_and_measure, columns.names)), object)
    samples, measures = parts.T
    if is_bare.all():
        samples = np.full(len(columns), "", object)
        measures = columns.names
    kinds = list(dict.fromkeys(measures))
    if len(kinds) == 1:  # a sheet may have either name, and matches by the stem
        return Axis(columns.positions, samples) if is_chosen else columns
    if len(set(samples)) > len(samples) * 2 / 3:  # the words are part of their names
        return columns
    raw = [kind for kind in kinds if headings.is_raw_count(kind)]
    if len(raw) == 1:
        return Axis(columns.positions, samples)[measures == raw[0]]
    choices = []
    for kind in kinds:
        titles = list(columns.names[measures == kind])
        sample = samples[measures == kind][0]
        patterns = [titles[0].replace(sample, "*")] if kind and sample else titles
        choices.append(option("value_columns", ",".join(patterns)))
    raise InputError(
        f"{table.name} has several columns for each sample. Say which to read: "
        f"{' or '.join(choices)}."
    )


def _named_by_file(plan: Plan, request: Request) -> Plan:
    """A lone column that is headed "count", or not at all, is the file's sample."""
    if len(plan.samples) != 1:
        return plan
    (title,) = plan.samples.names
    if title and not headings.is_measure(title):
        return plan
    samples = Axis(plan.samples.positions, np.array([request.stem], object))
    return replace(plan, samples=samples)
