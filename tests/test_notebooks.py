"""The machinery around the notebooks. nbval checks the notebooks themselves."""

import hashlib
import http.server
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from helpers import ROOT

from analysis_lib import datasets

LESSONS = sorted(ROOT.glob("notebooks/[04]*.ipynb"))


def code(path, unless=()):
    cells = nbformat.read(path, 4).cells
    return [
        c.source
        for c in cells
        if c.cell_type == "code" and not set(unless) & set(c.metadata.get("tags", []))
    ]


def python(*arguments, cwd, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "cell"),
    [
        (
            "stats/roc.py",
            "hit.mean() if",
            "hit.mean() + 0.01 if",
            "stats.confusion(people",
        ),
        (
            "plots/common.py",
            "curve.fpr, curve.tpr,",
            "curve.fpr, 0.99 * curve.tpr,",
            "common.rocs(curves)",
        ),
    ],
    ids=["table", "figure"],
)
def test_nbval_fails_on_a_wrong_number(tmp_path, file, old, new, cell):
    shutil.copytree(
        ROOT / "analysis_lib",
        tmp_path / "analysis_lib",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    shutil.copytree(
        ROOT / "data", tmp_path / "data", ignore=shutil.ignore_patterns("cache")
    )
    notebook, source = (
        shutil.copy(ROOT / "notebooks/41_scores_and_thresholds.ipynb", tmp_path),
        tmp_path / "analysis_lib" / file,
    )
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    ran = python(
        "-m",
        "pytest",
        "--nbval",
        "--nbval-current-env",
        notebook,
        cwd=tmp_path,
        PYTHONPATH=str(tmp_path),
    )
    assert (
        ran.returncode == 1
        and "Cell outputs differ" in ran.stdout
        and cell in ran.stdout
        and " passed" in ran.stdout
    )


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_the_solutions_run(lesson, tmp_path):
    text = "\n".join(cell.source for cell in nbformat.read(lesson, 4).cells)
    solutions = re.findall(
        r"<summary>Solution</summary>\s+```python\n(.*?)```", text, re.S
    )
    assert solutions and all("assert" in solution for solution in solutions)
    ran = python(
        "-c",
        "\n".join(code(lesson, unless=["nbval-ignore-output"]) + solutions),
        cwd=tmp_path,
    )
    assert ran.returncode == 0, ran.stderr


def test_every_notebook_has_parameters_and_checked_outputs():
    for path in ROOT.glob("notebooks/*.ipynb"):
        cells = [
            cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"
        ]
        assert cells[0].metadata.tags == ["parameters"] and all(
            cell.execution_count for cell in cells
        )
        assert all(
            "slider(" in cell.source
            for cell in cells
            if "nbval-ignore-output" in cell.metadata.get("tags", [])
        )


def test_the_endometriosis_study_differs_by_parameters_alone():
    first, second = (
        code(next(ROOT.glob(f"notebooks/{number}_*")), unless=["parameters"])
        for number in (23, 25)
    )
    assert first == second


@pytest.fixture
def project(mirdx, tmp_path, monkeypatch):
    mirdx("init", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_parameters_are_checked(mirdx, project):
    assert "no parameter priorr" in mirdx(
        "run", "14", "-p", "priorr=0.7", "--out", "x", fails=True
    )
    assert "--out" in mirdx("run", "14", "-p", "prior=0.7", fails=True)


def test_a_rerun_gives_the_same_bytes_and_only_when_needed(mirdx, project):
    notebook = project / "notebooks/00_quickstart.ipynb"
    assert "up to date" not in mirdx("run", "00")
    first = notebook.read_bytes()
    assert "up to date" in mirdx("run", "00")
    shutil.rmtree("build")
    assert "up to date" not in mirdx("run", "00") and notebook.read_bytes() == first
    notebook.write_bytes(first.replace(b"seed = 1", b"seed = 2"))
    assert "up to date" not in mirdx("run", "00")


@pytest.mark.dataset("ricci2015")
def test_other_priors_go_to_another_folder(mirdx, project):
    mirdx("run", "14", "-p", "prior=0.7", "--out", "other")
    ours, even = (
        pd.read_csv(root / "figures/ricci_table4_thresholds.csv")["50:50"]
        for root in (project / "other", ROOT)
    )
    assert (ours < even).all() and not (project / "figures").exists()


def test_without_data_the_output_is_stamped_and_kept_apart(project):
    before = {path: path.read_bytes() for path in project.glob("notebooks/*")}
    command = "import sys; from analysis_lib.cli import main; sys.exit(main(['run', '11', '16', '21']))"
    ran = python(
        "-c",
        command,
        cwd=project,
        MIRDX_DATA_MIRROR="",
        MIRDX_CACHE=str(project / "cache"),
    )
    assert (
        ran.returncode == 0 and "SIMULATED" in ran.stdout and "save it as" in ran.stdout
    ), ran.stderr
    assert not (project / "figures").exists() and all(
        path.read_bytes() == before[path] for path in before
    )
    made = list(project.glob("build/stand-in/figures/*"))
    assert made and all("SIMULATED" in path.name for path in made)
    assert all(
        "SIMULATED STAND-IN" in nbformat.read(path, 4).cells[0].source
        for path in project.glob("build/stand-in/notebooks/*")
    )


def test_lookup_order_and_checksums(tmp_path, monkeypatch, write):
    write("right", "served/f.txt")
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0),
        partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served"),
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    file = {
        "name": "f.txt",
        "sha256": hashlib.sha256(b"right").hexdigest(),
        "url": f"http://127.0.0.1:{server.server_port}/f.txt",
    }
    monkeypatch.setitem(datasets.MANIFEST, "toy", {"files": {"part": file}})
    for name, value in {
        "MIRDX_CACHE": tmp_path / "cache",
        "MIRDX_DATA_MIRROR": tmp_path,
        "MIRDX_OFFLINE": "",
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, str(value))
    write("tampered", "toy/f.txt")
    assert (cached := datasets.fetch("toy", "part")).read_text() == "right"
    write("wrong", "served/f.txt")
    assert datasets.fetch("toy", "part").read_text() == "right"
    cached.unlink()
    with pytest.raises(datasets.Unavailable, match="Fetch http.* and save it as"):
        datasets.fetch("toy", "part")
    write("right", "toy/f.txt")
    assert datasets.fetch("toy", "part").read_text() == "right"
    server.shutdown()
    server.server_close()


def test_a_slider_moves_its_figure_in_jupyterlab(project, page):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--IdentityProvider.token=test",
        "--expose-app-in-browser",
    ]
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(project / "config")}
    lab = subprocess.Popen(
        [Path(sys.executable).with_name("jupyter-lab"), *options, *offline],
        env=environment,
        stderr=subprocess.DEVNULL,
    )
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        page.set_default_timeout(120_000)
        page.set_viewport_size({"width": 1200, "height": 6000})
        page.goto(
            f"http://127.0.0.1:{port}/lab/tree/notebooks/00_quickstart.ipynb?token=test"
        )
        page.get_by_text("| Idle").wait_for()
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        before = page.locator("img.widget-image").get_attribute("src")
        page.locator(".noUi-handle").press("ArrowLeft")
        page.wait_for_function(
            "old => (document.querySelector('img.widget-image')?.src ?? old) != old",
            arg=before,
        )
        assert page.inner_text(".widget-readout") == "3.00"
    finally:
        lab.terminate()
        lab.wait()
