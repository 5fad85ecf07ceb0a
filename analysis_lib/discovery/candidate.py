"""A locked panel, and its file. It carries assays and starting weights to another platform, never a threshold."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..core.files import File
from ..core.names import find_assay
from ..errors import InputError, require
from ..io.locked import read_locked
from ..io.matrices import Matrix
from ..io.output import to_json
from .preprocess import log_abundance

FORMAT, VERSION = "mirdx-panel", 1


@dataclass(frozen=True)
class Candidate:
    """``weights`` apply to log abundance and sum to zero; a higher score means the target class."""

    weights: pd.Series
    target: str
    versus: str
    evidence: dict[str, Any] = field(default_factory=dict)

    @property
    def cq_weights(self) -> pd.Series:
        """Cq falls as abundance rises."""
        return -self.weights

    def score(self, matrix: Matrix, where: str = "The matrix") -> pd.Series:
        """Each sample's score from the panel's assays alone; NaN if one is missing. A non-detect counts as Cq 40."""
        columns = matrix.values.columns.get_indexer(
            [find_assay(name, matrix.values, where) for name in self.weights.index]
        )
        logs = log_abundance(matrix.values.to_numpy(float), matrix.scale)[:, columns]
        return pd.Series(
            np.where(np.isneginf(logs), -40, logs) @ self.weights.to_numpy(),
            matrix.values.index,
            name="score",
        )

    def to_json(self) -> str:
        assays = [
            {"name": name, "weight": weight} for name, weight in self.weights.items()
        ]
        return to_json(
            {
                "format": FORMAT,
                "version": VERSION,
                "status": "candidate",
                "target": self.target,
                "versus": self.versus,
                "weights_apply_to": "log2 abundance; change their sign for Cq",
                "assays": assays,
                "evidence": self.evidence,
            }
        )

    @classmethod
    def load(cls, file: File) -> Self:
        saved = read_locked(file, FORMAT, VERSION)
        try:
            weights = pd.Series(
                {
                    str(assay["name"]): float(assay["weight"])
                    for assay in saved["assays"]
                }
            )
            require(
                len(weights) >= 2 and weights.any() and abs(weights.sum()) < 0.01,
                "its weights do not sum to zero",
            )
            return cls(
                weights,
                str(saved["target"]),
                str(saved["versus"]),
                dict(saved["evidence"]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{Path(file).name} is damaged ({error}). Restore it, or run discover again."
            ) from error
