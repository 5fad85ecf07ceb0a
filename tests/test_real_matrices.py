"""Public cohorts, as their authors saved them."""

import numpy as np
import pandas as pd
import pytest

from analysis_lib.discovery import make_cohort
from analysis_lib.errors import InputError
from analysis_lib.io import load_matrices, read_matrix
from analysis_lib.options.matrices import MatrixOptions

# The file, its sheet, the target class; then samples, targets, features and scale.
COHORTS = """
elias2017/mirna_tpm.csv | | 1 | 180 97 2578 counts
endometriosis_yu2025/miR.Counts.csv | sample_condition.txt | endometriosis
    | 40 20 2731 counts
scjd_norsworthy2020/miR.Counts.csv | sample_metadata.txt | patient | 105 57 2731 counts
osteoarthritis_gse151341/counts_raw_GSE151341.csv | meta_GSE151341.csv | late
    | 91 50 2656 counts
formats/GSE68951_series_matrix.txt.gz | | lung cancer | 215 203 1205 log
formats/GSE50013_HCC_Cq.csv | | 1 | 40 20 241 cq
breast_gse41922/GSE41922_non-normalized.txt | sheet.csv | control | 54 22 279 cq
aneurysm_rqdeltact/data_Ct_long.txt | | AAA | 64 40 20 cq
more_matrices/GSE108396_rpm.tsv | GSE108396_series_matrix.txt | HD | 136 115 644 counts
more_matrices/GSE226762_counts.csv | GSE226762_sheet.csv | tumour | 9 5 2554 counts
more_matrices/gdc_tcga_coad | gdc_tcga_coad_sheet.csv | tumour | 10 5 1881 counts
"""
BENCHMARKS = ["GSE24279_pancreas", "GSE50013_HCC", "GSE68951_lung_first"]
BENCHMARKS += ["GSE90828_MCI", "Mestdagh2009_MYCN", "TCGA_LUAD_vs_LUSC"]


@pytest.mark.parametrize("row", COHORTS.replace("\n    ", " ").strip().splitlines())
def test_a_cohort_needs_no_option(mirror, row):
    file, sheet, target, expected = map(str.strip, row.split("|"))
    path = mirror / file
    matrix = read_matrix(path, sheets=path.with_name(sheet) if sheet else None)
    cohort = make_cohort(matrix, target)
    samples, features = cohort.values.shape
    assert f"{samples} {cohort.y.sum()} {features} {cohort.scale}" == expected


@pytest.mark.parametrize("name", [*BENCHMARKS, "MSK_uniform"])
def test_real_logs_show_that_they_are(mirror, name):
    file = mirror / "benchmark" / f"{name}.csv"
    matrix = read_matrix(file)
    assert matrix.scale == "log"
    assert np.allclose(matrix.values, pd.read_csv(file, index_col=0).iloc[:, :-1])


@pytest.mark.parametrize("name", BENCHMARKS)
def test_their_negatives_are_seen_to_fall(mirror, name):
    logs = pd.read_csv(mirror / "benchmark" / f"{name}.csv", index_col=0)
    with pytest.raises(InputError, match="A lower value seems to be more RNA"):
        read_matrix(5 - logs.drop(columns="label"))


def test_an_array_of_many_species(mirror):
    names = read_matrix(mirror / "more_matrices/GSE167630_series_matrix.txt.gz").values
    assert names.columns.str.startswith("hsa-").sum() == 1100
    assert not names.columns.str.startswith(("mmu-", "ppt-", "gga-", "ppc-miR")).any()


def test_seven_runs_of_mirge_are_one_study(mirror):
    folder = mirror / "colorectal_hoye2022"
    files = sorted(folder.glob("miR.Counts*.csv"))
    reads = pd.concat([pd.read_csv(file, index_col=0).sum() for file in files])
    for source in (files, folder):
        matrix = read_matrix(source, sheets=folder / "sample_info_v9.csv")
        assert matrix.values.sum(axis=1).to_dict() == reads.to_dict()
        assert matrix.samples.batch.nunique() == 7


def test_pancreas_cohorts_of_two_releases_share_their_mirnas(mirror):
    files = ["benchmark/GSE24279_pancreas.csv", "more_matrices/GSE226762_counts.csv"]
    options = MatrixOptions(skip_samples="Plasma_HP01_T")
    old, new = load_matrices([mirror / file for file in files], None, options).values()
    assert len(old.values.columns.intersection(new.values.columns)) == 142
