"""Matrices and their design: the first step of discover and validate."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd

from ..audit.libraries import without_failed
from ..core import Design, Finding
from ..core.design import Grouping
from ..core.files import File
from ..core.sheet import as_text
from ..core.text import Names, split_names
from ..discovery import Cohort, merge_cohorts
from ..io import Matrix, load_matrices
from ..options.matrices import MatrixOptions
from .plate_reading import SheetSource

OneMatrix: TypeAlias = File | pd.DataFrame | Matrix | Cohort
MatrixSource: TypeAlias = OneMatrix | Iterable[OneMatrix]
Sheets: TypeAlias = SheetSource | Iterable[SheetSource]


@dataclass(frozen=True)
class WhoIsWho:
    """What a caller said of the design. A cohort's own answers fill the gaps."""

    target: Names = ()
    versus: Names | None = None
    group: Grouping | None = None
    batch: Grouping | None = None
    covariates: Names = ()

    @property
    def columns(self) -> list[str]:
        """The columns that it names, which are therefore not features."""
        named = [name for name in (self.group, self.batch) if isinstance(name, str)]
        return named + split_names(self.covariates)

    def design(self, matrix: Matrix, label_column: str | None) -> Design:
        return Design.from_sheet(
            matrix.samples,
            self.target,
            self.versus,
            label=label_column,
            group=self.group,
            batch=self.batch,
            covariates=self.covariates,
        )


@dataclass(frozen=True)
class Labelled:
    """One study, or several merged. ``matrices`` are as they were read.

    ``tested`` has the failed libraries too, which ``failures`` name.
    """

    cohort: Cohort
    design: Design
    tested: Design
    failures: tuple[Finding, ...]
    matrices: dict[str, Matrix]


def read_matrices(
    source: MatrixSource, sheets: Sheets | None, options: MatrixOptions, who: WhoIsWho
) -> dict[str, Matrix]:
    """Any source becomes a matrix and a sheet, so that every option applies."""
    tables = [
        _as_matrix(one) if isinstance(one, Cohort) else one for one in _listed(source)
    ]
    return load_matrices(tables, sheets, options, who.columns)


def _listed(source: Any) -> list[Any]:
    is_one = isinstance(source, str | pd.DataFrame) or not isinstance(source, Iterable)
    return [source] if is_one else list(source)


def read_labelled(
    source: MatrixSource, sheets: Sheets | None, options: MatrixOptions, who: WhoIsWho
) -> Labelled:
    """Read one study, or merge several, and say who is who."""
    sources = _listed(source)
    given = [one for one in sources if isinstance(one, Cohort)]
    if given and not split_names(who.target):
        who = replace(who, target=sorted({cohort.classes[0] for cohort in given}))
    matrices = read_matrices(sources, sheets, options, who)
    tested = {}
    designs = {}
    cohorts = {}
    failures: tuple[Finding, ...] = ()
    for name, matrix in matrices.items():
        tested[name] = who.design(matrix, options.label_column)
        designs[name], failed = without_failed(
            matrix.values, matrix.scale, tested[name]
        )
        cohorts[name] = Cohort.from_design(matrix.values, matrix.scale, designs[name])
        failures += failed
    if len(cohorts) > 1:
        everyone = Design.merged(tested)
        design = Design.merged(designs)
        return Labelled(merge_cohorts(cohorts), design, everyone, failures, matrices)
    (name,) = matrices
    cohort = cohorts[name]
    if given:
        cohort = replace(cohort, share_of_every_batch=given[0].share_of_every_batch)
    return Labelled(cohort, designs[name], tested[name], failures, matrices)


def _as_matrix(cohort: Cohort) -> Matrix:
    """Its labels, batches and people become the columns that are used unasked."""
    design = cohort.design
    own = {"diagnosis": design.labels, "batch": design.batch, "person": design.person}
    known = {name: values for name, values in own.items() if values is not None}
    others = design.sheet.drop(columns=[*known, "label"], errors="ignore")
    sheet = pd.DataFrame(known).join(others).apply(as_text)
    index = pd.Index(cohort.values.index.astype(str), dtype=object, name="sample")
    values = cohort.values.set_axis(index).rename(columns=str)
    return Matrix(values, sheet.set_axis(index), cohort.scale)
