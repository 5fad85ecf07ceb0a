"""Panels that normalise themselves: a few assays whose weights sum to zero."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import listing, require
from .base import Classifier, Selector, feature_names
from .panel_search import PanelSearch

MAX_SIZE = 20  # more assays than this make no practical qPCR test


class Panel(Selector, Classifier):
    """The best zero-sum panel, as a selector and as a classifier.

    Its weights sum to zero, so a sample's amount of input cancels. It takes logs, not
    scaled values. ``coef_`` has a weight per column.

    Parameters
    ----------
    size
        The number of assays.
    require
        The names of assays that it must hold.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> logs, sheet = simulate.expression(60, 20, markers=2, effect=2)
    >>> panel = Panel(3, require=["sim-miR-9"]).fit(logs, sheet.label == "case")
    >>> panel.get_feature_names_out().tolist()
    ['sim-miR-1', 'sim-miR-2', 'sim-miR-9']
    """

    def __init__(self, size: int = 5, require: Sequence[str] = ()):
        self.size = size
        self.require = require

    def search(
        self,
        logs: np.ndarray,
        y: np.ndarray,
        names: ArrayLike,
        abundant: np.ndarray | None = None,
    ) -> PanelSearch:
        """The search in one training set, which can be asked for any size.

        Parameters
        ----------
        logs
            Log abundances without gaps, a row per sample.
        y
            True for the samples of the target class.
        names
            The columns' names.
        abundant
            Which columns suit qPCR. The others are chosen only if clearly better.
        """
        require(
            2 <= self.size <= MAX_SIZE,
            f"A panel has 2 to {MAX_SIZE} assays, not {self.size}.",
        )
        require(
            len(self.require) <= self.size,
            f"{len(self.require)} assays are required, but the panel has {self.size}.",
        )
        columns = pd.Index(names)
        missing = [name for name in self.require if name not in columns]
        require(
            not missing,
            f"The required {listing(missing)} is detected in too few samples to be in "
            "a panel.",
        )
        required = [columns.get_loc(name) for name in self.require]
        return PanelSearch(logs, y, abundant, required)

    def _learn(self, values: np.ndarray, target: np.ndarray) -> None:
        names = np.sort(feature_names(self))
        self._fitted = self.search(values, target, names).fit(self.size)
        members, weights, self.intercept_ = self._fitted
        self.coef_ = self._as_given(np.bincount(members, weights, len(names)))
        self.support_ = self._as_given(np.isin(np.arange(len(names)), members))

    def _log_odds(self, values: np.ndarray) -> np.ndarray:
        return self._fitted.score(values)
