"""Figures of a discovery study."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .common import draw_rocs, log_axis
from .style import BLUE, COLOURS, GREY, RED, line, panels, short, styled


@styled
def flowchart(
    rows: Sequence[Sequence[str]],
    inside: tuple[int, int] | None = None,
    label: str = "",
) -> Figure:
    """Rows of boxes from top to bottom, with a labelled frame round the rows ``inside`` (first, last)."""
    figure, (ax,) = panels(width=7, height=0.72 * len(rows))
    places = [(np.arange(len(row)) + 0.5) / len(row) for row in rows]
    box = {"boxstyle": "round,pad=0.4", "facecolor": "#E8F2F9", "edgecolor": BLUE}
    for y, (row, xs) in enumerate(zip(rows, places, strict=True)):
        for x, text in zip(xs, row, strict=True):
            ax.text(x, y, text, ha="center", va="center", size=8, bbox=box)
            if y < len(rows) - 1:
                ax.plot([x, x], [y, y + 0.45], color=GREY, linewidth=0.8)
            if y:
                top = y - 0.14 - 0.09 * text.count("\n")
                ax.annotate(
                    "",
                    (x, top),
                    (x, y - 0.55),
                    arrowprops={
                        "arrowstyle": "-|>",
                        "color": GREY,
                        "shrinkA": 0,
                        "linewidth": 0.8,
                    },
                )
        if y:
            both = np.r_[xs, places[y - 1]]
            ax.plot([both.min(), both.max()], [y - 0.55] * 2, color=GREY, linewidth=0.8)
    if inside:
        ax.axhspan(
            inside[0] - 0.42,
            inside[1] + 0.34,
            facecolor="#FFFAEB",
            edgecolor=RED,
            linestyle="--",
            zorder=0,
            clip_on=False,
        )
        ax.text(0.01, inside[0] - 0.33, label, color=RED, size=8, va="top")
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.6, -0.4))
    ax.axis("off")
    return figure


@styled
def detection(shares: pd.DataFrame, kept: np.ndarray, threshold: float) -> Figure:
    """How often each feature is detected, in the batch that detects it least."""
    figure, (ax,) = panels(width=5.2, height=2.8)
    least, edges = shares.min(axis=1), np.linspace(0, 1, 21)
    ax.hist(
        least[~kept],
        edges,
        color="#CCCCCC",
        hatch="////",
        edgecolor=GREY,
        label=f"dropped ({(~kept).sum():,})",
    )
    ax.hist(least[kept], edges, color=BLUE, label=f"kept ({kept.sum():,})")
    ax.set(
        yscale="log",
        xlabel=f"Share of samples above {threshold} TPM"
        + (", in the worse cohort" if shares.shape[1] > 1 else ""),
        ylabel="miRNAs",
    )
    ax.yaxis.set_major_formatter("{x:g}")
    ax.legend()
    return figure


@styled
def components(views: Mapping[str, pd.DataFrame], kinds: np.ndarray) -> Figure:
    """Samples on two principal components, marked by batch or class (the first seven kinds apart)."""
    figure, axes = panels(len(views), width=3.5 if len(views) > 1 else 4.5, height=3.2)
    for ax, (title, view) in zip(axes, views.items(), strict=True):
        for i, name in enumerate(np.unique(kinds)):
            look = {
                "color": COLOURS[i % 7],
                "alpha": 0.7,
                "markersize": 3.5 if len(kinds) < 500 else 1.5,
            }
            ax.plot(
                *view[kinds == name].to_numpy().T,
                "o^sDv<>"[i % 7],
                label=" " + short(name, 24) if i < 7 else None,
                **look,
            )
        ax.set(title=title, xlabel=view.columns[0], ylabel=view.columns[1])
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3
    )
    return figure


@styled
def correlations(matrix: pd.DataFrame) -> Figure:
    """A correlation matrix, in the order given."""
    import seaborn  # it takes longer to import than a report takes to draw

    figure, (ax,) = panels(width=6.6, height=5.6)
    named = matrix.rename(index=short, columns=short)
    step = len(matrix) // 45 + 1
    seaborn.heatmap(
        named,
        ax=ax,
        cmap="RdBu_r",
        vmin=-1,
        vmax=1,
        xticklabels=step,
        yticklabels=step,
        rasterized=True,
        cbar_kws={"label": "Pearson r", "shrink": 0.6},
    )
    ax.tick_params(labelsize=6, length=1.5)
    return figure


def _draw_grid(ax: Any, table: pd.DataFrame, low: float, form: str) -> None:
    values = table.to_numpy(float)
    ax.imshow(values, cmap="Blues", vmin=low, vmax=1, aspect="auto")
    for (i, j), value in np.ndenumerate(values):
        if value > 0:
            ax.text(
                j,
                i,
                format(value, form) if form else "✓",
                ha="center",
                va="center",
                size=7.5,
                color="white" if value > low + 0.6 * (1 - low) else "black",
            )
    crowded = sum(len(str(name)) for name in table.columns) > 22
    ax.set_xticks(
        range(table.shape[1]),
        [short(name) for name in table.columns],
        rotation=30 * crowded,
        ha="right" if crowded else "center",
    )
    ax.set_yticks(range(len(table)), [short(name) for name in table.index])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


@styled
def auc_tables(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Tables of AUCs side by side."""
    figure, axes = panels(
        len(tables),
        columns=3,
        width=(5, 3.7, 2.9)[min(len(tables), 3) - 1],
        height=1.1 + 0.28 * max(map(len, tables.values())),
    )
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        _draw_grid(ax, table, 0.5, ".2f")
        ax.set_title(title)
    return figure


