"""What a caller gave to a job that reads matrices: its tables, and who is who."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..core.design import Grouping
from ..core.sheet import as_text
from ..core.text import Names, split_names
from ..io import Matrix

if TYPE_CHECKING:
    from ..discovery import Cohort


@dataclass(frozen=True)
class Asked:
    """What a caller said of the design."""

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


def listed(source: Any) -> list[Any]:
    is_one = isinstance(source, str | pd.DataFrame) or not isinstance(source, Iterable)
    return [source] if is_one else list(source)


def tables_in(source: Any) -> list[Any]:
    """Files and tables as they are, and cohorts as matrices."""
    return [_as_matrix(one) if _is_cohort(one) else one for one in listed(source)]


def _is_cohort(source: object) -> bool:
    """Importing the class, to ask it, would load scikit-learn."""
    return hasattr(type(source), "from_design")


def _as_matrix(cohort: "Cohort") -> Matrix:
    """Its labels, batches and people become the columns that are used unasked."""
    design = cohort.design
    own = {"diagnosis": design.labels, "batch": design.batch, "person": design.person}
    known = {name: values for name, values in own.items() if values is not None}
    others = design.sheet.drop(columns=[*known, "label"], errors="ignore")
    sheet = pd.DataFrame(known).join(others).apply(as_text)
    index = pd.Index(cohort.values.index.astype(str), dtype=object, name="sample")
    values = cohort.values.set_axis(index).rename(columns=str)
    return Matrix(values, sheet.set_axis(index), cohort.scale)
