"""Any table file as grids of text cells. Every reader starts here, so all of them forgive the same things."""

import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd
import python_calamine
from bs4.dammit import UnicodeDammit

from ..core.files import File, existing
from ..core.sheet import as_text
from ..errors import InputError, require

MAX_BYTES = 256 * 2**20
MAX_CELLS = 25_000_000


@dataclass(frozen=True)
class Grid:
    """One sheet: a rectangle of stripped strings, without its empty rows, and the line number of each row."""

    name: str
    cells: np.ndarray
    lines: np.ndarray
    sheet: str = ""
    hidden: bool = False

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip. Refuses what would unpack to more than the limit."""
    too_large = f"{path.name} holds more than the limit of {MAX_BYTES >> 20} MB, unpacked. Split or filter it."
    try:
        require(path.stat().st_size <= MAX_BYTES, too_large)
        with (
            gzip.open(path)
            if path.suffix.lower() == ".gz"
            else path.open("rb") as stream
        ):
            data = stream.read(MAX_BYTES + 1)
        require(len(data) <= MAX_BYTES, too_large)
        if data.startswith(b"PK\x03\x04"):
            require(
                sum(
                    part.file_size
                    for part in zipfile.ZipFile(io.BytesIO(data)).filelist
                )
                <= MAX_BYTES,
                too_large,
            )
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error
    return data


def read_grids(file: File, encoding: str | None = None) -> list[Grid]:
    """The sheets of a workbook, or the one table of a text file."""
    path = existing(file)
    data = read_bytes(path)
    is_workbook = data.startswith((b"PK\x03\x04", b"\xd0\xcf"))
    found = (
        _workbook(data, path.name) if is_workbook else _text(data, path.name, encoding)
    )
    try:
        grids = [grid for grid in found if grid.cells.size]
    except (python_calamine.CalamineError, pd.errors.ParserError) as error:
        raise InputError(
            f"{path.name} is not a table that can be read: {error}."
        ) from error
    require(grids, f"{path.name} is empty.")
    return grids


def frame_grid(frame: pd.DataFrame, name: str = "the table") -> Grid:
    """A DataFrame as the file that it would be saved as.

    An index of unnamed row numbers is left out, and so are headings 0, 1, 2, ...
    """
    is_numbered = frame.index.name is None and frame.index.dtype.kind in "iu"
    if not is_numbered:
        names = [title or "" for title in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    _check_size(name, frame.size)
    require(frame.size, f"{name.capitalize()} is empty.")
    rows = [np.column_stack([as_text(values) for _, values in frame.items()])]
    if not frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        levels = frame.columns.to_frame(index=False)
        headings = [
            as_text(level).replace(r"^Unnamed: \d+(_level_\d+)?$", "", regex=True)
            for _, level in levels.items()
        ]
        rows.insert(0, np.array(headings, object))
    return _grid(name, np.concatenate(rows))


def _check_size(name: str, cells: int) -> None:
    require(
        cells <= MAX_CELLS,
        f"{name} has more than the limit of {MAX_CELLS:,} cells. Split or filter it.",
    )


def _workbook(data: bytes, name: str) -> Iterator[Grid]:
    book = python_calamine.load_workbook(io.BytesIO(data))
    for title in book.sheet_names:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        _check_size(name, sheet.total_height * sheet.total_width)
        rows = [
            [
                str(int(cell))
                if isinstance(cell, float) and cell.is_integer()
                else str(cell)
                for cell in row
            ]
            for row in sheet.to_python(skip_empty_area=False)
        ]
        grid = _grid(
            f"{name} [{title}]" if len(book.sheet_names) > 1 else name,
            np.array(rows, object, ndmin=2),
        )
        yield replace(grid, sheet=title)


def _text(data: bytes, name: str, encoding: str | None) -> Iterator[Grid]:
    text = (
        UnicodeDammit(
            data, user_encodings=["utf-8", encoding or "windows-1252"]
        ).unicode_markup
        or ""
    )
    require("\0" not in text, f"{name} is not a text table, an Excel workbook or RDML.")
    _check_size(name, max(text.count("\n"), text.count("\r")))
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    separator = _separator(lines)
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    width = 1 + max(map(str.count, lines, repeat(separator)))
    _check_size(name, width * len(lines))
    # A full row on top sets the width, however ragged the file. Equal cells come back as one shared string.
    content = io.BytesIO("\n".join([separator.join("x" * width), *lines]).encode())
    table = pd.read_csv(
        content,
        sep=separator,
        header=None,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    yield _grid(name, table.to_numpy()[1:])


def _separator(lines: list[str]) -> str:
    """The mark that most lines share. Commas come last, since they may be decimal."""
    sample = [
        re.sub(r'"[^"]*"', "x", line[:2000])
        for line in lines[:: len(lines) // 200 + 1]
        if line.strip()
    ]
    counts = Counter({mark: sum(mark in line for line in sample) for mark in "\t;|,"})
    most = max(counts.values())
    if most < len(sample) / 3:
        return (
            " "
            if sum(" " in line.strip() for line in sample) > len(sample) / 2
            else ","
        )
    return next(mark for mark in counts if counts[mark] >= 0.6 * most)


def _grid(name: str, raw: np.ndarray) -> Grid:
    cells = np.fromiter(map(str.strip, raw.ravel().tolist()), object, raw.size).reshape(
        raw.shape
    )
    filled = cells.astype(bool)
    kept = filled.any(axis=1)
    return Grid(name, cells[np.ix_(kept, filled.any(axis=0))], np.flatnonzero(kept) + 1)
