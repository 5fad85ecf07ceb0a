"""The tables and locked files that each job writes beside its report."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..io.output import to_csv, to_json
from ..workflows import Result
from .expression import differential_csv, levels_csv

if TYPE_CHECKING:
    from ..workflows import (
        Comparison,
        Diagnosis,
        Discovery,
        Plates,
        Training,
        Validation,
    )

DECIMALS = 6
CQ_DECIMALS = 4
_REPLICATE_COLUMNS = [
    *("plate", "sample", "assay", "n", "detected", "lost"),
    *("cq", "sd", "sd_limit", "flag", "usable", "reason"),
]
_NO_ASSAYS = "assay\n"
_CORRECTIONS = ("run_shift", "efficiency", "quantity", "extrapolated")


def files_of(result: Result) -> dict[str, str]:
    """Each file's text, by its name."""
    return _WRITERS[result.job](result) | {"summary.json": to_json(result.summary)}


def _rounded(table: pd.DataFrame) -> str:
    return to_csv(table.round(DECIMALS))


def _of_qc(plates: "Plates") -> dict[str, str]:
    return _of_plates(plates, plates.repeats)


def _of_plates(plates: "Plates", repeats: pd.DataFrame) -> dict[str, str]:
    corrections = [name for name in _CORRECTIONS if name in plates.groups]
    groups = plates.groups[_REPLICATE_COLUMNS + corrections]
    return {
        "replicates.csv": to_csv(groups.round(CQ_DECIMALS)),
        "repeats.csv": to_csv(repeats),
    }


def _of_comparison(comparison: "Comparison") -> dict[str, str]:
    return {
        "differential.csv": differential_csv(comparison.differential),
        "normalised.csv": levels_csv(comparison.normalised, comparison.bounded),
        "samples.csv": _rounded(comparison.samples),
    }


def _of_training(training: "Training") -> dict[str, str]:
    return _of_plates(training.plates, training.repeats) | {
        "model.json": training.model.to_json(),
        "held_out.csv": _rounded(training.held_out),
    }


def _of_diagnosis(diagnosis: "Diagnosis") -> dict[str, str]:
    files = _of_plates(diagnosis.plates, diagnosis.repeats)
    return files | {"calls.csv": _rounded(diagnosis.calls)}


def _of_discovery(found: "Discovery") -> dict[str, str]:
    if found.study is None or found.candidate is None or found.assays is None:
        # Written even so, so that no earlier run's panel is left beside this verdict.
        no_panel = {"format": "no panel", "assays": [], "verdict": found.verdict.text}
        return {
            "panel.json": to_json(no_panel),
            "results.csv": "selector,model,features,auc\n",
            "predictions.csv": "split,sample,target,score\n",
            "assays.csv": _NO_ASSAYS,
            "differential.csv": _NO_ASSAYS,
            "samples.csv": _rounded(found.samples),
        }
    compared = found.differential
    assays = found.assays.assign(substitutes=found.assays.substitutes.str.join("; "))
    return {
        "panel.json": found.candidate.to_json(),
        "results.csv": _rounded(found.study.results),
        "predictions.csv": _rounded(found.study.predictions()),
        "assays.csv": _rounded(assays),
        "differential.csv": _NO_ASSAYS
        if compared is None
        else differential_csv(compared),
        "samples.csv": _rounded(found.samples),
    }


def _of_validation(validation: "Validation") -> dict[str, str]:
    assays = validation.assays
    return {
        "scores.csv": _rounded(validation.scores),
        "assays.csv": _NO_ASSAYS if assays is None else _rounded(assays),
        "samples.csv": _rounded(validation.samples),
    }


_WRITERS: dict[str, Any] = {
    "qc": _of_qc,
    "compare": _of_comparison,
    "train": _of_training,
    "diagnose": _of_diagnosis,
    "discover": _of_discovery,
    "validate": _of_validation,
}
