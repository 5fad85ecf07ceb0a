"""A locked panel. It carries assays and weights to another platform, not a cut-off."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import asdict

from ..audit import Fingerprints
from ..core import Classes, Finding, Scale
from ..core.files import File
from ..core.locked import (
    as_json,
    check_assay_names,
    check_classes,
    loaded_stops,
    read_locked,
    refused_if_damaged,
    stored_stops,
)
from ..core.names import find_assay
from ..errors import listing, require
from .cohort import Described
from .panel_file import FORMAT, Evidence, PanelFile, PanelFileV1, StoredMember

__all__ = ["Candidate"]

NONDETECT_CQ = 40.0  # the last cycle of a usual run
ZERO_SUM_TOLERANCE = 0.01  # allows for weights that were typed with two decimals


@dataclass(frozen=True, repr=False)
class Candidate:
    """A few assays, with weights that sum to zero.

    Parameters
    ----------
    weights
        By assay. They apply to log abundance, and a higher score means the target
        class.
    target, versus
        The names of the classes.
    evidence
        The verdict and the figures of its discovery.
    labels
        The labels that make up each class, if its name is not its one label.
    stops
        Why the panel should not be trusted, if there is a reason.
    fingerprints
        By which it knows the samples that chose it.

    Examples
    --------
    >>> panel = Candidate(pd.Series({"miR-21": 1.0, "miR-16": -1.0}), "ill", "well")
    >>> panel
    Candidate panel for ill against well: miR-21 and miR-16
    >>> panel.cq_weights.to_dict()
    {'miR-21': -1.0, 'miR-16': 1.0}
    """

    weights: pd.Series
    target: str
    versus: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    labels: Classes | None = None
    stops: tuple[Finding, ...] = ()
    fingerprints: Fingerprints = field(default_factory=Fingerprints)

    def __repr__(self) -> str:
        assays = listing(self.weights.index, len(self.weights))
        return f"Candidate panel for {self.target} against {self.versus}: {assays}"

    @property
    def classes(self) -> Classes:
        """The labels of each class."""
        return self.labels or Classes((self.target,), (self.versus,))

    @property
    def cq_weights(self) -> pd.Series:
        """The weights for Cq, which falls as abundance rises."""
        return -self.weights

    def score(self, matrix: Described, where: str = "The matrix") -> pd.Series:
        """Each sample's score from the panel's assays alone; NaN if one is missing.

        A non-detect counts as Cq 40.

        Parameters
        ----------
        matrix
            From :func:`~analysis_lib.io.read_matrix`.
        where
            What to call it in a message.
        """
        values = matrix.values
        names = [find_assay(name, values, where) for name in self.weights.index]
        logs = Scale(matrix.scale).log_abundance(values.to_numpy(float))
        logs = logs[:, values.columns.get_indexer(names)]
        logs[np.isneginf(logs)] = -NONDETECT_CQ
        return pd.Series(logs @ self.weights.to_numpy(), values.index, name="score")

    def to_json(self) -> str:
        """The text of ``panel.json``, in the newest format."""
        members = [
            StoredMember(name=name, weight=weight)
            for name, weight in self.weights.items()
        ]
        stored = PanelFile(
            target=self.classes.target,
            versus=self.classes.versus,
            assays=tuple(members),
            stops=stored_stops(self.stops),
            evidence=Evidence(**self.evidence),
            fingerprints=self.fingerprints,
        )
        return as_json(stored)

    @classmethod
    def load(cls, file: File) -> Self:
        """Read a panel file of any released version. Nothing in it is run.

        Parameters
        ----------
        file
            The path of ``panel.json``.
        """
        stored = read_locked(file, FORMAT, {1: PanelFileV1, 2: PanelFile})
        if isinstance(stored, PanelFileV1):
            stored = stored.upgraded()
        weights = pd.Series(
            {one.name: one.weight for one in stored.assays}, dtype=float
        )
        with refused_if_damaged(file):
            classes = check_classes(Classes(stored.target, stored.versus))
            check_assay_names(member.name for member in stored.assays)
            require(weights.any(), "no assay has a weight")
            require(
                abs(weights.sum()) < ZERO_SUM_TOLERANCE,
                "its weights do not sum to zero",
            )
        return cls(
            weights,
            *classes.names,
            evidence=asdict(stored.evidence),
            labels=classes,
            stops=loaded_stops(stored.stops),
            fingerprints=stored.fingerprints,
        )
