"""Find the Cq values in a grid, long or wide, and return them as text columns with a row per well."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..core.names import is_small_rna
from ..core.numbers import MISSING, is_number, is_value
from ..core.text import each, heading
from ..errors import InputError, require
from .grid import Grid
from .names import COLUMNS, find_columns, is_clinical, is_summary

Rows = dict[str, np.ndarray]
_NUMBERED_CQ = re.compile(
    r"(c[tqp]|rep|replicate)(rep)?\d{1,2}|(rep|replicate)\d{1,2}c[tqp]"
)
_BLOCK_TITLE = re.compile(
    r"analysis of .*?\((.+)\)$", re.I | re.M
)  # where a Rotor-Gene names the assay
_WELL = re.compile(r"[A-Za-z]{0,2}\d+(-[A-Za-z]\d+)?")


def long_tables(grids: list[Grid], named: Mapping[str, str]) -> list[Rows]:
    """Every block that has a Cq column. Blocks of means count only in a file without single wells."""
    found = [(grid, _headers(grid, named)) for grid in grids]
    has_wells = any(
        "weak_cq" not in fields for _, headers in found for _, fields, _ in headers
    )
    tables = []
    for grid, headers in found:
        ends = [row for row, _, _ in headers[1:]] + [len(grid.cells)]
        for (row, fields, cq), end in zip(headers, ends, strict=False):
            if not (has_wells and "weak_cq" in fields):
                tables.append(_block(grid, row, end, fields, cq))
    return tables


def _headers(
    grid: Grid, named: Mapping[str, str]
) -> list[tuple[int, dict[str, int], list[int]]]:
    """Each header's row, its fields, and its Cq columns."""
    words = (
        {heading(named["cq"])}
        if "cq" in named
        else {*COLUMNS["cq"], *COLUMNS["weak_cq"]}
    )
    starts = {word[0] for word in words} | {"r", "#"}
    codes, texts = pd.factorize(grid.cells.ravel())
    is_cq = np.array(
        [
            text[:1].lower() in starts and (heading(text) in words or _numbered(text))
            for text in texts
        ]
    )
    headers: dict[int, tuple[int, dict[str, int], list[int]]] = {}
    for row in np.flatnonzero(
        is_cq[codes].reshape(grid.cells.shape).any(axis=1)
    ).tolist():
        header = grid.cells[row]
        if row + 1 < len(grid.cells) and not any(map(is_number, grid.cells[row + 1])):
            stacked = header + " " + grid.cells[row + 1]  # "Ct" over "Value"
            if {"cq", "sample"} <= find_columns(stacked, named).keys() and all(
                grid.cells[row + 1][header != ""]
            ):
                header, row = stacked, row + 1
        fields = find_columns(header, named)
        cq = [i for i, text in enumerate(header) if _numbered(text)]
        if "cq" in fields and ("cq" in named or len(cq) < 2):
            cq = [
                i
                for i, text in enumerate(header)
                if heading(text) == heading(header[fields["cq"]])
            ]
        if not cq and "weak_cq" in fields and {"sample", "assay"} <= fields.keys():
            cq = [fields["weak_cq"]]
        else:
            fields.pop("weak_cq", None)
        if (
            cq
            and fields.keys() & {"sample", "well", "assay"}
            and named.keys() - {"label"} <= fields.keys()
        ):
            headers.setdefault(row, (row, fields, cq))
    return list(headers.values())


def _numbered(text: str) -> bool:
    return bool(_NUMBERED_CQ.fullmatch(heading(text)))


