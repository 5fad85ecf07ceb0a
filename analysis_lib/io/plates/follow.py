"""Read a table as its plan says."""

import numpy as np
import pandas as pd

from ...core.numbers import CQ_FILLERS
from ...core.text import each, repeated, unique_names
from ...errors import listing, option
from ..grid import fill_merged
from ..layout import Ignored, where
from .cells import Kind
from .fields import is_placed, sample_option
from .headed import REPLICATES_APART
from .headings import (
    COUNTER,
    DESIGN,
    FIELDS,
    PLATE_NAME,
    REPLICATE,
    TECHNICAL,
    fold,
    is_assay,
    is_symbol,
    meaning,
)
from .plan import CqColumn, Plan, Reading, Unreadable
from .roles import role_of_name
from .rows import Rows
from .sections import sections_of
from .tables import crossing


def follow(plan: Plan, rows: Rows, sample_is_given: bool) -> Reading:
    """A row per well, from a row per line."""
    table = plan.table
    by_row = {role: _names(plan, column, role) for role, column in plan.fields.items()}
    is_numbered = not plan.sample and not is_placed(plan.fields)
    is_numbered &= not any("sample" in column.names for column in plan.choice.columns)
    if len(plan.sample) > 1 or (plan.sample and "sample" not in by_row):
        by_row["sample"] = _joined([_names(plan, i, "sample") for i in plan.sample])
    elif is_numbered:
        numbers = range(1, len(plan.rows) + 1)
        by_row["sample"] = np.array([f"row {number}" for number in numbers], object)
    if plan.sample and not sample_is_given:
        _require_one_sample_a_name(plan, by_row)
    assay = plan.format.assay_in(
        ["\t".join(line).strip() for line in table.titles] + [table.grid.sheet]
    )
    if assay and "assay" not in by_row:
        by_row["assay"] = repeated(assay, len(plan.rows))
    title = next(iter(_lone_titles(plan)), table.grid.sheet)
    sections = None if sample_is_given or is_numbered else sections_of(plan, title)
    if sections is not None:
        by_row["section"] = sections
    fields, is_run = _per_well(plan, by_row)
    columns = [column.index for column in plan.choice.columns]
    letters = np.array([table.letter(i) for i in columns], object)
    return Reading(
        source=table.grid.name,
        format=plan.format,
        block=plan.block,
        fields=fields,
        lines=np.repeat(table.lines[plan.rows], len(columns))[is_run],
        letters=np.tile(letters, len(plan.rows))[is_run] if table.grid.sheet else None,
        described=_described(plan, by_row),
        shape=plan.choice.shape,
        is_means=plan.choice.is_means,
        is_numbered=is_numbered,
        title=_title(plan),
        row_sections=sections,
        plate_title=next(filter(PLATE_NAME.fullmatch, _lone_titles(plan)), ""),
        ignored=(*_unread_columns(plan), *rows.ignored),
        findings=(*plan.choice.findings, *rows.findings),
    )


def _cells(plan: Plan, column: int) -> np.ndarray:
    cells = plan.table.cells[:, column]
    return cells if len(plan.rows) == len(cells) else cells[plan.rows]


def _names(plan: Plan, column: int, role: str) -> np.ndarray:
    """A column, with a name that was typed once for several rows carried down."""
    table = plan.table
    names = _cells(plan, column)
    if plan.format.unnamed:
        return np.where(names == plan.format.unnamed, "", names)
    is_blank = table.kinds[plan.rows, column] == Kind.BLANK
    if not is_blank.any() or is_blank.all():
        return names
    if table.grid.merged is not None:
        is_merged = table.grid.merged[table.rows, table.columns][plan.rows, column]
        names = fill_merged(names, is_merged)
        is_blank &= ~is_merged
    if plan.format.is_instrument or not is_blank.any():
        return names
    runs = np.diff(np.r_[np.flatnonzero(~is_blank), len(names)])
    # A stray blank is not guessed at, nor a last row more than the others have.
    is_regular = not is_blank[0] and runs.min() > 1
    has_extra_row = is_regular and len(runs) > 2 and runs[-1] > runs[:-1].max()
    is_regular &= not has_extra_row
    if "well" in plan.fields:
        has_cq = table.kinds[plan.rows, plan.choice.columns[0].index] == Kind.FRACTION
        is_regular &= (
            len(runs) > 1 and runs.min() == runs.max() and has_cq[is_blank].any()
        )
    if is_regular and role in ("sample", "assay", "plate", "label"):
        return (
            fill_merged(names, is_blank) if role != "label" or len(runs) > 1 else names
        )
    is_typed = (
        role == "sample" and "role" in plan.fields and _are_controls(plan, is_blank)
    )
    if role in ("sample", "assay") and "well" not in plan.fields and not is_typed:
        line = table.lines[plan.rows][-1 if has_extra_row else is_blank.argmax()]
        raise Unreadable(
            f"{table.grid.name}, line {line} has no {role} name. Fill it in.",
            f"no {role} names",
            doubtful=True,
        )
    return names


