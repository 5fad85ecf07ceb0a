"""Descriptions of a cohort and of selections, for figures and tables. Nothing here feeds an estimate."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from ..core.names import assay_key
from ..stats import auc_by_row
from .base import Selector
from .cohort import Cohort
from .preprocess import Preprocessor


def detection_shares(cohort: Cohort, threshold: float) -> pd.DataFrame:
    """The share of each batch's samples (a column) in which each feature exceeds ``threshold``."""
    batch = np.full(len(cohort.y), "all") if cohort.batch is None else cohort.batch
    return (cohort.values > threshold).groupby(batch).mean().T


def training_set(cohort: Cohort, train: np.ndarray) -> pd.DataFrame:
    """The rows ``train`` as a study's selectors see them."""
    logs, batch = cohort.logs.iloc[train], cohort.batch_of(train)
    fitted = Preprocessor(logs.to_numpy(), cohort.y[train], cohort.scale, batch)
    return pd.DataFrame(
        fitted.scaled(logs.to_numpy(), batch), logs.index, logs.columns[fitted.columns]
    )


def choices(selectors: Mapping[str, Selector]) -> pd.DataFrame:
    """Whether each fitted selector (a column) chose each feature."""
    return pd.DataFrame(
        {
            name: pd.Series(s.support_, s.feature_names_in_)
            for name, s in selectors.items()
        }
    ).eq(True)


def compare_lists(
    published: pd.Series, ours: Mapping[str, Mapping[str, list[str]]]
) -> pd.DataFrame:
    """Each selector's published list, then each of ours with how much of the published one it holds."""
    rows = {}
    for selector, theirs in published.items():
        for source, names in {
            "published": theirs,
            **{source: lists[selector] for source, lists in ours.items()},
        }.items():
            shared = len(set(map(assay_key, names)) & set(map(assay_key, theirs)))
            rows[selector, source] = (
                len(names),
                shared,
                ", ".join(sorted(n.removeprefix("hsa-") for n in names)),
            )
    index = pd.MultiIndex.from_tuples(rows, names=["selector", "list"])
    return pd.DataFrame(
        rows.values(), index, ["size", "in the published list", "miRNAs"]
    )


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
        scores,
        logs.index,
        [
            f"PC{i} ({share:.0%})"
            for i, share in enumerate(pca.explained_variance_ratio_, 1)
        ],
    )


def clustered_correlations(logs: pd.DataFrame) -> pd.DataFrame:
    """Pearson correlations, with similar features side by side."""
    matrix = logs.corr()
    order = hierarchy.leaves_list(
        hierarchy.linkage(
            1 - matrix.to_numpy()[np.triu_indices(len(matrix), 1)], "average"
        )
    )
    return matrix.iloc[order, order]


def single_markers(logs: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """Each feature's AUC on all samples, in its better direction, the best first."""
    area = auc_by_row(y, logs.to_numpy().T)
    table = pd.DataFrame(
        {
            "auc": np.maximum(area, 1 - area).round(12),
            "direction": np.where(area > 0.5, "up", "down"),
        },
        logs.columns,
    )
    return table.sort_values("auc", ascending=False, kind="stable").assign(
        rank=range(1, len(table) + 1)
    )
