"""The look of every figure, and turning one into bytes."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from math import ceil
from typing import Any, NamedTuple, ParamSpec

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

P = ParamSpec("P")

# Okabe and Ito's palette, which survives the common kinds of colour blindness.
BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#666666"
LIGHT_GREY = "#CCCCCC"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, "black", SKY)
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (1, 3)))
HATCH = "////"

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a name such as $x$ stays text
    "pdf.fonttype": 42,  # TrueType, which journals accept and editors can change
    "hatch.linewidth": 0.5,
    "axes.formatter.useoffset": False,
}
SCREEN_DPI = 110
PRINT_DPI = 300
# Dates and versions would make a rerun give other bytes.
NO_METADATA = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


class ClassStyle(NamedTuple):
    """How one of the two classes is drawn."""

    is_target: bool
    colour: str
    marker: str
    dashes: str
    hatch: str


CLASS_STYLES = (
    ClassStyle(is_target=True, colour=BLUE, marker="o", dashes="-", hatch=""),
    ClassStyle(is_target=False, colour=RED, marker="^", dashes="--", hatch=HATCH),
)


class StyledFigure(Figure):
    """A figure that keeps the house style, and shows itself without pyplot.

    Matplotlib reads some settings only as it draws or saves, such as those of the
    tick labels and of a PDF's fonts.
    """

    numbers: pd.DataFrame | None = None

    def draw(self, renderer: RendererBase) -> None:
        with matplotlib.rc_context(STYLE):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        return render(self)


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Make a function build its figure in the house style."""

    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with matplotlib.rc_context(STYLE):
            return draw(*args, **kwargs)

    return wrapper


def panels(
    count: int = 1, *, columns: int = 2, width: float = 3.5, height: float = 2.8
) -> tuple[Figure, list[Axes]]:
    """A figure of ``count`` axes, each of the given size in inches."""
    columns = min(columns, count)
    rows = ceil(count / columns)
    figure = StyledFigure((width * columns, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    return figure, axes


def with_numbers(figure: Figure, table: pd.DataFrame) -> Figure:
    """The figure, which keeps a tidy table of what it draws as ``figure.numbers``."""
    assert isinstance(figure, StyledFigure)
    figure.numbers = table.reset_index(drop=True)
    return figure


def numbers_of(figure: Figure) -> pd.DataFrame:
    """The table that :func:`with_numbers` gave the figure."""
    numbers = getattr(figure, "numbers", None)
    assert numbers is not None, "The plot function must end with with_numbers."
    return numbers


def stacked(column: str, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables one below the other, with each one's name in a first column."""
    joined = pd.concat(
        {name: table.reset_index(drop=True) for name, table in tables.items()},
        names=[column, None],
    )
    return joined.reset_index(column).reset_index(drop=True)


def shared_legend(figure: Figure, place: Any, columns: int) -> None:
    """One legend for all panels, from the first."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc=place, ncols=columns)


def line(i: int) -> dict[str, Any]:
    """The look of the ``i``-th line of a panel."""
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}


def short(name: object, most: int = 40) -> str:
    """A name without the human prefix, cut to ``most`` characters.

    The middle goes, since long names often differ only at their ends.
    """
    text = str(name).removeprefix("hsa-")
    if len(text) <= most:
        return text
    end = most // 2
    return f"{text[: most - end - 1]}…{text[-end:]}"


def entry(name: object) -> str:
    """A name for a legend, which would leave out one that starts with "_"."""
    text = str(name)
    return f" {text}" if text.startswith("_") else text


def stamp(figure: Figure, text: str) -> Figure:
    """Mark a figure, so that it cannot pass for measured data."""
    size_that_fits = 90 * figure.get_figwidth() / len(text)
    figure.text(
        0.5,
        0.5,
        text,
        size=min(30, size_that_fits),
        alpha=0.75,
        bbox={"facecolor": "white", "edgecolor": RED, "alpha": 0.6},
        ha="center",
        va="center",
        rotation=15,
        weight="bold",
    )
    return figure


def label_simulated(figure: Figure) -> Figure:
    """A quiet label, for figures that never claimed to be measured."""
    figure.supxlabel("Simulated data", x=0.99, ha="right", size=7, color=GREY)
    return figure


@contextmanager
def house_style() -> Iterator[None]:
    """The settings for drawing. A letter that the font lacks raises no warning."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def render(figure: Figure, kind: str = "png", dpi: int = SCREEN_DPI) -> bytes:
    """The figure as PNG or PDF, with the same bytes at every run."""
    buffer = io.BytesIO()
    with house_style():
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=NO_METADATA[kind])
    return buffer.getvalue()
