"""A scale is recognised on evidence, and a sign is never guessed."""

import numpy as np
import pandas as pd
import pytest
from helpers import codes

from analysis_lib import simulate
from analysis_lib.errors import InputError
from analysis_lib.io import read_matrix

SIMULATED, _ = simulate.expression(20, 60)
LOGS = SIMULATED.set_axis([f"hsa-miR-{i}" for i in range(1001, 1061)], axis=1)
COUNTS = simulate.counts(LOGS)
CPM = COUNTS.div(COUNTS.sum(axis=1), axis=0) * 1e6
CQ = 36 - LOGS
FLOORED = LOGS.clip(lower=7)
# The eight highest features, under the names of miRNAs that are usually plentiful.
PLENTIFUL = [f"hsa-miR-{n}" for n in (16, 21, 22, 24, 25, 93, 191, 223)]
NAMED = LOGS.rename(
    columns=dict(zip(LOGS.mean().nlargest(8).index, PLENTIFUL, strict=True))
)


@pytest.mark.parametrize(
    ("table", "name", "scale"),
    [
        (COUNTS, "a.csv", "counts"),
        (CPM, "a.csv", "counts"),
        (2**LOGS - 100, "a.csv", "intensity"),
        (CQ, "a.csv", "cq"),
        (CQ.mask(LOGS < 7, 0), "a.csv", "cq"),
        ((24 - LOGS).mask(LOGS < 6, 999), "biomark.csv", "cq"),
        (np.log2(CPM + 1), "a.csv", "log"),
        (np.log2(COUNTS // 100 + 1).round(3), "a.csv", "log"),
        (FLOORED, "a.csv", "log"),
        (NAMED, "a.csv", "log"),
        (LOGS, "serum_log2.csv", "log"),
        (LOGS.add_suffix("_st"), "a.csv", "log"),
        (SIMULATED, "a.csv", "log"),
    ],
)
def test_scales_that_show(write, table, name, scale):
    assert read_matrix(write(table.to_csv(), name)).scale == scale


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (LOGS, "a.csv"),
        (24 - LOGS, "biomark.csv"),
        (12 - LOGS, "a.csv"),
        (12 - FLOORED, "a.csv"),
        (12 - NAMED, "log2.csv"),
        ((18 - LOGS).mask(LOGS < 7, 0), "zero for no signal.csv"),
        ((18 - LOGS).assign(U6=0.0), "a.csv"),
        (NAMED, "serum_dCt.csv"),
        (NAMED + 20, "a.csv"),
        (2**LOGS, "a.csv"),
        (2 ** (NAMED - 12), "relative.csv"),
        (CQ.round(), "a.csv"),
    ],
)
def test_scales_that_are_asked_for(write, table, name):
    with pytest.raises(InputError, match="scale="):
        read_matrix(write(table.to_csv(), name))


@pytest.mark.parametrize(
    ("table", "scale"),
    [
        (COUNTS, "log"),
        (COUNTS, "cq"),
        (2**LOGS, "dcq"),
        (LOGS, "counts"),
        (LOGS, "intensity"),
        (CQ, "counts"),
        (COUNTS - 1000, "tpm"),
        (LOGS - 9, "cq"),
        (CQ.mask(LOGS < 7, 40), "log"),
    ],
)
def test_a_scale_that_the_values_contradict_is_refused(table, scale):
    with pytest.raises(InputError, match=f"is not on the {scale} scale"):
        read_matrix(table, scale=scale)


def test_a_sign_that_the_mirnas_speak_against_is_doubted():
    assert "scale_in_doubt" in codes(read_matrix(12 - NAMED, scale="log"))
    assert "scale_in_doubt" not in codes(read_matrix(12 - NAMED, scale="dcq"))


def test_codes_for_no_signal_are_non_detects_only_in_raw_cq():
    cq = CQ.mask(LOGS < 7, 40)
    assert np.array_equal(np.isinf(read_matrix(cq).values), cq == 40)
    delta = (12 - LOGS).round()
    assert np.array_equal(read_matrix(delta, scale="ΔCt").values, delta)


def test_repeats_of_an_assay_are_averaged_over_what_was_detected():
    wells = [[24.0, 26.0, 20.5], [31.0, 40.0, 20.5], [40.0, 40.0, 21.5]]
    frame = pd.DataFrame(wells, ["a", "b", "c"], ["miR-21", "miR-21", "U6"])
    assert list(read_matrix(frame, scale="cq").values["miR-21"]) == [25, 31, np.inf]
