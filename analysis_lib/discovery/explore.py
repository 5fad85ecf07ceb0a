"""Descriptions of a whole cohort, for figures. Nothing here feeds an estimate."""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from ..stats import auc_by_row
from .cohort import Cohort
from .preprocess import DETECTED, Preprocessor, log_abundance


def detection_shares(cohort: Cohort) -> pd.DataFrame:
    """The share of each batch's samples (a column) in which each feature is detected."""
    above = log_abundance(cohort.values.to_numpy(float), cohort.scale) > DETECTED.get(cohort.scale, -np.inf)
    batch = np.full(len(above), "all") if cohort.batch is None else cohort.batch
    return pd.DataFrame(above, columns=cohort.values.columns).groupby(batch).mean().T


def filtered_logs(cohort: Cohort, *, adjusted: bool = True) -> pd.DataFrame:
    """The features that pass the filter, with or without ComBat, both fitted to all samples."""
    logs = cohort.logs.to_numpy()
    fitted = Preprocessor(logs, cohort.y, cohort.scale, cohort.batch)
    return pd.DataFrame(
        fitted.logs(logs, cohort.batch if adjusted else None),
        cohort.logs.index,
        cohort.logs.columns[fitted.columns],
    )


def principal_components(logs: pd.DataFrame) -> pd.DataFrame:
    """The first two components, named with their share of the variance."""
    from sklearn.decomposition import PCA

    pca = PCA(2, random_state=0)
    scores = pca.fit_transform(logs.to_numpy())
    return pd.DataFrame(
        scores, logs.index, [f"PC{i} ({share:.0%})" for i, share in enumerate(pca.explained_variance_ratio_, 1)]
    )


def clustered_correlations(logs: pd.DataFrame) -> pd.DataFrame:
    """Pearson correlations, with similar features side by side."""
    matrix = logs.corr()
    order = hierarchy.leaves_list(
        hierarchy.linkage(1 - matrix.to_numpy()[np.triu_indices(len(matrix), 1)], "average")
    )
    return matrix.iloc[order, order]


def single_markers(logs: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """Each feature's AUC on all samples, in its better direction, the best first."""
    area = auc_by_row(y, logs.to_numpy().T)
    table = pd.DataFrame(
        {"auc": np.maximum(area, 1 - area).round(12), "direction": np.where(area > 0.5, "up", "down")}, logs.columns
    )
    return table.sort_values("auc", ascending=False, kind="stable").assign(rank=range(1, len(table) + 1))
