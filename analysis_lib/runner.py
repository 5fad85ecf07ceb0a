"""Running notebooks: in parallel, only when out of date, leaving nothing that varies.

Under an output folder, ``notebooks/`` gets the notebooks, ``figures/`` what they save,
and ``build/done/`` a record of each run.
"""

import hashlib
import json
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import nbformat
from joblib import cpu_count
from tqdm import tqdm

from . import datasets, progress
from .core.files import File, as_path, checksums
from .core.text import split_names
from .errors import InputError, listing, option, require, suggestion
from .running.kernel import Execution, tidy
from .running.parameters import share_out, with_values

LIBRARY = Path(__file__).parent
# Another version of one of these may change a number or a picture.
DEPENDENCIES = ("numpy", "scipy", "pandas", "matplotlib", "scikit-learn", "numba")
SLOW_PREFIX = "2"  # the discovery studies start first, so that no core ends up idle
SECONDS_BETWEEN_COUNTS = 0.3
STAND_IN_BANNER = (
    "# SIMULATED STAND-IN\n**The real data could not be had.** Every number and figure "
    "below is simulated. Only what is marked as the paper's is real."
)
PARAMETERS_BANNER = (
    "**Run with other parameters.** They are in the cell after the defaults. Tables, "
    "figures and the sentences under them follow them."
)


@dataclass(frozen=True)
class _Run:
    """One notebook to run. ``why_missing`` is empty if its data can be had."""

    source: Path
    execution: Execution
    parameters: dict[str, object]
    why_missing: str
    folder: Path

    @property
    def notebook(self) -> nbformat.NotebookNode:
        return self.execution.notebook

    @property
    def record(self) -> Path:
        return self.folder / "build" / "done" / f"{self.source.stem}.json"


def run_notebooks(
    names: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    out: File | None = None,
) -> None:
    """Run the notebooks in ./notebooks whose names start with one of ``names``.

    They are rewritten in place, unless ``out`` names another folder. A notebook whose
    data cannot be had runs on a stand-in, and goes to a folder of its own.
    """
    paths = _choose(names)
    folder = as_path(out or ".")
    stand_in_folder = folder / "stand-in" if out else Path("build", "stand-in")
    require(
        not parameters or folder.resolve() not in (Path.cwd(), datasets.ROOT.resolve()),
        f"Other parameters need another folder: give {option('out')} "
        "(with make, OUT=).",
    )
    values = share_out(parameters or {}, paths)
    with progress.shown("run"):
        runs = []
        for path in progress.counting(paths, "looking for the notebooks' data"):
            notebook = _read(path, values[path])
            why_missing = _why_missing(notebook, values[path])
            destination = stand_in_folder if why_missing else folder
            execution = Execution(notebook)
            runs.append(_Run(path, execution, values[path], why_missing, destination))
        runs.sort(key=lambda run: not run.source.name.startswith(SLOW_PREFIX))
        _run_all(runs)
    if out and not all(run.why_missing for run in runs):
        print(f"The notebooks, and the figures that they save, are in {folder}.")
    remedies = [line for run in runs for line in run.why_missing.splitlines()]
    if remedies:
        print(
            "\nSome notebooks ran on SIMULATED stand-ins; their output is in "
            f"{stand_in_folder}. For the real thing:"
        )
        print("\n".join(dict.fromkeys(remedies)))


def _choose(names: Sequence[str]) -> list[Path]:
    paths = sorted(Path("notebooks").glob("*.ipynb"))
    require(
        paths,
        "There is no notebooks folder here. "
        "Run this in a checkout, or in a folder made by mirdx init.",
    )
    for name in names:
        hint = suggestion(name, (path.stem for path in paths))
        require(
            any(path.name.startswith(name) for path in paths),
            f'No notebook starts with "{name}".{hint}',
        )
    if not names:
        return paths
    return [path for path in paths if path.name.startswith(tuple(names))]


def _read(path: Path, values: dict[str, object]) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    return with_values(notebook, values) if values else notebook


def _run_all(runs: list[_Run]) -> None:
    """Run them side by side. A failure or Ctrl-C stops those that are under way."""
    pool = ThreadPoolExecutor(cpu_count())
    waiting = {pool.submit(_bring_up_to_date, run): run for run in runs}
    try:
        while waiting:
            finished, _ = wait(waiting, SECONDS_BETWEEN_COUNTS, FIRST_COMPLETED)
            for future in finished:
                del waiting[future]
                tqdm.write(future.result())  # print would run into the status line
                sys.stdout.flush()
            under_way = [_place(waiting[one]) for one in waiting if one.running()]
            done = f"{len(runs) - len(waiting)} of {len(runs)} done"
            progress.step("; ".join([done, *under_way]))
    finally:
        for run in runs:
            run.execution.stop.set()
        pool.shutdown(cancel_futures=True)


