"""``mirdx run``, in a folder made by ``mirdx init``."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from helpers import ROOT

from analysis_lib import runner


@pytest.fixture
def project(mirdx, tmp_path, monkeypatch):
    mirdx("init", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def add_notebook(project, parameters, code):
    """Write a notebook called "mine", of a parameters cell and one more."""
    cells = [
        nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(code),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    path = project / "notebooks/mine.ipynb"
    nbformat.write(notebook, path)
    return path


def test_an_unknown_parameter_is_refused(mirdx, project):
    error = mirdx("run", "14", "-p", "priorr=0.7", "--out", "x", fails=True)
    assert "no parameter priorr" in error


def test_other_parameters_never_overwrite_the_default_run(mirdx, project):
    assert "out" in mirdx("run", "14", "-p", "prior=0.7", fails=True)
    assert "out" in mirdx("run", "14", "-p", "prior=0.7", "--out", ".", fails=True)
    assert not (project / "figures").exists()


def test_parameters_arrive_as_they_were_typed(mirdx, project):
    add_notebook(project, "a = 1\nb = 1\nc = 1\nd = 1", "print([a, b, c, d])")
    typed = ["-p", "a=0.00001", "-p", "b=no", "-p", "c=True", "-p", "d=Δ: x"]
    mirdx("run", "mine", *typed, "--out", "other")
    ran = nbformat.read(project / "other/notebooks/mine.ipynb", as_version=4)
    assert ran.cells[-1].outputs[0].text == "[1e-05, 'no', True, 'Δ: x']\n"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise InputError('Too few samples.')", "Too few samples."),
        ("raise ValueError('two\\nlines')", "ValueError: two lines"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(mirdx, project, code, cause):
    path = add_notebook(project, "from analysis_lib.errors import InputError", code)
    before = path.read_bytes()
    assert mirdx("run", "mine", fails=True).endswith(f"mine.ipynb failed: {cause}\n")
    assert path.read_bytes() == before


def test_a_rerun_gives_the_same_bytes(mirdx, project):
    notebook = project / "notebooks/00_quickstart.ipynb"
    assert "up to date" not in mirdx("run", "00")
    first = notebook.read_bytes()
    shutil.rmtree("build")
    assert "up to date" not in mirdx("run", "00")
    assert notebook.read_bytes() == first


def test_printed_text_is_saved_in_one_piece(mirdx, project):
    code = "print('a', flush=True); print('b', flush=True); display(1); print('c')"
    notebook = add_notebook(project, "seed = 1", code)
    mirdx("run", "mine")
    outputs = nbformat.read(notebook, as_version=4).cells[-1].outputs
    assert [output.get("text") for output in outputs] == ["a\nb\n", None, "c\n"]


def test_a_notebook_runs_again_only_after_a_change(mirdx, project, write, monkeypatch):
    template = write("<p>", "library/page.html")
    monkeypatch.setattr(runner, "LIBRARY", template.parent)
    notebook = add_notebook(project, "seed = 1", "print(seed)")
    assert "up to date" not in mirdx("run", "mine")
    assert "up to date" in mirdx("run", "mine")
    notebook.write_text(notebook.read_text().replace("seed = 1", "seed = 2"))
    assert "up to date" not in mirdx("run", "mine")
    template.write_text("<div>")
    assert "up to date" not in mirdx("run", "mine")


@pytest.mark.dataset("ricci2015")
def test_other_priors_go_to_another_folder(mirdx, project):
    mirdx("run", "14", "-p", "prior=0.7", "--out", "other")
    table = "figures/ricci_table4_thresholds.csv"
    raised = pd.read_csv(project / "other" / table)["50:50"]
    even = pd.read_csv(ROOT / table)["50:50"]
    assert (raised < even).all()
    assert not (project / "figures").exists()


def test_without_data_the_output_is_stamped_and_kept_apart(project, monkeypatch):
    monkeypatch.setenv("MIRDX_DATA_MIRROR", "")
    monkeypatch.setenv("MIRDX_CACHE", str(project / "cache"))
    before = {path: path.read_bytes() for path in project.glob("notebooks/*")}
    # In a process of its own, since this one remembers that it has the data.
    command = [Path(sys.executable).with_name("mirdx"), "run", "11", "16", "21"]
    printed = subprocess.check_output(command, text=True)
    assert "SIMULATED" in printed
    assert "save it as" in printed
    assert not (project / "figures").exists()
    assert {path: path.read_bytes() for path in before} == before

    figures = list(project.glob("build/stand-in/figures/*"))
    assert figures
    assert all("SIMULATED" in path.name for path in figures)
    notebooks = list(project.glob("build/stand-in/notebooks/*"))
    assert len(notebooks) == 3
    for path in notebooks:
        assert "SIMULATED STAND-IN" in nbformat.read(path, as_version=4).cells[0].source


def test_a_kernel_that_does_not_start_is_started_again(mirdx, project, monkeypatch):
    add_notebook(project, "x = 1", "print(x + 1)")
    silent = "RuntimeError: Kernel didn't respond in 60 seconds"
    failures = [subprocess.CompletedProcess([], 1, "", silent)]
    run = subprocess.run

    def failing_once(*arguments, **options):
        return failures.pop() if failures else run(*arguments, **options)

    monkeypatch.setattr(subprocess, "run", failing_once)
    mirdx("run", "mine")
    assert not failures
    notebook = nbformat.read(project / "notebooks/mine.ipynb", 4)
    assert notebook.cells[-1].outputs[0].text == "2\n"
