"""Fitting the classifier to one training set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core import Assay, Role
from ..core.blood import is_red_cell
from ..errors import require
from ..stats import class_moments, zero_sum_weights
from .bayes import Bayes
from .classifier import Classifier, failed_reactions
from .limits import Limits
from .measurements import Measurements
from .noise import KNEE
from .ranges import Profile, training_ranges
from .tempering import Tempering

FOLDS = 10
MOST_FOR_LEAVE_ONE_OUT = 60  # above this many people, a tenth is left out at a time
PANEL_RIDGE = 10  # a panel's weights count for about this many subjects
MARKER_T = 2.5  # the t statistic above which an assay differs between the classes
# With many subjects the least shift is significant, so a marker must also move this
# share of the way that the best one does.
MARKER_SHARE = 1 / 3
# Chance differences between the variances would rule the tails, so they count only
# beyond this many standard errors.
VARIANCE_ERRORS = 2
TINY = 1e-9  # an SD below this is none
LEAST_GAP = 1e-6  # keeps the classes on the sides that the full fit gave them


class Position(NamedTuple):
    """The midpoint of a score's class means, and its SD within classes."""

    midpoint: float
    sd: float


@dataclass(frozen=True)
class Fit:
    """A classifier, and its subjects' scores by weights that were learned without them.

    Those lie as new people's will, so cut-offs and covariates are fitted to them.
    """

    classifier: Classifier
    samples: np.ndarray
    y: np.ndarray
    person: np.ndarray
    held_out: np.ndarray


def fit_classifier(
    data: Measurements,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    start: np.ndarray | None = None,
    *,
    person: np.ndarray | None = None,
    limits: Limits | None = None,
) -> Classifier:
    """Fit a classifier. Subjects with a failed reaction are left out.

    Learned weights flatter their own subjects, so the classes are then described by
    held-out scores.

    Parameters
    ----------
    data
        Samples without a problem.
    y
        True for those of the target class.
    weights
        Each assay's weight. By default they are learned.
    start
        Weights that the learned ones are drawn towards, such as a panel's.
    person
        Each sample's person, if some have several. The odds count people.
    limits
        What sends a sample to retest; by default, the usual limits.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> subjects = simulate.qpcr_subjects(20)
    >>> data = Measurements.exact(subjects.drop(columns="label"))
    >>> classifier = fit_classifier(data, (subjects.label == "case").to_numpy())
    >>> [str(assay.role) for assay in classifier.assays]
    ['marker', 'reference', 'reference']
    """
    return fit_score(data, y, weights, start, person=person, limits=limits).classifier


def fit_score(
    data: Measurements,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    start: np.ndarray | None = None,
    *,
    person: np.ndarray | None = None,
    limits: Limits | None = None,
) -> Fit:
    """As :func:`fit_classifier`, with the held-out scores."""
    assays = _describe_assays(data, y)
    sound = ~failed_reactions(data, assays).any(axis=1)
    cq = data.cq[sound]
    y = y[sound]
    person = np.arange(len(y)) if person is None else person[sound]
    people = count_people(y, person)
    require(
        min(people) >= 2,
        "Too few subjects: a class has fewer than 2 in which no reaction failed.",
    )
    learned = weights is None
    weights = learn_weights(cq, y, start) if weights is None else weights
    score = cq @ weights
    require(
        _position(score, y).sd > TINY,
        "The score is the same for every subject of a class. Are these real "
        "measurements?",
    )
    # Two weights that sum to zero leave nothing to learn but their direction.
    held_out = score
    if learned and len(weights) > 2:
        everyone = len(pd.unique(person))
        folds = everyone if everyone <= MOST_FOR_LEAVE_ONE_OUT else FOLDS
        held_out = held_out_scores(
            lambda kept: cq @ learn_weights(cq[kept], y[kept], start),
            score,
            y,
            deal(y, folds, person),
        )
    classes, usual = describe_classes(score, held_out, y, people)
    weighted = zip(assays, weights.tolist(), strict=True)
    classifier = Classifier(
        tuple(replace(assay, weight=weight) for assay, weight in weighted),
        classes,
        usual,
        noise=float(np.mean(data.variance[sound] @ weights**2)),
        tempering=Tempering.of(classes),
        profile=Profile.fit(cq, len(pd.unique(person))),
        limits=limits or Limits(),
    )
    return Fit(classifier, data.samples[sound], y, person, held_out)


def count_people(y: np.ndarray, person: np.ndarray) -> tuple[int, int]:
    return len(pd.unique(person[y])), len(pd.unique(person[~y]))


