"""Rows and columns of means and sums, told from samples of the same name."""

import re
import warnings
from functools import partial

import numpy as np

from .headings import fold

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
# Nobody names a sample so.
_PHRASE = re.compile(
    r"(mean|average|avg|median|sd|stdev)\W+(of\b|\(|[a-z]{2,}).*|.*\W(mean|average|avg)\W*"
    r"|(grand|sub) ?total|standard (deviation|error)",
    re.IGNORECASE,
)
OTHER_FIGURES = ("sem", "se", "cv", "n", "count", "range", "variance", "efficiency")
TOLERANCE = 0.051  # a mean may be rounded to one decimal
LONGEST_GROUP = 48  # rows; beyond this, a summary is of all the rows or of a class


def is_phrase(name: str) -> bool:
    return bool(_PHRASE.fullmatch(name))


def is_summary_name(name: str) -> bool:
    word = fold(name)
    return word in STATISTICS or word in OTHER_FIGURES or is_phrase(name)


def equals_statistic(values: np.ndarray, others: np.ndarray, name: str) -> bool:
    """Whether each value is that statistic of its row of ``others``."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # rows without a number
        for statistic in STATISTICS[name]:
            differences = np.abs(statistic(others, axis=1) - values)
            differences = differences[~np.isnan(differences)]
            if len(differences) and (differences <= TOLERANCE).all():
                return True
    return False


def summarises(values: np.ndarray, above: np.ndarray, name: str) -> bool:
    """Whether a row is that statistic of all the rows above it, or of the last few."""
    counts = [len(above), *range(2, min(len(above), LONGEST_GROUP))]
    return any(
        equals_statistic(values, above[-count:].T, name) for count in counts if count
    )
