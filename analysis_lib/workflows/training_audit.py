"""The audit behind the verdict of train."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from ..audit import Audit, Check, Fingerprints, confounding, evidence, markers, reuse
from ..audit.people import find_people
from ..core import Design, Scale
from ..core.covariate import stated
from ..core.design import Grouping, is_turned_off
from ..core.finding import worded
from ..errors import listing, option, require
from .plate_reading import sheet_with_plates
from .plates import Plates
from .training_result import Area
from .training_score import ScorePlan

if TYPE_CHECKING:
    from ..discovery.candidate import Candidate

ENOUGH = 15  # people a class: the fewest for which the stated odds were checked
UNCALLED = (
    "Scored but given no call, and so in the AUC but not in the rates: {n:#sample}."
)


@dataclass(frozen=True)
class Enrolment:
    """Who may train a test, before any score is fitted.

    ``cq`` has every assay. ``design`` has each sample's person, and lacks those that
    chose the panel unless the others are too few, when ``can_judge`` is false.
    """

    cq: pd.DataFrame
    design: Design
    checks: tuple[Check, ...]
    can_judge: bool
    finds_batches: bool

    @classmethod
    def of(
        cls,
        plates: Plates,
        design: Design,
        plan: ScorePlan,
        panel: "Candidate | None",
        group: Grouping | None,
        batch: Grouping | None,
    ) -> Self:
        cq = mean_cq(plates.groups).reindex(design.samples)
        _refuse_copies(cq[plan.assays].dropna(), design)
        design = with_plates(design, plates.groups, plan.assays)
        regroup = not is_turned_off(group)
        design, people = find_people(cq, Scale.CQ, design, regroup=regroup)
        if panel is None:
            seen = [reuse.check_own_choice(learned=plan.weights is None)]
            can_judge = True
        else:
            found = reuse.find_seen(panel.fingerprints, cq, Scale.CQ, design)
            seen = [found.check, *reuse.check_earlier_stops(panel.stops)]
            design = found.design
            can_judge = found.can_judge
        return cls(cq, design, (*seen, people), can_judge, not is_turned_off(batch))

    def fingerprints(self, used: pd.DataFrame) -> Fingerprints:
        """Of the Cq values that were used, and of the samples that QC set aside."""
        set_aside = self.design.samples.difference(used.index)
        everyone = pd.concat([used, self.cq.loc[set_aside, used.columns]])
        return Fingerprints.of(everyone, Scale.CQ, used.columns)


@dataclass(frozen=True)
class Judgement:
    """The AUC that can be quoted, the design that it was judged in, and the audit."""

    area: Area
    design: Design
    audit: Audit


def judge(
    enrolment: Enrolment,
    plan: ScorePlan,
    subjects: pd.DataFrame,
    plates: Plates,
    lacking: list[str],
) -> Judgement:
    """Judge the held-out ``rank`` and ``problem`` of the samples that were used.

    ``lacking`` names the covariates for want of which others were not.
    """
    rank = subjects["rank"]
    design = enrolment.design.of(rank.index)
    if enrolment.finds_batches:
        design = confounding.within_batches(design)
    area = Area()
    signal = None
    if enrolment.can_judge and not confounding.is_confounded(design):
        ranking = evidence.rank_people(rank.to_numpy(), design)
        low, high = ranking.interval(evidence.z_after_learning(plan.directions))
        area = Area(ranking.auc, low, high, within_batches=design.has_batches)
        signal = confounding.Signal(rank.to_numpy(), plan.assays, found=low > 0.5)
    checks = (
        *enrolment.checks,
        *confounding.check_technical(enrolment.cq, Scale.CQ, design, signal),
        markers.check_markers(enrolment.cq.columns, plan.assays, plates.findings),
        _check_losses(enrolment.design, subjects, area, lacking),
        evidence.check_size(design, ENOUGH),
    )
    return Judgement(area, design, Audit(checks))


def _check_losses(
    tested: Design, subjects: pd.DataFrame, area: Area, lacking: list[str]
) -> Check:
    check = evidence.check_losses(tested, subjects.index, area.low, lacking=lacking)
    uncalled = int((subjects.problem != "").sum())
    if not uncalled:
        return check
    unscored = check.detail if len(subjects) < len(tested.samples) else ""
    return replace(check, detail=f"{unscored} {worded(UNCALLED, n=uncalled)}".strip())


def lacking_covariates(sheet: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    """Those of the columns that some of these samples have no value in."""
    names = dict.fromkeys(columns)
    return [name for name in names if (stated(sheet, name) == "").any()]


def mean_cq(groups: pd.DataFrame) -> pd.DataFrame:
    """Every assay's Cq in every sample, whether or not it passed QC."""
    row, samples = pd.factorize(groups["sample"].to_numpy(object))
    column, assays = pd.factorize(groups.assay.to_numpy(object))
    table = np.full((len(samples), len(assays)), np.nan)
    known = groups.cq.notna().to_numpy()
    table[row[known], column[known]] = groups.cq[known]
    return pd.DataFrame(table, pd.Index(samples, dtype=object), list(assays))


def _refuse_copies(cq: pd.DataFrame, design: Design) -> None:
    measured = design.of(cq.index)
    if min(measured.people) < evidence.FEWEST_PEOPLE:
        return
    copies = markers.copies_of_label(cq, measured.y)
    require(
        not copies,
        f"{listing(copies)} copies the label. Leave it out of the file, or name the "
        f"assays with {option('score')}.",
    )


def with_plates(design: Design, groups: pd.DataFrame, assays: list[str]) -> Design:
    """The design, whose sheet says on which plates each sample's score was measured."""
    scored = groups[groups.assay.isin(assays)]
    return replace(design, sheet=sheet_with_plates(design.sheet, scored))
