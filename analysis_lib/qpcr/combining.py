"""Adding clinical covariates to a score, by logistic regression."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.covariate import Covariate, Encoded, describe, encode
from ..errors import require
from ..stats.accuracy import person_shares
from ..stats.logistic import fit_logistic
from .fitting import (
    FOLDS,
    TINY,
    Fit,
    count_people,
    describe_classes,
    fold_members,
    held_out_scores,
)
from .tempering import Tempering

# A normal prior of 2.5 log-odds for each SD of a term: it keeps the fit finite where a
# term splits the classes, and barely moves any other.
RIDGE = 1 / 2.5**2
# Log-odds for each SD. The sum is in the units of the assays' score, so that score
# keeps this sliver of weight even where it has earned none.
LEAST_SCORE_WEIGHT = 0.01
FEWEST_COMPLETE = 3  # people a class: one to hold out, and two for a variance


def combine(fit: Fit, sheet: pd.DataFrame) -> Fit:
    """The same score plus the sheet's columns, each with the weight it deserves.

    The score enters as it was held out: its own subjects would flatter it. People with
    a missing value help to weigh the rest, but only the others describe the classes.
    """
    table = sheet.loc[fit.samples]
    terms = describe(table)
    known = encode(terms, table)
    direction = fit.classifier.classes.direction
    shares = person_shares(fit.y, fit.person)
    complete = known.complete
    y = fit.y[complete]
    person = fit.person[complete]
    people = count_people(y, person)
    require(
        min(people) >= FEWEST_COMPLETE, "Too few subjects have all of the covariates."
    )
    least = LEAST_SCORE_WEIGHT / max(fit.held_out.std(), TINY)

    def weigh(rows: np.ndarray) -> np.ndarray:
        rising = direction * fit.held_out[rows]
        fitted = _log_odds_weights(
            terms, known[rows], fit.y[rows], shares[rows], rising
        )
        return direction * fitted[:-1] / max(fitted[-1], least)

    def refit(out: np.ndarray) -> np.ndarray:
        rows = ~np.isin(fit.person, person[out])
        return (fit.held_out + known.values @ weigh(rows))[complete]

    weights = weigh(np.ones(len(fit.y), bool))
    score = (fit.held_out + known.values @ weights)[complete]
    left_out = fold_members(y, FOLDS, person)
    refitted = np.array([refit(out) for out in left_out])
    held_out = held_out_scores(refitted, score, y, left_out)
    classes, _ = describe_classes(score, held_out, y, people)
    weighted = zip(terms, weights.tolist(), strict=True)
    classifier = replace(
        fit.classifier,
        covariates=tuple(replace(term, weight=weight) for term, weight in weighted),
        classes=classes,
        tempering=Tempering.of(classes),
    )
    return Fit(classifier, fit.samples[complete], y, person, held_out)


def clinical_scores(
    table: pd.DataFrame, y: np.ndarray, person: np.ndarray, new: pd.DataFrame
) -> np.ndarray:
    """New samples' scores by the covariates alone, as weighed in a table's samples.

    They are log-odds from the midpoint of the classes, and NaN without every value.
    """
    terms = describe(table)
    known = encode(terms, table)
    weights = _log_odds_weights(terms, known, y, person_shares(y, person))
    own = known.values @ weights
    midpoint = (own[y & known.complete].mean() + own[~y & known.complete].mean()) / 2
    asked = encode(terms, new)
    return np.where(asked.complete, asked.values @ weights - midpoint, np.nan)


def free_terms(terms: tuple[Covariate, ...]) -> np.ndarray:
    """All but each column's first category, against which the others are weighed."""
    is_first = ~pd.Index([term.column for term in terms]).duplicated()
    return ~(is_first & [term.category is not None for term in terms])


def _log_odds_weights(
    terms: tuple[Covariate, ...],
    known: Encoded,
    y: np.ndarray,
    shares: np.ndarray,
    score: np.ndarray | None = None,
) -> np.ndarray:
    """A weight for each term, then one for the score if there is one.

    Being missing has weights too, which are dropped: who was measured often follows
    the class, and must neither bend the others nor reach a call.
    """
    values = known.values * free_terms(terms)
    if score is not None:
        values = np.column_stack([values, score])
    columns = np.column_stack([values, known.missing])
    sd = columns.std(axis=0)
    sd[sd < TINY] = np.inf
    standard = (columns - columns.mean(axis=0)) / sd
    fitted = fit_logistic(y, standard, weight=shares, ridge=RIDGE)
    return (fitted.coefficients[1:] / sd)[: values.shape[1]]
