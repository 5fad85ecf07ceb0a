"""Linear scores as people type them, such as ``miR-21 - (U6 + RNU44) / 2``.

The text is parsed, never run.
"""

import re
from collections import deque
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..core.names import assay_key, find_assay
from ..errors import InputError, require

MOST_CHARACTERS = 2000  # room for some 80 assays, and still read at once
MOST_BRACKETS = 50  # each level of brackets is a level of recursion
DECIMALS = 12  # so that weights which cancel, as in 0.1 + 0.2 - 0.3, are exactly 0

_OPERATORS = "+-*/()"
_PRINTED_SIGNS = str.maketrans({"−": "-", "–": "-", "·": "*", "×": "*"})
_NUMBER = re.compile(r"(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?(?!\d)", re.IGNORECASE)
_QUOTED = re.compile(r"""(?P<quote>["'`])(?P<name>.+?)(?P=quote)""")
_WORD = re.compile(r"[^\s+*/()]+")
_END_OF_NAME = re.compile(r"(?<=[^- ])(?=[-+*/()\s]|$)")
_ARM = re.compile(r"-[35]p\b", re.IGNORECASE)

_CONSTANT = ""
Term: TypeAlias = dict[str, float]
"""The weight of each assay. A plain number is the weight of ``_CONSTANT``."""
Token: TypeAlias = str | Term
"""An operator, or an assay or number."""


def parse_score(text: str, assays: Iterable[str], where: str = "The data") -> pd.Series:
    """The weight of each assay in a sum of multiples.

    Parameters
    ----------
    text
        The score. Quote a name that could be read as a number.
    assays
        The names that the score may use, in any usual spelling.
    where
        What an error calls the source of the assays.

    Examples
    --------
    >>> parse_score("miR21 - (U6 + RNU44) / 2", ["miR-21", "U6", "RNU44"]).to_dict()
    {'miR-21': 1.0, 'U6': -0.5, 'RNU44': -0.5}
    """
    require(
        len(text) <= MOST_CHARACTERS and text.count("(") <= MOST_BRACKETS,
        f"The score is too long: at most {MOST_CHARACTERS:,} characters and "
        f"{MOST_BRACKETS} brackets.",
    )
    tokens = _Scanner(list(assays), where).tokens(text)
    term = _Parser(text, tokens).score()
    constant = term.pop(_CONSTANT, 0)
    require(
        not constant,
        f'The score "{text}" adds a constant. Leave it out: the threshold is learned.',
    )
    weights = pd.Series(term, dtype=float).round(DECIMALS)
    require(
        np.isfinite(weights).all() and weights.any(),
        f'The score "{text}" gives no assay a usable weight.',
    )
    return weights[weights != 0]


def format_score(weights: pd.Series) -> str:
    """A score as text, with weights to three significant digits.

    Parameters
    ----------
    weights
        By assay. Positive ones are written first, and larger ones before smaller.

    Examples
    --------
    >>> format_score(pd.Series({"U6": -0.2, "miR-21": -0.8, "miR-205": 1.0}))
    'miR-205 - 0.8*miR-21 - 0.2*U6'
    """
    order = np.lexsort((-weights.abs(), weights < 0))
    terms = []
    for name, weight in weights.iloc[order].items():
        sign = "-" if weight < 0 else "+"
        size = f"{abs(weight):.3g}"
        terms.append(f"{sign} {name}" if size == "1" else f"{sign} {size}*{name}")
    return " ".join(terms).removeprefix("+ ")


