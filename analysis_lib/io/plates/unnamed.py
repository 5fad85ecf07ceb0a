"""Tables without a column of sample names: which columns name the samples."""

import numpy as np

from ...errors import listing, option
from .cells import Kind
from .fields import most_rows, other_columns, sample_option
from .headings import (
    COUNTER,
    DESIGN,
    REMARK,
    REPLICATE,
    TECHNICAL,
    meaning,
)
from .plan import Choice, Unreadable
from .tables import Table

MOST_REPLICATES = 6  # more rows of one name than this are not wells of one tube


def sample_columns(
    table: Table, fields: dict[str, int], choice: Choice, rows: np.ndarray
) -> tuple[int, ...]:
    """For a table without a sample column or wells: the columns that name samples.

    It is none if each row is a sample of its own.
    """
    columns = sorted(
        i
        for i in [*other_columns(table, fields, choice), fields.get("label")]
        if i is not None and _could_name(table, i, rows)
    )
    within = [fields[role] for role in ("assay", "plate") if role in fields]
    within += [i for i, word in enumerate(table.folded) if TECHNICAL.fullmatch(word)]
    unclear = [i for i in columns if REPLICATE.fullmatch(table.folded[i])]
    clear = [i for i in columns if i not in unclear]
    has_replicates = choice.shape == "replicates across" or len(within) > len(
        fields.keys() & {"assay", "plate"}
    )
    for column in clear:
        if most_rows(table, rows, [column, *within]) == 1 and _is_id(table, column):
            return (column,)
    if unclear and has_replicates:
        return tuple(columns)
    if clear and most_rows(table, rows, clear + within) == 1:
        return tuple(clear)
    if unclear and clear:
        raise _unclear_replicates(table, clear, columns)
    most = most_rows(table, rows, clear + within)
    is_biological = any(
        table.folded[i].startswith("b") and DESIGN.fullmatch(table.folded[i])
        for i in clear
    )
    if clear and most <= MOST_REPLICATES:
        if is_biological or not all(DESIGN.fullmatch(table.folded[i]) for i in clear):
            return tuple(clear)
    elif "assay" not in fields:
        return ()
    if not clear and len(columns) == 1:
        return tuple(columns)
    raise _no_samples(table, clear, choice)


def _could_name(table: Table, column: int, rows: np.ndarray) -> bool:
    word = table.folded[column]
    if TECHNICAL.fullmatch(word) or REMARK.fullmatch(word):
        return False
    if meaning(table.headings[column]).is_figure and not REPLICATE.fullmatch(word):
        return False
    kinds = table.kinds[rows, column]
    if (kinds == Kind.FRACTION).any() and not DESIGN.fullmatch(word):
        return False
    if COUNTER.fullmatch(word) and not (kinds == Kind.TEXT).any():
        return False
    return len(set(table.cells[rows, column])) > 1 or column == 0


def _is_id(table: Table, column: int) -> bool:
    """Ages may all differ too, but they are numbers, and not in the first column."""
    return column == 0 or table.has(column, Kind.TEXT)


def _unclear_replicates(table: Table, clear: list[int], every: list[int]) -> Unreadable:
    replicate = next(table.title(i) for i in every if i not in clear)
    return Unreadable(
        f"{table.grid.name} has no column of sample names. If {replicate} counts "
        f"biological samples, pass {sample_option(table, every)}; if it counts wells "
        f"of one sample, pass {sample_option(table, clear)}.",
        "no sample names",
        doubtful=True,
    )


def _no_samples(table: Table, columns: list[int], choice: Choice) -> Unreadable:
    remedy = "Add one."
    if len(choice.columns) > 1:
        typed = ",".join(table.typed(column.index) for column in choice.columns)
        remedy = "Add one or, if each column is a sample, pass "
        remedy += f"{option('cq_column', typed)}."
    if columns:
        names = listing(table.title(i) for i in columns)
        remedy = (
            f"If rows with the same {names} are wells of one sample, pass "
            f"{sample_option(table, columns)}; if they are different samples, add one."
        )
    return Unreadable(
        f"{table.grid.name} has no column of sample names. {remedy}",
        "no sample names",
        doubtful=True,
    )
