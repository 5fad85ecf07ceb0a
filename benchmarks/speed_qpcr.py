"""The time of qc, train and diagnose on simulated exports, against an older source."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import analysis_lib
from analysis_lib import simulate

from .timing import MIRDX, cost

SOURCE = Path(analysis_lib.__file__).parents[1]
JOBS = ("qc", "train", "diagnose")
# Plates, and how often each job is run on them. The quickest run counts.
RUNS = {1: 2, 20: 2, 500: 1}
SHORT_CALLS = 5  # in one process, of a job that takes a fraction of a second
ASSAYS = ("miR-21-5p", "miR-205-5p", "miR-16-5p")
SUBJECTS_A_PLATE = 10  # in triplicate, with one blank an assay, they take 93 wells
WELLS = [f"{row}{column}" for row, column in product("ABCDEFGH", range(1, 13))]
PREAMBLE = """\
* Block Type = 96-Well Block (0.2mL)
* Chemistry = TAQMAN
* Experiment Name = simulated
* Instrument Type = QuantStudio(TM) 5 System
* Passive Reference = ROX

[Results]
"""
# It uses only what both versions have. The first calls pay for the imports.
LIBRARY_CALLS = """
import json, sys, timeit
from analysis_lib import workflows

plates, sheet, calls = sys.argv[1:]
model = workflows.train(plates, labels=sheet, target="case").model
jobs = {
    "qc": lambda: workflows.qc(plates, labels=sheet),
    "train": lambda: workflows.train(plates, labels=sheet, target="case"),
    "diagnose": lambda: workflows.diagnose(model, plates),
}
print(json.dumps({
    name: min(timeit.repeat(job, "gc.enable()", repeat=int(calls), number=1))
    for name, job in jobs.items()
}))
"""


@dataclass(frozen=True)
class Study:
    """A folder of exports, their sample sheet, and how often to time a job."""

    plates: Path
    sheet: Path
    runs: int


def against_release(folder: Path, release: Path) -> None:
    """Print each job's time, that of the source in ``release``, and their ratio."""
    for count, runs in RUNS.items():
        study = write_study(folder / f"{count} plates", count, runs)
        size = f"{count} plate{'s' if count > 1 else ''}"
        ours = library_seconds(study, SOURCE)
        theirs = library_seconds(study, release)
        for job in JOBS:
            print_ratio(f"{job}, {size}, library", ours[job], theirs[job])
        for job in JOBS:
            turns = [
                [command_seconds(job, study, source) for source in (SOURCE, release)]
                for _ in range(runs)
            ]
            print_ratio(f"{job}, {size}, command", *np.min(turns, axis=0))


def print_ratio(work: str, ours: float, theirs: float) -> None:
    print(f"{work}: {ours:.2f} s against {theirs:.2f} s = {ours / theirs:.2f}x")


def write_study(folder: Path, count: int, runs: int) -> Study:
    people = simulate.qpcr_subjects(
        count * SUBJECTS_A_PLATE // 2, assays=ASSAYS, seed=count
    )
    study = Study(folder / "plates", folder / "sheet.csv", runs)
    study.plates.mkdir(parents=True)
    people.label.to_csv(study.sheet)
    for number, first in enumerate(range(0, len(people), SUBJECTS_A_PLATE), 1):
        wells = simulate.wells(people[first : first + SUBJECTS_A_PLATE], seed=number)
        table = as_export(wells).to_csv(sep="\t", index=False)
        (study.plates / f"plate {number}.txt").write_text(PREAMBLE + table)
    return study


def as_export(wells: pd.DataFrame) -> pd.DataFrame:
    """The wells and their no-template controls, as a QuantStudio writes them."""
    blanks = pd.DataFrame({"sample": "NTC", "assay": ASSAYS})
    wells = pd.concat([wells, blanks], ignore_index=True)
    replicates = wells.groupby(["sample", "assay"]).cq
    return pd.DataFrame(
        {
            "Well": wells.index + 1,
            "Well Position": WELLS[: len(wells)],
            "Omit": "false",
            "Sample Name": wells["sample"],
            "Target Name": wells.assay,
            "Task": np.where(wells["sample"] == "NTC", "NTC", "UNKNOWN"),
            "Reporter": "FAM",
            "Quencher": "NFQ-MGB",
            "CT": wells.cq.astype(object).fillna("Undetermined"),
            "Ct Mean": replicates.transform("mean").round(3),
            "Ct SD": replicates.transform("std").round(3),
            "Ct Threshold": 0.2,
            "Baseline Start": 3,
            "Baseline End": 15,
        }
    )


def library_seconds(study: Study, source: Path) -> dict[str, float]:
    """Each job as a call in a running Python, without its report."""
    calls = SHORT_CALLS if study.runs > 1 else 1
    script = [sys.executable, "-P", "-c", LIBRARY_CALLS]
    printed = subprocess.check_output(
        [*script, study.plates, study.sheet, str(calls)],
        env=os.environ | {"PYTHONPATH": str(source)},
    )
    return dict(json.loads(printed))


def command_seconds(job: str, study: Study, source: Path) -> float:
    """The whole process, with its report. ``diagnose`` needs ``train`` to have run."""
    results = study.plates.with_name("ours" if source == SOURCE else "release")
    arguments: dict[str, list[object]] = {
        "qc": [study.plates, "--labels", study.sheet],
        "train": [study.plates, "--labels", study.sheet, "--target", "case"],
        "diagnose": [results / "train" / "model.json", study.plates],
    }
    command = [MIRDX, job, *arguments[job], "--out", results / job]
    return cost(command, PYTHONPATH=str(source)).seconds
