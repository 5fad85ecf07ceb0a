"""The options for reading files, declared once for the command and the library.

Each field is a keyword of the jobs and a flag of their commands. Nothing heavy is
imported here, so that ``mirdx --help`` stays instant.
"""

from dataclasses import field
from typing import Any


def described(purpose: str, metavar: str = "NAME", kind: type = str) -> Any:
    """An option that is unset by default, with its line for ``--help``.

    ``kind`` is ``str``, ``int``, ``float``, or ``dict`` for repeated OLD=NEW pairs.
    """
    about = {"help": purpose, "metavar": metavar, "kind": kind}
    return field(default=None, metadata=about)