@styled
def selections(
    frequencies: pd.DataFrame,
    title: str = "Share of training folds in which it was chosen",
) -> Figure:
    """Which selector chose which feature."""
    figure, (ax,) = panels(
        width=max(4.6, 2 + 0.7 * frequencies.shape[1]),
        height=1.1 + 0.2 * len(frequencies),
    )
    _draw_grid(
        ax, frequencies, 0, "" if (frequencies.dtypes == "bool").all() else ".0%"
    )
    ax.set_title(title)
    return figure


@styled
def lasso_path(weights: pd.DataFrame, auc: np.ndarray, chosen: float) -> Figure:
    """Weights (a column per feature) and the inner AUC against C. The first six features to enter are named."""
    figure, (left, right) = panels(2, width=3.7, height=3.1)
    used = weights.loc[:, weights.ne(0).any()]
    used = used.iloc[
        :,
        np.lexsort(
            (
                -used.abs().iloc[len(used) // 4].to_numpy(),
                used.ne(0).to_numpy().argmax(axis=0),
            )
        ),
    ]
    left.plot(used.index, used.iloc[:, 6:], color="#CCCCCC", linewidth=0.5)
    for i, name in enumerate(used.columns[:6]):
        left.plot(used.index, used[name], label=short(name), **line(i))
    right.plot(weights.index, auc, "o-", color=BLUE, markersize=3)
    for ax, ylabel in ((left, "Weight"), (right, "Inner cross-validated AUC")):
        log_axis(ax)
        ax.axvline(chosen, color="black", linewidth=0.7)
        ax.set(xlabel="C (larger is a weaker penalty)", ylabel=ylabel)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def panel_performance(curve: pd.DataFrame, size: int, roc: pd.DataFrame) -> Figure:
    """The panel's AUC at each size with its interval, and the mean ROC curve of the chosen size."""
    figure, (left, right) = panels(2, height=3.1)
    left.fill_between(
        curve.index,
        curve.low,
        curve.high,
        color=BLUE,
        alpha=0.15,
        linewidth=0,
        label="95 % interval",
    )
    left.plot(curve.index, curve.auc, "o-", color=BLUE, markersize=4)
    left.plot(
        size,
        curve.auc[size],
        "o",
        color=RED,
        markersize=10,
        fillstyle="none",
        label="this panel",
    )
    left.axhline(0.5, color=GREY, linewidth=0.6)
    left.set(
        xlabel="Assays in the panel",
        ylabel="Cross-validated AUC",
        xticks=curve.index,
        ylim=(None, 1.01),
    )
    left.legend(loc="lower right", frameon=True, edgecolor="none")
    draw_rocs(right, {f"{size} assays, AUC {curve.auc[size]:.2f}": roc})
    return figure


@styled
def permutations(null: np.ndarray, observed: float) -> Figure:
    """AUCs under shuffled labels, and the observed one."""
    figure, (ax,) = panels(width=5, height=2.4)
    ax.hist(
        null[np.isfinite(null)],
        np.linspace(0, 1, 51),
        color="#BBBBBB",
        label="labels shuffled",
    )
    ax.axvline(observed, color=RED, label="real labels")
    ax.set(xlabel="Cross-validated AUC", ylabel="Permutations")
    ax.legend(loc="upper left")
    return figure
