import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, cohort
from pytest import approx

from analysis_lib import simulate, workflows
from analysis_lib.datasets import EXAMPLES
from analysis_lib.discovery.candidate import Candidate

MARKERS = {f"sim-miR-{i}" for i in range(1, 5)}
QUICK = [
    "--target",
    "case",
    "--repeats",
    1,
    "--permutations",
    39,
    "--selectors",
    "lasso",
    "--models",
    "logistic",
    "--jobs",
    1,
]


@pytest.fixture
def discover(mirdx, write, tmp_path):
    def discover(table, *options, fails=False):
        printed = mirdx(
            "discover",
            write(table.to_csv()),
            *QUICK,
            *options,
            "--out",
            tmp_path / "out",
            fails=fails,
        )
        return (
            printed
            if fails
            else json.loads((tmp_path / "out/summary.json").read_text())
        )

    return discover


def table(n=60, **options):
    logs, sheet = simulate.expression(n, 30, **options)
    return logs.assign(label=sheet.label), sheet


@pytest.mark.parametrize("scale", ["counts", "intensity", "log", "cq"])
def test_each_scale_gives_the_planted_panel_with_its_signs(discover, tmp_path, scale):
    logs, sheet = simulate.expression(80, 30, markers=4, effect=2)
    values = {
        "counts": simulate.counts(logs),
        "intensity": 2**logs,
        "log": logs,
        "cq": (37 - logs).mask(logs < 5, 40),
    }[scale]
    gaps = values.mask(np.random.default_rng(0).random(values.shape) < 0.02)
    summary = discover(
        gaps.assign(label=sheet.label), "--scale", scale, "--panel-size", 4
    )
    weights = Candidate.load(tmp_path / "out/panel.json").weights.sort_index()
    assert (
        set(weights.index) == MARKERS
        and list(np.sign(weights)) == [1, -1, 1, -1]
        and weights.sum() == approx(0, abs=1e-9)
    )
    assert (
        summary["p_value"] == 0.025
        and summary["panel_auc_low"] < summary["panel_auc"] <= summary["panel_auc_high"]
    )
    assert list(pd.read_csv(tmp_path / "out/results.csv").selector) == [
        "lasso",
        "panel",
    ]


def test_no_evidence(discover):
    data, _ = table(markers=4, effect=2)
    assert discover(
        data.assign(label=np.random.default_rng(0).permutation(data.label))
    )["verdict"].startswith("No evidence")
    data, sheet = table(batch_shift=2, confounding=0.8)
    assert discover(data)[
        "signal"
    ]  # the batch passes for a signal, unless the file says which it is
    summary = discover(data.assign(batch=sheet.batch))
    assert (
        summary["verdict"].startswith("No evidence") and summary["batch_only_auc"] > 0.7
    )
    assert "--batch" in discover(data.assign(plate=sheet.batch))["warnings"][-1]


def test_full_confounding_quotes_nothing_and_leaves_no_stale_panel(
    discover, mirdx, tmp_path
):
    data, sheet = table(batch_shift=2, confounding=1)
    discover(data)
    summary = discover(data.assign(site=sheet.batch), "--batch", "site")
    assert (
        summary["auc"] is summary["panel_auc"] is summary["p_value"] is None
        and "cannot be told apart" in summary["verdict"]
    )
    assert "not a mirdx panel" in mirdx(
        "validate",
        tmp_path / "out/panel.json",
        tmp_path / "plate.csv",
        "--out",
        tmp_path,
        fails=True,
    )


def test_caught_before_the_long_run(discover):
    data, _ = table()
    assert "sim001 = again" in discover(
        pd.concat([data, data[:1].rename({"sim001": "again"})]), fails=True
    )
    assert "sim-miR-99 copies the label" in discover(
        data.assign(**{"sim-miR-99": (data.label == "case") * 3.5}), fails=True
    )
    assert "too few for 5 folds" in discover(data[:8], fails=True)
    assert 'no selector "lassso"' in discover(data, "--selectors", "lassso", fails=True)


def test_depth_that_predicts_the_class(discover):
    logs, sheet = simulate.expression(60, 30)
    counts = simulate.counts(logs).mul(np.where(sheet.label == "case", 3, 1), axis=0)
    assert (
        "Sequencing depth" in discover(counts.assign(label=sheet.label))["warnings"][0]
    )


def test_require_and_exclude(discover):
    summary = discover(
        table(markers=4, effect=2)[0],
        "--require",
        "sim-miR-20,SIM-MIR-21",
        "--exclude",
        "sim-miR-1",
    )
    assert (
        {"sim-miR-20", "sim-miR-21"} < set(summary["panel"])
        and len(summary["panel"]) == 5
        and "sim-miR-1" not in summary["panel"]
    )


def test_covariates(discover):
    data, _ = table(120, markers=4, effect=1.5)
    rng = np.random.default_rng(0)
    age = 50 + 3 * (data.iloc[:, :4] @ [1, -1, 1, -1])
    for values, follows in ((age, True), (rng.normal(50, 5, 120), False)):
        result = discover(
            data.assign(age=values, phase=rng.choice(["early", "late", ""], 120)),
            "--covariates",
            "age,phase",
        )["covariates"]
        assert (result["follows"][0]["p"] < 0.001) == follows and (
            result["gain"]["low"] > 0
        ) != follows


