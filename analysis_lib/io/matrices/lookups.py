"""Questions about a table that both ways up, and every format, need answered."""

from collections.abc import Iterable

import numpy as np

from ...core.names import matching
from ...core.numbers import is_number
from ...core.text import heading, split_names
from ...errors import listing, require, suggestion
from ..layout import Ignored, where
from . import headings
from .plan import Request
from .scales import Remark
from .table import Table, is_text_row

EDGE_ROWS = 20  # rows that describe the samples are typed at the top or the bottom


def column_named(table: Table, name: str) -> int:
    """The position of a column, by its heading in any letter case."""
    folded = list(map(heading, table.header))
    require(
        heading(name) in folded,
        f'{table.name} has no column "{name}".{suggestion(name, table.header)} '
        f"It has {listing(filter(None, table.header))}.",
    )
    return folded.index(heading(name))


def is_row_numbers(table: Table, column: int) -> bool:
    cells = table.text(column)
    is_counting = all(cell.isdecimal() for cell in cells) and len(set(cells)) > 1
    return is_counting and heading(table.header[column]) in ("", "#", "no", "x", "row")


def is_all_text(table: Table, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    is_text = wanted & ~table.holds_values[columns]
    is_text[is_text] = [is_text_row(table.body[:, each]) for each in columns[is_text]]
    return is_text


def among(
    names: np.ndarray, patterns: str | Iterable[str] | None, file: str
) -> np.ndarray:
    found = set(matching(split_names(patterns), filter(None, names), file))
    return np.array([name in found for name in names], bool)


def unexpected(names: np.ndarray, request: Request) -> tuple[str, ...]:
    """Of the numbers that are not features, those that nobody said were not."""
    return tuple(
        name
        for name in names
        if heading(name) not in request.described and not headings.is_label(name)
    )


def remarks_on(table: Table, key: int, titles: np.ndarray) -> tuple[Remark, ...]:
    """The words in and around a table that may say what its numbers are."""
    remarks = [Remark("its name", table.name), Remark("its corner", table.header[key])]
    words = [cell for cell in table.above[:, :3].ravel() if not is_number(cell)]
    remarks += [Remark("its title", cell) for cell in words]
    remarks += [Remark("its units", cell) for cell in table.body[0, -1:]]
    return (*remarks, *(Remark("its heading", title) for title in titles[:1]))


def ignored_columns(table: Table, columns: np.ndarray, why: str) -> tuple[Ignored, ...]:
    if not len(columns):
        return ()
    titles = [table.header[column] or f"no. {column + 1}" for column in columns]
    noun = "column" if len(titles) == 1 else "columns"
    return (Ignored(where(table.sheet, None, f"{noun} {listing(titles)}"), why),)


def ignored_rows(table: Table, unwanted: np.ndarray, why: str) -> tuple[Ignored, ...]:
    if not unwanted.any():
        return ()
    noun = "line" if unwanted.sum() == 1 else "lines"
    lines = f"{noun} {listing(table.lines[unwanted])}"
    return (Ignored(where(table.sheet, None, lines), why),)
