"""From a locked test and new plates to calls."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from .. import qpcr, stats
from ..core.classes import Classes
from ..core.files import File
from ..errors import listing
from .plates import Plates, Source, qc


@dataclass(frozen=True)
class Diagnosis:
    """``target`` is 1 or 0 for the samples whose class is known; ``validation`` is of those that got a call."""

    plates: Plates
    model: qpcr.Model
    calls: pd.DataFrame
    target: pd.Series
    validation: pd.DataFrame


def diagnose(
    model: qpcr.Model | File,
    files: Source,
    *,
    prevalence: float | None = None,
    **reading: Any,
) -> Diagnosis:
    """Call each sample by the model alone: nothing is fitted to the new plates. ``reading`` is as for :func:`qc`."""
    locked = model if isinstance(model, qpcr.Model) else qpcr.Model.load(model)
    if prevalence is not None:
        locked = replace(locked, prevalence=prevalence)
    plates = qc(
        files, noise=locked.noise, target=locked.target + locked.versus, **reading
    )
    calls, target = (
        locked.call(plates.groups),
        Classes(locked.target, locked.versus).encode(plates.labels),
    )
    stray = plates.labels[target.isna() & (plates.labels != "")].unique()
    notes = [
        f"The label {listing(stray)} is in neither class, so those samples are called but not validated."
    ] * bool(len(stray))
    inputs = [] if isinstance(model, qpcr.Model) else [Path(model)]
    plates = replace(
        plates,
        notes=locked.warnings + plates.notes + notes,
        inputs=plates.inputs + inputs,
    )
    known = target.notna().to_numpy() & (calls.call != "retest").to_numpy()
    y = target[known].to_numpy(bool)
    validation = (
        stats.confusion(y, calls.call[known] == locked.names[0])
        if known.any()
        else pd.DataFrame()
    )
    if y.any() and not y.all():
        area = stats.auc(y, locked.classifier.classes.direction * calls.score[known])
        validation = validation.astype({"right": object, "wrong": object})
        validation.loc["auc"] = (
            "",
            "",
            area,
            *stats.auc_interval(area, y.sum(), (~y).sum()),
        )
    return Diagnosis(plates, locked, calls, target, validation)
