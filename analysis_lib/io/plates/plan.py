"""What sniffing proposes for a table, and the wells that follow from it, as text."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ...core.finding import Finding
from ...core.text import repeated
from ...errors import InputError
from ..layout import Block, Column, Ignored
from .formats import Format
from .tables import Table

COMPUTED = "worked out from other columns"


class Unreadable(InputError):
    """A table cannot be read as it is. The message is for a file with nothing else.

    ``why`` is for the layout of a file that has other tables. A table that is
    ``doubtful`` holds Cq values, so that passing over it would lose them.
    """

    def __init__(self, message: str, why: str, doubtful: bool = False) -> None:
        super().__init__(message)
        self.why = why
        self.doubtful = doubtful


@dataclass(frozen=True)
class CqColumn:
    """A column of Cq values.

    ``names`` are the fields that its headings give, such as its assay. ``fields`` are
    the columns that it has to itself, and ``group`` sets its samples apart from those
    of the same name in other columns.
    """

    index: int
    names: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, int] = field(default_factory=dict)
    group: str = ""


@dataclass(frozen=True)
class Choice:
    """The columns that hold Cq, and why each other column of numbers does not."""

    columns: tuple[CqColumn, ...]
    shape: str
    left_out: Mapping[int, str] = field(default_factory=dict)
    is_means: bool = False
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Plan:
    """A table with the role of each column, and the rows that hold wells.

    ``sample`` are the columns that together name a sample; with none, and no wells,
    each row is a sample.
    """

    table: Table
    format: Format
    fields: Mapping[str, int]
    sample: tuple[int, ...]
    choice: Choice
    describing: tuple[int, ...]
    rows: np.ndarray

    @property
    def block(self) -> Block:
        roles = dict.fromkeys(self.describing, "describes samples")
        roles |= {index: role for role, index in self.fields.items()}
        roles |= dict.fromkeys(self.sample, "sample")
        for column in self.choice.columns:
            roles |= {index: role for role, index in column.fields.items()}
            roles[column.index] = "cq"
        table = self.table
        columns = tuple(Column(table.title(i), roles[i]) for i in sorted(roles))
        lines = table.lines[self.rows]
        span = (int(lines[0]), int(lines[-1])) if len(lines) else None
        return Block(table.grid.sheet, table.header_line, span, columns)


@dataclass(frozen=True)
class Reading:
    """One block's wells, as text.

    ``fields`` has an entry per well for ``cq``, and for each other field that the file
    has. ``lines`` and ``letters`` give each well's cell. ``described`` has the samples,
    even those without wells, and the columns that describe them. ``title`` may be the
    name of its assay, and ``plate_title`` that of its plate.
    """

    source: str
    format: Format
    block: Block
    fields: Mapping[str, np.ndarray]
    lines: np.ndarray | None = None
    letters: np.ndarray | None = None
    described: Mapping[str, np.ndarray] = field(default_factory=dict)
    shape: str = ""
    is_means: bool = False
    is_numbered: bool = False
    title: str = ""
    plate_title: str = ""
    row_sections: np.ndarray | None = None
    folder: str = ""
    ignored: tuple[Ignored, ...] = ()
    findings: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.fields["cq"])

    def column(self, name: str) -> np.ndarray:
        """A field, or blanks if the file lacks it."""
        if name in self.fields:
            return self.fields[name]
        return repeated("", len(self))
