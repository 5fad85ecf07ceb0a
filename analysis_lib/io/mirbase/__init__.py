"""miRNA names of different miRBase releases, matched through miRBase's own history."""

from .history import accession_of
from .matching import NameMatch, match_assays, one_naming, reconcile

__all__ = ["NameMatch", "accession_of", "match_assays", "one_naming", "reconcile"]
