"""A locked test or panel, from its file or from the result that made it."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.files import as_path
from ..errors import InputError, described
from ..qpcr import Model
from .result import Result

if TYPE_CHECKING:
    from ..discovery.candidate import Candidate


class GivenModel(NamedTuple):
    model: Model
    inputs: tuple[Path, ...]


class GivenPanel(NamedTuple):
    candidate: "Candidate"
    inputs: tuple[Path, ...]


def given_model(source: Any) -> GivenModel:
    """From ``model.json``, a model, or the result of train."""
    if isinstance(source, Result):
        source = _part_of(source, "model", "train")
    if isinstance(source, Model):
        return GivenModel(source, ())
    _require_path(source, "The model is model.json, or the result of train")
    return GivenModel(Model.load(source), (as_path(source),))


def given_panel(source: Any) -> GivenPanel:
    """From ``panel.json``, a candidate, or the result of discover."""
    from ..discovery.candidate import Candidate

    if isinstance(source, Result):
        source = _part_of(source, "candidate", "discover")
    if isinstance(source, Candidate):
        return GivenPanel(source, ())
    _require_path(source, "The panel is panel.json, or the result of discover")
    return GivenPanel(Candidate.load(source), (as_path(source),))


def _require_path(source: object, forms: str) -> None:
    if not isinstance(source, str | PathLike):
        raise InputError(f"{forms}, not {described(source)}.")


def _part_of(result: Result, name: str, maker: str) -> Any:
    if not hasattr(result, name):
        raise InputError(f"Expected the result of {maker}, not that of {result.job}.")
    if getattr(result, name) is None:
        raise InputError(f"That run of {maker} locked nothing. {result.verdict}")
    return getattr(result, name)
