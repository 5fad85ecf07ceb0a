"""From held-out scores to AUCs with intervals.

Samples are compared only within a fold, and within a batch where there are batches, so the scores of
different folds need not be comparable. Intervals resample people, not rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..stats.roc import Z95, auc_interval
from .splits import Split, person_class

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """An AUC with its 95 % interval."""

    auc: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.auc:.2f} (95 % interval {self.low:.2f} to {self.high:.2f})"


def _pairs(y: np.ndarray, batch: np.ndarray | None) -> np.ndarray:
    """Which target and versus samples may be compared, as weights that sum to 1 (or to 0)."""
    pairs = (
        np.ones((y.sum(), (~y).sum()))
        if batch is None
        else batch[y][:, None] == batch[~y]
    )
    return pairs / max(pairs.sum(), 1)


def _wins(y: np.ndarray, score: np.ndarray) -> np.ndarray:
    return (1 + np.sign(score[y][:, None] - score[~y])) / 2


def fold_auc(
    y: np.ndarray, score: np.ndarray, batch: np.ndarray | None = None
) -> float:
    """The AUC among the comparable pairs of one fold; NaN if it has none."""
    pairs = _pairs(y, batch)
    return float((pairs * _wins(y, score)).sum()) if pairs.any() else np.nan


class Bootstrap:
    """The mean AUC over folds of each column of ``scores``, in and out of each resample of the people."""

    def __init__(
        self,
        y: np.ndarray,
        person: np.ndarray,
        batch: np.ndarray | None,
        splits: Sequence[Split],
        scores: Sequence[np.ndarray],
    ):
        rng, kind = np.random.default_rng(0), person_class(y, person)
        draws = np.ones((RESAMPLES, len(kind)))
        for members in (np.flatnonzero(kind == k) for k in np.unique(kind)):
            draws[:, members] = rng.multinomial(
                len(members), np.full(len(members), 1 / len(members)), RESAMPLES
            )
        weights = np.vstack([np.ones(len(kind)), draws, draws == 0])[:, person]
        won, compared = (
            np.zeros((scores[0].shape[1], len(weights))),
            np.zeros(len(weights)),
        )
        running = []
        for (_, test), score in zip(splits, scores, strict=True):
            labels = y[test]
            pairs = _pairs(labels, None if batch is None else batch[test])
            target, versus = weights[:, test[labels]], weights[:, test[~labels]]
            compared += np.einsum("bj,bj->b", target @ pairs, versus)
            for total, column in zip(won, score.T, strict=True):
                total += np.einsum(
                    "bj,bj->b", target @ (pairs * _wins(labels, column)), versus
                )
            running.append([*won[:, 0], compared[0]])
        aucs = won / np.where(compared > 0, compared, np.nan)
        usable = 1 + np.flatnonzero((compared[1:].reshape(2, -1) > 0).all(axis=0))
        self.aucs, self.inside, self.outside = (
            aucs[:, 0].round(12),
            aucs[:, usable],
            aucs[:, usable + RESAMPLES],
        )
        tested, times = np.unique(
            np.concatenate([test for _, test in splits]), return_counts=True
        )
        self.instability = _instability(np.array(running), times)
        self.sizes = _effective_sizes(
            y[tested], person[tested], None if batch is None else batch[tested]
        )
        # A resample leaves out 37 % of the people, so AUCs outside it spread 1.3 times as widely as inside.
        # That extra width stands in for the correlation between folds, which fixed predictions do not show.
        self.spread = self.inside if len(splits) == 1 else self.outside

    def estimate(self, column: int) -> Estimate:
        """A pipeline that was fixed beforehand."""
        return self._interval(
            self.aucs[column], self.spread[column], self.instability[column]
        )

    def corrected(self, columns: Sequence[int]) -> Estimate:
        """The winner among ``columns``: chosen inside each resample, scored outside (Tsamardinos et al. 2018)."""
        rows = np.asarray(columns)
        scored, winner = self._winner_outside(rows), rows[self.aucs[rows].argmax()]
        return self._interval(
            min(scored.mean(), self.aucs[winner]) if len(scored) else np.nan,
            scored,
            self.instability[winner],
        )

    def gain(self, columns: Sequence[int], over: int) -> Estimate:
        """What the winner among ``columns`` adds to the AUC of ``over``."""
        gains = self._winner_outside(np.asarray(columns)) - self.outside[over]
        return Estimate(
            float(gains.mean()), *np.quantile(gains, [0.025, 0.975]).tolist()
        )

    def _winner_outside(self, columns: np.ndarray) -> np.ndarray:
        """For each resample, the AUC outside it of the column that did best inside it."""
        winner = columns[self.inside[columns].round(12).argmax(axis=0)]
        return self.outside[winner, np.arange(len(winner))]

    def _interval(
        self, area: float, resampled: np.ndarray, instability: float
    ) -> Estimate:
        """Percentiles, but no narrower than the score interval: resamples of a perfect ranking do not vary."""
        if not len(resampled):
            return Estimate(float(area), np.nan, np.nan)
        reach = np.hypot(
            np.quantile(resampled, [0.025, 0.975]) - area, Z95 * instability
        )
        ends = [
            *np.clip(area + reach * [-1, 1], 0, 1),
            *auc_interval(area, *self.sizes),
        ]
        return Estimate(float(area), float(min(ends)), float(max(ends)))


def _instability(running: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How much the AUC of one fitted model varies with its training set, as an SD.

    Repeats test the same people, so their means differ only through the split, and each averages its folds.
    ``running`` has the cumulative wins of each column, then of the folds compared.
    """
    repeats = times[0]
    if repeats < 2 or np.ptp(times) or len(running) % repeats:
        return np.zeros(running.shape[1] - 1)
    folds = len(running) // repeats
    each = np.diff(running[folds - 1 :: folds], axis=0, prepend=0)
    return np.sqrt(folds) * (each[:, :-1] / np.maximum(each[:, -1:], 1)).std(
        axis=0, ddof=1
    )


def _effective_sizes(
    y: np.ndarray, person: np.ndarray, batch: np.ndarray | None
) -> tuple[float, float]:
    """The people in each class, discounted by the information that comparing within batches gives up."""
    parts = [y] if batch is None else [y[batch == name] for name in np.unique(batch)]
    share = sum(len(part) * part.var() for part in parts) / (len(y) * y.var())
    return max(len(set(person[y])) * share, 1), max(len(set(person[~y])) * share, 1)
