"""How far replicate wells normally scatter, and when they scatter too far."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtri, fdtri

from ..core.names import assay_key
from ..core.text import each
from ..errors import require
from .grouping import first_rows, group_numbers


class Variance(NamedTuple):
    """An estimated variance, and its degrees of freedom."""

    value: float
    df: float


KNEE = 30.0  # from this Cq on, a well holds so few copies that their number varies
PLATEAU = 36.0  # about one copy: a later well is no noisier, only more often empty
TOLERATED_SD = 0.3  # scatter below this changes no call, however precise the instrument
ALPHA = 0.0025  # the real false-alarm rate of the limit of Ricci et al., in triplicates
FEWEST_GROUPS = 6  # with fewer, the median that finds wild groups is itself too rough

# Where a data set is too small to speak for itself: an SD of 0.2, which grows to 0.35
# at Cq 31.5 and to 1.2 at Cq 35.
USUAL_VARIANCE = Variance(0.04, 30.0)
USUAL_GROWTH = Variance(0.045, 10.0)

LATE = KNEE + 1  # nearer the knee, the growth is too small to be measured
GROWTH_ROUNDS = 30  # of rescaling the growth, which settles in far fewer
WILD_QUANTILE = 0.999  # a group beyond this (p < 0.001) is left out of a variance
MEDIAN_EFFICIENCY = 0.4  # a median is worth about this share of the degrees of freedom
# Replicates that were rounded to one value must not give a variance of 0.
LEAST_ROUGH_VARIANCE = 1e-4
LEAST_VARIANCE = 1e-6


@dataclass(frozen=True)
class NoiseModel:
    """A well's variance: σ² up to the knee, and σ² + κ (2^(Cq - knee) - 1) beyond.

    Each variance is a pair: its value, and its degrees of freedom. The methods take
    replicate groups as :func:`summarise_replicates` gives them.

    Parameters
    ----------
    assays
        σ² of each assay that had enough groups for its own.
    pooled
        σ² of any other assay.
    growth
        κ, the sampling noise of a few template copies, which doubles with each cycle.
    alpha
        The share of good groups that are flagged.
    knee, plateau
        The Cq values between which the variance grows.
    tolerated_sd
        A group with an SD up to this is never flagged.

    Examples
    --------
    >>> noise = NoiseModel({}, pooled=(0.04, 30), growth=(0.045, 10), alpha=0.0025)
    >>> groups = pd.DataFrame({"assay": "U6", "cq": [24, 34], "detected": 3})
    >>> noise.limit(groups).round(1)
    array([0.5, 2.8])
    """

    assays: dict[str, Variance]
    pooled: Variance
    growth: Variance
    alpha: float
    knee: float = KNEE
    plateau: float = PLATEAU
    tolerated_sd: float = TOLERATED_SD

    def __post_init__(self) -> None:
        # Any pair will do for a variance. The class is frozen, hence __setattr__.
        assays = {name: Variance(*pair) for name, pair in self.assays.items()}
        object.__setattr__(self, "assays", assays)
        object.__setattr__(self, "pooled", Variance(*self.pooled))
        object.__setattr__(self, "growth", Variance(*self.growth))

    def variance(self, groups: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each group's variance for one well, and Satterthwaite's degrees of freedom.

        Parameters
        ----------
        groups
            With the columns ``assay`` and ``cq``.
        """
        base, base_df = self._base(groups)
        extra = self.growth.value * self._scarcity(groups)
        total = base + extra
        df = total**2 / (base**2 / base_df + extra**2 / self.growth.df)
        return total, df

    def limit(self, groups: pd.DataFrame, *, own: bool = False) -> np.ndarray:
        """Each group's largest acceptable SD, which is NaN for a single well.

        Parameters
        ----------
        groups
            With the columns ``assay``, ``cq`` and ``detected``.
        own
            Whether the model was fitted to these groups. Each is then tested as if
            it had been left out.
        """
        variance, df = self.variance(groups)
        is_early = groups.cq.to_numpy() <= self.knee
        was_fitted = own and self.pooled != USUAL_VARIANCE
        group_df = groups.detected.to_numpy() - 1.0
        rows = np.flatnonzero(group_df > 0)
        tests = (group_df[rows], df[rows].round(1), is_early[rows] & was_fitted)
        # Quantiles are slow, and thousands of groups share a few tests.
        test = group_numbers(*tests)
        first = first_rows(test)
        ratio = np.full(len(groups), np.nan)
        ratio[rows] = _critical_ratio(self.alpha, *(one[first] for one in tests))[test]
        return np.maximum(np.sqrt(variance * ratio), self.tolerated_sd)

    @property
    def table(self) -> pd.DataFrame:
        """Each assay's σ, and the limits of new groups of 2 to 4 wells to the knee."""
        variances = self.assays | {"(any other)": self.pooled}
        table = pd.DataFrame(index=pd.Index(variances, name="assay"))
        table["sigma"] = np.sqrt([variance.value for variance in variances.values()])
        table["df"] = [variance.df for variance in variances.values()]
        for wells in (2, 3, 4):
            new = {"assay": table.index, "cq": self.knee, "detected": wells}
            table[f"limit, {wells} wells"] = self.limit(pd.DataFrame(new))
        return table

    def _base(self, groups: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each group's σ², and its degrees of freedom."""
        known = {assay_key(name): variance for name, variance in self.assays.items()}

        def variance_of(assay: str) -> Variance:
            return known.get(assay_key(assay), self.pooled)

        pairs = each(groups.assay, variance_of, float).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1]

    def _scarcity(self, groups: pd.DataFrame) -> np.ndarray:
        """What κ is multiplied by."""
        cq = np.clip(groups.cq.to_numpy(), self.knee, self.plateau)
        return 2 ** (cq - self.knee) - 1


