"""Real exports and tables, against sums that were worked out without mirdx."""

import pandas as pd
import pytest
from test_plate_cases import printed_options

from analysis_lib.errors import InputError
from analysis_lib.io import load_plates, load_sheet, read_plates
from analysis_lib.options.tables import PlateOptions

# What a file needs to be told, and its numbers of plates, samples and assays.
FILES = {
    "openarray_mirna.csv": ({}, 2, 6, 747),
    "lightcycler96_commas.csv": ({}, 1, 96, 1),
    "hand_gene_treatment.tsv": ({}, 1, 18, 4),
    "cfx_plate_view_german.csv": ({}, 1, 1, 1),
    "hand_efficiency_columns.csv": ({"sample_column": "SA,Rep"}, 1, 9, 2),
    "hand_group_target.xlsx": ({}, 1, 16, 7),
    "hand_genes_only.csv": ({}, 1, 12, 2),
    "sds_rq_with_summary.txt": ({}, 2, 8, 96),
    "hand_no_header.xlsx": (
        {"header_row": 0, "sample_column": "C", "assay_column": "B", "cq_column": "E"},
        *(1, 6, 2),
    ),
    "hand_genes_across.xlsx": ({}, 1, 92, 4),
    "taqman_cards_nsclc/ListOfFile": ({}, 44, 44, 381),
}


@pytest.fixture
def folder(mirror):
    return mirror / "more_plates"


@pytest.mark.parametrize("name", FILES)
def test_the_values_add_up(folder, name):
    options, *counts = FILES[name]
    known = pd.read_csv(folder / "FILES.tsv", sep="\t", index_col="file")
    known = known.loc[name.partition("/")[0]]
    wells = read_plates(folder / name, **options)
    # One well of this card is exactly 40, which is the last cycle and a non-detect.
    at_the_end = int(name == "sds_rq_with_summary.txt")
    assert wells.cq.count() == known["numeric Cq"] - at_the_end
    assert wells.cq.isna().sum() == known["non-detects or blank"] + at_the_end
    assert wells.cq.sum() == pytest.approx(
        known["sum of Cq"] - 40 * at_the_end, abs=0.01
    )
    assert list(wells[["plate", "sample", "assay"]].nunique()) == counts


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name][0]])
def test_what_a_file_needs_is_what_its_refusal_prints(folder, mirdx, name):
    printed = printed_options(mirdx("read", folder / name, fails=True))
    needed = [
        word
        for keyword, value in FILES[name][0].items()
        for word in ("--" + keyword.replace("_", "-"), str(value))
    ]
    assert printed[: len(needed)] == needed


@pytest.mark.parametrize(
    ("name", "wells", "failed"),
    [
        ("da2_standard_curve.xlsx", 96, 0),
        ("da2_presence_absence.xls", 216, 26),
        ("lc96_bACTXY.rdml", 384, 5),
    ],
)
def test_wells_count_once_and_keep_the_instruments_verdict(folder, name, wells, failed):
    read = load_plates(folder / name, PlateOptions())
    assert len(read.table) == wells
    assert (read.table.status == "failed").sum() == failed
    assert not read.table.query("status == 'ok'").assay.str.contains("@").any()
    assert not read.findings


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("openarray_raw.csv", "holds curves, not Cq"),
        ("volume_machine.rdml", 'no Cq at all for run "[^"]+", "[^"]+" and "[^"]+"'),
    ],
)
def test_files_without_any_cq_are_refused(folder, name, message):
    with pytest.raises(InputError, match=message):
        read_plates(folder / name)


@pytest.mark.parametrize(
    "name",
    [
        "qpcr/abi_qs7flex_stdcurve.txt",
        "qpcr/rdml_stepone_v1_0.rdml",
        "more_plates/da2_standard_curve.xlsx",
    ],
)
def test_standards_keep_their_quantities(mirror, name):
    wells = read_plates(mirror / name)
    standards = wells.query("status == 'standard'")
    amounts = sorted(standards.quantity.unique())
    assert amounts == [amounts[0] * 2**step for step in range(5)]
    assert {1250, 10_000} <= set(amounts)
    assert wells.quantity.count() == len(standards)


def test_a_sheet_of_file_names_labels_the_cards(folder):
    cards = folder / "taqman_cards_nsclc"
    wells = read_plates(cards / "ListOfFile")
    plates = wells.drop_duplicates("sample").set_index("sample").plate
    file = cards / "FileTreatment" / "list_filesSDSA_dot.txt"
    labels = load_sheet(file, plates.index, PlateOptions(), plates).table.Treatment
    assert (labels == "LA").equals(plates.str.contains("_ADC").loc[labels.index])
    assert len(labels) == 44


def test_a_sheet_of_bam_files_names_the_libraries(mirror):
    folder = mirror / "colorectal_hoye2022"
    samples = pd.read_csv(folder / "miR.Counts4.csv", nrows=0).columns[1:]
    sheet = load_sheet(folder / "sample_info_v9.csv", samples, PlateOptions()).table
    assert (
        sheet.sample_name["COMET-0003M1-1_RPI25_ACTGAT_S31_L006_R1_001"]
        == "COMET-0003M1-1"
    )
    unlisted = {name.split("_")[0] for name in set(samples) - set(sheet.index)}
    assert unlisted == {"GCF0196-PCB752", "GCF0196-0PC031", "GCF0196-00PC83"}
