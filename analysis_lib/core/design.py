"""Who is who: each sample's class, person, batch and covariates."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from ..errors import listing, option, require
from .classes import Classes, match_labels
from .finding import Finding, FindingKind, Severity
from .sheet import as_text, column, label_column
from .text import Names, heading, split_names

Grouping: TypeAlias = str | Iterable[object]
"""A column's name, "none", or a value for each sample."""

BATCH_HEADINGS = {"batch", "batchid"}
PERSON_HEADINGS = {
    who + suffix
    for who in ("patient", "subject", "person", "donor", "individual", "participant")
    for suffix in ("", "id", "no", "number", "code")
}

COLUMN_USED = FindingKind(
    "column_used",
    Severity.NOTE,
    'The column "{column}" is used as {use}. To ignore it, say {remedy}.',
)
SHARED_ID = FindingKind(
    "class_shares_one_id",
    Severity.NOTE,
    'All {label} samples share the id "{person}", so each is taken as its own person.',
)
NO_LABEL = FindingKind(
    "no_label", Severity.NOTE, "Left out, as they have no label: {samples:all}."
)
IN_NEITHER_CLASS = FindingKind(
    "label_in_neither_class",
    Severity.NOTE,
    'Left out, as their label "{label}" is in neither class: {samples:all}.',
)


@dataclass(frozen=True)
class Design:
    """Who is who among the samples of the two classes.

    Every table in it has the same samples in the same order.

    Parameters
    ----------
    classes
        Which labels form each class.
    labels
        Each sample's label, indexed by sample.
    person
        The person each sample is from; None if each is its own person.
    batch
        Each sample's batch or plate; None if there are no batches.
    covariates
        The covariates that were asked for, as text.
    sheet
        All else that is known of the samples, as text.
    findings
        What was assumed or left out.

    Examples
    --------
    >>> sheet = pd.DataFrame(
    ...     {"diagnosis": ["ill", "ill", "well", "well"], "patient": list("abcc")},
    ...     index=["S1", "S2", "S3", "S4"],
    ... )
    >>> design = Design.from_sheet(sheet, target="ill", group="none")
    >>> design.y, design.people
    (array([ True,  True, False, False]), (2, 2))
    """

    classes: Classes
    labels: pd.Series
    person: pd.Series | None = None
    batch: pd.Series | None = None
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    sheet: pd.DataFrame = field(default_factory=pd.DataFrame)
    findings: tuple[Finding, ...] = ()

    @classmethod
    def from_sheet(
        cls,
        sheet: pd.DataFrame,
        target: Names,
        versus: Names | None = None,
        *,
        ignore: Names = (),
        label: str | None = None,
        group: Grouping | None = None,
        batch: Grouping | None = None,
        covariates: Names = (),
    ) -> Self:
        """Read the design from a sheet. Samples in neither class are left out.

        Parameters
        ----------
        sheet
            A row per sample.
        target, versus
            The labels of each class, as for :meth:`Classes.choose`.
        ignore
            Labels to leave out.
        label
            The column of labels; by default the one that holds ``target``.
        group, batch
            A column's name, or a value for each sample. By default a patient column
            with repeats and a column called batch are used; "none" turns that off.
        covariates
            The names of columns.
        """
        labels = find_labels(sheet, target, label)
        require(
            labels.any(),
            f"The samples have no labels. Give a sheet with {option('labels')}, or "
            f"name a column with {option('label_column')}.",
        )
        ignored = labels.isin(match_labels(labels, ignore))
        classes = Classes.choose(labels[~ignored], target, versus)
        used = classes.encode(labels).notna()
        rest = sheet.drop(columns=labels.name)
        findings = _left_out(labels[~used])
        batches = _grouping(rest, used, batch, BATCH_HEADINGS, "batch", findings)
        people = _grouping(rest, used, group, PERSON_HEADINGS, "group", findings)
        rest = rest[used]
        asked = [column(rest, name) for name in split_names(covariates)]
        known = pd.DataFrame({values.name: values for values in asked}, rest.index)
        design = cls(classes, labels[used], people, batches, known, rest, (*findings,))
        return design._without_shared_ids()

    @classmethod
    def merged(cls, studies: Mapping[str, "Design"]) -> "Design":
        """One design of several studies, each of them (or of its batches) a batch.

        Samples are named after their study, which the sheet's ``study`` column gives.
        A person's id that two studies use is taken to be one person.

        Parameters
        ----------
        studies
            The designs, by name. The first one's labels name the classes.
        """
        parts = [design._as_study(name) for name, design in studies.items()]
        classes = parts[0].classes
        y = np.concatenate([part.y for part in parts])
        labels = pd.concat(part.labels for part in parts)
        named_otherwise = classes.encode(labels) != y
        usual = np.where(y, classes.target[0], classes.versus[0])
        person = pd.concat(part.person for part in parts)
        return cls(
            classes,
            labels.mask(named_otherwise, usual),
            None if person.is_unique else person,
            pd.concat(part.batch for part in parts),
            pd.concat(part.covariates for part in parts).fillna(""),
            pd.concat(part.sheet for part in parts).fillna(""),
            tuple(finding for part in parts for finding in part.findings),
        )

    def _as_study(self, name: str) -> Self:
        index = pd.Index([f"{name}: {sample}" for sample in self.samples], dtype=object)
        batch = name if self.batch is None else f"{name}: " + self.batch.to_numpy()
        person = index if self.person is None else self.person.to_numpy()
        return replace(
            self,
            labels=self.labels.set_axis(index),
            person=pd.Series(person, index, dtype=object, name="person"),
            batch=pd.Series(batch, index, dtype=object, name="study"),
            covariates=self.covariates.reindex(self.samples).set_axis(index),
            sheet=self.sheet.reindex(self.samples).set_axis(index).assign(study=name),
        )

    @property
    def samples(self) -> pd.Index:
        """The samples' names."""
        return self.labels.index

    @cached_property
    def y(self) -> np.ndarray:
        """True for the samples of the target class."""
        return self.classes.encode(self.labels).to_numpy(bool)

    @cached_property
    def person_number(self) -> np.ndarray:
        """Each sample's person, numbered from 0."""
        if self.person is None:
            return np.arange(len(self.labels))
        return pd.factorize(self.person)[0]

    @property
    def people(self) -> tuple[int, int]:
        """How many people have a sample in the target class, and in the other."""
        numbers = self.person_number
        return len(np.unique(numbers[self.y])), len(np.unique(numbers[~self.y]))

    @property
    def has_batches(self) -> bool:
        """Whether the samples are in more than one batch."""
        return self.batch is not None and self.batch.nunique() > 1

    def of(self, samples: Iterable[object]) -> Self:
        """The design of some of the samples.

        Parameters
        ----------
        samples
            Their names, in the wanted order.
        """
        index = pd.Index(samples, dtype=self.samples.dtype, name=self.samples.name)
        return replace(
            self,
            labels=self.labels.loc[index],
            person=None if self.person is None else self.person.loc[index],
            batch=None if self.batch is None else self.batch.loc[index],
            covariates=self.covariates.reindex(index),
            sheet=self.sheet.reindex(index),
        )

    def _without_shared_ids(self) -> Self:
        """An id that a whole class shares is a placeholder, such as "control"."""
        if self.person is None:
            return self
        person = self.person
        findings = list(self.findings)
        for members, name in zip((self.y, ~self.y), self.classes.names, strict=True):
            ids = person[members]
            if ids.nunique() == 1 and len(ids) > 1:
                findings.append(SHARED_ID(label=name, person=ids.iloc[0]))
                person = person.mask(members, self.samples.astype(str) + " (own)")
        return replace(self, person=person, findings=tuple(findings))


