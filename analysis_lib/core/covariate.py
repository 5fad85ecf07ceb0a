"""Clinical variables, such as age, sex or CA-125, as terms of a score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError, listing, option, require
from .numbers import parse_numbers
from .sheet import column

MOST_CATEGORIES = 10  # more are ids or free text, and too many to weigh
SKEWED = 1.0  # the skewness from which a marker is weighed by its doublings
# A value may lie this share of the training values' span beyond them. That passes all
# but about one good value in 500, and stops a wrong unit or a slipped decimal mark.
RANGE_MARGIN = 0.5
_NOT_KNOWN = {"unknown", "not known", "not done", "not recorded", "not measured"}
_BEYOND_ASSAY = re.compile(r"^[<>≤≥]=?\s*")  # "<5" is taken as 5
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Covariate:
    """One term of a score: a column of numbers, or one category of a column.

    Parameters
    ----------
    column
        Its heading in the sample sheet.
    weight
        What one unit above the usual value adds to the score; one doubling if it is
        logged; or what belonging to the category adds.
    category
        None for a column of numbers.
    logged, offset
        Whether it is weighed as log2(value + offset).
    usual
        The training median, which adds nothing.
    training_range
        The values that a new sample may have.

    Examples
    --------
    >>> print(Covariate("CA-125", logged=True, usual=35, training_range=(1, 9000)))
    log2(CA-125 / 35)
    """

    column: str
    weight: float = 0.0
    category: str | None = None
    logged: bool = False
    offset: float = 0.0
    usual: float = 0.0
    training_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.category is not None:
            return
        low, high = self.training_range or (-np.inf, np.inf)
        is_sound = low <= self.usual <= high and (not self.logged or low > -self.offset)
        require(is_sound, f"the training range of {self.column} does not fit it")

    def __str__(self) -> str:
        if self.category is not None:
            return f"[{self.column} is {self.category}]"
        if not self.logged:
            return f"({self.column} - {self.usual:.4g})"
        raised = f"({self.column} + {self.offset:.4g})" if self.offset else self.column
        return f"log2({raised} / {self.usual + self.offset:.4g})"

    @property
    def unit(self) -> str:
        """What its weight is for, in words."""
        if self.category is not None:
            return f"{self.column}: {self.category}"
        return f"{self.column}, per {'doubling' if self.logged else 'unit'}"


@dataclass(frozen=True)
class Encoded:
    """Samples' covariates as numbers, with a row per sample.

    ``values`` has a column per term, and is 0 where nothing is known. ``missing`` and
    ``problems`` have one per column of the sheet.
    """

    values: np.ndarray
    missing: np.ndarray
    problems: np.ndarray

    @property
    def complete(self) -> np.ndarray:
        return self.missing.sum(axis=1) == 0

    def __getitem__(self, rows: np.ndarray) -> "Encoded":
        return Encoded(self.values[rows], self.missing[rows], self.problems[rows])


def check_covariates(table: pd.DataFrame) -> None:
    """Refuse a column that is neither numbers nor a few categories."""
    for name in table:
        text = stated(table, name)
        given = text[text != ""]
        words = given[np.isnan(as_numbers(given))]
        require(
            given.nunique() > 1,
            f'The covariate "{name}" does not vary. Leave it out of '
            f"{option('covariates')}.",
        )
        if words.empty or given.nunique() <= MOST_CATEGORIES:
            continue
        require(
            len(words) > len(given) / 2,
            f'The covariate "{name}" is numbers, except for '
            f"{listing(map(_quoted, words.unique()), 5)}. Write those as plain "
            "numbers, without units or thousands marks, or leave them empty.",
        )
        raise InputError(
            f'The covariate "{name}" has {given.nunique()} categories, such as '
            f"{_quoted(words.iloc[0])}, and the limit is {MOST_CATEGORIES}. Merge "
            "some, or write plain numbers without units."
        )


def stated(sheet: pd.DataFrame, name: str) -> pd.Series:
    """A column as text, which is "" where nothing is known."""
    text = column(sheet, name)
    return text.mask(text.str.lower().isin(_NOT_KNOWN), "")


def as_numbers(text: pd.Series) -> np.ndarray:
    """NaN for what is no number, or could be either of two, as "1,200" alone could."""
    bare = np.array([_BEYOND_ASSAY.sub("", cell) for cell in text], object)
    marked = [cell for cell in bare if "," in cell or "." in cell]
    if all(map(_MAYBE_THOUSANDS.fullmatch, marked)):
        bare[np.isin(bare, marked)] = ""
    values, _ = parse_numbers(bare, f'The column "{text.name}"')
    return np.where(np.isfinite(values), values, np.nan)


def describe(table: pd.DataFrame) -> tuple[Covariate, ...]:
    """The terms for some training samples' columns, without weights.

    A column's commonest category comes first, and is the one that adds nothing.
    """
    terms: list[Covariate] = []
    for name in table:
        text = stated(table, name)
        given = text[text != ""]
        numbers = as_numbers(given)
        if len(given) and not np.isnan(numbers).any():
            terms.append(_describe_numbers(name, numbers))
        else:
            counts = given.value_counts().sort_index()
            commonest_first = counts.sort_values(ascending=False, kind="stable").index
            terms += [Covariate(name, category=one) for one in commonest_first]
    return tuple(terms)


def _describe_numbers(name: str, numbers: np.ndarray) -> Covariate:
    usual = float(np.median(numbers))
    if numbers.min() >= 0 and len(np.unique(numbers)) > 2:
        offset = 0.0 if numbers.all() else float(numbers[numbers > 0].min() / 2)
        logs = np.log2(numbers + offset)
        if _skewness(numbers) > max(SKEWED, abs(_skewness(logs))):
            low, high = (2**end - offset for end in _widened(logs))
            low = max(low, 0.0)
            return Covariate(name, 0.0, None, True, offset, usual, (low, high))
    low, high = _widened(numbers)
    if numbers.min() >= 0:  # so that a code such as -1 is not taken for a value
        low = max(low, 0.0)
    return Covariate(name, usual=usual, training_range=(low, high))


def _skewness(values: np.ndarray) -> float:
    return float(np.mean((values - values.mean()) ** 3) / values.std() ** 3)


def _widened(values: np.ndarray) -> tuple[float, float]:
    margin = RANGE_MARGIN * np.ptp(values)
    return float(values.min() - margin), float(values.max() + margin)


def encode(terms: Sequence[Covariate], sheet: pd.DataFrame) -> Encoded:
    """Each sample's terms, and why any of its values cannot be used."""
    names = list(dict.fromkeys(term.column for term in terms))
    values = np.zeros((len(sheet), len(terms)))
    missing = np.zeros((len(sheet), len(names)), bool)
    problems = np.full(missing.shape, "", object)
    for place, name in enumerate(names):
        own = [number for number, term in enumerate(terms) if term.column == name]
        read = _encode_number if terms[own[0]].category is None else _encode_categories
        text = stated(sheet, name)
        found, faults = read([terms[number] for number in own], text)
        values[:, own] = np.nan_to_num(found)
        missing[:, place] = np.isnan(found[:, 0])
        problems[:, place] = [f"{name}: {fault}" if fault else "" for fault in faults]
        problems[text == "", place] = f"{name}: missing"
    return Encoded(values, missing, problems)


