"""Columns that are Cq because they are headed by an assay or a sample."""

import re
from dataclasses import replace

import numpy as np

from ...core.finding import Finding, FindingKind, Severity
from ...errors import listing, option
from .cells import EARLIEST_HEADED, EARLIEST_UNHEADED, Kind, is_one_of, measured
from .derived import MOST_COMPARED, computed_columns
from .fields import well_type_columns
from .headed import could_be_replicates, not_cq
from .headings import (
    COUNTER,
    REMARK,
    REPLICATE,
    fold,
    is_assay,
    is_clinical,
    is_computed,
    is_rna,
    is_symbol,
    meaning,
)
from .plan import COMPUTED, Choice, CqColumn, Unreadable
from .summaries import MEANS
from .tables import Table, crossing
from .upper import grouped_from_below, named_from_above

# Without the word Cq, a table's median must be later than ΔCq and log values are.
EARLIEST_TABLE = 14.0
LONGEST_TITLE = 4  # words; a longer title tells of the study, and not of the values
OTHER_QUANTITY = "another quantity, by its heading"
OUT_OF_RANGE = "not in the range of Cq"
NOT_AN_ASSAY = "not named like an assay"

_CONTROL_COLUMN = re.compile(
    r"(.+?)[\s_(]+(-\s?rt|rt-|no[\W_]?rt|nrt|ntc)\)?", re.IGNORECASE
)
_LEFT_OUT = "In {file}, not read as Cq: {columns:all}."
NOT_READ = FindingKind("column_not_an_assay", Severity.NOTE, _LEFT_OUT)
MAY_BE_CQ = FindingKind(
    "column_not_an_assay",
    Severity.WARNING,
    _LEFT_OUT + " If {doubtful} should be, list all the Cq columns in {--cq-column}.",
)


def columns_across(table: Table, fields: dict[str, int]) -> Choice:
    """A column per assay or, in a table with a column of assays, per sample."""
    role = "sample" if "assay" in fields and "sample" not in fields else "assay"
    headings = carried_headings(table)
    numeric = [
        i
        for i in range(len(headings))
        if i not in fields.values() and _holds_values(table, i, headings[i])
    ]
    reasons = {i: _why_not(table, i, headings[i], role) for i in numeric}
    fitting = [i for i in numeric if not reasons[i]]
    reasons |= computed_columns(table, fitting, headings, role)
    fitting = [i for i in fitting if not reasons[i]]
    singles = [i for i in fitting if not meaning(headings[i]).is_mean]
    unproven = [i for i in fitting if fold(headings[i]) in MEANS]
    if singles and unproven and role == "sample":
        raise _unclear(table, singles, unproven)
    if singles:
        reasons |= {i: COMPUTED for i in fitting if i not in singles}
    if role == "assay":
        reasons |= _not_assays(table, singles or fitting, headings, fields)
    taken = [i for i in numeric if not reasons[i]]
    _require_cq(table, taken, numeric, headings, reasons, fields)
    names = names_across([headings[i] for i in taken], role)
    columns = [
        named_column(i, role, name) for i, name in zip(taken, names, strict=True)
    ]
    columns = grouped_from_below(table, columns)
    columns, computed = named_from_above(table, fields, _with_types(table, columns))
    if not columns:
        raise Unreadable(not_cq(table, taken), "worked out from Cq")
    kept = {column.index for column in columns}
    left_out = {i: reasons[i] or COMPUTED for i in numeric if i not in kept} | computed
    return Choice(
        tuple(columns),
        f"{role}s across",
        left_out,
        is_means=not singles or any(meaning(t).is_mean for t in _short_titles(table)),
    )


def named_column(index: int, role: str, name: str) -> CqColumn:
    """A column headed "miR-21 -RT" holds the controls of that assay."""
    control = _CONTROL_COLUMN.fullmatch(name) if role == "assay" else None
    if control:
        return CqColumn(index, {"assay": control[1], "role": "NRT"})
    return CqColumn(index, {role: name})


def names_across(headings: list[str], role: str) -> list[str]:
    """Read "miR-21 rep 2" as miR-21, and "miR-21_2" too if there is a "miR-21_1"."""
    if role == "sample":
        suffix = re.compile(r"[ _.(-]+(c[tq][ _]?)?(rep|replicate)[ _]?\d+\)?$", re.I)
        return [suffix.sub("", text) for text in headings]
    names = [meaning(text).name or text for text in headings]
    stems = [re.sub(r"[ _.]+\(?\d\)?$", "", name) for name in names]
    return [
        stem if stems.count(stem) > 1 and not _is_generic(stem) else name
        for name, stem in zip(names, stems, strict=True)
    ]


