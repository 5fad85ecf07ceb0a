"""The figure of samples over the four zones of a classifier."""

from collections.abc import Mapping
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...qpcr import Bayes
from ..style import BLUE, CLASS_STYLES, GREY, RED, panels, short, styled
from .scores import draw_threshold

# In the order of Decision.zone: orange, yellow, light green and green. The sure zones
# are the darker ones, and every zone is labelled.
ZONE_COLOURS = ("#F6BE7E", "#FDF6C3", "#E0F3DC", "#8FCFB4")
THRESHOLD_COLOURS = (RED, "black", BLUE)
MARGIN = 0.08  # above and below all that is drawn, as a share of its range
LABEL_HEIGHT = 0.035  # of a threshold's label, as a share of the axis
CROWD = 300  # from this many samples on, full-size markers would hide the thresholds
MOST_NAMED = 12  # the names of more samples do not fit under the axis
LONGEST_LEVEL_NAME = 4  # longer names are slanted


@styled
def zones(
    points: pd.DataFrame,
    fits: Mapping[str, Bayes],
    classes: tuple[str, str],
    thresholds: pd.DataFrame | None = None,
) -> Figure:
    """Samples over the four zones of each classifier.

    Parameters
    ----------
    points
        A table of scores, in which ``target`` is NaN for a sample of unknown class.
        The columns ``variability_outlier`` and ``bias_outlier`` mark samples, if
        they are there.
    fits
        The classifier of each score that is to be drawn.
    classes
        The names of the target and the versus class.
    thresholds
        The three borders of the zones, in place of ``Bayes.thresholds`` and in its
        form. If none of them exists, the classifier's prior says which zone fills
        the figure.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> people = simulate.scores(20)
    >>> bayes = Bayes.fit(people.score, people.target)
    >>> figure = zones(people, {"score": bayes}, ("ill", "healthy"))
    """
    if len(fits) == 1:
        figure, axes = panels(width=7, height=3.4)
    else:
        figure, axes = panels(len(fits), width=3.6, height=3)
    for ax, (name, bayes) in zip(axes, fits.items(), strict=True):
        borders = bayes.thresholds if thresholds is None else thresholds
        _draw_panel(ax, points[points[name].notna()], name, borders, bayes)

    first_fit = next(iter(fits.values()))
    sure_odds = borders.index[-1]
    handles = _legend(points, classes, first_fit.direction, sure_odds)
    has_empty_panel = len(fits) > 1 and len(fits) % 2 == 1
    if has_empty_panel:
        rows = ceil(len(fits) / 2)
        figure.legend(handles=handles, loc="center", bbox_to_anchor=(0.76, 0.5 / rows))
    else:
        figure.legend(handles=handles, loc="outside right center", borderpad=1.2)
    return figure


def _draw_panel(
    ax: Axes, points: pd.DataFrame, name: str, thresholds: pd.DataFrame, bayes: Bayes
) -> None:
    low, high = _limits(points[name], thresholds, bayes)
    edges = _zone_edges(thresholds.threshold.to_numpy(), bayes, low, high)
    for colour, (start, end) in zip(ZONE_COLOURS, pairwise(edges), strict=True):
        ax.axhspan(start, end, color=colour, linewidth=0, zorder=0)
    _draw_thresholds(ax, thresholds, LABEL_HEIGHT * (high - low))
    _draw_samples(ax, points, name)
    if len(points) <= MOST_NAMED:
        _name_samples(ax, points.index)
    ax.set(xlabel="Sample", ylabel=f"{short(name)} (cycles)")
    ax.set(xlim=(0, len(points) + 1), ylim=(low, high))


def _limits(
    score: pd.Series, thresholds: pd.DataFrame, bayes: Bayes
) -> tuple[float, float]:
    """The ends of an axis that holds the samples, the class means and the borders."""
    below = thresholds.threshold - thresholds.error
    above = thresholds.threshold + thresholds.error
    drawn = np.concatenate([score, bayes.mean, below, above])
    low = np.nanmin(drawn)
    high = np.nanmax(drawn)
    margin = MARGIN * (high - low)
    return low - margin, high + margin


def _zone_edges(
    borders: np.ndarray, bayes: Bayes, low: float, high: float
) -> list[float]:
    """The five edges of the zones, from the versus end of the axis to the target end.

    A border that does not exist is passed by every score or by none, so it goes to
    one end of the axis.
    """
    versus_end = low if bayes.direction > 0 else high
    target_end = high if bayes.direction > 0 else low
    exists = np.isfinite(borders)
    # Without any border, all scores share the zone of the midpoint.
    first_zone = exists.argmax() if exists.any() else bayes.zone(bayes.midpoint)
    ends = np.where(np.arange(len(borders)) < first_zone, versus_end, target_end)
    return [versus_end, *np.where(exists, borders, ends), target_end]


