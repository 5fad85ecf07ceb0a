"""The one place where findings become a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from .finding import Finding, Severity, with_severity


@dataclass(frozen=True)
class Verdict:
    """Whether mirdx vouches for a result, and the words that its report opens with.

    Parameters
    ----------
    endorsed
        Whether the figures support the result, and nothing stops it.
    text
        The verdict in words.

    Examples
    --------
    >>> stop = Finding("too_few", Severity.STOP, "There are too few subjects.")
    >>> print(Verdict.of([stop], supported=True, claim="It works.", if_stopped=""))
    There are too few subjects.
    """

    endorsed: bool
    text: str

    @classmethod
    def of(
        cls,
        findings: Iterable[Finding],
        *,
        supported: bool,
        claim: str,
        if_stopped: str,
    ) -> Self:
        """Judge a result. A stop withholds the endorsement, and is said first.

        Parameters
        ----------
        findings
            All that the checks found.
        supported
            Whether the figures alone would support the result.
        claim
            What the figures say, if nothing stops them.
        if_stopped
            What can still be said after the stops.
        """
        stops = dict.fromkeys(with_severity(findings, Severity.STOP))
        if not stops:
            return cls(bool(supported), claim)
        sentences = [stop.message for stop in stops] + [if_stopped]
        return cls(False, " ".join(sentences).strip())

    def __str__(self) -> str:
        return self.text
