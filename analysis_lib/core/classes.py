"""Two classes, each made of one or more labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..display import spoken
from ..errors import InputError, listing, option, require, suggestion
from .text import Names, each, split_names

JOINER = "+"  # between the labels of a class, where it is shown as one name


def label_key(label: object) -> str:
    """One key for Case and case, and for 1 and 1.0."""
    return str(label).strip().casefold().removesuffix(".0")


def _spellings(labels: Iterable[str]) -> dict[str, str]:
    return {label_key(label): label for label in dict.fromkeys(labels) if label}


def _known(labels: Iterable[str]) -> str:
    return f"The labels are {listing(sorted(labels), 20)}."


def _members(name: str, present: Mapping[str, str]) -> list[str]:
    """The labels that a name stands for: itself, or those that it joins.

    A label may hold a plus sign of its own, so the name is cut only between labels
    that are present.
    """
    key = label_key(name)
    if key in present:
        return [present[key]]
    for start, label in present.items():
        if key.startswith(start + JOINER):
            rest = _members(key.removeprefix(start + JOINER), present)
            if rest:
                return [label, *rest]
    return []


def labels_among(labels: Iterable[str], wanted: Names | None) -> list[str]:
    """Those of the wanted labels that are present, as the data spell them."""
    present = _spellings(labels)
    names = _wanted_names(wanted, present)
    return [label for name in names for label in _members(name, present)]


def _wanted_names(wanted: Names | None, present: Mapping[str, str]) -> list[str]:
    if isinstance(wanted, str) and label_key(wanted) in present:
        return [wanted]  # even if it holds a comma
    return split_names(wanted)


def match_labels(labels: Iterable[str], wanted: Names | None) -> tuple[str, ...]:
    """The wanted labels as the data spell them. Each must be present."""
    present = _spellings(labels)
    for name in _wanted_names(wanted, present):
        if not _members(name, present):
            hint = suggestion(name, present.values())
            known = _known(present.values())
            raise InputError(f'No sample is labelled "{name}".{hint} {known}')
    return tuple(dict.fromkeys(labels_among(present.values(), wanted)))


@dataclass(frozen=True)
class Classes:
    """Which labels form the class to detect, and which the class to tell it from.

    Parameters
    ----------
    target
        The labels of the class to detect.
    versus
        The labels of the other class.

    Examples
    --------
    >>> Classes.choose(["HER2+", "TNBC", "healthy"], "her2+,tnbc")
    Classes(target=('HER2+', 'TNBC'), versus=('healthy',))
    """

    target: tuple[str, ...]
    versus: tuple[str, ...]

    @classmethod
    def choose(
        cls, labels: Iterable[str], target: Names, versus: Names | None = None
    ) -> Self:
        """Match the wanted labels to those present, in any letter case.

        Parameters
        ----------
        labels
            The samples' labels.
        target
            The labels to detect, as a list or with commas.
        versus
            The labels to tell them from; not needed if only one label remains.
        """
        present = list(_spellings(labels).values())
        known = _known(present)
        targets = match_labels(present, target)
        others = match_labels(present, versus)
        require(targets, f"Name the class to detect with {option('target')}. {known}")
        in_both = set(targets) & set(others)
        require(not in_both, f"A label cannot be in both classes. {known}")
        if not others:
            others = tuple(label for label in present if label not in targets)
            require(others, f"There is no second class. {known}")
            require(
                len(others) == 1,
                f"Assign the labels to two classes with {option('target')} and "
                f"{option('versus')}. {known}",
            )
        return cls(targets, others)

    @property
    def names(self) -> tuple[str, str]:
        """A name to show for the target class, and one for the versus class."""
        return JOINER.join(self.target), JOINER.join(self.versus)

    @property
    def spoken(self) -> tuple[str, str]:
        """The names for a sentence, in which one that is a number is "class 1"."""
        target, versus = self.names
        return spoken(target), spoken(versus)

    def encode(self, labels: pd.Series) -> pd.Series:
        """1 for the target class, 0 for the versus class, and NaN for other labels.

        Parameters
        ----------
        labels
            Each sample's label.
        """
        codes = {label_key(label): 1.0 for label in self.target}
        codes |= {label_key(label): 0.0 for label in self.versus}
        encoded = each(
            labels.fillna(""), lambda label: codes.get(label_key(label), np.nan), float
        )
        return pd.Series(encoded, labels.index)

    def direction(self, locked: "Classes") -> int:
        """1 if these classes lie as ``locked`` does, and -1 if they are swapped.

        Where the two share no label, one's target is taken to be the other's.

        Parameters
        ----------
        locked
            The classes that a panel or a test was made for.
        """
        ours = self.target + self.versus
        was_target = set(labels_among(ours, locked.target))
        was_versus = set(labels_among(ours, locked.versus))
        kept = was_target & set(self.target) or was_versus & set(self.versus)
        swapped = was_target & set(self.versus) or was_versus & set(self.target)
        require(
            not (kept and swapped),
            f"The panel tells {' from '.join(locked.names)}, so it has no direction "
            f"for {' against '.join(self.names)}. Change {option('target')} or "
            f"{option('versus')}.",
        )
        return -1 if swapped else 1
