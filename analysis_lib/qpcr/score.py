"""Linear scores as people type them, such as ``miR-21 - (U6 + RNU44) / 2``. The text is parsed, never run."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..core.names import assay_key, find_assay
from ..errors import InputError, require

_NUMBER = re.compile(r"(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?(?!\d)", re.I)
_WORD = re.compile(r"[^\s+*/()]+")
_SIGNS = str.maketrans({"−": "-", "–": "-", "·": "*", "×": "*"})
_CONSTANT = ""
Term = dict[str, float]


def parse_score(text: str, assays: Iterable[str], where: str = "The data") -> pd.Series:
    """The weight of each assay in a sum of multiples. Quote a name that could be read as a number."""
    require(
        len(text) <= 2000 and text.count("(") <= 50,
        "The score is too long: at most 2,000 characters and 50 brackets.",
    )
    parser = _Parser(text, _tokens(text.translate(_SIGNS), list(assays), where))
    term = parser.sum()
    if parser.tokens:
        raise parser.error()
    require(
        not term.pop(_CONSTANT, 0),
        f'The score "{text}" adds a constant. Leave it out: the threshold is learned.',
    )
    weights = pd.Series(term, dtype=float).round(12)
    require(
        np.isfinite(weights).all() and weights.any(),
        f'The score "{text}" gives no assay a usable weight.',
    )
    return weights[weights != 0]


def _tokens(text: str, assays: list[str], where: str) -> list[str | Term]:
    """Names hold hyphens, so at each place the longest stretch that names an assay wins."""
    known = {assay_key(name): name for name in assays}
    tokens: list[str | Term] = []
    while text := text.lstrip():
        ends = [
            m.start()
            for m in re.finditer(r"[-+*/()\s]|$", text)
            if m.start() and text[m.start() - 1] not in "- "
        ]
        end = max(
            (
                end
                for end in ends
                if assay_key(text[:end]) in known and " - " not in text[:end]
            ),
            default=0,
        )
        if re.match(r"-[35]p\b", text[end:], re.I):
            end = 0
        number, quoted, word = (
            _NUMBER.match(text),
            re.match(r"""(["'`])(.+?)\1""", text),
            _WORD.match(text),
        )
        if quoted:
            token, end = {find_assay(quoted[2], assays, where): 1.0}, quoted.end()
        elif text[0] in "+-*/()" or not word:
            tokens.append(text[0])
            text = text[1:]
            continue
        elif end and not (
            number and number.end() >= end and _is_factor(text[number.end() :], tokens)
        ):
            token = {known[assay_key(text[:end])]: 1.0}
        elif number:
            token, end = {_CONSTANT: float(number[0].replace(",", "."))}, number.end()
        else:
            token, end = {find_assay(word[0], assays, where): 1.0}, word.end()
        tokens.append(token)
        text = text[end:]
    return tokens


def _is_factor(rest: str, before: list[str | Term]) -> bool:
    return rest.lstrip().startswith("*") or before[-1:] == ["/"]


class _Parser:
    def __init__(self, text: str, tokens: list[str | Term]):
        self.text, self.tokens = text, tokens

    def error(self) -> InputError:
        return InputError(
            f'Cannot read the score "{self.text}". Write a sum of multiples of assays, like "A - 0.5*B - 0.5*C".'
        )

    def take(self, *symbols: str) -> str | Term | None:
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in symbols else None

    def sum(self) -> Term:
        total = self.product()
        while self.tokens and self.tokens[0] in ("+", "-"):
            for name, weight in self.product().items():
                total[name] = total.get(name, 0) + weight
        return total

    def product(self) -> Term:
        left = self.factor()
        while self.tokens and self.tokens[0] not in ("+", "-", ")"):
            divide, right = self.take("*", "/") == "/", self.factor()
            if left.keys() == {_CONSTANT} and not divide:
                left, right = right, left
            if right.keys() != {_CONSTANT} or (divide and not right[_CONSTANT]):
                raise self.error()
            left = {
                name: w / right[_CONSTANT] if divide else w * right[_CONSTANT]
                for name, w in left.items()
            }
        return left

    def factor(self) -> Term:
        sign = 1
        while symbol := self.take("+", "-"):
            sign *= -1 if symbol == "-" else 1
        if self.take("("):
            term = self.sum()
            if not self.take(")"):
                raise self.error()
        elif self.tokens and isinstance(first := self.tokens.pop(0), dict):
            term = first
        else:
            raise self.error()
        return {name: sign * weight for name, weight in term.items()}


def format_score(weights: pd.Series) -> str:
    """The score as text, with weights to three significant digits."""
    ordered = weights.iloc[np.lexsort((-weights.abs(), weights < 0))]
    terms = [
        f"{'-' if w < 0 else '+'} {abs(w):.3g}*{name}".replace(" 1*", " ", 1)
        for name, w in ordered.items()
    ]
    return " ".join(terms).removeprefix("+ ")
