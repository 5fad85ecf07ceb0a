"""What to repeat, and where it lies on its plate."""

import re
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from helpers import wells

import analysis_lib as mirdx
from analysis_lib.errors import InputError
from analysis_lib.qpcr.plate_view import STATES
from analysis_lib.qpcr.positions import grid_of
from analysis_lib.report import plate_maps

NAMES_96 = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
GOOD = {(f"S{i}", "U6"): [24 + i / 10, 24.1 + i / 10, 24.05] for i in range(3)}


def placed(rows, plate="p1"):
    table = wells(rows, plate)
    return table.assign(well=NAMES_96[: len(table)])


def checked(rows, **options):
    """The given groups start at A1, and sound ones follow."""
    return mirdx.qc(placed(rows | GOOD), **options)


def signs(result):
    (plate,) = result.view.maps
    return "".join(STATES[state].sign or "." for state in plate.states)


@pytest.mark.parametrize(
    ("names", "shape", "cells"),
    [
        (("A1", "b02", "H12"), (8, 12), [0, 13, 95]),
        (("A1", "A13"), (16, 24), [0, 12]),
        (("I1", "P24"), (16, 24), [192, 383]),
        (("Q1", "AF48"), (32, 48), [768, 1535]),
        (("1", "13", "72"), (6, 12), [0, 12, 71]),
        (("1", "100"), (9, 12), [0, 99]),
        (("25", "384"), (16, 24), [24, 383]),
        (("A10a2", "A2a1", "A2a2"), (2, 2), [3, 0, 1]),
        (("S02-A01", "S01-A02"), (2, 2), [2, 1]),
        (("left", "A1", "Z999"), (1, 12), [0, 1, 2]),
    ],
)
def test_a_well_lies_where_its_name_says(names, shape, cells):
    grid = grid_of(names)
    assert (len(grid.rows), len(grid.columns)) == shape
    assert list(grid.cells) == cells


@pytest.mark.parametrize(
    ("values", "cq", "odd", "reason"),
    [
        ([25, 27, 25.2], "25.00, 27.00, 25.20", "A2", "A2 is 1.9 cycles later"),
        ([22, 25, 25.2], "22.00, 25.00, 25.20", "A1", "A1 is 3.1 cycles earlier"),
        ([24, 25, 26], "24.00, 25.00, 26.00", "", "replicates disagree"),
        ([24, 27], "24.00, 27.00", "", "replicates disagree"),
        ([20, 25, 25.1, 29], "20.00, 25.00, 25.10, 29.00", "", "replicates disagree"),
        ([25, 25.1, None], "25.00, 25.10, ND", "A3", "A3 alone did not amplify"),
        ([None, 25, None], "ND, 25.00, ND", "A2", "A2 alone amplified"),
        ([25, None], "25.00, ND", "", "only 1 of 2 wells"),
    ],
)
def test_the_odd_well_is_named_only_where_it_can_be_told(values, cq, odd, reason):
    (row,) = checked({("P", "U6"): values}).repeats.itertuples()
    assert row.wells == ", ".join(NAMES_96[: len(values)])
    assert row.cq == cq
    assert row.odd_well == odd
    assert reason in row.reason


def test_without_positions_a_well_goes_by_its_number(tmp_path):
    result = mirdx.qc(wells({("P", "U6"): [25, 27, 25.1]} | GOOD))
    assert list(result.repeats.odd_well) == ["no. 2"]
    assert "no well positions for p1" in mirdx.save(result, tmp_path).html
    with pytest.raises(InputError, match="positions"):
        result.plot_plate()


def test_a_well_past_the_detection_limit_keeps_its_value():
    result = checked({("P", "U6"): [25, 25.1, 36.2]}, detection_limit=35)
    assert list(result.repeats.cq) == ["25.00, 25.10, ND (36.20)"]


def test_a_contaminated_control_is_listed_and_marked_with_its_victims():
    rows = {("NTC", "U6"): [33, None], ("P", "U6"): [30, 30.1], ("NTC", "a"): [39]}
    result = checked(rows | {("P", "a"): [36, 36.1]})
    assert list(result.repeats.flag) == ["control", "contaminated"]
    assert list(result.repeats.wells) == ["A1, A2", "A3, A4"]
    assert signs(result).startswith("NN××N..")
    assert result.view.maps[0].to_repeat == 4


@pytest.mark.parametrize("name", ["PC", ""])
def test_a_dead_positive_control_is_listed(name):
    table = placed({(name, "U6"): [None, None]} | GOOD)
    table.loc[:1, ["status", "control"]] = ["control", "positive"]
    (row,) = mirdx.qc(table).repeats.itertuples()
    assert row.wells == "A1, A2"
    assert "positive control did not amplify" in row.reason


def test_a_repeat_that_passed_is_not_asked_for_again():
    first = placed({("P", "U6"): [25, 27, 25.1]} | GOOD)
    second = placed({("P", "U6"): [25, 25, 25.1]}, "p2")
    (reason,) = mirdx.qc(pd.concat([first, second])).repeats.reason
    assert "already repeated on p2" in reason


