"""Public qPCR studies as wells and a sample sheet, or else simulated stand-ins."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import python_calamine

from . import datasets, simulate
from .errors import listing, require
from .io.public import entry, fetch

__all__ = ["Study", "load_study"]

# The workbook of Hiam et al. has a column per sample, under four rows of headings.
_PLATE_ROW = 0
_WOMAN_ROW = 2
_PHASE_ROW = 3
_ASSAY_COLUMN = 3
_FIRST_VALUE = 4  # row and column
_NOT_RUN = "no mix"  # the authors' word for a well without reagents
_CALIBRATOR = "UniSp3 IPC"

# The stand-ins, in cycles.
_PLATE_SD = 0.3
_CALIBRATOR_CQ = 19
_CALIBRATOR_WELLS = 6
_WELL_SD = 0.1
_PHASE_SD = 0.4  # within a woman
_EFFECT = 1.5


class Study(NamedTuple):
    """A study's measurements, and what is known of its samples.

    Parameters
    ----------
    wells
        A row per well, as the jobs take them.
    sheet
        A row per sample.

    Examples
    --------
    >>> Study(pd.DataFrame(), pd.DataFrame()).sheet.empty
    True
    """

    wells: pd.DataFrame
    sheet: pd.DataFrame


def load_study(dataset: str, *, stand_in: bool = False) -> Study:
    """The Cq values of a public study. They are rearranged, and none is changed.

    Parameters
    ----------
    dataset
        "menstrual_hiam" or "aneurysm_rqdeltact".
    stand_in
        Whether to return a simulated study of its shape if the files cannot be had.

    Examples
    --------
    >>> wells, sheet = load_study("aneurysm_rqdeltact", stand_in=True)
    >>> sorted(sheet.diagnosis.unique())
    ['AAA', 'Control', 'VV']
    >>> datasets.stand_ins_used.clear()  # or later figures may be stamped as simulated
    """
    loaders = {
        "menstrual_hiam": (_menstrual, _simulated_visits),
        "aneurysm_rqdeltact": (_aneurysm, _simulated_patients),
    }
    require(dataset in loaders, f"The qPCR studies are {listing(loaders)}.")
    real, simulated = loaders[dataset]
    if datasets._use_stand_in(dataset, stand_in):
        return simulated(entry(dataset)["stand_in"])
    return real(dataset)


def _menstrual(dataset: str) -> Study:
    with python_calamine.load_workbook(fetch(dataset, "workbook")) as book:
        table = book.get_sheet_by_name("miR-table", load_merged_cells=False)
        grid = pd.DataFrame(table.to_python())
    headings = grid.iloc[:, _FIRST_VALUE:]
    women = headings.iloc[_WOMAN_ROW].astype(int).astype(str)
    phases = headings.iloc[_PHASE_ROW]
    samples = women + "_" + phases
    plates = headings.iloc[_PLATE_ROW].str.replace(" ", "")
    values = grid.iloc[_FIRST_VALUE:, _ASSAY_COLUMN:]
    long = values.rename(columns={_ASSAY_COLUMN: "assay"}).melt("assay")
    long = long[long.value != _NOT_RUN]
    wells = pd.DataFrame(
        {
            "plate": long.variable.map(plates),
            "sample": long.variable.map(samples),
            "assay": long.assay,
            "cq": long.value.mask(long.value == "", "Undetermined"),
        }
    )
    sheet = pd.DataFrame({"sample": samples, "subject": women, "phase": phases})
    return Study(wells, sheet.set_index("sample"))


def _aneurysm(dataset: str) -> Study:
    table = pd.read_csv(fetch(dataset, "three_groups"), sep="\t")
    names = {"Sample": "sample", "Gene": "assay", "Ct": "cq", "Group": "diagnosis"}
    table = table.rename(columns=names)
    sheet = table.drop_duplicates("sample").set_index("sample")[["diagnosis"]]
    return Study(table[["sample", "assay", "cq"]], sheet)


def _simulated_visits(shape: dict[str, Any]) -> Study:
    """Women at several phases that do not differ, two samples a plate."""
    rng = np.random.default_rng(0)
    assays = [f"sim-miR-{number}" for number in range(1, shape["assays"] + 1)]
    women = simulate.qpcr_subjects(shape["women"] // 2, assays=assays, effect=0)
    cq = women.loc[women.index.repeat(len(shape["phases"])), assays]
    sheet = pd.DataFrame(
        {"subject": cq.index, "phase": np.tile(shape["phases"], len(women))},
        pd.Index([f"sim{row + 101}" for row in range(len(cq))], name="sample"),
    )
    cq = cq.set_axis(sheet.index) + rng.normal(0, _PHASE_SD, cq.shape)
    wells = cq.reset_index().melt("sample", var_name="assay", value_name="cq")
    calibrators = pd.DataFrame({"sample": sheet.index.repeat(_CALIBRATOR_WELLS)})
    calibrators = calibrators.assign(assay=_CALIBRATOR, cq=_CALIBRATOR_CQ)
    wells = pd.concat([wells, calibrators], ignore_index=True)
    plate = sheet.index.get_indexer(wells["sample"]) // 2
    shift = rng.normal(0, _PLATE_SD, plate.max() + 1)[plate]
    wells["cq"] += shift + rng.normal(0, _WELL_SD, len(wells))
    return Study(wells.assign(plate=[f"Plate{one + 1}" for one in plate]), sheet)


def _simulated_patients(shape: dict[str, Any]) -> Study:
    """The first label's patients have more of the first assay than the others."""
    target, *others = shape["labels"]
    subjects = simulate.qpcr_subjects(
        shape["subjects"], assays=shape["assays"], effect=_EFFECT
    )
    rest = np.repeat(np.resize(others, shape["subjects"]), 2)
    sheet = pd.DataFrame(
        {"diagnosis": np.where(subjects.label == "case", target, rest)},
        subjects.index.rename("sample"),
    )
    wells = simulate.wells(subjects, replicates=1)
    return Study(wells[["sample", "assay", "cq"]], sheet)
