"""Figures for teaching."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from .common import draw_rocs
from .style import CLASS_STYLES, panels, styled


@styled
def threshold(
    scores: pd.DataFrame, cut: float, rates: pd.DataFrame, roc: pd.DataFrame
) -> Figure:
    """Two classes with a threshold, and where that threshold lies on the ROC curve."""
    figure, (left, right) = panels(2, height=3.1)
    edges = np.histogram_bin_edges(scores.score, 30)
    for (side, colour, _), name in zip(CLASS_STYLES, ("ill", "healthy"), strict=True):
        left.hist(
            scores.score[scores.target == side],
            edges,
            histtype="stepfilled",
            facecolor=(colour, 0.45),
            edgecolor=colour,
            hatch="" if side else "////",
            label=name,
        )
    left.axvline(cut, color="black")
    left.set(xlabel="Score (right of the line is called ill)", ylabel="People")
    left.legend()
    sensitivity, specificity = rates.rate[["sensitivity", "specificity"]]
    draw_rocs(
        right,
        {"all thresholds": roc},
        f"Sensitivity {sensitivity:.0%}, specificity {specificity:.0%}",
    )
    right.plot(1 - specificity, sensitivity, "o", color="black")
    return figure


@styled
def boundaries(points: pd.DataFrame, models: Mapping[str, Any]) -> Figure:
    """Where each fitted model calls "ill" (blue). An SVM also gets its margin, and rings round its support vectors."""
    figure, axes = panels(
        len(models),
        columns=4,
        width=3.8 if len(models) == 1 else 2.3,
        height=3.7 if len(models) == 1 else 2.7,
    )
    plane, side = points.drop(columns="target"), np.linspace(-4, 4, 80)
    mesh = pd.DataFrame(
        np.dstack(np.meshgrid(side, side)).reshape(-1, 2), columns=plane.columns
    )
    shades = LinearSegmentedColormap.from_list(
        "classes", ["#F5C9A6", "white", "#A9D0EA"]
    )
    for ax, (title, model) in zip(axes, models.items(), strict=True):
        value = model.decision_function(mesh).reshape(len(side), -1)
        ax.imshow(
            np.tanh(value / 2),
            extent=(-4, 4, -4, 4),
            origin="lower",
            cmap=shades,
            vmin=-1,
            vmax=1,
        )
        has_margin = hasattr(model, "support_vectors_")
        if value.min() < 0 < value.max():
            ax.contour(
                side,
                side,
                value,
                [-1, 0, 1] if has_margin else [0],
                colors="black",
                linewidths=0.9,
                linestyles=["--", "-", "--"] if has_margin else "-",
            )
        if has_margin:
            ax.plot(
                *model.support_vectors_.T,
                "o",
                color="black",
                fillstyle="none",
                markersize=8,
                markeredgewidth=0.6,
            )
        for (target, colour, marker), name in zip(
            CLASS_STYLES, ("ill", "healthy"), strict=True
        ):
            ax.plot(
                *plane[points.target == target].to_numpy().T,
                marker,
                color=colour,
                markersize=3,
                label=name,
            )
        ax.set(
            title=title,
            xlabel=plane.columns[0],
            ylabel=plane.columns[1],
            xlim=(-4, 4),
            ylim=(-4, 4),
        )
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2
    )
    return figure
