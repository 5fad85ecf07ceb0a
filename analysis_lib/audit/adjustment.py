"""Does a variable follow the class, and does a score tell more than the variable?

Each person counts once in each class, however many samples they gave.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, logit, ndtr

from ..core import Design

FOLLOWS = 0.05  # the p-value below which a variable follows the class
# What must be left to compare, as Σ p (1 - p) over people, where p is the chance of
# the target class given the variables. This is five people against five.
LEAST_OVERLAP = 2.5
# An index of haemolysis or depth is itself measured with noise, so it accounts for
# only part of the artefact that it stands for. It is trusted to account for this much.
RELIABILITY = 0.6
_RIDGE = 0.05  # keeps the logistic fit finite where a variable splits the classes


@dataclass(frozen=True)
class Adjusted:
    """The class difference in a score that is left after adjusting, in its errors."""

    z: float
    overlap: float

    @property
    def is_comparable(self) -> bool:
        return self.overlap >= LEAST_OVERLAP


def units(design: Design) -> np.ndarray:
    """A number for each person in each class."""
    return pd.factorize(2 * design.person_number + design.y)[0]


def weights(design: Design) -> np.ndarray:
    """Each sample's share of its person."""
    unit = units(design)
    return 1 / np.bincount(unit)[unit]


def class_counts(groups: pd.Series, design: Design) -> np.ndarray:
    """The people of the target and the versus class, as a row for each group."""
    code = pd.factorize(groups.to_numpy())[0]
    weight = weights(design)
    sides = [np.bincount(code, weight * side) for side in (design.y, ~design.y)]
    return np.column_stack(sides)


def follows_class(values: pd.Series, design: Design) -> float:
    """The p-value of no link: by chi-square for groups, by ranks for amounts.

    Amounts are compared within the design's batches, as scores are.
    """
    if values.dtype == object:
        counts = class_counts(values, design)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        statistic = ((counts - expected) ** 2 / expected).sum()
        return float(chdtrc(len(counts) - 1, statistic)) if len(counts) > 1 else 1.0
    table = _per_person(design, values.to_numpy(float)).dropna()
    batch = _strata([] if design.batch is None else [design.batch], design)[table.index]
    within = pd.DataFrame(_centred(np.c_[table[0].rank(), table.y], batch))
    freedom = len(table) - len(np.unique(batch))
    z = _correlation(within[0], within[1]) * np.sqrt(freedom)
    return float(2 * ndtr(-abs(z)))


def moves_score(values: pd.Series, score: np.ndarray, design: Design) -> float:
    """The p-value that, within the classes, a variable does not push the score its way.

    Its way is the one in which it differs between the classes.
    """
    if values.dtype == object:
        values = pd.Series(design.y).groupby(values.to_numpy()).transform("mean")
    table = _per_person(design, np.c_[values.to_numpy(float), score]).dropna()
    ranks = table[[0, 1]].rank()
    within = ranks - ranks.groupby(table.y).transform("mean")
    direction = np.sign(_correlation(ranks[0], table.y))
    z = direction * _correlation(within[0], within[1]) * np.sqrt(len(table))
    return float(ndtr(-z))


def adjust(
    score: np.ndarray,
    design: Design,
    variables: Sequence[pd.Series],
    parts: Sequence[pd.Series] = (),
    reliability: float = RELIABILITY,
) -> Adjusted:
    """Compare the score between people who are alike in these variables.

    This is the score test of a logistic model of the class, with a robust variance.
    People whose class the variables give away carry no weight. ``parts`` are further
    amounts, whose share in the score is taken out. The amounts are taken to show only
    the share ``reliability`` of what they stand for.
    """
    amounts = [values for values in variables if values.dtype != object]
    groups = [values for values in variables if values.dtype == object]
    columns = [score, *(_filled(values) for values in [*amounts, *parts])]
    table = _per_person(design, np.column_stack(columns))
    stratum = _strata(groups, design)
    share = table.y.groupby(stratum).transform("mean").to_numpy()
    mixed = (share > 0) & (share < 1)
    if not mixed.any():
        return Adjusted(0.0, 0.0)
    stratum = stratum[mixed]
    y = table.y.to_numpy()[mixed]
    numbers = table.drop(columns="y")[mixed].reset_index(drop=True)
    main = numbers.iloc[:, 1 : 1 + len(amounts)]
    known = _standardised(np.c_[main, main.rank()], stratum)
    chance = _chance_of_target(y, known, logit(share[mixed]))
    held = np.c_[known, numbers.iloc[:, 1 + len(amounts) :]]
    own = numbers[0].to_numpy()
    difference, error = _difference(own, y, chance, held, stratum)
    if amounts:
        unadjusted, _ = _difference(own, y, share[mixed], held[:, :0], stratum)
        difference -= max(unadjusted - difference, 0) * (1 / reliability - 1)
    return Adjusted(difference / error, float(np.sum(chance * (1 - chance))))


