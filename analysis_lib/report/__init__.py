"""Saving a job's result as its files and a report. Presentation decides nothing."""

from ..core.files import File, as_path
from ..errors import require
from ..io.output import write_folder
from ..workflows import Result
from .files import files_of
from .folder import check_folder
from .page import Page, to_page

__all__ = ["Page", "save"]


def save(result: Result, out: File) -> Page:
    """Write a result's files into a folder, all or none, and return its report.

    Only an earlier result of the same job is ever replaced.

    Parameters
    ----------
    result
        What a job returned.
    out
        The folder. It is made if need be.

    Examples
    --------
    >>> import tempfile
    >>> import analysis_lib as mirdx
    >>> plates = mirdx.qc(mirdx.EXAMPLES / "simulated_plate.csv")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mirdx.save(plates, folder)
    Report: ...report.html
    """
    require(
        isinstance(result, Result),
        f"Only the result of a job can be saved, not a {type(result).__name__}.",
    )
    folder = as_path(out)
    check_folder(folder, result.job, result.inputs)
    page = to_page(result, folder / "report.html")
    write_folder(folder, files_of(result) | {"report.html": page.html})
    return page
