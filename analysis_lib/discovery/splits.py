"""Ways to hold samples out. All of them keep a person's samples together."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
)

from ..errors import require

Split = tuple[np.ndarray, np.ndarray]


class Splitter(Protocol):
    def split(self, y: np.ndarray, person: np.ndarray) -> list[Split]:
        """Training and test rows, for labels ``y`` and people numbered from 0."""


def person_class(y: np.ndarray, person: np.ndarray) -> np.ndarray:
    """For each person: 0 (versus), 1 (target), or 2 if they have samples in both classes."""
    share = np.bincount(person, y) / np.bincount(person)
    return np.where(share % 1 == 0, share, 2).astype(int)


def _strata(y: np.ndarray, person: np.ndarray, least: int) -> np.ndarray:
    """A kind of person too rare to fill every fold is dealt out with the smallest of the others."""
    kind = person_class(y, person)
    for _ in range(2):
        names, sizes = np.unique(kind, return_counts=True)
        if len(names) > 1 and sizes.min() < least:
            rare, host = names[np.argsort(sizes, kind="stable")[:2]]
            kind[kind == rare] = host
    return kind


def _rows(
    splitter: StratifiedKFold, strata: np.ndarray, person: np.ndarray
) -> list[Split]:
    splits = []
    for _, people in splitter.split(strata, strata):
        held = np.zeros(len(strata), bool)
        held[people] = True
        splits.append((np.flatnonzero(~held[person]), np.flatnonzero(held[person])))
    return splits


def _smaller_class(y: np.ndarray, person: np.ndarray) -> int:
    return min(len(np.unique(person[y])), len(np.unique(person[~y])))


@dataclass(frozen=True)
class CrossValidation:
    """Repeated stratified cross-validation."""

    folds: int = 5
    repeats: int = 4
    seed: int = 0

    def split(self, y: np.ndarray, person: np.ndarray) -> list[Split]:
        require(
            self.folds >= 2 and self.repeats >= 1,
            "Cross-validation needs at least 2 folds and 1 repeat.",
        )
        smaller = _smaller_class(y, person)
        remedy = (
            f"Use --folds {smaller}, or add subjects."
            if smaller >= 4
            else "A study needs at least 4."
        )
        require(
            smaller >= max(self.folds, 4),
            f"A class has {smaller} subjects, too few for {self.folds} folds. {remedy}",
        )
        splitter = RepeatedStratifiedKFold(
            n_splits=self.folds, n_repeats=self.repeats, random_state=self.seed
        )
        return _rows(splitter, _strata(y, person, self.folds), person)


@dataclass(frozen=True)
class Holdout:
    """A stratified split into a training and a test set, drawn ``repeats`` times."""

    test_size: float = 0.25
    repeats: int = 1
    seed: int = 0

    def split(self, y: np.ndarray, person: np.ndarray) -> list[Split]:
        require(
            _smaller_class(y, person) >= 4,
            "A study needs at least 4 subjects in each class.",
        )
        splitter = StratifiedShuffleSplit(
            self.repeats, test_size=self.test_size, random_state=self.seed
        )
        return _rows(splitter, _strata(y, person, 2), person)


@dataclass(frozen=True)
class LeaveBatchOut:
    """Hold out each batch or study in turn, where it and the rest both have two classes."""

    batch: np.ndarray

    def split(self, y: np.ndarray, person: np.ndarray) -> list[Split]:
        tests = [np.flatnonzero(self.batch == name) for name in np.unique(self.batch)]
        splits = [
            (np.flatnonzero(~np.isin(person, person[test])), test) for test in tests
        ]
        return [
            (a, b)
            for a, b in splits
            if _smaller_class(y[a], person[a]) >= 2 and 0 < y[b].mean() < 1
        ]


def inner_splits(y: np.ndarray, groups: np.ndarray | None, folds: int) -> list[Split]:
    """Folds for tuning inside a training set; fewer if a class is small, and none if it has one person."""
    person = (
        np.arange(len(y))
        if groups is None
        else np.unique(groups, return_inverse=True)[1]
    )
    folds = min(folds, _smaller_class(y, person))
    splits = (
        _rows(StratifiedKFold(folds), _strata(y, person, folds), person)
        if folds > 1
        else []
    )
    return [
        (train, test)
        for train, test in splits
        if 0 < y[train].mean() < 1 and 0 < y[test].mean() < 1
    ]