def _place(run: _Run) -> str:
    number = run.source.stem.partition("_")[0]
    cell = min(run.execution.cells_done + 1, run.execution.cells)
    return f"notebook {number} at cell {cell} of {run.execution.cells}"


def _why_missing(notebook: nbformat.NotebookNode, parameters: dict[str, object]) -> str:
    dataset = notebook.metadata.get("mirdx", {}).get("dataset")
    if not dataset:
        return ""
    names = split_names(str(parameters.get("dataset", dataset)))
    return "\n".join(filter(None, map(datasets.why_missing, names)))


def _bring_up_to_date(run: _Run) -> str:
    """Run a notebook if it needs it, and say in a line what was done."""
    started = time.monotonic()
    fingerprint = _fingerprint(run)
    if _is_up_to_date(run, fingerprint):
        return f"{run.source.name}: up to date"
    run.record.parent.mkdir(parents=True, exist_ok=True)
    # Nothing is replaced until the whole notebook has run.
    with tempfile.TemporaryDirectory(dir=run.record.parent) as name:
        staging = Path(name).resolve()
        _execute(run, staging)
        files = _publish(staging, run.folder)
    run.record.write_text(json.dumps({"inputs": fingerprint, "files": files}), "utf-8")
    line = f"{run.source.name}: {time.monotonic() - started:.0f} s"
    return f"{line} (SIMULATED stand-in)" if run.why_missing else line


def _fingerprint(run: _Run) -> str:
    """Of all that a notebook's output depends on."""
    files = [
        *LIBRARY.rglob("*"),  # its templates and tables, as well as its code
        *datasets.EXAMPLES.iterdir(),
        *datasets.ROOT.glob("data/published/*"),
        datasets.ROOT / "data" / "manifest.toml",
    ]
    files = [f for f in files if f.is_file() and "__pycache__" not in f.parts]
    state = {
        "cells": [cell.source for cell in run.notebook.cells],
        "published": _published(run),
        "files": checksums(sorted(files)),
        "dependencies": [version(name) for name in DEPENDENCIES],
    }
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()


def _is_up_to_date(run: _Run, fingerprint: str) -> bool:
    if run.notebook.metadata.get("mirdx", {}).get("reads_user_files"):
        return False  # the fingerprint does not cover those
    try:
        record = json.loads(run.record.read_bytes())
        found = checksums(run.folder / name for name in record["files"])
        is_untouched = found == list(record["files"].values())
        return is_untouched and record["inputs"] == fingerprint
    except (OSError, ValueError, KeyError):
        return False


def _published(run: _Run) -> dict[str, object] | None:
    """The parameters that earn the plain file names; None if this run cannot."""
    recorded = run.notebook.metadata.get("mirdx", {}).get("published", {})
    return recorded if run.parameters.keys() <= recorded.keys() else None


def _execute(run: _Run, staging: Path) -> None:
    environment = {
        "MIRDX_FIGURES": str(staging / "figures"),
        "MIRDX_PUBLISHED": json.dumps(_published(run)),
        "MIRDX_OFFLINE": "1",  # the data were fetched before, or cannot be
        "TQDM_DISABLE": "1",
    }
    try:
        run.execution.run(run.source.parent, environment)
    except InputError as error:
        given = listing(f"{name}={value!r}" for name, value in run.parameters.items())
        how = f" with {given}" if run.parameters else ""
        raise InputError(f"{run.source.name} failed{how}: {error}") from error
    notebook = run.notebook
    tidy(notebook)
    if run.why_missing or run.parameters:
        banner = STAND_IN_BANNER if run.why_missing else PARAMETERS_BANNER
        cells = [cell for cell in notebook.cells if cell.get("id") != "banner"]
        notebook.cells = [nbformat.v4.new_markdown_cell(banner, id="banner"), *cells]
    (staging / "notebooks").mkdir()
    nbformat.write(notebook, staging / "notebooks" / run.source.name)


def _publish(staging: Path, folder: Path) -> dict[str, str]:
    """Move the figures and the notebook into place, and give each one's checksum."""
    names = [path.relative_to(staging) for path in sorted(staging.glob("*/*"))]
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(folder / name)
    digests = checksums(folder / name for name in names)
    return dict(zip(map(Path.as_posix, names), digests, strict=True))
