"""Red cells, whose miRNAs flood a plasma or serum sample when they burst."""

import re
from collections.abc import Iterable

from .names import assay_key

# Cq(miR-23a) - Cq(miR-451a), after Blondal et al. 2013, Methods 59:S1.
POSSIBLE_HAEMOLYSIS = 5.0
HIGH_HAEMOLYSIS = 7.0

# Rodent assays for these conserved miRNAs are sold for human samples too.
_ANY_MAMMAL = "(mmu|rno)?"
_STEADY = re.compile(_ANY_MAMMAL + "mir23a(3p)?")
_RELEASED = re.compile(_ANY_MAMMAL + "mir451a?(5p)?")
# The miRNAs that haemolysis is best known to raise (Kirschner et al. 2013, Front
# Genet 4:94; Pritchard et al. 2012, Cancer Prev Res 5:492).
_RED_CELL = re.compile(
    _ANY_MAMMAL + r"mir((451a?|16|15[ab]|17|106[ab]|20[ab]|93|486)(-?5p)?"
    r"|(92a|25|19b|144|363|486)(-?3p)?)"
)


def is_red_cell(name: str) -> bool:
    """Whether haemolysis raises this miRNA."""
    return bool(_RED_CELL.fullmatch(assay_key(name)))


def haemolysis_pair(names: Iterable[str]) -> tuple[str, str] | None:
    """miR-23a and miR-451a as these names spell them, if both are there."""
    keys = {assay_key(name): name for name in names}
    steady = [name for key, name in keys.items() if _STEADY.fullmatch(key)]
    released = [name for key, name in keys.items() if _RELEASED.fullmatch(key)]
    return (steady[0], released[0]) if steady and released else None
