"""What each part of a file was taken for, and what was left out."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

import pandas as pd

from ..core.scale import Scale
from ..errors import listing

MOST_LINES = 6  # of blocks, and of ignored parts, in the short description
MOST_HEADINGS = 6  # a matrix has thousands


@dataclass(frozen=True)
class Column:
    """A column that was read.

    Parameters
    ----------
    heading
        As the file spells it, or "column C" if it has none.
    role
        What it was taken for, such as ``sample``, ``assay`` or ``cq``.

    Examples
    --------
    >>> Column("CT", "cq").role
    'cq'
    """

    heading: str
    role: str


@dataclass(frozen=True)
class Block:
    """One table in a file.

    Parameters
    ----------
    sheet
        The worksheet or run; "" in a text file.
    header_line
        The line of its headings, counted from 1; None if it has none.
    lines
        Its first and its last line of data; None where lines have no meaning.
    columns
        The columns that were read.

    Examples
    --------
    >>> Block("Results", 8, (9, 104), (Column("CT", "cq"),)).where
    'sheet Results, lines 9 to 104 under line 8'
    """

    sheet: str
    header_line: int | None
    lines: tuple[int, int] | None
    columns: tuple[Column, ...]

    @property
    def where(self) -> str:
        """Its place in the file, in words."""
        place = where(self.sheet, self.lines)
        if self.header_line is None:
            return place
        return f"{place} under line {self.header_line}"

    @property
    def roles(self) -> str:
        """The columns of each role, in words."""
        headings: dict[str, dict[str, None]] = {}
        for column in self.columns:
            headings.setdefault(column.role, {})[column.heading] = None
        return "; ".join(
            f"{role}: {listing(names, MOST_HEADINGS)}"
            for role, names in headings.items()
        )


@dataclass(frozen=True)
class Ignored:
    """A part of a file that was not read.

    Parameters
    ----------
    where
        The sheet, lines or columns.
    why
        The reason.

    Examples
    --------
    >>> print(Ignored("sheet old", "hidden"))
    sheet old: hidden
    """

    where: str
    why: str

    def __str__(self) -> str:
        return f"{self.where}: {self.why}"


@dataclass(frozen=True)
class Layout:
    """How one file was read.

    Parameters
    ----------
    file
        Its name, without the folder.
    format
        The instrument, the tool or the shape of table that it was recognised as.
    blocks
        The tables that were read.
    scale
        What its measurements are; None for a sample sheet or a plate map.
    ignored
        Everything else that holds a number.

    Examples
    --------
    >>> block = Block("", 1, (2, 7), (Column("Name", "sample"), Column("Ct", "cq")))
    >>> print(Layout("a.csv", "a row per well", (block,), Scale.CQ))
    a.csv: a row per well (scale: cq)
      Read lines 2 to 7 under line 1. sample: Name; cq: Ct
    """

    file: str
    format: str
    blocks: tuple[Block, ...] = ()
    scale: Scale | None = None
    ignored: tuple[Ignored, ...] = ()

    @property
    def title(self) -> str:
        """The file, its format and its scale, in one line."""
        scale = f" (scale: {self.scale})" if self.scale else ""
        return f"{self.file}: {self.format}{scale}"

    @property
    def table(self) -> pd.DataFrame:
        """A row per part of the file: ``file, part, where, what``."""
        rows = [("format", "", self.format)]
        if self.scale:
            rows.append(("scale", "", str(self.scale)))
        rows += [("read", block.where, block.roles) for block in self.blocks]
        rows += [("ignored", part.where, part.why) for part in self.ignored]
        table = pd.DataFrame(rows, columns=["part", "where", "what"])
        table.insert(0, "file", self.file)
        return table

    def to_dict(self) -> dict[str, Any]:
        """The whole layout, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        read = [f"Read {block.where}. {block.roles}" for block in self.blocks]
        if len(read) > MOST_LINES:
            read[MOST_LINES:] = [f"Read {len(read) - MOST_LINES} more blocks."]
        places: dict[str, list[str]] = {}
        for part in self.ignored:
            places.setdefault(part.why, []).append(part.where)
        ignored = [
            f"Ignored {listing(parts, MOST_LINES)}: {why}"
            for why, parts in places.items()
        ]
        return "\n  ".join([self.title, *read, *ignored])

    def _repr_html_(self) -> str:
        parts = self.table.query("part in ['read', 'ignored']").drop(columns="file")
        html = parts.to_html(index=False, escape=True, border=0)
        # These classes keep Jupyter from typesetting text between dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(self.title)}</b></p>{html}</div>"
        )


def where(sheet: str, lines: tuple[int, int] | None = None, detail: str = "") -> str:
    """A place in a file, such as "sheet Results, lines 3 to 9"."""
    parts = [f"sheet {sheet}" if sheet else ""]
    if lines is not None:
        first, last = lines
        parts.append(f"line {first}" if first == last else f"lines {first} to {last}")
    return ", ".join(filter(None, [*parts, detail])) or "the whole file"
