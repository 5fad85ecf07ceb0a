"""What a report consists of, and its HTML. Everything is escaped, and nothing is loaded from elsewhere."""

import base64
import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.resources import files

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import __version__
from ..plots.style import label_simulated, render

MOST_ROWS = 200


@dataclass(frozen=True)
class Section:
    """A heading, then paragraphs, tables and figures in order."""

    title: str
    items: list[str | pd.DataFrame | Figure]


@dataclass(frozen=True)
class Page:
    """The verdict comes first. Each line of ``warnings`` is something that its reader must act on or know."""

    title: str
    verdict: list[str]
    good: bool
    sections: list[Section]
    methods: str
    warnings: list[str] = field(default_factory=list)
    simulated: bool = False


def format_cell(value: object, digits: int = 3) -> str:
    """A number with ``digits`` decimals, or two significant digits if it is tiny; a dash for no value."""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return "–"
        return (
            f"{value:.1e}"
            if 1e-14 < abs(float(value)) < 10**-digits
            else f"{round(float(value), digits) + 0:.{digits}f}"
        )
    return (
        "–"
        if value is None
        else ("no", "yes")[bool(value)]
        if isinstance(value, bool | np.bool_)
        else str(value)
    )


def to_html(page: Page) -> str:
    def block(item: str | pd.DataFrame | Figure) -> dict[str, object]:
        if isinstance(item, Figure):
            png = render(label_simulated(item) if page.simulated else item, dpi=130)
            return {
                "png": base64.b64encode(png).decode(),
                "width": int(item.get_figwidth() * 100),
            }
        if isinstance(item, pd.DataFrame):
            rows = [
                list(map(format_cell, row))
                for row in item.head(MOST_ROWS).itertuples(index=False)
            ]
            numeric = [kind.kind in "if" for kind in item.dtypes]
            return {
                "columns": list(item.columns),
                "rows": rows,
                "numeric": numeric,
                "more": len(item) - len(rows),
            }
        return {"text": item}

    template = jinja2.Template(
        files(__package__).joinpath("page.html").read_text(encoding="utf-8"),
        autoescape=True,
    )
    versions = [f"mirdx {__version__}", f"Python {platform.python_version()}"]
    versions += [
        f"{name} {version(name)}"
        for name in ("numpy", "scipy", "pandas", "scikit-learn")
    ]
    sections = [
        (section.title, list(map(block, section.items)))
        for section in page.sections
        if section.items
    ]
    return template.render(page=page, sections=sections, versions=", ".join(versions))
