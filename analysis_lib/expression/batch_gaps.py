"""Assays that one batch fails to detect, though the others do."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from ..core import Design

RARELY = 0.2  # of a batch's samples, as for the studies of a merge
BY_CHANCE = 1e-3  # strict, as every assay is looked at in every batch


def batch_gaps(detected: np.ndarray, design: Design) -> pd.DataFrame:
    """Whether each batch (a row) rarely detects each assay (a column), beyond chance.

    A batch is set against the same classes in the others, so that a batch of controls
    may lack a marker that only cases have.
    """
    if design.batch is None:
        return pd.DataFrame(np.zeros((0, detected.shape[1]), bool))
    codes, batches = pd.factorize(design.batch)
    in_batch = codes == np.arange(len(batches))[:, None]
    expected = np.zeros((len(batches), detected.shape[1]))
    for side in (design.y, ~design.y):
        own = in_batch[:, side].sum(axis=1, keepdims=True)
        own_hits = in_batch[:, side].astype(float) @ detected[side]
        other_hits = own_hits.sum(axis=0) - own_hits
        expected += own * other_hits / (side.sum() - own + 1)  # never quite all
    size = in_batch.sum(axis=1, keepdims=True)
    hits = in_batch.astype(float) @ detected
    is_unlikely = bdtr(hits, size, expected / size) < BY_CHANCE
    return pd.DataFrame(is_unlikely & (hits / size < RARELY), batches)
