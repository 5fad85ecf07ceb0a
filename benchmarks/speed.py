"""Speed, as ratios measured in one run at equal cores."""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from analysis_lib import datasets, report, simulate, workflows
from analysis_lib.discovery import explore
from analysis_lib.discovery.kernels.lasso import lasso_path
from analysis_lib.discovery.kernels.rfe import rfe_path
from analysis_lib.io import read_plates

from . import sklearn_study
from .sklearn_study import LASSO_STRENGTHS
from .timing import MIRDX, command_seconds, cost, seconds

SHORT_RUNS = 9  # of work so short that its time is noisy
LONG_RUNS = 3
# Samples by features: an everyday matrix, a large one, and a very wide one.
SCALE_SHAPES = ((200, 250), (2000, 2500), (100, 20_000))
MANY_SUBJECTS = 100_000


class Matrix(NamedTuple):
    """Log values with a 0/1 ``label``, and how its study is run."""

    name: str
    table: pd.DataFrame
    repeats: int = 1
    permutations: int = 0


def simulated(samples: int, features: int) -> Matrix:
    logs, sheet = simulate.expression(
        samples,
        features,
        markers=10,
        effect=0.7,
        factors=0.4,
        seed=samples,
        world=features,
    )
    table = logs.round(4).assign(label=(sheet.label == "case").astype(int))
    return Matrix(f"simulated, {samples:,} x {features:,}", table)


def matrices() -> list[Matrix]:
    """A real cohort, a wide matrix and a tall one."""
    cohort = datasets.load_cohort("elias2017", stand_in=True)
    logs = explore.filtered_logs(cohort)
    source = "simulated stand-in for Elias" if datasets.stand_ins_used else "Elias"
    name = f"{source}, {logs.shape[0]} x {logs.shape[1]}"
    table = logs.assign(label=cohort.y.astype(int))
    elias = Matrix(name, table, repeats=4, permutations=1000)
    return [elias, simulated(60, 2000), simulated(1000, 500)]


def discover_command(matrix: Matrix, folder: Path) -> list[object]:
    """Save a matrix as matrix.csv, and give the command that studies it into out/."""
    file = folder / "matrix.csv"
    matrix.table.to_csv(file)
    options = ["--target", 1, "--scale", "log", "--repeats", matrix.repeats]
    return [MIRDX, "discover", file, *options, "--out", folder / "out"]


