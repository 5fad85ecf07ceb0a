"""The lines next to the headings, which may name plates, assays or groups."""

import re
from collections.abc import Sequence
from dataclasses import replace

from .headings import (
    FIELDS,
    PLATE_NAME,
    fold,
    is_assay,
    is_computed,
    meaning,
)
from .plan import COMPUTED, CqColumn
from .tables import Table

MOST_UPPER_LINES = 2
_COUNTS_WELLS = re.compile(r"(well|tube|value)?(\d+|[a-d]|i+)|cycles?|1st|2nd|3rd|\W+")


def upper_names(table: Table, line: Sequence[str], columns: list[int]) -> list[str]:
    """The name over each column. A name stands for the columns up to the next one."""
    names = []
    current = ""
    for column in range(max(columns) + 1):
        # A lone text at the far left is the table's title.
        if line[column] and (column or columns[0] == 0 or _starts_series(line)):
            current = line[column]
        if column in columns:
            names.append(current)
    return names


def _starts_series(line: Sequence[str]) -> bool:
    return is_assay(line[0]) and sum(map(bool, line)) > 1


def named_from_above(
    table: Table, fields: dict[str, int], columns: list[CqColumn]
) -> tuple[list[CqColumn], dict[int, str]]:
    """The columns with what the upper lines add, and those that they call computed."""
    computed: dict[int, str] = {}
    for line in table.upper_lines[:MOST_UPPER_LINES]:
        if not columns:
            break
        names = upper_names(table, line, [column.index for column in columns])
        for column, name in zip(columns, names, strict=True):
            if name and is_computed(name) and len(name.split()) <= 3:
                computed[column.index] = COMPUTED
        kept = [i for i, column in enumerate(columns) if column.index not in computed]
        columns = [columns[i] for i in kept]
        names = [names[i] for i in kept]
        corner = (
            fold(next(filter(None, line[: columns[0].index]), "")) if columns else ""
        )
        # Under any other corner, the line is one of settings: Date, 3 May, Kit, v2.
        is_known = not corner or any(corner in words for words in FIELDS.values())
        if columns and all(names) and (is_known or _name_assays(names)):
            columns = _named(columns, names, corner, fields)
    return columns, computed


def grouped_from_below(table: Table, columns: list[CqColumn]) -> list[CqColumn]:
    """Under each assay there may be its groups, and not its replicates."""
    names = [table.lower_line[column.index] for column in columns]
    if all(map(names_group, names)) and len(set(names)) > 1:
        return _grouped(columns, names, "")
    return columns


def names_group(text: str) -> bool:
    """Whether a heading says more than Ct 2, rep B, II or (cycles)."""
    name = fold(meaning(text).name)
    return bool(name) and not _COUNTS_WELLS.fullmatch(name)


def _named(
    columns: list[CqColumn], names: list[str], corner: str, fields: dict[str, int]
) -> list[CqColumn]:
    said = [meaning(name) for name in names]
    if any(each.is_mean for each in said) and not all(each.is_mean for each in said):
        return [c for c, each in zip(columns, said, strict=True) if not each.is_mean]
    if all(each.is_plain_cq for each in said):
        return columns
    known = fields.keys() | columns[-1].names.keys() | columns[-1].fields.keys()
    differ = len(set(names)) > 1
    if corner in FIELDS["plate"] or all(map(PLATE_NAME.fullmatch, names)):
        role = "plate" if differ else ""
    elif "assay" not in known and (differ or is_assay(said[0].name)):
        role = "assay" if "sample" in known or _name_assays(names) else "group"
    elif differ and not known & {"sample", "well"} and corner not in FIELDS["label"]:
        role = "sample"
    else:
        role = "group" if differ else ""
    if role == "group":
        return _grouped(columns, names, corner)
    if not role:
        return columns
    return [
        replace(
            column, names={**column.names, role: each.name if role == "assay" else name}
        )
        for column, name, each in zip(columns, names, said, strict=True)
    ]


def _name_assays(names: list[str]) -> bool:
    return any(is_assay(meaning(name).name) for name in names)


def _grouped(columns: list[CqColumn], names: list[str], corner: str) -> list[CqColumn]:
    """Groups are the samples' labels, and tell apart columns of the same heading."""
    groups: dict[str, set[str]] = {}
    for column, name in zip(columns, names, strict=True):
        groups.setdefault(str((column.names, column.fields)), set()).add(name)
    is_needed = any(len(found) > 1 for found in groups.values())
    are_samples = "sample" in columns[0].names
    is_label = is_needed or (are_samples and (not corner or corner in FIELDS["label"]))
    return [
        replace(
            column,
            names={**column.names, "label": name} if is_label else column.names,
            group=name if is_needed else column.group,
        )
        for column, name in zip(columns, names, strict=True)
    ]
