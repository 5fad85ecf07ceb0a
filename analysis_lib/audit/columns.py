"""What the columns of a sample sheet say about handling."""

import re

import numpy as np
import pandas as pd

from ..core import Design
from ..core.classes import label_key
from ..core.sheet import column
from ..core.text import each

# Samples that share one of these were handled together, whatever its values look like.
_GROUPS = {
    *("batch", "plate", "run", "lane", "flowcell", "chip", "slide", "card", "pool"),
    *("machine", "instrument", "sequencer", "platform", "scanner", "operator"),
    *("technician", "kit", "lot", "protocol", "tube", "anticoagulant", "freezer"),
    *("site", "center", "centre", "hospital", "clinic", "lab", "laboratory"),
    *("biobank", "study", "cohort", "dataset", "experiment", "session"),
}
_AMOUNTS = {
    *("date", "extraction", "isolation", "prep", "processing", "storage", "thaw"),
    *("thaws", "rin", "dv", "haemolysis", "hemolysis", "haemolysed", "hemolyzed"),
}
# Beside one of these, "site" or "date" describes the person or the disease.
_CLINICAL = {
    *("birth", "death", "diagnosis", "onset", "relapse", "follow", "followup"),
    *("surgery", "tumor", "tumour", "primary", "metastasis", "metastatic", "anatomic"),
    *("anatomical", "biopsy", "tissue", "body", "disease", "lesion"),
}
_OF_A_STUDY = {"study", "cohort", "experiment"}  # whose groups and arms are classes
_RUN_TOGETHER = re.compile(
    r"batch|flowcell|^(plate|run|lane|chip)(id|no|name|number|group)$"
)
FEWEST_DISTINCT_AMOUNTS = 7  # numbers or dates with fewer values are taken as groups


def _words(title: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)
    words = set(re.findall(r"[^\W\d_]+", spaced.casefold()))
    return words | {re.sub("(?<=ch)es$|s$", "", word) for word in words}


def _names_groups(title: str) -> bool:
    words = _words(title)
    return bool(words & _GROUPS) or any(map(_RUN_TOGETHER.search, words))


def is_technical(title: str) -> bool:
    """Whether a heading names something that the laboratory did."""
    words = _words(title)
    if words & _CLINICAL and not words & {"batch", "plate", "source"}:
        return False
    if words & {"group", "arm"} and not words & (_GROUPS | _AMOUNTS) - _OF_A_STUDY:
        return False
    return _names_groups(title) or bool(words & _AMOUNTS)


def technical_columns(design: Design) -> dict[str, pd.Series]:
    """The sheet's technical columns that vary: groups as text, amounts as numbers."""
    found = {}
    for title in design.sheet:
        if not is_technical(str(title)):
            continue
        values = column(design.sheet, title)
        distinct = values.unique()
        if len(distinct) < 2 or _repeats_the_labels(str(title), values, design):
            continue
        shared = len(distinct) <= len(values) / 2
        is_grouping = shared and _names_groups(str(title))
        amounts = None if is_grouping else _as_amounts(values)
        if shared and amounts is None:
            found[str(title)] = values
        elif amounts is not None and not _is_numbering(str(title)):
            found[str(title)] = amounts
    return found


def _repeats_the_labels(title: str, values: pd.Series, design: Design) -> bool:
    """Whether a column such as "cohort" only holds the labels again, in words.

    A plate that is named after a class is still a plate.
    """
    if "plate" in _words(title):
        return False
    same = np.array_equal(each(values, label_key), each(design.labels, label_key))
    return same and not values.str.isdigit().all()


def _is_numbering(title: str) -> bool:
    """Whether numbers under this heading only name things, as a "study id" does."""
    return _names_groups(title) and not _words(title) & _AMOUNTS


def _as_amounts(values: pd.Series) -> pd.Series | None:
    """Numbers, or dates as days; None if the column holds something else."""
    stated = values.mask(values == "")
    if stated.nunique() < FEWEST_DISTINCT_AMOUNTS:
        return None
    numbers = pd.to_numeric(stated.str.replace(",", "."), errors="coerce")
    if numbers.count() == stated.count():
        return numbers.where(np.isfinite(numbers)).astype(float)
    for order in ("ISO8601", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"):
        dates = pd.to_datetime(stated, format=order, errors="coerce", utc=True)
        if dates.count() == stated.count():
            return (dates - dates.min()).dt.days.astype(float)
    return None