class _Scanner:
    """Cuts a score into operators, assays and numbers."""

    def __init__(self, assays: list[str], where: str):
        self.assays = assays
        self.where = where
        self.by_key = {assay_key(name): name for name in assays}

    def tokens(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        rest = text.translate(_PRINTED_SIGNS).lstrip()
        while rest:
            token, length = self._first(rest, is_divisor=tokens[-1:] == ["/"])
            tokens.append(token)
            rest = rest[length:].lstrip()
        return tokens

    def _first(self, text: str, is_divisor: bool) -> tuple[Token, int]:
        """The token that the text starts with, and its length."""
        if text[0] in _OPERATORS:
            return text[0], 1
        if quoted := _QUOTED.match(text):
            return self._assay(quoted["name"]), quoted.end()
        name = self._longest_name(text)
        if number := _NUMBER.match(text):
            # An assay may be called "2". As a factor, it is the number that is meant.
            is_factor = is_divisor or text[number.end() :].lstrip().startswith("*")
            if not name or (is_factor and number.end() >= len(name)):
                return {_CONSTANT: float(number[0].replace(",", "."))}, number.end()
        if name:
            return {self.by_key[assay_key(name)]: 1.0}, len(name)
        word = _WORD.findall(text)[0]
        return self._assay(word), len(word)

    def _longest_name(self, text: str) -> str:
        """Names hold hyphens and spaces, so the longest start that is one wins."""
        before_minus = text.partition(" - ")[0]
        starts = [text[: end.start()] for end in _END_OF_NAME.finditer(before_minus)]
        names = (start for start in starts[::-1] if assay_key(start) in self.by_key)
        name = next(names, "")
        # miR-21-5p is never read as miR-21 minus something.
        return "" if _ARM.match(text, len(name)) else name

    def _assay(self, name: str) -> Term:
        return {find_assay(name, self.assays, self.where): 1.0}


class _Parser:
    """A score is a sum of products of factors, and a factor may be a bracketed sum."""

    def __init__(self, text: str, tokens: list[Token]):
        self.text = text
        self.tokens = deque(tokens)

    def score(self) -> Term:
        term = self._sum()
        if self.tokens:
            raise self._unreadable()
        return term

    def _sum(self) -> Term:
        total = self._product()
        while self._next_is("+", "-"):  # the sign is left for the next factor
            for name, weight in self._product().items():
                total[name] = total.get(name, 0) + weight
        return total

    def _product(self) -> Term:
        term = self._factor()
        while self.tokens and not self._next_is("+", "-", ")"):
            if self._take("/"):
                term = self._divide(term, self._factor())
            else:
                self._take("*")  # it may be left out, as in "2 U6"
                term = self._multiply(term, self._factor())
        return term

    def _factor(self) -> Term:
        sign = 1
        while self._next_is("+", "-"):
            if self.tokens.popleft() == "-":
                sign = -sign
        return _times(self._unsigned_factor(), sign)

    def _unsigned_factor(self) -> Term:
        if self._take("("):
            term = self._sum()
            if self._take(")"):
                return term
        elif self.tokens:
            token = self.tokens.popleft()
            if isinstance(token, dict):
                return token
        raise self._unreadable()

    def _multiply(self, left: Term, right: Term) -> Term:
        if _is_number(left):
            return _times(right, left[_CONSTANT])
        if _is_number(right):
            return _times(left, right[_CONSTANT])
        raise self._unreadable()

    def _divide(self, term: Term, divisor: Term) -> Term:
        if not _is_number(divisor) or divisor[_CONSTANT] == 0:
            raise self._unreadable()
        return {name: weight / divisor[_CONSTANT] for name, weight in term.items()}

    def _next_is(self, *operators: str) -> bool:
        return bool(self.tokens) and self.tokens[0] in operators

    def _take(self, operator: str) -> bool:
        """Pass over the operator if it comes next, and say whether it did."""
        found = self._next_is(operator)
        if found:
            self.tokens.popleft()
        return found

    def _unreadable(self) -> InputError:
        return InputError(
            f'Cannot read the score "{self.text}". '
            'Write a sum of multiples of assays, like "A - 0.5*B - 0.5*C".'
        )


def _is_number(term: Term) -> bool:
    return term.keys() == {_CONSTANT}


def _times(term: Term, factor: float) -> Term:
    return {name: weight * factor for name, weight in term.items()}
