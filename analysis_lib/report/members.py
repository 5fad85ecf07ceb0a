"""A panel's assays, as the tables of a page give them."""

import numpy as np
import pandas as pd

from ..display import NO_VALUE, format_cell
from ..errors import listing

ENDLESS = 100  # doublings, past which a fold change is written as infinite


def as_discovered(assays: pd.DataFrame, advises: bool) -> pd.DataFrame:
    """Only a panel that may be ordered is told which assays qPCR would find hard."""
    level = assays.abundance.map(lambda value: format_cell(value, 1))
    if advises:
        level = level.where(assays.abundant, level + ", scarce for qPCR")
    columns = {
        "assay": assays.assay,
        "accession": assays.accession,
        "role": assays.role,
        "direction": assays.direction,
        "fold change": _changes(assays),
        "median level": level,
        "detected": _shares(assays.detected_target, assays.detected_versus),
    }
    if not assays.accession.map(bool).any():
        del columns["accession"]
    return pd.DataFrame(columns)


def as_weighted(assays: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "assay": assays.assay,
        "weight": assays.weight,
        "folds that chose it": assays.frequency.map(_share),
        "substitutes": assays.substitutes.map(listing),
        "dispensable": assays.dispensable,
    }
    return pd.DataFrame(columns)


def as_validated(assays: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "assay": assays.assay,
        "role": assays.role,
        "weight": assays.weight,
        "fold change in discovery": assays.discovery_log2_fold_change.map(_fold),
        "fold change here": _changes(assays),
        "direction": assays.agreement,
        "detected in discovery": _shares(
            assays.discovery_detected_target, assays.discovery_detected_versus
        ),
        "detected here": _shares(assays.detected_target, assays.detected_versus),
    }
    return pd.DataFrame(columns)


def _changes(assays: pd.DataFrame) -> list[str]:
    return list(map(_change, assays.log2_fold_change, assays.low, assays.high))


def _change(log2: float, low: float, high: float) -> str:
    if np.isnan(log2):
        return NO_VALUE
    if log2 == 0 and np.isnan(low):
        return "the reference"
    return f"{_fold(log2)} ({_fold(low)} to {_fold(high)})"


def _fold(log2: float) -> str:
    return "∞" if log2 > ENDLESS else format_cell(2.0**log2, 2)


def _shares(target: pd.Series, versus: pd.Series) -> pd.Series:
    return target.map(_share) + ", " + versus.map(_share)


def _share(value: float) -> str:
    return NO_VALUE if np.isnan(value) else f"{value:.0%}"
