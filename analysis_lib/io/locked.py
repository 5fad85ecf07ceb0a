"""The JSON files that lock a test or a panel: their format, their version, and the inputs they came from."""

import json
import math
from pathlib import Path
from typing import Any

from ..core.files import File
from ..errors import InputError, require
from .grid import read_bytes


def read_locked(file: File, kind: str, newest: int) -> dict[str, Any]:
    """The content of a file of format ``kind``, at most of version ``newest``."""
    path = Path(file)
    data, wrong = (
        read_bytes(path),
        f"{path.name} is not a {kind.replace('-', ' ')} file",
    )
    try:
        saved = json.loads(data, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{wrong}: it is not valid JSON.") from error
    require(isinstance(saved, dict), f"{wrong}.")
    require(
        saved.get("format") == kind,
        f"{wrong}: its format is {saved.get('format', 'not stated')}.",
    )
    version = saved.get("version")
    require(
        version in range(1, newest + 1),
        f"{path.name} has version {version}; this mirdx reads up to {newest}. Upgrade it.",
    )
    return saved


def _finite(text: str) -> float:
    require(math.isfinite(float(text)), text)
    return float(text)
