"""Groups that number their samples alike: Healthy 1, 2, 3 and then Cancer 1, 2, 3."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.finding import Finding, FindingKind, Severity
from ...core.text import each
from .cells import Kind, classify, measured
from .headed import SAMPLES_APART
from .headings import is_assay, meaning
from .plan import Plan, Reading
from .roles import role_of_name

# Under such titles, one name is one sample that was measured again.
_OCCASION = re.compile(
    r"(sheet|tabelle|feuil|hoja|plate|run|card|chip|exp|experiment|batch|lot|session"
    r"|re-?run|retest|redo|results?|data|raw|q?pcr|(mon|tues|wednes|thurs|fri)day)"
    r"(?![a-z]).*|[\d\W]+",
    re.IGNORECASE,
)
NAMED_BY_TITLE = FindingKind(
    "samples_named_by_title",
    Severity.WARNING,
    "{file} uses the same sample names under {titles}, with other Cq values, so they "
    "are taken as different samples, such as {example}. If they are the same, name "
    "their column in {--sample-column}.",
)


def sections_of(plan: Plan, title: str) -> np.ndarray | None:
    """For each row, the nearest lone text above it, or else the table's title."""
    table = plan.table
    is_other = np.ones(len(table.lines), bool)
    is_other[plan.rows] = False
    rows = np.flatnonzero(is_other)
    kinds = table.kinds[rows]
    is_lone = (kinds != Kind.BLANK).sum(axis=1) == 1
    rows = rows[is_lone & (kinds == Kind.TEXT).any(axis=1)]
    has_samples = plan.sample or "sample" in plan.choice.columns[0].names
    if plan.format.is_instrument or not (has_samples and (len(rows) or title)):
        return None
    titles = np.array([title, *("".join(table.cells[row]) for row in rows)], object)
    return titles[np.searchsorted(rows, plan.rows)]


def with_sections_in_names(
    name: str, readings: list[Reading]
) -> tuple[list[Reading], list[Finding]]:
    titled = [one for one in readings if {"section", "sample"} <= one.fields.keys()]
    titles = list(
        dict.fromkeys(t for one in titled for t in pd.unique(one.fields["section"]))
    )
    if len(titles) < 2 or not all(map(_could_be_group, titles)):
        return readings, []
    if not _are_numbered_alike(titled):
        return readings, []
    renamed = [_renamed(one) if "section" in one.fields else one for one in readings]
    example = _renamed(titled[0]).fields["sample"][0]
    return renamed, [NAMED_BY_TITLE(file=name, titles=titles, example=example)]


def _could_be_group(title: str) -> bool:
    said = meaning(title)
    is_other = said.is_replicate or is_assay(said.name) or _OCCASION.fullmatch(title)
    return bool(said.name) and not is_other


def _are_numbered_alike(readings: list[Reading]) -> bool:
    """Whether most names are under two titles, with values that are no replicates."""
    wells = pd.DataFrame(
        {
            role: np.concatenate([one.column(role) for one in readings])
            for role in ("section", "sample", "assay", "cq")
        }
    )
    _, cq = classify(wells.cq.to_numpy(object))
    is_subject = ~each(wells["sample"], role_of_name, bool)
    wells = wells.assign(cq=cq)[np.isin(cq, measured(cq)) & is_subject]
    means = wells.groupby(["sample", "assay", "section"]).cq.mean()
    groups = means.groupby(["sample", "assay"])
    apart = (groups.max() - groups.min())[groups.size() > 1]
    shared = apart.groupby("sample").max()
    smallest = wells.groupby("section")["sample"].nunique().min()
    return bool(2 * len(shared) > smallest and shared.median() > SAMPLES_APART)


def _renamed(reading: Reading) -> Reading:
    sections = reading.fields["section"]
    fields = {**reading.fields, "sample": _prefixed(sections, reading.fields["sample"])}
    fields.setdefault("label", sections)
    described = dict(reading.described)
    if described:
        described["sample"] = _prefixed(reading.row_sections, described["sample"])
    return replace(reading, fields=fields, described=described)


def _prefixed(sections: np.ndarray | None, samples: np.ndarray) -> np.ndarray:
    if sections is None:
        return samples
    stays = each(samples, lambda name: not name or role_of_name(name), bool)
    return np.where(stays, samples, sections + "_" + samples)
