"""Why a run fails as a whole: its controls, or too many samples out of range."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ..core import Finding, Severity
from ..core.finding import FindingKind
from ..core.names import assay_key
from ..core.text import each
from .classifier import Classifier
from .limits import Limits

_RUN_FAILED = "The run of {plates} failed: {cause}. None of its samples gets a call."
CALIBRATOR_MOVED = FindingKind("calibrator_moved", Severity.STOP, _RUN_FAILED)
CONTROL_FAILED = FindingKind("positive_control_failed", Severity.STOP, _RUN_FAILED)
RUN_OUT_OF_RANGE = FindingKind("run_out_of_range", Severity.STOP, _RUN_FAILED)


@dataclass(frozen=True)
class FailedRun:
    """Samples that get no call, and why."""

    samples: np.ndarray
    finding: Finding

    @property
    def reason(self) -> str:
        """For each of its samples, without the list of plates."""
        return f"the run failed: {self.finding.values['cause']}"


def failed_by_controls(
    groups: pd.DataFrame, calibrators: pd.DataFrame, classifier: Classifier
) -> Iterator[FailedRun]:
    """Plates whose positive controls are absent, or not where training had them."""
    for plate, controls in calibrators.groupby("plate", sort=False):
        controls = controls.assign(key=each(controls.assay, assay_key))
        findings = [
            *_absent_controls(str(plate), controls, classifier),
            *_moved_calibrators(str(plate), controls, classifier),
        ]
        if findings:
            samples = groups["sample"][groups.plate == plate].unique()
            yield FailedRun(np.asarray(samples, object), findings[0])


def _absent_controls(
    plate: str, controls: pd.DataFrame, classifier: Classifier
) -> Iterator[Finding]:
    """A positive control need not hold an assay that it lacked in training too."""
    knows_controls = any(assay.calibrators for assay in classifier.assays)
    for assay in classifier.assays:
        cq = controls.cq[controls.key == assay_key(assay.name)]
        expected = assay.calibrators or not knows_controls
        if expected and len(cq) and cq.isna().all():
            cause = f"{assay.name} did not amplify in the positive control"
            yield CONTROL_FAILED(plates=plate, cause=cause)


def _moved_calibrators(
    plate: str, controls: pd.DataFrame, classifier: Classifier
) -> Iterator[Finding]:
    limits = classifier.limits
    weights = classifier.weights
    least = limits.calibrator_margin * np.abs(weights).sum() / 2
    noise = limits.standard_errors * np.sqrt(2 * classifier.noise)
    keys = [assay_key(assay.name) for assay in classifier.assays]
    for name, wells in controls.groupby("sample", sort=False):
        cq = wells.groupby("key").cq.mean().reindex(keys).to_numpy()
        trained = np.array(
            [_trained_cq(assay.calibrators, str(name)) for assay in classifier.assays]
        )
        moved = cq - trained
        if np.isnan(moved).all():
            continue
        # An assay on this plate that the calibrator lacks is taken to move with the
        # others. A plate with one assay moves it against those on other plates.
        elsewhere = np.nanmean(moved) if np.isfinite(moved).sum() > 1 else 0.0
        shift = weights @ np.nan_to_num(moved, nan=elsewhere)
        if abs(shift) > max(least, noise):
            worst = np.nanargmax(np.abs(weights * moved))
            cause = (
                f"the calibrator {name} has {classifier.assays[worst].name} at Cq "
                f"{cq[worst]:.1f}, against {trained[worst]:.1f} in training, which "
                f"moves every score by {abs(shift):.1f}"
            )
            yield CALIBRATOR_MOVED(plates=plate, cause=cause, shift=shift)


def _trained_cq(calibrators: tuple[tuple[str, float], ...], name: str) -> float:
    by_name = {known.casefold(): cq for known, cq in calibrators}
    return by_name.get(name.casefold(), np.nan)


def failed_by_samples(
    groups: pd.DataFrame, out_of_range: pd.Series, limits: Limits
) -> Iterator[FailedRun]:
    """Plates with far too many samples out of range; then the other plates together.

    ``out_of_range`` has an entry for each sample that could be judged.
    """
    if not out_of_range.any():
        return
    placed = groups[["plate", "sample"]].drop_duplicates()
    placed = placed.assign(odd=placed["sample"].map(out_of_range.astype(float)))
    counts = placed.groupby("plate", sort=False).odd.agg(["sum", "count"])
    failed = counts[_too_many(counts["sum"], counts["count"], limits)]
    for plate in failed.index:
        yield _out_of_range(placed[placed.plate == plate])
    lost = placed["sample"][placed.plate.isin(failed.index)]
    rest = placed[~placed["sample"].isin(lost)].dropna().drop_duplicates("sample")
    if _too_many(int(rest.odd.sum()), len(rest), limits):
        yield _out_of_range(rest)


def _out_of_range(placed: pd.DataFrame) -> FailedRun:
    cause = (
        f"{placed.odd.sum():,.0f} of {placed.odd.count():,} samples are unlike the "
        "training samples, as when an assay is exchanged, shifted or dead"
    )
    finding = RUN_OUT_OF_RANGE(plates=list(placed.plate.unique()), cause=cause)
    return FailedRun(placed["sample"].to_numpy(object), finding)


def _too_many(
    odd: pd.Series | int, total: pd.Series | int, limits: Limits
) -> np.ndarray:
    chance = bdtrc(odd - 1, total, limits.usual_share)
    return (odd >= limits.run_share * total) & (chance < limits.run_p)
