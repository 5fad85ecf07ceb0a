import numpy as np
import pandas as pd
import pytest
from helpers import codes, wells
from pytest import approx

from analysis_lib import qpcr, simulate, workflows
from analysis_lib.errors import InputError
from analysis_lib.qpcr import paper


def checked(rows):
    return workflows.qc(wells(rows)).groups


def on_plates(*plates):
    tables = [wells(rows, f"p{number}") for number, rows in enumerate(plates, 1)]
    return workflows.qc(pd.concat(tables, ignore_index=True))


def test_late_wells_are_not_rejected_wholesale():
    subjects = simulate.qpcr_subjects(150).assign(late=np.linspace(30, 34, 300))
    groups = workflows.qc(simulate.wells(subjects, sigma=0.1)).groups
    late = groups[groups.assay == "late"]
    assert (late.flag == "outlier").mean() < 0.03 < (late.sd > 0.5).mean()


def test_a_slip_is_flagged_and_no_well_is_dropped():
    (row,) = checked({("s", "a"): [25.0, 25.1, 26.2]}).itertuples()
    assert (row.flag, row.n, round(row.sd, 3)) == ("outlier", 3, 0.666)


def test_mixed_replicate_counts():
    groups = checked(
        {("s", "a"): [24, 24.2, 24.4], ("t", "a"): [26, 26.2], ("u", "a"): [25]}
    )
    assert list(groups.cq) == approx([24.2, 26.1, 25])
    assert list(groups.n) == [3, 2, 1]
    assert list(groups.flag) == ["ok", "ok", "unchecked"]
    assert groups.sd_limit[1] > groups.sd_limit[0]


def test_partly_detected_groups():
    groups = checked({("s", "a"): [34, 34, None], ("t", "a"): [24, 24, None]})
    assert list(groups.flag) == ["partial", "dropout"]
    assert groups.reason[0] == "2 of 3 wells detected"
    data = qpcr.measure(groups, {"a": 35})
    assert data.bounded[0, 0]
    assert data.cq[0, 0] == approx(103 / 3)
    assert data.problem[1]


def test_a_contaminated_control_fails_only_its_assay_on_its_plate():
    samples = {("s", "a"): [30, 30.1], ("s", "b"): [30, 30.1]}
    result = on_plates(samples | {("NTC", "a"): [39.5], ("NTC", "b"): [31]}, samples)
    assert list(result.groups.flag) == ["ok", "contaminated", "ok", "ok"]
    assert list(result.controls.verdict.str[:4]) == ["note", "cont"]
    assert codes(result, "warning") == ["contamination"]


FAILED_ATTEMPT = {("s", "a"): [24, 24, 27], ("s", "b"): [20, 20, 20]}
GOOD = {("s", "a"): [26, 26, 26], ("s", "b"): [22, 22, 22]}


@pytest.mark.parametrize("plates", [(FAILED_ATTEMPT, GOOD), (GOOD, FAILED_ATTEMPT)])
def test_a_repeat_supersedes_a_failed_attempt_and_is_not_pooled(plates):
    result = on_plates(*plates)
    data = qpcr.measure(result.groups, {"a": 35, "b": 35})
    assert list(data.cq[0]) == [26, 22]
    assert "not pooled" in data.remark[0]
    assert not data.problem[0]
    assert "measured_again" in codes(result)


@pytest.mark.parametrize(
    ("again", "agrees"),
    [
        ({("s", "a"): [26.3] * 3, ("s", "b"): [21.9] * 3}, True),
        ({("s", "a"): [28.5] * 3, ("s", "b"): [24.5] * 3}, True),  # less input
        ({("s", "a"): [26.4] * 3}, True),
        ({("s", "a"): [27] * 3, ("s", "b"): [21] * 3}, False),
        ({("s", "a"): [23] * 3}, False),
        ({("s", "a"): [None] * 3, ("s", "b"): [22] * 3}, False),
    ],
)
def test_two_measurements_of_one_id_must_agree_in_either_order(again, agrees):
    for plates in ((GOOD, again), (again, GOOD)):
        data = qpcr.measure(on_plates(*plates).groups, {"a": 35, "b": 35})
        assert ("two measurements disagree" not in data.problem[0]) == agrees
        assert np.isfinite(data.cq).all() == agrees


def test_an_arm_is_asked_about():
    with pytest.raises(InputError, match='aliases={"miR-205": "hsa-miR-205-5p"}'):
        checked({("s", "miR-205"): [24], ("t", "hsa-miR-205-5p"): [24]})


