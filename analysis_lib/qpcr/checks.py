"""Tables that describe plates, references and samples."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..core import Role
from ..core.blood import HIGH_HAEMOLYSIS, POSSIBLE_HAEMOLYSIS, haemolysis_pair
from ..errors import listing
from .controls import has_role
from .limits import DROPOUT_MARGIN, USUAL_DETECTION_LIMIT, Limits
from .measurements import Measurements
from .stability import FEWEST_TO_RANK, genorm

SHARE_FOR_LEVEL = 0.8  # an assay helps to set a sample's level if this many have it
SHARE_FOR_REFERENCE = 0.9  # a candidate reference is detected in this many samples


def _wholly_detected(groups: pd.DataFrame) -> pd.DataFrame:
    return groups[groups.usable & (groups.detected == groups.n)]


def cq_table(groups: pd.DataFrame) -> pd.DataFrame:
    """A row per sample and a column per assay, of the groups that are beyond doubt."""
    by_cell = _wholly_detected(groups).groupby(["sample", "assay"], sort=False)
    return by_cell.cq.last().unstack(sort=False)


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
    if groups.plate.nunique() < 2:
        return pd.DataFrame()
    rows = _wholly_detected(groups)[["plate", "sample", "assay", "cq"]]
    rows = rows.assign(label=rows["sample"].map(labels).fillna(""))
    level = _sample_levels(rows, cq_table(groups))
    raw = _plate_effect(rows)
    normalised = _plate_effect(rows.assign(cq=rows.cq - level).dropna())
    both = raw.join(normalised.drop(columns="plates").add_suffix(" after normalising"))
    return both[both.plates > 1].reset_index()


def _sample_levels(rows: pd.DataFrame, table: pd.DataFrame) -> pd.Series | float:
    """The mean of a sample's common assays: on this plate, if all of them are on it."""
    common = table.loc[:, table.notna().mean() >= SHARE_FOR_LEVEL]
    if common.shape[1] < 2:
        return np.nan
    by_plate = rows[rows.assay.isin(common.columns)].groupby(["plate", "sample"]).cq
    on_plate = by_plate.mean()[by_plate.size() == common.shape[1]].rename("level")
    overall = rows["sample"].map(common.mean(axis=1, skipna=False))
    return rows.join(on_plate, on=["plate", "sample"]).level.fillna(overall)


def _plate_effect(rows: pd.DataFrame) -> pd.DataFrame:
    """A one-way analysis of variance of each assay by plate, summed over labels."""
    by_cell = rows.groupby(["assay", "label", "plate"]).cq
    cells = by_cell.agg(n="size", total="sum", variance="var").reset_index()
    by_label = cells.groupby(["assay", "label"])
    label_mean = by_label.total.transform("sum") / by_label.n.transform("sum")
    effect = cells.total / cells.n - label_mean
    terms = {
        "between": cells.n * effect**2,
        "within": (cells.n - 1) * cells.variance.fillna(0),
        "df_between": 1 - 1 / by_label.n.transform("size"),
        "df_within": cells.n - 1,
    }
    sums = pd.DataFrame(terms).groupby(cells.assay).sum()
    ratio = (sums.between / sums.df_between) / (sums.within / sums.df_within)
    plates = effect.groupby([cells.assay, cells.plate]).mean().groupby("assay")
    return pd.DataFrame(
        {
            "plates": plates.size(),
            "shift": plates.max() - plates.min(),
            "p": fdtrc(sums.df_between, sums.df_within, ratio),
        }
    )


def reference_stability(groups: pd.DataFrame) -> pd.DataFrame:
    """geNorm (Vandesompele et al. 2002), for assays detected in 90 % of the samples.

    ``M`` is an assay's mean SD of Cq differences with the others. The least stable is
    dropped in turn, which gives the ``rank``; the last two cannot be told apart.
    ``V`` is how much an assay changes the mean of those ranked before it.

    Parameters
    ----------
    groups
        From :func:`check_replicates`.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> plates = mirdx.qc(mirdx.simulate.wells(mirdx.simulate.qpcr_subjects(20)))
    >>> list(reference_stability(plates.groups)["rank"])
    [1, 1, 3]
    """
    table = cq_table(groups[~has_role(groups, Role.SPIKE_IN, Role.BLANK)])
    table = table.loc[:, table.notna().mean() >= SHARE_FOR_REFERENCE].dropna()
    if min(table.shape) < FEWEST_TO_RANK:
        return pd.DataFrame()
    return genorm(table).rename_axis("assay").reset_index()


