import json
from pathlib import Path

import numpy as np
import pandas as pd

from analysis_lib import simulate
from analysis_lib.discovery import Cohort

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"


def reference(name):
    return json.loads((FIXTURES / "reference" / f"{name}.json").read_text())


def wells(rows, plate="p1"):
    """Wells from {(sample, assay): [Cq, ...]}, with None for a non-detect and the sample "NTC" as a control."""
    flat = [
        (sample, assay, cq) for (sample, assay), values in rows.items() for cq in values
    ]
    table = pd.DataFrame(flat, columns=["sample", "assay", "cq"]).astype({"cq": float})
    ntc = table["sample"] == "NTC"
    status = np.select([ntc, table.cq.isna()], ["control", "nondetect"], "ok")
    return table.assign(
        plate=plate,
        well="",
        status=status,
        control=np.where(ntc, "negative", ""),
        label="",
    )


def cohort(n=60, features=40, batch=False, **options):
    logs, sheet = simulate.expression(n, features, **options)
    return Cohort(
        logs,
        sheet.label == "case",
        batch=sheet.batch if batch else None,
        group=sheet.person,
        samples=sheet,
    )
