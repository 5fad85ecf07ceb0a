"""qPCR exports and hand-typed Cq tables, as one table of wells."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.files import File, Files, as_paths
from ..core.finding import Finding
from ..core.names import assay_key
from ..core.numbers import CQ_FILLERS, parse_numbers
from ..core.scale import Scale
from ..core.text import each, first_spelling, heading
from ..errors import InputError, listing, require
from ..options.tables import PlateOptions
from .grid import frame_grid, read_grids
from .layout import Layout
from .layouts import Rows, header_row, long_tables, wide_table
from .platemap import apply_plate_map, read_plate_map
from .rdml import read_rdml

_TEXT_FIELDS = (
    "plate",
    "well",
    "sample",
    "assay",
    "role",
    "omit",
    "include",
    "quality",
    "standard",
    "dye",
    "label",
)
STATUSES = np.array(
    ["omitted", "control", "standard", "empty", "nondetect", "failed", "ok"], object
)
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".xls", ".xlsx", ".gz", ".rdml"}
_YES = {"true", "yes", "y", "1", "x", "wahr", "vrai"}
_NO = {"false", "no", "n", "0", "falsch", "faux"}
_ROLES = {
    "negative": r"ntc|nac|nrt|nort|notemplate|negativecontrol|negctrl|blank|neg\d*$|negative$",
    "positive": r"positivecontrol|posctrl|pos\d*$|positive$|ipc|interplate",
    "standard": r"std|standard",
    "empty": r"ntp|empty|unused|opt$",
}
# A name alone must be unmistakable: "NC", "Control" and "Negative" may be patients.
_ROLE_NAMES = {
    "negative": r"ntc(\b|[\d_]).*|.*[\W_]ntc|"
    r"(no[\W_]?template([\W_]?control)?|no[\W_]?rt|nrt|-rt|h2o|water|blank)[\W_]?\d*",
    "positive": r"(ipc|inter[\W_]?plate[\W_]?calibrator|pos(itive)?[\W_]?(control|ctrl))[\W_]?\d*",
    "standard": r"(std|standard)[\W_]?\d*",
    "empty": r"empty|unused",
}
_ROLE, _ROLE_NAME = (
    re.compile(
        "|".join(f"(?P<{role}>{pattern})" for role, pattern in patterns.items()), re.I
    )
    for patterns in (_ROLES, _ROLE_NAMES)
)


def list_files(files: Files, besides: Iterable[Path] = ()) -> list[Path]:
    """The files named, with each folder replaced by the tables in it that are not in ``besides``."""
    paths: list[Path] = []
    others = {path.resolve() for path in besides}
    for path in as_paths(files):
        if path.is_dir():
            inside = [
                p
                for p in path.iterdir()
                if p.suffix.lower() in _TABLE_SUFFIXES and p.name[0] not in ".~"
            ]
            inside = [p for p in inside if p.resolve() not in others]
            require(inside, f"The folder {path} holds no tables.")
            paths += sorted(inside)
        else:
            paths.append(path)
    require(paths, "No file was given.")
    twice = [
        path.name
        for path, count in Counter(path.resolve() for path in paths).items()
        if count > 1
    ]
    require(not twice, f"{listing(twice)} is given twice.")
    return paths


def _read_plates(
    files: Files | pd.DataFrame,
    *,
    plate_map: File | None = None,
    columns: Mapping[str, str] | None = None,
    aliases: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read exports into a row per well and assay: ``plate, well, sample, assay, cq, status, control, label``.

    ``status`` is ok, nondetect, failed, omitted, control, standard or empty; ``cq`` is NaN for a non-detect.
    ``columns`` names the ``sample``, ``assay``, ``cq`` or ``label`` column where it is not recognised, and
    ``aliases`` renames assays.
    """
    paths = (
        [Path("table")]
        if isinstance(files, pd.DataFrame)
        else list_files(files, as_paths(plate_map))
    )
    names = None if plate_map is None else read_plate_map(plate_map)
    repeated, parts = Counter(path.name for path in paths), []
    for path in paths:
        tables = [
            table for table in _tables(path, columns or {}, files) if len(table["cq"])
        ]
        require(tables, f"{path.name} has a header but no wells.")
        seen: Counter[tuple[str, str, str]] = Counter()
        for table in tables:
            rows = (
                dict.fromkeys(_TEXT_FIELDS, np.full(len(table["cq"]), "", object))
                | table
            )
            wells = _wells(rows if names is None else apply_plate_map(rows, names))
            first = (wells["plate"][0], wells["well"][0], wells["assay"][0])
            seen[first] += bool(first[1])
            if seen[first] > 1:  # a second plate pasted below the first
                wells["plate"] = wells["plate"] + f" ({seen[first]})"
            if repeated[path.name] > 1:
                wells["plate"] = f"{path.parent}/" + wells["plate"]
            parts.append(wells)
    joined = {
        field: np.concatenate([part[field] for part in parts]) for field in parts[0]
    }
    renamed = {assay_key(old): new for old, new in (aliases or {}).items()}
    joined["assay"] = first_spelling(
        each(joined["assay"], lambda name: renamed.get(assay_key(name), name)),
        assay_key,
    )
    joined["sample"] = first_spelling(joined["sample"])
    return pd.DataFrame(
        {
            field: pd.Series(values, dtype=values.dtype)
            for field, values in joined.items()
        }
    )


