"""Any table as grids of text cells.

Every reader starts here, so all of them forgive the same things.
"""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import python_calamine

from ..core.files import File, existing
from ..core.sheet import as_text
from ..core.text import split_names
from ..errors import InputError, TooLarge, listing, option, require, suggestion
from . import delimited, workbook
from .layout import Ignored

MAX_BYTES = 256 * 2**20
MAX_CELLS = 25_000_000
ZIP = (b"PK\x03\x04", b"PK\x07\x08")  # Bio-Rad's RDML starts with the second
OLD_EXCEL = b"\xd0\xcf"
# Two Chinese or four Cyrillic letters, seen through a Western code page.
_GARBLED = re.compile(r"[\x80-\x9f\xa1-\xff\u0152-\u02dc\u2018-\u203a]{4}")


@dataclass(frozen=True)
class Grid:
    """One sheet: a rectangle of stripped strings, without empty rows and columns.

    ``lines`` and ``columns`` number those that are left, from 1. ``merged`` marks the
    cells that a workbook merges with the cell above.
    """

    name: str
    cells: np.ndarray
    lines: np.ndarray
    sheet: str = ""
    hidden: bool = False
    columns: np.ndarray | None = None
    merged: np.ndarray | None = None

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def letter(self, column: int) -> str:
        """A column's name in a spreadsheet: A, B, ..., Z, AA, ..."""
        number = column + 1 if self.columns is None else int(self.columns[column])
        letters = ""
        while number:
            number, last = divmod(number - 1, 26)
            letters = chr(ord("A") + last) + letters
        return letters


def printable(name: File) -> str:
    """A file's name as text that can be saved, whatever bytes the disk has."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(
            f"{printable(path.name)} holds more than the limit of {MAX_BYTES >> 20} "
            "MB, unpacked. Split or filter it."
        )


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip, and within the limit."""
    try:
        _check_bytes(path, path.stat().st_size)
        is_packed = path.suffix.lower() == ".gz"
        with gzip.open(path) if is_packed else path.open("rb") as stream:
            data = (
                stream.read(MAX_BYTES + 1)
                if is_packed or not path.is_file()
                else stream.read()
            )
        _check_bytes(path, len(data))
        if data.startswith(ZIP):
            parts = zipfile.ZipFile(io.BytesIO(data)).filelist
            _check_bytes(path, sum(part.file_size for part in parts))
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {printable(path)}: {cause}.") from error
    return data


def read_grids(file: File, encoding: str | None = None) -> list[Grid]:
    """The sheets of a workbook, hidden ones too, or the one table of a text file."""
    path = existing(file)
    return parse_grids(read_bytes(path), printable(path.name), encoding)


def parse_grids(data: bytes, name: str, encoding: str | None = None) -> list[Grid]:
    """The grids in the content of a file."""
    try:
        if data.startswith((*ZIP, OLD_EXCEL)):
            grids = list(_sheets(data, name))
        else:
            grids = [_grid(name, delimited.cells(data, name, encoding, MAX_CELLS))]
    except (
        python_calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name} is not a table that can be read: {cause}.") from error
    grids = [grid for grid in grids if grid.cells.size]
    require(grids, f"{name} is empty.")
    return grids


