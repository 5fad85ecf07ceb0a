"""Which assays' levels depend on a grouping, such as the plate, within the classes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..core import Design
from .effects import false_discovery_rates
from .levels import Levels
from .linear import least_squares
from .people import People
from .terms import between_people, columns_of, within_people

SHIFT_FDR = 0.05  # a false alarm costs the model only a few degrees of freedom


def shifted_assays(
    levels: Levels, design: Design, held: Sequence[pd.Series], groups: pd.Series
) -> list[str]:
    """By an F test of ``groups``, beside the class and the variables ``held`` equal.

    As for the fold changes, people who are in both classes are set against themselves.
    """
    people = People.of(design)
    values = people.means(levels.of(design.samples).values.to_numpy(float))
    models = [
        people.means(columns_of(variables, design.samples))
        for variables in (held, [*held, groups])
    ]
    p_values = []
    if len(people.pairs):
        differences = values[people.pairs[:, 0]] - values[people.pairs[:, 1]]
        terms = [within_people(columns, people.pairs) for columns in models]
        p_values.append(_f_test(differences, *terms))
    if len(people.unpaired):
        rows = people.unpaired
        terms = [between_people(columns[rows], people.y[rows]) for columns in models]
        p_values.append(_f_test(values[rows], *terms))
    rates = false_discovery_rates(np.concatenate(p_values))
    is_shifted = (rates.reshape(len(p_values), -1) < SHIFT_FDR).any(axis=0)
    return list(levels.values.columns[is_shifted])


def _f_test(values: np.ndarray, fewer: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Whether the further terms fit each column better; NaN if that cannot be told."""
    small = least_squares(values, fewer)
    large = least_squares(values, more)
    spent = np.where(small.df > large.df, small.df - large.df, np.nan)
    gained = (small.variance * small.df - large.variance * large.df).clip(0)
    noise = np.where(large.variance > 0, large.variance, np.nan)
    return fdtrc(spent, large.df, gained / spent / noise)
