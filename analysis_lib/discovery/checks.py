"""What to look for in a cohort before the long run starts."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from ..core.sheet import column
from ..core.text import heading
from ..errors import listing, require
from ..stats import auc, auc_interval, class_moments
from .cohort import Cohort

_TECHNICAL = (
    "batch",
    "plate",
    "run",
    "lane",
    "machine",
    "instrument",
    "site",
    "center",
    "centre",
    "study",
    "cohort",
    "date",
    "chip",
    "slide",
    "platform",
)
FEWEST_COMPARABLE = 5


def refuse_leaks(cohort: Cohort) -> None:
    """Stop at duplicate samples, and at a feature that copies the label."""
    values, logs = cohort.values, cohort.logs.to_numpy()
    raw = np.nan_to_num(values.to_numpy(float), nan=0, posinf=40)
    difference, residuals = class_moments(raw, cohort.y)
    copies = values.columns[np.abs(difference) > 20 * residuals.std(axis=0) + 1e-9]
    if cohort.scale == "cq":  # undetected in one class is a marker, not a copy
        copies = copies[np.isfinite(values[copies]).all()]
    require(
        copies.empty,
        f"{listing(copies)} copies the label. Leave it out with --exclude.",
    )
    if logs.shape[1] >= 5:
        profiles = pd.DataFrame(np.where(np.isfinite(logs), logs, np.nan))
        keys = pd.util.hash_pandas_object(
            profiles.sub(profiles.mean(axis=1), axis=0).round(5) + 0.0, index=False
        )
        twins = [
            rows
            for rows in keys.groupby(keys).indices.values()
            if len(set(cohort.person[rows])) > 1
        ]
        named = [" = ".join(map(str, values.index[rows])) for rows in twins]
        require(
            not twins,
            f"Duplicate samples: {listing(named)} have the same values. Keep one of each.",
        )


def batch_table(cohort: Cohort) -> pd.DataFrame:
    """The samples of each class in each batch."""
    counts = pd.crosstab(np.asarray(cohort.batch), cohort.y).iloc[:, ::-1]
    return counts.set_axis(list(cohort.classes), axis=1).rename_axis("batch")


def is_confounded(cohort: Cohort) -> bool:
    """Whether too few people share a batch with the other class for batch and class to be told apart."""
    if cohort.batch is None or len(set(cohort.batch)) < 2:
        return False
    people = (
        pd.Series(cohort.person)
        .groupby([cohort.batch, cohort.y])
        .nunique()
        .unstack(fill_value=0)
    )
    return bool(people.min(axis=1).sum() < min(FEWEST_COMPARABLE, *cohort.people))


def technical_warnings(cohort: Cohort) -> list[str]:
    """Depth, mean level and technical columns that predict the class."""
    logs, found = cohort.logs.where(np.isfinite(cohort.logs)), []
    name, level = (
        ("Sequencing depth", cohort.values.sum(axis=1))
        if cohort.scale in ("counts", "tpm")
        else ("The mean level", logs.mean(axis=1))
    )
    area = auc(cohort.y, level.round(6).fillna(level.min()))
    area = max(area, 1 - area)
    if area >= 0.6 and auc_interval(area, *cohort.people)[0] > 0.5:
        found.append(
            f"{name} of a sample predicts its class (AUC {area:.2f}). The classes may have been handled differently."
        )
    for title in cohort.samples:
        if cohort.batch is None and any(word in heading(title) for word in _TECHNICAL):
            counts = pd.crosstab(
                column(cohort.samples.astype(str), title).to_numpy(), cohort.y
            )
            if (
                1 < len(counts) < len(cohort.y) / 2
                and chi2_contingency(counts).pvalue < 0.01
            ):
                found.append(
                    f'The column "{title}" goes with the class. If it is technical, run again with --batch "{title}".'
                )
    return found
