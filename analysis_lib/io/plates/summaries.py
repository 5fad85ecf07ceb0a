"""Rows and columns of means and sums, told from samples of the same name."""

import re
import warnings
from functools import partial
from itertools import product

import numpy as np

from .headings import FIELDS, fold

_SD = partial(np.nanstd, ddof=1)
STATISTICS = {
    **dict.fromkeys(("mean", "average", "avg", "mittelwert"), (np.nanmean,)),
    **dict.fromkeys(("sum", "total"), (np.nansum,)),
    **dict.fromkeys(("sd", "stdev", "stddev", "std"), (_SD, np.nanstd)),
    **dict.fromkeys(("min", "minimum"), (np.nanmin,)),
    **dict.fromkeys(("max", "maximum"), (np.nanmax,)),
    "median": (np.nanmedian,),
}
MEANS = ("mean", "average", "avg", "median", "mittelwert")
EXTREMES = ("min", "minimum", "max", "maximum")
# Nobody names a sample so.
_PHRASE = re.compile(
    r"(mean|average|avg|median|sd|stdev)\W+(of\b|\(|[a-z]{2,}).*|.*\W(mean|average|avg)\W*"
    r"|(grand|sub) ?total|standard (deviation|error)",
    re.IGNORECASE,
)
OTHER_FIGURES = ("sem", "se", "cv", "n", "count", "range", "variance", "efficiency")
SETTINGS = {
    *("threshold", "cutoff", "slope", "intercept", "lod", "operator"),
    *("date", "plate", "batch", "age", "sex", *FIELDS["label"]),
}
TOLERANCE = 0.051  # a mean may be rounded to one decimal
LONGEST_GROUP = 48  # rows; beyond this, a summary is of all the rows or of a class


def is_phrase(name: str) -> bool:
    return bool(_PHRASE.fullmatch(name))


def is_summary_name(name: str) -> bool:
    word = fold(name)
    return word in STATISTICS or word in OTHER_FIGURES or is_phrase(name)


def is_setting(name: str) -> bool:
    """Whether a row of this name holds a setting, or describes the samples above."""
    return fold(name) in SETTINGS


def is_note_name(name: str) -> bool:
    # Most names end in a digit, and none of these does.
    return not name[-1:].isdigit() and (is_summary_name(name) or is_setting(name))


def summarises(values: np.ndarray, others: np.ndarray, name: str) -> bool:
    """Whether a row is that statistic of all the other rows, or of the last few."""
    has_two_decimals = (np.abs(values - values.round(1)) > 1e-9).any()
    tolerance = TOLERANCE / 5 if has_two_decimals else TOLERANCE
    counts = [len(others), *range(2, min(len(others), LONGEST_GROUP))]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # columns without a number
        for count, statistic in (
            product(counts, STATISTICS[name]) if len(others) > 1 else ()
        ):
            differences = np.abs(statistic(others[-count:], axis=0) - values)
            differences = differences[~np.isnan(differences)]
            if len(differences) and (differences <= tolerance).all():
                return True
    return False