def left_out_findings(table: Table, left_out: dict[int, str]) -> tuple[Finding, ...]:
    columns = [
        i
        for i in left_out
        if not COUNTER.fullmatch(table.folded[i]) or left_out[i] == NOT_AN_ASSAY
    ]
    if not columns:
        return ()
    doubtful = [
        table.title(i)
        for i in columns
        if left_out[i] == NOT_AN_ASSAY
        and not is_clinical(table.headings[i])
        and table.has(i, Kind.FRACTION)
    ]
    kind = MAY_BE_CQ if doubtful else NOT_READ
    titles = [table.title(i) for i in columns]
    return (kind(file=table.grid.name, columns=titles, doubtful=doubtful),)


def _with_types(table: Table, columns: list[CqColumn]) -> list[CqColumn]:
    """In a multiplex, each assay may have its own column of well types before it."""
    types = well_type_columns(table) if len(table.headings) <= MOST_COMPARED else []
    if len(types) < 2:
        return columns
    return [
        replace(
            column,
            fields={
                "role": max((i for i in types if i < column.index), default=types[0])
            },
        )
        for column in columns
    ]


def _is_generic(stem: str) -> bool:
    """Whether a number after it counts assays, as in "miRNA 2"."""
    words = "mir mirna microrna let assay gene target marker ref reference primer"
    return fold(stem).removeprefix("hsa") in words.split()


def carried_headings(table: Table) -> list[str]:
    """A heading that was merged over its replicates is saved in the first only."""
    headings = list(table.headings)
    places = table.grid.columns
    for i in range(1, len(headings)):
        at = table.columns.start + i
        is_next = places is None or places[at] == places[at - 1] + 1
        if (
            not headings[i]
            and is_next
            and (table.lower_line[i] or _agree(table, i - 1, i))
        ):
            headings[i] = headings[i - 1]
    return headings


def _agree(table: Table, first: int, second: int) -> bool:
    if not all(table.could_be_cq(i, EARLIEST_HEADED) for i in (first, second)):
        return False
    return could_be_replicates(table, first, second)


def _holds_values(table: Table, column: int, heading: str) -> bool:
    kinds = table.kinds[table.sampled, column]
    values = is_one_of(kinds, Kind.WHOLE, Kind.FRACTION, Kind.NONDETECT, Kind.ERROR)
    if values.any() and is_rna(heading):
        return True
    return bool(
        values.any() and (kinds > Kind.TEXT).sum() >= (kinds == Kind.TEXT).sum()
    )


def _why_not(table: Table, column: int, heading: str, role: str) -> str:
    said = meaning(heading)
    lower = meaning(table.lower_line[column])
    if lower.is_computed or lower.is_figure or (lower.is_mean and _has_singles(table)):
        return COMPUTED
    if said.is_computed or (said.is_figure and role == "assay"):
        return COMPUTED if said.is_computed or said.says_cq else OTHER_QUANTITY
    is_ribosomal = re.search(r"(?<![\w.])\d[\d.]*s(?![a-z])", said.name, re.IGNORECASE)
    is_believed = (
        said.says_cq or is_ribosomal or (is_assay(said.name) and role == "assay")
    )
    if not table.could_be_cq(
        column, EARLIEST_HEADED if is_believed else EARLIEST_UNHEADED
    ):
        return OUT_OF_RANGE
    if not heading or (role == "sample" and _is_about_assays(table, column)):
        return NOT_AN_ASSAY
    return ""


def _has_singles(table: Table) -> bool:
    said = [meaning(text) for text in table.lower_line if text]
    return any(not (one.is_mean or one.is_derived) for one in said)


def _is_about_assays(table: Table, column: int) -> bool:
    word = table.folded[column]
    is_whole = not table.has(column, Kind.FRACTION, Kind.NONDETECT)
    is_known = COUNTER.fullmatch(word) or word in {"length", "size", "id", "order"}
    return bool(is_known and is_whole) or word in {"threshold", "cutoff", "lod", "gc"}


def _not_assays(
    table: Table, columns: list[int], headings: list[str], fields: dict[str, int]
) -> dict[int, str]:
    """Of the columns whose values could be Cq, those whose headings do not agree."""
    said = {i: meaning(headings[i]) for i in columns}
    stems = dict(
        zip(columns, names_across([headings[i] for i in columns], "assay"), strict=True)
    )
    marked = [i for i in columns if said[i].says_cq or said[i].is_replicate]
    certain = [i for i in columns if i in marked or is_assay(stems[i])]
    has_fractions = any(table.has(i, Kind.FRACTION) for i in columns)
    # Whole numbers beside fractions are a code or a count.
    precise = {stems[i] for i in columns if table.has(i, Kind.FRACTION, Kind.NONDETECT)}
    symbols = [
        i
        for i in columns
        if i not in certain
        and is_symbol(stems[i])
        and (stems[i] in precise or not has_fractions)
    ]
    # Beside miRNAs, or columns that say Ct, a short name may be a blood test's.
    is_other_kind = any(is_rna(stems[i]) or said[i].says_cq for i in certain)
    has_samples = "sample" in fields or any(map(REPLICATE.fullmatch, table.folded))
    is_alone = not certain and not (has_samples and len(symbols) > 1)
    if not certain and len(symbols) * len(table.sampled) < 2:
        symbols = []  # one number under one word is a setting
    if symbols and (is_other_kind or (is_alone and not _says_cq(table))):
        raise _unclear(table, certain, symbols)
    return {i: NOT_AN_ASSAY for i in columns if i not in certain + symbols}


