"""The time of one path of RFE and of the lasso, against other libraries."""

import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from analysis_lib.discovery.kernels.lasso import lasso_path
from analysis_lib.discovery.kernels.rfe import rfe_path

from .sklearn_study import LASSO_STRENGTHS
from .speed_discover import Matrix, matrices
from .timing import seconds

RUNS = 3


def against_peers(folder: Path) -> None:
    """Each on one core."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ratios = [compare_paths(matrix) for matrix in matrices()]
    print(f"RFE, geometric mean: {geometric_mean(ratios):.0f}x")


def compare_paths(matrix: Matrix) -> float:
    """Print how many times faster our paths are, and return that ratio for RFE."""
    values = matrix.table.drop(columns="label")
    X = ((values - values.mean()) / values.std()).to_numpy(copy=True)
    y = matrix.table.label.to_numpy()

    their_rfe = RFE(LogisticRegression(max_iter=1000), n_features_to_select=1)
    slow = seconds(partial(their_rfe.fit, X, y), runs=1)
    rfe_ratio = slow / seconds(partial(rfe_path, X, y))

    our_lasso = seconds(partial(lasso_path, X, y, LASSO_STRENGTHS))
    peers = {"scikit-learn": sklearn_lasso, "skglm": skglm_lasso, "celer": celer_lasso}
    lasso_ratios = [
        f"{seconds(partial(peer, X, y), RUNS) / our_lasso:.1f}x {name}"
        for name, peer in peers.items()
    ]
    print(
        f"paths, {matrix.name}: RFE {rfe_ratio:.0f}x; lasso {', '.join(lasso_ratios)}"
    )
    return rfe_ratio


def sklearn_lasso(X: np.ndarray, y: np.ndarray) -> None:
    for strength in LASSO_STRENGTHS:
        LogisticRegression(C=strength, l1_ratio=1, solver="liblinear").fit(X, y)


def skglm_lasso(X: np.ndarray, y: np.ndarray) -> None:
    import skglm  # of the bench extra, which the other parts do without

    model = skglm.SparseLogisticRegression(warm_start=True)
    for strength in LASSO_STRENGTHS:
        model.set_params(alpha=1 / (strength * len(y))).fit(X, y)


def celer_lasso(X: np.ndarray, y: np.ndarray) -> None:
    import celer  # of the bench extra, which the other parts do without

    signs = np.where(y, 1.0, -1.0)
    celer.celer_path(X, signs, "logreg", alphas=1 / LASSO_STRENGTHS, tol=1e-4)
