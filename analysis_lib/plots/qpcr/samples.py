"""Samples as markers over the zones of a test, each of which can be traced by name."""

from os.path import commonprefix
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ..style import CLASS_STYLES, GREY, short

CROWD = 300  # from this many samples on, full-size markers would hide the thresholds
MOST_NAMED = 30  # the names of more samples do not fit under a figure's full width
LONGEST_NAME = 16
LONGEST_LEVEL_NAME = 3  # longer names are set upright
LEGEND_TITLE = "Marker: the given label"
# The columns that hollow a marker, and what each means.
HOLLOW = {"variability_outlier": "variability outlier", "retest": "no call: retest"}


def draw_samples(
    ax: Axes, points: pd.DataFrame, name: str, most_named: int = MOST_NAMED
) -> None:
    """Draw the score ``name`` in the order of the rows. Set the y limits first."""
    x = np.arange(1, len(points) + 1)
    score = points[name].to_numpy()
    is_hollow = np.any([_flag(points, column) for column in HOLLOW], axis=0)
    is_biased = _flag(points, "bias_outlier")
    is_wrong = _flag(points, "wrong")
    size: dict[str, Any] = {"markersize": 4.9, "markeredgewidth": 0.9, "zorder": 3}
    if len(points) >= CROWD:
        size = {"markersize": 2, "markeredgewidth": 0.3, "alpha": 0.6, "zorder": 1}

    def draw(rows: np.ndarray, marker: str, face: str, edge: str) -> None:
        if rows.any():
            ax.plot(x[rows], score[rows], marker, color=edge, mfc=face, **size)

    def draw_class(members: pd.Series, marker: str, colour: str) -> None:
        rows = members.to_numpy()
        draw(rows & ~is_hollow & ~is_biased, marker, face=colour, edge=colour)
        draw(rows & is_hollow, marker, face="white", edge=colour)
        draw(rows & is_biased & ~is_hollow, "s", face=colour, edge=colour)

    for style in CLASS_STYLES:
        draw_class(points.target == style.is_target, style.marker, style.colour)
    draw_class(points.target.isna(), "D", "black")
    size |= {"markersize": 2.4 * size["markersize"], "markeredgewidth": 0.7, "alpha": 1}
    draw(is_wrong, "o", face="none", edge="black")

    ax.set(xlim=(0, len(points) + 1), xticks=[], xlabel="Samples, in the order given")
    if len(points) <= most_named:
        _set_names(ax, x, points.index)
        ax.set(xlabel="Sample")
    elif 0 < is_wrong.sum() <= most_named:
        places = _spread(x[is_wrong], len(points), len(points) / most_named)
        _set_names(ax, places, points.index[is_wrong])
        feet = np.c_[places, np.full(len(places), ax.get_ylim()[0])]
        leaders = np.stack([feet, np.c_[x, score][is_wrong]], axis=1)
        ax.add_collection(LineCollection(list(leaders), color=GREY, linewidth=0.4))
        ax.set(xlabel="Samples, in the order given; the wrong calls are named")


def sample_numbers(points: pd.DataFrame, classes: tuple[str, str]) -> pd.DataFrame:
    """The points in their order, with the class of each one's given label."""
    names = dict(zip((True, False), classes, strict=True))
    label = [names.get(target, "") for target in points.target]
    table = points.drop(columns=["target", "sample"], errors="ignore")
    return table.assign(labelled=label).rename_axis("sample").reset_index()


def _flag(points: pd.DataFrame, column: str) -> np.ndarray:
    if column in points:
        return points[column].to_numpy(bool)
    return np.zeros(len(points), bool)


def _spread(places: np.ndarray, last: int, gap: float) -> np.ndarray:
    """Rising places, moved until they are ``gap`` apart and none is past ``last``."""
    steps = gap * np.arange(len(places))
    pushed = np.maximum.accumulate(places - steps)
    return np.minimum(pushed, last - steps[-1]) + steps


def _set_names(ax: Axes, places: np.ndarray, samples: pd.Index) -> None:
    names = _telling_parts([str(sample) for sample in samples])
    is_upright = any(len(name) > LONGEST_LEVEL_NAME for name in names)
    ax.set_xticks(places, names, rotation=90 if is_upright else 0, size=7)


def _telling_parts(names: list[str]) -> list[str]:
    """Long names are cut to where they differ, so that each still names one sample."""
    if max(map(len, names), default=0) <= LONGEST_NAME:
        return names
    shared = len(commonprefix(names))
    start = max(min(shared - 3, max(map(len, names)) - LONGEST_NAME + 1), 0)
    lead = "…" if start else ""
    cut = [short(lead + name[start:], LONGEST_NAME) for name in names]
    if len(set(cut)) == len(names):
        return cut
    return [f"{name[:4]}…{name[5 - LONGEST_NAME :]}" for name in names]


def marker_keys(points: pd.DataFrame, names: list[str]) -> list[Line2D]:
    """A legend's entry for each kind of sample that is drawn."""
    keys = []
    for style, name in zip(CLASS_STYLES, names, strict=True):
        if (points.target == style.is_target).any():
            keys.append(_marker_key(name, style.marker, style.colour))
    if points.target.isna().any():
        keys.append(_marker_key("no label", "D", "black"))
    for column, meaning in HOLLOW.items():
        if _flag(points, column).any():
            keys.append(_marker_key(meaning, "o", GREY, face="white"))
    if _flag(points, "bias_outlier").any():
        keys.append(_marker_key("bias outlier", "s", GREY))
    if _flag(points, "wrong").any():
        keys.append(_marker_key("called wrongly", "o", "black", face="none"))
        keys[-1].set_markersize(10)
    return keys


def _marker_key(label: str, marker: str, colour: str, face: str = "auto") -> Line2D:
    key = Line2D([], [], linestyle="", marker=marker, color=colour)
    key.set(markerfacecolor=face, label=f" {label}")
    return key
