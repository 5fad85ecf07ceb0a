"""Means, spreads, fold changes and p-values that stand among the samples.

A heading such as "Tumor" gives nothing away, so the numbers are worked out again.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from ...core.finding import FindingKind, Severity
from ...core.numbers import CQ_FILLERS
from ...core.text import each, split_names
from .plan import Request

PROBES = 30  # features on which a calculation is repeated
MOST_SUSPECTS = 40
MOST_SEARCHED = 200  # samples; among more, only names suggest groups
MOST_GROUPS = 8  # whose means are compared with each other
MOST_DECIMALS = 6
SIGNIFICANT = 1e-5  # programs write six digits or more
CONVINCING_DIGITS = 9  # that agree, in all; fewer than a million guesses are tried

SUMMARIES_LEFT_OUT = FindingKind(
    "summaries_left_out",
    Severity.NOTE,
    "Left out, as computed from the samples: {names}. If any is a sample, name it "
    "with {--as-samples}.",
)


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({pattern})(?![a-z]|[ _.-]?\d+$)", re.IGNORECASE)


_STATISTIC = _words(
    r"fold([ _.-]?change)?|log2?[ _.(]?(fc|ratio|fold[ _.-]?change)|ratio|fdr|padj"
    r"|[pq][ _.-]?val(ue)?s?|t[ _.-]?test|std?[ _.]?(dev|err)|variance"
)
_MEAN = _words("mean|average|avg|median|geomean")
_INITIALS = _words("sd|se|sem|cv|fc")  # a person or a tissue, unless beside a mean


def named_as_statistics(names: np.ndarray, request: Request) -> np.ndarray:
    """Which names say that they are not samples, where others are."""
    is_named = each(names, _STATISTIC.search, bool)
    is_mean = each(names, _MEAN.search, bool) & ~is_named
    if is_mean.any():
        is_named |= each(names, _INITIALS.search, bool)
    if is_mean.sum() < (~is_named).sum() / 2:  # or else they are all there is
        is_named |= is_mean
    return is_named & _are_open(names, request) & ~is_named.all()


def _are_open(names: np.ndarray, request: Request) -> np.ndarray:
    """Which the user has not called samples."""
    options = request.options
    asked = [*split_names(options.as_samples), *split_names(options.value_columns)]
    folded = {name.casefold() for name in asked}
    return each(names, lambda name: name.casefold() not in folded, bool)


def computed(values: np.ndarray, names: np.ndarray, request: Request) -> np.ndarray:
    """Which rows of a matrix were worked out from its other rows."""
    found = np.zeros(len(names), bool)
    shapes = each(names, lambda name: re.sub(r"\d+", "0", name.casefold()))
    counts = Counter(shapes)
    kin = each(shapes, counts.__getitem__, int)
    is_odd = ((kin < kin.max()) | (kin == 1)) & _are_open(names, request)
    # The rarest kinds of name first, and of those the last: summaries are added later.
    order = np.lexsort((-np.arange(len(names)), kin))
    suspects = order[is_odd[order]][:MOST_SUSPECTS].tolist()
    if len(names) < 3 or not suspects:
        return found
    telling = _telling(values)
    probes = telling[:, :PROBES]
    if not probes.size:
        return found
    groups = [np.flatnonzero(shapes == shape) for shape, n in counts.items() if n > 1]
    groups = [np.flatnonzero(kin > 1), *groups[:MOST_GROUPS]]
    averaged = []
    with np.errstate(all="ignore"):
        for row in suspects:
            guesses = [*groups, *_likely_groups(telling, row, kin > 1)]
            group = next((g for g in guesses if _sums_up(probes, row, g)), None)
            if group is not None:
                found[row] = True
                averaged.append(group)
        distinct = dict.fromkeys(tuple(g) for g in averaged + groups if len(g) > 1)
        groups = [np.array(group) for group in distinct][:MOST_GROUPS]
        for row in suspects:
            found[row] = (
                found[row]
                or any(_sums_up(probes, row, group) for group in groups)
                or _compares(probes, row, groups)
                or _is_like_p_values(values[row], probes)
            )
    if found.any():
        found |= each(names, _INITIALS.search, bool) & is_odd
    return found


def _telling(values: np.ndarray) -> np.ndarray:
    """The features that every sample has a value for, the most varied first."""
    values = values[:, :: values.size // 1_000_000 + 1]
    is_measured = np.isfinite(values)
    if values[is_measured].max(initial=0) <= max(CQ_FILLERS):
        is_measured &= ~np.isin(values, [code for code in CQ_FILLERS if code])
    values = values[:, is_measured.all(axis=0)]
    if not values.size:
        return values
    lower, upper = np.quantile(values, [0.25, 0.75], axis=0)
    return values[:, np.argsort(lower - upper, kind="stable")[: 3 * MOST_SEARCHED]]


def _rounding(values: np.ndarray) -> float:
    """The most that writing these numbers down may have changed them."""
    decimals = (n for n in range(MOST_DECIMALS) if (values == values.round(n)).all())
    return 0.5 * 10.0 ** -next(decimals, MOST_DECIMALS)


def _likely_groups(
    values: np.ndarray, row: int, is_usual: np.ndarray
) -> Iterator[np.ndarray]:
    """Samples that a row may sum up: neighbours, or those that a regression picks."""
    count = len(values)
    if count > MOST_SEARCHED:
        return
    starts, stops = np.triu_indices(count + 1, 2)
    is_apart = (row < starts) | (row >= stops)
    starts = starts[is_apart]
    stops = stops[is_apart]
    slack = 2 * _rounding(values[row, :PROBES])
    for feature in values.T[:4]:
        sizes = stops - starts
        sums, squares = (np.append(0, np.cumsum(feature**power)) for power in (1, 2))
        total = sums[stops] - sums[starts]
        variance = (squares[stops] - squares[starts] - total**2 / sizes) / (sizes - 1)
        results = [total, total / sizes, variance**0.5, (variance / sizes) ** 0.5]
        fits = np.isclose(results, feature[row], SIGNIFICANT, slack).any(axis=0)
        starts = starts[fits]
        stops = stops[fits]
    yield from map(np.arange, starts[:MOST_GROUPS], stops[:MOST_GROUPS])
    for is_source in (is_usual, np.ones(count, bool)):
        sources = np.setdiff1d(np.flatnonzero(is_source), [row])
        if 1 < len(sources) < values.shape[1]:
            products = values[sources] @ values[sources].T
            ridge = np.eye(len(sources)) * (1e-12 * products.max() + 1e-12)
            weights = np.linalg.solve(products + ridge, values[sources] @ values[row])
            yield sources[weights > weights.max() / 2]


def _sums_up(probes: np.ndarray, row: int, group: np.ndarray) -> bool:
    members = probes[group]
    if len(group) < 2 or (members == probes[row]).all(axis=1).any():
        return False
    mean = members.mean(axis=0)
    sd = members.std(axis=0, ddof=1)
    results = [mean, members.sum(axis=0), np.median(members, axis=0), sd, sd**2]
    results += [members.std(axis=0), sd / np.sqrt(len(group)), sd / mean]
    results += [100 * sd / mean, np.exp(np.log(members).mean(axis=0))]
    results += [members.min(axis=0), members.max(axis=0)] if len(group) > 2 else []
    return _is_among(probes, row, results)


def _compares(probes: np.ndarray, row: int, groups: list[np.ndarray]) -> bool:
    means = [probes[group].mean(axis=0) for group in groups if row not in group]
    results = []
    for first, second in permutations(means, 2):
        ratio = first / second
        results += [first - second, np.exp2(first - second), ratio, np.log2(ratio)]
    return _is_among(probes, row, results)


def _is_among(probes: np.ndarray, row: int, results: list[np.ndarray]) -> bool:
    """Whether a row equals one of the results, more closely than chance allows."""
    own = probes[row]
    slack = 2 * _rounding(own) + SIGNIFICANT * np.abs(own)
    table = np.reshape(results, (-1, len(own)))
    if not (np.abs(table - own) <= slack).all(axis=1).any():
        return False
    scatter = np.minimum(probes.std(axis=0), own.std())
    digits = np.log10(np.maximum(scatter / slack, 1))
    return bool(digits.sum() >= CONVINCING_DIGITS)


def _is_like_p_values(own: np.ndarray, probes: np.ndarray) -> bool:
    """Whether they are fractions from 0 to 1, in a matrix of far larger numbers."""
    own = own[np.isfinite(own)]
    is_fraction = ((own >= 0) & (own <= 1)).all() and (own % 1).any()
    return bool(is_fraction and np.median(probes) > 5 and len(own) >= 5)
