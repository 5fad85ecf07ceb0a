"""The terms of the model: a constant, what is held equal, and last the class."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core import Design
from ..core.covariate import as_numbers, check_covariates, stated
from ..core.text import first_spelling
from .linear import NEGLIGIBLE, least_squares
from .people import People


def held_equal(design: Design) -> list[pd.Series]:
    """The design's batches and covariates: groups as text, and amounts as numbers."""
    check_covariates(design.covariates)
    variables = [_read(stated(design.covariates, name)) for name in design.covariates]
    if design.batch is not None and design.batch.nunique() > 1:
        variables.insert(0, design.batch.astype(str).astype(object))
    return variables


def _read(text: pd.Series) -> pd.Series:
    numbers = pd.Series(as_numbers(text), text.index, name=text.name)
    if numbers[text != ""].notna().all():
        return numbers
    return pd.Series(first_spelling(text), text.index, object, text.name).mask(
        text == ""
    )


def _as_columns(values: pd.Series) -> np.ndarray:
    """Amounts as one column, and groups as one each."""
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float)[:, None]
    codes, groups = pd.factorize(values.to_numpy())
    return np.where(codes[:, None] < 0, np.nan, codes[:, None] == range(len(groups)))


def columns_of(variables: Sequence[pd.Series], samples: pd.Index) -> np.ndarray:
    """The variables as numbers on like scales. A gap gets the mean."""
    parts = [_as_columns(values.loc[samples]) for values in variables]
    table = pd.DataFrame(np.hstack([np.empty((len(samples), 0)), *parts]))
    return ((table - table.mean()) / table.std()).fillna(0).to_numpy()


def between_people(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The terms for comparing rows of the two classes."""
    others = _independent(columns - columns.mean(axis=0))
    return np.column_stack([np.ones(len(y)), others, y])


def within_people(columns: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The terms for the differences within pairs, whose constant is the class."""
    others = _independent(columns[pairs[:, 0]] - columns[pairs[:, 1]])
    return np.column_stack([others, np.ones(len(pairs))])


def can_hold_equal(variables: Sequence[pd.Series], design: Design) -> bool:
    """Whether the class can still be told from the variables, with an error."""
    people = People.of(design)
    columns = people.means(columns_of(variables, design.samples))
    models = []
    if len(people.pairs):
        models.append(within_people(columns, people.pairs))
    if len(people.unpaired):
        rows = people.unpaired
        models.append(between_people(columns[rows], people.y[rows]))
    fits = [least_squares(np.zeros((len(terms), 1)), terms) for terms in models]
    return any(fit.df[0] > 0 and not np.isnan(fit.estimate[0]) for fit in fits)


def _independent(columns: np.ndarray) -> np.ndarray:
    """As few columns as say the same, each with a mean square of 1."""
    if not columns.size:
        return columns
    basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, sizes**2 > NEGLIGIBLE * len(columns)] * np.sqrt(len(columns))
