"""A sheet, with what each of its cells holds."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..grid import Grid
from .cells import Kind, classify_distinct
from .headings import fold, meaning

LONGEST_CQ_HEADING = 24
_CQ_START = re.compile(r"c[qtpт(]|crt|raw|thre|av|mean", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    """A grid, with each cell's kind and number, and the rows that mention Cq."""

    grid: Grid
    kinds: np.ndarray
    numbers: np.ndarray
    says_cq: np.ndarray

    @classmethod
    def of(cls, grid: Grid, cq_headings: Collection[str] = ()) -> "Page":
        codes, distinct = pd.factorize(grid.cells.ravel())
        codes = codes.reshape(grid.cells.shape)
        texts = distinct.tolist()
        kinds, numbers = classify_distinct(texts)
        says_cq = np.zeros(len(texts), bool)
        words = np.flatnonzero(kinds == Kind.TEXT)
        says_cq[words] = [_heads_cq(texts[i], cq_headings) for i in words.tolist()]
        return cls(grid, kinds[codes], numbers[codes], says_cq[codes])

    @cached_property
    def has_fraction(self) -> np.ndarray:
        return (self.kinds == Kind.FRACTION).any(axis=1)

    @cached_property
    def measured_rows(self) -> np.ndarray:
        return np.flatnonzero(self.has_fraction)

    @cached_property
    def line_step(self) -> float:
        """Some programs write an empty line after every line."""
        steps = np.diff(self.grid.lines)
        return float(steps.min()) if len(steps) else 1

    def last_measured_before(self, row: int) -> int:
        before = np.searchsorted(self.measured_rows, row)
        return int(self.measured_rows[before - 1]) if before else -1

    def follows_gap(self, row: int) -> bool:
        lines = self.grid.lines
        return row == 0 or lines[row] - lines[row - 1] > self.line_step


def _heads_cq(text: str, named: Collection[str]) -> bool:
    if named and fold(text) in named:
        return True
    # Most texts are names, and this spares them the full reading.
    if len(text) > LONGEST_CQ_HEADING or not _CQ_START.match(text):
        return False
    said = meaning(text)
    return said.says_cq and not said.name
