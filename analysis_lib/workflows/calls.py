"""From a locked test and new plates to calls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .. import qpcr, stats
from ..core import Finding, Scale, Severity, Verdict
from ..core.files import File
from ..core.finding import FindingKind, worded
from ..core.names import assay_key
from ..core.rule import RETEST
from ..errors import listing
from ..options.tables import PlateOptions
from ..qpcr.controls import calibrator_table
from ..qpcr.model import Calls
from .job import job, reading_options
from .locked_inputs import given_model
from .plate_reading import PlateSource, SheetSource, read_labelled, with_names_of
from .plates import Plates, check_by_model
from .result import Figure, Result
from .training_result import Training

TRAINED_ON_SIMULATION = FindingKind(
    "trained_on_simulated_data",
    Severity.WARNING,
    "The test was trained on simulated data.",
)
LABEL_IN_NEITHER_CLASS = FindingKind(
    "label_in_neither_class",
    Severity.WARNING,
    "The label {labels} is in neither class, so those samples are called but do not "
    "validate the test.",
)
SEEN_BEFORE = FindingKind(
    "samples_seen_before",
    Severity.WARNING,
    "{seen:,} of these {total:#sample} trained the test. Their calls flatter it, and "
    "do not count as validation.",
)
CANNOT_RECOGNISE = FindingKind(
    "reuse_not_checked",
    Severity.WARNING,
    "This test cannot know its training samples again. Its figures here are a "
    "validation only if none of these samples trained it.",
)
CONTROL_ABSENT = FindingKind(
    "control_not_run",
    Severity.WARNING,
    "Training had {controls}, and these plates do not, so that check was not made.",
)
COUNTS = "{samples:#sample}: {counts}."
DOUBTS = "Doubtful calls, with low confidence: {doubtful:,}."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Diagnosis(Result):
    """The result of :func:`diagnose`.

    Parameters
    ----------
    plates
        The plates, checked by the test's limits.
    model
        The locked test.
    calls
        A row for every sample: its call, or the reason for a retest.
    target
        1 or 0 for the samples whose class is known, and else NaN.
    seen_before
        Which samples trained the test.
    out_of_range
        Which samples are unlike those that trained it.
    validation
        Sensitivity, specificity and AUC, in the labelled samples that got a call and
        did not train the test.
    verdict, findings, audit, layouts, inputs, simulated
        As in every :class:`Result`.

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> from analysis_lib.simulate import qpcr_subjects, wells
    >>> training = mirdx.train(wells(qpcr_subjects(20)), target="case")
    >>> diagnosis = mirdx.diagnose(training, wells(qpcr_subjects(50, seed=1)))
    >>> list(diagnosis.validation.index)
    ['sensitivity', 'specificity', 'accuracy', 'auc']
    """

    job: ClassVar[str] = "diagnose"
    tables: ClassVar[tuple[str, ...]] = ("calls", "validation", "plates", "model")

    plates: Plates
    model: qpcr.Model
    calls: pd.DataFrame
    target: pd.Series
    seen_before: pd.Series
    out_of_range: pd.Series
    validation: pd.DataFrame

    @property
    def title(self) -> str:
        """The heading of its report."""
        return f"Calls: {' or '.join(self.model.names)}"

    @property
    def headline(self) -> list[str]:
        """The verdict, and that of the test's training unless it is part of it."""
        if self.model.stops:
            return [self.verdict.text]
        trained = self.model.training.get("verdict", "Nothing was recorded.")
        return [self.verdict.text, f"The test, when trained: {trained}"]

    def plot_zones(self) -> Figure:
        """The samples' scores over the zones of the test."""
        from ..plots.qpcr import zones

        model = self.model
        points = self.calls.set_index("sample")[["score"]]
        points = points.assign(target=self.target, bias_outlier=self.out_of_range)
        fits = {"score": model.classifier.classes}
        return self._drawn(zones(points, fits, model.names, model.thresholds))

    def plot_replicates(self) -> Figure:
        """Each replicate group's SD against its Cq, with its limit."""
        return self.plates.plot_replicates()

    def _figures(self) -> dict[str, Any]:
        retests = self.calls[self.calls.call == RETEST]
        return {
            "target": self.model.names[0],
            "versus": self.model.names[1],
            "prevalence": self.model.prevalence,
            "n_samples": len(self.calls),
            "calls": _call_counts(self.calls, self.model),
            "retest_rate": len(retests) / len(self.calls),
            "retests": dict(zip(retests["sample"], retests.reason, strict=True)),
            "seen_before": int(self.seen_before.sum()),
            "validation": self.validation.to_dict("index") or None,
        }


