"""Results are never lost: a job replaces only an earlier result of the same job."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ..core.files import checksums
from ..errors import listing, option, require

REPORT = "report.html"
FIGURES = "figures"
Kind = Literal["figure", "file"]  # in the folder of figures, or beside the report
# What each job writes beside its report and its summary. The first is its own alone,
# except for qc, which therefore comes last.
OWN_FILES = {
    "train": ("model.json", "replicates.csv", "held_out.csv", "repeats.csv"),
    "diagnose": ("calls.csv", "replicates.csv", "repeats.csv"),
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
    "qc": ("replicates.csv", "repeats.csv"),
}
# A report that does not name its job had only these beside it.
_BESIDE_UNNAMED = {
    *(REPORT, "summary.json", "replicates.csv", "model.json", "calls.csv"),
    *("panel.json", "results.csv", "predictions.csv", "scores.csv"),
}
_NAMES_ITS_JOB = re.compile(rb'<meta name="mirdx-job" content="(\w+)">')
_LISTS = re.compile(rb'<data class="mirdx-(figure|file)" value="([\w.]+) (\w+)">')
_MADE_BY_MIRDX = re.compile(rb"<p>mirdx [\d.]+, Python ")


def check_folder(folder: Path, job: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or in which a job would cost a file."""
    remedy = f"Choose another folder for {option('out')}."
    for place in (folder, folder / FIGURES):
        require(_is_writable(place), f"Cannot write to {place}. {remedy}")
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
    listed = _checksums_in_report(folder, "file")
    edited = [
        path.name
        for path in present
        if path.name in listed and checksums([path]) != [listed[path.name]]
    ]
    require(
        not edited,
        f"{job} would overwrite your changes to {listing(edited)} in {folder}. Move "
        f"what you want to keep, or choose another folder for {option('out')}.",
    )


def _is_writable(folder: Path) -> bool:
    nearest = next(filter(os.path.lexists, [folder, *folder.absolute().parents]))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


class FigureFiles(NamedTuple):
    """The names in a folder of figures: an earlier report's own, and the others."""

    earlier: frozenset[str]
    others: frozenset[str]


def figure_files(folder: Path, inputs: Iterable[Path] = ()) -> FigureFiles:
    """A file is the earlier report's if that lists it, and nobody has changed it."""
    listed = _checksums_in_report(folder, "figure")
    read = {path.resolve() for path in inputs}
    present = list((folder / FIGURES).glob("*"))
    earlier = frozenset(
        path.name
        for path in present
        if path.name in listed
        and path.is_file()
        and path.resolve() not in read
        and checksums([path]) == [listed[path.name]]
    )
    return FigureFiles(earlier, frozenset(path.name for path in present) - earlier)


def listed_in_report(files: Mapping[str, bytes], kind: Kind) -> str:
    """HTML by which the next run tells the files that it may replace."""
    sums = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    return "\n".join(
        f'<data class="mirdx-{kind}" value="{name} {checksum}"></data>'
        for name, checksum in sums.items()
    )


def _checksums_in_report(folder: Path, kind: Kind) -> dict[str, str]:
    return {
        name.decode(): checksum.decode()
        for listed_as, name, checksum in _LISTS.findall(_report_in(folder))
        if listed_as.decode() == kind
    }


def _report_in(folder: Path) -> bytes:
    report = folder / REPORT
    return report.read_bytes() if report.is_file() else b""


class _Earlier(NamedTuple):
    jobs: list[str]
    files: set[str]


def _earlier_result(folder: Path) -> _Earlier:
    """The job whose report is in the folder, and the files that it may have written.

    A report that does not name its job is told by the files beside it.
    """
    page = _report_in(folder)
    named = _NAMES_ITS_JOB.search(page)
    if named:
        job = named[1].decode()
        return _Earlier([job], {REPORT, "summary.json", *OWN_FILES.get(job, ())})
    if not _MADE_BY_MIRDX.search(page):
        return _Earlier([], set())
    jobs = [job for job, names in OWN_FILES.items() if (folder / names[0]).exists()]
    return _Earlier([job for job in jobs if job != "qc"] or jobs, _BESIDE_UNNAMED)
