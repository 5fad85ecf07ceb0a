"""The whole path of recursive feature elimination, with ridge logistic regression.

The penalty is C = 1. Each fit starts from the last, and is only as exact as it takes
to tell which weight is the smallest. The inverse Hessian loses the dropped feature by
a rank-one update, and is computed anew only when Newton's steps stop shrinking.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .rfe_coarse import eliminate_coarsely
from .rfe_newton import Path
from .rfe_tall import eliminate_tall
from .rfe_wide import eliminate_wide


class Elimination(NamedTuple):
    """The outcome of a path."""

    order: np.ndarray  # the columns, from the last one standing to the first dropped
    scores: np.ndarray  # held-out log-odds, a row per size from 1 column up


def rfe_path(
    train: np.ndarray,
    y: np.ndarray,
    held_out: np.ndarray | None = None,
    leaps: Sequence[int] = (),
) -> Elimination:
    """Drop the columns of ``train`` one by one, scoring ``held_out`` at each size.

    Before that, the path goes straight to each of the falling sizes in ``leaps``.
    """
    samples = len(train)
    rows = train if held_out is None else np.vstack([train, held_out])
    data = np.array(rows.T, float, order="C")
    labels = np.array(y, float)
    order, coarse_scores = eliminate_coarsely(data, labels, leaps)
    left = np.sort(order[: leaps[-1]]) if leaps else order
    path = Path(
        data=data[left] if leaps else data,
        y=labels,
        margin=np.zeros(len(rows)),
        order=left.copy(),
        scores=np.empty((len(left), len(rows) - samples)),
    )
    is_wide = len(left) > samples
    start = eliminate_wide(path) if is_wide else np.zeros(len(left) + 1)
    eliminate_tall(path, start)
    return Elimination(
        np.r_[path.order, order[len(left) :]],
        np.vstack([path.scores, *coarse_scores[::-1]]),
    )