def test_plate_shifts_before_and_after_normalising():
    data = simulate.wells(simulate.qpcr_subjects(100))
    later = data["sample"] > "sim100"
    moved = data.assign(plate=np.where(later, "b", "a"), cq=data.cq + 2.5 * later)
    result = workflows.qc(moved)
    by_chance = data.groupby([later, "assay"]).cq.mean().unstack().diff().iloc[1]
    assert list(result.shifts["shift"]) == approx(list(2.5 + by_chance), abs=0.05)
    assert (result.shifts.p < 1e-6).all()
    assert (result.shifts["shift after normalising"] < 0.4).all()
    assert "plate_shift" not in codes(result)
    moved.loc[later & (data.assay == "ref"), "cq"] += 2
    assert "plate_shift" in codes(workflows.qc(moved))


def test_genorm_by_its_definition():
    noise = np.random.default_rng(0).normal(size=(20, 4)) * [0.1, 0.2, 0.6, 1.5]
    table = pd.DataFrame(24 + noise, columns=list("abcd"))
    rows = {(str(i), assay): [cq] for (i, assay), cq in table.stack().items()}
    result = workflows.qc(wells(rows)).stability.set_index("assay")
    for assay in table:
        others = table.drop(columns=assay).sub(table[assay], axis=0)
        assert result.M[assay] == approx(others.std().mean())
    assert dict(result["rank"]) == {"a": 1, "b": 1, "c": 3, "d": 4}


def test_haemolysis_reaches_the_summary():
    rows = {}
    for sample, red_cells in (("s", 24), ("t", 21), ("u", 18)):
        rows |= {(sample, "hsa-miR-23a-3p"): [27], (sample, "miR-451a"): [red_cells]}
    result = workflows.qc(wells(rows))
    assert list(result.haemolysis.risk) == ["low", "possible", "high"]
    (finding,) = result.summary["findings"]
    assert (finding["code"], finding["values"]) == ("haemolysis", {"samples": ["u"]})


def test_qc_fails_a_sample_in_which_nothing_amplified():
    rows = {("s", "a"): [24, 24], ("s", "b"): [22, 22], ("s", "UniSp6"): [18, 18]}
    rows |= {("t", "a"): [None] * 2, ("t", "b"): [None] * 2, ("t", "UniSp6"): [18, 18]}
    result = workflows.qc(wells(rows))
    assert result.summary["failed"] == {"t": "nothing amplified in this sample"}


def test_qc_does_not_pass_what_it_could_not_check():
    single = simulate.wells(simulate.qpcr_subjects(5), replicates=1)
    result = workflows.qc(single)
    assert "could not be checked" in result.verdict.text
    assert not result.verdict.endorsed
    assert set(result.samples.status) == {"unchecked"}


def test_a_spike_in_speaks_for_its_plate_and_for_plates_without_one():
    spikes = {(name, "cel-miR-39"): [20, 20] for name in "stuv"}
    markers = {(name, "a"): [24, 24] for name in "stuv"}
    late = spikes | {("s", "cel-miR-39"): [26, 26]}
    assert list(on_plates(late, markers).summary["failed"]) == ["s"]
    repeated = on_plates(
        late | markers, {("s", "a"): [24] * 2, ("s", "cel-miR-39"): [20] * 2}
    )
    assert not qpcr.measure(repeated.groups, {"a": 35}).problem.any()


def test_a_stated_detection_limit_makes_later_wells_non_detects():
    rows = {("s", "a"): [22, 22], ("t", "a"): [26, 27]}
    groups = workflows.qc(wells(rows), detection_limit=24).groups
    assert list(groups.flag) == ["ok", "nondetect"]
    with pytest.raises(InputError, match="detection_limit= is a Cq from 15 to 50"):
        workflows.qc(wells(rows), detection_limit=3.5)


def test_subjects_are_the_unit_and_a_lower_cq_is_up():
    rows = {(s, "a"): [cq] * 3 for s, cq in zip("stuv", (20, 22, 25, 26), strict=True)}
    scores = qpcr.measure(checked(rows), {"a": 35}).cq[:, 0]
    in_class = pd.DataFrame({"a": scores, "target": [True, True, False, False]})
    table = paper.describe_classes(in_class)
    assert (table.n_target.a, table.se_target.a) == (2, approx(1.0))
    cq = pd.DataFrame({"marker": [25, 26, 23, 24], "ref": [20, 21, 20, 21]})
    changes = qpcr.fold_changes(
        qpcr.Measurements.exact(cq),
        np.arange(4) > 1,
        np.array([1, -1]),
        cq.columns == "ref",
    )
    assert changes["in the target class"][0] == "4-fold up"
    assert changes["ΔΔCq"][1] == 0
