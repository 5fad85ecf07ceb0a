"""How far plates differ from each other."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from .detection import is_whole
from .grouping import first_rows, group_means, group_numbers

SHARE_FOR_LEVEL = 0.8  # an assay helps to set a sample's level if this many have it


def plate_shifts(groups: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """How far plates differ for each assay, within each label.

    ``shift`` is the range of the plate means, and ``p`` is from an analysis of
    variance. Both are given raw, and less each sample's mean over its assays.

    Parameters
    ----------
    groups
        From :func:`check_replicates`.
    labels
        Each sample's label.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> wells = mirdx.simulate.wells(mirdx.simulate.qpcr_subjects(20))
    >>> plates = mirdx.qc(wells.assign(plate=np.where(wells.index < 180, "a", "b")))
    >>> list(plate_shifts(plates.groups, plates.labels).plates)
    [2, 2, 2]
    """
    plate, plates = pd.factorize(groups.plate.to_numpy(object))
    if len(plates) < 2:
        return pd.DataFrame()
    whole = is_whole(groups)
    plate = plate[whole]
    sample, samples = pd.factorize(groups["sample"].to_numpy(object)[whole])
    assay, assays = pd.factorize(groups.assay.to_numpy(object)[whole], sort=True)
    label = group_numbers(labels.reindex(samples).fillna(""))[sample]
    cq = groups.cq.to_numpy(float)[whole]
    delta = cq - _sample_levels(cq, plate, sample, assay)
    known = ~np.isnan(delta)
    raw = _plate_effect(cq, plate, label, assay)
    normalised = _plate_effect(delta[known], plate[known], label[known], assay[known])
    both = raw.join(normalised.drop(columns="plates").add_suffix(" after normalising"))
    both.insert(0, "assay", assays[both.index])
    return both[both.plates > 1].reset_index(drop=True)


def _sample_levels(
    cq: np.ndarray, plate: np.ndarray, sample: np.ndarray, assay: np.ndarray
) -> np.ndarray | float:
    """The mean of a sample's common assays: on this plate, if all of them are on it."""
    table = np.full((sample.max(initial=0) + 1, assay.max(initial=0) + 1), np.nan)
    table[sample, assay] = cq
    is_common = (~np.isnan(table)).mean(axis=0) >= SHARE_FOR_LEVEL
    if is_common.sum() < 2:
        return np.nan
    attempt = group_numbers(plate, sample)
    has_all = np.bincount(attempt, is_common[assay]) == is_common.sum()
    on_plate = np.bincount(attempt, np.where(is_common[assay], cq, 0)) / is_common.sum()
    overall = table[:, is_common].mean(axis=1)
    return np.where(has_all[attempt], on_plate[attempt], overall[sample])


def _plate_effect(
    cq: np.ndarray, plate: np.ndarray, label: np.ndarray, assay: np.ndarray
) -> pd.DataFrame:
    """A one-way analysis of variance of each assay by plate, summed over labels."""
    block = group_numbers(assay, label)
    cell = group_numbers(block, plate)
    cells = first_rows(cell)
    cell_mean = group_means(cq, cell)
    effect = cell_mean - group_means(cq, block)
    df_between = np.bincount(assay[cells]) - np.bincount(assay[first_rows(block)])
    df_within = np.bincount(assay) - np.bincount(assay[cells])
    with np.errstate(divide="ignore", invalid="ignore"):  # one plate, or one sample
        between = np.bincount(assay, effect**2) / df_between
        within = np.bincount(assay, (cq - cell_mean) ** 2) / df_within
        p = fdtrc(df_between, df_within, between / within)
    run = group_numbers(assay[cells], plate[cells])
    runs = first_rows(run)
    of_plates = pd.Series(group_means(effect[cells], run)[runs])
    plates = of_plates.groupby(assay[cells][runs])
    shift = plates.max() - plates.min()
    return pd.DataFrame({"plates": plates.size(), "shift": shift, "p": p[shift.index]})
