"""How far replicate wells normally scatter, and when they scatter too far."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtri, fdtri

from ..core.names import assay_key
from ..core.text import each
from ..errors import require

KNEE, PLATEAU = 30.0, 36.0
TOLERATED_SD = 0.3  # scatter below this changes no call, however precise the instrument
FEWEST_GROUPS = 6
Variance = tuple[float, float]  # an estimate, and its degrees of freedom
# Where a data set is too small to speak for itself: an SD of 0.2, growing to 0.35 at Cq 31.5 and 1.2 at Cq 35.
USUAL_VARIANCE, USUAL_GROWTH = (0.04, 30.0), (0.045, 10.0)


def _scarcity(cq: np.ndarray) -> np.ndarray:
    return 2 ** (np.clip(cq, KNEE, PLATEAU) - KNEE) - 1


@dataclass(frozen=True)
class NoiseModel:
    """A well's variance is σ² + κ (2^(Cq - 30) - 1) above Cq 30, and σ² below.

    σ² is the assay's own, or ``pooled`` for an assay with few groups. κ (``growth``) is the sampling noise of
    a few template copies, which doubles with each cycle. ``alpha`` is the share of good groups that are flagged.
    """

    assays: dict[str, Variance]
    pooled: Variance
    growth: Variance
    alpha: float

    def variance(self, groups: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each group's variance for one well, with Satterthwaite's degrees of freedom."""
        known = {assay_key(name): value for name, value in self.assays.items()}
        base, df = (
            each(
                groups.assay,
                lambda name: known.get(assay_key(name), self.pooled),
                float,
            )
            .reshape(-1, 2)
            .T
        )
        extra = self.growth[0] * _scarcity(groups.cq.to_numpy())
        return base + extra, (base + extra) ** 2 / (
            base**2 / df + extra**2 / self.growth[1]
        )

    def limit(self, groups: pd.DataFrame, *, own: bool = False) -> np.ndarray:
        """The largest acceptable SD; NaN for a single well.

        For new groups s²/σ² follows F. A group that helped to estimate σ² (``own``) holds a Beta-distributed
        share of the sum of squares, which is the same test with that group left out.
        """
        variance, df = self.variance(groups)
        inside = (groups.cq.to_numpy() <= KNEE) & (
            own and self.pooled != USUAL_VARIANCE
        )
        keys = pd.DataFrame(
            {"v": groups.detected.to_numpy() - 1.0, "df": df.round(1), "inside": inside}
        )
        keys = keys[keys.v > 0]
        cases = keys.drop_duplicates()
        v, total = cases.v.to_numpy(), cases.df.to_numpy()
        share = (
            betaincinv(v / 2, np.maximum(total - v, 1) / 2, 1 - self.alpha) * total / v
        )
        cases = cases.assign(
            ratio=np.where(
                cases.inside & (total > v), share, fdtri(v, total, 1 - self.alpha)
            )
        )
        ratio = np.full(len(groups), np.nan)
        ratio[keys.index] = keys.merge(cases, how="left").ratio
        return np.maximum(np.sqrt(variance * ratio), TOLERATED_SD)

    @property
    def table(self) -> pd.DataFrame:
        """Each assay's σ, and the limits that new groups of 2, 3 and 4 wells get below Cq 30."""
        rows = pd.DataFrame.from_dict(
            self.assays | {"(any other)": self.pooled},
            orient="index",
            columns=["sigma", "df"],
        )
        new = pd.DataFrame({"assay": rows.index, "cq": KNEE})
        limits = {
            f"limit, {n} wells": self.limit(new.assign(detected=n)) for n in (2, 3, 4)
        }
        return rows.assign(sigma=np.sqrt(rows.sigma), **limits).rename_axis("assay")


def fit_noise(groups: pd.DataFrame, alpha: float = 0.0025) -> NoiseModel:
    """Fit the noise model to replicate groups of any sizes."""
    require(
        0 < alpha < 0.5, f"alpha is a false-alarm rate between 0 and 0.5, not {alpha}."
    )
    replicated = groups.loc[groups.detected >= 2, ["assay", "cq", "sd", "detected"]]
    early, late = (
        replicated[replicated.cq <= KNEE],
        replicated[replicated.cq > KNEE + 1],
    )
    assays = {
        str(name): _pool(part.sd**2, part.detected - 1)
        for name, part in early.groupby("assay", sort=False)
        if len(part) >= FEWEST_GROUPS
    }
    pooled = (
        _pool(early.sd**2, early.detected - 1)
        if len(early) >= FEWEST_GROUPS
        else USUAL_VARIANCE
    )
    if len(late) < FEWEST_GROUPS:
        return NoiseModel(assays, pooled, USUAL_GROWTH, alpha)
    growth, df = USUAL_GROWTH
    base, scarcity = (
        NoiseModel(assays, pooled, (0.0, df), alpha).variance(late)[0],
        _scarcity(late.cq.to_numpy()),
    )
    for _ in range(
        30
    ):  # scale κ until the late groups are, on average, as noisy as the model says
        excess, df = _pool(late.sd**2 / (base + growth * scarcity), late.detected - 1)
        growth *= excess
    return NoiseModel(assays, pooled, (growth, df), alpha)


def _pool(variances: pd.Series, dfs: pd.Series) -> Variance:
    """The pooled variance, less the groups that are beyond doubt (p < 0.001) by the median's estimate.

    The median is about 40 % efficient, which sets the degrees of freedom of that first test.
    """
    s2, (sizes, size) = (
        variances.to_numpy(),
        np.unique(dfs.to_numpy(float), return_inverse=True),
    )
    df = sizes[size]
    rough = max(np.median(s2 / (chdtri(sizes, 0.5) / sizes)[size]), 1e-4)
    kept = s2 <= rough * fdtri(sizes, 0.4 * df.sum(), 0.999)[size]
    return max(float(np.average(s2[kept], weights=df[kept])), 1e-6), float(
        df[kept].sum()
    )