def test_merged_studies_and_an_external_cohort(mirdx, write, tmp_path):
    logs = [
        simulate.expression(40, 30, markers=4, effect=2, seed=seed) for seed in range(3)
    ]
    first = write(logs[0][0].assign(label=logs[0][1].label).to_csv(), "first.csv")
    second = write(
        simulate.counts(logs[1][0].iloc[:, :25])
        .rename(columns=str.upper)
        .assign(label=logs[1][1].label)
        .to_csv(),
        "second.csv",
    )
    mirdx("discover", first, second, *QUICK, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["features"] == 25 and [
        row["auc"] > 0.85 for row in summary["leave_one_study_out"]
    ] == [True, True]
    external = write(
        (35 - logs[2][0][summary["panel"]]).assign(label=logs[2][1].label).to_csv(),
        "qpcr.csv",
    )
    assert "holds up" in mirdx(
        "validate", tmp_path / "panel.json", external, "--out", tmp_path / "external"
    )


def test_a_version_1_panel_goes_to_qpcr_with_its_signs():
    panel = Candidate.load(FIXTURES / "panel_v1.json")
    assert (
        workflows.validate(
            panel,
            EXAMPLES / "simulated_counts.csv",
            labels=EXAMPLES / "simulated_samples.csv",
        ).estimate.auc
        > 0.95
    )
    logs, sheet = simulate.expression(40, 120, markers=4, effect=1.7, world=1, seed=9)
    wells = simulate.wells(simulate.as_cq(logs[panel.weights.index], sheet.label))
    for target, sign in (("case", -1), ("control", 1)):
        training = workflows.train(
            wells, target=target, panel=FIXTURES / "panel_v1.json"
        )
        assert (
            np.corrcoef(training.model.weights, sign * panel.weights)[0, 1] > 0.9
            and not training.summary["warnings"]
        )


def test_the_panel_and_its_auc_ignore_each_samples_level():
    data = cohort(markers=4, batch=False)
    gaps = data.values.mask(np.random.default_rng(0).random(data.values.shape) < 0.03)
    first, second = (
        workflows.discover(
            replace(data, values=gaps.add(shift, axis=0)),
            selectors="none",
            permutations=0,
        )
        for shift in (0, np.arange(60) % 7)
    )
    assert first.summary["panel_auc"] == approx(second.summary["panel_auc"])
    assert dict(first.candidate.weights) == approx(dict(second.candidate.weights))


def test_the_report_in_a_browser(discover, tmp_path, page):
    data, _ = table(markers=4, effect=2)
    discover(data.rename(columns={"sim-miR-1": r"sim-miR-1<b>$\x$</b>"}))
    page.goto((tmp_path / "out/report.html").as_uri())
    assert (
        page.inner_text("#verdict").startswith("There is a signal")
        and page.locator("b").count() == 0
    )
    assert (
        r"sim-miR-1<b>$\x$</b>" in page.inner_text("body")
        and page.locator("img").count() == 5
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_ctrl_c_leaves_no_worker(write, tmp_path):
    import psutil

    options = [
        "--target",
        "case",
        "--selectors",
        "none",
        "--permutations",
        "50000",
        "--jobs",
        "2",
        "--out",
        tmp_path / "out",
    ]
    command = [
        Path(sys.executable).with_name("mirdx"),
        "discover",
        write(table()[0].to_csv()),
        *options,
    ]
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as run:
        wait_for(
            lambda: (
                sum(
                    child.cpu_times().user > 2
                    for child in psutil.Process(run.pid).children()
                )
                >= 2
            )
        )
        workers = psutil.Process(run.pid).children()
        run.send_signal(signal.SIGINT)
        assert "interrupted" in run.communicate(timeout=60)[1] and run.returncode == 130
    wait_for(
        lambda: (
            not any(
                worker.is_running() and worker.status() != "zombie"
                for worker in workers
            )
        )
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_gives_the_same_results_even_if_a_worker_dies():
    from concurrent.futures import ThreadPoolExecutor

    from distributed import Client, LocalCluster

    data = cohort(markers=3, batch=True)
    local = workflows.discover(data, permutations=99, jobs=1)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        with Client(cluster, set_as_default=False) as client:
            pids = client.run(os.getpid)
        with ThreadPoolExecutor(1) as pool:
            remote = pool.submit(
                workflows.discover,
                data,
                permutations=99,
                scheduler=cluster.scheduler_address,
            )
            address, pid = next(iter(pids.items()))
            wait_for(
                lambda: (
                    cluster.scheduler.n_tasks > 3
                    and cluster.scheduler.workers[address].processing
                )
            )
            os.kill(pid, signal.SIGKILL)
            assert not remote.done()
            result = remote.result(timeout=300)
    assert result.study.results.equals(local.study.results) and list(
        result.permutation.null
    ) == list(local.permutation.null)
