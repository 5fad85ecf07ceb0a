"""The variants and tables of Ricci et al. 2015, for any assays, number of replicates and linear score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import optimize, stats

from ..core.classes import Classes
from ..errors import require
from ..stats import auc
from .bayes import Bayes
from .replicates import summarise_replicates
from .score import parse_score


def fit_ks(sd: pd.Series, replicates: int, alpha: float) -> pd.Series:
    """The σ whose χ² law lies closest to the SDs by the Kolmogorov-Smirnov distance, and the paper's limit.

    The limit is σ √χ²(1 - alpha). It leaves out the degrees of freedom, so its real false-alarm rate is lower.
    """
    require(
        len(sd) >= 3 and sd.median() > 0,
        "The K-S fit needs at least 3 groups whose replicates differ.",
    )
    df, squares, steps = (
        replicates - 1,
        np.sort(sd) ** 2,
        np.linspace(0, 1, len(sd) + 1),
    )

    def imbalance(log_sigma: float) -> float:
        cdf = stats.chi2.cdf(df * squares / np.exp(2 * log_sigma), df)
        return np.max(steps[1:] - cdf) - np.max(cdf - steps[:-1])

    sigma = np.exp(
        optimize.brentq(imbalance, np.log(sd.median()) - 20, np.log(sd.max()) + 20)
    )
    test, critical = (
        stats.kstest(df * squares / sigma**2, stats.chi2(df).cdf),
        stats.chi2.isf(alpha, df),
    )
    return pd.Series(
        {
            "n": len(sd),
            "sigma": sigma,
            "ks_d": test.statistic,
            "ks_p": test.pvalue,
            "sigma_max": sigma * np.sqrt(critical),
            "rms_sd": np.sqrt(squares.mean()),
            "fourth_root": squares.var() ** 0.25,
            "outliers": (sd > sigma * np.sqrt(critical)).sum(),
            "real_alpha": stats.chi2.sf(df * critical, df),
        }
    )


@dataclass(frozen=True)
class Session:
    """One session's full sets of replicates: ``cq`` and ``sd`` have a row per subject and a column per assay."""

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
        groups, labels = (
            summarise_replicates(wells),
            wells.groupby("sample", sort=False).label.first(),
        )
        full = groups[groups.detected == replicates]
        require(
            replicates >= 2 and len(full),
            f"No sample has {replicates} replicates of an assay; at least 2 are needed.",
        )
        cq, sd = (
            full.pivot(index="sample", columns="assay", values=name).reindex(
                labels.index
            )
            for name in ("cq", "sd")
        )
        classes = Classes.choose(labels, target)
        return cls(
            cq,
            sd,
            classes.encode(labels).astype(bool),
            classes.names,
            replicates,
            alpha,
        )

    @cached_property
    def noise(self) -> pd.DataFrame:
        """Table 1, on the subjects with every assay. An assay with outliers is fitted again without them."""
        rows = {}
        for assay, sd in self.sd.dropna().items():
            rows[assay] = fit = fit_ks(sd, self.replicates, self.alpha)
            if fit.outliers:
                rows[f"{assay} without outliers"] = fit_ks(
                    sd[sd <= fit.sigma_max], self.replicates, self.alpha
                )
        return (
            pd.DataFrame(rows)
            .T.astype({"n": int, "outliers": int})
            .rename_axis("assay")
        )

    @property
    def limits(self) -> pd.Series:
        return (
            self.noise.sigma_max if self.given_limits is None else self.given_limits
        )[self.sd.columns]

    def with_limits_of(self, training: "Session") -> "Session":
        return replace(self, given_limits=training.limits)

    @property
    def outliers(self) -> pd.DataFrame:
        """The groups whose SD exceeds the limit."""
        sd = (
            self.sd.where(self.sd > self.limits)
            .stack()
            .dropna()
            .rename("sd")
            .reset_index()
        )
        return sd.assign(sigma_max=sd.assay.map(self.limits)).set_index("sample")

    def score(self, text: str, *, keep_outliers: bool = False) -> pd.Series:
        """A score, in the subjects whose assays in it are complete and are not outliers."""
        weights = parse_score(text, self.cq.columns)
        cq = self.cq if keep_outliers else self.cq.where(self.sd <= self.limits)
        return cq[weights.index].dropna() @ weights

    def scores(self, texts: Mapping[str, str], on: str | None = None) -> pd.DataFrame:
        """A column per score, and ``target``. With ``on``, only the subjects that qualify for that score."""
        table = pd.DataFrame(
            {name: self.score(text) for name, text in texts.items()}, self.y.index
        ).assign(target=self.y)
        return (
            table.dropna(how="all", subset=list(texts))
            if on is None
            else table.loc[self.score(on).index]
        )


def each_score(scores: pd.DataFrame) -> dict[str, tuple[pd.Series, pd.Series]]:
    """The values and classes of each column of :meth:`Session.scores`, without its gaps."""
    return {
        name: (scores[name].dropna(), scores.target[scores[name].notna()])
        for name in scores.columns.drop("target")
    }


