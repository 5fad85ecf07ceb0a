"""Columns of reasons, in which "" means that there is nothing to say."""

import numpy as np
from numpy.typing import ArrayLike

SEPARATOR = "; "


def no_reasons(count: int) -> np.ndarray:
    return np.full(count, "", object)


def add_reason(reasons: np.ndarray, rows: ArrayLike, text: ArrayLike) -> None:
    """Append a text, or one text each, to some rows: a mask, or distinct positions."""
    chosen = np.asarray(rows)
    earlier = reasons[chosen]
    if not len(earlier):
        return
    lead = np.where(earlier == "", earlier, earlier + SEPARATOR)
    reasons[chosen] = lead + np.asarray(text, object)
