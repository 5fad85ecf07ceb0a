"""The paper, from the authors' raw files, against an independent recomputation and two R packages."""

import numpy as np
import pandas as pd
import pytest
from helpers import reference

from analysis_lib import datasets, stats, workflows
from analysis_lib.qpcr import Bayes, paper

pytestmark = pytest.mark.dataset("ricci2015")
EXPECTED = reference("ricci2015")
FORMULAS = {
    "dx205": "miR205 - U6",
    "y_DV": "miR205 - U6 - 0.5*(miR21 - U6)",
    "y_opt": "miR205 - 0.8*miR21 - 0.2*U6",
    "dx21": "miR21 - U6",
    "-xU6": "-U6",
}


def close(ours, expected):
    ours, expected = (np.hstack(values).astype(float) for values in (ours, expected))
    assert ours == pytest.approx(expected, rel=1e-3, abs=1e-3, nan_ok=True)


def session(part="training"):
    return paper.Session.from_wells(datasets.load_wells("ricci2015", part), "ADC")


def scores(name):
    return session().scores(
        {name: FORMULAS[name]}, on=FORMULAS["dx21" if name == "-xU6" else name]
    )


def test_subjects_and_table1():
    training, subjects = session(), EXPECTED["subjects"]
    assert len(training.cq) == subjects["training"]
    assert (
        list(map(int, training.cq.index[training.cq.isna().any(axis=1)]))
        == subjects["incomplete"]
    )
    assert list(map(int, training.outliers.index)) == subjects["variability_outliers"]
    for assay, row in EXPECTED["table1"].items():
        close(list(training.noise.loc[assay].iloc[:7]), list(row.values()))


def test_table2():
    measures = {"x21": "miR21", "xU6": "U6", "x21-xU6": "miR21-U6"}
    both = (
        session(part).scores(measures, on="miR21-U6")
        for part in ("training", "additional")
    )
    table = paper.compare_sessions(*both, ("ADC", "SQC"))
    for name, row in EXPECTED["table2"].items():
        close(list(table.loc[tuple(name.split())].iloc[:8]), list(row.values()))


@pytest.mark.parametrize("name", FORMULAS)
def test_tables_3_to_5(name):
    row, data = EXPECTED["tables3to5"][name], scores(name)
    classes, results = (
        paper.describe_classes(data).iloc[0],
        paper.confusion_table(data).iloc[0],
    )
    keys = [
        f"{what}_{side}"
        for what in ("n", "mean", "sd")
        for side in ("target", "versus")
    ]
    close(
        [*classes[keys], classes.shapiro_p_target, classes.shapiro_p_versus],
        [*map(row.get, keys), row["shapiro_p"]],
    )
    assert classes.welch_p == pytest.approx(row["welch_p"], rel=1e-3, abs=0)
    close(
        list(paper.threshold_table(data).iloc[0]),
        list(row["thresholds_with_error"].values()),
    )
    for side in ("target", "versus"):
        assert (
            list(map(int, results[f"zones_{side}"].split()))
            == row[f"zones_low_to_high_{side}"]
        )
    keys = ["accuracy", "accuracy_at_90_10", "predicted_accuracy_with_error", "auc"]
    close(list(results.iloc[3:]), list(map(row.get, keys)))


def test_table6():
    data = session().scores(
        FORMULAS | {"x205": "miR205", "xU6": "U6"}, on=FORMULAS["y_opt"]
    )
    table = paper.correlation_table(
        data, [("dx205", "dx21"), ("x205", "xU6")], ("ADC", "SQC")
    )
    close(
        [*table[["r", "p"]].to_numpy(), table.c.iloc[0]],
        [*EXPECTED["table6_r_and_p"].values(), EXPECTED["noise_reducer_c"]],
    )


