"""Text with separators, as a rectangle of cells."""

import codecs
import csv
import operator
import re
from collections import Counter
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from bs4.dammit import UnicodeDammit

from ..errors import InputError, TooLarge, option, require

SEPARATORS = "\t;|,"  # commas come last, since they may be decimal
SMALL_FILE = 2**20  # bytes
LONGEST_CELL = 1000  # bytes, on average
LONGEST_FIELD = 2**24  # GEO lists all the samples of a series in one
SAMPLED_LINES = 200
COMMON = 0.6  # a separator is on at least this share of the lines of the commonest


def check_size(name: str, count: int, limit: int) -> None:
    if count > limit:
        raise TooLarge(
            f"{name} has more than the limit of {limit:,} cells. Split or filter it."
        )


@dataclass(frozen=True)
class Lines:
    """The lines of a table. None has more cells than ``width``."""

    name: str
    texts: list[str]
    separator: str
    width: int

    def cells(self) -> np.ndarray:
        """A row per line, unless a quoted cell runs over several."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_FIELD))
        # An empty last line is a row of its own, unless a quote is still open.
        ended = map(operator.add, [*self.texts, ""], repeat("\n"))
        reader = csv.reader(ended, delimiter=self.separator, skipinitialspace=True)
        width = self.width
        blank = [""] * width
        cells = []
        try:
            for row in reader:
                cells += row
                if len(row) == width:
                    continue
                if len(row) > width:
                    raise csv.Error(f"line {reader.line_num} ends too long a row")
                cells += blank[len(row) :]
            if row:
                raise csv.Error("a quotation mark is never closed")
        except csv.Error as error:
            raise InputError(
                f"{self.name} is not a table that can be read: {error}."
            ) from error
        return np.fromiter(cells, object, len(cells)).reshape(-1, width)[:-1]


def lines_of(data: bytes, name: str, encoding: str | None, limit: int) -> Lines:
    """The lines of a file that has at most ``limit`` cells."""
    _check_bytes(data, name, limit)
    text = _decoded(data, encoding or "windows-1252")
    require("\0" not in text, f"{name} is not a text table, an Excel workbook or RDML.")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    check_size(name, len(lines), limit)
    separator = _separator(lines)
    if separator == " ":
        check_size(name, text.count(" "), limit)
        lines = [" ".join(line.split()) for line in lines]
    width = 1 + max(map(str.count, lines, repeat(separator)))
    check_size(name, width * len(lines), limit)
    if '"' in text:
        _escape_stray_quotes(lines, separator)
    return Lines(name, lines, separator, width)


def cells(data: bytes, name: str, encoding: str | None, limit: int) -> np.ndarray:
    """A row per line of the file."""
    return lines_of(data, name, encoding, limit).cells()


def _check_bytes(data: bytes, name: str, limit: int) -> None:
    """Refuse what is plainly too large, before it takes several times its size."""
    if len(data) < SMALL_FILE:
        return
    lines = max(data.count(b"\n"), data.count(b"\r"))
    counts = [data.count(mark.encode()) for mark in SEPARATORS + " "]
    separators = next((count for count in counts if count >= lines), 0)
    check_size(name, lines + separators, limit)
    require(len(data) < LONGEST_CELL * (lines + sum(counts)), f"{name} is not a table.")


def _decoded(data: bytes, encoding: str) -> str:
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(
            f'{option("encoding")} is a name such as gbk or cp1251, not "{encoding}".'
        ) from None
    encodings = ["utf-8", encoding, "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def _separator(lines: list[str]) -> str:
    """The mark that most lines share."""
    step = len(lines) // SAMPLED_LINES + 1
    top = SAMPLED_LINES // 4
    sample = [
        re.sub(r'"[^"]*"', "x", line[:2000])
        for line in lines[:top] + lines[top::step]
        if line.strip()
    ]
    counts = {mark: sum(mark in line for line in sample) for mark in SEPARATORS}
    most = max(counts.values())
    if most < len(sample) / 3:
        spaced = sum(" " in line.strip() for line in sample)
        if spaced > len(sample) / 2 and not _is_padded_table(sample):
            return " "
    common = [mark for mark in SEPARATORS if most and counts[mark] >= COMMON * most]
    for mark in common:
        if not any(_lies_within(mark, other, sample) for other in common):
            return mark
    return ","


def _is_padded_table(lines: list[str]) -> bool:
    """Whether a short table stands among many lines of notes."""
    return sum("\t" in line or line.count(",") > 1 for line in lines) > 1


def _lies_within(mark: str, other: str, lines: list[str]) -> bool:
    """Whether a mark is only inside the cells of a table that the other separates."""
    first = next(i for i, line in enumerate(lines) if mark in line)
    if mark == other or first == 0:
        return False
    counts = Counter(line.count(other) for line in lines if mark in line)
    usual, _ = counts.most_common(1)[0]
    return not counts[0] and usual == lines[first - 1].count(other) == lines[
        first
    ].count(other)


def _escape_stray_quotes(lines: list[str], separator: str) -> None:
    """Keep ditto marks and unpaired quotes from swallowing the rows between them.

    A quoted cell may run over several lines, but then those are not whole rows.
    """
    odd = [i for i, line in enumerate(lines) if line.count('"') % 2]
    stray = set()
    for first, second in zip(odd[::2], odd[1::2], strict=False):
        width = lines[first].count(separator)
        above = lines[max(first - 1, 0)].count(separator)
        if 0 < above <= width == lines[second].count(separator):
            stray |= {first, second}
    if len(odd) % 2 and '"' in map(str.strip, lines[odd[-1]].split(separator)):
        stray.add(odd[-1])
    for i in stray:
        lines[i] = separator.join(map(_escaped, lines[i].split(separator)))


def _escaped(cell: str) -> str:
    if cell.count('"') % 2 == 0:
        return cell
    return '"' + cell.replace('"', '""') + '"'
