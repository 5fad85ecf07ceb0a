"""Running notebooks with papermill: in parallel, only when out of date, and leaving nothing that varies."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

import nbformat
import papermill
from joblib import cpu_count

from . import datasets
from .core.files import checksums
from .errors import InputError, listing, require

STAND_IN_FOLDER = Path("build", "stand-in")
_STAND_IN = (
    "# SIMULATED STAND-IN\n**The real data could not be had.** Every number and figure below is simulated. "
    "The prose describes the real data."
)
_CHANGED = "**Run with other parameters.** The outputs follow them; numbers in the prose describe the default run."


def run_notebooks(
    names: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    out: str | None = None,
) -> None:
    """Run the notebooks in ./notebooks whose names start with one of ``names``.

    They are rewritten in place, and their figures go to ./figures, unless ``out`` names another folder. A notebook
    whose data cannot be had runs on a stand-in, and goes to a folder of its own.
    """
    everything, values = (
        sorted(Path("notebooks").glob("*.ipynb")),
        {k: _value(v) for k, v in (parameters or {}).items()},
    )
    require(
        everything,
        "There is no notebooks folder here. Run this in a checkout, or in a folder made by mirdx init.",
    )
    for name in names:
        require(
            any(path.name.startswith(name) for path in everything),
            f'No notebook starts with "{name}".',
        )
    paths = [path for path in everything if path.name.startswith(tuple(names) or "")]
    require(
        not values or (out and Path(out).resolve() != Path.cwd()),
        "Other parameters need another folder: give --out (with make, OUT=).",
    )
    accepted = (
        {path: set(papermill.inspect_notebook(path)) for path in paths}
        if values
        else dict.fromkeys(paths, set())
    )
    known = set().union(*accepted.values())
    require(
        values.keys() <= known,
        f"There is no parameter {listing(values.keys() - known)}. These notebooks take {listing(sorted(known), 50)}.",
    )
    own = {
        path: {name: value for name, value in values.items() if name in accepted[path]}
        for path in paths
    }
    jobs = [(path, own[path], _missing(path, own[path])) for path in paths]
    jobs.sort(key=lambda job: not job[0].name.startswith("2"))  # the slow ones first
    pool = ThreadPoolExecutor(cpu_count())
    try:
        for line in pool.map(partial(_run, out=out), *zip(*jobs, strict=True)):
            print(line, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    if missing := dict.fromkeys(line for job in jobs for line in job[2].splitlines()):
        where = Path(out, "stand-in") if out else STAND_IN_FOLDER
        print(
            f"\nSome notebooks ran on SIMULATED stand-ins; their output is in {where}. For the real thing:",
            *missing,
            sep="\n",
        )


def _value(text: str) -> object:
    with suppress(ValueError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    is_path = (
        Path(text).suffix or os.sep in text or os.path.isdir(text)
    ) and os.path.exists(text)
    return (
        str(Path(text).resolve()) if is_path else text
    )  # a notebook runs in its own folder


def _missing(path: Path, parameters: Mapping[str, object]) -> str:
    needed = nbformat.read(path, 4).metadata.get("mirdx", {}).get("dataset")
    return (
        datasets.why_missing(str(parameters.get("dataset", needed))) if needed else ""
    )


def _fingerprint(path: Path, parameters: Mapping[str, object]) -> str:
    """Of all that a notebook's output depends on: its cells, its parameters, the library, and the data."""
    sources = [cell.source for cell in nbformat.read(path, 4).cells]
    files = [
        *Path(__file__).parent.rglob("*.py"),
        *datasets.EXAMPLES.iterdir(),
        *datasets.ROOT.glob("data/published/*"),
    ]
    libraries = list(
        map(
            version, ("numpy", "scipy", "pandas", "matplotlib", "scikit-learn", "numba")
        )
    )
    state = [
        sources,
        parameters,
        checksums(sorted(files)),
        datasets.MANIFEST,
        libraries,
    ]
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()


def _run(
    path: Path, parameters: dict[str, object], missing: str, out: str | None
) -> str:
    root = (
        (Path(out, "stand-in") if out else STAND_IN_FOLDER)
        if missing
        else Path(out or ".")
    )
    target, record = (
        root / "notebooks" / path.name,
        root / "build" / "done" / f"{path.stem}.json",
    )
    fingerprint, started = _fingerprint(path, parameters), time.monotonic()
    with suppress(OSError, ValueError, KeyError):
        done = json.loads(record.read_text())
        own_files = (
            not nbformat.read(path, 4).metadata.get("mirdx", {}).get("reads_user_files")
        )
        if (
            own_files
            and done["inputs"] == fingerprint
            and checksums(root / name for name in done["files"])
            == list(done["files"].values())
        ):
            return f"{path.name}: up to date"
    for folder in (target.parent, record.parent, root / "figures"):
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=record.parent) as name:
        scratch = Path(name).resolve()
        environment = os.environ | {
            "MIRDX_FIGURES": str(scratch / "figures"),
            "TQDM_DISABLE": "1",
            "MIRDX_OFFLINE": "1",
        }
        command = [
            sys.executable,
            "-m",
            "papermill",
            path.resolve(),
            scratch / path.name,
            "-y",
            json.dumps(parameters),
        ]
        ran = subprocess.run(
            [
                *map(str, command),
                "--cwd",
                str(path.parent.resolve()),
                "--no-request-save-on-cell-execute",
            ],
            env=environment,
            capture_output=True,
            text=True,
        )
        if ran.returncode:
            raise InputError(
                f"{path.name} failed: {ran.stderr.strip().splitlines()[-1]}"
            )
        banner = _STAND_IN if missing else _CHANGED if parameters else None
        nbformat.write(
            _tidy(nbformat.read(scratch / path.name, 4), banner), scratch / path.name
        )
        written = [
            file.replace(root / "figures" / file.name)
            for file in sorted(scratch.glob("figures/*"))
        ]
        written.append((scratch / path.name).replace(target))
    files = dict(
        zip(
            (str(file.relative_to(root)) for file in written),
            checksums(written),
            strict=True,
        )
    )
    record.write_text(json.dumps({"inputs": fingerprint, "files": files}))
    return (
        f"{path.name}: {time.monotonic() - started:.0f} s"
        + " (SIMULATED stand-in)" * bool(missing)
    )


def _tidy(notebook: nbformat.NotebookNode, banner: str | None) -> nbformat.NotebookNode:
    """Drop times, versions and widget ids, so that a rerun gives the same bytes."""
    notebook.metadata = {
        key: notebook.metadata[key]
        for key in ("kernelspec", "mirdx")
        if key in notebook.metadata
    }
    notebook.metadata["language_info"] = {
        "name": "python",
        "pygments_lexer": "ipython3",
    }
    for cell in notebook.cells:
        cell.metadata = {
            key: value
            for key, value in cell.metadata.items()
            if key in ("tags", "jupyter") and value
        }
        if "nbval-ignore-output" in cell.metadata.get("tags", []):
            cell.outputs = []
    if banner:
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell(banner, id="banner"))
    return notebook
