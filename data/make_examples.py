"""Write the simulated examples: a sequenced cohort, and two qPCR plates."""

from pathlib import Path
from string import ascii_uppercase

import pandas as pd

from analysis_lib import simulate

FOLDER = Path(__file__).parent / "examples"
PLATE_COLUMNS = 24  # of a 384-well plate
SLIPPED_WELL = 10
SLIP = 1.8  # cycles: a pipetting slip, so that the example shows a retest


def write_cohort(folder: Path) -> None:
    logs, sheet = simulate.expression(
        80, 120, markers=4, effect=1.7, factors=0.3, world=1, seed=1
    )
    counts = simulate.counts(logs).T.rename_axis("miRNA")
    counts.to_csv(folder / "simulated_counts.csv")
    sheet.label.rename("diagnosis").to_csv(folder / "simulated_samples.csv")


def write_training_plate(folder: Path) -> None:
    subjects = simulate.qpcr_subjects(20, seed=1)
    write_export(simulate.wells(subjects, seed=1), folder / "simulated_plate.csv")
    subjects.label.rename("diagnosis").to_csv(folder / "simulated_diagnoses.csv")


def write_new_plate(folder: Path) -> None:
    subjects = simulate.qpcr_subjects(5, first=101, seed=2)
    wells = simulate.wells(subjects, seed=2)
    wells.loc[SLIPPED_WELL, "cq"] += SLIP
    write_export(wells.round(2), folder / "simulated_new_plate.csv")


def write_export(wells: pd.DataFrame, path: Path) -> None:
    """As an instrument would export it, with a no-template control for each assay."""
    samples = pd.DataFrame(
        {
            "Sample Name": wells["sample"],
            "Target Name": wells.assay,
            "Task": "UNKNOWN",
            "CT": wells.cq,
        }
    )
    controls = pd.DataFrame({"Target Name": wells.assay.unique(), "Task": "NTC"})
    table = pd.concat([samples, controls], ignore_index=True)
    table.insert(0, "Well", table.index.map(well_name))
    table["CT"] = table.CT.astype(object).fillna("Undetermined")
    title = "# Simulated data: nothing here was measured\n"
    path.write_text(title + table.to_csv(index=False))


def well_name(position: int) -> str:
    row, column = divmod(position, PLATE_COLUMNS)
    return f"{ascii_uppercase[row]}{column + 1}"


if __name__ == "__main__":
    write_cohort(FOLDER)
    write_training_plate(FOLDER)
    write_new_plate(FOLDER)