@job(PlateOptions)
def diagnose(
    model: File | qpcr.Model | Training,
    files: PlateSource,
    *,
    labels: SheetSource | None = None,
    prevalence: float | None = None,
    columns: Mapping[str, str] | None = None,
    **reading: Any,
) -> Diagnosis:
    """Call each sample by a locked test. Nothing is fitted to the new plates.

    Parameters
    ----------
    model
        ``model.json``, a model, or the result of :func:`train`.
    files
        An export, several, a folder, a DataFrame, or the result of :func:`qc`.
    labels
        A sample sheet, which adds sensitivity, specificity and AUC. It changes no call.
    prevalence
        The target class's share of those tested, in place of the test's own.
    columns
        As for :func:`qc`.
    **reading

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> training = mirdx.train(
    ...     mirdx.EXAMPLES / "simulated_plate.csv",
    ...     labels=mirdx.EXAMPLES / "simulated_diagnoses.csv",
    ...     target="case",
    ... )
    >>> diagnosis = mirdx.diagnose(training, mirdx.EXAMPLES / "simulated_new_plate.csv")
    >>> list(diagnosis.calls.call.head(4))
    ['case', 'retest', 'case', 'control']
    """
    locked, model_files = given_model(model)
    if prevalence is not None:
        locked = locked.at_prevalence(prevalence)
    options = reading_options(PlateOptions, reading, columns)
    read = read_labelled(files, labels, options, locked.target + locked.versus)
    plates = check_by_model(with_names_of(read, list(locked.limits)), locked)
    calibrators = calibrator_table(plates.wells)
    judged = locked.judge(plates.groups, calibrators)
    samples = plates.labels.index
    calls = _everyone(judged.table, samples)
    seen = _seen_before(locked, judged).reindex(samples, fill_value=False)
    target = locked.classes.encode(plates.labels)
    findings = (
        *locked.findings,
        *judged.findings,
        *_validation_findings(locked, plates.labels, target, seen),
        *_absent_controls(locked, plates.groups, calibrators),
        *plates.findings,
    )
    if locked.training.get("simulated"):
        findings += (TRAINED_ON_SIMULATION(),)
    return Diagnosis(
        verdict=_verdict(calls, locked, findings),
        findings=findings,
        layouts=plates.layouts,
        inputs=plates.inputs + model_files,
        simulated=plates.simulated,
        plates=plates,
        model=locked,
        calls=calls,
        target=target,
        seen_before=seen,
        out_of_range=judged.out_of_range.reindex(samples, fill_value=False),
        validation=_validation(calls, target.mask(seen), locked),
    )


def _everyone(calls: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    """The calls, and a retest for each sample that is named but has no well."""
    if len(calls) == len(samples):
        return calls
    unmeasured = {
        "call": RETEST,
        "confidence": "",
        "reason": "not measured",
        "zone": "",
    }
    table = calls.set_index("sample").reindex(samples).fillna(unmeasured)
    return table.rename_axis("sample").reset_index()


def _seen_before(model: qpcr.Model, judged: Calls) -> pd.Series:
    values = judged.data.table
    return pd.Series(model.fingerprints.recognise(values, Scale.CQ), values.index)


def _validation_findings(
    model: qpcr.Model, labels: pd.Series, target: pd.Series, seen: pd.Series
) -> Iterator[Finding]:
    stray = labels[target.isna() & (labels != "")].unique()
    if len(stray):
        yield LABEL_IN_NEITHER_CLASS(labels=list(stray))
    if seen.any():
        yield SEEN_BEFORE(seen=int(seen.sum()), total=len(seen))
    if target.notna().any() and not model.fingerprints.can_check(model.limits):
        yield CANNOT_RECOGNISE()


def _absent_controls(
    model: qpcr.Model, groups: pd.DataFrame, calibrators: pd.DataFrame
) -> Iterator[Finding]:
    measured = {assay_key(name) for name in groups.assay.unique()}
    absent = [
        f"the spike-in {assay.name}"
        for assay in model.spike_ins
        if assay_key(assay.name) not in measured
    ]
    known = {name for assay in model.assays for name, _ in assay.calibrators}
    present = {name.casefold() for name in calibrators["sample"]}
    if known and not present & {name.casefold() for name in known}:
        absent.append(f"the calibrator {listing(sorted(known))}")
    if absent:
        yield CONTROL_ABSENT(controls=absent)


def _validation(
    calls: pd.DataFrame, target: pd.Series, model: qpcr.Model
) -> pd.DataFrame:
    counts = target.notna().to_numpy() & (calls.call != RETEST).to_numpy()
    if not counts.any():
        return pd.DataFrame()
    y = target[counts].to_numpy(bool)
    table = stats.confusion(y, calls.call[counts] == model.names[0])
    if y.any() and not y.all():
        area = stats.auc(y, model.classifier.classes.direction * calls.score[counts])
        table = table.astype({"right": object, "wrong": object})
        table.loc["auc"] = (
            "",
            "",
            area,
            *stats.auc_interval(area, y.sum(), (~y).sum()),
        )
    return table


def _call_counts(calls: pd.DataFrame, model: qpcr.Model) -> dict[str, int]:
    counts = calls.call.value_counts()
    return {name: int(counts.get(name, 0)) for name in (*model.names, RETEST)}


def _verdict(
    calls: pd.DataFrame, model: qpcr.Model, findings: tuple[Finding, ...]
) -> Verdict:
    counts = _call_counts(calls, model)
    tally = [f"{count:,} {name}" for name, count in counts.items()]
    text = worded(COUNTS, samples=len(calls), counts=tally)
    doubtful = np.count_nonzero(calls.confidence == "low")
    if doubtful:
        text += " " + worded(DOUBTS, doubtful=doubtful)
    clear = not doubtful and not counts[RETEST]
    return Verdict.of(findings, supported=clear, claim=text, if_stopped=text)
