"""What each sample's assays are set against, so that the amount of input cancels."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core import Finding, Role, Severity
from ..core.assay import is_plate_control
from ..core.finding import FindingKind
from ..core.names import find_assay
from ..core.text import Names, heading, typed_names
from ..errors import listing, option, require
from .abundance import Abundance
from .noise import KNEE
from .stability import FEWEST_TO_RANK, genorm, normfinder, own_variances
from .stability import pairwise_variation as variation
from .unchanged import RATIO_P, RAW_P, Difference, Unchanged, unchanged_assays

SHARE_DETECTED = 0.9  # of the samples, for an assay to be a candidate
FEWEST_IN_CLASS = 2  # a smaller class has no variance
ENOUGH_V = 0.15  # geNorm: a further reference that changes less is not needed
USUAL_REFERENCES = 3  # geNorm's advice, where there are as many good ones
FEWEST_FOR_GLOBAL = 30  # among fewer assays, a few markers move the mean

NO_REFERENCE = FindingKind(
    "no_reference",
    Severity.WARNING,
    "No assay qualifies as a reference: {cause}. Fold changes are therefore not "
    "normalised, and include any difference in the amount of input. If you know a "
    "reference, name it with {--reference}.",
)
REFERENCE_DIFFERS = FindingKind(
    "reference_differs",
    Severity.WARNING,
    "The reference {assays} differs between the classes, which shifts every fold "
    "change against it.",
)
REFERENCE_IN_DOUBT = FindingKind(
    "reference_in_doubt",
    Severity.WARNING,
    "Fold changes are against {assays}, whose Cq does not differ between the classes. "
    "But {rivals} all move together. If the classes differ in their amount of input, "
    "those are the references: name them with {--reference}.",
)
INPUT_DIFFERS = FindingKind(
    "input_differs",
    Severity.WARNING,
    "{assays:#assay} all differ between the classes by about {cycles:.1f} cycles. That "
    "is taken for a difference in the amount of input, and normalised away.",
)
FEW_FOR_GLOBAL = FindingKind(
    "few_assays_for_global_mean",
    Severity.WARNING,
    "The global mean is of only {assays:#assay}, so each one that differs between the "
    "classes shifts the fold changes of the others.",
)
NOT_NORMALISED = FindingKind(
    "sample_lacks_reference",
    Severity.WARNING,
    "No fold change counts {samples}, in which no reference was detected.",
)


@dataclass(frozen=True, eq=False)
class Normaliser:
    """The assays whose mean stands for a sample's amount of input.

    Make one with :func:`choose_normaliser`.

    Parameters
    ----------
    kind
        "chosen" from the data, "named", "spike-in", "global", or "none".
    assays
        Its assays; none if nothing is subtracted.
    stability
        Each candidate's geNorm ``M``, ``rank`` and ``V``, its ``NormFinder`` value,
        whether it ``differs`` between the classes, and whether it is ``used``.
    findings
        What its user must know.

    Examples
    --------
    >>> cq = pd.DataFrame({"miR-21": [24.0, 27.0], "U6": [20.0, 21.0]})
    >>> Normaliser("named", ("U6",)).apply(Abundance.of_cq(cq)).log2["miR-21"].tolist()
    [-4.0, -6.0]
    """

    kind: str
    assays: tuple[str, ...] = ()
    stability: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    findings: tuple[Finding, ...] = field(default=(), repr=False)

    @property
    def description(self) -> str:
        """What values are set against, in words."""
        if self.kind == "global":
            return f"the mean of {len(self.assays)} assays"
        return listing(self.assays) if self.assays else "nothing (not normalised)"

    @property
    def summary(self) -> dict[str, Any]:
        """What ``summary.json`` holds of it."""
        return {
            "kind": self.kind,
            "assays": list(self.assays),
            "stability": self.stability.to_dict("records"),
        }

    def apply(self, abundance: Abundance) -> Abundance:
        """Each value less its sample's level: minus ΔCq.

        A sample that lacks some references is judged by how far the others lie from
        their means. One that lacks them all gets NaN.

        Parameters
        ----------
        abundance
            It must hold the normaliser's assays.
        """
        if not self.assays:
            return abundance
        references = abundance.detected[list(self.assays)]
        usual = _completed(references).mean()
        level = (references - usual).mean(axis=1) + usual.mean()
        log2 = abundance.log2.sub(level, axis=0)
        return Abundance(log2, abundance.bounded & log2.notna())


def choose_normaliser(
    abundance: Abundance,
    labels: pd.Series | None = None,
    reference: Names | None = None,
) -> Normaliser:
    """The normaliser that was asked for, or else the steadiest references.

    By default, assays that differ between the classes are set aside, and the rest are
    ranked by geNorm and NormFinder together. If none is left, nothing is subtracted
    and a finding says so.

    Parameters
    ----------
    abundance
        The samples to choose by.
    labels
        Each sample's class; "" or absent where it has none.
    reference
        The names of assays, or "spike-in", "global" or "none".

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> subjects = simulate.qpcr_subjects(20)
    >>> abundance = Abundance.of_cq(subjects.drop(columns="label"))
    >>> "miR-A" in choose_normaliser(abundance, subjects.label).assays
    False
    """
    detected = abundance.detected.dropna(how="all")
    own = [name for name in detected if not Role.of(str(name)).is_control]
    candidates = _completed(_mostly_detected(detected[own]))
    classes = _classes(labels, candidates.index)
    if classes is None:
        unchanged = Unchanged(list(candidates))
    else:
        candidates = candidates.loc[classes.index]
        unchanged = unchanged_assays(candidates, classes)
    names = typed_names(reference, detected.columns)
    if names:
        normaliser = _asked_for(names, detected, list(candidates))
        findings = _doubts(normaliser, detected, classes, unchanged)
    else:
        best = _steadiest(candidates[unchanged.assays], classes)
        normaliser = Normaliser("chosen" if best else "none", tuple(best))
        findings = _doubts_of_choice(best, list(candidates), unchanged)
    lacking = detected.index[detected[list(normaliser.assays)].isna().all(axis=1)]
    if normaliser.assays and len(lacking):
        findings.append(NOT_NORMALISED(samples=list(lacking)))
    stability = _stability(candidates, classes, unchanged, normaliser)
    return replace(normaliser, stability=stability, findings=tuple(findings))


def _mostly_detected(detected: pd.DataFrame) -> pd.DataFrame:
    return detected.loc[:, detected.notna().mean() >= SHARE_DETECTED]


def _completed(table: pd.DataFrame) -> pd.DataFrame:
    """Fill the few gaps by the assay's mean and the sample's level.

    Among hundreds of assays, hardly a sample has every one.
    """
    if not np.isnan(table.to_numpy(float)).any():
        return table if table.shape[1] else table[:0]
    table = table.dropna(how="all")
    level = (table - table.mean()).mean(axis=1)
    usual = table.sub(level, axis=0).mean()
    return table.where(table.notna(), np.add.outer(level.to_numpy(), usual.to_numpy()))


def _classes(labels: pd.Series | None, samples: pd.Index) -> pd.Series | None:
    """The labels of these samples, if they make two classes or more."""
    if labels is None:
        return None
    known = labels.reindex(samples)
    codes, names = pd.factorize(known.to_numpy())
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    kept = np.flatnonzero((names != "") & (sizes >= FEWEST_IN_CLASS))
    return known[np.isin(codes, kept)] if len(kept) > 1 else None


def _asked_for(
    names: list[str], detected: pd.DataFrame, candidates: list[str]
) -> Normaliser:
    word = heading(names[0]) if len(names) == 1 else ""
    if word == "none":
        return Normaliser("none")
    if word in ("global", "globalmean"):
        require(
            len(candidates) > 1,
            f"{option('reference', 'global')} needs several assays that are detected "
            f"in {SHARE_DETECTED:.0%} of the samples; here: {listing(candidates)}.",
        )
        return Normaliser("global", tuple(candidates))
    if word in ("spikein", "spikeins"):
        return Normaliser("spike-in", _spike_ins(detected))
    present = list(detected)
    assays = dict.fromkeys(find_assay(name, present, "The data") for name in names)
    for name in assays:
        require(
            detected[name].notna().any(),
            f"{name} has no usable Cq in any sample, so it cannot be a reference.",
        )
    return Normaliser("named", tuple(assays))


def _spike_ins(detected: pd.DataFrame) -> tuple[str, ...]:
    """Those added to the samples, and not so dilute that they scatter by chance."""
    added = [
        name
        for name in detected
        if Role.of(str(name)) is Role.SPIKE_IN and not is_plate_control(str(name))
    ]
    common = _mostly_detected(detected[added])
    require(
        len(common.columns),
        f"No spike-in is detected in {SHARE_DETECTED:.0%} of the samples. If one has "
        f"an unusual name, give that name with {option('reference')}.",
    )
    abundant = common.columns[-common.median() < KNEE]
    return tuple(abundant if len(abundant) else common.columns)


def _steadiest(table: pd.DataFrame, classes: pd.Series | None) -> list[str]:
    """The best two by both rankings, and more while they are needed and help."""
    if min(table.shape) < FEWEST_TO_RANK:
        return list(table)
    by_normfinder = normfinder(table, classes)
    places = genorm(table)["rank"].rank() + by_normfinder.rank()
    order = pd.DataFrame({"places": places, "tie": by_normfinder})
    table = table[order.sort_values(["places", "tie"]).index]
    change = variation(table.to_numpy())
    counts = np.arange(1, table.shape[1] + 1)
    noise_of_mean = own_variances(table).cumsum() / counts**2
    taken = 2
    while taken < len(counts):
        needed = taken < USUAL_REFERENCES or change[taken] >= ENOUGH_V
        if not needed or noise_of_mean[taken] >= noise_of_mean[taken - 1]:
            break
        taken += 1
    return list(table.columns[:taken])


def _doubts_of_choice(
    best: list[str], candidates: list[str], unchanged: Unchanged
) -> list[Finding]:
    if not candidates:
        cause = f"none is detected in {SHARE_DETECTED:.0%} of the samples"
        return [NO_REFERENCE(cause=cause)]
    if not best:
        cause = f"every candidate ({listing(candidates, 6)}) differs between classes"
        return [NO_REFERENCE(cause=cause)]
    if unchanged.rivals:
        return [REFERENCE_IN_DOUBT(assays=best, rivals=unchanged.rivals)]
    if unchanged.input_shift:
        crowd = len(unchanged.assays)
        return [INPUT_DIFFERS(assays=crowd, cycles=unchanged.input_shift)]
    return []


def _doubts(
    normaliser: Normaliser,
    detected: pd.DataFrame,
    classes: pd.Series | None,
    unchanged: Unchanged,
) -> list[Finding]:
    """What speaks against a normaliser that was asked for."""
    if normaliser.kind == "global":
        few = len(normaliser.assays) < FEWEST_FOR_GLOBAL
        return [FEW_FOR_GLOBAL(assays=len(normaliser.assays))] if few else []
    differing = [
        name
        for name in normaliser.assays
        if name not in unchanged.assays
        and _clearly_differs(name, detected, classes, unchanged.assays)
    ]
    return [REFERENCE_DIFFERS(assays=differing)] if differing else []


def _clearly_differs(
    name: str, detected: pd.DataFrame, classes: pd.Series | None, steady: list[str]
) -> bool:
    values = detected[name]
    is_raw = not steady or Role.of(name).is_control
    if not is_raw:
        values = values - _completed(detected[steady]).mean(axis=1)
    known = _classes(classes, values.dropna().index)
    if known is None:
        return False
    difference = Difference.of(values[known.index].to_frame(), known)
    return bool(difference.is_real(RAW_P if is_raw else RATIO_P)[0])


def _stability(
    candidates: pd.DataFrame,
    classes: pd.Series | None,
    unchanged: Unchanged,
    normaliser: Normaliser,
) -> pd.DataFrame:
    if min(candidates.shape) < FEWEST_TO_RANK:
        return pd.DataFrame()
    table = genorm(candidates).assign(NormFinder=normfinder(candidates, classes))
    if classes is not None:
        table["differs"] = ~table.index.isin(unchanged.assays)
    table["used"] = table.index.isin(normaliser.assays)
    return table.rename_axis("assay").reset_index()
