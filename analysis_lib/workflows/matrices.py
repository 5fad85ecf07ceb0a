"""Matrices and their design: the first step of discover and validate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..audit.libraries import without_failed
from ..core import Design, Finding
from ..core.design import Grouping, find_labels
from ..core.files import File
from ..core.text import Names, split_names, typed_names
from ..discovery import Cohort, merge_cohorts
from ..expression.samples import Samples, describe_samples
from ..io import Matrix, load_matrices
from ..options.chain import ExclusionOptions
from ..options.matrices import MatrixOptions
from .comparison_reading import AS_ASKED
from .exclusions import LeftOut, left_out
from .given import Asked, listed, tables_in
from .plate_reading import SheetSource

OneMatrix: TypeAlias = File | pd.DataFrame | Matrix | Cohort
MatrixSource: TypeAlias = OneMatrix | Iterable[OneMatrix]
Sheets: TypeAlias = SheetSource | Iterable[SheetSource]
FAILED = "the measurement failed"


@dataclass(frozen=True)
class WhoIsWho(Asked):
    """What a caller said of the design. A cohort's own answers fill the gaps."""

    exclude_samples: Names | None = None

    def unwanted(self, matrices: Iterable[Matrix]) -> LeftOut:
        samples = [name for matrix in matrices for name in matrix.values.index]
        options = ExclusionOptions(
            exclude_samples=typed_names(self.exclude_samples, samples)
        )
        return left_out(options, dict.fromkeys(samples), ())

    def design(
        self, matrix: Matrix, label_column: str | None, unwanted: LeftOut
    ) -> Design:
        sheet = matrix.samples
        is_wanted = ~sheet.index.isin(unwanted.samples)
        return Design.from_sheet(
            sheet[is_wanted],
            self.target,
            self.versus,
            label=label_column,
            group=_of_some(self.group, is_wanted),
            batch=_of_some(self.batch, is_wanted),
            covariates=self.covariates,
        )


def _of_some(grouping: Grouping | None, is_wanted: np.ndarray) -> Grouping | None:
    """Values that are matched by position lose those of the samples left out."""
    if is_wanted.all() or isinstance(grouping, str | dict):
        return grouping
    is_named = isinstance(grouping, pd.Series) and not isinstance(
        grouping.index, pd.RangeIndex
    )
    if is_named or not isinstance(grouping, Iterable):
        return grouping
    values = list(grouping)
    return (
        list(compress(values, is_wanted)) if len(values) == len(is_wanted) else values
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
    unwanted: LeftOut
    labels: pd.Series

    @cached_property
    def as_read(self) -> pd.DataFrame:
        """Every sample's values. Studies on different scales have the merged ones."""
        if len({matrix.scale for matrix in self.matrices.values()}) > 1:
            return self.cohort.values
        return _by_study({name: one.values for name, one in self.matrices.items()})

    def quality(self, design: Design) -> Samples:
        """The figures of every sample, and why any was not used."""
        names = {
            name: one.values.index.to_series() for name, one in self.matrices.items()
        }
        own = _by_study(names)
        reasons = dict.fromkeys(own.index[own.isin(self.unwanted.samples)], AS_ASKED)
        reasons |= dict.fromkeys(self.tested.samples.difference(design.samples), FAILED)
        values = self.as_read.reindex(own.index)
        scales = {matrix.scale for matrix in self.matrices.values()}
        scale = scales.pop() if len(scales) == 1 else self.cohort.scale
        return describe_samples(values, scale, design, reasons, self.labels)


def _by_study(parts: Mapping[str, Any]) -> Any:
    """One table, with the samples of several studies named as their design has them."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    named = [part.add_prefix(f"{name}: ", axis=0) for name, part in parts.items()]
    return pd.concat(named, join="inner")


def read_matrices(
    source: MatrixSource, sheets: Sheets | None, options: MatrixOptions, who: WhoIsWho
) -> dict[str, Matrix]:
    """Any source becomes a matrix and a sheet, so that every option applies."""
    return load_matrices(tables_in(source), sheets, options, who.columns)


def read_labelled(
    source: MatrixSource, sheets: Sheets | None, options: MatrixOptions, who: WhoIsWho
) -> Labelled:
    """Read one study, or merge several, and say who is who."""
    sources = listed(source)
    given = [one for one in sources if isinstance(one, Cohort)]
    if given and not split_names(who.target):
        who = replace(who, target=sorted({cohort.classes[0] for cohort in given}))
    matrices = read_matrices(sources, sheets, options, who)
    unwanted = who.unwanted(matrices.values())
    labels = {
        name: find_labels(matrix.samples, who.target, options.label_column)
        for name, matrix in matrices.items()
    }
    as_read = (matrices, unwanted, _by_study(labels))
    tested = {}
    designs = {}
    cohorts = {}
    failures: tuple[Finding, ...] = ()
    for name, matrix in matrices.items():
        tested[name] = who.design(matrix, options.label_column, unwanted)
        designs[name], failed = without_failed(
            matrix.values, matrix.scale, tested[name]
        )
        cohorts[name] = Cohort.from_design(matrix.values, matrix.scale, designs[name])
        failures += failed
    if len(cohorts) > 1:
        everyone = Design.merged(tested)
        design = Design.merged(designs)
        return Labelled(merge_cohorts(cohorts), design, everyone, failures, *as_read)
    (name,) = matrices
    cohort = cohorts[name]
    if given:
        cohort = replace(cohort, share_of_every_batch=given[0].share_of_every_batch)
    return Labelled(cohort, designs[name], tested[name], failures, *as_read)
