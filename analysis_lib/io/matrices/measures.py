"""Two rows of headings: each name over its measures, such as "count" and "RPM"."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ...core.numbers import is_value
from ...errors import InputError, option
from ..grid import fill_merged
from .headings import is_measure, is_raw_count
from .plan import Axis, Plan, Request
from .table import MOSTLY, Table, is_text_row

MOST_MEASURES = 6


def with_one_header(table: Table) -> Table:
    """The table with headings such as "S1 count", if it had a row for each word."""
    choices = []
    if len(table.body) > 1 and is_text_row(table.body[0, 1:]):
        below = replace(table, body=table.body[1:], lines=table.lines[1:])
        choices.append((table.header, table.body[0], below))
    if len(table.above):
        above = replace(table, above=table.above[:-1])
        choices.append((table.above[-1], table.header, above))
    for upper, lower, rest in choices:
        spans = fill_merged(upper, upper == "")
        is_paired = (spans != "") & (lower != "") & table.holds_values
        is_paired[0] = False
        if not _is_crossed(spans[is_paired], lower[is_paired]):
            continue
        is_measure_first = all(map(is_measure, spans[is_paired]))
        names, measures = (lower, spans) if is_measure_first else (spans, lower)
        kinds = tuple(dict.fromkeys(measures[is_paired]))
        if len(kinds) <= MOST_MEASURES and not any(map(is_value, kinds)):
            header = np.where(upper != "", upper, lower)
            header[is_paired] = names[is_paired] + " " + measures[is_paired]
            return replace(rest, header=header, measures=kinds)
    return table


def _is_crossed(upper: np.ndarray, lower: np.ndarray) -> bool:
    """Whether the same few titles stand under each of several others."""
    above = Counter(upper)
    below = Counter(lower)
    pairs = len(set(zip(upper, lower, strict=True)))
    is_full = pairs == len(upper) and pairs > MOSTLY * len(above) * len(below)
    return is_full and len(above) > 1 and len(below) > 1


def with_measure_chosen(table: Table, request: Request) -> Request:
    """The request for the raw counts, unless the user has chosen or has to."""
    if not table.measures or request.options.value_columns:
        return request
    raw = list(filter(is_raw_count, table.measures))
    if len(raw) != 1:
        choices = [option("value_columns", f"* {kind}") for kind in table.measures]
        raise InputError(
            f"{table.name} has several columns under each name. Say which to read: "
            f"{' or '.join(choices)}; or for all, {option('value_columns', '* *')}."
        )
    options = replace(request.options, value_columns=f"* {raw[0]}")
    return replace(request, options=options)


def without_measure(plan: Plan) -> Plan:
    """The plan with the names as they were typed, if one measure is read."""
    columns = plan.columns
    for kind in plan.table.measures:
        if all(name.endswith(f" {kind}") for name in columns.names):
            names = [name.removesuffix(f" {kind}") for name in columns.names]
            columns = Axis(columns.positions, np.array(names, object))
    if plan.samples_in_rows:
        return replace(plan, features=columns)
    return replace(plan, samples=columns)
