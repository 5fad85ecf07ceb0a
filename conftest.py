"""For tests and notebooks alike: no downloads, and a reason for each skip."""

import json
import os
import re

import pytest

os.environ |= {"MIRDX_OFFLINE": "1", "TQDM_DISABLE": "1", "OPENBLAS_NUM_THREADS": "1"}
os.environ.pop("MIRDX_FIGURES", None)


def pytest_configure(config):
    config.addinivalue_line("markers", "dataset(name): needs this public data set")
    config.addinivalue_line("markers", "mirror: needs files that no download gives")


@pytest.hookimpl(tryfirst=True)  # so that -m sees the marks
def pytest_collection_modifyitems(items):
    from analysis_lib.datasets import why_missing

    for item in items:
        if "mirror" in getattr(item, "fixturenames", ()):
            item.add_marker("mirror")
        names = [mark.args[0] for mark in item.iter_markers("dataset")]
        if item.path.suffix == ".ipynb":
            metadata = json.loads(item.path.read_bytes())["metadata"]
            names += metadata.get("mirdx", {}).get("dataset", "").split(",")
        for name in filter(None, names):
            if why_missing(name):
                reason = f"{name} is not at hand: run `python data/fetch.py`"
                item.add_marker(pytest.mark.skip(reason=reason))


def _could_run(skipped):
    """Data and tools can be fetched; a reason that names a platform cannot be met."""
    _, _, reason = skipped.longrepr
    return not re.search("Linux|macOS|Windows", reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("MIRDX_NO_SKIP") and _could_run(report):
        report.outcome = "failed"
        report.longrepr = f"Skipped under MIRDX_NO_SKIP: {report.longrepr}"
    return report
