"""Sensitivity by stage, and specificity by kind of control."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from .. import stats
from ..core import Design
from ..core.covariate import MOST_CATEGORIES, as_numbers, stated
from ..core.rule import INDETERMINATE, RETEST
from ..core.sheet import MOST_LABELS, column
from ..core.text import Names, split_names
from ..errors import option, require
from ..stats.accuracy import person_shares, share_of

NOT_STATED = "not stated"


def subgroup_columns(design: Design, names: Names) -> tuple[str, ...]:
    """The sheet's headings for these names. The labels divide the classes unasked."""
    sheet = design.sheet.assign(**{str(design.labels.name): design.labels})
    headings = dict.fromkeys(column(sheet, name).name for name in split_names(names))
    headings.pop(design.labels.name, None)
    for name in headings:
        count = _groups(sheet, name).nunique()
        require(
            count <= MOST_LABELS,
            f'"{name}" has {count} values, and the limit for {option("subgroups")} is '
            f"{MOST_LABELS}. Merge some.",
        )
    return tuple(headings)


def subgroup_table(
    design: Design, results: pd.DataFrame, names: Sequence[str], is_pair: bool
) -> pd.DataFrame:
    """A row for each subgroup of a class. Its AUC is against all of the other class."""
    has_result = (results.call != RETEST).to_numpy()
    right = results.call.to_numpy() == np.where(design.y, *design.classes.names)
    between = (results.call == INDETERMINATE).to_numpy() & is_pair
    outcomes = {"right": right, "wrong": has_result & ~right & ~between}
    if is_pair:
        outcomes[INDETERMINATE] = between
    outcomes[RETEST] = ~has_result
    rows = []
    for title, value, is_target, members in _subgroups(design, names):
        scored = members & has_result
        weight = person_shares(design.y[scored], design.person_number[scored])
        rate, low, high = share_of(right[scored], weight)
        others = (design.y != is_target) & has_result
        compared = scored | others
        auc = np.nan
        if scored.any() and others.any():
            auc = stats.auc(design.y[compared], results["rank"][compared])
        rows.append(
            {
                "column": title,
                "subgroup": value,
                **{name: int(had[members].sum()) for name, had in outcomes.items()},
                "measure": "sensitivity" if is_target else "specificity",
                "rate": rate,
                "low": low,
                "high": high,
                "auc": auc,
            }
        )
    return pd.DataFrame(rows)


def _subgroups(
    design: Design, names: Sequence[str]
) -> Iterator[tuple[str, str, bool, np.ndarray]]:
    """Each one's column, value, class and members. An undivided class has none."""
    divisions = {str(design.labels.name or "label"): design.labels}
    divisions |= {name: _groups(design.sheet, name) for name in names}
    for title, groups in divisions.items():
        for is_target in (True, False):
            side = design.y == is_target
            values = sorted(set(groups[side]), key=lambda one: (one == NOT_STATED, one))
            for value in values if len(values) > 1 else ():
                yield title, value, is_target, side & (groups == value).to_numpy()


def _groups(sheet: pd.DataFrame, name: str) -> pd.Series:
    """A column's values. A measurement, such as age, is split at its median."""
    text = stated(sheet, name)
    numbers = as_numbers(text)
    given = text != ""
    if text.nunique() > MOST_CATEGORIES and not np.isnan(numbers[given]).any():
        median = np.nanmedian(numbers)
        halves = np.where(numbers > median, f"over {median:g}", f"{median:g} or less")
        text = pd.Series(halves, text.index, dtype=object)
    return text.where(given, NOT_STATED)
