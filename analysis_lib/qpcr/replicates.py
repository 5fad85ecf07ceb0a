"""Wells to replicate groups, and what is wrong with each group."""

import numpy as np
import pandas as pd

from ..core.names import assay_key, without_arm
from ..errors import InputError, listing, require
from .noise import NoiseModel

DETECTION_LIMIT = 35.0  # about one copy in a well
CONTROL_MARGIN = 5.0  # a control this close contributes 3 % of the signal
LATE_CONTROL = 38.0
DROPOUT_MARGIN = 4.0  # with 16 copies a well or more, an empty well is not chance


def summarise_replicates(wells: pd.DataFrame) -> pd.DataFrame:
    """A row per plate, sample and assay, for subjects' wells only.

    ``n`` counts the usable wells, ``detected`` those with a Cq, and ``lost`` the failed and omitted ones.
    ``cq`` and ``sd`` are of the detected wells. ``control_cq`` is the plate's earliest negative control.
    """
    status = wells.status.to_numpy()
    ok, nondetect = status == "ok", status == "nondetect"
    named = wells["sample"].to_numpy().astype(bool) & wells.assay.to_numpy().astype(
        bool
    )
    if (unnamed := (ok | nondetect) & ~named).any():
        first = wells[unnamed].iloc[0]
        raise InputError(
            f"{first.plate} has wells with no {'assay' if first['sample'] else 'sample'} name. Give a --plate-map."
        )
    require(
        (ok | nondetect).any(),
        f"{listing(wells.plate.unique())}: no well belongs to a sample.",
    )
    rows = ok | nondetect
    lost = wells[~rows & named]
    rows[np.flatnonzero(~rows & named)] = lost.status.isin(["failed", "omitted"]) & (
        lost.control == ""
    )
    part = wells[["plate", "sample", "assay"]].assign(
        cq=wells.cq.where(ok), n=ok | nondetect, lost=~(ok | nondetect)
    )
    by = part[rows].groupby(["plate", "sample", "assay"], sort=False)
    groups = (
        by[["n", "lost"]]
        .sum()
        .assign(detected=by.cq.count(), cq=by.cq.mean(), sd=by.cq.std())
        .reset_index()
    )
    _check_arms(groups)
    controls = wells[(status == "control") & (wells.control.to_numpy() == "negative")]
    if controls.empty:
        return groups.assign(control_cq=np.nan)
    return groups.join(
        controls.groupby(["plate", "assay"]).cq.min().rename("control_cq"),
        on=["plate", "assay"],
    )


def _check_arms(groups: pd.DataFrame) -> None:
    """A name without an arm may or may not be its -3p or -5p, unless one sample was measured for both."""
    names = {assay_key(name): name for name in groups.assay.unique()}
    for key, name in names.items():
        if (bare := names.get(without_arm(key), name)) != name:
            first, second = (
                set(groups["sample"][groups.assay == assay]) for assay in (bare, name)
            )
            require(
                first & second,
                f'Is {bare} the same assay as {name}? If so, pass --alias "{bare}={name}"; if not, alias it to its '
                "own arm.",
            )


def check_replicates(
    groups: pd.DataFrame, noise: NoiseModel, *, own: bool = False
) -> pd.DataFrame:
    """Add each group's ``sd_limit``, ``variance`` (of its mean), ``flag``, ``usable`` and ``reason``.

    ``own`` says that the noise model was fitted to these very groups. The flags ok, unchecked, partial and
    nondetect are usable; outlier, dropout, contaminated and failed are not.
    """
    n, detected, cq, sd, control = (
        groups[c].to_numpy(float) for c in ("n", "detected", "cq", "sd", "control_cq")
    )
    limit = noise.limit(groups, own=own)
    tests = {
        "failed": (n == 0, "every well failed or was omitted"),
        "contaminated": (
            (control < LATE_CONTROL) & (control - cq < CONTROL_MARGIN),
            "the negative control amplified at Cq {control_cq:.1f}, too close to {cq:.1f}",
        ),
        "outlier": (
            sd > limit,
            "replicates disagree (SD {sd:.2f}, limit {sd_limit:.2f})",
        ),
        "dropout": (
            (detected < n) & (cq < DETECTION_LIMIT - DROPOUT_MARGIN),
            "only {detected} of {n} wells detected, though at Cq {cq:.1f}",
        ),
        "nondetect": (detected == 0, "not detected"),
        "partial": (detected < n, "{detected} of {n} wells detected"),
        "unchecked": (n == 1, "single well, unchecked"),
    }
    code = np.select(
        [test for test, _ in tests.values()], range(len(tests)), len(tests)
    )
    variance = np.fmax(noise.variance(groups)[0], sd**2) / np.maximum(detected, 1)
    checked = groups.assign(
        sd_limit=limit,
        variance=np.where(detected > 0, variance, 0),
        flag=np.array([*tests, "ok"])[code],
        usable=code >= 4,
    )
    reason, remarked = np.full(len(groups), "", object), code < len(tests)
    reason[remarked] = [
        tests[row["flag"]][1].format(**row)
        for row in checked[remarked].to_dict("records")
    ]
    return checked.assign(reason=pd.Series(reason, groups.index, dtype=object))
