"""Expression matrices: samples in rows or columns, GEO series matrices, and the wells of qPCR arrays."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.finding import Finding, Severity
from ...core.names import is_small_rna
from ...core.numbers import CQ_FILLERS, is_number, is_value, parse_numbers
from ...core.text import each, heading, unique_names
from ...errors import InputError, listing, require
from ..grid import Grid
from ..layouts import header_row, long_tables, units_row
from ..names import COLUMNS, find_columns, is_clinical, is_summary
from ..plates import list_files, read_plates
from .matrix import Matrix


def _note(text: str) -> Finding:
    return Finding("matrix_read", Severity.NOTE, text)


def _table(grids: list[Grid]) -> Grid | None:
    """The sheet that holds the matrix, or None for an export with a row per well."""
    heads = [
        replace(grid, cells=grid.cells[:20000, :60])
        for grid in grids
        if grid.cells.shape[1] <= 60
    ]
    if any({"sample", "assay"} <= table.keys() for table in long_tables(heads, {})):
        return None
    return max(grids, key=lambda grid: grid.cells.size)


def _from_wells(path: Path, sheets: list[Path]) -> Matrix:
    wells = read_plates(list_files(path, sheets))
    wells = wells[
        wells.status.isin(["ok", "nondetect"])
        & (wells["sample"] != "")
        & (wells.assay != "")
    ]
    require(
        len(wells), f"{path.name} has no well with both a sample and an assay name."
    )
    cq = wells.groupby(["sample", "assay"], sort=False).cq
    values = (
        cq.mean()
        .where(cq.count() >= cq.size() / 2, np.inf)
        .unstack()
        .reindex(wells["sample"].unique())
    )
    samples = wells.groupby("sample", sort=False)[["label"]].first()
    note = f"{path.name}: wells of a qPCR array. Replicates were averaged; most wells undetected is a non-detect."
    return Matrix(
        values.rename_axis(columns=None),
        samples if samples.label.any() else samples[[]],
        "cq",
        (_note(note),),
    )


def _from_grid(
    grid: Grid, ids: set[str], described: set[str], scale: str | None
) -> Matrix:
    cells = (
        _geo(grid)
        if str(grid.cells[0, 0]).lower().startswith("!s")
        else _upright(grid, ids, described)
    )
    require(
        min(cells.shape) > 2,
        f"{grid.name} is not a matrix: it needs several samples and several features.",
    )
    header, body = cells[0], cells[1:]
    key = _sample_column(header, body)
    unnamed = is_small_rna(header[key]) or (
        "." in body[0, key] and is_number(body[0, key])
    )
    require(
        not unnamed, f"{grid.name} has no sample names. Put them in the first column."
    )
    body = body[~is_summary(body[:, key]) & ~units_row(body, key)]
    index = pd.Index(body[:, key], name="sample", dtype=object)
    require(all(index), f"{grid.name} has a sample without a name.")
    twice = index[index.map(str.casefold).duplicated()].unique()
    require(
        twice.empty,
        f"{grid.name} has duplicate samples: {listing(twice)}. Keep one of each, or rename them.",
    )
    header, body = np.delete(header, key), np.delete(body, key, axis=1)
    is_feature = _features(header, body, described)
    require(
        is_feature.sum() >= 2,
        f"{grid.name} has no columns of measurements. It has {listing(header)}.",
    )
    names, measured = header[is_feature], body[:, is_feature]
    values, bad = parse_numbers(measured, grid.name, cq=scale == "cq")
    if bad.any():
        i, j = np.argwhere(bad)[0]
        raise InputError(
            f'{grid.name}: "{measured[i, j]}" (sample {index[i]}, {names[j]}) is not a number.'
        )
    empty = index[np.isnan(values).all(axis=1)]
    require(
        empty.empty, f"{grid.name} has no values for {listing(empty)}. Remove them."
    )
    titles = " ".join([grid.name, *grid.cells[:3, :3].ravel()])
    require(
        scale
        or not re.search(
            r"(?<![a-z])(d|delta|[Δ∆])[ _-]?c[tq](?![a-z0-9])", titles, re.I
        ),
        f"{grid.name} seems to hold ΔCq values, which fall as abundance rises. Negate them, and say --scale log.",
    )
    scale, reason = (scale, "as asked") if scale else recognise_scale(values, grid.name)
    if scale == "cq":
        values[np.isin(values, CQ_FILLERS)] = np.inf
        require(
            values[np.isfinite(values)].max(initial=0) <= 70,
            f"{grid.name} has values above 70: they are not Cq.",
        )
    else:
        values[np.isinf(values)] = 0 if scale == "counts" else np.nan
    require(
        scale != "counts" or np.nanmin(values) >= 0,
        f"{grid.name} has negative values: they are not counts.",
    )
    frame = pd.DataFrame(values, index, pd.Index(names, dtype=object))
    notes = [
        f"{grid.name}: {len(frame)} samples and {len(set(names))} features, read as {scale} ({reason})."
    ]
    if len(repeated := frame.columns[frame.columns.duplicated()].unique()):
        frame = frame.T.groupby(level=0, sort=False).mean().T
        notes.append(
            f"Features listed more than once were averaged: {listing(repeated)}."
        )
    others = unique_names(header[~is_feature])
    if others:
        notes.append(f"Not taken as features: {listing(others, 30)}.")
    return Matrix(
        frame,
        pd.DataFrame(body[:, ~is_feature], index, others, dtype=object),
        scale,
        tuple(map(_note, notes)),
    )


def _geo(grid: Grid) -> np.ndarray:
    """A series matrix with samples in rows, and each "key: value" characteristic as a column."""
    tags = np.array([tag.lower() for tag in grid.cells[:, 0]], object)
    table = grid.cells[[not tag.startswith("!") for tag in tags]]
    require(
        len(table) > 1,
        f"{grid.name} has no data table. GEO keeps such series' values in supplementary files.",
    )
    traits: dict[str, np.ndarray] = {}
    for tag, row in zip(tags, grid.cells, strict=True):
        if tag.startswith(
            ("!sample_characteristics", "!sample_title", "!sample_source_name")
        ):
            for i, text in enumerate(row[1:], 1):
                name, colon, value = text.partition(": ")
                if not (colon and "characteristics" in tag):
                    name, value = tag.removeprefix("!sample_"), text
                traits.setdefault(
                    name, np.array([f"!{name}"] + [""] * (len(row) - 1), object)
                )[i] = value
    return np.vstack([table, *traits.values()]).T[table[0].astype(bool)]


def _upright(grid: Grid, ids: set[str], described: set[str]) -> np.ndarray:
    """The table without titles and footers, with samples in rows."""
    cells = grid.cells[header_row(grid) :]
    filled = cells.astype(bool).sum(axis=1)
    footer = np.flatnonzero(filled > min(3, filled.max() / 2))[-1] + 1
    cells = cells[:footer][
        (filled[:footer] > 1) & np.r_[True, (cells[1:footer] != cells[0]).any(axis=1)]
    ]
    require(
        min(cells.shape) > 1,
        f"{grid.name} is not a matrix: it needs several samples and several features.",
    )
    cells = cells[:, cells.astype(bool).any(axis=0)]
    if cells[0, 0] and not cells[0, -1]:  # R writes no heading above the row names
        require(
            cells[0, -2],
            f"{grid.name} has rows longer than its header, as when decimal commas meet comma separators.",
        )
        if cells[1:, -1].astype(bool).all():
            cells[0] = np.roll(cells[0], 1)
    key = int(
        np.argmax(
            each(cells[1:21].ravel(), is_small_rna, bool)
            .reshape(-1, cells.shape[1])
            .mean(axis=0)
            > 0.5
        )
    )
    across, down = cells[0, 1:], cells[1:, key]
    if (
        heading(cells[0, named := _sample_column(cells[0], cells[1:])])
        in COLUMNS["sample"][:5]
        and named
    ):
        return cells

    def evidence(
        samples: np.ndarray, features: np.ndarray, corner: str
    ) -> tuple[float, ...]:
        return (
            each(features, is_small_rna, bool).mean() > 0.5,
            sum(name.casefold() in ids for name in samples) > len(ids) / 20,
            any(
                heading(name) in described or heading(name) in COLUMNS["label"]
                for name in features
            ),
            heading(cells[0, key])
            in COLUMNS[corner][:5] + (["mirna", "gene"] if corner == "assay" else []),
            len(features),
        )

    if evidence(down, across, "sample") >= evidence(across, down, "assay"):
        return cells
    # Beside the features' names there may be more about them, such as an accession or a sequence.
    is_sample = (
        _mostly_values(cells[1:])
        & ~each(cells[0], is_clinical, bool)
        & cells[0].astype(bool)
    )
    is_sample[key] = False
    upright = cells[:, [key, *np.flatnonzero(is_sample)]].T
    upright[0, 0] = "sample"
    return upright


def _sample_column(header: np.ndarray, body: np.ndarray) -> int:
    """The first column, unless it holds numbers or repeats and another is headed like a sample id."""
    named = find_columns(header).get("sample", 0)
    distinct = [len(set(body[:, i])) == len(body) for i in (0, named)]
    return named if distinct[1] and (not distinct[0] or is_number(body[-1, 0])) else 0


def _mostly_values(body: np.ndarray) -> np.ndarray:
    sample = body[:: len(body) // 25 + 1]
    return each(sample.ravel(), is_value, bool).reshape(sample.shape).mean(axis=0) > 0.7


def _features(header: np.ndarray, body: np.ndarray, described: set[str]) -> np.ndarray:
    """Which columns are measurements. Strips the "!" that marks a GEO characteristic from ``header``."""
    feature = (
        _mostly_values(body)
        & header.astype(bool)
        & ~each(header, lambda name: name.startswith("!"), bool)
    )
    header[:] = [name.removeprefix("!") for name in header]
    feature &= ~each(
        header, lambda name: heading(name) in described or is_clinical(name), bool
    )
    small_rna = each(header, is_small_rna, bool)
    if small_rna.sum() > 0.6 * feature.sum():
        return feature & small_rna
    # Where nearly all names follow one pattern, as probe ids do, the rest are something else.
    patterns = each(header, lambda name: re.sub(r"\d.*", "0", name.lower()))
    common = [
        pattern for pattern, count in Counter(patterns[feature]).items() if count >= 3
    ]
    usual = np.isin(patterns, common)
    return (
        feature & (usual | small_rna)
        if len(common) <= 3 and usual[feature].mean() > 0.8
        else feature
    )


def recognise_scale(values: np.ndarray, where: str) -> tuple[str, str]:
    """The scale and the evidence for it. Where two scales fit, asks for ``--scale``."""
    finite = values[np.isfinite(values)]
    require(finite.size, f"{where} holds no numbers.")
    measured = finite[~np.isin(finite, CQ_FILLERS)]
    low, middle, high = np.quantile(
        measured if measured.size else finite, [0.001, 0.5, 1]
    )
    whole, zeros = (finite == finite.round()).all(), (finite == 0).mean()
    totals = np.where(np.isfinite(values), values, 0).sum(axis=1)
    if high > 70 and finite.min() >= 0:
        sums = f"sample totals run from {totals.min():,.0f} to {totals.max():,.0f}"
        if whole or zeros > 0.01 or np.allclose(totals, 1e6, rtol=0.05):
            return (
                "counts",
                f"{'whole numbers' if whole else 'not whole numbers'}, {zeros:.0%} zeros; {sums}",
            )
    span = f"values from {low:.3g} to {high:.6g}, median {middle:.3g}"
    if high <= 70 and not whole:
        if low >= 3 and 21 <= middle <= 40 and high <= 50:
            return "cq", f"{span}; a lower value is more RNA"
        if (middle < 16 or low < 0) and not np.isinf(values).any():
            return (
                "log",
                f"{span}; a higher value is more RNA, so negate ΔCq values first",
            )
    if high > 1000 and low < 0 < middle:
        return "intensity", f"{span}; background was subtracted"
    options = (
        "counts or --scale intensity"
        if high > 70
        else "log, --scale cq or --scale counts"
    )
    raise InputError(
        f"Cannot tell the scale of {where} ({span}). Say --scale {options}."
    )
