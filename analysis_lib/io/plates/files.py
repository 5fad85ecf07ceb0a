"""The files that were given, and those among them that mirdx wrote itself."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ...core.files import Files, as_paths, existing
from ...errors import InputError, listing, require
from ..grid import printable
from . import rdml

SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".dat", ".gz", ".xls", ".xlsx", ".xlsm", ".ods"),
    *rdml.SUFFIXES,
}
REPORT = "report.html"
CAPTIONS = "captions.txt"
RESULT_FILES = {REPORT, "summary.json", "model.json", "panel.json"}
# Headings that only mirdx's own tables have together, whatever they are renamed to.
RESULT_HEADINGS = (
    {"sample", "assay", "flag", "usable"},
    {"sample", "call", "confidence"},
    {"sample", "flag", "odd_well"},
    {"sample", "target", "score", "call"},
    {"assay", "log2_fold_change"},
)
# These may be a user's names too. They are mirdx's beside a report.
RESULT_TABLES = {
    "normalised.csv": "sample",
    "samples.csv": "used",
    "scores.csv": "score",
    "predictions.csv": "score",
    "results.csv": "selector",
}


def list_files(files: Files, besides: Iterable[Path] = ()) -> list[Path]:
    """The files named, with each folder replaced by the tables in it.

    In a folder, mirdx's own results and the files in ``besides`` are passed over.
    """
    others = {path.resolve() for path in as_paths(besides)}
    paths: list[Path] = []
    for path in map(existing, as_paths(files)):
        if path.is_dir():
            inside = [p for p in _tables_in(path) if p.resolve() not in others]
            require(inside, f"The folder {printable(path)} holds no tables of wells.")
            paths += inside
        else:
            paths.append(path)
    require(paths, "No file was given.")
    counts = Counter(path.resolve() for path in paths)
    twice = [printable(path.name) for path, count in counts.items() if count > 1]
    require(not twice, f"{listing(twice)} is given twice.")
    return paths


def is_result(path: Path) -> bool:
    """Whether mirdx wrote it."""
    if path.name in RESULT_FILES:
        return True
    is_of_figure = path.name == CAPTIONS or path.with_suffix(".pdf").exists()
    if path.parent.name == "figures" and is_of_figure:
        return True
    if path.suffix != ".csv":
        return False
    headings = set(_start(path).partition("\n")[0].strip().split(","))
    is_known = (
        path.with_name(REPORT).exists() and RESULT_TABLES.get(path.name) in headings
    )
    return is_known or has_result_headings(headings)


def has_result_headings(headings: Iterable[object]) -> bool:
    present = set(headings)
    return any(own <= present for own in RESULT_HEADINGS)


def result_refusal(name: str) -> InputError:
    return InputError(
        f"{name} is a result that mirdx wrote, and not a plate: its wells are already "
        "averaged or scored. Give the instrument's export."
    )


def _tables_in(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError as error:
        raise InputError(
            f"Cannot read {printable(folder)}: {error.strerror}."
        ) from error
    return [
        path
        for path in entries
        if path.name[0] not in ".~" and path.is_file() and _is_table(path)
    ]


def _is_table(path: Path) -> bool:
    if path.suffix.lower() == ".xml":
        return "rdml" in _start(path)
    return path.suffix.lower() in SUFFIXES and not is_result(path)


def _start(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(2000)
    except OSError:
        return ""  # reading it in full will name the cause
