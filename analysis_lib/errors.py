"""The one error that users see, and help with wording it."""

from collections.abc import Iterable


class InputError(ValueError):
    """A file or an option cannot be used. The message is one line, with the cause and the remedy."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items as "a, b and c", cutting a long list short."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "none"


def require(condition: object, message: str) -> None:
    """Raise :class:`InputError` unless the condition holds."""
    if not condition:
        raise InputError(message)
