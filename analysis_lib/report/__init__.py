"""Saving a workflow's result as its files, with a self-contained HTML report. Presentation only."""

from typing import TYPE_CHECKING

from ..core.files import File
from ..io.output import write_folder
from ..workflows import Diagnosis, Plates, Training
from . import plates
from .page import Page, to_html

if TYPE_CHECKING:
    from ..workflows import Discovery, Validation


def save(
    result: "Plates | Training | Diagnosis | Discovery | Validation", out: File
) -> Page:
    """Write the result's files into the folder ``out``, all or none, and return what its report says."""
    if isinstance(result, Plates):
        (page, files), inputs = plates.of_qc(result), result.inputs
    elif isinstance(result, Training):
        (page, files), inputs = plates.of_training(result), result.plates.inputs
    elif isinstance(result, Diagnosis):
        (page, files), inputs = plates.of_diagnosis(result), result.plates.inputs
    else:
        from . import discovery

        (page, files), inputs = discovery.of_result(result), result.inputs
    write_folder(out, files | {"report.html": to_html(page)}, inputs)
    return page
