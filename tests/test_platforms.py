"""What keeps the project working on macOS and Windows, as far as any one can show."""

import ast
import os
import subprocess
import sys

import pytest
from helpers import ROOT
from packaging.requirements import Requirement

from analysis_lib.datasets import MANIFEST


def pins(platform, machine):
    environment = {"sys_platform": platform, "platform_machine": machine}
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return [
        pin
        for pin in map(Requirement, lines)
        if pin.marker is None or pin.marker.evaluate(environment)
    ]


@pytest.mark.parametrize(
    ("platform", "machine"),
    [
        ("linux", "x86_64"),
        ("darwin", "arm64"),
        ("darwin", "x86_64"),
        ("win32", "AMD64"),
    ],
)
def test_a_platform_has_one_pin_for_each_package(platform, machine):
    names = [pin.name for pin in pins(platform, machine)]
    assert "numba" in names
    assert len(names) == len(set(names))


def test_intel_macs_get_the_last_numba_with_a_wheel_and_a_numpy_that_it_takes():
    versions = {pin.name: str(pin.specifier) for pin in pins("darwin", "x86_64")}
    assert versions["numba"].startswith("==0.62.")
    assert versions["numpy"].startswith("==2.3.")


def test_fetching_fails_and_names_each_file_that_cannot_be_had(tmp_path):
    nowhere = {"MIRDX_CACHE": str(tmp_path), "MIRDX_DATA_MIRROR": ""}
    ran = subprocess.run(
        [sys.executable, ROOT / "data" / "fetch.py"],
        env=os.environ | nowhere | {"MIRDX_OFFLINE": "1"},
        capture_output=True,
    )
    assert ran.returncode == 1
    files = sum(len(dataset["files"]) for dataset in MANIFEST.values())
    assert ran.stderr.count(b"Cannot get") == files


def test_with_no_skip_only_a_platform_excuses_a_test(write, tmp_path):
    write((ROOT / "conftest.py").read_bytes(), "conftest.py")
    write(
        "import pytest\n"
        "def test_data(): pytest.skip('needs the data')\n"
        "def test_fork(): pytest.skip('only Linux forks')\n",
        "test_skips.py",
    )
    settings = {"MIRDX_NO_SKIP": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ran = subprocess.run(
        [sys.executable, "-m", "pytest"],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
    )
    assert b"FAILED test_skips.py::test_data" in ran.stdout
    assert b"1 failed, 1 skipped" in ran.stdout


def relies_on_the_locale(call):
    """Windows reads and writes text as cp1252 unless it is told otherwise."""
    before_encoding = {"read_text": 0, "write_text": 1}  # arguments
    method = getattr(call.func, "attr", "")
    is_named = any(keyword.arg == "encoding" for keyword in call.keywords)
    return len(call.args) == before_encoding.get(method) and not is_named


@pytest.mark.parametrize("folder", ["analysis_lib", "tests", "data", "docs"])
def test_text_files_name_their_encoding(folder):
    places = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and relies_on_the_locale(node)
    ]
    assert places == []
