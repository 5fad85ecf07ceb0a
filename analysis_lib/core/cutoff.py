"""How a test's cut-off is to be chosen."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Self, TypeAlias

from ..errors import InputError, option, require, suggestion

CutoffChoice: TypeAlias = str | Iterable[str] | Mapping[str, float]
"""As in "youden", "sensitivity=0.95,specificity=0.9" or {"probability": 0.2}."""

_BETWEEN_PARTS = re.compile(r"[,;\s]+(?=[a-z])")  # and not a decimal comma
_NUMBER = re.compile(r"(\d*[.,]?\d+)\s*(%?)")


@dataclass(frozen=True)
class Cutoff:
    """What was asked of the cut-off. With nothing asked, calls follow the evidence.

    Parameters
    ----------
    youden
        Whether the sum of sensitivity and specificity is to be largest.
    sensitivity, specificity
        The rate that is to hold in new people. Both make a rule-out and rule-in pair.
    probability
        The probability from which the target class is called.

    Examples
    --------
    >>> print(Cutoff.parse("Specificity=90%, sensitivity=0,95"))
    sensitivity=0.95,specificity=0.9
    """

    youden: bool = False
    sensitivity: float | None = None
    specificity: float | None = None
    probability: float | None = None

    @classmethod
    def parse(cls, choice: CutoffChoice | None) -> Self:
        """Read a choice as it was typed.

        Parameters
        ----------
        choice
            One text, several, or a dict.
        """
        if choice is None:
            return cls()
        asked: dict[str, float] = {}
        for part in _parts(choice):
            name, _, value = map(str.strip, part.partition("="))
            known = [one.name for one in fields(cls)]
            if name not in known or (name == "youden") == bool(value):
                hint = "" if name in known else suggestion(name, known)
                raise InputError(
                    f"{option('cutoff')} is youden, sensitivity=S, specificity=S or "
                    f'probability=P, not "{part}".{hint}'
                )
            require(name not in asked, f"{option('cutoff')} has {name} twice.")
            asked[name] = True if name == "youden" else _share(name, value)
        require(
            len(asked) == 1 or asked.keys() == {"sensitivity", "specificity"},
            f"Give one {option('cutoff')}. Only sensitivity and specificity go "
            "together, as a rule-out and rule-in pair.",
        )
        return cls(**asked)  # type: ignore[arg-type]

    @property
    def is_on_score(self) -> bool:
        """Whether it has to be found among the training subjects' scores."""
        return bool(self.youden or self.sensitivity or self.specificity)

    def __str__(self) -> str:
        if self.youden:
            return "youden"
        asked = vars(self).items()
        return ",".join(f"{name}={value:g}" for name, value in asked if value)


def _parts(choice: CutoffChoice) -> list[str]:
    if isinstance(choice, Mapping):
        choice = ",".join(f"{name}={value}" for name, value in choice.items())
    elif isinstance(choice, Iterable) and not isinstance(choice, str):
        choice = ",".join(map(str, choice))
    return _BETWEEN_PARTS.split(str(choice).strip().lower())


def _share(name: str, text: str) -> float:
    number = _NUMBER.fullmatch(text)
    value = float(number[1].replace(",", ".")) if number else 0.0
    if number and number[2]:
        value /= 100
    require(
        0 < value < 1,
        f'The {name} must lie between 0 and 1, not "{text}". For 90 %, say '
        f"{option('cutoff', f'{name}=0.9')}.",
    )
    return value
