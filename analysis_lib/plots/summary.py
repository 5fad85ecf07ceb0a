"""A figure as text, so that nbval, which ignores pictures, can check what it shows."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

DECIMALS = 6  # further digits of a mean near 0 vary between processors


def describe(figure: Figure) -> str:
    """The words of each panel, and five figures for each kind of thing that it plots.

    These are the means of x and y, their SDs, and the mean of their product.

    Parameters
    ----------
    figure
        Any Matplotlib figure.

    Examples
    --------
    >>> figure = Figure()
    >>> _ = figure.add_subplot(title="Rising").plot([0, 2], [0, 4])
    >>> print(describe(figure))
    Rising
      1 lines: 1 2 1 2 4
    """
    lines = []
    for ax in figure.axes:
        lines.append(_words(ax))
        lines.extend(_numbers(ax))
    return "\n".join(lines)


def _words(ax: Axes) -> str:
    texts = list(ax.texts)
    if legend := ax.get_legend():
        texts += legend.get_texts()
    words = [ax.get_title(), ax.get_xlabel(), ax.get_ylabel()]
    words += [text.get_text() for text in texts]
    return " | ".join(word.strip().replace("\n", " ") for word in words if word)


def _numbers(ax: Axes) -> Iterator[str]:
    kinds: dict[str, Iterable[Artist]] = {
        "lines": ax.lines,
        "shapes": ax.patches,
        "marks": ax.collections,
        "images": ax.images,
    }
    for kind, artists in kinds.items():
        drawn = [points for points in map(_points, artists) if points.size]
        if drawn:
            yield f"  {len(drawn)} {kind}: {_moments(np.vstack(drawn))}"


def _moments(points: np.ndarray) -> str:
    finite = points[np.isfinite(points).all(axis=1)]
    if not finite.size:
        return ""
    moments = [*finite.mean(axis=0), *finite.std(axis=0), finite.prod(axis=1).mean()]
    return " ".join(f"{round(moment, DECIMALS):z.4g}" for moment in moments)


def _points(artist: Artist) -> np.ndarray:
    """What an artist draws, as rows of x and y."""
    match artist:
        case Line2D():
            return np.asarray(artist.get_xydata(), float)
        case Patch():
            return artist.get_patch_transform().transform(artist.get_path().vertices)
        case ContourSet():
            return _outlines(artist)
        case AxesImage() | Collection() if artist.get_array() is not None:
            shades = np.asarray(artist.get_array(), float).ravel()
            return np.column_stack([np.linspace(0, 1, len(shades)), shades])
        case Collection():
            markers = np.asarray(artist.get_offsets(), float)
            return markers if markers.any() else _outlines(artist)
    raise TypeError(f"Cannot describe {artist}.")


def _outlines(collection: Collection) -> np.ndarray:
    vertices = [np.asarray(path.vertices) for path in collection.get_paths()]
    return np.vstack([np.empty((0, 2)), *vertices])
