"""A locked panel on an external cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.files import File, Files, as_paths
from ..core.names import find_assay
from ..core.text import Names
from ..discovery import Estimate, checks, make_cohort
from ..discovery.candidate import Candidate
from ..discovery.estimates import Bootstrap
from ..errors import listing, require
from .matrices import read_matrices
from .plates import is_simulated


@dataclass(frozen=True)
class Validation:
    """A locked panel's scores in an external cohort."""

    candidate: Candidate
    scores: pd.DataFrame
    estimate: Estimate
    summary: dict[str, Any]
    inputs: list[Path]


def validate(
    panel: Candidate | File,
    matrix: File,
    *,
    target: Names | None = None,
    versus: Names | None = None,
    labels: Files | None = None,
    label_column: str | None = None,
    scale: str | None = None,
    batch: str | None = None,
    group: str | None = None,
    aliases: Mapping[str, str] | None = None,
) -> Validation:
    """Score an external cohort with a panel's weights as they are. Nothing is fitted, not even the direction."""
    candidate = panel if isinstance(panel, Candidate) else Candidate.load(panel)
    (data,) = read_matrices(
        matrix, labels, scale, [label_column, batch, group]
    ).values()
    renamed = {
        find_assay(old, data.values, Path(matrix).name): new
        for old, new in (aliases or {}).items()
    }
    data = replace(data, values=data.values.rename(columns=renamed))
    score = candidate.score(data, Path(matrix).name)
    scored, gaps = score.notna(), score.index[score.isna()]
    complete = replace(data, values=data.values[scored], samples=data.samples[scored])
    cohort = make_cohort(
        complete,
        target or candidate.target.split("+"),
        versus,
        label=label_column,
        batch=batch,
        group=group,
    )
    require(
        not checks.is_confounded(cohort),
        "Batch and class cannot be told apart in this cohort, so it can validate nothing.",
    )
    swapped = cohort.classes[0].casefold() == candidate.versus.casefold()
    rows, values = (
        np.arange(len(cohort.y)),
        score[cohort.values.index].to_numpy() * (-1 if swapped else 1),
    )
    estimate = Bootstrap(
        cohort.y, cohort.person, cohort.batch, [(rows[:0], rows)], [values[:, None]]
    ).estimate(0)
    verdict = (
        "The locked panel holds up"
        if estimate.low > 0.5
        else "No evidence that the locked panel works"
    )
    notes = [
        *cohort.notes,
        *[f"Not scored, as an assay is missing: {listing(gaps, len(gaps))}."]
        * bool(len(gaps)),
    ]
    summary = {
        "verdict": f"{verdict} in this cohort: AUC {estimate}.",
        "auc": estimate.auc,
        "auc_low": estimate.low,
        "auc_high": estimate.high,
        "n_target": cohort.y.sum(),
        "n_versus": (~cohort.y).sum(),
        "simulated": is_simulated(score.index),
        "warnings": checks.technical_warnings(cohort),
        "notes": notes,
    }
    scores = pd.DataFrame(
        {"sample": cohort.values.index, "score": values, "target": cohort.y}
    )
    inputs = (
        as_paths(matrix)
        + as_paths(labels)
        + ([] if isinstance(panel, Candidate) else [Path(panel)])
    )
    return Validation(candidate, scores, estimate, summary, inputs)
