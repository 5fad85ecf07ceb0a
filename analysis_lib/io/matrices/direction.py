"""Whether fractions rise with abundance, as logs do, or fall, as Cq and ΔCq do.

Their range cannot tell: a ΔCq and a log2 count both run from about 0 to 20. Each test
here looks for something that only one of the two would show.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.names import assay_key, is_mirna, species_of

# Guide strands that are plentiful in blood and in most tissues, as `assay_key` spells
# their present and their old names.
_PLENTIFUL = (
    *("let-7a-5p", "let-7b-5p", "let-7f-5p", "let-7g-5p", "let-7i-5p", "miR-15b-5p"),
    *("miR-16-5p", "miR-17-5p", "miR-19b-3p", "miR-20a-5p", "miR-21-5p", "miR-22-3p"),
    *("miR-23a-3p", "miR-24-3p", "miR-25-3p", "miR-26a-5p", "miR-27a-3p"),
    *("miR-29a-3p", "miR-30d-5p", "miR-92a-3p", "miR-93-5p", "miR-103a-3p"),
    *("miR-106a-5p", "miR-126-3p", "miR-146a-5p", "miR-150-5p", "miR-191-5p"),
    "miR-223-3p",
)
_PLENTIFUL_KEYS = {assay_key(name) for name in _PLENTIFUL}
_PLENTIFUL_KEYS |= {assay_key(name[:-3]) for name in _PLENTIFUL}
_PLENTIFUL_KEYS |= {assay_key(name) for name in ("miR-451a", "miR-451", "miR-320a")}

CONVINCING_Z = 3.0  # chance points the wrong way once in 700 matrices
LIMIT_SHARE = 0.02  # of the values, all equal at one end
FEWEST_AT_LIMIT = 10
NEAR_LIMIT_SDS = 0.25  # how much scarcer than the rest the features at a limit must be
FEWEST_CHECKED = 20  # values that must each be the log of a whole number
MOST_VALUES = 200_000  # more would change no answer


@dataclass(frozen=True)
class Evidence:
    """One sign of the direction, in words."""

    rises: bool
    reason: str


def direction(values: np.ndarray, names: Sequence[str]) -> list[Evidence]:
    """All the signs that a matrix gives, with a row per sample."""
    values = values[:: values.size // MOST_VALUES + 1]
    table = pd.DataFrame(np.where(np.isfinite(values), values, np.nan))
    levels = table.mean().to_numpy()
    is_varied = (table.max() > table.min()).to_numpy()
    signs = [
        _plentiful_mirnas(levels, names),
        _detection_limit(table.loc[:, is_varied].to_numpy()),
        _logs_of_counts(table.to_numpy()),
    ]
    return [sign for sign in signs if sign]


def _plentiful_mirnas(levels: np.ndarray, names: Sequence[str]) -> Evidence | None:
    """A rank-sum test of the usually plentiful miRNAs against the rest."""
    is_usable = np.isfinite(levels) & np.array(list(map(is_mirna, names)), bool)
    mirnas = np.asarray(names, object)[is_usable]
    keys = [assay_key(name).removeprefix(species_of(name) or "") for name in mirnas]
    is_plentiful = np.array([key in _PLENTIFUL_KEYS for key in keys], bool)
    plentiful = is_plentiful.sum()
    others = len(keys) - plentiful
    if not (plentiful and others):
        return None
    ranks = pd.Series(levels[is_usable]).rank().to_numpy()
    excess = ranks[is_plentiful].sum() - plentiful * (len(keys) + 1) / 2
    z = excess / np.sqrt(plentiful * others * (len(keys) + 1) / 12)
    if abs(z) < CONVINCING_Z:
        return None
    end = "high" if z > 0 else "low"
    return Evidence(z > 0, f"miRNAs that are usually plentiful have {end} values")


def _detection_limit(values: np.ndarray) -> Evidence | None:
    """What is not detected gets one value, at the scarce end, in the scarce features.

    A 0 that was typed for "no Cq" is the lowest value too, but is found in features
    whose other values are high.
    """
    if not values.size:
        return None
    signs = []
    for rises, end, signed in ((True, "low", values), (False, "high", -values)):
        is_least = signed == np.fmin.reduce(signed, axis=1, keepdims=True)
        is_least &= is_least.sum(axis=1, keepdims=True) > 2
        if is_least.sum() < max(FEWEST_AT_LIMIT, LIMIT_SHARE * values.size):
            continue
        is_measured = ~is_least & np.isfinite(signed)
        is_near = is_measured & (is_least.mean(axis=0) > is_least.mean())
        if not is_near.any():
            continue
        measured = signed[is_measured]
        if measured.mean() - signed[is_near].mean() > NEAR_LIMIT_SDS * measured.std():
            signs.append(Evidence(rises, f"values pile up at a {end} limit"))
    return signs[0] if len(signs) == 1 else None


def _logs_of_counts(values: np.ndarray) -> Evidence | None:
    """Undoing the log gives whole numbers, or a million in each sample."""
    totals = np.nansum(np.exp2(values), axis=1)
    if np.allclose(totals, 1e6, rtol=0.01):
        return Evidence(True, "they are logs of reads per million")
    distinct = np.unique(values[values > 0])
    distinct = distinct[distinct != distinct.round()]
    decimals = next((n for n in range(6) if (distinct == distinct.round(n)).all()), 6)
    for base in (2.0, 10.0):
        counts = base**distinct
        rounding = counts * np.log(base) * 0.5 * 10.0**-decimals
        # Where rounding blurs a count by more than a quarter, any value would fit.
        is_sharp = rounding < 0.25
        fits = np.abs(counts - counts.round()) <= rounding * 1.01
        if is_sharp.sum() >= FEWEST_CHECKED and fits[is_sharp].all():
            return Evidence(True, "they are logs of whole numbers")
    return None
