import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import FIXTURES

from analysis_lib import simulate
from analysis_lib.datasets import EXAMPLES

NEW = EXAMPLES / "simulated_new_plate.csv"


@pytest.fixture
def plate(write):
    def plate(subjects):
        return write(
            simulate.wells(subjects)[["sample", "assay", "cq", "label"]].to_csv(
                index=False
            )
        )

    return plate


def test_a_version_1_model_still_gives_its_calls(mirdx, tmp_path):
    mirdx("diagnose", FIXTURES / "model_v1.json", NEW, "--out", tmp_path)
    calls = pd.read_csv(tmp_path / "calls.csv")
    assert list(calls.columns[:6]) == [
        "sample",
        "score",
        "probability",
        "call",
        "confidence",
        "reason",
    ]
    assert list(calls.call) == ["case", "retest", *["case", "control"] * 4]
    assert list(calls.probability[2:4]) == pytest.approx([0.94, 0.33], abs=0.005)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"format": "x"}, "not a mirdx model"),
        ({"assays": 3}, "damaged"),
        ({"prevalence": 7}, "damaged"),
    ],
)
def test_a_wrong_model_file(mirdx, write, tmp_path, change, message):
    file = write(
        json.dumps(json.loads((FIXTURES / "model_v1.json").read_text()) | change),
        "model.json",
    )
    assert message in mirdx("diagnose", file, NEW, "--out", tmp_path, fails=True)


def test_a_missing_assay_names_those_present(mirdx, write, tmp_path):
    file = write(NEW.read_text().replace("miR-A", "hsa-miR-A-5p"), "plate2.csv")
    error = mirdx(
        "diagnose", FIXTURES / "model_v1.json", file, "--out", tmp_path, fails=True
    )
    assert (
        'plate2.csv has no assay "miR-A". It has hsa-miR-A-5p, miR-B and ref.' in error
    )
    mirdx(
        "diagnose",
        FIXTURES / "model_v1.json",
        file,
        "--alias",
        "miR-A-5p=miR-A",
        "--out",
        tmp_path,
    )


def test_labels(mirdx, plate, tmp_path):
    subjects = simulate.qpcr_subjects(20)
    subjects.loc[subjects.index[:10:2], "label"] = "early"
    file, out = plate(subjects), ["--out", tmp_path / "out"]
    for versus in ([], ["--versus", "control"]):
        assert "case, control and early" in mirdx(
            "train", file, "--target", "case", *versus, *out, fails=True
        )
    assert "separates case+early from control" in mirdx(
        "train", file, "--target", "case,early", *out
    )
    mirdx(
        "train",
        file,
        "--target",
        "case",
        "--ignore",
        "early",
        "--prevalence",
        0.2,
        "--score",
        "-miR-A+miR-B",
        *out,
    )
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (
        summary["n_target"] == 15
        and 0 < summary["ppv"] <= 1
        and summary["excluded"]["sim001"] == "its label is ignored"
    )


def test_samples_missing_from_either_side_are_named(mirdx, write, tmp_path):
    sheet = write(
        (EXAMPLES / "simulated_diagnoses.csv")
        .read_text()
        .replace("sim003", "stranger"),
        "sheet.csv",
    )
    printed = mirdx(
        "train",
        EXAMPLES / "simulated_plate.csv",
        "--labels",
        sheet,
        "--target",
        "case",
        "--out",
        tmp_path,
    )
    assert "stranger" in printed and "sim003" in printed


def test_weakness_is_said_first(mirdx, plate, tmp_path):
    for options, words in (
        ({"n": 6}, "Too few subjects"),
        ({"effect": 0}, "The score does not separate"),
    ):
        printed = mirdx(
            "train",
            plate(simulate.qpcr_subjects(**options)),
            "--target",
            "case",
            "--out",
            tmp_path,
        )
        assert printed.splitlines()[1].startswith(words)
    assert "Too few" in mirdx(
        "train",
        plate(simulate.qpcr_subjects(2)),
        "--target",
        "case",
        "--out",
        tmp_path,
        fails=True,
    )


def test_inputs_and_earlier_results_survive(mirdx, write, tmp_path, monkeypatch):
    source = write(NEW.read_text(), "replicates.csv")
    assert "overwrite" in mirdx("qc", source, "--out", tmp_path, fails=True)
    assert source.read_text() == NEW.read_text()
    mirdx("qc", NEW, "--out", out := tmp_path / "out")
    before, write_text = (
        {path.name: path.read_bytes() for path in out.iterdir()},
        Path.write_text,
    )

    def interrupted(path, *arguments, **options):
        if path.name == "report.html":
            raise KeyboardInterrupt
        write_text(path, *arguments, **options)

    monkeypatch.setattr(Path, "write_text", interrupted)
    assert "interrupted" in mirdx(
        "qc", EXAMPLES / "simulated_plate.csv", "--out", out, fails=True
    )
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_users_text_stays_text_in_a_browser(mirdx, plate, tmp_path, page):
    names = ["<script>document.title='run'</script>", "=1+1", r"$x$\frac{$"]
    subjects = simulate.qpcr_subjects(
        5, classes=("<b>ill</b>", r"$\bad$"), assays=("<i>a</i>", "@b", "c")
    )
    file = plate(subjects.rename(index=dict(zip(subjects.index, names, strict=False))))
    mirdx("train", file, "--target", "<b>ill</b>", "--out", tmp_path / "test")
    mirdx("diagnose", tmp_path / "test/model.json", file, "--out", tmp_path / "calls")
    mirdx("qc", file, "--out", tmp_path / "qc")
    assert "'=1+1" in set(pd.read_csv(tmp_path / "calls/calls.csv")["sample"])
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for folder in ("qc", "test", "calls"):
        page.goto((tmp_path / folder / "report.html").as_uri())
        assert page.locator(
            "script, b, i"
        ).count() == 0 and "For research use" in page.inner_text("footer")
        assert page.locator("section, h2").first.get_attribute("id") == "verdict"
        assert page.evaluate(
            "document.images.length > 0 && [...document.images].every(image => image.naturalWidth)"
        )
    assert all(name in page.inner_text("body") for name in names)
    assert all(url.startswith(("file:", "data:")) for url in requests)
