"""How much of each serum or plasma sample came from burst red cells."""

import re
from dataclasses import dataclass

import pandas as pd

from ..core import Design, Role, Scale
from ..core.names import assay_key
from .levels import dependable, overall_level

HIGH_RISK = 7.0  # Cq of miR-23a less that of miR-451a (Blondal et al. 2013)
# Without Cq values there is no fixed limit. A sample then counts as haemolysed if it
# has this many doublings more red-cell miRNA than the cleaner class's median.
RAISED = 2.0
FEWEST_FOR_A_LEVEL = 5  # other assays; among fewer, one marker would move their median
FEWEST_FOR_A_MEDIAN = 3  # red-cell miRNAs, so that one of them may be a true marker

# Each miRNA under its present name, its older ones, and MirGeneDB's.
_MIR_451 = r"mir451a?(5p)?"
_MIR_486 = r"mir486(-?5p)?"
_RED_CELL = (
    _MIR_451,
    _MIR_486,
    r"mir16(-?5p)?|mir15p2a.*5p",
    r"mir92a?(-?3p)?|mir92p1a.*3p",
    r"mir144(-?3p)?",
)
_UNAFFECTED = r"mir23a(3p)?"
# Smooth muscle, fibroblasts and epithelium: scarce in blood, abundant in solid tissue.
_SOLID_TISSUE = (r"mir143(-?3p)?", r"mir145(-?5p)?", r"mir125b(5p)?", r"mir200c(3p)?")
_SPECIMEN_HEADING = re.compile(r"specimen|tissue|source|material|sample.?type", re.I)
_BLOOD_FLUID = re.compile(r"serum|plasma", re.I)
_NOT_BLOOD_FLUID = re.compile(r"tissue|ffpe|biops|tumou?r|cell|urine|saliva|csf", re.I)


@dataclass(frozen=True)
class Haemolysis:
    """``index`` rises with haemolysis, and ``blondal`` is miR-451a over miR-23a.

    ``red_cell`` has each red-cell miRNA over what haemolysis leaves unchanged.
    """

    index: pd.Series
    blondal: pd.Series | None
    red_cell: pd.DataFrame

    def affected(self, scale: Scale, design: Design) -> pd.Series:
        """Which samples count as haemolysed."""
        if scale.is_cycles and self.blondal is not None:
            return self.blondal > HIGH_RISK
        return self.index > self.index.groupby(design.y).median().min() + RAISED


def measure_haemolysis(logs: pd.DataFrame) -> Haemolysis | None:
    """The samples' haemolysis, or None if these assays cannot show it."""
    keys = _keys(logs)
    if not _named(logs, keys, _MIR_451, _MIR_486):
        return None
    red_cell = logs[_named(logs, keys, *_RED_CELL)]
    unaffected = _named(logs, keys, _UNAFFECTED)
    others = dependable(logs.drop(columns=red_cell.columns))
    others = others[[name for name in others if not Role.of(str(name)).is_control]]
    if others.shape[1] >= FEWEST_FOR_A_LEVEL:
        level = overall_level(others)
    elif unaffected:
        level = logs[unaffected[0]]
    else:
        return None
    relative = red_cell.fillna(red_cell.min()).sub(level, axis=0)
    index = relative.iloc[:, 0]
    if relative.shape[1] >= FEWEST_FOR_A_MEDIAN:
        index = overall_level(relative)
    blondal = None
    if unaffected and _named(logs, keys, _MIR_451):
        blondal = red_cell.iloc[:, 0] - logs[unaffected[0]]
    return Haemolysis(index, blondal, relative)


def is_not_serum_or_plasma(logs: pd.DataFrame, sheet: pd.DataFrame) -> bool:
    """Whether the sheet or the most abundant miRNAs show another kind of specimen."""
    titles = [title for title in sheet if _SPECIMEN_HEADING.search(str(title))]
    stated = " ".join(map(str, pd.unique(sheet[titles].to_numpy().ravel())))
    if _BLOOD_FLUID.search(stated):
        return False
    if _NOT_BLOOD_FLUID.search(stated):
        return True
    keys = _keys(logs)
    solid = logs[_named(logs, keys, *_SOLID_TISSUE)].median()
    blood = logs[_named(logs, keys, _MIR_451, _MIR_486)].median()
    return bool(solid.max() > blood.max())


def _keys(logs: pd.DataFrame) -> list[str]:
    """The assays' keys, without the catalogue numbers that vendors put before them."""
    return [re.sub(r"^.*?(?=mir)", "", assay_key(str(name))) for name in logs]


def _named(logs: pd.DataFrame, keys: list[str], *patterns: str) -> list[str]:
    """For each pattern, the first assay that fits it and that most samples have."""
    found = []
    for pattern in map(re.compile, patterns):
        fitting = logs.loc[:, [bool(pattern.fullmatch(key)) for key in keys]]
        found += list(fitting.columns[fitting.notna().mean() >= 0.5][:1])
    return found
