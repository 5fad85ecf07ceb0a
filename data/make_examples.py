"""Write the simulated examples: one population, sequenced for discovery, then measured by qPCR."""

from pathlib import Path

import pandas as pd

from analysis_lib import simulate

FOLDER = Path(__file__).parent / "examples"
WORLD = {"features": 120, "markers": 4, "effect": 1.7, "factors": 0.3, "world": 1}


def plate(wells: pd.DataFrame, name: str) -> None:
    """As an instrument would export it, with a no-template control for each assay."""
    table = pd.DataFrame(
        {
            "Sample Name": wells["sample"],
            "Target Name": wells.assay,
            "Task": "UNKNOWN",
            "CT": wells.cq,
        }
    )
    controls = pd.DataFrame({"Target Name": wells.assay.unique(), "Task": "NTC"})
    table = pd.concat([table, controls], ignore_index=True)
    table.insert(0, "Well", [f"{chr(65 + i // 24)}{i % 24 + 1}" for i in table.index])
    table["CT"] = table.CT.astype(object).fillna("Undetermined")
    (FOLDER / name).write_text(
        "# Simulated data: nothing here was measured\n" + table.to_csv(index=False)
    )


logs, sheet = simulate.expression(80, seed=1, **WORLD)
simulate.counts(logs).T.rename_axis("miRNA").to_csv(FOLDER / "simulated_counts.csv")
sheet.label.rename("diagnosis").to_csv(FOLDER / "simulated_samples.csv")

subjects = simulate.qpcr_subjects(20, seed=1)
plate(simulate.wells(subjects, seed=1), "simulated_plate.csv")
subjects.label.rename("diagnosis").to_csv(FOLDER / "simulated_diagnoses.csv")
new = simulate.wells(simulate.qpcr_subjects(5, first=101, seed=2), seed=2)
new.loc[10, "cq"] += 1.8  # a pipetting slip, to show a retest
plate(new.round(2), "simulated_new_plate.csv")