def frame_grid(frame: pd.DataFrame, name: str = "the table") -> Grid:
    """A DataFrame as the file that it was read from, or would be saved as.

    An index of unnamed row numbers is left out, and so are headings 0, 1, 2, ...
    """
    has_headings = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    is_numbered = frame.index.name is None and frame.index.dtype.kind in "iu"
    if not is_numbered:
        names = ["" if title is None else title for title in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    delimited.check_size(name, frame.size, MAX_CELLS)
    require(frame.size, f"{name[:1].upper()}{name[1:]} is empty.")
    rows = [np.column_stack([as_text(values) for _, values in frame.items()])]
    if has_headings:
        levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
        headings = [_as_in_file(list(as_text(level.to_series()))) for level in levels]
        rows.insert(0, np.array(headings, object))
    return _grid(name, np.concatenate(rows))


def chosen_sheets(
    grids: list[Grid], names: str | Iterable[str] | None, keyword: str = "worksheet"
) -> tuple[list[Grid], list[Ignored]]:
    """The sheets that were named, or else the visible ones; and the others."""
    if not grids[0].sheet:
        return grids, []
    titles = {grid.sheet.casefold() for grid in grids}
    is_one = isinstance(names, str) and names.casefold() in titles
    wanted = [str(names)] if is_one else split_names(names)
    for name in wanted:
        sheets = [grid.sheet for grid in grids]
        require(
            name.casefold() in titles,
            f'The workbook has no sheet "{name}".{suggestion(name, sheets)} '
            f"Its sheets are {listing(sheets)}.",
        )
    folded = {name.casefold() for name in wanted}
    chosen = []
    ignored = []
    for grid in grids:
        if grid.sheet.casefold() in folded or not (wanted or grid.hidden):
            chosen.append(grid)
        else:
            why = "not chosen" if wanted else "hidden"
            ignored.append(Ignored(f"sheet {grid.sheet}", why))
    require(
        chosen,
        f"{grids[0].name} is hidden. To read it, pass "
        f"{option(keyword, grids[0].sheet)}.",
    )
    return chosen, ignored


def fill_merged(cells: np.ndarray, is_merged: np.ndarray) -> np.ndarray:
    """Give each marked cell the text of the nearest unmarked one above it."""
    rows = np.arange(len(cells)).reshape(-1, *[1] * (cells.ndim - 1))
    above = np.maximum.accumulate(np.where(is_merged, 0, rows), axis=0)
    return np.take_along_axis(cells, above, axis=0)


def require_legible(names: Iterable[str], file: str, encoding: str | None) -> None:
    """Refuse names that were saved in another script's encoding."""
    garbled = next(filter(_GARBLED.search, names), None)
    require(
        encoding or garbled is None,
        f'{file} has the garbled name "{garbled}". Save it as UTF-8, or name its '
        f"encoding, as in {option('encoding', 'gbk')} for Chinese or cp1251 for "
        "Cyrillic.",
    )


def _as_in_file(headings: list[str]) -> list[str]:
    """Undo what pandas does to blank and repeated headings."""
    known = set(headings)
    restored = []
    for text in headings:
        stem, _, number = text.rpartition(".")
        if re.fullmatch(r"Unnamed: \d+(_level_\d+)?", text):
            restored.append("")
        elif stem in known and number.isdigit():
            is_next = number == "1" or f"{stem}.{int(number) - 1}" in known
            restored.append(stem if is_next else text)
        else:
            restored.append(text)
    return restored


def _sheets(data: bytes, name: str) -> Iterator[Grid]:
    for sheet in workbook.sheets(data, name, MAX_CELLS):
        title = name if sheet.is_only else f"{name} [{sheet.title}]"
        grid = _grid(title, sheet.cells, sheet.merged)
        yield replace(grid, sheet=sheet.title, hidden=sheet.hidden)


def _grid(name: str, raw: np.ndarray, merged: np.ndarray | None = None) -> Grid:
    # Equal cells become one object, which makes every later comparison quick.
    codes, distinct = pd.factorize(raw.ravel())
    codes = codes.reshape(raw.shape)
    texts = np.fromiter(map(str.strip, distinct.tolist()), object, len(distinct))
    filled = texts.astype(bool)[codes]
    rows = np.flatnonzero(filled.any(axis=1))
    columns = np.flatnonzero(filled.any(axis=0))
    kept = np.ix_(rows, columns)
    return Grid(
        name,
        texts[codes[kept]],
        rows + 1,
        columns=columns + 1,
        merged=None if merged is None else merged[kept],
    )
