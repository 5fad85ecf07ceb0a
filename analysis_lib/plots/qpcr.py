"""Figures of replicates, scores and calls."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.special import chdtr

from ..qpcr import Bayes
from .common import draw_rocs
from .style import BLUE, CLASS_STYLES, GREY, PURPLE, RED, panels, short, styled

Names = tuple[str, str]
# Orange, yellow, light green and green. The sure zones are darker, and every zone is labelled.
ZONES = ("#F6BE7E", "#FDF6C3", "#E0F3DC", "#8FCFB4")


@styled
def noise_fit(sd: pd.DataFrame, noise: pd.DataFrame, replicates: int) -> Figure:
    """The observed distribution of each assay's replicate SDs, the fitted χ² law, and the limit."""
    figure, axes = panels(sd.shape[1], columns=3, width=2.4, height=2.5)
    s, df = (
        np.linspace(0, 1.1 * max(sd.max().max(), noise.sigma_max.max()), 200),
        replicates - 1,
    )
    for ax, (assay, observed) in zip(axes, sd.items(), strict=True):
        fit = noise.loc[assay]
        ax.ecdf(observed, color="black", linewidth=1, label="observed")
        ax.plot(
            s,
            chdtr(df, df * (s / fit.sigma) ** 2),
            color=BLUE,
            linestyle="--",
            label="fitted",
        )
        ax.axvline(fit.sigma_max, color=RED, linestyle=":", label="σmax")
        ax.set(
            title=f"{assay}: σ = {fit.sigma:.2f}, p = {fit.ks_p:.2f}",
            xlabel="Replicate SD (cycles)",
            ylim=(0, 1.03),
        )
    axes[0].set_ylabel("Cumulative share")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3
    )
    return figure


