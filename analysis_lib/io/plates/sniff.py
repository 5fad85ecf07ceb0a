"""Propose how a table is to be read: its format, and each column's and row's role."""

import re
from dataclasses import replace

from ...core.text import split_names
from ...errors import listing, option
from ...options.tables import PlateOptions
from .across import (
    NOT_AN_ASSAY,
    carried_headings,
    columns_across,
    left_out_findings,
    named_column,
    names_across,
    no_cq_column,
)
from .cells import EARLIEST_HEADED, Kind
from .fields import (
    find_fields,
    find_plates,
    is_placed,
    missing_column,
    named_columns,
    other_columns,
)
from .formats import Format, recognise
from .headed import headed_columns, refuse_curves, with_own_fields
from .headings import (
    DESIGN,
    FIELDS,
    REMARK,
    WELL_TYPE_HEADINGS,
    is_assay,
    is_clinical,
    is_rna,
    is_well,
    meaning,
)
from .plan import Choice, CqColumn, Plan, Unreadable
from .rows import Rows, data_rows
from .tables import JUDGED_ROWS, Table, crossing
from .unnamed import sample_columns
from .upper import grouped_from_below, named_from_above, names_group

_SEVERAL_NUMBERS = re.compile(r"\d\d[.,]\d+(\s?(±|\+/?-|[/;(,])\s?\d+[.,]\d+\)?)+")


def sniff(table: Table, options: PlateOptions) -> tuple[Plan, Rows]:
    """The plan for a table. It raises ``Unreadable`` if there is none, or two."""
    if table.header is None and not options.cq_column:
        raise _no_header(table)
    format = recognise(table.headings)
    fields = find_fields(table, format, options)
    if options.cq_column:
        choice = _as_told(table, fields, options)
    else:
        refuse_curves(table)
        choice = headed_columns(table, format, fields) or _across(table, format, fields)
    if not (options.cq_column or fields.keys() & {"sample", "assay", "well"}):
        _require_measurements(table, choice)
    are_samples = any("sample" in column.names for column in choice.columns)
    if are_samples:
        # The well of an array's assay is the same for all samples: it places none.
        fields.pop("well", None)
    samples = {name.casefold() for name in split_names(options.as_samples)}
    rows = data_rows(table, fields, choice, samples)
    sample = tuple(named_columns(table, options.sample_column))
    if not sample and "sample" in fields:
        sample = (fields["sample"],)
    elif not (sample or are_samples or is_placed(fields)) and len(rows.kept):
        sample = sample_columns(table, fields, choice, rows.kept)
    plates = (
        None if format.is_instrument else find_plates(table, fields, choice, rows.kept)
    )
    if plates is not None and plates not in sample:
        fields["plate"] = plates
    describing = () if are_samples else _describing(table, format, fields, choice)
    describing = tuple(i for i in describing if len(sample) > 1 or i not in sample)
    if not (format.is_instrument or options.cq_column):
        choice = _with_findings(table, choice, {*sample, *fields.values()})
    return Plan(table, format, fields, sample, choice, describing, rows.kept), rows


def _with_findings(table: Table, choice: Choice, used: set[int]) -> Choice:
    """Name the columns of numbers that were left out, and any other that says Cq."""
    used = used | {column.index for column in choice.columns}
    left_out = dict(choice.left_out)
    for i, said in enumerate(map(meaning, table.headings)):
        is_single = said.says_cq and not (said.is_derived or said.is_mean)
        if i not in used and is_single and table.has(i, Kind.FRACTION):
            left_out.setdefault(i, NOT_AN_ASSAY)
    left_out = {i: why for i, why in left_out.items() if i not in used}
    return replace(
        choice, left_out=left_out, findings=left_out_findings(table, left_out)
    )


def _require_measurements(table: Table, choice: Choice) -> None:
    """An instrument's settings have words such as Ct too, but few fractions below."""
    kinds = table.kinds[crossing(table.sampled, [c.index for c in choice.columns])]
    is_named = any(is_rna(column.names.get("assay", "")) for column in choice.columns)
    if (kinds == Kind.FRACTION).sum() < 2 and not is_named:
        raise no_cq_column(table)


def _across(table: Table, format: Format, fields: dict[str, int]) -> Choice:
    if format.is_instrument:
        raise no_cq_column(table)
    return columns_across(table, fields)


