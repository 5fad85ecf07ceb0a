"""Figures that both halves of the work use.

Every plot function returns a Matplotlib figure. It shows itself in a notebook, and
``figure.savefig("name.pdf")`` saves it.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import BLUE, GREY, entry, line, panels, short, stacked, styled, with_numbers

__all__ = ["curves", "intervals", "roc_grid", "rocs"]

CHANCE_AUC = 0.5
MOST_MARKED_POINTS = 14  # on a curve of more, the markers hide its dashes


@styled
def rocs(curves: Mapping[str, pd.DataFrame], title: str = "") -> Figure:
    """ROC curves in one panel.

    Parameters
    ----------
    curves
        By name, each with the columns ``fpr`` and ``tpr``.
    title
        Of the panel.

    Examples
    --------
    >>> from analysis_lib import simulate, stats
    >>> people = simulate.scores()
    >>> figure = rocs({"my test": stats.roc_curve(people.target, people.score)})
    """
    figure, (ax,) = panels(width=3.8, height=3.6)
    draw_rocs(ax, curves, title)
    return with_numbers(figure, roc_numbers(curves))


@styled
def roc_grid(grid: Mapping[str, Mapping[str, pd.DataFrame]]) -> Figure:
    """Several panels of ROC curves.

    Parameters
    ----------
    grid
        For each panel's title, its curves as :func:`rocs` takes them.

    Examples
    --------
    >>> curve = pd.DataFrame({"fpr": [0, 0.2, 1], "tpr": [0, 0.9, 1]})
    >>> figure = roc_grid({"serum": {"miR-21": curve}, "plasma": {"miR-21": curve}})
    """
    figure, axes = panels(len(grid), columns=3, width=2.7, height=2.8)
    for ax, (title, curves) in zip(axes, grid.items(), strict=True):
        draw_rocs(ax, curves, title)
    return figure


@styled
def curves(
    table: pd.DataFrame, ylabel: str, *, level: float | None = None, log: bool = False
) -> Figure:
    """Each column of a table against its index.

    Parameters
    ----------
    table
        The name of its index labels the horizontal axis.
    ylabel
        Of the vertical axis.
    level
        The height of a reference line.
    log
        Whether the horizontal axis is logarithmic.

    Examples
    --------
    >>> sizes = pd.Index([1, 2, 4], name="miRNAs")
    >>> figure = curves(pd.DataFrame({"RFE": [0.7, 0.8, 0.8]}, sizes), "AUC")
    """
    figure, (ax,) = panels(width=5.2, height=3)
    marker = "o" if len(table) <= MOST_MARKED_POINTS else None
    for i, (name, values) in enumerate(table.items()):
        ax.plot(values, label=entry(name), marker=marker, markersize=3, **line(i))
    if level is not None:
        ax.axhline(level, color=GREY, linewidth=0.6)
    if log:
        log_axis(ax)
    ax.set(xlabel=table.index.name, ylabel=ylabel)
    ax.legend()
    return figure


@styled
def intervals(
    table: pd.DataFrame,
    xlabel: str = "AUC",
    level: float = CHANCE_AUC,
    xlim: tuple[float, float] | None = None,
) -> Figure:
    """A dot and a bar for each row of a table.

    Parameters
    ----------
    table
        Three columns: the estimate, its low end and its high end.
    xlabel
        What is estimated.
    level
        The place of a reference line.
    xlim
        The ends of the axis.

    Examples
    --------
    >>> figure = intervals(pd.DataFrame([[0.8, 0.7, 0.9]], index=["miR-21"]))
    """
    figure, (ax,) = panels(width=6.6, height=0.9 + 0.27 * len(table))
    estimate, low, high = table.to_numpy(float).T
    rows = np.arange(len(table))
    ax.hlines(rows, low, high, color=BLUE)
    ax.plot(estimate, rows, "o", color=BLUE, markersize=4)
    ax.axvline(level, color=GREY, linewidth=0.6)
    ax.set_yticks(rows, [short(name, 60) for name in table.index])
    ax.set(xlabel=xlabel, xlim=xlim, ylim=(len(table) - 0.4, -0.6))
    return with_numbers(
        figure, table.rename_axis(table.index.name or "name").reset_index()
    )


def draw_rocs(ax: Axes, curves: Mapping[str, pd.DataFrame], title: str = "") -> None:
    """ROC curves, over the diagonal of chance."""
    for i, (name, curve) in enumerate(curves.items()):
        ax.plot(curve.fpr, curve.tpr, label=entry(name), **line(i))
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.5)
    limits = (-0.02, 1.02)
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", title=title)
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    ax.legend(
        loc="lower right", frameon=True, edgecolor="none", framealpha=0.85, fontsize=7
    )


def roc_numbers(curves: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The corners of ROC curves, under the names that their axes have."""
    names = {"fpr": "false_positive_rate", "tpr": "sensitivity"}
    return stacked("curve", curves)[["curve", *names]].rename(columns=names)


def log_axis(ax: Axes) -> None:
    """A logarithmic horizontal axis, with plain numbers: the style sets no maths."""
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("")
