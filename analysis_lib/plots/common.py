"""Figures that both halves of the work use."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .style import BLUE, GREY, line, panels, short, styled


def draw_rocs(ax: Any, curves: Mapping[str, pd.DataFrame], title: str = "") -> None:
    for i, (name, curve) in enumerate(curves.items()):
        ax.plot(curve.fpr, curve.tpr, label=name, **line(i))
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.5)
    ax.set(
        xlabel="1 − specificity",
        ylabel="Sensitivity",
        title=title,
        xlim=(-0.02, 1.02),
        ylim=(-0.02, 1.02),
        aspect="equal",
    )
    ax.legend(
        loc="lower right", frameon=True, edgecolor="none", framealpha=0.85, fontsize=7
    )


@styled
def rocs(curves: Mapping[str, pd.DataFrame], title: str = "") -> Figure:
    """ROC curves, by name."""
    figure, (ax,) = panels(width=3.8, height=3.6)
    draw_rocs(ax, curves, title)
    return figure


@styled
def roc_grid(grid: Mapping[str, Mapping[str, pd.DataFrame]]) -> Figure:
    """A panel of ROC curves for each title."""
    figure, axes = panels(len(grid), columns=3, width=2.7, height=2.8)
    for ax, (title, curves) in zip(axes, grid.items(), strict=True):
        draw_rocs(ax, curves, title)
    return figure


@styled
def curves(
    table: pd.DataFrame, ylabel: str, *, level: float | None = None, log: bool = False
) -> Figure:
    """Each column against the index, with a reference ``level``."""
    figure, (ax,) = panels(width=5.2, height=3)
    for i, name in enumerate(table):
        ax.plot(
            table.index,
            table[name],
            label=name,
            marker="o" if len(table) < 15 else None,
            markersize=3,
            **line(i),
        )
    if level is not None:
        ax.axhline(level, color=GREY, linewidth=0.6)
    if log:
        log_axis(ax)
    ax.set(xlabel=table.index.name, ylabel=ylabel)
    ax.legend()
    return figure


def log_axis(ax: Any) -> None:
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("")


@styled
def intervals(
    table: pd.DataFrame,
    xlabel: str = "AUC",
    level: float = 0.5,
    xlim: tuple[float, float] | None = None,
) -> Figure:
    """A dot and a bar for each row of three columns: the estimate, and its low and high ends."""
    figure, (ax,) = panels(width=6.6, height=0.9 + 0.27 * len(table))
    middle, low, high = table.to_numpy(float).T
    ax.hlines(np.arange(len(table)), low, high, color=BLUE)
    ax.plot(middle, np.arange(len(table)), "o", color=BLUE, markersize=4)
    ax.axvline(level, color=GREY, linewidth=0.6)
    ax.set_yticks(range(len(table)), [short(name, 60) for name in table.index])
    ax.set(xlabel=xlabel, xlim=xlim, ylim=(len(table) - 0.4, -0.6))
    return figure
