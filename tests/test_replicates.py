import numpy as np
import pandas as pd
import pytest
from helpers import wells
from pytest import approx

from analysis_lib import qpcr, simulate, workflows
from analysis_lib.errors import InputError
from analysis_lib.qpcr import paper


def groups(rng, count, n, sigma=0.3, cq=24.0):
    sd = sigma * np.sqrt(rng.chisquare(n - 1, count) / (n - 1))
    return pd.DataFrame({"assay": "a", "cq": cq, "sd": sd, "detected": n})


@pytest.mark.parametrize("n", [2, 3, 4])
@pytest.mark.parametrize("count", [12, 37])
def test_the_stated_false_alarm_rate_is_the_real_one(n, count):
    """For new groups the rate is exact given the limit, so it is averaged without sampling them."""
    from scipy.stats import chi2

    rng, new, own = np.random.default_rng([n, count]), [], []
    for _ in range(500):
        data = groups(rng, count, n)
        new.append(
            chi2.sf(
                (n - 1) * (qpcr.fit_noise(data).limit(data[:1])[0] / 0.3) ** 2, n - 1
            )
        )
        own.append((data.sd > qpcr.fit_noise(data, 0.05).limit(data, own=True)).mean())
    assert np.mean(new) == approx(0.0025, rel=0.35)
    assert np.mean(own) == approx(0.05, rel=0.15)


@pytest.mark.parametrize(("sigma", "count"), [(0.05, 40), (0.25, 1000), (0.8, 40)])
def test_sigma_is_recovered_without_bounds(sigma, count):
    data = groups(np.random.default_rng(0), count, 3, sigma)
    assert qpcr.fit_noise(data).table.sigma["a"] == approx(
        sigma, rel=2 / np.sqrt(count)
    )
    assert paper.fit_ks(data.sd, 3, 0.05).sigma == approx(sigma, rel=2 / np.sqrt(count))


def test_wild_groups_do_not_hide_each_other():
    data = groups(np.random.default_rng(0), 30, 3, 0.2)
    data.loc[:4, "sd"] = 1.5
    assert (data.sd > qpcr.fit_noise(data).limit(data, own=True)).sum() == 5


def test_late_wells_are_not_rejected_wholesale():
    subjects = simulate.qpcr_subjects(150).assign(late=np.linspace(30, 34, 300))
    checked = workflows.qc(simulate.wells(subjects, sigma=0.1)).groups.query(
        "assay == 'late'"
    )
    assert (checked.flag == "outlier").mean() < 0.03 < (checked.sd > 0.5).mean()


def test_a_slip_is_flagged_and_no_well_is_dropped():
    (row,) = workflows.qc(wells({("s", "a"): [25.0, 25.1, 26.2]})).groups.itertuples()
    assert (row.flag, row.n, round(row.sd, 3)) == ("outlier", 3, 0.666)


def test_mixed_replicate_counts():
    checked = workflows.qc(
        wells({("s", "a"): [24, 24.2, 24.4], ("t", "a"): [26, 26.2], ("u", "a"): [25]})
    ).groups
    assert list(checked.cq) == approx([24.2, 26.1, 25]) and list(checked.n) == [3, 2, 1]
    assert (
        list(checked.flag) == ["ok", "ok", "unchecked"]
        and checked.sd_limit[1] > checked.sd_limit[0]
    )


def test_partly_detected_groups():
    checked = workflows.qc(
        wells({("s", "a"): [34, 34, None], ("t", "a"): [24, 24, None]})
    ).groups
    assert (
        list(checked.flag) == ["partial", "dropout"]
        and checked.reason[0] == "2 of 3 wells detected"
    )
    data = qpcr.measure(checked, {"a": 35})
    assert data.bounded[0, 0] and data.cq[0, 0] == approx(103 / 3) and data.problem[1]


