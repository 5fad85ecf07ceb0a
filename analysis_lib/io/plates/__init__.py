"""qPCR plates, in any layout, as one table of wells.

A sheet is cut into tables (``headers``, ``tables``). Sniffing proposes a plan for each
(``sniff``, with ``formats``, ``fields``, ``headed``, ``across`` and ``rows``), and
``follow`` reads it as planned. ``document`` decides which tables of a file count,
``status`` judges each well, and ``joining`` and ``loading`` put the files together.
"""

from .document import has_row_per_well
from .files import list_files
from .loading import Wells, load_plates, read_plates

__all__ = ["Wells", "has_row_per_well", "list_files", "load_plates", "read_plates"]