def _per_person(design: Design, columns: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(columns).assign(y=design.y.astype(float))
    return table if design.person is None else table.groupby(units(design)).mean()


def _correlation(first: pd.Series, second: pd.Series) -> float:
    if not (first.std() > 0 and second.std() > 0):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])


def _filled(values: pd.Series) -> np.ndarray:
    return values.fillna(values.median()).to_numpy(float)


def _strata(groups: Sequence[pd.Series], design: Design) -> np.ndarray:
    """A number for each person, shared by those whose samples share every group."""
    code = np.zeros(len(design.y), int)
    for values in groups:
        own = pd.factorize(values.to_numpy())[0]
        code = pd.factorize(code * (own.max() + 1) + own)[0]
    if design.person is None:
        return code
    spans = pd.Series(code).groupby(units(design)).agg(["min", "max"])
    return spans.groupby(["min", "max"]).ngroup().to_numpy()


def _centred(
    values: np.ndarray, stratum: np.ndarray, weight: np.ndarray | float = 1.0
) -> np.ndarray:
    """Each column less its weighted mean in the stratum."""
    mass = np.broadcast_to(weight, len(values))
    total = np.bincount(stratum, mass)[stratum]
    centred = np.array(values, float)
    for column in centred.T:
        column -= np.bincount(stratum, mass * column)[stratum] / total
    return centred


def _standardised(values: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    centred = _centred(values, stratum)
    return centred / (np.sqrt(np.square(centred).mean(axis=0)) + 1e-12)


def _chance_of_target(
    y: np.ndarray, known: np.ndarray, offset: np.ndarray
) -> np.ndarray:
    """A logistic fit, by steps that cannot overshoot (Böhning's bound)."""
    terms = np.c_[np.ones(len(y)), known]
    ridge = _RIDGE * np.eye(terms.shape[1])
    inverse = np.linalg.inv(terms.T @ terms / 4 + ridge)
    slopes = np.zeros(terms.shape[1])
    for _ in range(500):
        chance = expit(offset + terms @ slopes)
        step = inverse @ (terms.T @ (y - chance) - ridge @ slopes)
        slopes += step
        if np.abs(step).max() < 1e-3:
            break
    return chance.clip(1e-6, 1 - 1e-6)


def _difference(
    score: np.ndarray,
    y: np.ndarray,
    chance: np.ndarray,
    held: np.ndarray,
    stratum: np.ndarray,
) -> tuple[float, float]:
    """The class difference in the score with ``held`` held equal, and its error."""
    weight = chance * (1 - chance)
    root = np.sqrt(weight)[:, None]
    terms = _centred(held, stratum, weight) * root
    solve = np.linalg.pinv(terms, rcond=1e-8)
    fitted = _centred(np.c_[score, y, (y - chance) / weight], stratum, weight) * root
    rest, side, surprise = (fitted - terms @ (solve @ fitted)).T
    leverage = np.einsum("ij,ji->i", terms, solve)
    leverage += weight / np.bincount(stratum, weight)[stratum]
    per_class = max(float(side @ surprise), 1e-12)
    difference = float(rest @ surprise) / per_class
    noise = (rest - difference * side) / root[:, 0]
    influence = surprise * root[:, 0]
    variance = np.sum((noise * influence) ** 2 / np.maximum(1 - leverage, 0.05))
    # Few people may carry the weight, and their own scatter can be small by chance.
    usual = np.sum(weight * noise**2) / max(np.sum(weight * (1 - leverage)), 1e-12)
    variance = max(variance, usual * np.sum(influence**2))
    return difference, (np.sqrt(variance) + 1e-12) / per_class
