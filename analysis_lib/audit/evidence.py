"""How much a result rests on: the people in it, and those who were lost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri, gammaln

from ..core import Design
from ..core.finding import Finding, FindingKind, Severity, worded
from ..stats.roc import Z95, auc_interval
from .adjustment import class_counts, weights
from .checks import Check

TOO_LITTLE = "Too few subjects"
LOSSES = "Failed or lost samples"
# With five people a class, even a perfect ranking fits a true AUC of 0.7.
FEWEST_PEOPLE = 6
UNEVEN_LOSS = 0.05  # the p-value below which losses follow the class
HEAVY_LOSS = 0.25  # of all samples

TOO_FEW = FindingKind(
    "too_few_subjects",
    Severity.STOP,
    "Too few subjects to trust this result: {people[0]} {names[0]} and {people[1]} "
    "{names[1]}, where each class needs {needed}.",
)
_LOST = (
    "{lost[0]} of {tested[0]} {names[0]} and {lost[1]} of {tested[1]} {names[1]} "
    "samples failed or could not be scored"
)
LOSSES_EXPLAIN = FindingKind(
    "losses_follow_class",
    Severity.STOP,
    f"Losses follow the class: {_LOST}, and the result could rest on which were lost. "
    "Measure them again.",
)
GAPS_EXPLAIN = FindingKind(
    "losses_follow_class",
    Severity.STOP,
    f"Losses follow the class: {_LOST}, and the result could rest on which were lost. "
    "The sheet lacks {lacking} for some or all of them: fill that in, or use a test "
    "without {lacking}. Measure any others again.",
)
LOSSES_NOTED = FindingKind(
    "many_losses",
    Severity.WARNING,
    f"{_LOST}. The figures describe only the others, and may flatter the test.",
)


@dataclass(frozen=True)
class Ranking:
    """An AUC, and the people of each class whose evidence it is worth."""

    auc: float
    people: tuple[float, float]

    def interval(self, z_needed: float = Z95) -> tuple[float, float]:
        """The 95 % interval, with its lower end ``z_needed`` errors away."""
        worth = (Z95 / z_needed) ** 2
        low, _ = auc_interval(self.auc, *(max(n * worth, 1) for n in self.people))
        _, high = auc_interval(self.auc, *(max(n, 1) for n in self.people))
        return low, high


def rank_people(score: np.ndarray, design: Design) -> Ranking:
    """The AUC within batches, in which each person counts once.

    Batches are weighted as in van Elteren's test. At least one must hold both classes.
    """
    batch = pd.Series(0, design.samples) if design.batch is None else design.batch
    code = pd.factorize(batch.to_numpy())[0]
    wins = _wins(score, code, design.y, weights(design))
    counts = class_counts(batch, design)
    per_pair = 1 / (counts.sum(axis=1) + 1)
    information = counts.prod(axis=1) @ per_pair
    target, versus = counts.sum(axis=0)
    kept = information * (target + versus + 1) / (target * versus)
    area = float(np.clip(wins @ per_pair / information, 0, 1).round(12))
    return Ranking(area, (target * kept, versus * kept))


def _wins(
    score: np.ndarray, batch: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """In each batch, the weight of the pairs that the target wins. A tie is half."""
    _, place = np.unique(score, return_inverse=True)
    steps, step = np.unique(batch * len(score) + place, return_inverse=True)
    batch_of_step = steps // len(score)
    target = np.bincount(step, weight * y)
    versus = np.bincount(step, weight * ~y)
    totals = np.bincount(batch_of_step, versus)
    in_earlier_batches = (totals.cumsum() - totals)[batch_of_step]
    below = versus.cumsum() - in_earlier_batches - versus / 2
    return np.bincount(batch_of_step, target * below)


def z_after_learning(directions: int, level: float = 0.025) -> float:
    """How many standard errors above 0.5 chance takes a cross-validated AUC.

    Each subject helps to fit the scores of the others, so held-out scores are not
    independent. Without a signal, the squared class difference over the ``directions``
    in which the weights are free is Q ~ χ². The fitted score then shows √Q errors, of
    which cross-validation removes (directions - 1) / √Q, by Stein's lemma. At the
    2.5 % level that leaves 2.24 for one direction, and never more than 2.77.
    """
    squared = float(chdtri(directions, level))
    return (squared - (directions - 1)) / squared**0.5


def check_size(design: Design, needed: int = FEWEST_PEOPLE) -> Check:
    """Whether each class has enough people."""
    facts = {"people": design.people, "names": design.classes.spoken, "needed": needed}
    if min(design.people) < needed:
        return Check.of(TOO_LITTLE, "", [TOO_FEW(**facts)])
    detail = (
        "There are {people[0]:,} {names[0]} and {people[1]:,} {names[1]} subjects, and "
        "each class needs {needed}."
    )
    return Check.of(TOO_LITTLE, worded(detail, **facts))


def check_losses(
    tested: Design,
    used: pd.Index,
    auc_low: float | None,
    findings: tuple[Finding, ...] = (),
    lacking: Sequence[str] = (),
) -> Check:
    """Whether the result could rest on which of the ``tested`` samples were lost.

    Where one class lost more, the interval must stay above 0.5 even if each of its
    extra losses would have been ranked wrongly. ``lacking`` names the covariates for
    want of which samples were lost.
    """
    gone = ~tested.samples.isin(used)
    if not gone.any():
        return Check.of(LOSSES, "No sample failed or was lost.", findings)
    sizes = np.array([tested.y.sum(), (~tested.y).sum()])
    lost = np.array([gone[tested.y].sum(), gone[~tested.y].sum()])
    facts = {
        "lost": lost.tolist(),
        "tested": sizes.tolist(),
        "names": tested.classes.spoken,
    }
    kept = 1 - lost / sizes
    uneven = _fisher(lost, sizes) < UNEVEN_LOSS
    if uneven and auc_low is not None and auc_low * kept.min() <= 0.5 * kept.max():
        stop = LOSSES_EXPLAIN(**facts)
        if lacking:
            stop = GAPS_EXPLAIN(**facts, lacking=list(lacking))
        return Check.of(LOSSES, "", [stop, *findings])
    if uneven or gone.mean() > HEAVY_LOSS:
        findings = (LOSSES_NOTED(**facts), *findings)
    reason = (
        "unevenly, but no result rests on that" if uneven else "about evenly by class"
    )
    return Check.of(LOSSES, f"{worded(_LOST, **facts)}: {reason}.", findings)


def _fisher(lost: np.ndarray, sizes: np.ndarray) -> float:
    """Fisher's exact two-sided p-value. scipy.stats has it, but is slow to import."""
    total = lost.sum()
    first = np.arange(max(0, total - sizes[1]), min(total, sizes[0]) + 1)
    cells = [first, sizes[0] - first, total - first, sizes[1] - total + first]
    logs = -gammaln(np.array(cells) + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    observed = chances[lost[0] - first[0]]
    return float(chances[chances <= observed * (1 + 1e-7)].sum() / chances.sum())
