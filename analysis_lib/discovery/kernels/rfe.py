"""The whole path of recursive feature elimination, with ridge logistic regression.

The penalty is C = 1. Each fit starts from the last, and is only as exact as it takes
to tell which weight is the smallest. The inverse Hessian loses the dropped feature by
a rank-one update, and is computed anew only when Newton's steps stop shrinking.
"""

from typing import NamedTuple

import numpy as np

from .rfe_newton import Path
from .rfe_tall import eliminate_tall
from .rfe_wide import eliminate_wide


class Elimination(NamedTuple):
    """The outcome of a path."""

    order: np.ndarray  # the columns, from the last one standing to the first dropped
    scores: np.ndarray  # held-out log-odds with 1, 2, ... columns: a row per size


def rfe_path(
    train: np.ndarray, y: np.ndarray, held_out: np.ndarray | None = None
) -> Elimination:
    """Drop the columns of ``train`` one by one, scoring ``held_out`` at each size."""
    samples, features = train.shape
    rows = train if held_out is None else np.vstack([train, held_out])
    path = Path(
        data=np.array(rows.T, float, order="C"),
        y=np.array(y, float),
        margin=np.zeros(len(rows)),
        order=np.arange(features),
        scores=np.empty((features, len(rows) - samples)),
    )
    is_wide = features > samples
    start = eliminate_wide(path) if is_wide else np.zeros(features + 1)
    eliminate_tall(path, start)
    return Elimination(path.order, path.scores)
