"""How much of each serum or plasma sample came from burst red cells."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from ..core import Design, Scale, blood
from .levels import dependable, overall_level, times_detected

# Without Cq values there is no fixed limit. A sample then counts as haemolysed if it
# has this many doublings more red-cell miRNA than the cleaner class's median.
RAISED = 2.0
FEWEST_FOR_A_LEVEL = 5  # other assays; among fewer, one marker would move their median
FEWEST_FOR_A_MEDIAN = 3  # red-cell miRNAs, so that one of them may be a true marker

_SPECIMEN_HEADING = re.compile(r"specimen|tissue|source|material|sample.?type", re.I)
_BLOOD_FLUID = re.compile(r"serum|plasma", re.I)
_NOT_BLOOD_FLUID = re.compile(
    r"tissue|ffpe|biops|whole.blood|pbmc|cell.line|urine|saliva", re.I
)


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
            return self.blondal > blood.HIGH_HAEMOLYSIS
        return self.index > self.index.groupby(design.y).median().min() + RAISED


def measure_haemolysis(logs: pd.DataFrame, scored: Iterable[str]) -> Haemolysis | None:
    """The samples' haemolysis, or None if these assays cannot show it."""
    names = _usually_detected(logs)
    red = [name for name in names if blood.is_red_cell(name)]
    main = blood.main_red_cell(red)
    if not main:
        return None
    pair = blood.haemolysis_pair(names)
    others = dependable(logs, other_than=red)
    if others.shape[1] >= FEWEST_FOR_A_LEVEL:
        level = overall_level(others)
    elif pair:
        level = logs[pair[0]]
    else:
        return None
    relative = logs[red].fillna(logs[red].min()).sub(level, axis=0)
    index = relative[main[0]]
    if len(main) >= FEWEST_FOR_A_MEDIAN:
        index = overall_level(relative[main])
    blondal = logs[pair[1]] - logs[pair[0]] if pair else None
    entering = {*main, *scored}
    return Haemolysis(index, blondal, relative[[n for n in red if n in entering]])


def is_not_serum_or_plasma(logs: pd.DataFrame, sheet: pd.DataFrame) -> bool:
    """Whether the sheet or the most abundant miRNAs show another kind of specimen."""
    titles = [title for title in sheet if _SPECIMEN_HEADING.search(str(title))]
    stated = " ".join(map(str, pd.unique(sheet[titles].to_numpy().ravel())))
    if _BLOOD_FLUID.search(stated):
        return False
    if _NOT_BLOOD_FLUID.search(stated):
        return True
    names = _usually_detected(logs)
    solid = logs[[name for name in names if blood.is_of_solid_tissue(name)]].median()
    main = blood.main_red_cell(filter(blood.is_red_cell, names))
    return bool(solid.max() > logs[main[:1]].median().max())


def _usually_detected(logs: pd.DataFrame) -> list[str]:
    return logs.columns[times_detected(logs) >= len(logs) / 2].tolist()
