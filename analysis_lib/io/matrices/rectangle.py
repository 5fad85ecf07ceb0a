"""Finding the largest rectangle of plain numbers in the lines of a wide text table."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...core.numbers import is_value
from ...core.text import each
from ..delimited import Lines

FEWEST_COLUMNS = 61  # a row per well never needs so many, and is read from its text
PROBED_BYTES = 2000
PROBED_LINES = 7  # these show which columns hold numbers
SHOWN = 2  # the first rows and columns of numbers may be names, so they stay text too
_GAPS = ("NA", "NaN", "nan")  # as R, MATLAB and NumPy write them
_PLAIN = r"0-9eE+\-NAan"  # numbers and gaps, but for the decimal mark


@dataclass(frozen=True)
class Rectangle:
    """``rows`` and ``columns`` are its place in the file, from 0.

    For each row, ``typed`` has the numbers with their separators, and ``rests`` the
    line without all but the first few of them. ``gap`` spells a missing value.
    """

    rows: range
    columns: range
    typed: list[str]
    rests: list[str]
    separator: str
    decimal: str
    gap: str


class _Cut(NamedTuple):
    numbers: str
    rest: str


def has_long_lines(data: bytes) -> bool:
    """Whether a file may be wide enough, by some lines in its middle."""
    middle = data[len(data) // 2 : len(data) // 2 + PROBED_BYTES]
    return max(map(len, middle.splitlines()), default=0) >= 2 * FEWEST_COLUMNS


def find_rectangle(lines: Lines, first_row: int) -> Rectangle | None:
    """None if the table is narrow, or if a line of it may not be one row."""
    if lines.width < FEWEST_COLUMNS:
        return None
    if any(text.count('"') % 2 for text in lines.texts if '"' in text):
        return None
    columns, decimal = _columns(lines)
    if len(columns) < FEWEST_COLUMNS:
        return None
    cuts = _cuts(lines, columns, decimal)
    is_plain = np.array([cut is not None for cut in cuts])
    is_plain[:first_row] = False
    rows = _longest_run(is_plain)
    plain = list(filter(None, cuts[rows.start : rows.stop]))
    # Headings such as A1 or 2020-01 are spelt with the characters of numbers.
    while plain and not all(map(is_value, plain[0].numbers.split(lines.separator))):
        del plain[0]
        rows = rows[1:]
    if len(rows) <= SHOWN:
        return None
    typed = [cut.numbers for cut in plain]
    rests = [cut.rest for cut in plain]
    worded = "".join(text for text in typed if "N" in text or "n" in text)
    gap = next((word for word in _GAPS if word in worded), "")
    return Rectangle(rows, columns, typed, rests, lines.separator, decimal, gap)


def _longest_run(is_member: np.ndarray) -> range:
    edges = np.flatnonzero(np.diff(np.r_[False, is_member, False]))
    return max(map(range, edges[::2], edges[1::2]), key=len, default=range(0))


def _columns(lines: Lines) -> tuple[range, str]:
    """The columns of numbers and their decimal mark, by lines clear of any titles."""
    count = len(lines.texts)
    probed = lines.texts[count // 2 :: count // 16 + 1][:PROBED_LINES]
    cells = replace(lines, texts=probed).cells()
    contents = np.array(list(map("".join, cells.T)), object)
    marks = "." if lines.separator == "," else ".,"
    run = _longest_run(
        each(contents, re.compile(f"[{_PLAIN}{marks}]*").fullmatch, bool)
    )
    filled = [column for column in run if contents[column]]
    decimal = "," if "," in "".join(contents[filled]) else "."
    return range(filled[0], filled[-1] + 1) if filled else range(0), decimal


def _cuts(lines: Lines, columns: range, decimal: str) -> list[_Cut | None]:
    """Each line cut around its numbers; None where the columns hold anything else."""
    separator = lines.separator
    mark = re.escape(separator)
    cell = f'(?:(?:"[^"]*")+|[^"{mark}]*){mark}'
    pattern = re.compile(f"(?:{cell}){{{columns.start}}}([{_PLAIN}{decimal}{mark}]*)")

    def cut(text: str) -> _Cut | None:
        found = pattern.match(text)
        if not found:
            return None
        surplus = found[1].count(separator) + 1 - len(columns)
        if surplus < 0 or (surplus == 0 and found.end() < len(text)):
            return None
        numbers = found[1].rsplit(separator, surplus)[0]
        shown = separator.join(numbers.split(separator, SHOWN)[:SHOWN])
        start = found.start(1)
        rest = text[:start] + shown + text[start + len(numbers) :]
        return _Cut(numbers, rest) if numbers.strip(separator) else None

    return list(map(cut, lines.texts))