def _block(
    grid: Grid, row: int, end: int, fields: dict[str, int], cq: list[int]
) -> Rows:
    body, lines = grid.cells[row + 1 : end], grid.lines[row + 1 : end]
    sections = [
        i
        for i in np.flatnonzero(body[:, cq[0]] == "")
        if re.fullmatch(r"\[.*]", body[i, 0])
    ]
    if sections:
        body, lines = body[: sections[0]], lines[: sections[0]]
    keep = _data_rows(body, fields, cq)
    body, lines = body[keep], lines[keep]
    _check_width(grid, row, body, lines, cq[-1])
    rows = {field: body[:, i] for field, i in fields.items()} | {"line": lines}
    if "sample" not in rows and {"label", "replicate"} <= rows.keys() and len(cq) > 1:
        # "Condition" and "Replicate" name a biological sample
        rows["sample"] = rows["label"] + "_" + rows["replicate"]
    if "well" not in rows:
        for field in rows.keys() & {"sample", "assay"}:
            rows[field] = _fill_merged(rows[field], lines, grid.name, field)
    rows = {field: np.repeat(values, len(cq)) for field, values in rows.items()} | {
        "cq": body[:, cq].ravel()
    }
    above = grid.cells[row - 1] if row else np.full(grid.cells.shape[1], "", object)
    if "assay" not in rows and (
        title := _BLOCK_TITLE.search("\n".join(grid.cells[:row][:-7:-1].ravel()))
    ):
        rows["assay"] = np.full(len(rows["cq"]), title[1], object)
    elif "assay" not in rows and "well" not in rows and len(cq) > 1 and above[cq[0]]:
        rows["assay"] = np.tile(_carry(above[cq]), len(body))
    rows["source"] = np.full(len(rows["cq"]), grid.name, object)
    return _without_unused(rows) if len(cq) > 1 else rows


def _data_rows(body: np.ndarray, fields: dict[str, int], cq: list[int]) -> np.ndarray:
    """Leave out footers, block titles, comments and rows of means."""
    measured = body[:, cq].astype(bool).any(axis=1)
    if "well" in fields:
        well = body[:, fields["well"]]
        return each(well, _WELL.fullmatch, bool) | (
            each(body[:, cq[0]], is_number, bool) & ~is_summary(well)
        )
    keep = np.array(measured)
    keep[~measured] = [
        row.astype(bool).sum() > 1 and not row[0].startswith("#")
        for row in body[~measured]
    ]
    keep &= ~units_row(body, fields.get("assay", fields.get("sample", 0)))
    if "assay" in fields:
        assay = body[:, fields["assay"]]
        last = np.flatnonzero(measured).max(initial=-1) + 1
        keep[last:] &= np.array([name in assay[:last] for name in assay[last:]], bool)
    for field in fields.keys() & {"sample", "assay"}:
        keep &= ~is_summary(body[:, fields[field]])
    return keep


def _check_width(
    grid: Grid, row: int, body: np.ndarray, lines: np.ndarray, cq: int
) -> None:
    """In a comma-separated file, an unquoted 24,5 becomes two cells and pushes the row past its header."""
    width = np.flatnonzero(grid.cells[row].astype(bool))[-1] + 1
    if width < body.shape[1] and cq < width:
        for i in np.flatnonzero(body[:, width].astype(bool)):
            if body[i, cq].isdigit() and body[i, cq + 1].isdigit():
                raise InputError(
                    f"{grid.name}, line {lines[i]} has more cells than its header, as when decimal commas meet "
                    "comma separators. Save it with semicolons, or with decimal points."
                )


def _carry(names: np.ndarray) -> np.ndarray:
    return names[
        np.maximum.accumulate(np.where(names.astype(bool), np.arange(len(names)), 0))
    ]


def _fill_merged(
    names: np.ndarray, lines: np.ndarray, where: str, field: str
) -> np.ndarray:
    """A name typed once for several rows, as merged cells are saved. A stray blank is not guessed at."""
    typed = np.flatnonzero(names.astype(bool))
    if len(typed) in (0, len(names)):
        return names
    regular = typed[0] == 0 and np.diff(np.r_[typed, len(names)]).min() > 1
    require(
        regular,
        f"{where}, line {lines[np.argmin(names.astype(bool))]} has no {field} name. Fill it in.",
    )
    return _carry(names)


def _without_unused(rows: Rows) -> Rows:
    """In a wide table, a blank cell, a dash or NA is a well that was not run."""
    run = each(rows["cq"], lambda text: text.lower() not in MISSING, bool)
    return {field: values[run] for field, values in rows.items()}


