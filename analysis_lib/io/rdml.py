"""RDML, the zipped XML format that several qPCR instruments share."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..errors import InputError
from .grid import read_bytes
from .layouts import Rows

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_FIELDS = ("well", "sample", "role", "assay", "cq", "omit")


def read_rdml(path: Path) -> list[Rows]:
    """One table per run."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(read_bytes(path)))
        part = min(
            archive.namelist(),
            key=lambda name: (name != "rdml_data.xml", not name.endswith(".xml")),
            default="",
        )
        root = ElementTree.fromstring(archive.read(part))
    except (zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError) as error:
        raise InputError(f"{path.name} is not valid RDML: {error}.") from error
    samples = {}
    for sample in root.iterfind("{*}sample"):
        key = sample.get("id", "")
        name = sample.findtext("{*}description", "") if _UUID.fullmatch(key) else key
        samples[key] = (name, sample.findtext("{*}type", ""))
    tables, runs = [], root.findall("{*}experiment/{*}run")
    for run in runs:
        across = run.findtext("{*}pcrFormat/{*}columns", "")
        rows = [
            (
                _well(reaction.get("id", ""), int(across) if across.isdigit() else 1),
                *samples.get(_id(reaction, "sample"), ("", "")),
                _id(data, "tar"),
                data.findtext("{*}cq", "").strip(),
                str(data.findtext("{*}excl", "false") != "false"),
            )
            for reaction in run.iterfind("{*}react")
            for data in reaction.iterfind("{*}data")
        ]
        table = dict(
            zip(
                _FIELDS, np.array(rows, object).reshape(-1, len(_FIELDS)).T, strict=True
            )
        )
        source = f"{path.name} [{run.get('id')}]" if len(runs) > 1 else path.name
        tables.append(
            table
            | {
                "source": np.full(len(rows), source, object),
                "line": np.arange(len(rows)) + 1,
            }
        )
    return tables


def _id(parent: ElementTree.Element, tag: str) -> str:
    child = parent.find("{*}" + tag)
    return "" if child is None else child.get("id", "")


def _well(label: str, across: int) -> str:
    if not label.isdigit() or across < 2:
        return label
    row, column = divmod(int(label) - 1, across)
    return f"{chr(ord('A') + row)}{column + 1}" if row < 26 else label
