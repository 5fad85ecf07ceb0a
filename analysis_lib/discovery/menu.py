"""Selectors and models by name."""

from collections.abc import Collection, Iterable, Mapping

from sklearn.base import BaseEstimator

from ..core import Scale
from ..core.text import split_names
from ..errors import InputError, listing, require, suggestion
from .elias_selectors import CFS, FoldChange, Significance
from .models import MODELS
from .selectors import RFE, Fixed, Lasso, Pearson

# Names, in a list or with commas between them; or one's own estimators by name.
Choices = str | Iterable[str] | Mapping[str, BaseEstimator]
# Selectors by name, each of which sees what the one before it kept.
Chain = dict[str, BaseEstimator]

SELECTORS = {
    "pearson": Pearson,
    "rfe": RFE,
    "lasso": Lasso,
    "significance": Significance,
    "fold-change": FoldChange,
    "cfs": CFS,
    "all": Fixed,
}
TEAM_SELECTORS = ("pearson", "rfe", "lasso", "pearson+rfe", "pearson+lasso")
_NO_CHOICE = ("none", "panel")  # the panel is asked for apart from these lists


def tidied(choices: Choices) -> list[str] | Mapping[str, BaseEstimator]:
    """The choices in a form that can be read twice; names in lower case, each once."""
    if isinstance(choices, Mapping):
        for name, one in choices.items():
            require(
                hasattr(one, "fit")
                and hasattr(one, "get_params")
                and not isinstance(one, type),
                f'"{name}" must be a scikit-learn estimator, such as SVC(), and not '
                f"{one!r}.",
            )
        return choices
    names = dict.fromkeys(name.lower() for name in split_names(choices))
    return [name for name in names if name not in _NO_CHOICE]


def make_selectors(
    choices: Choices, scale: Scale, quick: bool = False
) -> dict[str, Chain]:
    """Each choice as a chain of unfitted selectors."""
    if isinstance(choices, Mapping):
        return {name: {name: selector} for name, selector in choices.items()}
    return {
        name: {step: _selector(step, scale, quick) for step in name.split("+")}
        for name in tidied(choices)
    }


def _selector(name: str, scale: Scale, quick: bool) -> BaseEstimator:
    if name not in SELECTORS:
        raise InputError(f"{_unknown('selector', name, SELECTORS)}; + chains them.")
    if SELECTORS[name] is FoldChange:
        return FoldChange(base=scale.log_base)
    if SELECTORS[name] in (RFE, Lasso):
        return SELECTORS[name](quick=quick)
    return SELECTORS[name]()


def make_models(choices: Choices) -> Mapping[str, BaseEstimator]:
    """Each choice as an unfitted model."""
    if isinstance(choices, Mapping):
        return choices
    names = tidied(choices)
    known = MODELS
    if not known.keys() >= set(names):
        from .elias_models import ELIAS_MODELS

        known = MODELS | ELIAS_MODELS
    for name in names:
        if name not in known:
            raise InputError(f"{_unknown('model', name, known)}.")
    return {name: known[name]() for name in names}


def _unknown(kind: str, name: str, known: Collection[str]) -> str:
    return (
        f'There is no {kind} "{name}".{suggestion(name, known)} '
        f"Choose from {listing(known, len(known))}"
    )