def haemolysis(
    groups: pd.DataFrame, detection_limit: float = USUAL_DETECTION_LIMIT
) -> pd.DataFrame:
    """Each sample's Cq(miR-23a) - Cq(miR-451a), and its ``risk`` of haemolysis.

    Red cells are rich in miR-451a: above 5 the risk is possible, and above 7 high. An
    index from replicates that disagree still counts, since it can only stop a sample.

    Parameters
    ----------
    groups
        From :func:`check_replicates`.
    detection_limit
        An undetected miR-23a is at least this late. The index is then a lower bound,
        which is given if it shows a high risk.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> wells = pd.DataFrame({"Sample": ["S1"], "miR-23a": [27.5], "miR-451a": [18.5]})
    >>> haemolysis(mirdx.qc(wells).groups)
      sample  delta_cq  risk
    0     S1       9.0  high
    """
    pair = haemolysis_pair(groups.assay.unique())
    if pair is None:
        return pd.DataFrame(columns=["sample", "delta_cq", "risk"])
    measured = groups[groups.assay.isin(pair)]
    is_bound = (measured.assay == pair[0]) & (measured.n > 0) & (measured.detected == 0)
    exact = measured["sample"][(measured.assay == pair[0]) & measured.cq.notna()]
    is_bound &= ~measured["sample"].isin(exact)
    bounded = measured["sample"][is_bound]
    measured = measured.assign(cq=measured.cq.mask(is_bound, detection_limit))
    measured = measured[measured.cq.notna()]
    by_cell = measured.sort_values("usable", kind="stable").groupby(["sample", "assay"])
    table = by_cell.cq.last().unstack().reindex(measured["sample"].unique())
    table = table.reindex(columns=list(pair)).dropna()
    delta = (table[pair[0]] - table[pair[1]]).to_numpy()
    levels = [delta > HIGH_HAEMOLYSIS, delta > POSSIBLE_HAEMOLYSIS]
    risk = np.select(levels, ["high", "possible"], "low")
    index = pd.DataFrame({"sample": table.index, "delta_cq": delta, "risk": risk})
    is_open = index["sample"].isin(bounded) & (index.risk != "high")
    return index[~is_open].reset_index(drop=True)


def is_haemolysed(
    groups: pd.DataFrame, samples: np.ndarray, limits: Limits
) -> np.ndarray:
    """Which of these samples are past the limit for haemolysis."""
    index = haemolysis(groups, limits.dropout_before + DROPOUT_MARGIN)
    if limits.haemolysis is None or index.empty:
        return np.zeros(len(samples), bool)
    return pd.Index(samples).isin(index["sample"][index.delta_cq > limits.haemolysis])


def fold_changes(
    data: Measurements, y: np.ndarray, weights: np.ndarray, references: np.ndarray
) -> pd.DataFrame:
    """Each assay's abundance in the target class over the other, as 2^-ΔΔCq.

    An assay is set against the mean of the other references or, if the score has
    none, of all its other assays.

    Parameters
    ----------
    data
        The subjects.
    y
        True for those of the target class.
    weights
        Each assay's weight in the score.
    references
        Which assays are references.

    Examples
    --------
    >>> cq = pd.DataFrame({"marker": [25, 26, 23, 24], "U6": [20, 21, 20, 21]})
    >>> data = Measurements.exact(cq)
    >>> y = np.array([False, False, True, True])
    >>> changes = fold_changes(data, y, np.array([1, -1]), cq.columns == "U6")
    >>> changes["in the target class"][0]
    '4-fold up'
    """
    yardsticks = references if references.any() else weights != 0
    rows = []
    for column, assay in enumerate(data.assays):
        others = yardsticks & (np.arange(len(weights)) != column)
        delta = data.cq[:, column] - data.cq @ others / max(others.sum(), 1)
        has_bounds = bool(data.bounded[:, column].any())
        change = fold_change(pd.Series(delta), y, has_bounds)
        against = listing(np.array(data.assays)[others], 3)
        rows.append(
            {"assay": assay, "weight": weights[column], "against": against, **change}
        )
    return pd.DataFrame(rows)


def fold_change(
    delta: pd.Series, y: np.ndarray, has_bounds: bool, person: np.ndarray | None = None
) -> dict[str, float | str]:
    """ΔΔCq from each sample's ΔCq, with a person's samples in a class counted once."""
    person = np.arange(len(y)) if person is None else person
    target, versus = (delta[side].groupby(person[side]).mean() for side in (y, ~y))
    change = target.mean() - versus.mean()
    words = f"{2 ** abs(change):.3g}-fold {'up' if change < 0 else 'down'}"
    return {
        "ΔΔCq": change,
        "standard error": np.hypot(target.sem(), versus.sem()),
        "in the target class": f"{words} (with non-detects)" if has_bounds else words,
    }
