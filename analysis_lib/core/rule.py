"""How a score becomes a call and a confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ..errors import require

CONFIDENT_ODDS = 9.0  # 90:10, as in Ricci et al. 2015
RETEST = "retest"


@dataclass(frozen=True)
class Rule:
    """Where calls change from one class to the other, and when they are confident.

    Parameters
    ----------
    prevalence
        The target class's share of those tested. It sets the probabilities.
    probability
        Call the target class from this probability up. By default a sample is called
        for the class that its evidence favours, whatever the prevalence.
    confident_odds
        The odds for the called class from which confidence is high.

    Examples
    --------
    >>> decision = Rule().decide(np.log([1 / 20, 2, 20]), ("ill", "healthy"))
    >>> list(decision.call), list(decision.confidence)
    (['healthy', 'ill', 'ill'], ['high', 'low', 'high'])
    """

    prevalence: float = 0.5
    probability: float | None = None
    confident_odds: float = CONFIDENT_ODDS

    def __post_init__(self) -> None:
        require(
            0 < self.prevalence < 1,
            f"The prevalence must lie between 0 and 1, not {self.prevalence}. "
            "For 5 %, say 0.05.",
        )

    @property
    def cutoff(self) -> float:
        """The log likelihood ratio from which the target class is called."""
        if self.probability is None:
            return 0.0
        return float(logit(self.probability) - logit(self.prevalence))

    def decide(
        self, log_ratio: ArrayLike, names: tuple[str, str] = ("target", "versus")
    ) -> "Decision":
        """Call each sample.

        Parameters
        ----------
        log_ratio
            Each sample's log likelihood ratio for the target class.
        names
            The names of the target and the versus class.
        """
        evidence = np.asarray(log_ratio, float)
        log_odds = evidence + logit(self.prevalence)
        is_target = evidence >= self.cutoff
        for_call = np.where(is_target, log_odds, -log_odds)
        is_confident = for_call >= np.log(self.confident_odds)
        return Decision(log_odds, is_target, is_confident, names)


@dataclass(frozen=True)
class Decision:
    """What a :class:`Rule` made of some samples, with an entry for each.

    Parameters
    ----------
    log_odds
        For the target class, at the rule's prevalence.
    is_target
        Whether the call is for the target class.
    is_confident
        Whether the odds for the called class are high enough.
    names
        The names of the target and the versus class.

    Examples
    --------
    >>> list(Rule().decide([1.0, -3.0], ("ill", "healthy")).zone_name)
    ['probably ill', 'healthy']
    """

    log_odds: np.ndarray
    is_target: np.ndarray
    is_confident: np.ndarray
    names: tuple[str, str]

    @property
    def probability(self) -> np.ndarray:
        """Of the target class."""
        return expit(self.log_odds)

    @property
    def call(self) -> np.ndarray:
        """The name of the called class."""
        return np.where(self.is_target, *self.names).astype(object)

    @property
    def confidence(self) -> np.ndarray:
        """Either "high" or "low"."""
        return np.where(self.is_confident, "high", "low").astype(object)

    @property
    def zone(self) -> np.ndarray:
        """From 0 to 3: surely versus, probably versus, probably target, surely."""
        return np.where(self.is_target, 2 + self.is_confident, 1 - self.is_confident)

    @property
    def zone_name(self) -> np.ndarray:
        """The call, after "probably" where its confidence is low."""
        return np.where(self.is_confident, self.call, "probably " + self.call)
