"""What sniffing proposes for one table. Reading follows it, and decides nothing."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from ...core.scale import Scale
from ...errors import counted
from ...options.matrices import MatrixOptions
from ..layout import Block, Column, Ignored, Layout
from .scales import Remark
from .table import Table

MOST_NAMED = 3  # of the columns of one role; more are given as a range


@dataclass(frozen=True)
class Request:
    """What the user said about one file.

    ``stem`` names the sample of a file that holds one. ``described`` has the folded
    headings that are never features, and ``sheet_cells`` gives the sample sheets' text.
    Without ``averages_wells``, a row per well is left unread.
    """

    options: MatrixOptions
    scale: Scale | None
    stem: str
    described: Collection[str]
    sheet_cells: Callable[[], Collection[str]]
    averages_wells: bool = True


@dataclass(frozen=True)
class Axis:
    """Some rows or columns of a table, with a name for each."""

    positions: np.ndarray
    names: np.ndarray

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, wanted: np.ndarray) -> "Axis":
        return Axis(self.positions[wanted], self.names[wanted])


@dataclass(frozen=True)
class Plan:
    """Which cells of a table are what.

    ``key`` is the column that names the rows. ``about`` has the cells that describe
    the samples, by their heading, and ``not_assays`` names the numbers that might have
    been taken for features. ``scale`` and ``species`` are given if the format states
    them. With ``counted_twice``, rows of one miRNA hold the same reads.
    """

    table: Table
    format: str
    key: int
    samples_in_rows: bool
    samples: Axis
    features: Axis
    about: dict[str, np.ndarray] = field(default_factory=dict)
    not_assays: tuple[str, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    remarks: tuple[Remark, ...] = ()
    scale: Scale | None = None
    species: str = ""
    counted_twice: bool = False
    from_geo: bool = False

    @property
    def rows(self) -> Axis:
        """The rows that hold measurements."""
        return self.samples if self.samples_in_rows else self.features

    @property
    def columns(self) -> Axis:
        """The columns that hold measurements."""
        return self.features if self.samples_in_rows else self.samples

    def layout(self, file: str, scale: Scale) -> Layout:
        """The plan as users see it."""
        table = self.table
        down = "sample" if self.samples_in_rows else "feature"
        across = "feature" if self.samples_in_rows else "sample"
        titles = list(table.header[self.columns.positions])
        if len(titles) > MOST_NAMED:
            titles = [f"{titles[0]} to {titles[-1]} ({counted(len(titles), 'column')})"]
        columns = [Column(table.header[self.key] or "no heading", f"{down} names")]
        columns += [Column(title or "no heading", f"{across}s") for title in titles]
        columns += [Column(title, "about the samples") for title in self.about]
        lines = table.lines[self.rows.positions]
        span = (int(lines.min()), int(lines.max()))
        block = Block(table.sheet, table.header_line, span, tuple(columns))
        return Layout(file, self.format, (block,), scale, table.ignored + self.ignored)
