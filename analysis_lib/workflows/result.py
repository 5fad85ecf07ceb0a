"""What the results of all jobs have in common."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from ..audit import Audit
from ..core import Finding, Severity, Verdict
from ..core.finding import most_severe_first, with_severity
from ..io import Layout

Figure: TypeAlias = Any  # matplotlib's, which is imported only to draw
MOST_WARNINGS_SHOWN = 5
LONGEST_WARNING_SHOWN = 240
_SIMULATED_NAME = re.compile(r"(.*: )?sim\d{3,}")


def is_simulated(samples: Iterable[object]) -> bool:
    """Whether the samples bear the simulators' names."""
    return all(_SIMULATED_NAME.fullmatch(str(name)) for name in samples)


def drawn(figure: Figure, simulated: bool) -> Figure:
    """The figure, which says so if its data are simulated."""
    from ..plots.style import label_simulated

    return label_simulated(figure) if simulated else figure


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """What a job found. It shows itself as a short summary.

    Its tables are attributes, and its figures come from its ``plot_...`` methods.
    :func:`~analysis_lib.report.save` writes its files and its report.

    Parameters
    ----------
    verdict
        Whether mirdx vouches for the result, and why.
    findings
        All that the checks found, with the stops first.
    audit
        Whether something other than biology could explain the result.
    layouts
        How each file was read.
    inputs
        The files that were read.
    simulated
        Whether the data are simulated.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> result = mirdx.qc(mirdx.EXAMPLES / "simulated_new_plate.csv")
    >>> result.verdict.endorsed, result.summary["job"]
    (False, 'qc')
    """

    job: ClassVar[str]
    tables: ClassVar[tuple[str, ...]]

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    audit: Audit = field(default_factory=Audit)
    layouts: tuple[Layout, ...] = ()
    inputs: tuple[Path, ...] = ()
    simulated: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", most_severe_first(self.findings))

    @property
    def title(self) -> str:
        """The heading of its report."""
        raise NotImplementedError

    @property
    def headline(self) -> list[str]:
        """The verdict, then the few sentences that belong beside it."""
        return [self.verdict.text]

    @property
    def warnings(self) -> list[str]:
        """What needs the reader's attention, in words."""
        return [one.message for one in with_severity(self.findings, Severity.WARNING)]

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out, in words."""
        return [one.message for one in with_severity(self.findings, Severity.NOTE)]

    @property
    def plots(self) -> list[str]:
        """The names of the methods that have a figure to draw."""
        return [name for name in dir(type(self)) if name.startswith("plot_")]

    @property
    def summary(self) -> dict[str, Any]:
        """What ``summary.json`` holds."""
        return {
            "job": self.job,
            "verdict": self.verdict.text,
            **self._figures(),
            "simulated": self.simulated,
            "audit": self.audit.to_list(),
            "findings": [_as_row(finding) for finding in self.findings],
            "warnings": self.warnings,
            "notes": self.notes,
            "layouts": [layout.to_dict() for layout in self.layouts],
        }

    def _figures(self) -> dict[str, Any]:
        raise NotImplementedError

    def _drawn(self, figure: Figure) -> Figure:
        return drawn(figure, self.simulated)

    def _paragraphs(self) -> list[str]:
        shown = self.warnings[:MOST_WARNINGS_SHOWN]
        warnings = [textwrap.shorten(text, LONGEST_WARNING_SHOWN) for text in shown]
        if len(self.warnings) > len(shown):
            warnings.append(f"{len(self.warnings) - len(shown)} more are in .findings.")
        tables = [name for name in self.tables if getattr(self, name) is not None]
        parts = [f".{name}" for name in [*tables, "findings", "layouts"]]
        parts += [f".{name}()" for name in self.plots]
        return [
            *self.headline,
            *(f"Warning: {text}" for text in warnings),
            f"See {', '.join(parts)}",
        ]

    def _heading(self) -> str:
        return f"{self.title} (simulated data)" if self.simulated else self.title

    def __repr__(self) -> str:
        return "\n".join([self._heading(), *self._paragraphs()])

    def _repr_html_(self) -> str:
        first, *others = (f"<p>{escape(text)}</p>" for text in self._paragraphs())
        audit = ""
        if self.audit.checks:
            audit = self.audit.table.iloc[:, :2].to_html(index=False, border=0)
        # These classes keep Jupyter from typesetting text between dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(self._heading())}</b></p>{first}{audit}{''.join(others)}"
            "</div>"
        )


def _as_row(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "severity": finding.severity.value,
        "message": finding.message,
        "values": dict(finding.values),
    }