def _draw_thresholds(ax: Axes, thresholds: pd.DataFrame, label_height: float) -> None:
    """Where an outer threshold meets the middle one, the middle one is shown."""
    _, middle, _ = thresholds.itertuples()
    for row, colour in zip(thresholds.itertuples(), THRESHOLD_COLOURS, strict=True):
        is_outer = row.Index != middle.Index
        gap = abs(row.threshold - middle.threshold)
        if not np.isfinite(row.threshold) or (is_outer and gap == 0):
            continue
        draw_threshold(ax.axhline, row.threshold, row.error, colour)
        height = row.threshold
        if is_outer and gap < label_height:
            side = np.sign(row.threshold - middle.threshold)
            height = middle.threshold + side * label_height
        beside = ax.get_yaxis_transform()
        ax.text(
            1.01, height, row.Index, transform=beside, va="center", size=7, color=colour
        )


def _draw_samples(ax: Axes, points: pd.DataFrame, name: str) -> None:
    x = np.arange(1, len(points) + 1)
    score = points[name].to_numpy()
    is_noisy = _flag(points, "variability_outlier")
    is_biased = _flag(points, "bias_outlier")
    size: dict[str, Any] = {"s": 24, "linewidths": 0.9, "zorder": 3}
    if len(points) >= CROWD:
        size = {"s": 4, "linewidths": 0, "alpha": 0.5, "zorder": 1}

    def draw(rows: np.ndarray, marker: str, face: str, edge: str) -> None:
        if rows.any():
            colours: dict[str, Any] = {"facecolors": face, "edgecolors": edge}
            ax.scatter(x[rows], score[rows], marker=marker, **colours, **size)

    def draw_class(members: pd.Series, marker: str, colour: str) -> None:
        rows = members.to_numpy()
        draw(rows & ~is_noisy & ~is_biased, marker, face=colour, edge=colour)
        draw(rows & is_noisy, marker, face="white", edge=colour)
        draw(rows & is_biased & ~is_noisy, "s", face=colour, edge=colour)

    for style in CLASS_STYLES:
        draw_class(points.target == style.is_target, style.marker, style.colour)
    draw_class(points.target.isna(), "D", "black")


def _flag(points: pd.DataFrame, column: str) -> np.ndarray:
    if column in points:
        return points[column].to_numpy(bool)
    return np.zeros(len(points), bool)


def _name_samples(ax: Axes, samples: pd.Index) -> None:
    names = [short(sample, 14) for sample in samples]
    is_slanted = any(len(name) > LONGEST_LEVEL_NAME for name in names)
    ax.set_xticks(np.arange(1, len(names) + 1), names, rotation=60 if is_slanted else 0)


def _legend(
    points: pd.DataFrame, classes: tuple[str, str], direction: int, sure_odds: str
) -> list[Artist]:
    names = [short(name, 24) for name in classes]
    threshold = Line2D([], [], color="black", linestyle="--", linewidth=0.7)
    threshold.set_label(" threshold ± error")
    markers = _marker_keys(points, names)
    return [*markers, *_zone_keys(names, direction, sure_odds), threshold]


def _marker_keys(points: pd.DataFrame, names: list[str]) -> list[Line2D]:
    """An entry for each kind of sample that is drawn."""
    keys = []
    for style, name in zip(CLASS_STYLES, names, strict=True):
        if (points.target == style.is_target).any():
            keys.append(_marker_key(name, style.marker, style.colour))
    if points.target.isna().any():
        keys.append(_marker_key("no diagnosis", "D", "black"))
    if _flag(points, "variability_outlier").any():
        keys.append(_marker_key("variability outlier", "o", GREY, face="white"))
    if _flag(points, "bias_outlier").any():
        keys.append(_marker_key("bias outlier", "s", GREY))
    return keys


def _marker_key(label: str, marker: str, colour: str, face: str = "auto") -> Line2D:
    key = Line2D([], [], linestyle="", marker=marker, color=colour)
    key.set(markerfacecolor=face, label=f" {label}")
    return key


def _zone_keys(names: list[str], direction: int, sure_odds: str) -> list[Patch]:
    """The zones as they lie in the figure, from top to bottom."""
    target, versus = names
    labels = (
        f" {versus} at {sure_odds} or more",
        f" {versus} below {sure_odds}",
        f" {target} below {sure_odds}",
        f" {target} at {sure_odds} or more",
    )
    keys = [
        Patch(color=colour, label=label)
        for colour, label in zip(ZONE_COLOURS, labels, strict=True)
    ]
    return keys[::-1] if direction > 0 else keys