def _tables(path: Path, named: Mapping[str, str], files: object) -> list[Rows]:
    if {".rdml", ".rdm"} & {suffix.lower() for suffix in path.suffixes}:
        return read_rdml(path)
    grids = [frame_grid(files)] if isinstance(files, pd.DataFrame) else read_grids(path)
    tables = long_tables(grids, named)
    if not tables and "cq" not in named:
        tables = [table for grid in grids if (table := wide_table(grid, named))]
    if not tables:
        header = filter(None, grids[0].cells[header_row(grids[0])])
        wanted = (
            listing(f'"{name}"' for name in named.values())
            if named
            else "Cq values with their samples"
        )
        raise InputError(
            f"Cannot find {wanted} in {path.name}. Its columns are {listing(header)}. "
            "Name them with --sample-column, --assay-column and --cq-column."
        )
    return tables


def _wells(rows: Rows) -> Rows:
    cq, bad = parse_numbers(rows["cq"], rows["source"][0], cq=True)
    nondetect = ~np.isfinite(cq) | np.isin(cq, CQ_FILLERS)
    role = _roles(rows, nondetect)
    omitted = each(rows["omit"], lambda text: text.lower() in _YES, bool)
    omitted |= each(rows["include"], lambda text: text.lower() in _NO, bool)
    bad |= ~nondetect & (role == "") & ((cq < 0) | (cq > 70))
    if (bad := bad & ~omitted).any():
        i = bad.argmax()
        raise InputError(
            f'{rows["source"][i]}, line {rows["line"][i]}: "{rows["cq"][i]}" is not a Cq. '
            'Write a number of cycles, or "Undetermined" for a non-detect.'
        )
    failed = each(
        rows["quality"],
        lambda text: heading(text) in {"noamp", "inconclusive", "fail"},
        bool,
    )
    is_control = (role == "negative") | (role == "positive")
    status = np.select(
        [omitted, is_control, role == "standard", role == "empty", nondetect, failed],
        range(6),
        6,
    )
    source, status = rows["source"][0], STATUSES[status]
    if (
        "status" in rows
        and "ok" in (stated := set(rows["status"]))
        and stated <= set(STATUSES)
    ):  # from mirdx read
        status = np.where(rows["status"] == "ok", status, rows["status"])
    return {
        "plate": each(
            rows["plate"], lambda plate: f"{source} [{plate}]" if plate else source
        ),
        **{field: rows[field] for field in ("well", "sample", "assay")},
        "cq": np.where(nondetect, np.nan, cq),
        "status": status,
        "control": np.where(is_control, role, ""),
        "label": rows["label"],
    }


def _roles(rows: Rows, nondetect: np.ndarray) -> np.ndarray:
    """Negative or positive (controls), standard, empty, or "" for a subject's well."""
    role = each(
        rows["role"],
        lambda text: match.lastgroup if (match := _ROLE.match(heading(text))) else "",
    )
    if not rows[
        "well"
    ].any():  # in a hand-typed table, a type of "positive" is a diagnosis
        role[
            each(
                rows["role"],
                lambda text: heading(text) in {"positive", "negative", "pos", "neg"},
                bool,
            )
        ] = ""
    by_name = each(
        rows["sample"],
        lambda text: match.lastgroup if (match := _ROLE_NAME.fullmatch(text)) else "",
    )
    role = np.where(role.astype(bool), role, by_name)
    role[
        each(
            rows["standard"],
            lambda text: bool(re.fullmatch(r"[0.,]*[1-9][\d.,eE+-]*", text)),
            bool,
        )
    ] = "standard"
    subject, named, assayed = (
        role == "",
        rows["sample"].astype(bool),
        rows["assay"].astype(bool),
    )
    if named[subject].any():
        role[subject & ~named] = "empty"
    if assayed.any():
        role[subject & ~assayed & nondetect] = "empty"
    else:  # a LightCycler calls an unused well "Sample <its position>"
        numbered = np.array(
            [
                name.casefold() == f"sample {i}"
                for i, name in enumerate(rows["sample"], 1)
            ]
        )
        role[subject & numbered & nondetect] = "empty"
    return role


@dataclass(frozen=True)
class Wells:
    """Plates as they were read."""

    table: pd.DataFrame
    samples: pd.DataFrame
    layouts: tuple[Layout, ...] = ()
    findings: tuple[Finding, ...] = ()
    inputs: tuple[Path, ...] = ()


def load_plates(
    source: Files | pd.DataFrame, options: PlateOptions, besides: Iterable[Path] = ()
) -> Wells:
    """Read plates, with the layout of each file."""
    maps = as_paths(options.plate_map)
    named = {
        field: getattr(options, f"{field}_column")
        for field in ("sample", "assay", "cq", "label")
    }
    is_frame = isinstance(source, pd.DataFrame)
    paths = [] if is_frame else list_files(source, [*besides, *maps])
    if isinstance(source, pd.DataFrame) and {"status", "control"} <= set(source):
        renamed = {assay_key(old): new for old, new in (options.aliases or {}).items()}
        table = source.assign(
            assay=each(source.assay, lambda name: renamed.get(assay_key(name), name))
        )
    else:
        table = _read_plates(
            source if is_frame else paths,
            plate_map=options.plate_map,
            columns={field: name for field, name in named.items() if name},
            aliases=options.aliases,
        )
    subjects = table[table.status.isin(["ok", "nondetect", "failed", "omitted"])]
    samples = subjects.groupby("sample", sort=False)[["label"]].max()
    layouts = tuple(Layout(path.name, "qPCR table", scale=Scale.CQ) for path in paths)
    return Wells(table, samples, layouts, (), (*paths, *maps))


def read_plates(
    files: Files | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read exports into a row per well and assay."""
    options |= {f"{field}_column": name for field, name in (columns or {}).items()}
    return load_plates(files, PlateOptions(**options)).table