@styled
def replicate_scatter(groups: pd.DataFrame) -> Figure:
    """Each group's SD against its Cq, with its limit. Thinned to 3,000 groups, and as many flagged ones."""
    figure, (ax,) = panels(width=6, height=3)
    good, bad = (
        part.iloc[:: len(part) // 3000 + 1]
        for part in (groups[groups.flag != "outlier"], groups[groups.flag == "outlier"])
    )
    ax.plot(
        good.cq, good.sd_limit, "_", color=GREY, alpha=0.5, markersize=4, label="limit"
    )
    ax.plot(
        good.cq,
        good.sd,
        "o",
        color=BLUE,
        alpha=0.5,
        markersize=2.5,
        label="within its limit",
    )
    ax.plot(bad.cq, bad.sd, "x", color=RED, label="outlier")
    ax.set(xlabel="Mean Cq", ylabel="Replicate SD (cycles)", ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@styled
def session_shifts(first: pd.DataFrame, second: pd.DataFrame, classes: Names) -> Figure:
    """Each score in two sessions."""
    names = first.columns.drop("target")
    figure, axes = panels(len(names), columns=3, width=2.4, height=2.6)
    for ax, name in zip(axes, names, strict=True):
        for (side, colour, marker), label in zip(CLASS_STYLES, classes, strict=True):
            for x, table in enumerate((first, second)):
                values = table[name][table.target == side].dropna()
                across = (
                    x
                    + (-0.18 if side else 0.18)
                    + np.linspace(-0.08, 0.08, len(values))
                )
                ax.plot(
                    across,
                    values,
                    marker,
                    color=colour,
                    markersize=3,
                    label=None if x else label,
                )
        ax.set(
            xticks=[0, 1],
            xticklabels=["Session I", "Session II"],
            ylabel=f"{name} (cycles)",
        )
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2
    )
    return figure


def draw_histogram(
    ax: Any,
    score: pd.Series,
    y: pd.Series,
    bayes: Bayes,
    classes: Names,
    width: float | None = 1,
) -> None:
    """Shares of each class in bins of ``width``, with the overlap in magenta, under the fitted normals."""
    width = width or np.ptp(score) / min(40, 6 + np.sqrt(len(score)))
    edges = (
        np.arange(np.floor(score.min() / width), np.floor(score.max() / width) + 2)
        * width
    )
    shares = [
        np.histogram(score[y == side], edges)[0] / (y == side).sum()
        for side in (True, False)
    ]
    x = np.linspace(edges[0] - width, edges[-1] + width, 200)
    for (side, colour, _), share, name, mean, sd in zip(
        CLASS_STYLES, shares, classes, bayes.mean, bayes.sd, strict=True
    ):
        ax.stairs(
            share,
            edges,
            fill=True,
            facecolor=(colour, 0.55),
            edgecolor=colour,
            hatch="" if side else "////",
            label=" " + short(name),
        )
        density = np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        ax.plot(x, width * density, color=colour, linestyle="-" if side else "--")
    ax.stairs(np.minimum(*shares), edges, fill=True, color=PURPLE, label=" both")
    ax.set(xlabel=f"{short(score.name, 60)} (cycles)", ylabel="Share of the class")
    ax.set_ylim(0, 1.2 * ax.get_ylim()[1])
    ax.legend(
        ncols=3,
        loc="upper center",
        columnspacing=0.8,
        handletextpad=0.2,
        frameon=True,
        edgecolor="none",
        framealpha=1,
    )


@styled
def histograms(
    scores: pd.DataFrame,
    fits: Mapping[str, Bayes],
    classes: Names,
    width: float | None = 1,
) -> Figure:
    """A histogram for each fitted score. A ``width`` of None suits the bins to the data."""
    figure, axes = panels(len(fits), width=3.5 if len(fits) > 1 else 5)
    for ax, (name, bayes) in zip(axes, fits.items(), strict=True):
        known = scores[name].notna()
        draw_histogram(
            ax, scores[name][known], scores.target[known], bayes, classes, width
        )
    return figure


@styled
def histogram_and_roc(
    scores: pd.DataFrame,
    name: str,
    bayes: Bayes,
    classes: Names,
    curves: Mapping[str, pd.DataFrame],
) -> Figure:
    """One score's histogram with its threshold and error, beside ROC curves."""
    figure, (left, right) = panels(2, height=3.1)
    known = scores[name].notna()
    draw_histogram(left, scores[name][known], scores.target[known], bayes, classes)
    _draw_threshold(partial(left.axvline, ymax=0.88), *bayes.threshold(), "#00684B")
    draw_rocs(right, curves)
    right.lines[0].set(color="#00684B", linestyle="--")
    right.lines[1].set(color=RED, linestyle="-", zorder=1)
    right.legend(loc="lower right")
    return figure


def _draw_threshold(draw: Any, threshold: float, error: float, colour: str) -> None:
    if np.isfinite(threshold):
        draw(threshold, color=colour, linewidth=1.7)
        for side in (-1, 1):
            draw(threshold + side * error, color=colour, linewidth=0.7, linestyle="--")


def draw_zones(
    ax: Any, points: pd.DataFrame, name: str, thresholds: pd.DataFrame, bayes: Bayes
) -> None:
    points = points[points[name].notna()]
    score, x = points[name].to_numpy(), np.arange(1, len(points) + 1)
    ends = np.r_[
        score,
        bayes.mean,
        thresholds.threshold - thresholds.error,
        thresholds.threshold + thresholds.error,
    ]
    low, high = np.nanmin(ends), np.nanmax(ends)
    low, high = low - 0.08 * (high - low), high + 0.08 * (high - low)
    first, last = (low, high)[:: bayes.direction]
    # Odds that are never crossed lie off the plot: below it if a lower threshold is missing, else above.
    cuts = thresholds.threshold.to_numpy()
    passed = np.arange(3) < (
        np.isfinite(cuts).argmax()
        if np.isfinite(cuts).any()
        else 1 + (bayes.prior > 0.5)
    )
    edges = np.r_[
        first, np.where(np.isfinite(cuts), cuts, np.where(passed, first, last)), last
    ]
    for colour, start, end in zip(ZONES, edges, edges[1:], strict=False):
        ax.axhspan(start, end, color=colour, linewidth=0, zorder=0)
    for (odds, row), colour in zip(
        thresholds.iterrows(), (RED, "black", BLUE), strict=True
    ):
        _draw_threshold(ax.axhline, row.threshold, row.error, colour)
        if np.isfinite(row.threshold):
            ax.text(
                1.01,
                row.threshold,
                odds,
                transform=ax.get_yaxis_transform(),
                va="center",
                size=7,
                color=colour,
            )
    noisy, biased = (
        points.get(kind, pd.Series(False, points.index)).to_numpy(bool)
        for kind in ("variability_outlier", "bias_outlier")
    )
    look = (
        {"s": 24, "linewidths": 0.9, "zorder": 3}
        if len(x) < 300
        else {"s": 4, "linewidths": 0, "alpha": 0.5, "zorder": 1}
    )
    kinds = [
        (points.target == side, colour, marker) for side, colour, marker in CLASS_STYLES
    ]
    for members, colour, marker in [*kinds, (points.target.isna(), "black", "D")]:
        for rows, shape, face in (
            (~noisy & ~biased, marker, colour),
            (noisy, marker, "white"),
            (biased & ~noisy, "s", colour),
        ):
            if (rows := rows & members.to_numpy()).any():
                ax.scatter(
                    x[rows],
                    score[rows],
                    marker=shape,
                    facecolors=face,
                    edgecolors=colour,
                    **look,
                )
    if len(x) <= 12:
        ax.set_xticks(
            x,
            [short(sample, 14) for sample in points.index],
            rotation=0
            if max(map(len, points.index.astype(str)), default=0) < 5
            else 60,
        )
    ax.set(
        xlabel="Sample",
        ylabel=f"{short(name)} (cycles)",
        ylim=(low, high),
        xlim=(0, len(x) + 1),
    )


@styled
def zones(
    points: pd.DataFrame,
    fits: Mapping[str, Bayes],
    classes: Names,
    thresholds: pd.DataFrame | None = None,
) -> Figure:
    """Scores over the four zones of each classifier; ``thresholds`` replaces the classifier's own.

    ``points`` has a column per score, ``target`` (NaN if unknown), and perhaps ``variability_outlier`` and
    ``bias_outlier``.
    """
    single = len(fits) == 1
    figure, axes = panels(
        len(fits), width=7 if single else 3.6, height=3.4 if single else 3
    )
    for ax, (name, bayes) in zip(axes, fits.items(), strict=True):
        draw_zones(
            ax,
            points,
            name,
            bayes.thresholds if thresholds is None else thresholds,
            bayes,
        )
    target, versus = (short(name, 24) for name in classes)
    marks = [
        (label, colour, marker, colour)
        for (side, colour, marker), label in zip(
            CLASS_STYLES, (target, versus), strict=True
        )
        if (points.target == side).any()
    ]
    marks += [("no diagnosis", "black", "D", "black")] * bool(
        points.target.isna().any()
    )
    for kind, label, shape, face in (
        ("variability_outlier", "variability outlier", "o", "white"),
        ("bias_outlier", "bias outlier", "s", GREY),
    ):
        marks += [(label, GREY, shape, face)] * bool(np.any(points.get(kind, False)))
    handles: list[Any] = [
        Line2D(
            [],
            [],
            linestyle="",
            marker=m,
            color=c,
            markerfacecolor=f,
            label=" " + label,
        )
        for label, c, m, f in marks
    ]
    labels = (
        f"{versus} at 90:10 or more",
        f"{versus} below 90:10",
        f"{target} below 90:10",
        f"{target} at 90:10 or more",
    )
    handles += [
        Patch(color=colour, label=" " + label)
        for colour, label in zip(ZONES, labels, strict=True)
    ][:: -next(iter(fits.values())).direction]
    handles.append(
        Line2D(
            [],
            [],
            color="black",
            linestyle="--",
            linewidth=0.7,
            label=" threshold ± error",
        )
    )
    if len(fits) % 2 and not single:
        figure.legend(
            handles=handles,
            loc="center",
            bbox_to_anchor=(0.76, 0.5 / np.ceil(len(fits) / 2)),
        )
    else:
        figure.legend(handles=handles, loc="outside right center", borderpad=1.2)
    return figure


@styled
def pair(scores: pd.DataFrame, x: str, y: str, classes: Names) -> Figure:
    """One score against another."""
    figure, (ax,) = panels(width=4, height=3.2)
    for (side, colour, marker), name in zip(CLASS_STYLES, classes, strict=True):
        ax.plot(
            x,
            y,
            marker,
            data=scores[scores.target == side],
            color=colour,
            markersize=4,
            label=name,
        )
    ax.set(xlabel=f"{x} (cycles)", ylabel=f"{y} (cycles)")
    ax.legend()
    return figure
