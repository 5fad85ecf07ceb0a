"""Plates and their labels, checked: the first step of qc, train and diagnose."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from .. import qpcr
from ..core.design import find_labels
from ..core.files import File
from ..core.sheet import column
from ..core.text import Names
from ..errors import listing, require
from ..io import read_plates, read_sheet
from ..io.names import find_columns
from ..io.plates import list_files

Source: TypeAlias = File | Iterable[File] | pd.DataFrame


def is_simulated(samples: Iterable[str]) -> bool:
    """Whether the samples bear the simulators' names."""
    return all(map(re.compile(r"(.*: )?sim\d{3,}").fullmatch, map(str, samples)))


@dataclass(frozen=True)
class Plates:
    """``groups`` has the checked replicates, and ``labels`` each sample's label ("" for none)."""

    wells: pd.DataFrame
    groups: pd.DataFrame
    noise: qpcr.NoiseModel
    labels: pd.Series
    notes: list[str]
    inputs: list[Path]

    @property
    def simulated(self) -> bool:
        return is_simulated(self.labels.index)

    @cached_property
    def controls(self) -> pd.DataFrame:
        return qpcr.control_table(self.groups)

    @cached_property
    def shifts(self) -> pd.DataFrame:
        return qpcr.plate_shifts(self.groups, self.labels)

    @cached_property
    def stability(self) -> pd.DataFrame:
        return qpcr.reference_stability(self.groups)

    @cached_property
    def haemolysis(self) -> pd.DataFrame:
        return qpcr.haemolysis(self.groups)


def qc(
    files: Source,
    *,
    labels: File | None = None,
    plate_map: File | None = None,
    columns: Mapping[str, str] | None = None,
    aliases: Mapping[str, str] | None = None,
    alpha: float = 0.0025,
    noise: qpcr.NoiseModel | None = None,
    target: Names = (),
) -> Plates:
    """Read plates (files, a folder, or a table of wells) and check their replicates and controls.

    The noise model is fitted to them, unless ``noise`` gives one. ``labels`` is a sample sheet, in which
    ``target`` helps to find the label column. The other options are those of :func:`~analysis_lib.io.read_plates`.
    """
    extras, columns = (
        [Path(file) for file in (labels, plate_map) if file is not None],
        dict(columns or {}),
    )
    named = columns.pop("label", None) if labels is not None else None
    if isinstance(files, pd.DataFrame):
        wells, paths = files, []
    else:
        paths = list_files(files, besides=extras)
        wells = read_plates(
            paths, plate_map=plate_map, columns=columns, aliases=aliases
        )
    summary = qpcr.summarise_replicates(wells)
    fitted = noise or qpcr.fit_noise(summary, alpha)
    groups, samples = (
        qpcr.check_replicates(summary, fitted, own=noise is None),
        summary["sample"].unique(),
    )
    notes = []
    if labels is None:
        known = _own_labels(wells).reindex(samples)
    else:
        sheet = read_sheet(labels, samples)
        usable = (
            target
            or named
            or sheet.shape[1] == 1
            or "label" in find_columns(sheet.columns)
        )
        known = (
            find_labels(sheet, target, named) if usable else pd.Series(dtype=object)
        ).reindex(samples)
        if len(absent := sheet.index.difference(samples)):
            notes.append(
                f"In {Path(labels).name} but on no plate: {listing(absent, len(absent))}."
            )
        if len(unlisted := pd.Index(samples).difference(sheet.index)):
            notes.append(
                f"On a plate but not in {Path(labels).name}: {listing(unlisted, len(unlisted))}."
            )
    if summary.plate.nunique() > 1 and len(
        again := summary["sample"][summary.duplicated(["sample", "assay"])].unique()
    ):
        notes.append(
            f"Measured again on another plate: {listing(again, 40)}. Each plate is checked alone, and none are pooled."
        )
    if unnamed := int(((wells.status == "empty") & wells.cq.notna()).sum()):
        notes.append(
            f"{unnamed} wells have a Cq but are unnamed or marked unused. They are left out."
        )
    return Plates(
        wells, groups, fitted, known.fillna("").astype(object), notes, paths + extras
    )


def _own_labels(wells: pd.DataFrame) -> pd.Series:
    given = wells[["sample", "label"]].drop_duplicates()
    labels = column(given.set_index("sample").drop(index="", errors="ignore"), "label")
    labels = (
        labels[labels != ""].reset_index().drop_duplicates().set_index("sample").label
    )
    twice = labels.index[labels.index.duplicated()].unique()
    require(
        twice.empty,
        f"{listing(twice)}: one sample name has two labels. Give each subject its own name.",
    )
    return labels
