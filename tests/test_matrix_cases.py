"""Small made-up matrices, each with a trap. Most hold the data of counts.csv."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, codes

from analysis_lib.errors import InputError
from analysis_lib.io import read_matrix

CASES = FIXTURES / "cases" / "matrices"
COUNTS = pd.read_csv(CASES / "counts.csv", index_col=0).T
MARKER = "hsa-miR-100-5p"
CLASSES = ["case"] * 6 + ["control"] * 6
SHEET = ("--labels", "sheet.csv", "--target", "case")
QUICK = ("--selectors", "none", "--repeats", 1, "--permutations", 0, "--jobs", 1)


@pytest.fixture(autouse=True)
def in_the_folder(monkeypatch):
    monkeypatch.chdir(CASES)


@pytest.fixture
def discover(mirdx, tmp_path):
    """Run the command; return its summary, or with fails=True its message."""

    def run(*arguments, fails=False):
        printed = mirdx("discover", *arguments, *QUICK, "--out", tmp_path, fails=fails)
        return (
            printed
            if fails
            else json.loads((tmp_path / "summary.json").read_text(encoding="utf-8"))
        )

    return run


def weights(folder):
    assays = json.loads((folder / "panel.json").read_text(encoding="utf-8"))["assays"]
    return pd.Series({assay["name"]: assay["weight"] for assay in assays})


def test_a_class_called_patient_is_not_a_header():
    matrix = read_matrix("label_is_patient.csv")
    assert list(matrix.values.index) == [f"P{i}" for i in range(1, 41)]
    assert list(matrix.values) == [f"hsa-miR-{i}" for i in range(1, 61)]


@pytest.mark.parametrize(
    ("arguments", "cause", "scale"),
    [
        (("low_cq.csv", *SHEET), "Cq, ΔCq or log", "cq"),
        (("geo_normalised.txt", "--target", "case"), "!Sample_data_processing", "dcq"),
    ],
)
def test_a_sign_is_asked_for(discover, tmp_path, arguments, cause, scale):
    message = discover(*arguments, fails=True)
    assert cause in message
    assert f"--scale {scale}" in message
    discover(*arguments, "--scale", scale)
    assert weights(tmp_path)[MARKER] == pytest.approx(1)


def test_counts_are_not_taken_for_logs(discover):
    message = discover("counts.csv", "--scale", "log", *SHEET, fails=True)
    assert "these are counts. Say --scale counts" in message


@pytest.fixture
def validate_old_panel(discover, mirdx, tmp_path):
    def run(*arguments, fails=False):
        new = ("new_names.csv", "--labels", "new_names_sheet.csv", *arguments)
        out = ("--out", tmp_path / "validated")
        return mirdx("validate", tmp_path / "panel.json", *new, *out, fails=fails)

    discover("old_names.csv", "--panel-size", 2, *SHEET)
    return run


@pytest.mark.dataset("mirbase")
def test_a_panel_of_old_names_finds_its_arms(validate_old_panel, tmp_path):
    validate_old_panel()
    summary = json.loads(
        (tmp_path / "validated" / "summary.json").read_text(encoding="utf-8")
    )
    assert summary["auc"] == 1
    assert "hsa-miR-155 is hsa-miR-155-5p" in str(summary["findings"])


def test_without_the_table_one_message_has_every_arm(
    validate_old_panel, monkeypatch, tmp_path
):
    monkeypatch.setenv("MIRDX_CACHE", str(tmp_path / "empty"))
    monkeypatch.delenv("MIRDX_DATA_MIRROR", raising=False)
    message = validate_old_panel(fails=True)
    assert "hsa-miR-21-3p or hsa-miR-21-5p" in message
    assert "hsa-miR-155-3p or hsa-miR-155-5p" in message
    assert "--alias hsa-miR-21-5p=hsa-miR-21" in message
    aliases = [f"--alias=hsa-miR-{n}-5p=hsa-miR-{n}" for n in (21, 155)]
    assert "AUC 1.00" in validate_old_panel(*aliases)


@pytest.mark.dataset("mirbase")
def test_studies_of_two_releases_are_merged(discover):
    new = ("new_names.csv", "--labels", "new_names_sheet.csv")
    summary = discover("old_names.csv", new[0], *SHEET, *new[1:])
    assert summary["features"] == 9
    assert {"hsa-miR-21-5p", "hsa-miR-155-5p"} <= set(summary["panel"])


@pytest.mark.parametrize("file", ["isomir_rows.tsv", "mirtop.tsv"])
def test_isomirs_are_summed(file):
    values = read_matrix(file).values
    assert values.shape == COUNTS.shape
    assert values.loc["S01", "hsa-miR-101-5p"] == 888


def test_a_viral_mirna_is_a_feature(discover, tmp_path):
    assert discover("viral_name.csv", *SHEET)["features"] == 10
    assert weights(tmp_path).idxmax() == "hsv1-miR-H4-5p"


def test_other_species_stay_out():
    matrix = read_matrix("many_species.csv")
    assert list(matrix.values.columns.str[:4]) == ["hsa-"] * 12
    assert "other_species" in codes(matrix)
    assert read_matrix("many_species.csv", species="all").values.shape == (12, 48)


@pytest.mark.parametrize(("species", "features"), [((), 12), (("--species=all",), 42)])
def test_a_pattern_excludes_probes(discover, species, features):
    summary = discover("many_species.csv", "--exclude", "ppt-*", *species, *SHEET)
    assert summary["features"] == features


def test_a_cut_series_matrix_is_refused():
    with pytest.raises(InputError, match="no end line"):
        read_matrix("geo_truncated.txt")


@pytest.mark.parametrize(
    ("file", "first", "second", "value"),
    [
        ("geo_repeated_key.txt", "disease", "disease (2)", "diabetes"),
        ("geo_two_channel.txt", "disease", "disease (channel 2)", "pooled reference"),
        ("geo_no_key.txt", "characteristics", "characteristics (2)", "male"),
    ],
)
def test_every_characteristic_is_kept(discover, file, first, second, value):
    samples = read_matrix(file).samples
    assert list(samples[first]) == CLASSES
    assert samples[second].iloc[0] == value
    summary = discover(file, "--target", "case", "--versus", "control")
    assert [summary["n_target"], summary["n_versus"]] == [6, 6]


def test_a_series_matrix_serves_as_the_sheet():
    matrix = read_matrix("counts.csv", sheets="geo_sheet_only.txt")
    assert list(matrix.samples.disease) == CLASSES


@pytest.mark.parametrize(
    "file",
    [
        "start_end_columns.csv",
        "featurecounts.txt",
        "mirdeep2.tsv",
        "three_columns_per_sample.csv",
        "file_per_sample",
    ],
)
def test_only_the_samples_counts_are_read(file):
    matrix = read_matrix(file, sheets="sheet.csv")
    assert matrix.scale == "counts"
    assert list(matrix.values.index) == list(COUNTS.index)
    assert np.array_equal(matrix.values, COUNTS)
    assert matrix.samples.to_dict("list") == {"group": CLASSES}


@pytest.mark.parametrize("file", ["featurecounts.txt", "mirdeep2.tsv", "mirtop.tsv"])
def test_a_tools_columns_may_be_moved_and_added_to(file):
    table = pd.read_csv(file, sep="\t", skiprows=int(file == "featurecounts.txt"))
    edited = read_matrix(table.iloc[:, ::-1].assign(Seen="yes")).values
    pd.testing.assert_frame_equal(edited[::-1], read_matrix(file).values)


def test_runs_are_joined_and_seen_to_be_the_classes(discover):
    summary = discover("one_study_run1.csv", "one_study_run2.csv", *SHEET)
    assert [summary["n_target"], summary["n_versus"]] == [6, 6]
    assert not summary["signal"]
    assert "cannot be told apart" in summary["verdict"]


def test_a_label_keeps_its_plus_sign(discover, mirdx, tmp_path):
    data = ("counts.csv", "--labels", "plus_sign_sheet.csv")
    discover(*data, "--target", "HER2+")
    mirdx("validate", tmp_path / "panel.json", *data, "--out", tmp_path / "again")
    summary = json.loads(
        (tmp_path / "again" / "summary.json").read_text(encoding="utf-8")
    )
    assert "HER2+" in summary["target"]
    assert summary["n_target"] == 6
    assert not summary["confirmed"]
