"""A labelled matrix, ready for a study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.classes import Classes
from ..core.design import find_labels
from ..core.names import assay_key
from ..core.sheet import column
from ..core.text import Names, heading
from ..errors import listing, require
from ..io.matrix import Matrix
from .preprocess import DETECTED, log_abundance

MAX_SAMPLES, MAX_FEATURES = 10_000, 70_000
_PERSON = {
    "patient",
    "patientid",
    "subject",
    "subjectid",
    "person",
    "donor",
    "donorid",
    "individual",
}


@dataclass(frozen=True)
class Cohort:
    """Samples in rows, with ``y`` true for the target class. ``group`` names each sample's person."""

    values: pd.DataFrame
    y: np.ndarray
    scale: str = "log"
    batch: np.ndarray | None = None
    group: np.ndarray | None = None
    classes: tuple[str, str] = ("target", "versus")
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        n, p = self.values.shape
        require(
            n <= MAX_SAMPLES,
            f"Discovery takes up to {MAX_SAMPLES:,} samples, not {n:,}.",
        )
        require(
            p <= MAX_FEATURES,
            f"Discovery takes up to {MAX_FEATURES:,} features, not {p:,}.",
        )
        require(
            set(np.unique(self.y)) == {0, 1},
            "The labels must be true or 1 for the target class, and else false or 0.",
        )
        for name, kind in (("y", bool), ("batch", str), ("group", str)):
            if (given := getattr(self, name)) is not None:
                require(
                    len(given) == n, f"{name} has {len(given)} entries for {n} samples."
                )
                object.__setattr__(self, name, np.asarray(given).astype(kind))

    @cached_property
    def logs(self) -> pd.DataFrame:
        """Log abundances, sorted by name, without the features that no sample detects. Nothing here is learned."""
        values = self.values.rename(columns=str).sort_index(axis=1)
        logs = log_abundance(np.ascontiguousarray(values, float), self.scale)
        seen = (logs > DETECTED.get(self.scale, -np.inf)).any(axis=0)
        return pd.DataFrame(
            np.ascontiguousarray(logs[:, seen]),
            values.index,
            values.columns[seen],
            copy=False,
        )

    @cached_property
    def person(self) -> np.ndarray:
        """Each sample's person, numbered from 0."""
        return (
            np.arange(len(self.y))
            if self.group is None
            else pd.factorize(self.group)[0]
        )

    @property
    def people(self) -> tuple[int, int]:
        """How many people have a sample in the target class, and in the versus class."""
        return len(set(self.person[self.y])), len(set(self.person[~self.y]))

    def batch_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.batch is None else self.batch[rows]


def make_cohort(
    matrix: Matrix,
    target: Names,
    versus: Names | None = None,
    *,
    label: str | None = None,
    batch: str | None = None,
    group: str | None = None,
) -> Cohort:
    """Label a matrix. ``label``, ``batch`` and ``group`` name columns of its sample sheet.

    A column called batch, and a patient column with repeated ids, are used unasked; "none" turns that off.
    """
    labels, notes = find_labels(matrix.samples, target, label), list(matrix.notes)
    classes = Classes.choose(labels, target, versus)
    code = classes.encode(labels)
    for name, ids in labels[code.isna()].groupby(labels).groups.items():
        why = (
            f'their label "{name}" is in neither class'
            if name
            else "they have no label"
        )
        notes.append(f"Left out, as {why}: {listing(ids, len(ids))}.")
    used = code.notna()
    samples, y = (
        matrix.samples[used].drop(columns=labels.name),
        code[used].to_numpy(bool),
    )
    batches = _design_column(samples, batch, {"batch", "batchid"}, "batch", notes)
    people = _design_column(samples, group, _PERSON, "group", notes)
    for side, name in zip((y, ~y), classes.names, strict=True):
        if people is not None and len(set(people[side])) == 1 and side.sum() > 1:
            notes.append(
                f'All {name} samples share the id "{people[side][0]}", so each is taken as its own person.'
            )
            people = np.where(side, samples.index + " (own person)", people)
    return Cohort(
        matrix.values[used],
        y,
        matrix.scale,
        batches,
        people,
        classes.names,
        samples,
        tuple(notes),
    )


def _design_column(
    samples: pd.DataFrame,
    name: str | None,
    usual: set[str],
    flag: str,
    notes: list[str],
) -> np.ndarray | None:
    if name is None:
        name = next(
            (
                c
                for c in samples
                if heading(c) in usual
                and 1 < column(samples, c).nunique() < len(samples)
            ),
            None,
        )
        if name is not None:
            notes.append(
                f'The column "{name}" is used as --{flag}. To ignore it, say --{flag} none.'
            )
    if name is None or name.lower() == "none":
        return None
    values = column(samples, name)
    require(
        values.all(),
        f'The column "{name}" is empty for {listing(values.index[values == ""])}. Fill it in.',
    )
    return values.to_numpy()


def merge_cohorts(studies: Mapping[str, Cohort]) -> Cohort:
    """Several studies on their common miRNAs, each study (or each of its batches) a batch.

    Studies on different scales are each logged first. ``samples["study"]`` says where a sample is from.
    """
    keys = [
        {assay_key(name): name for name in study.values} for study in studies.values()
    ]
    common = [key for key in keys[0] if all(key in other for other in keys)]
    require(
        len(common) >= 2,
        f"{listing(studies)} have {len(common)} features in common. Name them alike.",
    )
    scales = {study.scale for study in studies.values()}
    as_is = len(scales) == 1 and scales != {"log"}
    values, samples, batch, group = [], [], [], []
    for (name, study), own in zip(studies.items(), keys, strict=True):
        part = (
            study.values
            if as_is
            else _centred_logs(study, [own[key] for key in common])
        )
        index = f"{name}: " + part.index.astype(str)
        values.append(
            pd.DataFrame(
                part[[own[key] for key in common]].to_numpy(),
                index,
                [keys[0][k] for k in common],
            )
        )
        samples.append(
            study.samples.reindex(part.index).set_axis(index).assign(study=name)
        )
        batch += (
            [name] * len(part)
            if study.batch is None
            else [f"{name}: {own}" for own in study.batch]
        )
        group += list(index if study.group is None else study.group)
    notes = [note for study in studies.values() for note in study.notes]
    return replace(
        next(iter(studies.values())),
        values=pd.concat(values),
        y=np.concatenate([s.y for s in studies.values()]),
        scale=scales.pop() if as_is else "log",
        batch=np.array(batch),
        samples=pd.concat(samples).fillna(""),
        group=np.array(group) if len(set(group)) < len(group) else None,
        notes=(
            *notes,
            f"{len(studies)} studies were merged on {len(common)} common features.",
        ),
    )


def _centred_logs(study: Cohort, columns: Iterable[str]) -> pd.DataFrame:
    logs = pd.DataFrame(
        log_abundance(study.values.to_numpy(float), study.scale),
        study.values.index,
        study.values.columns,
    )
    logs = logs[list(columns)]
    return logs.sub(logs.where(np.isfinite(logs)).mean(axis=1), axis=0)