def write_wells(folder: Path, subjects: int) -> Path:
    wells = simulate.wells(simulate.qpcr_subjects(subjects // 2, seed=subjects))
    file = folder / "wells.csv"
    wells[["sample", "assay", "cq", "label"]].to_csv(file, index=False)
    return file


def study(folder: Path) -> None:
    """The whole of mirdx discover, against the same study in plain scikit-learn."""
    for matrix in matrices():
        compare_studies(matrix, folder)


def compare_studies(matrix: Matrix, folder: Path) -> None:
    discover = discover_command(matrix, folder)
    baseline = [sys.executable, sklearn_study.__file__, folder / "matrix.csv"]
    options = ["--repeats", matrix.repeats, "--jobs", cpu_count()]
    slow = cost([*baseline, *options, "--out", folder / "baseline.csv"]).seconds

    only_study = [*discover, "--permutations", 0]
    with tempfile.TemporaryDirectory() as empty_cache:
        first = cost(only_study, NUMBA_CACHE_DIR=empty_cache).seconds
    fast = command_seconds(only_study, LONG_RUNS)

    theirs = pd.read_csv(folder / "baseline.csv")
    ours = pd.read_csv(folder / "out" / "results.csv").query("selector != 'panel'")
    print(
        f"study, {matrix.name}: {slow:.0f} s / {fast:.1f} s = {slow / fast:.1f}x; "
        f"compiling too, {slow / first:.1f}x; "
        f"mean AUC {ours.auc.mean():.3f} against {theirs.auc.mean():.3f}"
    )
    if matrix.permutations:
        only_panel = ["--selectors", "none", "--permutations", matrix.permutations]
        took = cost([*discover, *only_panel]).seconds
        print(
            f"{matrix.permutations:,} permutations, {matrix.name}: {took:.0f} s, "
            f"{took / slow:.2f} of the baseline's time"
        )


def paths(folder: Path) -> None:
    """One RFE path and one lasso path on one core, against other libraries."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ratios = [compare_paths(matrix) for matrix in matrices()]
    print(f"RFE, geometric mean: {geometric_mean(ratios):.0f}x")


def compare_paths(matrix: Matrix) -> float:
    """Print how many times faster our paths are, and return that ratio for RFE."""
    values = matrix.table.drop(columns="label")
    X = ((values - values.mean()) / values.std()).to_numpy(copy=True)
    y = matrix.table.label.to_numpy()

    their_rfe = RFE(LogisticRegression(max_iter=1000), n_features_to_select=1)
    slow = seconds(partial(their_rfe.fit, X, y), runs=1)
    rfe_ratio = slow / seconds(partial(rfe_path, X, y))

    our_lasso = seconds(partial(lasso_path, X, y, LASSO_STRENGTHS))
    peers = {"scikit-learn": sklearn_lasso, "skglm": skglm_lasso, "celer": celer_lasso}
    lasso_ratios = [
        f"{seconds(partial(peer, X, y), LONG_RUNS) / our_lasso:.1f}x {name}"
        for name, peer in peers.items()
    ]
    print(
        f"paths, {matrix.name}: RFE {rfe_ratio:.0f}x; lasso {', '.join(lasso_ratios)}"
    )
    return rfe_ratio


def sklearn_lasso(X: np.ndarray, y: np.ndarray) -> None:
    for strength in LASSO_STRENGTHS:
        LogisticRegression(C=strength, l1_ratio=1, solver="liblinear").fit(X, y)


def skglm_lasso(X: np.ndarray, y: np.ndarray) -> None:
    import skglm  # of the bench extra, which the other parts do without

    model = skglm.SparseLogisticRegression(warm_start=True)
    for strength in LASSO_STRENGTHS:
        model.set_params(alpha=1 / (strength * len(y))).fit(X, y)


def celer_lasso(X: np.ndarray, y: np.ndarray) -> None:
    import celer  # of the bench extra, which the other parts do without

    signs = np.where(y, 1.0, -1.0)
    celer.celer_path(X, signs, "logreg", alphas=1 / LASSO_STRENGTHS, tol=1e-4)


def qpcr(folder: Path, subjects: int) -> None:
    """From wells to calls, against pandas reading and averaging the same wells."""
    file = write_wells(folder, subjects)

    def average() -> None:
        pd.read_csv(file).groupby(["sample", "assay"]).cq.mean()

    def train_and_call(wells: Path | pd.DataFrame) -> None:
        training = workflows.train(wells, target="case")
        workflows.diagnose(training.model, wells)

    floor = seconds(average, SHORT_RUNS)
    read_once = seconds(lambda: train_and_call(read_plates(file)))
    read_twice = seconds(lambda: train_and_call(file))
    training = workflows.train(file, target="case")
    writing = seconds(lambda: report.save(training, folder / "out"), runs=1)
    megabytes = (folder / "out" / "report.html").stat().st_size / 1e6
    print(
        f"qPCR, {subjects:,} subjects: {read_once:.2f} s, "
        f"{read_once / floor:.1f}x pandas; "
        f"reading the file again for the calls, {read_twice / floor:.1f}x; "
        f"report {writing:.1f} s, {megabytes:.1f} MB"
    )


def startup(folder: Path) -> None:
    """Short commands, against importing pandas."""
    plate = datasets.EXAMPLES / "simulated_plate.csv"
    sheet = datasets.EXAMPLES / "simulated_diagnoses.csv"
    new_plate = datasets.EXAMPLES / "simulated_new_plate.csv"
    classes = ["--labels", sheet, "--target", "case"]
    cost([MIRDX, "train", plate, *classes, "--out", folder])
    model = folder / "model.json"
    diagnose = [MIRDX, "diagnose", model, new_plate, "--out", folder / "calls"]

    floor = command_seconds([sys.executable, "-c", "import pandas"], SHORT_RUNS)
    helping = command_seconds([MIRDX, "--help"], SHORT_RUNS)
    calling = command_seconds(diagnose)
    print(
        f"startup: --help {helping / floor:.2f}x, diagnose {calling / floor:.1f}x "
        f"the {floor:.2f} s of importing pandas"
    )


def scale(folder: Path) -> None:
    """The time and memory of large jobs."""
    for shape in SCALE_SHAPES:
        matrix = simulated(*shape)
        took = cost([*discover_command(matrix, folder), "--permutations", 0])
        print(
            f"discover, {matrix.name}, 5 folds: {took.seconds:.0f} s, "
            f"{took.megabytes:.0f} MB for all workers"
        )
    wells = write_wells(folder, MANY_SUBJECTS)
    took = cost([MIRDX, "train", wells, "--target", "case", "--out", folder / "test"])
    print(
        f"mirdx train, {MANY_SUBJECTS:,} subjects: {took.seconds:.0f} s, "
        f"{took.megabytes:.0f} MB"
    )


PARTS: dict[str, Callable[[Path], None]] = {
    "startup": startup,
    "qpcr": partial(qpcr, subjects=10_000),
    "qpcr-large": partial(qpcr, subjects=MANY_SUBJECTS),
    "paths": paths,
    "study": study,
    "scale": scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"no part {unknown[0]}; choose from {', '.join(PARTS)}")
    print(f"{cpu_count()} cores")
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))


if __name__ == "__main__":
    main()
