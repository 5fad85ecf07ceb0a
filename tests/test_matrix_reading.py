import gzip

import numpy as np
import pandas as pd
import pytest

from analysis_lib import simulate
from analysis_lib.core.numbers import parse_numbers
from analysis_lib.discovery import make_cohort
from analysis_lib.errors import InputError
from analysis_lib.io import read_matrix, read_sheet

LOGS, SHEET = simulate.expression(12, 8)
LOGS = LOGS.round(2)
SAVED = {
    "rows": lambda t: t.to_csv(),
    "columns": lambda t: t.T.to_csv(sep="\t"),
    "decimal commas": lambda t: t.to_csv(sep=";", decimal=","),
    "titled": lambda t: (
        "Serum study\nExported,today\n\n"
        + t.T.to_csv(lineterminator="\n\n")
        + "End of table\n"
    ),
    "from R": lambda t: t.T.to_csv(sep="\t", index_label=False),
    "numbered rows": lambda t: t.reset_index().to_csv(),
    "clinical": lambda t: t.assign(
        Age=range(40, 52), ferritin=np.arange(12) * 1.5, Total=t.sum(axis=1), sex="F"
    ).to_csv(),
    "total row": lambda t: t.assign(Total=t.sum(axis=1)).T.to_csv(),
    "names last": lambda t: t.assign(sample=t.index).to_csv(index=False),
    "annotated": lambda t: t.T.assign(sequence="ACGU", length=22).to_csv(),
}


@pytest.mark.parametrize("names", ["hsa-miR-{}", "probe_{}"])
@pytest.mark.parametrize("saved", SAVED)
def test_a_matrix_however_it_is_saved(write, saved, names):
    table = LOGS.set_axis([names.format(i) for i in range(1, 9)], axis=1)
    sheet = write(
        "My sheet\n" + SHEET.iloc[::-1].rename(index=str.upper).to_csv(sep=";"),
        "sheet.csv",
    )
    matrix = read_matrix(write(SAVED[saved](table)), sheets=sheet, scale="log")
    assert (
        matrix.scale == "log"
        and list(matrix.values) == list(table)
        and np.allclose(matrix.values, table)
    )
    assert list(make_cohort(matrix, "CASE").y) == list(SHEET.label == "case")


def test_excel_and_geo(write, tmp_path):
    LOGS.assign(label=SHEET.label).to_excel(tmp_path / "m.xlsx")
    traits = "\t".join(f'"disease state: {label}"' for label in SHEET.label)
    geo = f'!Series_title\t"Made up"\n!Sample_characteristics_ch1\t{traits}\n!series_matrix_table_begin\n'
    geo += LOGS.T.to_csv(sep="\t", index_label="ID_REF") + "!series_matrix_table_end\n"
    for file in (
        tmp_path / "m.xlsx",
        write(gzip.compress(geo.encode()), "series_matrix.txt.gz"),
    ):
        cohort = make_cohort(read_matrix(file), "case")
        assert np.allclose(cohort.values, LOGS) and list(cohort.y) == list(
            SHEET.label == "case"
        )


def test_the_wells_of_an_array(write):
    subjects = simulate.qpcr_subjects(4)
    subjects.iloc[0, 0] = 45
    wells = simulate.wells(subjects, sigma=0)
    matrix = read_matrix(
        write(
            wells[["sample", "assay", "cq", "label"]].to_csv(
                index=False, na_rep="Undetermined"
            )
        )
    )
    assert matrix.scale == "cq" and matrix.values.iloc[0, 0] == np.inf
    assert np.allclose(matrix.values.ref, subjects.ref, atol=0.01) and list(
        matrix.samples.label
    ) == list(subjects.label)


def test_scales(write):
    assert read_matrix(write(simulate.counts(LOGS).to_csv())).scale == "counts"
    cq = (36 - LOGS).mask(LOGS < 7, 40)
    matrix = read_matrix(write(cq.to_csv()))
    assert matrix.scale == "cq" and np.array_equal(np.isinf(matrix.values), cq == 40)
    with pytest.raises(InputError, match="ΔCq"):
        read_matrix(write(LOGS.to_csv(), "serum_dCt.csv"))
    for ambiguous in (2**LOGS, LOGS + 9):
        with pytest.raises(InputError, match="scale="):
            read_matrix(write(ambiguous.to_csv()))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234,567", "1,200", "15"], [1234567, 1200, 15]),
        (["1.234,5", "7,25"], [1234.5, 7.25]),
        (["1.234.567", "1.200"], [1234567, 1200]),
        (["1,234", "0,500"], [1.234, 0.5]),
        (["1 234", "−2", "1e3", "NA"], [1234, -2, 1000, np.nan]),
    ],
)
def test_number_marks(cells, values):
    assert np.allclose(
        parse_numbers(np.array(cells, object), "f")[0], values, equal_nan=True
    )


@pytest.mark.parametrize("mark", ",.")
def test_ambiguous_thousands_are_not_guessed(mark):
    with pytest.raises(InputError, match="thousands"):
        parse_numbers(np.array([f"1{mark}234", "512", "730", "998", "0"], object), "f")


def test_samples_missing_from_either_side_are_named(write):
    sheet = write(SHEET.rename(index={"sim001": "stranger"}).to_csv(), "sheet.csv")
    notes = " ".join(
        make_cohort(read_matrix(write(LOGS.to_csv()), sheets=sheet), "case").notes
    )
    assert "stranger" in notes and "sim001" in notes


def test_sheets(write):
    assert dict(read_sheet(write("007,a\n7,b\n"), ["7", "007"]).iloc[:, 0]) == {
        "007": "a",
        "7": "b",
    }
    with pytest.raises(InputError, match="different rows"):
        read_sheet(write("id,label\nS1,a\ns1,b\n"), ["S1"])


def test_bad_matrices(write):
    for table, message in (
        (pd.concat([LOGS, LOGS[:1]]), "duplicate samples"),
        (LOGS.astype(object).mask(LOGS.iloc[3, 3] == LOGS, "x"), "sim004"),
    ):
        with pytest.raises(InputError, match=message):
            read_matrix(write(table.to_csv()))


@pytest.mark.parametrize(
    ("file", "sheet", "target", "shape", "scale"),
    [
        ("elias2017/mirna_tpm.csv", None, "1", (180, 2578), "counts"),
        (
            "endometriosis_yu2025/miR.Counts.csv",
            "sample_condition.txt",
            "endometriosis",
            (40, 2731),
            "counts",
        ),
        (
            "scjd_norsworthy2020/miR.Counts.csv",
            "sample_metadata.txt",
            "patient",
            (105, 2731),
            "counts",
        ),
        (
            "osteoarthritis_gse151341/counts_raw_GSE151341.csv",
            "meta_GSE151341.csv",
            "late",
            (91, 2656),
            "counts",
        ),
        (
            "formats/GSE68951_series_matrix.txt.gz",
            None,
            "lung cancer",
            (215, 1205),
            "log",
        ),
        ("formats/GSE50013_HCC_Cq.csv", None, "1", (40, 241), "cq"),
        ("benchmark/MSK_uniform.csv", None, "1", (192, 175), "log"),
        ("benchmark/GSE90828_MCI.csv", None, "1", (53, 165), "log"),
    ],
)
def test_real_cohorts(mirror, file, sheet, target, shape, scale):
    cohort = make_cohort(
        read_matrix(
            mirror / file, sheets=[(mirror / file).with_name(sheet)] if sheet else []
        ),
        target,
    )
    assert (cohort.values.shape, cohort.scale) == (shape, scale)
    assert "series" not in file or cohort.people == (26, 12)