def units_row(body: np.ndarray, key: int) -> np.ndarray:
    """Marks the row under the header if it has neither a name nor a value."""
    is_units = (
        len(body) and not body[0, key] and not any(map(is_value, filter(None, body[0])))
    )
    return np.arange(len(body)) < int(is_units)


def wide_table(grid: Grid, named: Mapping[str, str]) -> Rows | None:
    """A column per assay and a row per sample, or the other way round."""
    row = header_row(grid)
    header, body, lines = grid.cells[row], grid.cells[row + 1 :], grid.lines[row + 1 :]
    fields = find_columns(header, named)
    key = fields.get("sample", fields.get("assay", 0))
    keep = (
        (body.astype(bool).sum(axis=1) > 1)
        & ~is_summary(body[:, key])
        & ~units_row(body, key)
    )
    body, lines, header = body[keep], lines[keep], _carry(header)
    if not len(body) or {"sample", "assay"} <= fields.keys():
        return None
    by_assay = "sample" not in fields and (
        "assay" in fields or each(body[:, key], is_small_rna, bool).mean() > 0.5
    )
    if not (by_assay or "sample" in fields or any(map(is_small_rna, header))):
        return None
    columns = [
        i
        for i, name in enumerate(header)
        if i != key
        and i not in fields.values()
        and name
        and not is_clinical(name)
        and _holds_cq(body[:, i])
    ]
    if not columns:
        return None
    _check_width(grid, row, body, lines, columns[0])
    down, across = ("assay", "sample") if by_assay else ("sample", "assay")
    rows = {
        field: body[:, i]
        for field, i in fields.items()
        if field in ("label", "plate", "role")
    }
    rows |= {down: _fill_merged(body[:, key], lines, grid.name, down), "line": lines}
    rows = {field: np.repeat(values, len(columns)) for field, values in rows.items()}
    rows[across] = np.tile(
        _without_replicate(header[columns], assays=not by_assay), len(body)
    )
    rows |= {
        "cq": body[:, columns].ravel(),
        "source": np.full(len(rows[across]), grid.name, object),
    }
    return _without_unused(rows)


def header_row(grid: Grid) -> int:
    """The first row that is about as full as the table's rows, which passes over titles."""
    filled = grid.cells[:2000].astype(bool)
    counts = filled.sum(axis=1)
    usual = np.quantile(counts, 0.75, method="higher")
    row = int(np.argmax(counts >= max(min(2, usual), min(0.75 * usual, usual - 1))))
    for candidate in range(min(row + 4, len(counts) - 1), -1, -1):
        cells = grid.cells[candidate]
        known = find_columns(cells[:3]).keys() & {"sample", "assay"}
        if (
            known
            and counts[candidate] > usual / 4
            and counts[candidate] > 1
            and not all(map(is_value, cells[1:]))
        ):
            return candidate
    return row


def _holds_cq(column: np.ndarray) -> bool:
    texts = pd.unique(column[column.astype(bool)][:500])
    return sum(map(is_value, texts)) > len(texts) / 2


def _without_replicate(names: np.ndarray, *, assays: bool) -> np.ndarray:
    """Read "miR-21 rep 2" as miR-21. A bare number is a replicate's only after an assay that has several."""
    suffix = (
        r"[ _.(-]+((c[tq][ _]?)?(rep|replicate)[ _]?\d+"
        + (r"|r\d|c[tqp][ _]?\d?" if assays else "")
        + r")\)?$"
    )
    stems = [re.sub(suffix, "", name, flags=re.I) for name in names]
    if assays:
        stems = [re.sub(r"^c[tqp][ _]+", "", stem, flags=re.I) for stem in stems]
        bare = [
            re.sub(
                r"(?<!mir)(?<!let)(?<!assay)(?<!gene)[ _.]\(?\d\)?$",
                "",
                stem,
                flags=re.I,
            )
            for stem in stems
        ]
        stems = [
            short if bare.count(short) > 1 else stem
            for stem, short in zip(stems, bare, strict=True)
        ]
    return np.array(stems, object)
