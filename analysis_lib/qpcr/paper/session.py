"""One session of measurements, with the paper's rules for leaving subjects out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import optimize, stats

from ...core.classes import Classes
from ...errors import require
from ..bayes import Bayes
from ..replicates import summarise_replicates
from ..score import parse_score

FEWEST_GROUPS = 3  # one σ can be fitted to fewer, but the fit cannot be judged
LOG_SIGMA_MARGIN = 20  # so far beyond the SDs that the search surely brackets σ


def fit_ks(sd: pd.Series, replicates: int, alpha: float) -> pd.Series:
    """Fit σ to replicate SDs as the paper does, and give its limit for an SD.

    σ is the value whose χ² law lies closest to the SDs by the Kolmogorov-Smirnov
    distance. The limit ``sigma_max`` is σ √χ²(1 - alpha). It leaves out the degrees
    of freedom, so its false-alarm rate ``real_alpha`` is lower than ``alpha``.

    Parameters
    ----------
    sd
        The SD of each group of replicates.
    replicates
        The number of wells in every group.
    alpha
        The false-alarm rate that the paper states.

    Examples
    --------
    >>> fit = fit_ks(pd.Series([0.1, 0.15, 0.2, 0.3]), replicates=3, alpha=0.05)
    >>> print(f"{fit.sigma_max / fit.sigma:.3f} σ flags {fit.real_alpha:.2%}")
    2.448 σ flags 0.25%
    """
    require(
        len(sd) >= FEWEST_GROUPS and sd.median() > 0,
        f"The K-S fit needs at least {FEWEST_GROUPS} groups whose replicates differ.",
    )
    require(0 < alpha < 1, f"alpha must lie between 0 and 1, not {alpha}.")
    df = replicates - 1
    variances = np.sort(sd) ** 2
    steps = np.linspace(0, 1, len(sd) + 1)

    def imbalance(log_sigma: float) -> float:
        """The distance is least where the gaps above and below the law are equal."""
        law = stats.chi2.cdf(df * variances / np.exp(2 * log_sigma), df)
        return np.max(steps[1:] - law) - np.max(law - steps[:-1])

    low = np.log(sd.median()) - LOG_SIGMA_MARGIN
    high = np.log(sd.max()) + LOG_SIGMA_MARGIN
    sigma = np.exp(optimize.brentq(imbalance, low, high))
    test = stats.kstest(df * variances / sigma**2, stats.chi2(df).cdf)
    critical = stats.chi2.isf(alpha, df)
    sigma_max = sigma * np.sqrt(critical)
    return pd.Series(
        {
            "n": len(sd),
            "sigma": sigma,
            "ks_d": test.statistic,
            "ks_p": test.pvalue,
            "sigma_max": sigma_max,
            "rms_sd": np.sqrt(variances.mean()),
            "fourth_root": variances.var() ** 0.25,
            "outliers": (sd > sigma_max).sum(),
            "real_alpha": stats.chi2.sf(df * critical, df),
        }
    )


@dataclass(frozen=True)
class Session:
    """One session's full sets of replicates. :meth:`from_wells` makes one.

    Parameters
    ----------
    cq, sd
        The mean and SD of the replicates, with a row per subject and a column per
        assay. They are NaN where a replicate is missing.
    y
        Whether each subject is in the target class.
    classes
        The names of the target and the versus class.
    replicates
        The number of wells in a full set.
    alpha
        The false-alarm rate that the paper states for its limit.
    given_limits
        Each assay's limit for an SD, in place of those fitted to this session.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> wells = simulate.wells(simulate.qpcr_subjects(10))
    >>> session = Session.from_wells(wells, target="case")
    >>> list(session.scores({"ΔCq": "miR-A - ref"}))
    ['ΔCq', 'target']
    """

    cq: pd.DataFrame
    sd: pd.DataFrame
    y: pd.Series
    classes: tuple[str, str]
    replicates: int
    alpha: float
    given_limits: pd.Series | None = None

    @classmethod
    def from_wells(
        cls, wells: pd.DataFrame, target: str, replicates: int = 3, alpha: float = 0.05
    ) -> Self:
        """Summarise the replicates of labelled wells.

        Parameters
        ----------
        wells
            As ``read_plates`` gives them.
        target
            The label of the target class.
        replicates
            Only groups with exactly this many detected wells are used.
        alpha
            The false-alarm rate that the paper states for its limit.
        """
        groups = summarise_replicates(wells)
        full = groups[groups.detected == replicates]
        require(
            replicates >= 2 and len(full),
            f"No sample has {replicates} replicates of an assay; "
            "at least 2 are needed.",
        )
        labels = wells.groupby("sample", sort=False).label.first()
        cq = full.pivot(index="sample", columns="assay", values="cq")
        sd = full.pivot(index="sample", columns="assay", values="sd")
        classes = Classes.choose(labels, target)
        return cls(
            cq=cq.reindex(labels.index),
            sd=sd.reindex(labels.index),
            y=classes.encode(labels).astype(bool),
            classes=classes.names,
            replicates=replicates,
            alpha=alpha,
        )

    @cached_property
    def noise(self) -> pd.DataFrame:
        """Table 1, on the subjects that have every assay.

        An assay with outliers is fitted again without them.
        """
        rows = {}
        for assay, sd in self.sd.dropna().items():
            fit = fit_ks(sd, self.replicates, self.alpha)
            rows[assay] = fit
            if fit.outliers:
                refit = fit_ks(sd[sd <= fit.sigma_max], self.replicates, self.alpha)
                rows[f"{assay} without outliers"] = refit
        table = pd.DataFrame(rows).T.rename_axis("assay")
        return table.astype({"n": int, "outliers": int})

    @property
    def limits(self) -> pd.Series:
        """Each assay's largest acceptable SD."""
        if self.given_limits is None:
            return self.noise.sigma_max[self.sd.columns]
        return self.given_limits[self.sd.columns]

    def with_limits_of(self, training: "Session") -> "Session":
        """This session, judged by the limits of another.

        Parameters
        ----------
        training
            The session whose limits apply.
        """
        return replace(self, given_limits=training.limits)

    @property
    def outliers(self) -> pd.DataFrame:
        """The groups whose SD exceeds the limit."""
        too_wide = self.sd.where(self.sd > self.limits).stack().dropna()
        table = too_wide.rename("sd").reset_index("assay")
        return table.assign(sigma_max=table.assay.map(self.limits))

    def score(self, text: str, *, keep_outliers: bool = False) -> pd.Series:
        """A score, in the subjects that have full sets of all its assays.

        Parameters
        ----------
        text
            A sum of multiples of assays, such as ``miR205 - U6``.
        keep_outliers
            Also score subjects in whom one of those assays exceeds its limit.
        """
        weights = parse_score(text, self.cq.columns)
        cq = self.cq if keep_outliers else self.cq.where(self.sd <= self.limits)
        return cq[weights.index].dropna() @ weights

    def scores(self, texts: Mapping[str, str], on: str | None = None) -> pd.DataFrame:
        """A table of scores, with NaN where a subject does not qualify for one.

        Parameters
        ----------
        texts
            Each score's formula, by name.
        on
            A formula. Only the subjects that qualify for it are kept.
        """
        columns = {name: self.score(text) for name, text in texts.items()}
        table = pd.DataFrame(columns, self.y.index).assign(target=self.y)
        if on is None:
            return table.dropna(how="all", subset=list(texts))
        return table.loc[self.score(on).index]


