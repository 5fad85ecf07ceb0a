"""The technical variables of a cohort, each under the threat that it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from ..core import Design, Role, Scale
from ..errors import option
from . import libraries
from .adjustment import FOLLOWS, class_counts, follows_class
from .columns import technical_columns
from .haemolysis import is_not_serum_or_plasma, measure_haemolysis
from .levels import dependable, log2_levels, overall_level
from .markers import controls_among

# Doublings. A smaller difference in depth or level makes no artefact, and a few true
# markers could cause it.
NEGLIGIBLE = 0.3
WELL_COUNTED = 20  # reads, whose logarithm depth then biases by under 0.04 doublings
MOSTLY_NOT_MARKERS = 20  # assays; a score with so many was not picked for its markers
MOST_GROUPS_SHOWN = 4


class Threat(StrEnum):
    """The technical threats, as the audit's table names them."""

    BATCH = "Plate or batch"
    HAEMOLYSIS = "Haemolysis"
    DEPTH = "Depth and detection"
    SPIKE_IN = "Spike-ins"


@dataclass(frozen=True)
class Variable:
    """Something technical that is known of each sample: groups as text, or amounts.

    ``contrast`` says how the classes differ in it, and ``p`` is the p-value that they
    do not. ``parts`` are the assays through which it would enter a score. Depth
    does not reach a score whose assays are well counted in both classes.
    """

    threat: Threat
    name: str
    values: pd.Series
    contrast: str
    p: float
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)
    reaches_score: bool = True

    @property
    def is_indirect(self) -> bool:
        """Whether it is an amount that only hints at how a sample was handled."""
        is_amount = self.values.dtype != object
        return is_amount and self.threat in (Threat.SPIKE_IN, Threat.BATCH)


@dataclass(frozen=True)
class Unmeasured:
    """A threat that these data cannot show, and what would make it checkable."""

    threat: Threat
    remedy: str


def batch_variables(design: Design) -> list[Variable]:
    """The design's batch, and the sheet's other technical columns."""
    columns = technical_columns(design)
    if design.batch is not None and design.has_batches:
        columns[str(design.batch.name or "batch")] = design.batch.astype(object)
    variables = []
    for title, values in columns.items():
        if values.dtype == object:
            contrast = _spread_over_groups(values, design)
        else:
            contrast = _higher_in(values, design)
        kind = "batch" if values.dtype == object else "handling"
        is_plain = title.lower() in ("plate", "batch", "study")
        name = title.lower() if is_plain else f'{kind} (the column "{title}")'
        p = follows_class(values, design)
        variables.append(Variable(Threat.BATCH, name, values, contrast, p))
    return variables


def measure(
    values: pd.DataFrame, scale: Scale, design: Design, scored: Sequence[str]
) -> list[Variable | Unmeasured]:
    """Every technical variable. ``values`` has all assays, spike-ins included."""
    values = values.loc[design.samples].rename(columns=str)
    controls = controls_among(values.columns)
    own = log2_levels(values.drop(columns=controls), scale)
    added = [name for name in controls if Role.of(name) is Role.SPIKE_IN]
    spike_ins = log2_levels(values[added], scale)
    others = dependable(own, other_than=scored)
    no_batches = Unmeasured(
        Threat.BATCH,
        "No plates or batches are told apart. If the samples were not all handled "
        f"together, name the column that says how with {option('batch')}.",
    )
    batches: Sequence[Variable | Unmeasured] = batch_variables(design)
    return [
        *(batches or [no_batches]),
        haemolysis_variable(own, scale, design, scored),
        *_depth(values, own, others, scale, design, scored),
        *_spike_ins(spike_ins, others, scale, design),
    ]


def haemolysis_variable(
    logs: pd.DataFrame, scale: Scale, design: Design, scored: Sequence[str]
) -> Variable | Unmeasured:
    """``logs`` has the assays that measure the person, in the design's samples."""
    if is_not_serum_or_plasma(logs, design.sheet):
        return Unmeasured(
            Threat.HAEMOLYSIS,
            "Only serum and plasma have an index of haemolysis, and these samples look "
            'like another specimen. If they are not, say so in a column "specimen".',
        )
    found = measure_haemolysis(logs, scored)
    if found is None:
        return Unmeasured(
            Threat.HAEMOLYSIS,
            "In serum or plasma, measure miR-451a and miR-23a-3p to check it.",
        )
    p = follows_class(found.index, design)
    if found.blondal is not None:
        p = min(p, follows_class(found.blondal, design))
    affected = found.affected(scale, design)
    counts = [
        f"{affected[side].sum()} of {side.sum()} {name}"
        for side, name in zip((design.y, ~design.y), design.classes.spoken, strict=True)
    ]
    contrast = f"{counts[0]} and {counts[1]} samples are haemolysed"
    if not affected.any():
        contrast = "no sample is plainly haemolysed"
    if p < FOLLOWS and follows_class(affected.astype(float), design) >= FOLLOWS:
        contrast += f", and red-cell miRNAs are {_fold(found.index, design)}"
    return Variable(
        Threat.HAEMOLYSIS, "haemolysis", found.index, contrast, p, found.red_cell
    )


