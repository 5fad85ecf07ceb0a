"""Writing results so that inputs and earlier results survive, and text stays text."""

import json
import os
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from ..core.files import File
from ..core.numbers import is_number
from ..core.text import each
from ..errors import InputError, require


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a cell that a spreadsheet would run as a formula starts with an apostrophe."""

    def guard(cell: object) -> object:
        formula = (
            isinstance(cell, str)
            and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
            and not is_number(cell)
        )
        return f"'{cell}" if formula else cell

    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(
        **{name: each(text[name].astype(object).fillna(""), guard) for name in text}
    )
    return safe.rename(columns=guard).to_csv(index=False, lineterminator="\n")


def to_json(content: Mapping[str, object]) -> str:
    """Strict JSON, with null for a number that does not exist."""
    plain = json.loads(
        json.dumps(content, default=lambda value: value.tolist()),
        parse_constant=lambda _: None,
    )
    return json.dumps(plain, indent=2, ensure_ascii=False) + "\n"


def check_folder(folder: File, names: Iterable[str], inputs: Iterable[File]) -> None:
    """Refuse a folder in which these files cannot be written, or would replace an input."""
    folder, inputs = (
        Path(folder),
        [Path(path) for path in inputs if Path(path).exists()],
    )
    nearest = next(
        path for path in [folder, *folder.absolute().parents] if path.exists()
    )
    require(
        nearest.is_dir() and os.access(nearest, os.W_OK),
        f"Cannot write to {folder}. Choose another --out folder.",
    )
    for name in names:
        target = folder / name
        taken = target.exists() and (
            target.is_dir() or any(map(target.samefile, inputs))
        )
        require(
            not taken,
            f"Writing {target} would overwrite an input or a folder. Choose another --out folder.",
        )


def write_folder(
    folder: File, files: Mapping[str, str], inputs: Iterable[File] = ()
) -> None:
    """Write all the files or none: they are staged beside their places, then renamed."""
    check_folder(folder, files, inputs)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".staging-") as staging:
            for name, text in files.items():
                Path(staging, name).write_text(text, encoding="utf-8")
            with _uninterrupted():
                for name in files:
                    Path(staging, name).replace(Path(folder, name))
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
