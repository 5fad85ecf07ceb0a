"""The wells behind replicate groups: their positions, their values, and the odd one."""

import numpy as np
import pandas as pd

from .replicates import DROPOUT, GROUP, OUTLIER

FEWEST_FOR_ODD = 3  # of two wells that disagree, either may be the wrong one
# An odd well lies this many of the others' SDs from their mean. Of three wells, its
# gap to the nearer one is then over twice theirs.
ODD_DISTANCE = 4.0
NOT_DETECTED = "ND"


def wells_of(rows: pd.DataFrame, wells: pd.DataFrame) -> pd.DataFrame:
    """The wells of each row's plate, sample and assay, in order of that ``row``.

    They keep their index. A row with the column ``control`` gets only those wells.
    """
    keys = [*GROUP, "control"]
    numbered = rows.reindex(columns=keys, fill_value="").assign(row=range(len(rows)))
    near = wells[wells["sample"].isin(rows["sample"].unique())]
    near = near[~near.status.isin(["standard", "empty"])]
    found = near.reset_index(names="place").merge(numbered, on=keys)
    return found.sort_values(["row", "place"]).set_index("place")


def readings(wells: pd.DataFrame) -> np.ndarray:
    """Each well's Cq as text, or what it has in place of one."""
    cq = wells.cq.to_numpy(float)
    codes, distinct = pd.factorize(cq.round(2))
    text = np.array([*(f"{value:.2f}" for value in distinct), NOT_DETECTED], object)
    text = text[codes]  # NaN has the code -1
    status = wells.status.to_numpy()
    has_cq = ~np.isnan(cq)
    remarks = {"failed": "failed", "omitted": "omitted", "nondetect": NOT_DETECTED}
    for name, remark in remarks.items():
        rows = status == name
        text[rows] = np.where(has_cq[rows], f"{remark} (" + text[rows] + ")", remark)
    return text


def joined(texts: np.ndarray, row: np.ndarray, count: int) -> np.ndarray:
    """For each of ``count`` rows its texts, with commas. ``row`` is sorted."""
    lists = np.full(count, "", object)
    if len(row):
        is_first = np.r_[True, row[1:] != row[:-1]]
        pieces = np.where(is_first, texts, ", " + texts)
        lists[row[is_first]] = np.add.reduceat(pieces, np.flatnonzero(is_first))
    return lists


def with_lists(rows: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """The rows with their ``wells`` and single ``cq`` values, from :func:`wells_of`."""
    placed = found[found.well != ""]
    return rows.assign(
        wells=joined(placed.well.to_numpy(object), placed.row.to_numpy(), len(rows)),
        cq=joined(readings(found), found.row.to_numpy(), len(rows)),
    )


def odd_wells(groups: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """The one well that alone explains a group's flag, with its ``name`` and ``how``.

    ``found`` is from :func:`wells_of`. A well without a position goes by its number.
    """
    if found.empty:
        return pd.DataFrame(columns=["row", "name", "how"])
    numbered = "no. " + (found.groupby("row").cumcount() + 1).astype(str)
    found = found.assign(name=found.well.mask(found.well == "", numbered))
    flag = groups.flag.to_numpy()[found.row]
    scattered = found[(flag == OUTLIER.name) & (found.status == "ok")]
    patchy = found[(flag == DROPOUT.name) & found.status.isin(["ok", "nondetect"])]
    limit = groups.sd_limit.to_numpy()[scattered.row]
    odd = pd.concat([_furthest(scattered, limit), _alone(patchy)])
    return odd[["row", "name", "how"]]


def _furthest(wells: pd.DataFrame, limit: np.ndarray) -> pd.DataFrame:
    """Wells without which their group would pass, and that stand well apart from it."""
    by_group = wells.groupby("row").cq
    count = by_group.transform("size")
    deviation = wells.cq - by_group.transform("mean")
    gap = deviation * count / (count - 1)
    others_squares = by_group.transform("var") * (count - 1) - deviation * gap
    others_sd = np.sqrt(others_squares.clip(lower=0) / (count - 2))
    is_apart = gap.abs() > ODD_DISTANCE * others_sd
    gap = gap[(count >= FEWEST_FOR_ODD) & is_apart & (others_sd <= limit)]
    how = [
        f"is {abs(cycles):.1f} cycles {'later' if cycles > 0 else 'earlier'} than the "
        "others"
        for cycles in gap
    ]
    odd = wells.loc[gap.index].assign(how=np.array(how, object))
    return odd.drop_duplicates("row", keep=False)


def _alone(wells: pd.DataFrame) -> pd.DataFrame:
    """The only well of several that amplified, or the only one that did not."""
    count = wells.groupby("row").well.transform("size")
    alike = wells.groupby(["row", "status"]).well.transform("size")
    odd = wells[(count >= FEWEST_FOR_ODD) & (alike == 1)]
    how = np.where(odd.status == "ok", "alone amplified", "alone did not amplify")
    return odd.assign(how=how.astype(object))
