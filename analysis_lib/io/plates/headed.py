"""Columns that are Cq because their heading says Cq, and their values agree."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...core.numbers import CQ_FILLERS
from ...errors import listing, option
from .cells import EARLIEST_HEADED, EARLIEST_UNHEADED, Kind, measured
from .formats import Format
from .headings import (
    CYCLE,
    FIELDS,
    WEAK_CQ,
    fold,
    is_assay,
    is_clinical,
    is_symbol,
    meaning,
)
from .plan import Choice, CqColumn, Unreadable
from .tables import Table, crossing
from .upper import named_from_above

# Replicates differ by tenths of a cycle. Columns this far apart are two assays.
REPLICATES_APART = 2.0
SAMPLES_APART = 0.7  # this far apart, they are more likely two samples
FEWEST_PAIRS = 3
JUDGED_CYCLES = 100  # rows; a longer table of cycles is no list of patients
_REFERENCE = re.compile(r"(ref|reference|hk|housekeeping|normali[sz]er|control)\w*")


def refuse_curves(table: Table) -> None:
    """Fluorescence at each cycle has a column that counts 1, 2, 3, ..."""
    if any(meaning(text).says_cq and not meaning(text).name for text in table.headings):
        return
    for column, word in enumerate(table.folded):
        values = table.numbers[:JUDGED_CYCLES, column]
        values = values[~np.isnan(values)]
        counts_up = len(values) > 0 and values[0] <= 1 and (values % 1 == 0).all()
        if (
            word in CYCLE
            and (counts_up or word == "temperature")
            and _has_signal(table)
        ):
            raise Unreadable(
                f"{table.grid.name} holds curves, not Cq values. Analyse the run in "
                "the instrument's software, and export its Results.",
                "curves",
            )


def _has_signal(table: Table) -> bool:
    """A clinical table may count cycles too, but then its other columns are assays."""
    return len(table.lines) > JUDGED_CYCLES or not any(
        map(is_assay, set(table.headings) - {"Target"})
    )


def headed_columns(
    table: Table, format: Format, fields: dict[str, int]
) -> Choice | None:
    """The columns headed Cq, Ct 2 or Ct Mean, or None if there is none."""
    free = [i for i in range(len(table.headings)) if i not in fields.values()]
    plain = [i for i in free if meaning(table.headings[i]).is_plain_cq]
    if "assay" in fields and not format.is_instrument:
        plain = sorted([*plain, *(i for i in free if _is_of_target(table.headings[i]))])
    singles = [i for i in plain if not meaning(table.headings[i]).is_mean]
    if format.is_instrument:
        own = [i for i in free if table.folded[i] in format.words("cq")]
        singles = own or [i for i in singles if meaning(table.headings[i]).says_cq][:1]
    means = [i for i in plain if meaning(table.headings[i]).is_mean]
    weak = [i for i in free if table.folded[i] in WEAK_CQ]
    if not plain and {"sample", "assay"} <= fields.keys():
        singles = singles or weak[:1]
    if not singles + means or _are_samples(table, fields, plain, free):
        return None
    is_filled = any(table.texts(i) for i in singles)
    is_means = (
        bool(means) and not is_filled and (not singles or bool(table.texts(means[0])))
    )
    found = means if is_means else singles
    columns = [i for i in found if table.could_be_cq(i, EARLIEST_HEADED)]
    if not columns and not any(meaning(table.headings[i]).says_cq for i in found):
        return None
    left_out = {i: "not in the range of Cq" for i in found if i not in columns}
    columns = columns or _at_least_mistyped(table, found)
    named, computed = named_from_above(
        table, fields, with_own_fields(table, fields, columns)
    )
    if not named:
        raise Unreadable(not_cq(table, found), "worked out from Cq")
    if is_means and len(named) > 1 and not any(c.names or c.fields for c in named):
        named = named[:1]
    _require_replicates(table, named)
    shape = "a row per well" if len(named) == 1 else "replicates across"
    if not format.is_instrument and "assay" in fields:
        named += _references(table, free, is_means)
    return Choice(tuple(named), shape, left_out | computed, is_means)


def _is_of_target(heading: str) -> bool:
    """Beside a column of assays, "Ct target" says no more than Ct."""
    said = meaning(heading)
    return said.says_cq and fold(said.name) in (*FIELDS["assay"], "goi", "sample")


def not_cq(table: Table, columns: list[int]) -> str:
    values = measured(table.numbers[crossing(table.sampled, columns)])
    seen = f" (from {values.min():.3g} to {values.max():.3g})" if len(values) else ""
    typed = ",".join(dict.fromkeys(map(table.typed, columns)))
    return (
        f"{table.grid.name}: the values under {listing(map(table.title, columns), 4)}"
        f"{seen} are not Cq values; they may be fold changes or ΔCq. Give the raw Cq "
        f"values or, if these are they, pass {option('cq_column', typed)}."
    )


def _at_least_mistyped(table: Table, found: list[int]) -> list[int]:
    """A short column is read, so that the message can name the cell at fault."""
    column = found[0]
    if len(table.texts(column)) < FEWEST_PAIRS or not table.has(column, Kind.FRACTION):
        values = measured(table.numbers[table.sampled, column])
        if not len(values) or values.max() >= EARLIEST_HEADED:
            return [column]
    raise Unreadable(not_cq(table, found), "not in the range of Cq")


def _are_samples(
    table: Table, fields: dict[str, int], plain: list[int], free: list[int]
) -> bool:
    """Whether CT1, CP2 and R3 are samples, in a table with only assays to its left."""
    if "assay" not in fields or fields.keys() & {"sample", "well", "label"}:
        return False
    if any(table.has(i, Kind.TEXT) for i in free):
        return False
    columns = [
        i
        for i in free
        if table.has(i, Kind.FRACTION) and table.could_be_cq(i, EARLIEST_UNHEADED)
    ]
    said = {i: meaning(table.headings[i]) for i in columns}
    others = [
        i
        for i in columns
        if i not in plain
        and said[i].name
        and not (
            said[i].is_derived or is_assay(said[i].name) or is_clinical(said[i].name)
        )
    ]
    numbered = [i for i in columns if table.folded[i][-1:].isdigit()]
    if others or len(numbered) < 2:
        return bool(others)
    stems = {table.folded[i].rstrip("0123456789") for i in numbered}
    apart = [_apart(table, *pair) for pair in pairwise(numbered)]
    return len(stems) > 1 or any(cycles > SAMPLES_APART for cycles in apart)


def _apart(table: Table, first: int, second: int, fewest: int = 1) -> float:
    """The usual difference between two columns, or 0 if too few rows show it."""
    pairs = table.numbers[crossing(table.sampled, [first, second])]
    pairs = pairs[~(np.isin(pairs, CQ_FILLERS) | np.isnan(pairs)).any(axis=1)]
    if len(pairs) < fewest:
        return 0.0
    return float(np.median(np.abs(pairs[:, 0] - pairs[:, 1])))


def could_be_replicates(table: Table, first: int, second: int) -> bool:
    return _apart(table, first, second) <= REPLICATES_APART


def with_own_fields(
    table: Table, fields: dict[str, int], columns: list[int]
) -> list[CqColumn]:
    """Give each Cq column the assay and well columns between it and the one before."""
    found = [CqColumn(columns[0])]
    for before, column in zip(columns, columns[1:], strict=False):
        own = dict(found[-1].fields)
        for i in range(before + 1, column):
            word = table.folded[i].rstrip("0123456789")
            if word in FIELDS["well"]:
                own["well"] = i
            elif table.has(i, Kind.TEXT) and (
                word in FIELDS["assay"]
                or _REFERENCE.fullmatch(word)
                or any(map(is_assay, table.texts(i)[:1]))
            ):
                own["assay"] = i
        found.append(CqColumn(column, fields=own))
    if "assay" not in fields and any("assay" in column.fields for column in found):
        texts = [i for i in range(columns[0]) if table.has(i, Kind.TEXT)]
        free = [i for i in texts if i not in fields.values()]
        if free:
            found[0] = replace(found[0], fields={"assay": free[-1]})
    return found


def _references(table: Table, free: list[int], is_means: bool) -> list[CqColumn]:
    """Beside the target's Cq there may be a column such as "Ct U6"."""
    found = []
    for column in free:
        said = meaning(table.headings[column])
        is_named = is_assay(said.name) or (said.says_cq and is_symbol(said.name))
        is_named &= not (said.is_derived or _is_of_target(table.headings[column]))
        is_measured = table.has(column, Kind.FRACTION) and said.is_mean == is_means
        if is_named and is_measured and table.could_be_cq(column, EARLIEST_HEADED):
            naming = [
                i
                for i in free
                if table.has(i, Kind.TEXT) and _REFERENCE.fullmatch(table.folded[i])
            ]
            if naming and _REFERENCE.fullmatch(fold(said.name)):
                found.append(CqColumn(column, fields={"assay": naming[0]}))
            else:
                found.append(CqColumn(column, {"assay": said.name}))
    return found


def _require_replicates(table: Table, columns: list[CqColumn]) -> None:
    """Columns that nothing tells apart must agree as replicates do."""
    for first, second in zip(columns, columns[1:], strict=False):
        if replace(first, index=second.index) != second:
            continue
        apart = _apart(table, first.index, second.index, FEWEST_PAIRS)
        if apart > REPLICATES_APART:
            typed = ",".join(dict.fromkeys(table.typed(c.index) for c in columns))
            raise Unreadable(
                f"{table.grid.name}: columns {table.letter(first.index)} and "
                f"{table.letter(second.index)} are headed as replicates, but differ by "
                f"{apart:.1f} cycles. Head each with its assay's name or, if they are "
                f"replicates, pass {option('cq_column', typed)}.",
                "replicates that disagree",
                doubtful=True,
            )
