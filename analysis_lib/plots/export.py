"""A figure as the files that a journal asks for, and as a picture for a page."""

import io
from typing import NamedTuple

from matplotlib.figure import Figure
from PIL import Image

from .style import PRINT_DPI, render

SCREEN_REDUCTION = 2  # a page's picture has half the resolution of print


class Renderings(NamedTuple):
    pdf: bytes
    png: bytes
    picture: bytes


def export(figure: Figure) -> Renderings:
    png = render(figure, "png", PRINT_DPI)
    figure.set_layout_engine(None)
    picture = io.BytesIO()
    Image.open(io.BytesIO(png)).reduce(SCREEN_REDUCTION).save(picture, "png")
    return Renderings(render(figure, "pdf", PRINT_DPI), png, picture.getvalue())
