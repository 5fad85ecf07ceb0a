"""Results are never lost: a job replaces only an earlier result of the same job."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..errors import listing, option, require

REPORT = "report.html"
# What each job writes beside its report and its summary. The first is its own alone,
# except for qc, which therefore comes last.
OWN_FILES = {
    "train": ("model.json", "replicates.csv", "held_out.csv"),
    "diagnose": ("calls.csv", "replicates.csv"),
    "discover": (
        "panel.json",
        "results.csv",
        "predictions.csv",
        "assays.csv",
        "differential.csv",
        "samples.csv",
    ),
    "compare": ("differential.csv", "normalised.csv", "samples.csv"),
    "validate": ("scores.csv", "assays.csv", "samples.csv"),
    "qc": ("replicates.csv",),
}
# A report that does not name its job had only these beside it.
_BESIDE_UNNAMED = {
    *(REPORT, "summary.json", "replicates.csv", "model.json", "calls.csv"),
    *("panel.json", "results.csv", "predictions.csv", "scores.csv"),
}
_NAMES_ITS_JOB = re.compile(rb'<meta name="mirdx-job" content="(\w+)">')
_MADE_BY_MIRDX = re.compile(rb"<p>mirdx [\d.]+, Python ")


def check_folder(folder: Path, job: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or in which a job would cost a file."""
    remedy = f"Choose another folder for {option('out')}."
    nearest = next(one for one in [folder, *folder.absolute().parents] if one.exists())
    writable = nearest.is_dir() and os.access(nearest, os.W_OK)
    require(writable, f"Cannot write to {folder}. {remedy}")
    names = (REPORT, "summary.json", *OWN_FILES[job])
    present = [folder / name for name in names if os.path.lexists(folder / name)]
    read = [path for path in inputs if path.exists()]
    for path in present:
        require(
            path.is_file() and not any(map(path.samefile, read)),
            f"Writing {path} would overwrite an input or a folder. {remedy}",
        )
    earlier = _earlier_result(folder)
    others = [name for name in earlier.jobs if name != job]
    require(
        not others,
        f"{folder} holds the results of {listing(others)}, which {job} would "
        f"overwrite. {remedy}",
    )
    foreign = [path.name for path in present if path.name not in earlier.files]
    require(
        not foreign,
        f"{job} would overwrite {listing(foreign)} in {folder}, which no earlier "
        f"{job} wrote. {remedy}",
    )


class _Earlier(NamedTuple):
    jobs: list[str]
    files: set[str]


def _earlier_result(folder: Path) -> _Earlier:
    """The job whose report is in the folder, and the files that it may have written.

    A report that does not name its job is told by the files beside it.
    """
    report = folder / REPORT
    page = report.read_bytes() if report.is_file() else b""
    named = _NAMES_ITS_JOB.search(page)
    if named:
        job = named[1].decode()
        return _Earlier([job], {REPORT, "summary.json", *OWN_FILES.get(job, ())})
    if not _MADE_BY_MIRDX.search(page):
        return _Earlier([], set())
    jobs = [job for job, names in OWN_FILES.items() if (folder / names[0]).exists()]
    return _Earlier([job for job in jobs if job != "qc"] or jobs, _BESIDE_UNNAMED)
