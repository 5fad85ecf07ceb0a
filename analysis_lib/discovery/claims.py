"""Claims that a discovery study may make, each with a verdict and its evidence."""

import numpy as np
import pandas as pd

from ..core.names import assay_key
from .fold import PANEL
from .results import Study


def check_claims(study: Study, selector: str, size: int, marker: str) -> pd.DataFrame:
    """Is ``selector`` the best, does it keep ``size`` features, and is ``marker`` in every subset of every fold?"""
    means = (
        study.table.mean(axis=1).round(12).sort_values(ascending=False, kind="stable")
    )
    own = max(
        (key for key in study.pipelines if key[0] == selector),
        key=lambda key: study.estimate(key).auc,
    )
    rivals = study.gain(
        own, [key for key in study.pipelines if key[0] not in (selector, PANEL[0])]
    )
    sizes = [len(fold[selector]) for fold in study.subsets]
    frequencies = study.frequencies.drop(columns=PANEL[0], errors="ignore")
    shares = frequencies[frequencies.index.map(assay_key) == assay_key(marker)].sum()
    rows = [
        (
            f"{selector} is the best selector",
            "holds"
            if rivals.high < 0
            else "refuted"
            if rivals.low > 0
            else "not shown",
            f"It ranks {list(means.index).index(selector) + 1} of {len(means)} by mean AUC ({means[selector]:.2f}; "
            "the first has "
            f"{means.iloc[0]:.2f}). The best rival differs from its best model by {rivals}.",
        ),
        (
            f"it keeps {size} miRNAs",
            "holds"
            if sizes.count(size) > len(sizes) / 2
            else "only as the median"
            if np.median(sizes) == size
            else "does not hold",
            f"It kept {min(sizes)} to {max(sizes)} (median {np.median(sizes):.0f}), and {size} in {sizes.count(size)} "
            f"of {len(sizes)} folds.",
        ),
        (
            f"{marker} is in every subset of every resplit",
            "holds" if (shares == 1).all() else "does not hold",
            "Share of folds: "
            + ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
            + ".",
        ),
    ]
    return pd.DataFrame(rows, columns=["claim", "verdict", "evidence"])