def fit_noise(groups: pd.DataFrame, alpha: float = ALPHA) -> NoiseModel:
    """Fit the noise model to replicate groups of any sizes.

    Parameters
    ----------
    groups
        With the columns ``assay``, ``cq``, ``sd`` and ``detected``, as
        :func:`summarise_replicates` gives them.
    alpha
        The share of good groups that the model is to flag.

    Examples
    --------
    >>> sd = [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 2.0]  # the last group is left out
    >>> groups = pd.DataFrame({"assay": "U6", "cq": 24, "sd": sd, "detected": 3})
    >>> print(fit_noise(groups).table.sigma["U6"].round(2))
    0.1
    """
    require(
        0 < alpha < 0.5, f"alpha is a false-alarm rate between 0 and 0.5, not {alpha}."
    )
    cq = groups.cq.to_numpy(float)
    variance = groups.sd.to_numpy(float) ** 2
    df = groups.detected.to_numpy(float) - 1
    early = np.flatnonzero((df > 0) & (cq <= KNEE))
    late = np.flatnonzero((df > 0) & (cq > LATE))
    assay, names = pd.factorize(groups.assay.to_numpy(object)[early])
    assays = {}
    for number, name in enumerate(names):
        own = early[assay == number]
        if len(own) >= FEWEST_GROUPS:
            assays[str(name)] = _pool(variance[own], df[own])
    pooled = USUAL_VARIANCE
    if len(early) >= FEWEST_GROUPS:
        pooled = _pool(variance[early], df[early])
    model = NoiseModel(assays, pooled, USUAL_GROWTH, alpha)
    if len(late) >= FEWEST_GROUPS:
        model = replace(model, growth=_fit_growth(model, groups.iloc[late]))
    return model


def _fit_growth(model: NoiseModel, late: pd.DataFrame) -> Variance:
    """Scale κ until the late groups are, on average, as noisy as the model says."""
    base, _ = model._base(late)
    scarcity = model._scarcity(late)
    variance = late.sd.to_numpy(float) ** 2
    df = late.detected.to_numpy(float) - 1
    growth = model.growth
    for _round in range(GROWTH_ROUNDS):
        expected = base + growth.value * scarcity
        excess = _pool(variance / expected, df)
        growth = Variance(growth.value * excess.value, excess.df)
    return growth


def _pool(variance: np.ndarray, df: np.ndarray) -> Variance:
    """The pooled variance, less the groups that are wild by the median's estimate."""
    # Quantiles are slow, so each is computed once for all groups of a size.
    distinct_df, which = np.unique(df, return_inverse=True)
    median_ratio = chdtri(distinct_df, 0.5) / distinct_df
    rough = max(np.median(variance / median_ratio[which]), LEAST_ROUGH_VARIANCE)
    wild_ratio = fdtri(distinct_df, MEDIAN_EFFICIENCY * df.sum(), WILD_QUANTILE)
    kept = variance <= rough * wild_ratio[which]
    pooled = float(np.average(variance[kept], weights=df[kept]))
    return Variance(max(pooled, LEAST_VARIANCE), float(df[kept].sum()))


def _critical_ratio(
    alpha: float, group_df: np.ndarray, model_df: np.ndarray, in_model: np.ndarray
) -> np.ndarray:
    """The s²/σ² that a share ``alpha`` of good groups exceed.

    For a new group it follows F. A group that helped to estimate σ² holds a
    Beta-distributed share of the sum of squares, which gives the same test with that
    group left out.
    """
    if_new = fdtri(group_df, model_df, 1 - alpha)
    others_df = np.maximum(model_df - group_df, 1)
    share = betaincinv(group_df / 2, others_df / 2, 1 - alpha)
    if_in_model = share * model_df / group_df
    return np.where(in_model & (model_df > group_df), if_in_model, if_new)