def _are_controls(plan: Plan, rows: np.ndarray) -> bool:
    """A control or a standard needs no name."""
    return all(map(role_of_name, set(_cells(plan, plan.fields["role"])[rows])))


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return np.array(
        ["_".join(filter(None, row)) for row in zip(*parts, strict=True)], object
    )


def _per_well(
    plan: Plan, by_row: dict[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], np.ndarray | slice]:
    columns = plan.choice.columns
    parts = [_one_column(plan, column, by_row) for column in columns]
    if len(parts) == 1 and not columns[0].names:
        return parts[0], slice(None)
    blank = repeated("", len(plan.rows))
    roles = dict.fromkeys(role for part in parts for role in part)
    fields = {
        role: np.column_stack([part.get(role, blank) for part in parts]).ravel()
        for role in roles
    }
    kinds = plan.table.kinds[crossing(plan.rows, [column.index for column in columns])]
    # Across a table, a blank, a dash or NA is a well that was not run.
    is_run = (kinds != Kind.BLANK) & (kinds != Kind.MISSING)
    if plan.choice.shape == "a row per well":
        is_run[:, 0] = True
    for place, part in enumerate(parts):
        if {"assay", "sample"} <= by_row.keys() and part["assay"] is not by_row[
            "assay"
        ]:
            is_run[:, place] &= ~_is_copied(part, by_row["assay"])
    wells = is_run.ravel() & ~each(
        fields["cq"], lambda text: text.upper() == "#N/A", bool
    )
    return {role: values[wells] for role, values in fields.items()}, wells


