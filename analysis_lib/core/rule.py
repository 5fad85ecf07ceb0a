"""How a score becomes a call and a confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ..errors import require

CONFIDENT_ODDS = 9.0  # 90:10, as in Ricci et al. 2015
RETEST = "retest"
INDETERMINATE = "indeterminate"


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
    rule_out, rule_in
        Cut-offs on the score itself, which then decide the call. A score short of the
        first is called for the versus class, and one from the second on for the
        target class. Between them the call is "indeterminate". For a single cut-off
        they are equal.
    chosen_by
        What was asked of the cut-off, such as "specificity=0.9".

    Examples
    --------
    >>> decision = Rule().decide(np.log([1 / 20, 2, 20]), ("ill", "healthy"))
    >>> list(decision.call), list(decision.confidence)
    (['healthy', 'ill', 'ill'], ['high', 'low', 'high'])
    >>> list(Rule(rule_out=2, rule_in=5).decide([-1, 0, 1], score=[1, 3, 6]).call)
    ['versus', 'indeterminate', 'target']
    """

    prevalence: float = 0.5
    probability: float | None = None
    confident_odds: float = CONFIDENT_ODDS
    rule_out: float | None = None
    rule_in: float | None = None
    chosen_by: str | None = None

    def __post_init__(self) -> None:
        require(
            0 < self.prevalence < 1,
            f"The prevalence must lie between 0 and 1, not {self.prevalence}. "
            "For 5 %, say 0.05.",
        )
        require(
            (self.rule_out is None) == (self.rule_in is None),
            "A rule has both rule_out and rule_in, or neither.",
        )
        require(
            self.rule_in is None or self.probability is None,
            "A rule cuts the score or the probability, not both.",
        )

    @property
    def score_cutoffs(self) -> dict[str, float]:
        """Its cut-offs on the score by name, from the versus side; it may have none."""
        if self.rule_out is None or self.rule_in is None:
            return {}
        if self.rule_out == self.rule_in:
            return {"cut-off": self.rule_in}
        return {"rule-out": self.rule_out, "rule-in": self.rule_in}

    @property
    def is_pair(self) -> bool:
        """Whether some scores are indeterminate."""
        return self.rule_out != self.rule_in

    @property
    def confident_percent(self) -> float:
        """The probability, in per cent, from which confidence is high."""
        return 100 * self.confident_odds / (1 + self.confident_odds)

    @property
    def cutoff(self) -> float:
        """The log likelihood ratio that calls the target class, if no score does."""
        if self.probability is None:
            return 0.0
        return float(logit(self.probability) - logit(self.prevalence))

    def decide(
        self,
        log_ratio: ArrayLike,
        names: tuple[str, str] = ("target", "versus"),
        *,
        score: ArrayLike | None = None,
        direction: int = 1,
    ) -> "Decision":
        """Call each sample.

        Parameters
        ----------
        log_ratio
            Each sample's log likelihood ratio for the target class.
        names
            The names of the target and the versus class.
        score
            Each sample's score, which a rule with cut-offs on it needs.
        direction
            1 if the target class scores higher, else -1.
        """
        evidence = np.asarray(log_ratio, float)
        log_odds = evidence + logit(self.prevalence)
        is_target = evidence >= self.cutoff
        is_between = np.zeros(evidence.shape, bool)
        if self.rule_out is not None and self.rule_in is not None:
            require(score is not None, "This rule cuts the score, so give the scores.")
            rising = direction * np.asarray(score, float)
            is_target = rising >= direction * self.rule_in
            is_between = (rising >= direction * self.rule_out) & ~is_target
        for_call = np.where(is_target, log_odds, -log_odds)
        is_confident = (for_call >= np.log(self.confident_odds)) & ~is_between
        return Decision(log_odds, is_target, is_confident, names, is_between)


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
    is_indeterminate
        Whether the score lies between two cut-offs, so that neither class is called.

    Examples
    --------
    >>> list(Rule().decide([1.0, -3.0], ("ill", "healthy")).zone_name)
    ['probably ill', 'healthy']
    """

    log_odds: np.ndarray
    is_target: np.ndarray
    is_confident: np.ndarray
    names: tuple[str, str]
    is_indeterminate: np.ndarray

    @property
    def probability(self) -> np.ndarray:
        """Of the target class."""
        return expit(self.log_odds)

    @property
    def call(self) -> np.ndarray:
        """The name of the called class, or "indeterminate"."""
        called = np.where(self.is_target, *self.names)
        return np.where(self.is_indeterminate, INDETERMINATE, called).astype(object)

    @property
    def confidence(self) -> np.ndarray:
        """Either "high" or "low"; "" where no class is called."""
        level = np.where(self.is_confident, "high", "low")
        return np.where(self.is_indeterminate, "", level).astype(object)

    @property
    def zone(self) -> np.ndarray:
        """From 0 to 3: surely versus, probably versus, probably target, surely."""
        return np.where(self.is_target, 2 + self.is_confident, 1 - self.is_confident)

    @property
    def zone_name(self) -> np.ndarray:
        """The call, after "probably" where its confidence is low."""
        return np.where(self.confidence == "low", "probably " + self.call, self.call)