def find_labels(
    sheet: pd.DataFrame, target: Names | None, name: str | None = None
) -> pd.Series:
    """Each sample's label, from the named column or the one that holds ``target``.

    It is "" for a sample without one.
    """
    labels = label_column(sheet, target) if name is None else column(sheet, name)
    return pd.Series("", sheet.index, dtype=object) if labels is None else labels


def is_turned_off(grouping: Grouping | None) -> bool:
    """Whether a caller said "none" for the people or the batches."""
    return isinstance(grouping, str) and grouping.lower() == "none"


def _left_out(labels: pd.Series) -> list[Finding]:
    return [
        IN_NEITHER_CLASS(label=label, samples=list(samples))
        if label
        else NO_LABEL(samples=list(samples))
        for label, samples in labels.groupby(labels).groups.items()
    ]


def _grouping(
    sheet: pd.DataFrame,
    used: pd.Series,
    given: Grouping | None,
    usual_headings: Collection[str],
    keyword: str,
    findings: list[Finding],
) -> pd.Series | None:
    """The used samples' people or batches. A column used unasked joins ``findings``."""
    if given is None:
        given = column_with_repeats(sheet[used], usual_headings)
        if given is None:
            return None
        remedy = option(keyword, "none")
        findings.append(COLUMN_USED(column=given, use=option(keyword), remedy=remedy))
    if not isinstance(given, str):
        values = _per_sample(given, sheet.index, keyword)[used]
    elif is_turned_off(given):
        return None
    else:
        values = column(sheet[used], given)
    empty = values.index[values == ""]
    require(empty.empty, f'"{values.name}" is empty for {listing(empty)}. Fill it in.')
    return values


def column_with_repeats(sheet: pd.DataFrame, headings: Collection[str]) -> str | None:
    """The column of people or batches that is used unasked, if there is one."""
    for title in sheet:
        if heading(str(title)) in headings:
            values = column(sheet, title)
            stated = values[values != ""]
            if 1 < stated.nunique() < len(stated):
                return title
    return None


def names_its_samples(values: object) -> bool:
    """Whether values come with the names of their samples, and not row numbers."""
    if isinstance(values, pd.Series):
        return not values.index.equals(pd.RangeIndex(len(values)))
    return isinstance(values, dict)


def _per_sample(given: Iterable[object], samples: pd.Index, keyword: str) -> pd.Series:
    """Values that name their samples are matched by name, and others by position."""
    require(
        isinstance(given, Iterable),
        f"{option(keyword)} is a column's name, or a value for each sample.",
    )
    named = pd.Series(given if isinstance(given, pd.Series | dict) else list(given))
    if names_its_samples(given):
        by_name = named.rename(index=str).reindex(samples.astype(str))
        return as_text(by_name.set_axis(samples).rename(keyword))
    require(
        len(named) == len(samples),
        f"{option(keyword)} has {len(named)} values for {len(samples)} samples.",
    )
    return as_text(named.set_axis(samples).rename(keyword))
