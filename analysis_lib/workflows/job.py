"""What every job does with its caller's arguments, and with its caller's mistakes."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

from .. import progress
from ..core.design import names_its_samples
from ..errors import InputError, described, listing, option, require, suggestion
from ..options.tables import TableOptions

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")
Options = TypeVar("Options", bound=TableOptions)
# What an argument must be, by its annotation, and how to say so.
_KINDS: dict[object, tuple[Any, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    float | None: (Real | None, "a number"),
    Mapping[str, str] | None: (Mapping | None, "a dict"),
}


def job(
    reading: type[TableOptions],
) -> Callable[[Callable[Arguments, Outcome]], Callable[Arguments, Outcome]]:
    """Make a function a job, whose ``**reading`` takes the fields of these options.

    The options join its signature and its docstring. A mistake of the caller's comes
    back as one message, without the library's part of the traceback.
    """

    def decorate(
        function: Callable[Arguments, Outcome],
    ) -> Callable[Arguments, Outcome]:
        signature = _with_options(inspect.signature(function), reading)

        @wraps(function)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
            visible = bool(kwargs.get("progress", True))
            try:
                _check_arguments(function.__name__, signature, args, kwargs)
                with progress.shown(function.__name__, visible):
                    progress.step("reading")
                    return function(*args, **kwargs)
            except InputError as error:
                raise error.with_traceback(None) from None

        run.__signature__ = signature  # type: ignore[attr-defined]
        run.__doc__ = _with_option_entries(function.__doc__ or "", reading)
        return run

    return decorate


def _with_options(
    signature: inspect.Signature, reading: type[TableOptions]
) -> inspect.Signature:
    own = [one for one in signature.parameters.values() if one.name != "reading"]
    added = [
        inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=None)
        for one in fields(reading)
    ]
    return signature.replace(parameters=own + added)


def _with_option_entries(docstring: str, reading: type[TableOptions]) -> str:
    entries = ""
    for one in fields(reading):
        purpose = one.metadata["help"].removesuffix("; may be repeated")
        purpose = re.sub(r'"[^"]*\*[^"]*"|\*', r"``\g<0>``", purpose)  # not emphasis
        if one.metadata["kind"] is dict:
            purpose += ', as in ``{"old name": "new name"}``'
        entries += f"{one.name}\n    {purpose[0].upper()}{purpose[1:]}.\n"
    return inspect.cleandoc(docstring).replace("**reading\n", entries)


def _check_arguments(
    name: str,
    signature: inspect.Signature,
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
) -> None:
    known = signature.parameters
    for keyword, value in kwargs.items():
        if keyword not in known:
            hint = (
                suggestion(keyword, known) or f" It has {listing(known, len(known))}."
            )
            raise InputError(f"{name}() has no option {option(keyword)}.{hint}")
        annotation = known[keyword].annotation
        kind, wanted = _KINDS.get(annotation, (object, ""))
        if keyword == "noise":
            kind = annotation
            wanted = "the noise of a result of qc"
        if not isinstance(value, kind):
            raise InputError(
                f"{option(keyword)} takes {wanted}, not {described(value)}."
            )
    _refuse_unnamed_values(kwargs)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise InputError(f"{name}(): {error}. See help({name}).") from error


def _refuse_unnamed_values(kwargs: Mapping[str, Any]) -> None:
    """Beside a sheet, a bare list could follow its order or that of the data."""
    if kwargs.get("labels") is None:
        return
    for keyword in ("group", "batch"):
        value = kwargs.get(keyword)
        require(
            value is None or isinstance(value, str) or names_its_samples(value),
            f"{option(keyword)} has values without sample names, which could follow "
            "the sheet's order or the data's. Give the column's name, or a Series "
            "indexed by sample.",
        )


def reading_options(
    kind: type[Options],
    reading: Mapping[str, Any],
    columns: Mapping[str, str] | None = None,
) -> Options:
    """A job's ``**reading`` as options. ``columns`` names several columns at once."""
    named = {f"{role}_column": name for role, name in (columns or {}).items()}
    known = {one.name for one in fields(kind)}
    require(
        named.keys() <= known,
        f"{option('columns')} names the sample, assay, cq or label column.",
    )
    require(
        isinstance(reading.get("aliases") or {}, Mapping),
        f"Write it as {option('aliases', {'old name': 'new name'})}.",
    )
    return kind(**{**reading, **named})