def _as_told(table: Table, fields: dict[str, int], options: PlateOptions) -> Choice:
    """The columns that the user named. Their headings still give their names."""
    indices = sorted(named_columns(table, options.cq_column))
    if not indices:
        raise missing_column(table, split_names(options.cq_column)[0])
    if not any(
        table.has(i, Kind.WHOLE, Kind.FRACTION, Kind.NONDETECT) for i in indices
    ):
        raise no_cq_column(table)
    role = "sample" if "assay" in fields and "sample" not in fields else "assay"
    is_complete = "assay" in fields and ("sample" in fields or len(indices) == 1)
    headings = carried_headings(table)
    names = names_across([headings[i] for i in indices], role)
    columns = []
    for column, name in zip(
        with_own_fields(table, fields, indices), names, strict=True
    ):
        said = meaning(headings[column.index])
        is_plain = said.is_plain_cq and not (
            role == "sample" and _has_only_assays(table, fields)
        )
        is_name = name and not is_plain and not column.fields
        if is_name and (not is_complete or (len(indices) > 1 and is_assay(said.name))):
            column = named_column(column.index, role, name)
        elif is_name and len(indices) > 1 and names_group(name):
            # Beside a sample and an assay, "Ct before" and "Ct after" are two samples.
            column = CqColumn(column.index, {"label": said.name}, group=said.name)
        columns.append(column)
    columns = grouped_from_below(table, columns)
    named, computed = named_from_above(table, fields, columns)
    columns = columns if computed else named
    shape = "a row per well" if len(columns) == 1 else "replicates across"
    return Choice(tuple(columns), f"{role}s across" if columns[0].names else shape)


def _has_only_assays(table: Table, fields: dict[str, int]) -> bool:
    texts = [i for i in range(len(table.headings)) if table.has(i, Kind.TEXT)]
    return fields.keys() == {"assay"} and set(texts) <= {fields["assay"]}


def _describing(
    table: Table, format: Format, fields: dict[str, int], choice: Choice
) -> tuple[int, ...]:
    """Columns that may describe samples. In an export, few do."""
    known = [fields[role] for role in ("label", "plate") if role in fields]
    if not format.is_instrument:
        # In a table made by hand, Type or Status may be the diagnosis.
        typed = [fields[role] for role in ("role", "status") if role in fields]
        known += [i for i in typed if table.folded[i] not in WELL_TYPE_HEADINGS]
    others = [
        i
        for i in other_columns(table, fields, choice)
        if table.headings[i]
        and not is_rna(table.headings[i])
        and not REMARK.fullmatch(table.folded[i])
        and (not format.is_instrument or _is_about_people(table, i))
    ]
    return tuple(sorted(known + others))


def _is_about_people(table: Table, column: int) -> bool:
    """Whether a column that someone added to an export is of a known kind."""
    word = table.folded[column]
    return is_clinical(word) or bool(DESIGN.fullmatch(word)) or word in FIELDS["sample"]


def _no_header(table: Table) -> Unreadable:
    """The refusal of bare rows, with the options that would read them."""
    rows = table.sampled
    columns = range(len(table.headings))
    filled = (table.kinds[rows] != Kind.BLANK).sum(axis=0)
    fitting = [
        i
        for i in columns
        if table.has(i, Kind.FRACTION) and table.could_be_cq(i, EARLIEST_HEADED)
    ]
    crowded = next(
        filter(_SEVERAL_NUMBERS.fullmatch, table.cells[:JUDGED_ROWS].ravel()), ""
    )
    if not fitting and crowded:
        return Unreadable(
            f'{table.grid.name} has several numbers in a cell, as in "{crowded}". Give '
            "each well's Cq a cell of its own, and leave out the SD.",
            "several numbers in a cell",
            doubtful=True,
        )
    if not fitting:
        start = listing(filter(None, table.cells[0]), 6)
        return Unreadable(
            f"Cannot find Cq values in {table.grid.name}. It starts with {start}.",
            "no Cq values",
        )
    cq = [i for i in fitting if filled[i] > max(filled[fitting]) / 2]
    named = [i for i in range(cq[0]) if table.has(i, Kind.TEXT) or i == 0]
    assays = [i for i in named if any(map(is_assay, table.texts(i)))][:1]
    others = [i for i in named if i not in assays]
    unplaced = [i for i in others if not _are_wells(table.texts(i))] or others
    samples = sorted(unplaced, key=lambda i: -len(set(table.texts(i))))[:1]
    remedy = [option("header_row", 0)]
    for keyword, found in {"sample": samples, "assay": assays, "cq": cq}.items():
        if found:
            remedy.append(
                option(f"{keyword}_column", ",".join(map(table.letter, found)))
            )
    return Unreadable(
        f"{table.grid.name} has no column headings. Add them, or name the columns by "
        f"their letters; it may be {' '.join(remedy)}.",
        "no headings",
    )


def _are_wells(texts: list[str]) -> bool:
    return all(map(is_well, texts)) and len(set(texts)) == len(texts)
