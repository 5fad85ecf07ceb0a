"""Showing results in a notebook so that nbval can check them, and saving them when ``mirdx run`` asks.

A named table or figure is saved only if ``MIRDX_FIGURES`` is set, so exploring in JupyterLab changes no file.
"""

import inspect
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from . import datasets
from .io.output import to_csv
from .plots.style import label_simulated, render, stamp
from .report.page import format_cell

STAND_IN = "SIMULATED STAND-IN: not the paper's data"


def _destination(name: str | None, suffix: str) -> Path | None:
    folder = os.environ.get("MIRDX_FIGURES")
    if not (name and folder):
        return None
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(
        folder, f"{name}{'_SIMULATED' * bool(datasets.stand_ins_used)}.{suffix}"
    )


def show_table(
    table: pd.DataFrame | pd.Series, name: str | None = None, *, digits: int = 3
) -> None:
    """Show every cell, rounded; save as ``name``.csv with six significant digits."""
    table = pd.DataFrame(table)
    indexed = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    if datasets.stand_ins_used:
        table = table.assign(data="SIMULATED")
    text = table.astype(object).map(format_cell, digits=digits)
    with pd.option_context("display.max_colwidth", None):
        display(
            {
                "text/plain": text.to_string(index=indexed),
                "text/html": text.to_html(index=indexed, border=0),
            },
            raw=True,
        )
    if path := _destination(name, "csv"):
        rounded = table.astype(object).map(
            lambda cell: (
                float(f"{round(cell, 14):.6g}") + 0 if isinstance(cell, float) else cell
            )
        )
        path.write_text(to_csv(rounded.reset_index(drop=not indexed)), encoding="utf-8")


def show_figure(
    figure: Figure, name: str | None = None, *, simulated: bool = False
) -> None:
    """Show a figure with a text summary of what it plots; save as ``name``.png and .pdf."""
    summary = describe(figure)
    if datasets.stand_ins_used:
        stamp(figure, STAND_IN)
    elif simulated:
        label_simulated(figure)
    display({"image/png": render(figure), "text/plain": summary}, raw=True)
    for kind in ("png", "pdf"):
        if path := _destination(name, kind):
            path.write_bytes(render(figure, kind, dpi=300))


def describe(figure: Figure) -> str:
    """Each axes' words, and the count, mean and SD of its plotted numbers. nbval compares this, not the picture."""
    lines = []
    for ax in figure.axes:
        legend = ax.get_legend()
        texts = [*ax.texts, *(legend.get_texts() if legend else [])]
        words = [
            ax.get_title(),
            ax.get_xlabel(),
            ax.get_ylabel(),
            *(text.get_text() for text in texts),
        ]
        lines.append(
            " | ".join(word.strip().replace("\n", " ") for word in words if word)
        )
        for kind, artists in (
            ("lines", ax.lines),
            ("shapes", ax.patches),
            ("marks", ax.collections),
            ("images", ax.images),
        ):
            if parts := [
                points for artist in artists if (points := _points(artist)).size
            ]:
                values = np.vstack(parts)
                values = values[np.isfinite(values).all(axis=1)]
                moments = (
                    [
                        *values.mean(axis=0),
                        *values.std(axis=0),
                        values.prod(axis=1).mean(),
                    ]
                    if len(values)
                    else []
                )
                lines.append(
                    f"  {len(parts)} {kind}: "
                    + " ".join(f"{round(m, 6) + 0:.4g}" for m in moments)
                )
    return "\n".join(lines)


def _points(artist: Line2D | Patch | Collection | AxesImage) -> np.ndarray:
    if isinstance(artist, Line2D):
        return np.asarray(artist.get_xydata(), float)
    if isinstance(artist, Patch):
        return artist.get_patch_transform().transform(artist.get_path().vertices)
    if (
        isinstance(artist, AxesImage)
        or not hasattr(artist, "allsegs")
        and artist.get_array() is not None
    ):
        values = np.asarray(artist.get_array(), float).ravel()
        return np.c_[np.linspace(0, 1, len(values)), values]
    offsets = np.asarray(artist.get_offsets(), float)
    return (
        offsets
        if offsets.any()
        else np.vstack(
            [np.empty((0, 2)), *(path.vertices for path in artist.get_paths())]
        )
    )


def say(text: str) -> None:
    """A sentence that holds computed numbers."""
    print(f"[SIMULATED] {text}" if datasets.stand_ins_used else text)


def slider(draw: Callable[..., Figure], **ranges: tuple[float, float, float]) -> None:
    """Redraw a figure of simulated data as its arguments move, each from low to high by a step.

    It fills an Image widget: the Output widget behind ``interact`` now and then hangs papermill.
    """
    import ipywidgets

    controls: dict[str, ipywidgets.Widget] = {}
    picture = ipywidgets.Image(layout={"max_width": "100%"})

    def redraw(_change: object = None) -> None:
        picture.value = render(
            label_simulated(
                draw(**{name: control.value for name, control in controls.items()})
            )
        )

    for name, (low, high, step) in ranges.items():
        kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
        start = inspect.signature(draw).parameters[name].default
        look = {
            "description": name.replace("_", " "),
            "style": {"description_width": "initial"},
            "layout": {"width": "32em"},
        }
        controls[name] = kind(
            start, min=low, max=high, step=step, continuous_update=False, **look
        )
        controls[name].observe(redraw, "value")
    redraw()
    display(
        ipywidgets.VBox(
            [*controls.values(), picture], layout={"align_items": "flex-start"}
        ),
        exclude=["text/plain"],
    )
