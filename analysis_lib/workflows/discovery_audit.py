"""The audit behind the verdict of discover."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from ..audit import Audit, Check, Fingerprints, confounding, evidence, markers, reuse
from ..audit.people import find_people
from ..core import Design, Finding
from ..core.design import Grouping, is_turned_off
from ..core.names import by_spelling
from ..discovery import Cohort
from .matrices import Labelled

# Smaller groups leave a fold too few pairs to compare, so they are not taken as
# batches unasked. The audit allows for them afterwards.
SMALLEST_BATCH = 8
FEWEST_LEFT = 10  # features to choose a panel from


@dataclass(frozen=True)
class Screening:
    """A cohort as it was read, and its people and batches as the audit finds them."""

    read: Labelled
    design: Design
    people: Check

    @classmethod
    def of(cls, read: Labelled, group: Grouping | None, batch: Grouping | None) -> Self:
        cohort = read.cohort
        regroup = not is_turned_off(group)
        design, people = find_people(
            cohort.values, cohort.scale, read.design, regroup=regroup
        )
        if not is_turned_off(batch):
            design = confounding.within_batches(design, SMALLEST_BATCH)
        return cls(read, design, people)

    @property
    def is_confounded(self) -> bool:
        return confounding.is_confounded(self.design)

    def applied_to(self, cohort: Cohort) -> Cohort:
        """The cohort, with these people and batches."""
        found = Cohort.from_design(cohort.values, cohort.scale, self.design)
        return replace(cohort, group=found.group, batch=found.batch)

    def red_cell(self, cohort: Cohort, required: Iterable[str]) -> list[str]:
        """The features that would put haemolysis in the panel, if others are left."""
        read = self.read.cohort
        raised = confounding.raised_by_haemolysis(read.values, read.scale, self.design)
        if cohort.values.shape[1] - len(raised) < FEWEST_LEFT:
            return []
        return [
            name for name in raised if name in cohort.values and name not in required
        ]

    def audit(
        self,
        signal: confounding.Signal | None,
        auc_low: float | None,
        reading: Iterable[Finding],
    ) -> Audit:
        """Answer every threat. ``signal`` is None if no study was run."""
        read = self.read
        values = read.cohort.values
        scored = () if signal is None else signal.assays
        checks = (
            reuse.check_own_choice(learned=True),
            self.people,
            *confounding.check_technical(
                values, read.cohort.scale, self.design, signal
            ),
            markers.check_markers(values.columns, scored, reading),
            evidence.check_losses(read.tested, values.index, auc_low, read.failures),
            evidence.check_size(self.design),
        )
        return Audit(checks)

    def fingerprints(
        self, panel: Iterable[str], replaceable: Mapping[str, list[str]]
    ) -> Fingerprints:
        """Of each study's values as they were read, which is how they would return."""
        matrices = self.read.matrices
        used = self.design.samples
        known = Fingerprints()
        for study, matrix in matrices.items():
            names = matrix.values.index
            if len(matrices) > 1:
                names = f"{study}: " + names.astype(str)
            columns = matrix.values.columns
            members = by_spelling(panel, columns)
            spares = {
                members[name]: by_spelling(others, columns).values()
                for name, others in replaceable.items()
                if name in members
            }
            values = matrix.values[names.isin(used)]
            known += Fingerprints.of(values, matrix.scale, members.values(), spares)
        return known
