"""From labelled plates to a locked test."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__, qpcr, stats
from ..core.assay import Role
from ..core.classes import Classes, match_labels
from ..core.files import File, checksums
from ..core.names import find_assay
from ..core.text import Names
from ..errors import listing, require
from ..qpcr.classifier import FEWEST
from ..qpcr.measurements import detection_limits
from .plates import Plates, Source, qc

ENOUGH = 15  # subjects a class: the fewest for which the stated odds were checked
MOST_ASSAYS = 30


@dataclass(frozen=True)
class Training:
    """``subjects`` has the score and the cross-validated decision of each subject used; ``excluded`` the rest."""

    plates: Plates
    model: qpcr.Model
    subjects: pd.DataFrame
    excluded: pd.DataFrame
    assays: pd.DataFrame
    rates: pd.DataFrame
    summary: dict[str, Any]


def train(
    files: Source,
    *,
    target: Names,
    versus: Names | None = None,
    ignore: Names = (),
    score: str | None = None,
    panel: File | None = None,
    prevalence: float | None = None,
    **reading: Any,
) -> Training:
    """Train a test. The score is typed, or learned: from every assay, or from those of a ``panel`` file.

    Every label must be in ``target``, ``versus`` or ``ignore``. ``reading`` holds the options of :func:`qc`.
    """
    require(score is None or panel is None, "Give --score or --panel, not both.")
    prior = 0.5 if prevalence is None else prevalence
    require(
        0 < prior < 1,
        f"The prevalence must lie between 0 and 1, not {prior}. For 5 %, say 0.05.",
    )
    plates = qc(files, target=target, **reading)
    classes = _classes(plates.labels, target, versus, ignore)
    code = classes.encode(plates.labels)
    assays, weights, start, warnings = _score(
        plates.groups, code, classes, score, panel
    )
    limits = detection_limits(plates.groups, assays)
    everyone = qpcr.measure(plates.groups, limits)
    unlabelled = np.where(plates.labels == "", "no label", "its label is ignored")
    reasons = np.where(code.isna(), unlabelled, everyone.problem)
    used = ~reasons.astype(bool)
    data, y = everyone[used], code[used].to_numpy(bool)
    counts = f"{y.sum()} {classes.names[0]} and {(~y).sum()} {classes.names[1]}"
    why = (
        f" Left out: {listing(pd.Series(reasons[~used]).str.removesuffix('; ').value_counts().index, 3)}."
        * (not used.all())
    )
    require(
        min(y.sum(), (~y).sum()) >= FEWEST,
        f"Too few subjects: {counts} are usable, and each class needs {FEWEST}.{why}",
    )
    classifier = qpcr.fit_classifier(data, y, weights, start)
    subjects = qpcr.cross_validate(data, y, weights, start, prior).assign(
        score=data.cq @ classifier.weights
    )
    failed = (data.bounded & classifier.references).any(axis=1)
    reasons[np.flatnonzero(used)[failed]] = "a reference was not detected"
    subjects, data, y = subjects[~failed], data[~failed], y[~failed]
    area = stats.auc(y, subjects["rank"])
    low, high = stats.auc_interval(area, y.sum(), (~y).sum())
    called = subjects[subjects.problem == ""]
    rates = stats.confusion(called.target, called.log_odds >= 0)
    warnings += _warnings(plates, data, y, start)
    facts = {
        "auc": area,
        "auc_low": low,
        "auc_high": high,
        "simulated": plates.simulated,
    }
    verdict = _verdict(classes.names, y, area, low, high)
    if panel is not None:
        plates = replace(plates, inputs=[*plates.inputs, Path(panel)])
    record = {
        "verdict": verdict,
        **facts,
        "mirdx": __version__,
        "input_sha256": checksums(plates.inputs),
    }
    model = qpcr.Model(
        classes.target, classes.versus, limits, classifier, plates.noise, prior, record
    )
    threshold = classifier.thresholds(prior).loc["50:50"]
    summary = {
        "verdict": verdict,
        "reliable": bool(low > 0.5 and min(classifier.classes.n) >= ENOUGH),
        **facts,
        **rates.rate.to_dict(),
        "retest_rate": 1 - len(called) / len(subjects),
        "target": classes.names[0],
        "versus": classes.names[1],
        "n_target": y.sum(),
        "n_versus": (~y).sum(),
        "score": qpcr.format_score(model.weights),
        "weights": model.weights.to_dict(),
        "learned": weights is None,
        "threshold": threshold.threshold,
        "threshold_error": threshold.error,
        "prevalence": prevalence,
        "ppv": None,
        "npv": None,
        "warnings": warnings + model.warnings + plates.notes,
    }
    if prevalence is not None:
        summary |= (
            stats.predictive_values(
                summary["sensitivity"], summary["specificity"], prevalence
            )
            .iloc[0]
            .to_dict()
        )
    excluded = pd.DataFrame({"sample": everyone.samples, "reason": reasons})[
        reasons.astype(bool)
    ]
    excluded["reason"] = excluded.reason.astype(str).str.removesuffix("; ")
    summary["excluded"] = dict(excluded.to_numpy())
    return Training(
        plates,
        model,
        subjects,
        excluded,
        qpcr.fold_changes(data, y, classifier.weights, classifier.references),
        rates,
        summary,
    )


def _classes(
    labels: pd.Series, target: Names, versus: Names | None, ignore: Names
) -> Classes:
    require(
        labels.any(),
        "The samples have no labels. Give a sheet with --labels, or name a column with --label-column.",
    )
    kept = labels[~labels.isin(match_labels(labels, ignore))]
    classes = Classes.choose(kept, target, versus)
    stray = kept[classes.encode(kept).isna() & (kept != "")].unique()
    require(
        not len(stray),
        f"{listing(stray)} is in neither class. The labels are {listing(sorted(set(labels) - {''}), 20)}. "
        "Add it to --target, --versus or --ignore.",
    )
    require(
        "retest" not in classes.names, 'A class cannot be called "retest". Rename it.'
    )
    return classes


def _score(
    groups: pd.DataFrame,
    code: pd.Series,
    classes: Classes,
    score: str | None,
    panel: File | None,
) -> tuple[list[str], np.ndarray | None, np.ndarray | None, list[str]]:
    """The assays, their typed weights, their starting weights, and warnings."""
    present = list(groups.assay.unique())
    if score is not None:
        weights = qpcr.parse_score(score, present)
        drifts = abs(weights.sum()) > 0.01 * weights.abs().max()
        warning = "The score's weights do not sum to zero, so the amount of input RNA and plate shifts move it."
        return list(weights.index), weights.to_numpy(), None, [warning] * bool(drifts)
    if panel is not None:
        from ..discovery.candidate import Candidate

        candidate = Candidate.load(panel)
        swapped = (
            candidate.versus.casefold() == classes.names[0].casefold()
            or candidate.target.casefold() == classes.names[1].casefold()
        )
        start = candidate.cq_weights * (-1 if swapped else 1)
        return (
            [find_assay(name, present, "The data") for name in start.index],
            None,
            start.to_numpy(),
            [],
        )
    labelled = groups[groups["sample"].isin(code.index[code.notna()]) & (groups.n > 0)]
    share = labelled.groupby("assay")["sample"].nunique() / code.notna().sum()
    amplified = labelled.groupby("assay").detected.sum() > 0
    assays = sorted(
        name
        for name in share.index
        if share[name] >= 0.7 and amplified[name] and not Role.of(name).is_control
    )
    require(
        len(assays) >= 2,
        f"Learning a score needs two assays that most subjects have; here: {listing(assays)}. Give --score.",
    )
    require(
        len(assays) <= MOST_ASSAYS,
        f"{len(assays)} assays are past the limit of {MOST_ASSAYS} for one score. Choose a panel with mirdx discover.",
    )
    unused = [name for name in present if name not in assays]
    return (
        assays,
        None,
        None,
        [
            f"Not in the score, as spike-ins, never detected or rarely measured: {listing(unused)}."
        ]
        * bool(unused),
    )


def _verdict(
    names: tuple[str, str], y: np.ndarray, area: float, low: float, high: float
) -> str:
    figure = f"cross-validated AUC {area:.2f} (95 % interval {low:.2f} to {high:.2f})"
    separates = f"{'separates' if low > 0.5 else 'does not separate'} {names[0]} from {names[1]}"
    if min(y.sum(), (~y).sum()) < ENOUGH:
        return (
            f"Too few subjects to trust this test: {y.sum()} {names[0]} and {(~y).sum()} {names[1]}, where each class "
            f"needs {ENOUGH}. So far the score {separates}: {figure}."
        )
    return f"The score {separates}: {figure}." + " Do not use this test." * (low <= 0.5)


def _warnings(
    plates: Plates, data: qpcr.Measurements, y: np.ndarray, start: np.ndarray | None
) -> list[str]:
    found = []
    if start is not None and (area := stats.auc(y, data.cq @ start)) < 0.5:
        found.append(
            f"The panel's own weights point the wrong way in these data (AUC {area:.2f}), so they do not confirm it."
        )
    if plates.groups.plate.nunique() > 1:
        side = plates.groups["sample"].map(pd.Series(y * 1.0, data.samples))
        if side.groupby(plates.groups.plate).nunique().max() == 1:
            found.append(
                "No plate holds both classes, so a difference between plates would pass for a difference between "
                "classes."
            )
    return found
