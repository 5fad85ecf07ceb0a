"""Names that a package imports on first use, so that a job loads only what it needs."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def on_first_use(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """A ``__getattr__`` for a package. ``modules`` lists the names in each module."""
    sources = {name: module for module in modules for name in modules[module].split()}

    def attribute(name: str) -> Any:
        if name in sources:
            return getattr(import_module(f"{package}.{sources[name]}"), name)
        if name.isidentifier() and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return attribute
