"""Could something other than biology explain a result?

Each module answers one threat with a :class:`Check`. All of them take data and a
design, and none reads a file or fits a panel.
"""

from .checks import Audit, Check, Outcome
from .fingerprints import Fingerprints

__all__ = ["Audit", "Check", "Fingerprints", "Outcome"]