@pytest.mark.parametrize("seed", range(4))
def test_the_list_agrees_with_the_verdict(seed):
    random = np.random.default_rng(seed)
    subjects = mirdx.simulate.qpcr_subjects(15, seed=seed)
    table = mirdx.simulate.wells(subjects, seed=seed)
    table = table.assign(
        plate=(table.index // 90).map("p{}".format), well=NAMES_96[:90] * 3
    )
    table.loc[random.choice(270, 6), "cq"] += 3
    table.loc[random.choice(270, 6), ["cq", "status"]] = [np.nan, "nondetect"]
    table.loc[random.choice(270, 6), "status"] = "failed"
    labels = subjects.label.to_dict() | {"absent": "case"}
    result = mirdx.qc(table, labels=labels)
    samples, _, groups = map(int, re.findall(r"\d+", result.verdict.text)[:3])
    repeats = result.repeats
    assert repeats["sample"].nunique() == samples
    assert (repeats.flag != "sample").sum() == groups
    assert repeats.reason.all()
    assert sum(plate.to_repeat for plate in result.view.maps) == 3 * groups
    for row in repeats[repeats.flag != "sample"].itertuples():
        own = table[(table.plate == row.plate) & table.well.isin(row.wells.split(", "))]
        assert set(own["sample"] + own.assay) == {row.sample + row.assay}


class Wells(HTMLParser):
    """What each well of a page shows on hover."""

    def __init__(self, page):
        super().__init__()
        self.titles = []
        self.feed(page.partition('<div class="plates')[2])

    def handle_starttag(self, tag, attrs):
        if tag == "i":
            self.titles.append(dict(attrs).get("title"))


def test_the_page_and_the_files_show_the_same_wells(tmp_path):
    name = '="><b>x'
    result = checked({(name, "U6"): [25, 27, 25.1], ("S0", "a"): [30]})
    page = mirdx.save(result, tmp_path).html
    titles = Wells(page).titles
    assert len(titles) == 96
    assert titles[1].startswith(f"A2 {name}, U6: 27.00 — replicates disagree")
    assert titles[3] == "A4 S0, a: 30.00"
    assert name not in page
    (row,) = pd.read_csv(tmp_path / "repeats.csv").itertuples()
    assert row.sample == f"'{name}"
    assert row.reason in unescape(page)
    drawn = pd.read_csv(tmp_path / "figures" / "plate.csv")
    assert list(drawn.well[drawn.state.str.startswith("repeat")]) == ["A1", "A2", "A3"]


def test_a_well_with_two_assays_shows_both_and_the_worse_state():
    table = placed({("P", "U6"): [25, 27, 25.1]} | GOOD)
    result = mirdx.qc(pd.concat([table.assign(assay="a", cq=20.0), table]))
    ((_, grid),) = plate_maps.plate_maps(result.view).plates
    assert signs(result).startswith("×!×.")
    assert "A2 P, a: 20.00\nA2 P, U6: 27.00" in grid


def test_a_large_run_keeps_every_plate_and_describes_those_to_repeat(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(plate_maps, "MOST_DESCRIBED", 20)
    plates = [placed({(f"Q{i}", "U6"): [25, 25.1]}, f"p{i}") for i in range(11)]
    bad = {("P", "U6"): [25, 27, 25.1], ("P", "a"): [20]}
    plates.append(placed(bad, "run.csv [bad]"))
    result = mirdx.qc(pd.concat(plates))
    titles = Wells(mirdx.save(result, tmp_path).html).titles
    assert len(titles) == 12 * 96
    assert list(np.flatnonzero(titles)) == [0, 1, 2, 3]
    assert set(result.plot_plate().numbers["sample"]) == {"P"}
    assert set(result.plot_plate("BAD").numbers["sample"]) == {"P"}
    assert set(result.plot_plate("p1").numbers["sample"]) == {"Q1"}
    with pytest.raises(InputError, match='no plate "p99"'):
        result.plot_plate("p99")


def test_hover_is_bounded_when_a_whole_run_fails(monkeypatch):
    monkeypatch.setattr(plate_maps, "MOST_DESCRIBED", 5)
    monkeypatch.setattr(plate_maps, "MOST_MARKED", 4)
    rows = {(f"P{i}", "U6"): [30, 30.1] for i in range(9)} | {("NTC", "U6"): [31]}
    ((_, grid),) = plate_maps.plate_maps(mirdx.qc(placed(rows)).view).plates
    assert grid.count(">×<") == 18
    assert grid.count("title=") == 4


def test_single_wells_are_not_flagged_and_their_poorest_sample_comes_first(tmp_path):
    rows = {(f"S{i}", f"miR-{j}"): [25 + j / 10] for i in range(9) for j in range(30)}
    rows |= {("S4", f"miR-{j}"): [None] for j in range(20)}
    result = mirdx.qc(wells(rows))
    page = mirdx.save(result, tmp_path).html
    assert result.repeats.empty
    assert "<img" not in page
    assert "Flagged" not in page
    assert "What amplified" in page
    assert list(result.detection["sample"].iloc[0, :3]) == ["S4", 30, 10]


def test_a_real_plate_of_384_wells(mirror):
    result = mirdx.qc(mirror / "qpcr" / "abi_da2_qs7pro_results.csv")
    first_wells = result.repeats.wells.str.split(",").str[0]
    assert list(first_wells) == ["B22", "O22", "P19", "P22"]
    assert list(result.repeats.odd_well) == ["B24", "O24", "", ""]
    assert signs(result)[24 + 21 : 48] == "××!"


def test_a_panel_that_fails_by_its_spike_in_is_one_row_of_the_page(mirror):
    result = mirdx.qc(mirror / "menstrual_hiam" / "wells.csv")
    (row,) = result.view.worklist.condensed.itertuples()
    assert len(result.repeats) == 186
    assert (row.sample, row.assay) == ("412_T2", "186 assays")
