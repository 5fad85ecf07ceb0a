"""What the audit finds in the public cohorts of a data mirror.

MIRDX_DATA_MIRROR=... python -m benchmarks.threats_real [COHORT ...]
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import analysis_lib as mirdx
from analysis_lib.core import Severity
from analysis_lib.workflows import Result

discover = partial(
    mirdx.discover, selectors="none", repeats=2, permutations=39, jobs=1, progress=False
)


def _colorectal(mirror: Path) -> Result:
    folder = mirror / "colorectal_hoye2022"
    return discover(
        sorted(folder.glob("miR.Counts*.csv")),
        labels=folder / "sample_info_v9.csv",
        label_column="type.tissue",
        target="mLi",
        versus="PM",
    )


def _elias(mirror: Path) -> Result:
    table = pd.read_csv(mirror / "elias2017/mirna_tpm.csv", index_col=0)
    table = table.drop("81195")
    study = ["ERASMOS" if name.startswith("e") else "PMP" for name in table.index]
    sheet = table[["label"]].assign(study=study)
    return discover(table.drop(columns="label"), labels=sheet, target="1", scale="tpm")


def cohorts(mirror: Path) -> dict[str, Callable[[], Result]]:
    """The job to run on each cohort."""

    def matrix(file: str, sheet: str | None = None, **options: Any) -> Callable:
        labels = None if sheet is None else mirror / sheet
        return partial(discover, mirror / file, labels=labels, **options)

    def plates(file: str, **options: Any) -> Callable:
        return partial(mirdx.train, mirror / file, **options)

    reduced = {
        file.stem: matrix(f"benchmark/{file.name}", target="1", scale="log")
        for file in sorted((mirror / "benchmark").glob("*.csv"))
    }
    return {
        "Ricci": plates("ricci2015/real_dataset_1_training.dat", target="ADC"),
        "aneurysm": plates("aneurysm_rqdeltact/data_Ct_long.txt", target="AAA"),
        "GSE41922": matrix(
            "breast_gse41922/GSE41922_non-normalized.txt",
            "breast_gse41922/sheet.csv",
            target="cancer",
        ),
        "GSE108396": matrix(
            "more_matrices/GSE108396_rpm.tsv",
            "more_matrices/GSE108396_series_matrix.txt",
            target="HD",
        ),
        "Elias": partial(_elias, mirror),
        "endometriosis": matrix(
            "endometriosis_yu2025/miR.Counts.csv",
            "endometriosis_yu2025/sample_condition.txt",
            target="endometriosis",
        ),
        "sCJD": matrix(
            "scjd_norsworthy2020/miR.Counts.csv",
            "scjd_norsworthy2020/sample_metadata.txt",
            target="Patient",
        ),
        "osteoarthritis": matrix(
            "osteoarthritis_gse151341/counts_raw_GSE151341.csv",
            "osteoarthritis_gse151341/meta_GSE151341.csv",
            target="early",
        ),
        "colorectal": partial(_colorectal, mirror),
        "menstrual": matrix(
            "menstrual_hiam/wells.csv",
            "menstrual_hiam/sheet.csv",
            label_column="Timepoint",
            target="T1",
            versus="T0",
        ),
        "GSE68951": matrix(
            "formats/GSE68951_series_matrix.txt.gz", target="lung cancer"
        ),
        "GSE50013": matrix("formats/GSE50013_HCC_Cq.csv", target="1"),
        "GSE167630": matrix(
            "more_matrices/GSE167630_series_matrix.txt.gz",
            target="Huntington disease",
            versus="healthy",
        ),
        "GSE226762": matrix(
            "more_matrices/GSE226762_counts.csv",
            "more_matrices/GSE226762_sheet.csv",
            target="tumour",
            folds=4,
        ),
        "TCGA colon": matrix(
            "more_matrices/gdc_tcga_coad",
            "more_matrices/gdc_tcga_coad_sheet.csv",
            target="tumour",
        ),
        **reduced,
        "TCGA lung, with its sheet": matrix(
            "benchmark/TCGA_LUAD_vs_LUSC.csv",
            "formats/TCGA_sample_sheet.csv",
            target="1",
            scale="log",
        ),
    }


def main() -> None:
    for name, run in cohorts(Path(os.environ["MIRDX_DATA_MIRROR"])).items():
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        print(f"\n## {name}", flush=True)
        try:
            result = run()
        except mirdx.InputError as error:
            print(f"Refused: {error}")
            continue
        print(result.verdict)
        for finding in result.audit.findings:
            if finding.severity is Severity.WARNING:
                print(f"- {finding}")
        for outcome, rows in result.audit.table.groupby("outcome"):
            print(f"- {outcome}: {', '.join(rows.threat)}")


if __name__ == "__main__":
    main()
