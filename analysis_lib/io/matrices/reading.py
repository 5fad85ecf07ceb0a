"""Following a plan: from a table's cells to a matrix."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...core.finding import Finding, FindingKind, Severity
from ...core.names import assay_key, by_spelling, one_spelling
from ...core.numbers import CQ_FILLERS
from ...core.scale import Scale
from ...errors import InputError, listing, option, require
from ...options.matrices import MatrixOptions
from ..grid import require_legible
from ..layout import Ignored
from .lookups import ignored_columns, ignored_rows
from .matrix import Matrix
from .plan import Plan, Request
from .scales import Numbers, Recognised, confirm, recognise
from .species import of_one_species
from .summaries import SUMMARIES_LEFT_OUT, computed, named_as_statistics

MATRIX_READ = FindingKind(
    "matrix_read",
    Severity.NOTE,
    "{file}: {samples:#sample} and {features:#feature}, read as {scale} ({reason}).",
)
NOT_AN_ASSAY = FindingKind(
    "column_not_an_assay",
    Severity.NOTE,
    "Not taken as features: {columns}. If any is one, name it with {--features}.",
)
ROWS_COMBINED = FindingKind(
    "features_combined",
    Severity.NOTE,
    "Features that are listed more than once were {how}: {names}.",
)
RENAMED = FindingKind(
    "assays_renamed", Severity.NOTE, "Renamed, as asked: {pairs:all}."
)


def follow(plan: Plan, request: Request, file: str, fewest_features: int = 2) -> Matrix:
    """The matrix that a plan describes. Two samples may still share a name."""
    table = plan.table
    require(
        len(plan.samples) and len(plan.features) >= fewest_features,
        f"{table.name} is not a matrix: it needs samples, and several features. "
        f"Its columns are {listing(filter(None, table.header))}.",
    )
    require_legible(plan.samples.names, table.name, request.options.encoding)
    given = plan.samples
    plan = _without(plan, named_as_statistics(given.names, request))
    values = _values(plan, request)
    is_computed = computed(values, plan.samples.names, request)
    if is_computed.any():
        plan = _without(plan, is_computed)
        values = values[~is_computed]
    _require_names(plan)
    names = list(plan.features.names)
    numbers = Numbers(table.name, values, names, plan.remarks, plan.from_geo)
    found = _scale(numbers, plan, request)
    _mark_nondetects(values, found.scale)
    index = pd.Index(plan.samples.names, name="sample", dtype=object)
    frame = pd.DataFrame(values, index, pd.Index(names, dtype=object), copy=False)
    frame, findings = of_one_species(
        frame, found.scale, request.options, table.name, plan.species
    )
    for finding in findings:
        strangers = Ignored(listing(finding.values["names"], 3), "other species")
        plan = replace(plan, ignored=(*plan.ignored, strangers))
    frame, renamed = with_aliases(frame, request.options)
    frame, combined = _combined(frame, found.scale, plan.counted_twice)
    read = MATRIX_READ(
        file=table.name,
        samples=len(frame),
        features=frame.shape[1],
        scale=str(found.scale),
        reason=found.reason,
    )
    summaries = given.names[~np.isin(given.positions, plan.samples.positions)]
    if any(summaries):
        findings.append(SUMMARIES_LEFT_OUT(names=list(filter(None, summaries))))
    if plan.not_assays:
        findings.append(NOT_AN_ASSAY(columns=list(plan.not_assays)))
    return Matrix(
        frame,
        pd.DataFrame(plan.about, index, dtype=object),
        found.scale,
        (read, *found.findings, *findings, *renamed, *combined),
        (plan.layout(file, found.scale),),
    )


def _without(plan: Plan, is_summary: np.ndarray) -> Plan:
    """The plan without the samples that are none."""
    if not is_summary.any():
        return plan
    positions = plan.samples.positions[is_summary]
    why = "computed from the samples"
    if plan.samples_in_rows:
        is_row = np.isin(np.arange(len(plan.table.body)), positions)
        ignored = ignored_rows(plan.table, is_row, why)
    else:
        ignored = ignored_columns(plan.table, positions, why)
    return replace(
        plan,
        samples=plan.samples[~is_summary],
        about={title: cells[~is_summary] for title, cells in plan.about.items()},
        ignored=plan.ignored + ignored,
    )


def _require_names(plan: Plan) -> None:
    table = plan.table
    nameless = plan.samples.positions[plan.samples.names == ""]
    if not len(nameless):
        return
    remedy = "Name it"
    if plan.samples_in_rows:
        place = f"on line {table.lines[nameless[0]]}"
    else:
        before = list(filter(None, table.header[: nameless[0]]))
        place = f'in the column after "{before[-1]}"' if before else "in its header"
        named = list(filter(None, table.header[plan.samples.positions]))
        if named:
            remedy += f", or read only the others with {option('value_columns', named)}"
    raise InputError(f"{table.name} has a sample without a name {place}. {remedy}.")


def _values(plan: Plan, request: Request) -> np.ndarray:
    """The numbers, with a row per sample."""
    table = plan.table
    rows = plan.rows.positions
    columns = plan.columns.positions
    is_cycles = bool(request.scale and request.scale.is_cycles)
    values, is_bad = table.numbers(rows, columns, cq=is_cycles)
    if is_bad.any():
        row, column = np.argwhere(is_bad)[0]
        raise InputError(
            f"{table.name}, line {table.lines[rows[row]]}: "
            f'"{table.text(columns[column])[rows[row]]}" ({plan.rows.names[row]}, '
            f"{plan.columns.names[column]}) is not a number."
        )
    return np.asfortranarray(values if plan.samples_in_rows else values.T)


def _scale(numbers: Numbers, plan: Plan, request: Request) -> Recognised:
    if request.scale:
        return confirm(request.scale, numbers, "as asked")
    if plan.scale and (numbers.is_linear or numbers.is_whole):
        return confirm(plan.scale, numbers, f"as {plan.format} writes them")
    return recognise(numbers)


def _mark_nondetects(values: np.ndarray, scale: Scale) -> None:
    if scale is Scale.CQ:
        values[np.isin(values, CQ_FILLERS)] = np.inf
    elif scale.is_cycles:
        values[np.isneginf(values)] = np.nan
    else:
        values[np.isinf(values)] = 0 if scale.is_reads else np.nan


def with_aliases(
    values: pd.DataFrame, options: MatrixOptions
) -> tuple[pd.DataFrame, list[Finding]]:
    """The features under the names that the user gave them."""
    aliases = options.aliases or {}
    found = by_spelling(aliases, values.columns)
    names = {present: aliases[old] for old, present in found.items()}
    if not names:
        return values, []
    staying = {assay_key(name): name for name in values if name not in names}
    for old, new in names.items():
        require(
            assay_key(new) not in staying,
            f"{option('aliases', {old: new})} would give two features one name: there "
            f"is a {staying.get(assay_key(new))} already. Rename that one too.",
        )
    pairs = [f"{old} as {new}" for old, new in names.items()]
    return values.rename(columns=names), [RENAMED(pairs=pairs, names=names)]


def _combined(
    values: pd.DataFrame, scale: Scale, counted_twice: bool
) -> tuple[pd.DataFrame, list[Finding]]:
    """One column per feature. Reads add up; other measurements are replicates."""
    names = values.columns.map(one_spelling(values.columns)).astype(object)
    if names.is_unique:
        return values, []
    by_name = values.T.groupby(names, sort=False)
    # With -W, miRDeep2 shares a read among its precursors, which leaves fractions.
    if counted_twice and not (values % 1).any(axis=None):
        how = "counted once"
        combined = by_name.max()
    elif scale.is_reads:
        how = "summed"
        combined = by_name.sum(min_count=1)
    else:
        how = "averaged"
        combined = mean_of_replicates(values.T, names)
    repeated = list(names[names.duplicated()].unique())
    return combined.T, [ROWS_COMBINED(how=how, names=repeated)]


def mean_of_replicates(values: pd.DataFrame, keys: Any) -> pd.DataFrame:
    """The mean of the detected replicates; a non-detect if most are not detected."""
    is_nondetect = np.isinf(values)
    detected = values.mask(is_nondetect).groupby(keys, sort=False)
    nondetects = is_nondetect.groupby(keys, sort=False).sum()
    return detected.mean().mask(nondetects > detected.count(), np.inf)