def _one_column(
    plan: Plan, column: CqColumn, by_row: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    part = by_row | {"cq": _cells(plan, column.index)}
    part |= {role: _names(plan, i, role) for role, i in column.fields.items()}
    for role, name in column.names.items():
        part[role] = repeated(name, len(plan.rows))
    if column.group and "sample" in part:
        part["sample"] = column.group + "_" + part["sample"]
    if "sample" in column.names and "label" not in part:
        part |= _label_below(plan, column.index)
    return part


def _label_below(plan: Plan, column: int) -> dict[str, np.ndarray]:
    """Under the names of samples there may be a line of their classes."""
    table = plan.table
    for cells in table.cells[: plan.rows[0] if len(plan.rows) else 0]:
        if fold(cells[plan.fields["assay"]]) in FIELDS["label"]:
            return {"label": repeated(cells[column], len(plan.rows))}
    return {}


def _is_copied(part: dict[str, np.ndarray], targets: np.ndarray) -> np.ndarray:
    """A reference's Cq is written again beside each target, but was measured once."""
    wells = pd.DataFrame({role: part[role] for role in ("sample", "assay", "cq")})
    first = wells.assign(target=targets).groupby(list(wells)).target.transform("first")
    return first.to_numpy(object) != targets


def _require_one_sample_a_name(plan: Plan, by_row: dict[str, np.ndarray]) -> None:
    """Rows of one name and another group or time would be pooled as replicates."""
    table = plan.table
    samples = by_row["sample"]
    same_as_last = samples[1:] == samples[:-1]
    for column in plan.describing:
        word = table.folded[column]
        is_design = bool(DESIGN.fullmatch(word))
        if column in plan.sample or not (is_design or _could_set_apart(plan, column)):
            continue
        values = _cells(plan, column)
        starts = np.r_[True, ~same_as_last | (values[1:] != values[:-1])][: len(values)]
        if not _clashing({"sample": samples[starts]}, values[starts]):
            continue
        keys: dict[str, np.ndarray] = {
            role: by_row[role]
            for role in ("sample", "assay", "plate")
            if role in by_row
        }
        clashing = _clashing(keys, values)
        if clashing and not is_design and _spread(plan, keys) > REPLICATES_APART:
            raise Unreadable(
                f"{table.grid.name}: rows of one sample and assay lie cycles apart, "
                f"and differ under {table.title(column)}. If that names assays, pass "
                f"{option('assay_column', table.typed(column))}; if it tells samples "
                f"apart, pass {sample_option(table, sorted([*plan.sample, column]))}; "
                f"if neither, pass {sample_option(table, plan.sample)}.",
                "names that are not of one sample",
                doubtful=True,
            )
        if clashing and is_design:
            raise Unreadable(
                f"{table.grid.name}: {listing(clashing, 4)}: one sample name has two "
                f"labels under {table.title(column)}. If they are different samples, "
                f"pass {sample_option(table, sorted([*plan.sample, *_design(plan)]))}; "
                f"if they are wells of one, pass {sample_option(table, plan.sample)}.",
                "names that are not of one sample",
                doubtful=True,
            )


def _could_set_apart(plan: Plan, column: int) -> bool:
    word = plan.table.folded[column]
    counts = (
        REPLICATE.fullmatch(word)
        or TECHNICAL.fullmatch(word)
        or COUNTER.fullmatch(word)
    )
    has_assays = "assay" in plan.fields or plan.choice.columns[0].names
    # Wells without assays may get them from a plate map.
    is_complete = has_assays or "well" not in plan.fields
    return bool(is_complete) and not counts and column not in plan.fields.values()


def _spread(plan: Plan, keys: dict[str, np.ndarray]) -> float:
    """The usual range of Cq among the rows that would be replicates."""
    cq = plan.table.numbers[plan.rows, plan.choice.columns[0].index]
    groups = pd.Series(cq).mask(np.isin(cq, CQ_FILLERS)).groupby(list(keys.values()))
    return float((groups.max() - groups.min())[groups.count() > 1].median())


def _design(plan: Plan) -> list[int]:
    return [
        i
        for i in plan.describing
        if i not in plan.sample
        and DESIGN.fullmatch(plan.table.folded[i])
        and len(set(_cells(plan, i)) - {""}) > 1
    ]


def _clashing(keys: dict[str, np.ndarray], values: np.ndarray) -> list[str]:
    rows = pd.DataFrame(keys | {"value": values}, dtype=object)
    if not rows["sample"].duplicated().any():
        return []
    rows = rows[(values != "") & (rows["sample"] != "")].drop_duplicates()
    rows = rows.assign(value=rows.value.str.casefold()).drop_duplicates()
    names = rows["sample"][rows.duplicated(list(keys))].unique()
    return [name for name in names if not role_of_name(name)]


def _described(plan: Plan, by_row: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if "sample" not in by_row or any(column.group for column in plan.choice.columns):
        return {}
    roles = {column: role for role, column in plan.fields.items()}
    titles = unique_names(["sample", *map(plan.table.title, plan.describing)])
    columns = [
        by_row[roles[i]] if i in roles else _cells(plan, i) for i in plan.describing
    ]
    return dict(zip(titles, [by_row["sample"], *columns], strict=True))


def _lone_titles(plan: Plan) -> list[str]:
    """The nearest lines above the header that hold one text."""
    return [
        "".join(line) for line in plan.table.titles[:2] if sum(map(bool, line)) == 1
    ]


def _title(plan: Plan) -> str:
    """The title or sheet name that may be the name of the table's assay."""
    texts = [*_lone_titles(plan), plan.table.grid.sheet]
    names = [meaning(text.rpartition(":")[2].strip()).name for text in texts]
    return next(filter(is_assay, names), next(filter(is_symbol, names), ""))


def _unread_columns(plan: Plan) -> list[Ignored]:
    table = plan.table
    read = {*plan.fields.values(), *plan.sample, *plan.describing}
    for column in plan.choice.columns:
        read |= {column.index, *column.fields.values()}
    by_reason: dict[str, list[str]] = {}
    for i in range(len(table.headings)):
        if i not in read and not np.isnan(table.numbers[:, i]).all():
            why = plan.choice.left_out.get(i, "not Cq values of single wells")
            by_reason.setdefault(why, []).append(table.title(i))
    return [
        Ignored(where(table.grid.sheet, None, _columns(titles)), why)
        for why, titles in by_reason.items()
    ]


def _columns(titles: list[str]) -> str:
    names = [title.removeprefix("column ") for title in titles]
    return f"column{'s' if len(names) > 1 else ''} {listing(names, len(names))}"
