"""Any table of samples against features, whichever way up it is."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...core.names import is_precursor, is_small_rna, matching
from ...core.numbers import is_number
from ...core.text import each, heading, split_names, unique_names
from ...errors import InputError, listing, option, require, suggestion
from ..layout import Ignored, where
from . import headings
from .features import MOST_CLINICAL, SMALL_RNA_SHARE, are_features
from .plan import Axis, Plan, Request
from .scales import Remark
from .table import Table, is_text_row, spread

EDGE_ROWS = 20  # rows that describe the samples are typed at the top or the bottom
_SPREADS = {"sd", "sem", "cv", "n"}  # initials, unless there is a row of means too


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
        return _samples_down(table, request)
    if options.assay_column:
        key = column_named(table, options.assay_column)
    return features_down(table, "samples in columns", key, request)


def column_named(table: Table, name: str) -> int:
    """The position of a column, by its heading in any letter case."""
    folded = list(map(heading, table.header))
    require(
        heading(name) in folded,
        f'{table.name} has no column "{name}".{suggestion(name, table.header)} '
        f"It has {listing(filter(None, table.header))}.",
    )
    return folded.index(heading(name))


def _small_rna_share(names: np.ndarray) -> float:
    return float(each(spread(names), is_small_rna, bool).mean())


def _feature_column(table: Table) -> int:
    """The column that would name the features: mature miRNAs, if there is a choice."""

    def fitness(column: int) -> tuple[bool, bool, bool, bool]:
        names = spread(table.body[:, column])
        is_small = _small_rna_share(names) > SMALL_RNA_SHARE
        return (
            is_small,
            is_small and not any(name.startswith("MIMAT") for name in names),
            is_small and not any(map(is_precursor, names)),
            headings.names_features(table.header[column]),
        )

    numbered = _is_row_numbers(table, 0) and not table.holds_values[1]
    columns = [int(numbered), *map(int, np.flatnonzero(~table.holds_values))]
    return max(columns, key=fitness)


def _is_row_numbers(table: Table, column: int) -> bool:
    cells = table.text(column)
    is_counting = all(cell.isdecimal() for cell in cells) and len(set(cells)) > 1
    return is_counting and heading(table.header[column]) in ("", "#", "no", "x", "row")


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
    mirnas_down = _small_rna_share(down) > SMALL_RNA_SHARE
    mirnas_across = each(across, is_small_rna, bool).sum() >= min(2, len(across) or 1)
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


def _samples_down(table: Table, request: Request) -> Plan:
    key = _sample_column(table, request)
    names = table.text(key)
    is_other = np.arange(len(table.header)) != key
    columns = Axis(np.arange(len(table.header)), table.header)[is_other]
    is_numeric = table.holds_values[is_other]
    is_feature = _among(columns.names, request.options.value_columns, table.name)
    if not is_feature.any():
        # A miRNA's column with words in it is an error to report, not a description.
        is_feature = is_numeric | each(columns.names, is_small_rna, bool)
        is_feature &= is_numeric | ~_is_all_text(table, columns.positions, is_feature)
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
    not_assays = _unexpected(
        others.names[table.holds_values[others.positions]], request
    )
    ignored = _rows(table, is_total, "a summary") + _rows(table, is_units, "units")
    ignored += _columns(table, columns.positions[columns.names == ""], "no heading")
    if len(others) > MOST_CLINICAL:
        is_probe = np.isin(others.names, not_assays)
        ignored += _columns(table, others.positions[is_probe], "not features")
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
        remarks=_remarks(table, key, features.names),
    )


def _is_all_text(table: Table, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    is_text = wanted & ~table.holds_values[columns]
    is_text[is_text] = [is_text_row(table.body[:, each]) for each in columns[is_text]]
    return is_text


def _sample_column(table: Table, request: Request) -> int:
    """The first column, unless another is more clearly the samples' names."""
    asked = split_names(request.options.sample_column)
    if asked:
        return column_named(table, asked[0])
    headed = np.flatnonzero(each(table.header, headings.names_samples, bool))
    worded = np.flatnonzero(~table.holds_values)
    bare = [i for i in worded if headings.names_rows(table.header[i])]
    first = [] if _is_row_numbers(table, 0) else [0]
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
    not_assays = _unexpected(rows.names[is_other & ~is_text], request)
    if is_other.sum() > MOST_CLINICAL:
        is_other &= ~np.isin(rows.names, not_assays)
    others = rows[is_other]
    about = _about_from_above(table, key, samples)
    for name, row in zip(unique_names(others.names), others.positions, strict=True):
        about[name] = table.row_text(row, samples.positions)
    unused = np.setdiff1d(np.flatnonzero(table.holds_values), [key, *samples.positions])
    is_left = np.ones(len(table.body), bool)
    is_left[rows.positions[is_feature | is_other]] = False
    remarks = _remarks(table, key, table.header[samples.positions])
    plan = Plan(
        table,
        format,
        key,
        samples_in_rows=False,
        samples=samples,
        features=rows[is_feature],
        about=about,
        not_assays=not_assays,
        ignored=_columns(table, unused, "not samples")
        + _rows(table, is_left, "not features"),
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
    is_asked = _among(columns.names, request.options.value_columns, table.name)
    if is_asked.any():
        asked = columns[is_asked & (columns.positions != key)]
        return _one_measure(table, asked, is_chosen=True)
    is_sample = columns.positions != key
    is_sample &= ~_is_all_text(table, columns.positions, is_sample)
    if len(table.header) > 2:
        is_sample &= ~each(columns.names, headings.describes_features, bool)
        is_sample &= table.holds_values | (columns.positions > np.argmax(is_sample))
    return _one_measure(table, columns[is_sample])


def _one_measure(table: Table, columns: Axis, is_chosen: bool = False) -> Axis:
    """Where each sample has a column for each of several measures, the raw counts."""
    if len(columns) < 2:
        return columns
    parts = np.array(list(map(headings.sample_and_measure, columns.names)), object)
    samples, measures = parts.T
    is_bare = each(columns.names, headings.is_measure, bool)
    if is_bare.all():
        samples, measures = np.full(len(columns), "", object), columns.names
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


def _among(
    names: np.ndarray, patterns: str | Iterable[str] | None, file: str
) -> np.ndarray:
    found = set(matching(split_names(patterns), filter(None, names), file))
    return np.array([name in found for name in names], bool)


def _unexpected(names: np.ndarray, request: Request) -> tuple[str, ...]:
    """Of the numbers that are not features, those that nobody said were not."""
    return tuple(
        name
        for name in names
        if heading(name) not in request.described and not headings.is_label(name)
    )


def _remarks(table: Table, key: int, titles: np.ndarray) -> tuple[Remark, ...]:
    """The words in and around a table that may say what its numbers are."""
    remarks = [Remark("its name", table.name), Remark("its corner", table.header[key])]
    words = [cell for cell in table.above[:, :3].ravel() if not is_number(cell)]
    remarks += [Remark("its title", cell) for cell in words]
    remarks += [Remark("its units", cell) for cell in table.body[0, -1:]]
    return (*remarks, *(Remark("its heading", title) for title in titles[:1]))


def _columns(table: Table, columns: np.ndarray, why: str) -> tuple[Ignored, ...]:
    if not len(columns):
        return ()
    titles = [table.header[column] or f"no. {column + 1}" for column in columns]
    noun = "column" if len(titles) == 1 else "columns"
    return (Ignored(where(table.sheet, None, f"{noun} {listing(titles)}"), why),)


def _rows(table: Table, unwanted: np.ndarray, why: str) -> tuple[Ignored, ...]:
    if not unwanted.any():
        return ()
    noun = "line" if unwanted.sum() == 1 else "lines"
    lines = f"{noun} {listing(table.lines[unwanted])}"
    return (Ignored(where(table.sheet, None, lines), why),)
