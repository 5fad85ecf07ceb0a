"""What the wide and the tall elimination share: their state, and Newton's method."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...stats.ties import TOLERANCE
from .common import add, compiled, dot, inlined, largest_size

STALE = -1  # in place of a feature: the inverse Hessian must be computed anew
CONVERGED = TOLERANCE  # a shorter step settles even a tie
TIED = 10 * CONVERGED  # weights closer than this are equal
NEARLY_CONVERGED = 1e-3  # from here on, a step's length bounds the error that is left
SAFETY = 5  # the smallest weight is trusted if it leads by this many such errors
SAFE_MOVE = 1.5  # a Newton step that moves no log-odds further always descends
SLOWEST_SHRINKING = 0.5  # of a step against the last, while the Hessian still serves
MOST_STEPS = 9  # a fit that takes more has paid for a new inverse...
FEW_FEATURES = 30  # ...unless so few features are left that steps cost nothing
LEAST_CURVATURE = 1e-10  # keeps a sample that is fitted perfectly invertible


class Path(NamedTuple):
    """An elimination under way. Samples are the training ones, then the held-out."""

    data: np.ndarray  # a row per feature, and a column per sample
    y: np.ndarray  # the training labels
    margin: np.ndarray  # each sample's log-odds in the current fit
    order: np.ndarray  # each row's first position; dropped features move to the end
    scores: np.ndarray  # the held-out log-odds, a row per size


class Model(NamedTuple):
    """A logistic model whose log-odds are ``theta @ basis``."""

    theta: np.ndarray  # the intercept, then the other unknowns
    basis: np.ndarray  # a row per unknown, and a column per sample
    inverse: np.ndarray  # turns a gradient into a Newton step


class Step(NamedTuple):
    """What one Newton step would add to the unknowns and to the log-odds."""

    theta: np.ndarray
    margin: np.ndarray


def curvatures(path: Path) -> np.ndarray:
    """The second derivative of each training sample's loss."""
    margin = path.margin[: len(path.y)]
    return np.maximum(expit(margin) * expit(-margin), LEAST_CURVATURE)


@compiled
def newton_step(model: Model, gradient: np.ndarray) -> Step:
    """The step for the first ``len(gradient)`` unknowns."""
    inverse = model.inverse
    basis = model.basis
    theta = np.empty(len(gradient))
    margin = np.zeros(basis.shape[1])
    for j in range(len(gradient)):
        theta[j] = -dot(inverse[j], gradient, len(gradient))
        add(margin, theta[j], basis[j], len(margin))
    return Step(theta, margin)


@compiled
def advance(
    path: Path, model: Model, step: Step, length: float, previous: float, fresh: bool
) -> bool:
    """Take as much of a step as is safe. False if the inverse Hessian is stale.

    ``length`` and ``previous`` measure this step and the last in the weights. A
    ``fresh`` inverse is exact, so its step is always taken.
    """
    move = largest_size(step.margin, len(path.y))
    is_poor = move > SAFE_MOVE or length > SLOWEST_SHRINKING * previous
    if is_poor and length > CONVERGED and not fresh:
        return False
    share = min(1.0, SAFE_MOVE / move)
    add(model.theta, share, step.theta, len(step.theta))
    add(path.margin, share, step.margin, len(step.margin))
    return share == 1


@inlined
def is_settled(length: float, lead: float) -> bool:
    """Whether, after a step of ``length``, the smallest weight's ``lead`` is real."""
    return length < max(lead / SAFETY, CONVERGED)


@inlined
def is_weaker(weight: float, rival: float, is_later: bool) -> bool:
    """Whether a feature goes before its rival. Of equals, the later column does."""
    return weight < rival - TIED or (is_later and weight <= rival + TIED)


@compiled
def record(path: Path, weakest: int, last: int) -> None:
    """Note the held-out scores of this size, and the feature that leaves."""
    scores = path.scores[last]
    held_out = path.margin[len(path.y) :]
    for i in range(len(scores)):
        scores[i] = held_out[i]
    leaving = path.order[weakest]
    path.order[weakest] = path.order[last]
    path.order[last] = leaving


@compiled
def downdate(inverse: np.ndarray, direction: np.ndarray, pivot: float) -> None:
    """Subtract ``outer(direction, direction) / pivot`` from the inverse."""
    for j in range(len(direction)):
        add(inverse[j], -direction[j] / pivot, direction, len(direction))
