"""Knowing a matrix's samples again after it was normalised in another way.

A sketch is 128 yes-or-no answers about the direction in which a sample departs from its
cohort, each of which mixes all the assays. Any transformation that keeps that direction
keeps most of the answers: another logarithm, z-scores, quantiles, a batch correction.
"""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..core.names import by_spelling
from .digests import digest
from .levels import dependable

BITS = 128
FEWEST_ASSAYS = 20  # among fewer, strangers often depart in the same direction
MOST_ASSAYS = 100
FEWEST_SAMPLES = 10  # to depart from
MOST_SAMPLES = 5_000  # every pair is compared
# A match differs in at most so many answers, and in at most half as many as the
# fourth-nearest sample does; the three before it may be replicates.
MOST_DIFFERENT = 26
RIVAL = 4
# Single strangers do match. Matches count from this share of the smaller cohort.
LEAST_SHARE = 0.25


@dataclass(frozen=True)
class Sketch:
    """The answers of each sample, in no order, and the assays that they are about."""

    assays: tuple[str, ...]
    answers: str

    def __post_init__(self) -> None:
        samples, rest = divmod(len(b64decode(self.answers, validate=True)), BITS // 8)
        if rest or not FEWEST_SAMPLES <= samples <= MOST_SAMPLES:
            raise ValueError("a fingerprint's answers are cut short")

    @classmethod
    def of(cls, logs: pd.DataFrame) -> Self | None:
        """The sketch of a cohort; None if it has too few assays or samples."""
        if logs.shape[1] < FEWEST_ASSAYS:
            return None
        table = dependable(logs).iloc[:, :MOST_ASSAYS]
        if not _has_size(table):
            return None
        answers = np.packbits(_answers(table, np.arange(table.shape[1])), axis=1)
        in_no_order = b"".join(sorted(map(bytes, answers)))
        return cls(tuple(map(str, table.columns)), b64encode(in_no_order).decode())

    def columns_among(self, values: pd.DataFrame) -> dict[str, str]:
        """Its assays as these values name them; none unless nearly all are there."""
        found = by_spelling(self.assays, values.columns)
        enough = len(found) >= 0.8 * len(self.assays)
        return found if enough and len(values) >= FEWEST_SAMPLES else {}

    def recognise(self, logs: pd.DataFrame) -> np.ndarray:
        """The rows that match. ``logs`` has some of its assays, under its own names."""
        places = pd.Index(self.assays).get_indexer(logs.columns)
        octets = np.frombuffer(b64decode(self.answers), np.uint8)
        kept = np.unpackbits(octets).reshape(-1, BITS) * np.float32(2) - 1
        asked = _answers(logs, places) * np.float32(2) - 1
        matched = []
        for part in np.array_split(asked, 1 + len(asked) // MOST_SAMPLES):
            different = (BITS - part @ kept.T) / 2
            nearest = different.argmin(axis=1)
            least = different.min(axis=1)
            rival = np.partition(different, RIVAL - 1, axis=1)[:, RIVAL - 1]
            is_mutual = least == different.min(axis=0)[nearest]
            matched.append(is_mutual & (least < np.minimum(MOST_DIFFERENT, rival / 2)))
        seen = np.concatenate(matched)
        return seen & (seen.sum() >= LEAST_SHARE * min(len(kept), len(asked)))


def _has_size(table: pd.DataFrame) -> bool:
    samples, assays = table.shape
    return assays >= FEWEST_ASSAYS and FEWEST_SAMPLES <= samples <= MOST_SAMPLES


def _answers(logs: pd.DataFrame, places: np.ndarray) -> np.ndarray:
    departures = (logs - logs.mean()).fillna(0)
    ranks = departures.sub(departures.mean(axis=1), axis=0).round(9).rank().to_numpy()
    ranks = ranks - ranks.mean(axis=1, keepdims=True)
    cells = np.stack(np.meshgrid(places, np.arange(BITS), indexing="ij"), axis=-1)
    signs = np.where(digest(cells.reshape(-1, 2)) % np.uint64(2), 1, -1)
    return (ranks @ signs.reshape(len(places), BITS)).round(6) > 0
