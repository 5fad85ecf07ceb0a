"""Public data sets by name: from the cache, a mirror or a download, or else a simulated stand-in."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from . import simulate
from .errors import require
from .io import read_matrix, read_plates
from .io.public import MANIFEST as MANIFEST
from .io.public import ROOT, Unavailable, fetch
from .io.public import entry as _entry

if TYPE_CHECKING:
    from .discovery import Cohort

EXAMPLES = ROOT / "data" / "examples"
stand_ins_used: set[str] = set()


@cache
def why_missing(dataset: str) -> str:
    """Which files to fetch by hand, and where to put them; empty if the data set is at hand."""
    problems = []
    for part in _entry(dataset)["files"]:
        try:
            fetch(dataset, part)
        except Unavailable as error:
            problems.append(str(error))
    return "\n".join(problems)


def _use_stand_in(dataset: str, allowed: bool) -> bool:
    if problem := why_missing(dataset):
        if not allowed:
            raise Unavailable(problem.replace("\n", " "))
        stand_ins_used.add(dataset)
    return bool(problem)


def load_wells(dataset: str, part: str, *, stand_in: bool = False) -> pd.DataFrame:
    """One file of a qPCR data set. With ``stand_in``, simulated wells if it cannot be had."""
    if not _use_stand_in(dataset, stand_in):
        return read_plates(fetch(dataset, part))
    shape = _entry(dataset)["stand_in"]
    seed = list(shape["subjects"]).index(part)
    subjects = simulate.qpcr_subjects(
        shape["subjects"][part],
        assays=shape["assays"],
        classes=shape["classes"],
        first=100 * seed + 1,
        seed=seed,
    )
    return simulate.wells(subjects, seed=seed)


def load_cohort(dataset: str, *, stand_in: bool = False) -> "Cohort":
    """A sequencing cohort, labelled. With ``stand_in``, a simulated one of its shape if it cannot be had."""
    from .discovery import make_cohort

    entry = _entry(dataset)
    require("matrix" in entry["files"], f"{dataset} is not a sequencing cohort.")
    if _use_stand_in(dataset, stand_in):
        return _simulated_cohort(entry)
    sheets = [fetch(dataset, "sheet")] if "sheet" in entry["files"] else []
    matrix = read_matrix(fetch(dataset, "matrix"), sheets=sheets, scale="counts")
    kept = ~matrix.values.index.isin(entry.get("dropped", []))
    cohort = make_cohort(
        replace(matrix, values=matrix.values[kept], samples=matrix.samples[kept]),
        entry["target"],
    )
    starts = entry.get("batches", {})
    batch = (
        np.select(
            [cohort.values.index.str.startswith(s) for s in starts.values()],
            list(starts),
            "",
        )
        if starts
        else None
    )
    return replace(
        cohort,
        scale=entry.get("scale", "counts"),
        batch=batch,
        classes=tuple(entry.get("classes", cohort.classes)),
        share_of_every_batch=entry.get("share_of_every_batch"),
    )


def _simulated_cohort(entry: dict[str, Any]) -> "Cohort":
    from .discovery import Cohort

    shape, batched = entry["stand_in"], "batches" in entry
    logs, sheet = simulate.expression(
        shape["samples"],
        shape["features"],
        markers=8,
        effect=0.6,
        factors=0.3,
        batch_shift=0.5 * batched,
    )
    logs.iloc[:, shape["detected"] :] -= 14
    batch = sheet.batch.to_numpy() if batched else None
    return Cohort(
        simulate.counts(logs, 1e6),
        (sheet.label == "case").to_numpy(),
        entry.get("scale", "counts"),
        batch,
        classes=("simulated case", "simulated control"),
        share_of_every_batch=entry.get("share_of_every_batch"),
    )


def load_clinical(
    dataset: str, *, stand_in: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The authors' batch-adjusted log values and their clinical columns, in the rows of :func:`load_cohort`.

    The two files number the samples differently, so rows are matched by their expression profiles.
    """
    from scipy.optimize import linear_sum_assignment

    cohort = load_cohort(dataset, stand_in=stand_in)
    if _use_stand_in(dataset, stand_in):
        rng = np.random.default_rng(0)
        marker = np.where(
            rng.random(len(cohort.y)) < 0.3,
            np.nan,
            np.exp(4 + cohort.y + rng.normal(size=len(cohort.y))),
        )
        sheet = {
            "CA-125": marker.round(1).astype(str),
            "outcome_cat": np.where(cohort.y, "invasive", "benign"),
        }
        return cohort.logs.loc[:, cohort.logs.median() > 1], pd.DataFrame(
            sheet, cohort.values.index
        )
    table = read_matrix(fetch(dataset, "clinical"), scale="log")
    ours = cohort.logs[table.values.columns]
    ours = ours - ours.groupby(cohort.batch).transform("mean")
    similarity = np.corrcoef(ours, table.values - table.values.mean())[
        : len(ours), len(ours) :
    ]
    rows = linear_sum_assignment(similarity, maximize=True)[1]
    return table.values.iloc[rows].set_axis(ours.index), table.samples.iloc[
        rows
    ].set_axis(ours.index)


def published(name: str) -> pd.DataFrame:
    """A table of numbers that a paper prints, as text."""
    return pd.read_csv(
        ROOT / "data" / "published" / f"{name}.csv",
        dtype=str,
        keep_default_na=False,
        comment="#",
    )
