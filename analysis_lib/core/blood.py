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
_RELEASED = re.compile(_ANY_MAMMAL + "mir451a?(-?5p)?")
# The miRNAs that haemolysis is best known to raise (Kirschner et al. 2013, Front
# Genet 4:94; Pritchard et al. 2012, Cancer Prev Res 5:492).
_RED_CELL = re.compile(
    _ANY_MAMMAL + r"mir((451a?|16|15[ab]|17|106[ab]|20[ab]|93|486)(-?5p)?"
    r"|(92a|25|19b|144|363|486)(-?3p)?)"
)
# Those that it raises most, the most telling first.
_MAIN = [_RELEASED] + [
    re.compile(_ANY_MAMMAL + name)
    for name in ("mir486(-?5p)?", "mir16(-?5p)?", "mir92a(3p)?", "mir144(-?3p)?")
]
# Of muscle, fibroblasts and epithelium: scarce in blood, abundant in solid tissue.
_SOLID_TISSUE = re.compile(_ANY_MAMMAL + "mir((143|200c)(-?3p)?|(145|125b)(-?5p)?)")


def is_red_cell(name: str) -> bool:
    """Whether haemolysis raises this miRNA."""
    return bool(_RED_CELL.fullmatch(assay_key(name)))


def haemolysis_pair(names: Iterable[str]) -> tuple[str, str] | None:
    """miR-23a and miR-451a as these names spell them, if both are there."""
    keys = {assay_key(name): name for name in names}
    steady = [name for key, name in keys.items() if _STEADY.fullmatch(key)]
    released = [name for key, name in keys.items() if _RELEASED.fullmatch(key)]
    return (steady[0], released[0]) if steady and released else None


def main_red_cell(names: Iterable[str]) -> list[str]:
    """The miRNAs that show haemolysis best, or none without miR-451a or miR-486-5p."""
    keys = {assay_key(name): name for name in names}
    found = [[keys[key] for key in keys if main.fullmatch(key)] for main in _MAIN]
    return [same[0] for same in found if same] if found[0] or found[1] else []


def is_of_solid_tissue(name: str) -> bool:
    """Whether solid tissue has more of this miRNA than of the red cells' own."""
    return bool(_SOLID_TISSUE.fullmatch(assay_key(name)))
