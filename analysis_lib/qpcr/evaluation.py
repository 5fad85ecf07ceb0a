"""How well a classifier does in subjects that it was not fitted to."""

import numpy as np
import pandas as pd

from ..core import Rule
from ..errors import require
from .fitting import FOLDS, deal, fit_classifier
from .limits import Limits
from .measurements import Measurements

FEWEST = 3  # people a class: one to hold out, and two for a variance


def cross_validate(
    data: Measurements,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    start: np.ndarray | None = None,
    prior: float | Rule = 0.5,
    *,
    person: np.ndarray | None = None,
    limits: Limits | None = None,
) -> pd.DataFrame:
    """Each sample's decision by a classifier fitted to the other nine tenths.

    The weights, the direction, the references, the ranges and the odds are all fitted
    again in each fold.

    Parameters
    ----------
    data, y, weights, start, person, limits
        As for :func:`fit_classifier`.
    prior
        The rule, or the prevalence of the usual rule.

    Examples
    --------
    >>> from analysis_lib import simulate, stats
    >>> subjects = simulate.qpcr_subjects(20)
    >>> data = Measurements.exact(subjects.drop(columns="label"))
    >>> held_out = cross_validate(data, (subjects.label == "case").to_numpy())
    >>> stats.auc(held_out.target, held_out["rank"]) > 0.9
    True
    """
    person = np.arange(len(y)) if person is None else person
    people = (len(pd.unique(person[y])), len(pd.unique(person[~y])))
    require(
        min(people) >= FEWEST, f"Too few subjects: each class needs at least {FEWEST}."
    )
    fold = deal(y, FOLDS, person)
    parts = []
    for number in range(fold.max() + 1):
        out = fold == number
        classifier = fit_classifier(
            data[~out], y[~out], weights, start, person=person[~out], limits=limits
        )
        parts.append(classifier.decide(data[out], prior).set_axis(np.flatnonzero(out)))
    decided = pd.concat(parts).sort_index()
    decided = decided[["rank", "log_odds", "is_target", "problem"]]
    decided.insert(0, "target", y)
    return decided.set_axis(pd.Index(data.samples, dtype=object))
