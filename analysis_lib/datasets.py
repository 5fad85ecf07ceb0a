"""Public data sets by name: from the cache, a mirror or a download, or else a simulated stand-in."""

import os
import shutil
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pooch

from . import simulate
from .core.files import checksums
from .errors import InputError, listing, require
from .io import read_matrix, read_plates

if TYPE_CHECKING:
    from .discovery import Cohort

_PACKAGE = Path(__file__).parent
_INSTALLED = (_PACKAGE / "bundled").is_dir()
ROOT = _PACKAGE / "bundled" if _INSTALLED else _PACKAGE.parent
EXAMPLES = ROOT / "data" / "examples"
MANIFEST = tomllib.loads((ROOT / "data" / "manifest.toml").read_text(encoding="utf-8"))
stand_ins_used: set[str] = (
    set()
)  # in this process; the notebook helpers stamp what they show while it is not empty


class Unavailable(InputError):
    """A public file is in neither the cache nor the mirror, and cannot be downloaded."""


def _entry(dataset: str) -> dict[str, Any]:
    require(
        dataset in MANIFEST,
        f'There is no data set "{dataset}". Choose from {listing(MANIFEST)}.',
    )
    return MANIFEST[dataset]


def fetch(dataset: str, part: str) -> Path:
    """A file whose checksum is right.

    The cache is ``MIRDX_CACHE`` if set, the mirror is ``MIRDX_DATA_MIRROR``, and ``MIRDX_OFFLINE`` forbids downloads.
    """
    file = _entry(dataset)["files"][part]
    default = pooch.os_cache("mirdx") if _INSTALLED else ROOT / "data" / "cache"
    cached = Path(os.environ.get("MIRDX_CACHE") or default, dataset, file["name"])
    mirror = os.environ.get("MIRDX_DATA_MIRROR")
    for path in [cached, *([Path(mirror, dataset, file["name"])] if mirror else [])]:
        if path.is_file() and checksums([path]) == [file["sha256"]]:
            if path != cached:  # so that a later session needs no mirror
                cached.parent.mkdir(parents=True, exist_ok=True)
                Path(shutil.copyfile(path, f"{cached}.{os.getpid()}")).replace(cached)
            return cached
    try:
        require(not os.environ.get("MIRDX_OFFLINE"), "Downloads are off.")
        pooch.get_logger().setLevel("WARNING")
        return Path(
            pooch.retrieve(
                file["url"],
                file["sha256"],
                cached.name,
                cached.parent,
                downloader=pooch.HTTPDownloader(timeout=20),
            )
        )
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"Cannot get {file['name']}. Fetch {file['url']} and save it as {cached}."
        ) from error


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
