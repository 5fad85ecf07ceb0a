"""What a cell holds, and whether a column's values could be Cq."""

import re
from enum import IntEnum
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from ...core.numbers import CQ_FILLERS, MISSING, NONDETECT
from ...core.text import RECURRING_NAMES

LATEST_CQ = 70  # no protocol runs longer
# The range of a column's median. Ribosomal RNA crosses as early as cycle 4, which
# is believed only under a heading that says Cq: ΔCq and log values lie there too.
EARLIEST_HEADED = 3.0
EARLIEST_UNHEADED = 10.0
LATEST_MEDIAN = 45.0
# A few typing errors are named. More than this share mean another quantity or, under
# a heading that says Cq, more than half.
MOST_OUT_OF_RANGE = 0.2

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_MARKS = str.maketrans(",−", ".-")
_ERROR = re.compile(r"#(N/A|NV|[A-ZÄÖÜ/0_]+[!?])|Err:\d+", re.IGNORECASE)
_NO_RESULT = {"?", "missing", "fail", "failed", "error", "invalid", "inconclusive"}
_LEFT_OUT = {"omit", "omitted", "excl", "excl.", "excluded", "outlier"}


class Kind(IntEnum):
    BLANK = 0
    TEXT = 1
    WHOLE = 2
    FRACTION = 3
    NONDETECT = 4
    MISSING = 5  # a dash or NA
    NO_RESULT = 6  # someone typed that the reaction failed
    LEFT_OUT = 7
    ERROR = 8  # of a spreadsheet's formula


def is_one_of(kinds: np.ndarray, *wanted: Kind) -> np.ndarray:
    """Which cells are of one of these kinds."""
    return _marks_of(wanted).take(kinds)


@cache
def _marks_of(wanted: tuple[Kind, ...]) -> np.ndarray:
    return np.array([kind in wanted for kind in Kind])


def classify(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's kind, and its number or NaN."""
    codes, texts = pd.factorize(cells.ravel())
    kinds, numbers = classify_distinct(texts.tolist())
    return kinds[codes].reshape(cells.shape), numbers[codes].reshape(cells.shape)


def classify_distinct(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    numbers = np.array([_number(text) for text in texts], float)
    kinds = np.where(numbers == np.floor(numbers), Kind.WHOLE, Kind.FRACTION)
    words = np.flatnonzero(np.isnan(numbers))
    kinds[words] = [_kind_of_word(texts[i]) for i in words.tolist()]
    return kinds.astype(np.int8), numbers


def measured(numbers: np.ndarray) -> np.ndarray:
    """The numbers that are not codes for "no signal"."""
    return numbers[~np.isnan(numbers) & ~np.isin(numbers, CQ_FILLERS)]


def in_range(values: np.ndarray | float) -> np.ndarray:
    """Whether each number could be a Cq."""
    return np.asarray((values >= EARLIEST_HEADED) & (values <= LATEST_CQ))


def could_be_cq(kinds: np.ndarray, numbers: np.ndarray, earliest: float) -> bool:
    """Whether a column holds mostly values, and its numbers lie where cycles do."""
    if (kinds == Kind.TEXT).sum() > (kinds > Kind.TEXT).sum():
        return False
    values = measured(numbers)
    if not len(values):
        # A column of zeros is a code, and not an assay that nobody has.
        return not (numbers == 0).any()
    outside = (values < EARLIEST_HEADED / 2) | (values > LATEST_CQ)
    is_headed = earliest <= EARLIEST_HEADED
    allowed = 0.5 if is_headed else MOST_OUT_OF_RANGE
    if outside.sum() > max(1, allowed * len(values)) or outside.all():
        return False
    return bool(earliest <= np.median(values[~outside]) <= LATEST_MEDIAN)


def shape(name: str) -> str:
    """What names in one series share: P7 and P12 have the same shape."""
    return re.sub(r"\d+", "9", name.casefold())


def _number(text: str) -> float:
    if not _NUMBER.fullmatch(text):
        return np.nan
    try:
        return float(text)
    except ValueError:
        return float(text.translate(_MARKS))


@lru_cache(maxsize=RECURRING_NAMES)
def _kind_of_word(text: str) -> Kind:
    word = text.lower()
    if not word:
        return Kind.BLANK
    if word in _NO_RESULT:
        return Kind.NO_RESULT
    if word in _LEFT_OUT:
        return Kind.LEFT_OUT
    if _ERROR.fullmatch(word):
        return Kind.ERROR
    if word in MISSING:
        return Kind.MISSING
    return Kind.NONDETECT if NONDETECT.fullmatch(word) else Kind.TEXT