def apply_to(
    session: Session, text: str, bayes: Bayes, outside: float = 0.01
) -> pd.DataFrame:
    """The paper's test of an independent set: the calls, and both kinds of outlier.

    Parameters
    ----------
    session
        The subjects to call.
    text
        The score's formula.
    bayes
        The classifier, fitted to that score in other subjects.
    outside
        A score with a tail probability below this in both classes is a bias outlier.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> wells = simulate.wells(simulate.qpcr_subjects(10, effect=9, shared=0))
    >>> bayes = Bayes(mean=(-5, 4), sd=(1, 1), n=(20, 20))
    >>> calls = apply_to(Session.from_wells(wells, "case"), "miR-A - ref", bayes)
    >>> list(calls.call[:2])
    ['case', 'control']
    """
    score = session.score(text, keep_outliers=True)
    y = session.y[score.index]
    decision = bayes.decide(score, session.classes)
    target_p, versus_p = bayes.tail(score)
    bias_p = np.maximum(target_p, versus_p)
    within_limits = score.index.isin(session.score(text).index)
    return pd.DataFrame(
        {
            "score": score,
            "target": y,
            "call": decision.call,
            "right": decision.is_target == y,
            "at_90_10": decision.is_confident,
            "variability_outlier": ~within_limits,
            "bias_p": bias_p,
            "own_class_p": np.where(y, target_p, versus_p),
            "bias_outlier": bias_p < outside,
        }
    )