def _depth(
    values: pd.DataFrame,
    logs: pd.DataFrame,
    others: pd.DataFrame,
    scale: Scale,
    design: Design,
    scored: Sequence[str],
) -> list[Variable | Unmeasured]:
    """``others`` are the dependable assays outside the score."""
    is_counted = ~logs.columns.isin(scored)
    if is_counted.sum() < libraries.FEWEST_ASSAYS:
        if logs.shape[1] < MOSTLY_NOT_MARKERS:
            remedy = (
                f"It takes {libraries.FEWEST_ASSAYS} assays outside the score to tell "
                "a poor sample from a change in the markers."
            )
            return [Unmeasured(Threat.DEPTH, remedy)]
        is_counted[:] = True
        others = dependable(logs)
    variables = []
    level = overall_level(others)
    unit = libraries.one_read(values) if scale.is_reads else None
    if unit is not None:
        depth = level - np.log2(unit)
        variables.append(_amount(Threat.DEPTH, "sequencing depth", depth, design))
    elif not scale.is_reads:
        variables.append(_amount(Threat.DEPTH, "the overall level", level, design))
    variables.append(_detection(logs, is_counted, design))
    if unit is None or not scored:
        return [*variables]
    reads = values[list(scored)].div(unit, axis=0)
    scarce = reads.groupby(design.y).quantile(0.1).min(axis=None) < WELL_COUNTED
    return [replace(found, reaches_score=bool(scarce)) for found in variables]


def _detection(logs: pd.DataFrame, is_counted: np.ndarray, design: Design) -> Variable:
    absent = np.isnan(logs.to_numpy(float))
    is_ever_seen = ~absent.all(axis=0)
    lacking = libraries.undetected(absent[:, is_ever_seen & is_counted], design.y)
    missing = absent.sum(axis=1) - (~is_ever_seen).sum()
    target, versus = design.classes.spoken
    contrast = (
        f"the median {target} sample lacks {np.median(missing[design.y]):g} assays, "
        f"and the median {versus} sample {np.median(missing[~design.y]):g}"
    )
    values = pd.Series(lacking, logs.index)
    p = follows_class(values, design)
    return Variable(Threat.DEPTH, "the number of assays detected", values, contrast, p)


def _spike_ins(
    logs: pd.DataFrame, others: pd.DataFrame, scale: Scale, design: Design
) -> list[Variable | Unmeasured]:
    """Each spike-in as measured, or over the ``others`` if that differs more."""
    measured = logs.loc[:, logs.count().to_numpy() >= len(logs) / 4]
    if measured.empty:
        remedy = (
            "No spike-in was measured. One such as cel-miR-39-3p, added before "
            "extraction, would show whether the classes were handled alike."
        )
        return [Unmeasured(Threat.SPIKE_IN, remedy)]
    has_level = others.shape[1] >= libraries.FEWEST_ASSAYS
    level = overall_level(others)
    variables: list[Variable | Unmeasured] = []
    for assay, log2 in measured.fillna(measured.min() - 1).items():
        name = f"the spike-in {assay}"
        # Reads mean nothing but as a share of the library.
        views = [] if scale.is_reads and has_level else [log2]
        if has_level:
            views.append(log2 - level)
        found = [_amount(Threat.SPIKE_IN, name, view, design) for view in views]
        variables.append(min(found, key=lambda variable: variable.p))
    return variables


def _amount(threat: Threat, name: str, log2: pd.Series, design: Design) -> Variable:
    gap = abs(log2[design.y].mean() - log2[~design.y].mean())
    p = follows_class(log2, design) if gap > NEGLIGIBLE else 1.0
    return Variable(threat, name, log2, f"it is {_fold(log2, design)}", p)


def _fold(log2: pd.Series, design: Design) -> str:
    gap = log2[design.y].mean() - log2[~design.y].mean()
    way = "higher" if gap > 0 else "lower"
    return f"{2 ** abs(gap):.1f}-fold {way} in {design.classes.spoken[0]} samples"


def _higher_in(values: pd.Series, design: Design) -> str:
    target, versus = design.classes.spoken
    ranks = values.rank()
    higher = target if ranks[design.y].mean() > ranks[~design.y].mean() else versus
    return f"it is higher or later in {higher} samples"


def _spread_over_groups(groups: pd.Series, design: Design) -> str:
    counts = class_counts(groups, design)
    target, versus = design.classes.spoken
    if not counts.prod(axis=1).any():
        return f"none of its {len(counts)} groups holds both classes"
    if len(counts) > MOST_GROUPS_SHOWN:
        single = (counts.prod(axis=1) == 0).sum()
        return f"{single} of its {len(counts)} groups hold one class only"
    splits = ", ".join(f"{first:.0f}:{second:.0f}" for first, second in counts)
    return f"its groups hold {target} and {versus} as {splits}"
