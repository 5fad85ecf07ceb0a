"""Running notebooks: in parallel, only when out of date, leaving nothing that varies.

Under an output folder, ``notebooks/`` gets the notebooks, ``figures/`` what they save,
and ``build/done/`` a record of each run.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import nbformat
import papermill
import yaml
from joblib import cpu_count

from . import datasets
from .core.files import File, as_path, checksums
from .core.text import split_names
from .errors import InputError, listing, option, require, suggestion

LIBRARY = Path(__file__).parent
# Another version of one of these may change a number or a picture.
DEPENDENCIES = ("numpy", "scipy", "pandas", "matplotlib", "scikit-learn", "numba")
SLOW_PREFIX = "2"  # the discovery studies start first, so that no core ends up idle
# Kernels that start together can pick the same free port, and one then never answers.
KERNEL_STARTS = 3
_KERNEL_NOT_STARTED = re.compile(r"Kernel (didn't respond|died before replying)")
STAND_IN_BANNER = (
    "# SIMULATED STAND-IN\n**The real data could not be had.** Every number and figure "
    "below is simulated. The prose describes the real data."
)
PARAMETERS_BANNER = (
    "**Run with other parameters.** The outputs follow them; numbers in the prose "
    "describe the default run."
)


@dataclass(frozen=True)
class _Run:
    """One notebook to run. ``why_missing`` is empty if its data can be had."""

    source: Path
    notebook: nbformat.NotebookNode
    parameters: dict[str, object]
    why_missing: str
    folder: Path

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
    values = {name: _value(text) for name, text in (parameters or {}).items()}
    require(
        not values or folder.resolve() != Path.cwd(),
        f"Other parameters need another folder: give {option('out')} "
        "(with make, OUT=).",
    )
    runs = []
    for path, own_values in _share_out(values, paths).items():
        notebook = nbformat.read(path, as_version=4)
        why_missing = _why_missing(notebook, own_values)
        destination = stand_in_folder if why_missing else folder
        runs.append(_Run(path, notebook, own_values, why_missing, destination))
    runs.sort(key=lambda run: not run.source.name.startswith(SLOW_PREFIX))

    with ThreadPoolExecutor(cpu_count()) as pool:
        for line in pool.map(_bring_up_to_date, runs):
            print(line, flush=True)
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


def _value(text: str) -> object:
    """A parameter as it was typed: a number, a truth value, a list, a path or text."""
    if text in ("True", "False"):
        return text == "True"
    with suppress(ValueError):
        return json.loads(text)
    looks_like_path = Path(text).suffix or os.sep in text or os.path.isdir(text)
    if looks_like_path and os.path.exists(text):
        return str(Path(text).resolve())  # a notebook runs in its own folder
    return text


def _share_out(
    values: dict[str, object], paths: list[Path]
) -> dict[Path, dict[str, object]]:
    """For each notebook, those of the values that it has a parameter for."""
    if not values:
        return {path: {} for path in paths}
    accepted = {path: papermill.inspect_notebook(path) for path in paths}
    known = sorted(set().union(*accepted.values()))
    unknown = [name for name in values if name not in known]
    require(
        not unknown,
        f"There is no parameter {listing(unknown)}. "
        f"These notebooks take {listing(known, most=len(known))}.",
    )
    return {
        path: {name: value for name, value in values.items() if name in accepted[path]}
        for path in paths
    }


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
    run.record.write_text(json.dumps({"inputs": fingerprint, "files": files}))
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
        "parameters": run.parameters,
        "files": checksums(sorted(files)),
        "dependencies": [version(name) for name in DEPENDENCIES],
    }
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()


def _is_up_to_date(run: _Run, fingerprint: str) -> bool:
    if run.notebook.metadata.get("mirdx", {}).get("reads_user_files"):
        return False  # the fingerprint does not cover those
    try:
        record = json.loads(run.record.read_text())
        found = checksums(run.folder / name for name in record["files"])
        is_untouched = found == list(record["files"].values())
        return is_untouched and record["inputs"] == fingerprint
    except (OSError, ValueError, KeyError):
        return False


def _execute(run: _Run, staging: Path) -> None:
    """Run papermill in a process of its own, for the sake of its environment."""
    executed = staging / "notebooks" / run.source.name
    executed.parent.mkdir()
    command = [sys.executable, "-m", "papermill", str(run.source), str(executed)]
    command += ["--parameters_yaml", yaml.safe_dump(run.parameters, sort_keys=False)]
    command += ["--cwd", str(run.source.parent), "--no-request-save-on-cell-execute"]
    environment = os.environ | {
        "MIRDX_FIGURES": str(staging / "figures"),
        "MIRDX_OFFLINE": "1",  # the data were fetched before, or cannot be
        "TQDM_DISABLE": "1",
    }
    for _ in range(KERNEL_STARTS):
        ran = subprocess.run(command, env=environment, capture_output=True, text=True)
        if not (ran.returncode and _KERNEL_NOT_STARTED.search(ran.stderr)):
            break
    if ran.returncode:
        raise InputError(f"{run.source.name} failed: {_cause(executed, ran.stderr)}")
    notebook = nbformat.read(executed, as_version=4)
    _tidy(notebook)
    if run.why_missing or run.parameters:
        banner = STAND_IN_BANNER if run.why_missing else PARAMETERS_BANNER
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell(banner, id="banner"))
    nbformat.write(notebook, executed)


def _cause(executed: Path, log: str) -> str:
    """In one line: the error of the cell that failed, or else papermill's own."""
    cells = nbformat.read(executed, as_version=4).cells if executed.exists() else []
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    errors = [output for output in outputs if output.output_type == "error"]
    if not errors:
        return log.strip().rpartition("\n")[2]
    message = " ".join(errors[-1].evalue.split())
    if errors[-1].ename == InputError.__name__:
        return message
    return f"{errors[-1].ename}: {message}"


def _tidy(notebook: nbformat.NotebookNode) -> None:
    """Drop times, versions and widget ids, so that a rerun gives the same bytes."""
    notebook.metadata = _only(notebook.metadata, "kernelspec", "mirdx")
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        cell.metadata = _only(cell.metadata, "tags", "jupyter")
        if "nbval-ignore-output" in cell.metadata.get("tags", []):
            cell.outputs = []
        elif cell.cell_type == "code":
            cell.outputs = _join_streams(cell.outputs)


def _join_streams(outputs: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Printed text arrives in one piece or in several, as the timing has it."""
    joined: list[nbformat.NotebookNode] = []
    for output in outputs:
        is_stream = output.output_type == "stream"
        if is_stream and joined and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _only(metadata: Mapping[str, object], *keys: str) -> dict[str, object]:
    return {key: metadata[key] for key in keys if metadata.get(key)}


def _publish(staging: Path, folder: Path) -> dict[str, str]:
    """Move the figures and the notebook into place, and give each one's checksum."""
    names = [path.relative_to(staging) for path in sorted(staging.glob("*/*"))]
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(folder / name)
    digests = checksums(folder / name for name in names)
    return dict(zip(map(str, names), digests, strict=True))
