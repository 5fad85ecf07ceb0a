"""Speed, as ratios measured in one run at equal cores.

Usage: python -m benchmarks.speed [--baseline sklearn_study.py] [PART ...]
The parts are study (which needs the baseline script), paths, qpcr, qpcr-large, startup and scale.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from analysis_lib import datasets, report, simulate, workflows
from analysis_lib.discovery import Cohort, explore
from analysis_lib.discovery.kernels.lasso import lasso_path
from analysis_lib.discovery.kernels.rfe import rfe_path
from analysis_lib.io import read_plates

MIRDX = Path(sys.executable).with_name("mirdx")


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    """The median of several runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def process(*command: object, **environment: str) -> tuple[float, float, str]:
    """A whole process: its seconds, its peak memory in MB, and its output."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=output,
            env=os.environ | environment,
        )
        _, status, usage = os.wait4(child.pid, 0)
        took, child.returncode = time.perf_counter() - start, status
        output.seek(0)
        text = output.read()
    if status:
        raise RuntimeError(text)
    return took, usage.ru_maxrss / 1024, text


def simulated(n: int, p: int) -> pd.DataFrame:
    logs, sheet = simulate.expression(
        n, p, markers=10, effect=0.7, factors=0.4, seed=n, world=p
    )
    return logs.round(4).assign(label=(sheet.label == "case") * 1)


def matrices() -> dict[str, pd.DataFrame]:
    elias: Cohort = datasets.load_cohort("elias2017", stand_in=True)
    name = "simulated stand-in for Elias" if datasets.stand_ins_used else "Elias"
    return {
        f"{name}, 179 x 192": explore.filtered_logs(elias).assign(label=elias.y * 1),
        "simulated, 60 x 2,000": simulated(60, 2000),
        "simulated, 1,000 x 500": simulated(1000, 500),
    }


def study(folder: Path, baseline: Path | None) -> None:
    if baseline is None:
        print("study: skipped, as no --baseline script was given")
        return
    for i, (name, table) in enumerate(matrices().items()):
        table.to_csv(file := folder / "matrix.csv")
        repeats = ["--repeats", 1 if i else 4]
        ours = [
            MIRDX,
            "discover",
            file,
            "--target",
            1,
            "--scale",
            "log",
            *repeats,
            "--out",
            folder / "out",
        ]
        slow, _, printed = process(
            sys.executable, baseline, file, *repeats, "--jobs", cpu_count()
        )
        first = process(
            *ours, "--permutations", 0, NUMBA_CACHE_DIR=str(folder / f"cache{i}")
        )[0]
        fast = seconds(lambda: process(*ours, "--permutations", 0), 3)  # noqa: B023
        theirs = np.mean(
            [
                float(auc)
                for auc in re.findall(r"\b[01]\.\d+", printed.split("selector")[1])
            ]
        )
        mean = (
            pd.read_csv(folder / "out" / "results.csv")
            .query("selector != 'panel'")
            .auc.mean()
        )
        print(
            f"study, {name}: {slow:.0f} s / {fast:.1f} s = {slow / fast:.1f}x; compiling too, {slow / first:.1f}x; "
            f"mean AUC {mean:.3f} against {theirs:.3f}"
        )
        if not i:
            permuted = process(*ours, "--selectors", "none", "--permutations", 1000)[0]
            print(
                f"1,000 permutations, {name}: {permuted:.0f} s, {permuted / slow:.2f} of the baseline's time"
            )


def paths() -> None:
    import celer
    import skglm
    from sklearn.feature_selection import RFE
    from sklearn.linear_model import LogisticRegression

    warnings.simplefilter("ignore")
    strengths, ratios = np.logspace(-1.3, 1, 20), []

    def compare(name: str, X: np.ndarray, y: np.ndarray) -> None:
        def with_skglm() -> None:
            model = skglm.SparseLogisticRegression(warm_start=True)
            for strength in strengths:
                model.set_params(alpha=1 / (strength * len(y))).fit(X, y)

        peers = {
            "scikit-learn": lambda: [
                LogisticRegression(C=c, l1_ratio=1, solver="liblinear").fit(X, y)
                for c in strengths
            ],
            "skglm": with_skglm,
            "celer": lambda: celer.celer_path(
                X, 2.0 * y - 1, "logreg", alphas=1 / strengths, tol=1e-4
            ),
        }
        slow = seconds(
            lambda: RFE(LogisticRegression(max_iter=1000), n_features_to_select=1).fit(
                X, y
            ),
            1,
        )
        ratios.append(slow / seconds(lambda: rfe_path(X, y)))
        ours = seconds(lambda: lasso_path(X, y, strengths))
        lasso = ", ".join(
            f"{seconds(peer, 3) / ours:.1f}x {label}" for label, peer in peers.items()
        )
        print(f"paths, {name}: RFE {ratios[-1]:.0f}x; lasso {lasso}")

    with threadpool_limits(1):
        for name, table in matrices().items():
            values = table.drop(columns="label")
            compare(
                name,
                ((values - values.mean()) / values.std()).to_numpy(copy=True),
                table.label.to_numpy(),
            )
    print(f"RFE, geometric mean: {np.exp(np.log(ratios).mean()):.0f}x")


def plates(folder: Path, subjects: int) -> Path:
    wells = simulate.wells(simulate.qpcr_subjects(subjects // 2, seed=subjects))
    wells[["sample", "assay", "cq", "label"]].to_csv(
        file := folder / "wells.csv", index=False
    )
    return file


def qpcr(folder: Path, subjects: int) -> None:
    file = plates(folder, subjects)
    floor = seconds(lambda: pd.read_csv(file).groupby(["sample", "assay"]).cq.mean(), 9)

    def line(source: Path | pd.DataFrame) -> None:
        workflows.diagnose(workflows.train(source, target="case").model, source)

    once, twice = seconds(lambda: line(read_plates(file))), seconds(lambda: line(file))
    training = workflows.train(file, target="case")
    writing = seconds(lambda: report.save(training, folder / "out"), 1)
    size = (folder / "out" / "report.html").stat().st_size / 1e6
    print(
        f"qPCR, {subjects:,} subjects: {once:.2f} s, {once / floor:.1f}x pandas; reading the file again for the calls, "
        f"{twice / floor:.1f}x; report {writing:.1f} s, {size:.1f} MB"
    )


def startup(folder: Path) -> None:
    plate, sheet, new = (
        datasets.EXAMPLES / f"simulated_{name}.csv"
        for name in ("plate", "diagnoses", "new_plate")
    )
    process(
        MIRDX,
        "train",
        plate,
        "--labels",
        sheet,
        "--target",
        "case",
        "--out",
        folder / "test",
    )
    floor = seconds(lambda: process(sys.executable, "-c", "import pandas"), 9)
    helping = seconds(lambda: process(MIRDX, "--help"), 9)
    calling = seconds(
        lambda: process(
            MIRDX,
            "diagnose",
            folder / "test" / "model.json",
            new,
            "--out",
            folder / "calls",
        )
    )
    print(
        f"startup: --help {helping / floor:.2f}x, diagnose {calling / floor:.1f}x the {floor:.2f} s of importing pandas"
    )


def scale(folder: Path) -> None:
    for n, p in ((200, 250), (2000, 2500), (100, 20000)):
        simulated(n, p).to_csv(file := folder / "matrix.csv")
        options = [
            "--target",
            1,
            "--repeats",
            1,
            "--permutations",
            0,
            "--out",
            folder / "out",
        ]
        took, memory, _ = process(MIRDX, "discover", file, *options)
        print(
            f"discover, simulated {n:,} x {p:,}, 5 folds: {took:.0f} s, {memory:.0f} MB for all workers"
        )
    took, memory, _ = process(
        MIRDX,
        "train",
        plates(folder, 100_000),
        "--target",
        "case",
        "--out",
        folder / "out",
    )
    print(f"mirdx train, 100,000 subjects: {took:.0f} s, {memory:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument(
        "parts",
        nargs="*",
        default=["startup", "qpcr", "qpcr-large", "paths", "study", "scale"],
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        parts: dict[str, Callable[[], object]] = {
            "startup": lambda: startup(Path(name)),
            "qpcr": lambda: qpcr(Path(name), 10_000),
            "qpcr-large": lambda: qpcr(Path(name), 100_000),
            "paths": paths,
            "study": lambda: study(Path(name), options.baseline),
            "scale": lambda: scale(Path(name)),
        }
        print(f"{cpu_count()} cores")
        for part in options.parts:
            parts[part]()