def describe_classes(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 3. Shapiro-Wilk is not defined above 5,000 values, so it then takes an even spread of them."""
    rows: dict[str, dict[str, float]] = {}
    for name, (score, y) in each_score(scores).items():
        row = rows.setdefault(name, {})
        for side, values in (("target", score[y]), ("versus", score[~y])):
            normal = (
                stats.shapiro(values.iloc[:: (len(values) - 1) // 5000 + 1]).pvalue
                if len(values) > 2
                else np.nan
            )
            summary = {
                "n": len(values),
                "mean": values.mean(),
                "sd": values.std(),
                "se": values.sem(),
                "shapiro_p": normal,
            }
            row |= {f"{key}_{side}": value for key, value in summary.items()}
        row["welch_p"], row["student_p"] = (
            stats.ttest_ind(score[y], score[~y], equal_var=e).pvalue
            for e in (False, True)
        )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("score")


def compare_sessions(
    first: pd.DataFrame, second: pd.DataFrame, classes: tuple[str, str]
) -> pd.DataFrame:
    """Table 2: each score in each class of two sessions, and the shift with its standard error."""
    rows = {}
    for name, side in zip(classes, (True, False), strict=True):
        for score in first.columns.drop("target"):
            a, b = (
                table[score][table.target == side].dropna() for table in (first, second)
            )
            shift = (
                b.mean() - a.mean(),
                np.hypot(a.sem(), b.sem()),
                stats.ttest_ind(a, b, equal_var=False).pvalue,
            )
            rows[name, score] = (
                len(a),
                a.mean(),
                a.std(),
                len(b),
                b.mean(),
                b.std(),
                *shift,
            )
    columns = [
        "n_I",
        "mean_I",
        "sd_I",
        "n_II",
        "mean_II",
        "sd_II",
        "shift",
        "error",
        "welch_p",
    ]
    return pd.DataFrame(
        rows.values(),
        pd.MultiIndex.from_tuples(rows, names=["class", "score"]),
        columns,
    )


def threshold_table(scores: pd.DataFrame, prior: float = 0.5) -> pd.DataFrame:
    """Table 4."""
    tables = {
        name: Bayes.fit(*data, prior).thresholds.stack()
        for name, data in each_score(scores).items()
    }
    table = pd.DataFrame(tables).T.rename_axis("score")
    return table.set_axis(
        [
            odds if kind == "threshold" else f"{odds} error"
            for odds, kind in table.columns
        ],
        axis=1,
    )


def confusion_table(scores: pd.DataFrame, prior: float = 0.5) -> pd.DataFrame:
    """Table 5: subjects of each class by zone, from sure-versus to sure-target, and the accuracies."""
    rows = {}
    for name, (score, y) in each_score(scores).items():
        bayes = Bayes.fit(score, y, prior)
        zone = bayes.zone(score)
        right = (zone >= 2) == y
        counts = [
            " ".join(map(str, np.bincount(zone[side], minlength=4))) for side in (y, ~y)
        ]
        rates = (
            right.mean(),
            (right & (zone % 3 == 0)).mean(),
            *bayes.predicted_accuracy,
            auc(y, bayes.direction * score),
        )
        rows[name] = (*counts, int((zone % 3 > 0).sum()), *rates)
    columns = "zones_target zones_versus grey accuracy accuracy_at_90_10 predicted predicted_error auc"
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=columns.split()
    ).rename_axis("score")


def correlation_table(
    scores: pd.DataFrame, pairs: list[tuple[str, str]], classes: tuple[str, str]
) -> pd.DataFrame:
    """Table 6, with the coefficient c of Eq. 9 and the factor √(1 - r²) by which it narrows the first score."""
    rows = {}
    for a, b in pairs:
        for name, part in zip(
            ("all", *classes),
            (scores, scores[scores.target], scores[~scores.target]),
            strict=True,
        ):
            both = part[[a, b]].dropna()
            r, p = stats.pearsonr(both[a], both[b])
            rows[f"{a} ~ {b}", name] = (
                len(both),
                r,
                p,
                -r * both[a].std() / both[b].std(),
                np.sqrt(1 - r * r),
            )
    return pd.DataFrame(
        rows.values(),
        pd.MultiIndex.from_tuples(rows, names=["pair", "subjects"]),
        ["n", "r", "p", "c", "narrowing"],
    )


def apply_to(
    session: Session, text: str, bayes: Bayes, outside: float = 0.01
) -> pd.DataFrame:
    """The paper's test of an independent set: each subject's call, and both kinds of outlier."""
    score = session.score(text, keep_outliers=True)
    y, zone, tail = session.y[score.index], bayes.zone(score), bayes.tail(score)
    return pd.DataFrame(
        {
            "score": score,
            "target": y,
            "call": np.where(zone >= 2, *session.classes),
            "right": (zone >= 2) == y,
            "at_90_10": zone % 3 == 0,
            "variability_outlier": ~score.index.isin(session.score(text).index),
            "bias_p": tail.max(axis=0),
            "own_class_p": np.where(y, *tail),
            "bias_outlier": tail.max(axis=0) < outside,
        }
    )