def _unclear(table: Table, certain: list[int], symbols: list[int]) -> Unreadable:
    def choosing(columns: list[int]) -> str:
        typed = dict.fromkeys(map(table.typed, sorted(columns)))
        return option("cq_column", ",".join(typed))

    otherwise = f"; if not, pass {choosing(certain)}" if certain else ""
    return Unreadable(
        f"{table.grid.name}: {listing(map(table.title, symbols))} could be Cq values, "
        f"or something else. If they are Cq, pass {choosing(certain + symbols)}"
        f"{otherwise}.",
        "not named like assays",
        doubtful=bool(certain),
    )


def _short_titles(table: Table) -> list[str]:
    nearest = [
        " ".join(line).strip() for line in table.titles[:1] if sum(map(bool, line)) == 1
    ]
    titles = [table.grid.sheet, *nearest]
    return [title for title in titles if 0 < len(title.split()) <= LONGEST_TITLE]


def _says_cq(table: Table) -> bool:
    return any(meaning(title).says_cq for title in _short_titles(table))


def _require_cq(
    table: Table,
    taken: list[int],
    numeric: list[int],
    headings: list[str],
    reasons: dict[int, str],
    fields: dict[str, int],
) -> None:
    """The table as a whole must be one of Cq values."""
    is_keyed = "assay" in fields and "sample" not in fields
    named = [
        i
        for i in numeric
        if (is_keyed and headings[i]) or is_assay(meaning(headings[i]).name)
    ]
    if not taken and not named:
        raise no_cq_column(table)
    values = (
        measured(table.numbers[crossing(table.sampled, taken)])
        if taken
        else np.array([])
    )
    says_cq = _says_cq(table) or any(meaning(headings[i]).says_cq for i in taken)
    is_early = len(values) and np.median(values) < EARLIEST_TABLE and not says_cq
    has_rna = any(is_rna(meaning(headings[i]).name) for i in taken)
    alike = (
        named
        if has_rna
        else [i for i in numeric if i in named or is_symbol(headings[i])]
    )
    outside = [
        i for i in alike if reasons[i] == OUT_OF_RANGE and table.has(i, Kind.FRACTION)
    ]
    is_minority = len(outside) > len(taken) and not says_cq
    is_titled = any(map(is_computed, _short_titles(table)))
    if not taken or is_early or is_minority or (is_titled and not says_cq):
        why = "worked out from Cq" if is_titled else OUT_OF_RANGE
        raise Unreadable(not_cq(table, named or taken), why)
    if is_keyed and not _heads_samples(table, taken, fields):
        raise no_cq_column(table)
    if {"sample", "assay"} <= fields.keys():
        raise no_cq_column(table)


def _heads_samples(table: Table, columns: list[int], fields: dict[str, int]) -> bool:
    """Whether the headings name samples, and not some other column does."""
    rows = table.cells[table.sampled]
    assays = rows[:, fields["assay"]]
    others = [
        i
        for i in range(len(table.headings))
        if i not in columns and i not in fields.values() and table.has(i, Kind.TEXT)
    ]
    if len(columns) == 1:
        return not others and any(map(str.isdigit, table.headings[columns[0]]))
    return not any(
        len(set(zip(assays, rows[:, i], strict=True))) > len(set(assays))
        for i in others
        if not (REMARK.fullmatch(table.folded[i]) or REPLICATE.match(table.folded[i]))
    )


def no_cq_column(table: Table) -> Unreadable:
    """The refusal of a table in which nothing says Cq, with a likely remedy."""
    fitting = [
        i
        for i in range(len(table.headings))
        if table.has(i, Kind.FRACTION) and table.could_be_cq(i, EARLIEST_UNHEADED)
    ]
    typed = ",".join(dict.fromkeys(map(table.typed, fitting))) or None
    return Unreadable(
        f"Cannot find Cq values in {table.grid.name}. Its columns are "
        f"{listing(filter(None, table.headings))}. Name them, as in "
        f"{option('cq_column', typed)}, and if need be {option('sample_column')} and "
        f"{option('assay_column')}.",
        "no Cq values",
    )
