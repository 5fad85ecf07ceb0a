"""An expression matrix, as it was read."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...core.finding import Finding
from ...core.scale import Scale
from ...errors import counted
from ..layout import Layout


@dataclass(frozen=True, repr=False)
class Matrix:
    """Measurements of many features in many samples.

    Parameters
    ----------
    values
        A row per sample and a column per feature: NaN where a value is missing, and
        infinite for a qPCR non-detect.
    samples
        All else that is known of the samples, as text.
    scale
        What the values are: a :class:`~analysis_lib.core.Scale`, or its name.
    findings
        What was recognised, combined or left out.
    layouts
        How each file was read.
    inputs
        The files that were read.

    Examples
    --------
    >>> values = pd.DataFrame({"miR-21": [24.1, 26.0], "U6": [20.2, 20.0]}, ["a", "b"])
    >>> Matrix(values, pd.DataFrame(index=values.index), "cq")
    Matrix of 2 samples and 2 features (cq)
    """

    values: pd.DataFrame
    samples: pd.DataFrame
    scale: Scale
    findings: tuple[Finding, ...] = ()
    layouts: tuple[Layout, ...] = ()
    inputs: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", Scale(self.scale))

    def __repr__(self) -> str:
        samples, features = self.values.shape
        return (
            f"Matrix of {counted(samples, 'sample')} and "
            f"{counted(features, 'feature')} ({self.scale})"
        )

    @property
    def left_out(self) -> list[str]:
        """The names in the file that were not taken as features."""
        names = []
        for finding in self.findings:
            if finding.code == "other_species":
                names += finding.values["names"]
            elif finding.code == "column_not_an_assay":
                names += finding.values["columns"]
        return names

    @property
    def notes(self) -> tuple[str, ...]:
        """The findings, in words."""
        return tuple(finding.message for finding in self.findings)
