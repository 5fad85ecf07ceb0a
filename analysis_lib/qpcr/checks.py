"""Checks on plates, controls, references and samples, each as a table."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..core.assay import Role
from ..core.names import assay_key
from ..errors import listing
from .measurements import Measurements


def control_table(groups: pd.DataFrame) -> pd.DataFrame:
    """Each plate and assay whose negative control amplified, and how many samples fail by it."""
    amplified = groups[groups.control_cq.notna()].assign(
        failed=lambda g: g.flag == "contaminated"
    )
    table = amplified.groupby(["plate", "assay"], sort=False).agg(
        control_cq=("control_cq", "first"),
        median_sample_cq=("cq", "median"),
        samples_failed=("failed", "sum"),
    )
    return table.assign(
        verdict=np.where(
            table.samples_failed > 0, "contaminated", "note: far from the samples"
        )
    ).reset_index()


def _measured(groups: pd.DataFrame) -> pd.DataFrame:
    return groups[groups.usable & (groups.detected == groups.n)]


def _cq_table(groups: pd.DataFrame) -> pd.DataFrame:
    return (
        _measured(groups)
        .groupby(["sample", "assay"], sort=False)
        .cq.last()
        .unstack(sort=False)
    )


def plate_shifts(groups: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """How far plates differ for each assay, within each label: raw, and less each sample's mean over assays.

    ``shift`` is the range of the plate means, and ``p`` is from an analysis of variance.
    """
    rows = _measured(groups)[["plate", "sample", "assay", "cq"]]
    if rows.plate.nunique() < 2:
        return pd.DataFrame()
    table = _cq_table(groups)
    common = table.loc[:, table.notna().mean() >= 0.8]
    own_plate = (
        rows[rows.assay.isin(common.columns)]
        .groupby(["plate", "sample"])
        .cq.agg(["mean", "size"])
    )
    level = rows.join(
        own_plate["mean"][own_plate["size"] == common.shape[1]], on=["plate", "sample"]
    )["mean"]
    level = (
        level.fillna(rows["sample"].map(common.mean(axis=1, skipna=False)))
        if common.shape[1] > 1
        else np.nan
    )
    rows = rows.assign(label=rows["sample"].map(labels).fillna(""))
    raw, normalised = (
        _plate_effect(rows),
        _plate_effect(rows.assign(cq=rows.cq - level).dropna()),
    )
    return (
        raw.join(normalised.drop(columns="plates").add_suffix(" after normalising"))
        .query("plates > 1")
        .reset_index()
    )


def _plate_effect(rows: pd.DataFrame) -> pd.DataFrame:
    cell = (
        rows.groupby(["assay", "label", "plate"])
        .cq.agg(["size", "mean", "var"])
        .reset_index()
    )
    by_label = cell.assign(total=cell["size"] * cell["mean"]).groupby(
        ["assay", "label"]
    )
    effect = cell["mean"] - by_label.total.transform("sum") / by_label[
        "size"
    ].transform("sum")
    sums = (
        pd.DataFrame(
            {
                "between": cell["size"] * effect**2,
                "within": (cell["size"] - 1) * cell["var"].fillna(0),
                "df_between": 1 - 1 / by_label["size"].transform("size"),
                "df_within": cell["size"] - 1,
            }
        )
        .groupby(cell.assay)
        .sum()
    )
    plates = effect.groupby([cell.assay, cell.plate]).mean().groupby("assay")
    p = fdtrc(
        sums.df_between,
        sums.df_within,
        (sums.between / sums.df_between) / (sums.within / sums.df_within),
    )
    return pd.DataFrame(
        {"plates": plates.size(), "shift": plates.max() - plates.min(), "p": p}
    )


def reference_stability(groups: pd.DataFrame) -> pd.DataFrame:
    """geNorm (Vandesompele et al. 2002), for assays detected in 90 % of the samples.

    ``M`` is an assay's mean SD of Cq differences with the others. The least stable is dropped in turn, which
    gives the ``rank``; the last two cannot be told apart.
    """
    table = _cq_table(groups)
    table = table.loc[
        :,
        (table.notna().mean() >= 0.9)
        & ~table.columns.map(lambda name: Role.of(name).is_control).to_numpy(bool),
    ].dropna()
    if min(table.shape) < 3:
        return pd.DataFrame()
    covariance = np.cov(table.to_numpy(), rowvar=False)
    pairs = np.sqrt(
        np.maximum(
            np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance,
            0,
        )
    )
    rank, totals = np.ones(len(pairs), int), pairs.sum(axis=0)
    for place in range(len(pairs), 2, -1):
        worst = np.where(rank == 1, totals, -1).argmax()
        rank[worst], totals = place, totals - pairs[worst]
    result = pd.DataFrame(
        {
            "assay": table.columns,
            "M": pairs.sum(axis=0) / (len(pairs) - 1),
            "rank": rank,
        }
    )
    return result.sort_values(["rank", "M"], ignore_index=True)


def haemolysis(groups: pd.DataFrame) -> pd.DataFrame:
    """Cq(miR-23a) - Cq(miR-451a). Red cells are rich in miR-451a: above 5 the risk is possible, above 7 high."""
    names = {assay_key(name): name for name in groups.assay.unique()}
    pair = [
        next((names[key] for key in keys if key in names), None)
        for keys in (("mir23a3p", "mir23a"), ("mir451a", "mir451"))
    ]
    if None in pair:
        return pd.DataFrame(columns=["sample", "delta_cq", "risk"])
    table = _cq_table(groups[groups.assay.isin(pair)]).reindex(columns=pair).dropna()
    delta = table[pair[0]] - table[pair[1]]
    risk = np.select([delta > 7, delta > 5], ["high", "possible"], "low")
    return pd.DataFrame(
        {"sample": table.index, "delta_cq": delta.to_numpy(), "risk": risk}
    )


def fold_changes(
    data: Measurements, y: np.ndarray, weights: np.ndarray, references: np.ndarray
) -> pd.DataFrame:
    """Each assay's abundance in the target class over the versus class, 2^-ΔΔCq, with subjects as the unit.

    An assay is set against the mean of the other ``references`` or, if the score has none, of all its other assays.
    """
    rows = []
    for j, assay in enumerate(data.assays):
        others = (references if references.any() else weights != 0) & (
            np.arange(len(weights)) != j
        )
        delta = data.cq[:, j] - data.cq @ others / max(others.sum(), 1)
        change = delta[y].mean() - delta[~y].mean()
        error = np.sqrt(sum(delta[side].var(ddof=1) / side.sum() for side in (y, ~y)))
        words = f"{2 ** abs(change):.3g}-fold {'up' if change < 0 else 'down'}"
        words += " (with non-detects)" if data.bounded[:, j].any() else ""
        rows.append(
            (
                assay,
                weights[j],
                listing(np.array(data.assays)[others], 3),
                change,
                error,
                words,
            )
        )
    return pd.DataFrame(
        rows,
        columns=[
            "assay",
            "weight",
            "against",
            "ΔΔCq",
            "standard error",
            "in the target class",
        ],
    )
