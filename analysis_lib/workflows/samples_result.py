"""What the results of compare, discover and validate say of their samples."""

from dataclasses import dataclass

import pandas as pd

from ..core import Classes
from ..expression.samples import Samples
from .result import Figure, Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ResultWithSamples(Result):
    """A result that knows each sample's quality."""

    quality: Samples

    @property
    def samples(self) -> pd.DataFrame:
        """A row for each sample, used or not, as in ``samples.csv``."""
        return self.quality.table

    def plot_samples(self) -> Figure:
        """The samples' components, depth and haemolysis, with the odd ones named."""
        from ..plots.comparison import sample_overview

        explained = self.quality.explained
        figure = sample_overview(self.samples, explained, self._classes.versus)
        return self._drawn(figure)

    @property
    def _classes(self) -> Classes:
        raise NotImplementedError
