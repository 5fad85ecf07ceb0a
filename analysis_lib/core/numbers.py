"""Text cells to numbers, whichever decimal and thousands marks they were typed with."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from ..errors import InputError

MISSING = {
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "?",
    "-",
    "--",
    "–",
    "—",
    ".",
    "*",
    "missing",
}
NONDETECT = re.compile(
    r"undet\w*\.?|und\.?|n\.?\s?d\.?|n/d|no[ _]?(c[tqp]|amp\w*)|not?[ -]?detect\w*|neg\w*|[>≥]=?\s*\d\d([.,]\d*)?",
    re.I,
)
# What instruments and people write for "no signal": the last cycle, or a code.
CQ_FILLERS = (-1, 0, 40, 45, 50, 99, 100, 999)
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’\s]*|[.,]\d+)([eE][-+]?\d+)?")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_value(text: str) -> bool:
    """Whether a cell could stand in a column of measurements."""
    return is_number(text) or text.lower() in MISSING or bool(NONDETECT.fullmatch(text))


def parse_numbers(
    cells: np.ndarray, where: str, *, cq: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The values (NaN if missing, infinite if not detected), and a mask of the cells that are none of these.

    Cq values never reach 1,000, so with ``cq`` every point or comma is a decimal mark.
    """
    if not cq and not _grouping_mark(cells.ravel()[:: cells.size // 5000 + 1].tolist()):
        with suppress(ValueError):
            values = cells.astype(float)
            return values, np.isinf(values)
    codes, uniques = pd.factorize(cells.ravel())
    texts = uniques.tolist()
    numeric = list(map(is_number, texts))
    grouping = (
        ""
        if cq
        else _grouping_mark(
            [text for text, ok in zip(texts, numeric, strict=True) if ok]
        )
    )
    if grouping.startswith("?"):
        raise InputError(
            f'{where}: "{grouping[1:]}" could have a decimal mark or a thousands mark. '
            "Save the file without thousands marks, or as an Excel workbook."
        )
    marks = str.maketrans(
        {",": ".", "−": "-", **dict.fromkeys(f"{grouping}'’ \xa0\u202f")}
    )
    values, bad = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    for i, text in enumerate(texts):
        try:
            values[i] = float(text.translate(marks) if numeric[i] else "not a number")
        except ValueError:
            if NONDETECT.fullmatch(text):
                values[i] = np.inf
            else:
                bad[i] = text.lower() not in MISSING
    return values[codes].reshape(cells.shape), bad[codes].reshape(cells.shape)


def _grouping_mark(numbers: list[str]) -> str:
    """The thousands mark, "" for none, or "?" and an example where the numbers could be read either way."""
    for mark, other in (",.", ".,"):
        marked = [text for text in numbers if mark in text]
        grouped = re.compile(rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?")
        if not marked or not all(map(grouped.fullmatch, marked)):
            continue
        if any(other in text or text.count(mark) > 1 for text in numbers):
            return mark
        # Counts with thousands marks come with many bare numbers below 1,000, and none above.
        bare = {text for text in numbers if text.isdigit()}
        if sum(len(text) == 3 for text in bare) >= 3 and max(map(len, bare)) == 3:
            return "?" + marked[0]
    return ""
