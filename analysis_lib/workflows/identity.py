"""The short checksum by which reports name a locked test or panel."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ..core.files import checksums

DIGITS = 12  # enough to tell any lab's files apart, and few enough to compare by eye


class Locked(Protocol):
    def to_json(self) -> str: ...


def identity(locked: Locked, files: Sequence[Path] = ()) -> str:
    """The start of the SHA-256 of its file, or of the one that it would have."""
    if files:
        return checksums(files)[0][:DIGITS]
    return hashlib.sha256(locked.to_json().encode()).hexdigest()[:DIGITS]
