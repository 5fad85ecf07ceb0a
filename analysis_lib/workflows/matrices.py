"""Matrices with their sheets: the first step of discover and validate."""

from ..core.files import Files, as_paths
from ..core.text import split_names, unique_names
from ..errors import require
from ..io import Matrix, read_matrix


def read_matrices(
    matrices: Files,
    labels: Files | None,
    scale: str | None,
    describing: list[str | None],
) -> dict[str, Matrix]:
    """With as many sheets as matrices, each has its own; otherwise each matrix gets them all."""
    paths, sheets = as_paths(matrices), as_paths(labels)
    scales: list[str | None] = [*split_names(scale)] or [None]
    require(
        paths and len(scales) in (1, len(paths)),
        "Give a matrix, and one --scale or one for each matrix.",
    )
    names = [path.name.split(".")[0] for path in paths]
    names = unique_names(
        names
        if len(set(names)) == len(names)
        else [f"{p.resolve().parent.name}/{p.stem}" for p in paths]
    )
    return {
        name: read_matrix(
            path,
            sheets=[sheets[i]] if len(sheets) == len(paths) else sheets,
            scale=scales[i % len(scales)],
            describing=filter(None, describing),
        )
        for i, (name, path) in enumerate(zip(names, paths, strict=True))
    }
