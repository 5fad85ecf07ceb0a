"""The look of every figure, and turning one into bytes."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.figure import Figure

P = ParamSpec("P")
# Okabe and Ito's palette, which survives the common kinds of colour blindness.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#666666",
)
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, "black", SKY)
DASHES: tuple[Any, ...] = (
    "-",
    "--",
    "-.",
    ":",
    (0, (5, 1, 1, 1, 1, 1)),
    (0, (8, 2)),
    (0, (1, 3)),
)
CLASS_STYLES = ((True, BLUE, "o"), (False, RED, "^"))
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "hatch.linewidth": 0.5,
    "axes.formatter.useoffset": False,
}


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draw in the house style, in which a name such as ``$x$`` stays text."""

    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with matplotlib.rc_context(STYLE):
            return draw(*args, **kwargs)

    return wrapper


def panels(
    count: int = 1, *, columns: int = 2, width: float = 3.5, height: float = 2.8
) -> tuple[Figure, list[Any]]:
    """A figure of ``count`` axes, each of the given size in inches."""
    columns = min(columns, count)
    rows = int(np.ceil(count / columns))
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def line(i: int) -> dict[str, Any]:
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}


def short(name: object, most: int = 40) -> str:
    text = str(name).removeprefix("hsa-")
    return text if len(text) <= most else text[: most - 1] + "…"


def stamp(figure: Figure, text: str) -> Figure:
    """Mark a figure, so that it cannot pass for measured data."""
    size = min(30, 90 * figure.get_figwidth() / len(text))
    box = {"facecolor": "white", "edgecolor": RED, "alpha": 0.6}
    figure.text(
        0.5,
        0.5,
        text,
        size=size,
        alpha=0.75,
        bbox=box,
        ha="center",
        va="center",
        rotation=15,
        weight="bold",
    )
    return figure


def label_simulated(figure: Figure) -> Figure:
    """A quiet label, for figures that never claimed to be measured."""
    figure.supxlabel(
        "Simulated data", x=0.99, ha="right", size=7, color=GREY, style="italic"
    )
    return figure


def render(figure: Figure, kind: str = "png", dpi: int = 110) -> bytes:
    """The figure as PNG or PDF, without dates or versions, so that a rerun gives the same bytes."""
    buffer, blank = (
        io.BytesIO(),
        {"png": ["Software"], "pdf": ["CreationDate", "Creator", "Producer"]}[kind],
    )
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=dict.fromkeys(blank))
    return buffer.getvalue()
