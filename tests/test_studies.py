"""The public qPCR studies, against tables that were reshaped independently."""

import pandas as pd
import pytest
from pytest import approx

from analysis_lib import datasets
from analysis_lib.studies import load_study

KEYS = ["plate", "sample", "assay"]


def test_the_workbook_gives_every_well(mirror):
    wells, sheet = load_study("menstrual_hiam")
    wells["cq"] = pd.to_numeric(wells.cq, errors="coerce")
    found = wells.dropna().groupby(KEYS).cq.sum()
    reshaped = pd.read_csv(mirror / "menstrual_hiam/wells.csv").rename(
        columns=str.lower
    )
    expected = reshaped.dropna().groupby(KEYS).cq.sum()
    assert found.to_dict() == approx(expected.to_dict())
    assert list(sheet.index) == list(sheet.subject.astype(str) + "_" + sheet.phase)


@pytest.mark.parametrize("name", ["menstrual_hiam", "aneurysm_rqdeltact"])
def test_a_stand_in_is_marked_as_simulated(name, monkeypatch):
    monkeypatch.setattr(datasets, "why_missing", lambda _: "Cannot get it.")
    monkeypatch.setattr(datasets, "stand_ins_used", set())
    wells, sheet = load_study(name, stand_in=True)
    assert datasets.stand_ins_used == {name}
    assert set(wells["sample"]) == set(sheet.index)
    assert sheet.index.str.startswith("sim").all()
    with pytest.raises(datasets.Unavailable):
        load_study(name)
