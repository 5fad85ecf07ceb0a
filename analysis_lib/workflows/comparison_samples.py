"""Which samples a comparison rests on, and why each of the others is left out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..audit.libraries import without_failed
from ..core import Classes, Design, Finding, Severity
from ..core.classes import label_key
from ..core.covariate import stated
from ..core.finding import FindingKind
from ..errors import listing, require
from ..expression.people import People
from .comparison_contrast import Contrast
from .comparison_levels import Normalised
from .comparison_reading import Measured

FEWEST_IN_A_GROUP = 2  # people; one has no scatter
NOT_PAIRED_ALIKE = "too few others are paired or unpaired as it is"

COVARIATE_MISSING = FindingKind(
    "covariate_missing",
    Severity.WARNING,
    'Left out, as "{name}" is not known for them: {samples:all}.',
)
GROUP_TOO_SMALL = FindingKind(
    "group_too_small",
    Severity.WARNING,
    "Not compared, as it has fewer than {fewest} usable people: {label}.",
)
NO_PARTNER = FindingKind(
    "no_partner",
    Severity.NOTE,
    "Not in the fold changes, as too few other samples are paired or unpaired as they "
    "are: {samples}.",
)


def _without(
    design: Design, samples: Iterable[str], reason: str, reasons: dict[str, str]
) -> Design:
    """The design less these samples, whose reason is recorded unless they have one."""
    gone = design.samples.isin(list(samples))
    for sample in design.samples[gone]:
        reasons.setdefault(sample, reason)
    kept = design.of(design.samples[~gone])
    counts = zip(kept.people, kept.classes.names, strict=True)
    message = (
        f"Too few subjects: {listing(f'{n} {name}' for n, name in counts)} are usable, "
        f"and each class needs {FEWEST_IN_A_GROUP}."
    )
    if reasons:
        message += f" Left out: {listing(dict.fromkeys(reasons.values()), 3)}."
    require(min(kept.people) >= FEWEST_IN_A_GROUP, message)
    return kept


def usable(measured: Measured, reasons: dict[str, str]) -> tuple[Design, list[Finding]]:
    """The design without the samples that failed, or that lack a covariate."""
    design = _without(measured.design, measured.left_out, "", reasons)
    sound, failures = without_failed(measured.values, measured.scale, design)
    failed = design.samples.difference(sound.samples)
    design = _without(design, failed, "the measurement failed", reasons)
    findings = list(failures)
    for name in design.covariates:
        unknown = list(design.samples[stated(design.covariates, name) == ""])
        if unknown:
            findings.append(COVARIATE_MISSING(name=name, samples=unknown))
            design = _without(design, unknown, f"{name} is not known", reasons)
    return design, findings


def with_levels(
    design: Design, normalised: Normalised, reasons: dict[str, str]
) -> Design:
    empty = np.isnan(normalised.levels.values.to_numpy()).all(axis=1)
    return _without(design, design.samples[empty], "no usable reference", reasons)


def two_class_designs(
    design: Design, each_group: bool, reasons: dict[str, str]
) -> tuple[list[Design], list[Finding]]:
    """The design itself, or one for each group with the reference group."""
    if not each_group:
        return [design], []
    designs = []
    findings = []
    for label in design.classes.target:
        members = (design.labels.map(label_key) == label_key(label)).to_numpy()
        pair = design.of(design.samples[members | ~design.y])
        if pair.people[0] >= FEWEST_IN_A_GROUP:
            designs.append(
                replace(pair, classes=Classes((label,), pair.classes.versus))
            )
        else:
            findings.append(GROUP_TOO_SMALL(label=label, fewest=FEWEST_IN_A_GROUP))
            reasons |= dict.fromkeys(design.samples[members], "its group is too small")
    require(designs, f"No group has the {FEWEST_IN_A_GROUP} people that it needs.")
    return designs, findings


def compared(
    design: Design, contrasts: Sequence[Contrast], reasons: dict[str, str]
) -> tuple[Design, list[Finding]]:
    """The design of the samples that are in some fold change."""
    used = {
        sample
        for contrast in contrasts
        for sample in contrast.design.samples[People.of(contrast.design).compared]
    }
    unused = [sample for sample in design.samples if sample not in used]
    alone = [sample for sample in unused if sample not in reasons]
    findings = [NO_PARTNER(samples=alone)] if alone else []
    return _without(design, unused, NOT_PAIRED_ALIKE, reasons), findings
