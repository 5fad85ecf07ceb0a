"""Text cells to numbers, whichever decimal and thousands marks they were typed with."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from ..errors import InputError

MISSING = {
    *("", "na", "n/a", "#n/a", "nan", "null", "none", "missing"),
    *("?", "-", "--", "---", "–", "—", ".", "*"),
}
NONDETECT = re.compile(
    r"undet\w*\.?|und\.?|n\.?\s?d\.?|n/d|no[ _]?(c[tqp]|amp\w*)|not?[ -]?detect\w*"
    r"|neg\w*|[>≥]=?\s*\d\d([.,]\d*)?"
    r"|n\.\s?def\.?|unbestimmt|ind[eé]termin\w*",  # instruments in other languages
    re.IGNORECASE,
)
# What instruments and people write for "no signal": the last cycle, or a code.
CQ_FILLERS = (-1, 0, 40, 45, 50, 99, 100, 999)
SAMPLED_CELLS = 5000  # enough to see whether a large table has thousands marks
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’\s]*|[.,]\d+)([eE][-+]?\d+)?")
_SPACERS = "'’ \xa0\u202f"  # these only ever group thousands


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_value(text: str) -> bool:
    """Whether a cell could stand in a column of measurements."""
    return is_number(text) or text.lower() in MISSING or bool(NONDETECT.fullmatch(text))


def parse_numbers(
    cells: np.ndarray, where: str, *, cq: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The values, and a mask of the cells that cannot be read.

    A value is NaN if it is missing, and infinite if it was not detected. Cq values
    never reach 1,000, so with ``cq`` every point or comma is a decimal mark.
    """
    sample = cells.ravel()[:: cells.size // SAMPLED_CELLS + 1].tolist()
    if not cq and not _grouping_mark(sample):
        with suppress(ValueError):
            values = cells.astype(float)
            return values, np.isinf(values)
    codes, distinct = pd.factorize(cells.ravel())
    texts = distinct.tolist()
    grouping = "" if cq else _grouping_mark(list(filter(is_number, texts)))
    if grouping.startswith("?"):
        raise InputError(
            f'{where}: "{grouping[1:]}" could have a decimal mark or a thousands mark. '
            "Save the file without thousands marks, or as an Excel workbook."
        )
    marks = str.maketrans({",": ".", "−": "-", **dict.fromkeys(grouping + _SPACERS)})
    values = np.full(len(texts), np.nan)
    bad = np.zeros(len(texts), bool)
    for i, text in enumerate(texts):
        if is_number(text):
            try:
                values[i] = float(text.translate(marks))
            except ValueError:
                bad[i] = True
        elif NONDETECT.fullmatch(text):
            values[i] = np.inf
        else:
            bad[i] = text.lower() not in MISSING
    return values[codes].reshape(cells.shape), bad[codes].reshape(cells.shape)


def _grouping_mark(numbers: list[str]) -> str:
    """The thousands mark, or "" for none.

    Where the numbers could be read either way, it is "?" and an example.
    """
    for mark, other in (",.", ".,"):
        marked = [text for text in numbers if mark in text]
        grouped = re.compile(rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?")
        if not marked or not all(map(grouped.fullmatch, marked)):
            continue
        if any(other in text or text.count(mark) > 1 for text in numbers):
            return mark
        # Counts with thousands marks come with bare numbers below 1,000, none above.
        bare = {text for text in numbers if text.isdigit()}
        if sum(len(text) == 3 for text in bare) >= 3 and max(map(len, bare)) == 3:
            return "?" + marked[0]
    return ""