def test_a_contaminated_control_fails_only_its_assay_on_its_plate():
    samples = {("s", "a"): [30, 30.1], ("s", "b"): [30, 30.1]}
    both = pd.concat(
        [
            wells(samples | {("NTC", "a"): [39.5], ("NTC", "b"): [31]}),
            wells(samples, "p2"),
        ],
        ignore_index=True,
    )
    result = workflows.qc(both)
    assert list(result.groups.flag) == ["ok", "contaminated", "ok", "ok"]
    assert list(result.controls.verdict.str[:4]) == ["note", "cont"]


def test_a_repeat_on_another_plate_is_not_pooled():
    first = wells({("s", "a"): [24, 24, 27], ("s", "b"): [20, 20, 20]})
    second = wells({("s", "a"): [26, 26, 26], ("s", "b"): [22, 22, 22]}, "p2")
    for order in ([first, second], [second, first]):
        result = workflows.qc(pd.concat(order, ignore_index=True))
        data = qpcr.measure(result.groups, {"a": 35, "b": 35})
        assert (
            list(data.cq[0]) == [26, 22]
            and "used p2" in data.remark[0]
            and "Measured again" in result.notes[0]
        )


def test_an_arm_is_asked_about():
    with pytest.raises(InputError, match="--alias"):
        workflows.qc(wells({("s", "miR-205"): [24], ("t", "hsa-miR-205-5p"): [24]}))


def test_plate_shifts_before_and_after_normalising():
    data = simulate.wells(simulate.qpcr_subjects(100))
    later = data["sample"] > "sim100"
    shifts = workflows.qc(
        data.assign(plate=np.where(later, "b", "a"), cq=data.cq + 2.5 * later)
    ).shifts
    by_chance = (
        data[later].groupby("assay").cq.mean() - data[~later].groupby("assay").cq.mean()
    )
    assert (
        list(shifts["shift"]) == approx(list(2.5 + by_chance), abs=0.05)
        and (shifts.p < 1e-6).all()
    )
    assert (shifts["shift after normalising"] < 0.4).all()


def test_genorm_by_its_definition():
    table = pd.DataFrame(
        24 + np.random.default_rng(0).normal(size=(20, 4)) * [0.1, 0.2, 0.6, 1.5],
        columns=list("abcd"),
    )
    result = workflows.qc(
        wells({(str(i), a): [cq] for (i, a), cq in table.stack().items()})
    ).stability.set_index("assay")
    assert dict(result.M) == approx(
        {
            a: np.mean([(table[a] - table[b]).std() for b in table if b != a])
            for a in table
        }
    )
    assert dict(result["rank"]) == {"a": 1, "b": 1, "c": 3, "d": 4}


def test_haemolysis():
    rows = {
        (s, a): [cq]
        for s, red in (("s", 24), ("t", 21), ("u", 18))
        for a, cq in (("hsa-miR-23a-3p", 27), ("miR-451a", red))
    }
    assert list(workflows.qc(wells(rows)).haemolysis.risk) == [
        "low",
        "possible",
        "high",
    ]


def test_subjects_are_the_unit_and_a_lower_cq_is_up():
    rows = {(s, "a"): [cq] * 3 for s, cq in zip("stuv", (20, 22, 25, 25), strict=True)}
    scores = qpcr.measure(workflows.qc(wells(rows)).groups, {"a": 35}).cq
    table = paper.describe_classes(
        pd.DataFrame(
            {"a": scores[:, 0] + [0, 0, 0, 1], "target": [True, True, False, False]}
        )
    )
    assert (table.n_target.a, table.se_target.a) == (2, approx(1.0))
    data = qpcr.Measurements.exact(
        pd.DataFrame({"marker": [25, 26, 23, 24], "ref": [20, 21, 20, 21]})
    )
    changes = qpcr.fold_changes(
        data, np.arange(4) > 1, np.array([1, -1]), np.array([False, True])
    )
    assert list(changes["in the target class"].str[:6]) == [
        "4-fold",
        "1-fold",
    ] and changes.iloc[0, -1].endswith("up")
