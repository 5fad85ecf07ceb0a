"""Which rows of a table hold wells, and which are notes, units or means."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.finding import Finding, FindingKind, Severity
from ...core.numbers import CQ_FILLERS
from ...core.sheet import MOST_LABELS
from ...core.text import each
from ...errors import option
from ..layout import Ignored, where
from .cells import EARLIEST_HEADED, EARLIEST_UNHEADED, LATEST_CQ, Kind, measured, shape
from .headings import fold, is_computed, is_well
from .plan import Choice, Unreadable
from .summaries import (
    EXTREMES,
    MEANS,
    OTHER_FIGURES,
    STATISTICS,
    is_note_name,
    is_phrase,
    is_setting,
    is_summary_name,
    summarises,
)
from .tables import Table

MOST_SHAPES = 2000  # distinct names, from which the usual shapes of a name are learned
MOST_CHECKED = 5  # rows of one name, whose sums are worked out again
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
    has_value = (kinds > Kind.TEXT).any(axis=1)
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
        is_named = (table.kinds[np.ix_(unplaced, keys)] != Kind.BLANK).all(axis=1)
        well = table.cells[unplaced, fields["well"]]
        kept[unplaced] = is_named & bool(keys) & ~each(well, is_summary_name, bool)
        others = others[table.kinds[others, fields["well"]] == Kind.BLANK]
    kept[others] = _look_like_data(table, others, keys, cq, has_value)
    kept &= ~_is_header_again(table, [*keys, cq[0]])
    notes = _summaries(table, kept & ~on_plate, keys, cq, fields, samples)
    notes |= _odd_rows(table, kept & ~on_plate & ~notes, keys, cq, samples)
    kept &= ~notes
    _require_whole_rows(table, np.flatnonzero(kept), cq)
    return Rows(
        np.flatnonzero(kept), _ignored(table, kept), _findings(table, notes, keys)
    )


def _are_wells(table: Table, column: int) -> np.ndarray:
    """Among A1, A2, ..., a bare number is part of a note."""
    is_numbered = table.kinds[:, column] == Kind.WHOLE
    found = each(table.cells[:, column], is_well, bool)
    return found if 2 * is_numbered.sum() > found.sum() else found & ~is_numbered


def _is_header_again(table: Table, columns: list[int]) -> np.ndarray:
    same = np.zeros(len(table.lines), bool)
    if table.header is not None:
        header = table.grid.cells[table.header, table.columns]
        rows = np.flatnonzero(~table.page.has_fraction[table.rows])
        same[rows] = (table.cells[np.ix_(rows, columns)] == header[columns]).all(axis=1)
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
    has_name = (table.kinds[np.ix_(rows, keys)] != Kind.BLANK).all(axis=1)
    has_text = (table.kinds[np.ix_(rows, cq)] == Kind.TEXT).any(axis=1)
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


def _summaries(
    table: Table,
    rows: np.ndarray,
    keys: list[int],
    cq: list[int],
    fields: dict[str, int],
    samples: set[str],
) -> np.ndarray:
    """Rows that are named like a statistic, and whose values bear that out."""
    found = np.zeros(len(rows), bool)
    for key in keys:
        names = table.cells[:, key]
        suspect = rows & each(names, _may_be_summary, bool)
        has_means = any(fold(name) in MEANS for name in pd.unique(names[suspect]))
        for name in pd.unique(names[suspect]):
            own = np.flatnonzero(suspect & (names == name))
            # Max is a name too, and nobody gives the extremes without the mean.
            is_name = name.casefold() in samples or (
                fold(name) in EXTREMES and not has_means
            )
            if not is_name and _is_summary(table, own, rows & ~found, cq, fields, key):
                found[own] = True
    return found


def _may_be_summary(name: str) -> bool:
    return is_note_name(name) or (not name[-1:].isdigit() and is_computed(name))


def _is_summary(
    table: Table,
    own: np.ndarray,
    data: np.ndarray,
    cq: list[int],
    fields: dict[str, int],
    key: int,
) -> bool:
    """Whether the rows of one name are summaries of the ``data`` above them."""
    name = table.cells[own[0], key]
    word = fold(name)
    values = measured(table.numbers[np.ix_(own, cq)])
    if is_phrase(name) or is_setting(name):
        return True
    if not len(values) or not _in_range(np.median(values)):
        return bool(len(values))
    if word not in STATISTICS:
        is_count = word in OTHER_FIGURES and (values % 1 == 0).all()
        return bool(
            is_count or (is_computed(name) and np.median(values) < EARLIEST_UNHEADED)
        )
    if (np.diff(own) == 1).any() and _has_replicates(table, own, fields):
        return False
    data = data.copy()
    data[own] = False
    if all(_adds_up(table, row, data, cq, fields, key) for row in own[:MOST_CHECKED]):
        return True
    if word in MEANS:
        raise Unreadable(
            f'{table.grid.name}, line {table.lines[own[0]]} is named "{name}", but is not '
            f"that of the rows above it. If it is a sample, pass "
            f"{option('as_samples', name)}; if not, delete the line.",
            "means that do not add up",
            doubtful=True,
        )
    return False


def _adds_up(
    table: Table,
    row: int,
    data: np.ndarray,
    cq: list[int],
    fields: dict[str, int],
    key: int,
) -> bool:
    """Whether a row is its statistic of the rows above of its assay, or of a class."""
    cells = table.cells
    above = np.flatnonzero(data[:row])
    for other in {fields.get("sample"), fields.get("assay")} - {key, None}:
        if cells[row, other] and (cells[above, other] == cells[row, other]).any():
            above = above[cells[above, other] == cells[row, other]]
    groups = [above]
    if "label" in fields:
        labels = cells[above, fields["label"]]
        groups += [above[labels == label] for label in pd.unique(labels)[:MOST_LABELS]]
    numbers = table.numbers[:, cq]
    word = fold(cells[row, key])
    return any(summarises(numbers[row], numbers[rows], word) for rows in groups)


def _has_replicates(table: Table, rows: np.ndarray, fields: dict[str, int]) -> bool:
    columns = [fields[role] for role in ("sample", "assay", "label") if role in fields]
    names = table.cells[np.ix_(rows, np.array(columns, int))]
    return len(set(map(tuple, names))) < len(rows)


def _in_range(values: np.ndarray | float) -> np.ndarray:
    return np.asarray((values >= EARLIEST_HEADED) & (values <= LATEST_CQ))


def _odd_rows(
    table: Table, rows: np.ndarray, keys: list[int], cq: list[int], samples: set[str]
) -> np.ndarray:
    """Lines such as "Threshold, 0.2": neither the name nor the numbers fit the rest."""
    odd = np.zeros(len(rows), bool)
    numbers = table.numbers[:, cq]
    kinds = table.kinds[:, cq]
    is_proper = rows & ((kinds == Kind.FRACTION) & _in_range(numbers)).any(axis=1)
    if not keys or not is_proper.any():
        return odd
    has_number = ~np.isnan(numbers).all(axis=1)
    has_nondetect = (kinds == Kind.NONDETECT) | np.isin(numbers, CQ_FILLERS)
    suspects = np.flatnonzero(
        rows & ~is_proper & has_number & ~has_nondetect.any(axis=1)
    )
    proper = np.flatnonzero(is_proper)
    outside = suspects[(suspects < proper[0]) | (suspects > proper[-1])]
    is_cq = _in_range(numbers[suspects]).any(axis=1)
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
        is_cq_row = _in_range(numbers[row][~np.isnan(numbers[row])]).all()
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
