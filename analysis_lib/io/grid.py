"""Any table file as grids of text cells. Every reader starts here, so all of them forgive the same things."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

import charset_normalizer
import numpy as np
import python_calamine

from ..errors import InputError, require

File = str | PathLike[str]
MAX_BYTES = 256 * 2**20
MAX_CELLS = 25_000_000


@dataclass(frozen=True)
class Grid:
    """One sheet: a rectangle of stripped strings, without its empty rows, and the line number of each row."""

    name: str
    cells: np.ndarray
    lines: np.ndarray

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip. Refuses what would unpack to more than the limit."""
    too_large = f"{path.name} holds more than the limit of {MAX_BYTES >> 20} MB, unpacked. Split or filter it."
    try:
        require(path.stat().st_size <= MAX_BYTES, too_large)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        require(len(data) <= MAX_BYTES, too_large)
        if data.startswith(b"PK\x03\x04"):
            require(
                sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist) <= MAX_BYTES, too_large
            )
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    return data


def read_grids(file: File) -> list[Grid]:
    """The sheets of a workbook, or the one table of a text file."""
    path = Path(file)
    data = read_bytes(path)
    try:
        sheets = (
            _workbook(data, path.name) if data.startswith((b"PK\x03\x04", b"\xd0\xcf")) else _text(data, path.name)
        )
    except (python_calamine.CalamineError, csv.Error) as error:
        raise InputError(f"{path.name} is not a table that can be read: {error}.") from error
    grids = [grid for name, rows in sheets.items() if (grid := _rectangle(name, rows)).cells.size]
    require(grids, f"{path.name} is empty.")
    return grids


def _check_size(name: str, cells: int) -> None:
    require(cells <= MAX_CELLS, f"{name} has more than the limit of {MAX_CELLS:,} cells. Split or filter it.")


def _workbook(data: bytes, name: str) -> dict[str, list[list[str]]]:
    book, sheets = python_calamine.load_workbook(io.BytesIO(data)), {}
    for title in book.sheet_names:
        sheet = book.get_sheet_by_name(title)
        _check_size(name, sheet.total_height * sheet.total_width)
        sheets[f"{name} [{title}]" if len(book.sheet_names) > 1 else name] = [
            [str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell) for cell in row]
            for row in sheet.to_python(skip_empty_area=False)
        ]
    return sheets


def _text(data: bytes, name: str) -> dict[str, list[list[str]]]:
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    text = str(decoded).lstrip("\ufeff")
    require(decoded is not None and "\0" not in text, f"{name} is not a text table, an Excel workbook or RDML.")
    _check_size(name, max(text.count("\n"), text.count("\r")))
    lines = io.StringIO(text, newline=None).readlines()
    separator = _separator(lines)
    _check_size(name, text.count(separator))
    if separator == " ":
        lines = [line.strip() for line in lines]
    return {name: list(csv.reader(lines, delimiter=separator, skipinitialspace=True))}


def _separator(lines: list[str]) -> str:
    """The mark that most lines share. Commas come last, since they may be decimal."""
    sample = [re.sub(r'"[^"]*"', "x", line[:2000]) for line in lines[:: len(lines) // 200 + 1] if line.strip()]
    counts = Counter({mark: sum(mark in line for line in sample) for mark in "\t;|,"})
    most = max(counts.values())
    if most < len(sample) / 3:
        return " " if sum(" " in line.strip() for line in sample) > len(sample) / 2 else ","
    return next(mark for mark in counts if counts[mark] >= 0.6 * most)


def _rectangle(name: str, rows: list[list[str]]) -> Grid:
    width = max(map(len, rows), default=0)
    _check_size(name, width * len(rows))
    for row in rows:
        if len(row) < width:
            row += [""] * (width - len(row))
    cells = np.fromiter(map(str.strip, chain.from_iterable(rows)), object, width * len(rows)).reshape(
        len(rows), width
    )
    filled = cells.astype(bool)
    kept = filled.any(axis=1)
    return Grid(name, cells[kept][:, filled.any(axis=0)], np.flatnonzero(kept) + 1)
