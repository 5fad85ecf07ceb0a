"""Writing results so that text stays text, and a folder is never half written."""

import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from ..core.numbers import is_number
from ..core.text import each
from ..errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a cell that a spreadsheet would run starts with an apostrophe."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.copy()
    for name in text:
        safe[name] = each(text[name].astype(object).fillna(""), _as_text)
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS):
        return cell if is_number(cell) else f"'{cell}"
    return cell


def to_json(content: Mapping[str, object]) -> str:
    """Strict JSON, with null for a number that does not exist."""
    encoded = msgspec.json.encode(content, enc_hook=_as_builtin)
    return msgspec.json.format(encoded, indent=2).decode() + "\n"


def _as_builtin(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series):
        return value.tolist()
    return str(value)


def write_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Write all the files or none: they are staged nearby, then renamed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".staging-") as staging:
            for name, text in files.items():
                Path(staging, name).write_text(text, encoding="utf-8")
            with _uninterrupted():
                for name in files:
                    Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
