"""Which rows of a table hold wells, and which are notes, units or means."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.finding import Finding, FindingKind, Severity
from ...core.numbers import CQ_FILLERS
from ...core.text import each
from ..layout import Ignored, where
from .cells import (
    LATEST_MEDIAN,
    Kind,
    in_range,
    is_one_of,
    shape,
)
from .headings import fold, is_clinical, is_rna, is_well
from .plan import Choice, Unreadable
from .summaries import (
    OTHER_FIGURES,
    is_setting,
    is_summary_name,
)
from .tables import Table, crossing
from .totals import summary_rows, unnamed_means

MOST_SHAPES = 2000  # distinct names, from which the usual shapes of a name are learned
ROWS_LEFT_OUT = FindingKind(
    "row_not_a_sample",
    Severity.NOTE,
    "In {file}, rows named {names:all} are summaries or notes, and are left out. If "
    "one is a sample, name it in {--as-samples}.",
)


@dataclass(frozen=True)
class Rows:
    kept: np.ndarray
    ignored: tuple[Ignored, ...]
    findings: tuple[Finding, ...]


def data_rows(
    table: Table, fields: dict[str, int], choice: Choice, samples: set[str]
) -> Rows:
    """``samples`` are names, in lower case, that the user says are samples."""
    cq = [column.index for column in choice.columns]
    kinds = table.kinds[:, cq]
    has_value = np.array((kinds > Kind.TEXT).any(axis=1))
    keys = [fields[role] for role in ("sample", "assay") if role in fields]
    keys = keys or [i for i in (0,) if i not in cq and "well" not in fields]
    on_plate = np.zeros(len(kinds), bool)
    if "well" in fields:
        on_plate = _are_wells(table, fields["well"])
    kept = on_plate | has_value
    others = np.flatnonzero(~kept)
    if "well" in fields:
        # Without a well, a row needs its names: a line of means has none.
        unplaced = np.flatnonzero(has_value & ~on_plate)
        is_named = (table.kinds[crossing(unplaced, keys)] != Kind.BLANK).all(axis=1)
        well = table.cells[unplaced, fields["well"]]
        kept[unplaced] = is_named & bool(keys) & ~each(well, is_summary_name, bool)
        others = others[table.kinds[others, fields["well"]] == Kind.BLANK]
    kept[others] = _look_like_data(table, others, keys, cq, has_value)
    kept &= on_plate | ~_are_units(table, keys, cq)
    kept &= ~_is_header_again(table, [*keys, cq[0]])
    notes = summary_rows(table, kept, on_plate, keys, cq, fields, samples)
    notes |= _odd_rows(table, kept & ~on_plate & ~notes, keys, cq, samples)
    kept &= ~notes
    if "well" not in fields:
        kept &= ~unnamed_means(table, kept, keys, cq)
    if any("sample" in column.names for column in choice.columns):
        notes |= _clinical_rows(table, kept, fields["assay"])
        kept &= ~notes
    _require_whole_rows(table, np.flatnonzero(kept), cq)
    return Rows(
        np.flatnonzero(kept), _ignored(table, kept), _findings(table, notes, keys)
    )


def _clinical_rows(table: Table, rows: np.ndarray, key: int) -> np.ndarray:
    """Among rows of miRNAs, BMI is no assay."""
    names = table.cells[:, key]
    if not any(map(is_rna, table.texts(key))):
        return np.zeros(len(rows), bool)
    return rows & each(names, is_clinical, bool)


def _are_wells(table: Table, column: int) -> np.ndarray:
    """Among A1, A2, ..., a bare number is part of a note."""
    is_numbered = table.kinds[:, column] == Kind.WHOLE
    found = each(table.cells[:, column], is_well, bool)
    return found if 2 * is_numbered.sum() > found.sum() else found & ~is_numbered


def _are_units(table: Table, keys: list[int], cq: list[int]) -> np.ndarray:
    """The line under the header, if it has neither a name nor a result."""
    units = np.zeros(len(table.lines), bool)
    kinds = table.kinds[:1]
    has_name = ~is_one_of(kinds[:, keys], Kind.BLANK, Kind.MISSING)
    has_result = is_one_of(kinds[:, cq], Kind.WHOLE, Kind.FRACTION, Kind.NONDETECT)
    units[:1] = bool(keys) and not (has_name.any() or has_result.any())
    return units


def _is_header_again(table: Table, columns: list[int]) -> np.ndarray:
    same = np.zeros(len(table.lines), bool)
    if table.header is not None:
        header = table.grid.cells[table.header, table.columns]
        rows = np.flatnonzero(~table.page.has_fraction[table.rows])
        same[rows] = (table.cells[crossing(rows, columns)] == header[columns]).all(
            axis=1
        )
    return same


def _look_like_data(
    table: Table,
    rows: np.ndarray,
    keys: list[int],
    cq: list[int],
    has_value: np.ndarray,
) -> np.ndarray:
    """Of rows without a value, those named as the rows with one are."""
    if not len(rows):
        return np.zeros(0, bool)
    cells = table.cells
    filled = (table.kinds[rows] != Kind.BLANK).sum(axis=1)
    if not has_value.any():
        return filled > 1
    is_named = np.zeros(len(rows), bool)
    for key in keys:
        shapes = set(map(shape, pd.unique(cells[has_value, key])[:MOST_SHAPES])) - {""}
        is_named |= each(cells[rows, key], lambda name: shape(name) in shapes, bool)  # noqa: B023
    valued = np.flatnonzero(has_value)
    is_inside = (rows > valued[0]) & (rows < valued[-1])
    has_name = (table.kinds[crossing(rows, keys)] != Kind.BLANK).all(axis=1)
    has_text = (table.kinds[crossing(rows, cq)] == Kind.TEXT).any(axis=1)
    # A name typed once for several rows leaves the others without one.
    is_entry = (has_name | (has_text & (filled == 1) & (cq[0] > 0))) & is_inside
    first = cells[rows, (table.kinds[rows] != Kind.BLANK).argmax(axis=1)]
    is_comment = each(first, _starts_note, bool)
    is_whole = filled >= len(keys)
    is_typo = each(cells[rows, cq[0]], _is_mistyped_number, bool)
    return ((is_named & is_whole) | (is_entry & (filled > 1)) | is_typo) & ~is_comment


def _starts_note(text: str) -> bool:
    return text.startswith("#") or is_setting(text) or fold(text) in OTHER_FIGURES


def _is_mistyped_number(text: str) -> bool:
    digits = sum(map(str.isdigit, text))
    return text[:1].isdigit() and len(text) <= 8 and digits >= len(text) / 2


def _odd_rows(
    table: Table, rows: np.ndarray, keys: list[int], cq: list[int], samples: set[str]
) -> np.ndarray:
    """Lines such as "Threshold, 0.2": neither the name nor the numbers fit the rest."""
    odd = np.zeros(len(rows), bool)
    numbers = table.numbers[:, cq]
    kinds = table.kinds[:, cq]
    is_proper = rows & ((kinds == Kind.FRACTION) & in_range(numbers)).any(axis=1)
    if not keys or not is_proper.any():
        return odd
    has_number = ~np.isnan(numbers).all(axis=1)
    has_nondetect = (kinds == Kind.NONDETECT) | np.isin(numbers, CQ_FILLERS)
    suspects = np.flatnonzero(
        rows & ~is_proper & has_number & ~has_nondetect.any(axis=1)
    )
    proper = np.flatnonzero(is_proper)
    outside = suspects[(suspects < proper[0]) | (suspects > proper[-1])]
    is_cq = in_range(numbers[suspects]).any(axis=1)
    suspects = np.union1d(outside, suspects[~is_cq])
    if not len(suspects):
        return odd
    shapes = [
        set(map(shape, pd.unique(table.cells[is_proper, key])[:MOST_SHAPES]))
        for key in keys
    ]
    for row in suspects.tolist():
        names = table.cells[row, keys]
        is_usual = any(
            (name and shape(name) in usual) or name.casefold() in samples
            for name, usual in zip(names, shapes, strict=True)
        )
        is_full = (kinds[row] != Kind.BLANK).all() and all(names)
        values = numbers[row][~np.isnan(numbers[row])]
        is_cq_row = in_range(values).all() and values.min() <= LATEST_MEDIAN
        is_unnamed_well = is_cq_row and not any(names) and row > proper[0]
        between = range(min(row, proper[-1]) + 1, row + 1)
        is_attached = not any(
            table.page.follows_gap(table.rows.start + i) for i in between
        )
        odd[row] = not (
            is_usual
            or is_unnamed_well
            or (is_cq_row and (is_full and (len(cq) > 1 or is_attached)))
        )
    return odd


def _require_whole_rows(table: Table, rows: np.ndarray, cq: list[int]) -> None:
    """Between commas, an unquoted 24,5 becomes two cells and overruns the header."""
    headed = [i for i, text in enumerate(table.headings) if text]
    width = headed[-1] + 1 if headed else 0
    if table.grid.sheet or not cq[0] < width < len(table.headings):
        return
    kinds = table.kinds[rows]
    is_split = (kinds[:, cq[0] : cq[0] + 2] == Kind.WHOLE).all(axis=1)
    overruns = is_split & (kinds[:, width] != Kind.BLANK)
    if overruns.any() and not (kinds[:, cq] == Kind.FRACTION).mean() > 0.5:
        raise Unreadable(
            f"{table.grid.name}, line {table.lines[rows[overruns.argmax()]]} has more "
            "cells than its header, as when decimal commas meet comma separators. Save "
            "it with semicolons, or with decimal points.",
            "more cells than headings",
            doubtful=True,
        )


def _ignored(table: Table, kept: np.ndarray) -> tuple[Ignored, ...]:
    """Each run of rows that hold a number and were not read."""
    rows = np.flatnonzero(~kept)
    rows = rows[~np.isnan(table.numbers[rows]).all(axis=1)]
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []
    spans = [(int(table.lines[run[0]]), int(table.lines[run[-1]])) for run in runs]
    return tuple(Ignored(where(table.grid.sheet, span), "not wells") for span in spans)


def _findings(table: Table, notes: np.ndarray, keys: list[int]) -> tuple[Finding, ...]:
    names = [next(filter(None, cells), "") for cells in table.cells[notes][:, keys]]
    names = list(filter(None, dict.fromkeys(names)))
    return (ROWS_LEFT_OUT(file=table.grid.name, names=names),) if names else ()