def test_independent_set():
    bayes = Bayes.fit(*paper.each_score(scores("y_opt"))["y_opt"])
    calls = paper.apply_to(
        session("testing").with_limits_of(session()), FORMULAS["y_opt"], bayes
    )
    for sample, row in EXPECTED["independent_set"].items():
        close(
            list(calls.loc[sample, ["score", "target", "variability_outlier"]]),
            [row["y_opt"], row["label"] == "ADC", row["variability_outlier"]],
        )
    theirs = reference("mirnaqcd")["diagnosis"]["y_opt_as_example"]["per_subject"]
    assert dict(calls.call) == {
        row["Subject"]: {"target": "ADC", "versus": "SQC"}[row["Diagnosis"]]
        for row in theirs
    }


@pytest.mark.parametrize("name", FORMULAS)
def test_thresholds_match_the_r_package(name):
    theirs = reference("mirnaqcd")["classifiers"][name]
    data = paper.each_score(scores(name))[name]
    bayes = Bayes.fit(*data)
    keys = ["ChiDown", "DChiDown", "Threshold", "DeltaThreshold", "ChiUp", "DChiUp"]
    expected = [theirs["returned"][key] for key in keys]
    if "warning" in theirs:  # the package reports the real part of a complex root
        expected[4:] = np.nan, np.nan
    close(list(bayes.thresholds.to_numpy()), expected)
    counts = (
        stats.confusion(data[1], bayes.zone(data[0]) >= 2)
        .iloc[:2, :2]
        .to_numpy()
        .ravel()
    )
    assert list(counts) == list(theirs["confusion"].values())


def test_delong_matches_proc():
    expected = reference("proc")["ricci33"]
    data = session().scores(FORMULAS).dropna()
    good = data[list(expected["scores"])]
    for (_, ours), row in zip(
        stats.delong(data.target, good).iterrows(),
        expected["scores"].values(),
        strict=True,
    ):
        assert list(ours) == pytest.approx(
            [row["auc"], row["delong_variance"], *row["ci95"]]
        )
    assert list(stats.compare_aucs(data.target, good).p) == pytest.approx(
        [r["p_two_sided"] for r in expected["paired_delong"]]
    )


def check_calls(calls):
    calls = calls.set_index("sample")
    assert calls.call["202"] == "retest" and calls.call["234"] in ("retest", "SQC")
    for sample in set(calls.index) - {"202", "234"}:
        assert (calls.call[sample], calls.confidence[sample]) == (
            EXPECTED["independent_set"][sample]["label"],
            "high",
        )


@pytest.mark.parametrize("target", ["ADC", "SQC"])
def test_default_training_whichever_class_is_the_target(target):
    training = workflows.train(datasets.fetch("ricci2015", "training"), target=target)
    weights = training.model.weights / training.model.weights["miR205"]
    assert (
        weights["miR21"] == pytest.approx(-0.8, abs=0.15)
        and training.summary["auc"] > 0.97
    )
    check_calls(
        workflows.diagnose(training.model, datasets.fetch("ricci2015", "testing")).calls
    )


def test_the_same_as_instrument_plates_and_a_sheet(mirdx, tmp_path):
    for part in ("training", "testing"):
        wells = datasets.load_wells("ricci2015", part)
        (tmp_path / part).mkdir()
        for i, plate in wells.groupby(pd.factorize(wells["sample"])[0] % 3):
            export = {
                "Well": range(1, len(plate) + 1),
                "Sample Name": plate["sample"],
                "Target Name": "hsa-" + plate.assay.str.replace("R", "R-"),
                "CT": plate.cq,
            }
            text = (
                pd.DataFrame(export)
                .to_csv(sep="\t", index=False)
                .replace("hsa-U6", "U6")
            )
            (tmp_path / part / f"{i}.txt").write_text(
                f"* Block Type = 384\n\n[Results]\n{text}"
            )
        wells[["sample", "label"]].drop_duplicates().to_csv(
            tmp_path / part / "sheet.csv", index=False
        )
    mirdx(
        "train",
        tmp_path / "training",
        "--labels",
        tmp_path / "training/sheet.csv",
        "--target",
        "adc",
        "--out",
        tmp_path,
    )
    mirdx(
        "diagnose",
        tmp_path / "model.json",
        *(tmp_path / "testing").glob("*.txt"),
        "--out",
        tmp_path,
    )
    check_calls(pd.read_csv(tmp_path / "calls.csv", dtype=str))
