"""Sample sheets, and turning their labels into two classes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, listing, require
from .grid import File, read_grids
from .names import COLUMNS, each, find_columns, first_spelling, heading
from .numbers import MISSING

Labels = str | Iterable[str]


def read_sheet(file: File, samples: Iterable[str]) -> pd.DataFrame:
    """A sheet as text columns, indexed by the column that holds most of ``samples`` (in any letter case)."""
    spelling = {name.casefold(): name for name in samples}
    found = []
    for grid in read_grids(file):
        for i, column in enumerate(grid.cells.T):
            known = each(column, lambda text: text.casefold() in spelling, bool)
            titled = any(heading(text) in COLUMNS["sample"] for text in column[: known.argmax()])
            found.append(((len(set(column[known])), titled, -i), grid, i, int(known.argmax())))
    (matches, _, _), grid, key, first = max(found, key=lambda item: item[0])
    require(
        matches,
        f"{Path(file).name} names none of the samples. They are {listing(spelling.values(), 4)}; "
        f"the sheet starts with {listing(grid.cells[:4, 0])}.",
    )
    above = grid.cells[:first]
    if len(above):
        fit = [
            (len(find_columns(cells)) > 0 and cells.astype(bool).sum() > 1, cells.astype(bool).sum()) for cells in above
        ]
        row = max(range(len(fit)), key=fit.__getitem__)
        header, body = list(above[row]), grid.cells[row + 1 :]
    else:
        header, body = [""] * grid.cells.shape[1], grid.cells
    body = body[body[:, key].astype(bool) & (body.astype(bool).sum(axis=1) > 1)]
    index = pd.Index([spelling.get(name.casefold(), name) for name in body[:, key]], name="sample", dtype=object)
    columns = unique_names(name or f"column {i}" for i, name in enumerate(header, 1))
    sheet = pd.DataFrame(body, index, columns, dtype=object).drop(columns=columns[key])
    sheet = sheet[~sheet.reset_index(drop=True).assign(_id=index).map(str.casefold).duplicated().to_numpy()]
    twice = sheet.index[sheet.index.duplicated()].unique()
    require(twice.empty, f"{grid.name} has different rows for the same sample: {listing(twice)}.")
    return sheet


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a heading."""
    counts: dict[str, int] = {}
    result = []
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        result.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return result


def column(sheet: pd.DataFrame, name: str) -> pd.Series:
    """A column by its heading in any letter case, with one spelling per value and "" where it is missing."""
    matches = [c for c in sheet if c == name] or [c for c in sheet if heading(c) == heading(name)]
    require(matches, f'There is no column "{name}". The columns that describe samples are {listing(sheet.columns)}.')
    values = each(sheet[matches[0]].fillna(""), lambda text: "" if text.lower() in MISSING - {"-", "none"} else text)
    return pd.Series(first_spelling(values), sheet.index, dtype=object, name=matches[0])


def label_column(sheet: pd.DataFrame, target: Labels, name: str | None = None) -> pd.Series:
    """The named column, or else the one that holds the target class."""
    if name is not None:
        return column(sheet, name)
    wanted = {_key(label) for label in [*split_names(target), *([target] if isinstance(target, str) else [])]}
    holding = [c for c in sheet if wanted & set(map(_key, sheet[c].dropna().unique()))]
    usual = [c for c in sheet if heading(c) in COLUMNS["label"]]
    candidates = [c for c in holding if c in usual] or holding or usual or list(sheet.columns)
    require(candidates, "The samples have no labels. Give a sheet with --labels, or name a column with --label-column.")
    require(len(candidates) == 1, f"The labels could be in {listing(candidates)}. Name one with --label-column.")
    return column(sheet, candidates[0])


def split_names(labels: Labels | None) -> list[str]:
    """Names given as a list, or as text with commas."""
    parts = labels.split(",") if isinstance(labels, str) else [] if labels is None else labels
    return [str(part).strip() for part in parts if str(part).strip()]


def _key(label: str) -> str:
    return label.casefold().removesuffix(".0")


def _present(labels: Iterable[str]) -> dict[str, str]:
    return {_key(label): label for label in dict.fromkeys(labels) if label}


def match_labels(labels: Iterable[str], wanted: Labels | None) -> tuple[str, ...]:
    """The wanted labels, given as a list or with commas, as the data spell them."""
    present = _present(labels)
    names = [wanted] if isinstance(wanted, str) and _key(wanted) in present else split_names(wanted)
    if unknown := [f'"{name}"' for name in names if _key(name) not in present]:
        raise InputError(
            f"No sample is labelled {listing(unknown)}. The labels are {listing(sorted(present.values()), 20)}."
        )
    return tuple(present[_key(name)] for name in names)


@dataclass(frozen=True)
class Classes:
    """Which labels form the target class, and which the versus class."""

    target: tuple[str, ...]
    versus: tuple[str, ...]

    @classmethod
    def choose(cls, labels: Iterable[str], target: Labels, versus: Labels | None = None) -> "Classes":
        """Match the wanted labels to those present. ``versus`` may be left out if only one label remains."""
        present = _present(labels)
        known = f"The labels are {listing(sorted(present.values()), 20)}."
        first, second = (match_labels(present.values(), wanted) for wanted in (target, versus))
        require(first, f"Name the target class with --target. {known}")
        require(not set(first) & set(second), f"A label cannot be in both classes. {known}")
        if not second:
            second = tuple(label for label in present.values() if label not in first)
            require(second, f"There is no second class. {known}")
            require(len(second) == 1, f"Assign the labels to two classes with --target and --versus. {known}")
        return cls(first, second)

    @property
    def names(self) -> tuple[str, str]:
        """The names of the target and the versus class."""
        return "+".join(self.target), "+".join(self.versus)

    def encode(self, labels: pd.Series) -> pd.Series:
        """1 for the target class, 0 for the versus class and NaN for any other label."""
        codes = dict.fromkeys(map(_key, self.target), 1.0) | dict.fromkeys(map(_key, self.versus), 0.0)
        return pd.Series(each(labels.fillna(""), lambda label: codes.get(_key(label), np.nan), float), labels.index)