def learn_weights(
    cq: np.ndarray, y: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray:
    """Zero-sum discriminant weights, whose positive ones add up to 1.

    A ridge that fades as subjects accrue draws them towards 0 or, more firmly,
    towards ``start``.
    """
    subjects, assays = cq.shape
    centring = np.eye(assays) - 1 / assays
    difference, residuals = class_moments(cq @ centring, y)
    covariance = residuals.T @ residuals / max(subjects - 2, 1)
    mean_variance = np.trace(covariance) / assays + TINY
    ridge = mean_variance * (assays / 2 if start is None else PANEL_RIDGE) / subjects
    if start is not None:
        support = max(start @ difference, 0) / (start @ covariance @ start + TINY)
        difference = difference + ridge * support * start
    weights = zero_sum_weights(covariance + ridge * np.eye(assays), difference)
    return weights / max(weights[weights > 0].sum(), TINY)


def deal(y: np.ndarray, folds: int, person: np.ndarray | None = None) -> np.ndarray:
    """A fold for each sample, with a person's samples together.

    People are dealt in turn within each class, whichever class is the target.
    """
    number = np.arange(len(y)) if person is None else pd.factorize(person)[0]
    first_sample = np.unique(number, return_index=True)[1]
    in_other_class = y[first_sample] != y[0]
    fold = np.empty(len(first_sample), int)
    fold[np.argsort(in_other_class, kind="stable")] = np.arange(len(fold)) % folds
    return fold[number]


def _describe_assays(data: Measurements, y: np.ndarray) -> tuple[Assay, ...]:
    """Each assay's role and range. A reference is abundant, and does not differ."""
    difference, residuals = class_moments(data.cq, y)
    shift = np.abs(difference)
    t = shift / (residuals.std(axis=0) + TINY) * np.sqrt(len(y) * y.var())
    differs = (t > MARKER_T) & (shift > MARKER_SHARE * shift.max())
    is_best = np.isclose(t, t.max())
    abundant = np.median(data.cq, axis=0) < KNEE
    is_reference = abundant & ~differs & ~is_best
    ranges = training_ranges(data, y).tolist()
    limits = np.broadcast_to(data.detection_limit, len(data.assays)).tolist()
    return tuple(
        Assay(
            str(name),
            Role.REFERENCE if is_reference[column] else Role.MARKER,
            detection_limit=limits[column],
            training_range=tuple(ranges[column]),
            in_red_cells=is_red_cell(str(name)),
        )
        for column, name in enumerate(data.assays)
    )


def held_out_scores(
    refit: Callable[[np.ndarray], np.ndarray],
    score: np.ndarray,
    y: np.ndarray,
    fold: np.ndarray,
) -> np.ndarray:
    """Each subject's score by weights learned without it, in the units of ``score``.

    ``refit`` scores everyone by weights that it learns from the rows it is given.
    """
    full = _position(score, y)
    held_out = np.empty(len(y))
    for number in range(fold.max() + 1):
        out = fold == number
        refitted = refit(~out)
        own = _position(refitted[~out], y[~out])
        unit = full.sd / max(own.sd, TINY)
        held_out[out] = full.midpoint + (refitted[out] - own.midpoint) * unit
    return held_out


def describe_classes(
    score: np.ndarray, held_out: np.ndarray, y: np.ndarray, people: tuple[int, int]
) -> tuple[Bayes, Bayes]:
    """The distributions that give the odds, and those that a new score must fit."""
    sizes = np.array(people)
    own = np.array([held_out[y].var(ddof=1), held_out[~y].var(ddof=1)])
    variance = _partly_pooled(own, sizes - 1)
    direction = np.sign(score[y].mean() - score[~y].mean())
    held_out_gap = direction * (held_out[y].mean() - held_out[~y].mean())
    half = float(direction * max(held_out_gap, LEAST_GAP) / 2)
    midpoint = _position(score, y).midpoint
    means = (midpoint + half, midpoint - half)
    classes = Bayes(means, tuple(np.sqrt(variance).tolist()), people)
    predictive = np.sqrt(np.maximum(own, variance) * (1 + 1 / sizes))
    fitted_means = (float(score[y].mean()), float(score[~y].mean()))
    return classes, Bayes(fitted_means, tuple(predictive.tolist()), people)


def _partly_pooled(variances: np.ndarray, df: np.ndarray) -> np.ndarray:
    first, second = np.log(variances + TINY**2)
    errors_squared = (first - second) ** 2 / np.sum(2 / df)
    belief = 1 - VARIANCE_ERRORS**2 / max(errors_squared, VARIANCE_ERRORS**2)
    return belief * variances + (1 - belief) * np.average(variances, weights=df)


def _position(score: np.ndarray, y: np.ndarray) -> Position:
    target = score[y]
    versus = score[~y]
    squares = target.var() * len(target) + versus.var() * len(versus)
    sd = np.sqrt(squares / max(len(y) - 2, 1))
    return Position(float(target.mean() + versus.mean()) / 2, float(sd))