def _encode_number(
    terms: list[Covariate], text: pd.Series
) -> tuple[np.ndarray, list[str]]:
    (term,) = terms
    low, high = term.training_range or (-np.inf, np.inf)
    numbers = as_numbers(text)

    def fault(cell: str, number: float) -> str:
        if np.isnan(number):
            return f"{_quoted(cell)} is not a plain number"
        if low <= number <= high:
            return ""
        return f"{cell} is outside the test's range of {low:.4g} to {high:.4g}"

    held = numbers.clip(low, high)
    found = held - term.usual
    if term.logged:
        found = np.log2((held + term.offset) / (term.usual + term.offset))
    return found[:, None], list(map(fault, text, numbers))


def _encode_categories(
    terms: list[Covariate], text: pd.Series
) -> tuple[np.ndarray, list[str]]:
    known = [str(term.category) for term in terms]
    keys = np.array([category.casefold() for category in known], object)
    found = text.str.casefold().to_numpy(object)[:, None] == keys
    is_known = found.any(axis=1)
    unknown = f"was not seen in training, which had {listing(known)}"
    faults = [
        "" if was_seen else f"{_quoted(cell)} {unknown}"
        for cell, was_seen in zip(text, is_known, strict=True)
    ]
    return np.where(is_known[:, None], found, np.nan), faults


def _quoted(text: str) -> str:
    return f'"{text}"'
