"""Showing results in a notebook so that nbval can check them.

A table or figure with a name is also saved, but only into the folder that
``MIRDX_FIGURES`` names. ``mirdx run`` sets it, so exploring in JupyterLab changes no
file.
"""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from . import datasets
from .display import format_cell
from .io.output import to_csv
from .plots.style import PRINT_DPI, label_simulated, render, stamp
from .plots.summary import describe

__all__ = ["describe", "say", "show_figure", "show_table", "slider"]

STAND_IN = "SIMULATED STAND-IN: not the paper's data"
# Digits beyond these vary between processors, and would change the saved files.
SAVED_DIGITS = 6
SAVED_DECIMALS = 14


def say(text: str) -> None:
    """Print a sentence that holds computed numbers, marked if they are a stand-in's.

    Parameters
    ----------
    text
        The sentence.

    Examples
    --------
    >>> say(f"The AUC is {0.8712:.2f}.")
    The AUC is 0.87.
    """
    print(f"[SIMULATED] {text}" if datasets.stand_ins_used else text)


def show_table(
    table: pd.DataFrame | pd.Series, name: str | None = None, *, digits: int = 3
) -> None:
    """Show every cell of a table, rounded.

    Parameters
    ----------
    table
        Its index is left out if it only counts the rows.
    name
        Save the table as this CSV file, with six significant digits.
    digits
        The decimals that are shown.

    Examples
    --------
    >>> show_table(pd.DataFrame({"auc": [0.8712]}), digits=2)
    {...0.87...}
    """
    table = pd.DataFrame(table)
    only_counts = pd.api.types.is_integer_dtype(table.index)
    has_index = any(table.index.names) or not only_counts
    if datasets.stand_ins_used:
        table = table.assign(data="SIMULATED")
    cells = table.astype(object)
    text = cells.map(format_cell, digits=digits)
    with pd.option_context("display.max_colwidth", None):
        plain = text.to_string(index=has_index)
        html = text.to_html(index=has_index, border=0)
    display({"text/plain": plain, "text/html": html}, raw=True)
    if path := _destination(name, "csv"):
        saved = cells.map(_rounded).reset_index(drop=not has_index)
        path.write_text(to_csv(saved), encoding="utf-8")


def show_figure(
    figure: Figure, name: str | None = None, *, simulated: bool = False
) -> None:
    """Show a figure, with the text of :func:`describe` behind it.

    Parameters
    ----------
    figure
        Any Matplotlib figure.
    name
        Save the figure under this name, as PNG and PDF.
    simulated
        Label the figure as one of simulated data.

    Examples
    --------
    >>> figure = Figure()
    >>> _ = figure.add_subplot(title="Rising").plot([0, 2], [0, 4])
    >>> show_figure(figure, simulated=True)
    {'image/png': ..., 'text/plain': 'Rising...'}
    """
    summary = describe(figure)
    if datasets.stand_ins_used:
        stamp(figure, STAND_IN)
    elif simulated:
        label_simulated(figure)
    display({"image/png": render(figure), "text/plain": summary}, raw=True)
    for kind in ("png", "pdf"):
        if path := _destination(name, kind):
            path.write_bytes(render(figure, kind, dpi=PRINT_DPI))


def slider(draw: Callable[..., Figure], **ranges: tuple[float, float, float]) -> None:
    """Show a figure of simulated data, and redraw it as sliders move.

    Parameters
    ----------
    draw
        Returns the figure. The sliders start at its arguments' defaults.
    **ranges
        For each argument that gets a slider: its lowest value, its highest, and the
        step. A whole step gives whole numbers.

    Examples
    --------
    >>> from analysis_lib.plots import common
    >>> def interval(auc=0.8):
    ...     return common.intervals(pd.DataFrame([[auc, auc - 0.1, auc + 0.1]]))
    >>> slider(interval, auc=(0.5, 0.9, 0.05))
    VBox(children=(FloatSlider(value=0.8, ...
    """
    import ipywidgets  # slow, and most notebooks have no slider

    arguments = inspect.signature(draw).parameters
    controls = {
        name: _control(name, arguments[name].default, *steps)
        for name, steps in ranges.items()
    }
    # Not ipywidgets.interact: its Output widget now and then hangs papermill.
    picture = ipywidgets.Image(layout={"max_width": "100%"})

    def redraw(_change: object = None) -> None:
        values = {name: control.value for name, control in controls.items()}
        picture.value = render(label_simulated(draw(**values)))

    for control in controls.values():
        control.observe(redraw, "value")
    redraw()
    widgets = [*controls.values(), picture]
    box = ipywidgets.VBox(widgets, layout={"align_items": "flex-start"})
    display(box, exclude=["text/plain"])


def _control(name: str, start: float, low: float, high: float, step: float) -> Any:
    import ipywidgets

    kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return kind(
        start,
        min=low,
        max=high,
        step=step,
        continuous_update=False,
        description=name.replace("_", " "),
        style={"description_width": "initial"},
        layout={"width": "32em"},
    )


def _destination(name: str | None, suffix: str) -> Path | None:
    """The file to save to, or None if nothing is to be saved."""
    folder = os.environ.get("MIRDX_FIGURES")
    if not (name and folder):
        return None
    if datasets.stand_ins_used:
        name += "_SIMULATED"
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder, f"{name}.{suffix}")


def _rounded(cell: object) -> object:
    if isinstance(cell, float):
        return float(f"{round(cell, SAVED_DECIMALS):z.{SAVED_DIGITS}g}")
    return cell
