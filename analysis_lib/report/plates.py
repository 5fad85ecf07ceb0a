"""The reports of qc, train and diagnose."""

import numpy as np
import pandas as pd

from .. import __version__, stats
from ..errors import listing
from ..io.output import to_csv, to_json
from ..plots import common
from ..plots import qpcr as plot
from ..qpcr import Model, format_score
from ..workflows import Diagnosis, Plates, Training
from .page import Page, Section

Output = tuple[Page, dict[str, str]]
_REPLICATES = [
    "plate",
    "sample",
    "assay",
    "n",
    "detected",
    "lost",
    "cq",
    "sd",
    "sd_limit",
    "flag",
    "usable",
    "reason",
]


def _qc_warnings(plates: Plates) -> list[str]:
    found, controls, shifts, lysed = (
        [],
        plates.controls,
        plates.shifts,
        plates.haemolysis,
    )
    if len(failed := controls[controls.samples_failed > 0]):
        found.append(
            f"Contaminated negative controls: {listing(failed.assay + ' on ' + failed.plate)}."
        )
    if len(shifts) and len(
        left := shifts[
            (shifts["p after normalising"] < 0.01 / len(shifts))
            & (shifts["shift after normalising"] > 0.5)
        ]
    ):
        found.append(
            f"Plates still differ after normalising, for {listing(left.assay)}."
        )
    if len(high := lysed["sample"][lysed.risk == "high"]):
        found.append(f"Signs of haemolysis in {listing(high)}.")
    return found


def _qc_sections(plates: Plates, *, figure: bool = True) -> list[Section]:
    groups, noise = plates.groups, plates.noise
    remarked = groups[(groups.flag != "ok") | (groups.lost > 0)].sort_values(
        "usable", kind="stable"
    )
    counts = plates.wells.status.value_counts()
    replicates: list = [
        f"Wells: {listing(f'{n:,} {status}' for status, n in counts.items())}."
    ]
    if figure and groups.sd.notna().any():
        replicates.append(plot.replicate_scatter(groups))
    replicates += [
        "The SD of a well (σ) and the limits below Cq 30. Limits widen above it.",
        noise.table.round({"df": 0}).astype({"df": int}).reset_index(),
    ]

    def optional(title: str, text: str, table: pd.DataFrame) -> Section:
        return Section(title, [text, table] if len(table) else [])

    return [
        Section("Replicates", replicates),
        optional(
            "Flagged replicates",
            "Groups that cannot be used come first. No single well is ever dropped to make a group pass.",
            remarked[["sample", "assay", "plate", "lost", "usable", "reason"]].rename(
                columns={"lost": "failed or omitted wells"}
            ),
        ),
        optional(
            "Negative controls",
            "A control before Cq 38 fails the samples within 5 cycles of it, for that assay on that plate.",
            plates.controls,
        ),
        optional(
            "Plate shifts",
            "The range of the plate means in cycles, within each class; then with each sample's mean Cq removed.",
            plates.shifts,
        ),
        optional(
            "Candidate references",
            "geNorm: a lower M is more stable. An assay that differs between classes is no reference.",
            plates.stability,
        ),
        optional(
            "Haemolysis",
            "Cq(miR-23a) − Cq(miR-451a); above 7 the risk is high.",
            plates.haemolysis.sort_values("delta_cq", ascending=False),
        ),
    ]


def _qc_methods(plates: Plates) -> str:
    return (
        f"Cq values were analysed with mirdx {__version__}. Replicate variance was modelled for each assay, growing "
        "above Cq 30, "
        f"and groups whose SD exceeded both 0.3 cycles and an F-based limit (false-alarm rate {plates.noise.alpha:g}) "
        "were "
        "excluded, as were groups within 5 cycles of a negative control. Non-detects were treated as lower bounds on "
        "Cq."
    )


def _replicates_csv(plates: Plates) -> str:
    return to_csv(plates.groups[_REPLICATES].round(4))


def of_qc(plates: Plates) -> Output:
    groups, warnings = plates.groups, _qc_warnings(plates)
    bad, flags = groups[~groups.usable], groups.flag.value_counts()
    verdict = [
        f"{len(bad):,} of {len(groups):,} replicate groups fail, in {bad['sample'].nunique():,} of "
        f"{len(plates.labels):,} samples."
        if len(bad)
        else f"None of the {len(groups):,} replicate groups of {len(plates.labels):,} samples fails.",
        f"Groups: {listing(f'{n:,} {flag}' for flag, n in flags.items())}.",
    ]
    page = Page(
        "qPCR quality control",
        verdict,
        bad.empty and not warnings,
        _qc_sections(plates),
        _qc_methods(plates),
        warnings + plates.notes,
        plates.simulated,
    )
    return page, {"replicates.csv": _replicates_csv(plates)}


def _model_methods(model: Model) -> str:
    test = model.classifier
    return (
        f" The score {format_score(model.weights)} was modelled as normal in each class ({test.classes.n[0]} "
        f"{model.names[0]} and "
        f"{test.classes.n[1]} {model.names[1]} subjects), after Ricci et al. (2015, doi 10.1186/s12859-015-0715-9), "
        "with a prior of "
        f"{model.prevalence:g} for {model.names[0]}. Likelihood ratios were tempered by their sampling error and "
        "capped at "
        f"{np.exp(test.cap):.0f}. Scores outside both classes (one-tailed p < 0.01) were sent to retest."
    )


def of_training(training: Training) -> Output:
    model, summary, subjects, rates = (
        training.model,
        training.summary,
        training.subjects,
        training.rates,
    )
    test, thresholds = model.classifier, model.classifier.thresholds(model.prevalence)
    verdict = [
        summary["verdict"],
        f"Score: {summary['score']}. A {'higher' if test.classes.direction > 0 else 'lower'} score means "
        f"{model.names[0]}. "
        f"In cross-validation, {rates.right.accuracy} of {rates.right.accuracy + rates.wrong.accuracy} calls were "
        "right, "
        f"and {summary['retest_rate']:.0%} of the subjects went to retest. {len(training.excluded)} samples were "
        "excluded.",
    ]
    performance: list = [
        "Each subject was called by a test fitted to the other nine tenths. Intervals are 95 %.",
        rates.rename_axis("measure").reset_index(),
        common.rocs(
            {
                f"AUC {summary['auc']:.2f}": stats.roc_curve(
                    subjects.target, subjects["rank"]
                )
            },
            "Cross-validated",
        ),
    ]
    if summary["prevalence"] is not None:
        ends = {
            name: stats.predictive_values(
                rates[end].sensitivity, rates[end].specificity, model.prevalence
            )
            for name, end in (("estimate", "rate"), ("at the low ends", "low"))
        }
        performance += [
            "How often a positive (ppv) and a negative (npv) call is right.",
            pd.concat(ends, names=["sensitivity and specificity"]).reset_index(level=0),
        ]
    sections = [
        Section("Performance", performance),
        Section(
            "The score",
            [
                training.assays,
                plot.histograms(
                    subjects, {"score": test.usual}, model.names, width=None
                ),
                plot.zones(subjects, {"score": test.classes}, model.names, thresholds),
                f"Where the odds for {model.names[0]} reach each level. A dash means that they never do.",
                thresholds.rename_axis("odds").reset_index(),
            ],
        ),
        Section(
            "Excluded samples",
            [training.excluded] if len(training.excluded) else ["None."],
        ),
        *_qc_sections(training.plates),
    ]
    how = (
        "Weights summing to zero were learned by ridge linear discriminant analysis"
        if summary["learned"]
        else "The weights were fixed beforehand"
    )
    methods = (
        _qc_methods(training.plates)
        + _model_methods(model)
        + (
            f" {how}. Performance was estimated by stratified 10-fold cross-validation, refitting the classifier in "
            "each fold "
            f"(AUC {summary['auc']:.2f}, 95 % score interval {summary['auc_low']:.2f} to {summary['auc_high']:.2f})."
        )
    )
    warnings = summary["warnings"] + _qc_warnings(training.plates)
    page = Page(
        f"Test for {' against '.join(model.names)}",
        verdict,
        summary["reliable"],
        sections,
        methods,
        warnings,
        training.plates.simulated,
    )
    return page, {
        "model.json": model.to_json(),
        "summary.json": to_json(summary),
        "replicates.csv": _replicates_csv(training.plates),
    }


def of_diagnosis(diagnosis: Diagnosis) -> Output:
    model, calls, plates = diagnosis.model, diagnosis.calls, diagnosis.plates
    counts, doubtful = calls.call.value_counts(), (calls.confidence == "low").sum()
    verdict = [
        f"{len(calls):,} samples: {listing(f'{counts.get(name, 0):,} {name}' for name in (*model.names, 'retest'))}. "
        + (
            f"Doubtful calls, with odds below 90:10: {doubtful:,}."
            if doubtful
            else "No call is doubtful."
        ),
        f"The test, when trained: {model.training.get('verdict', 'nothing was recorded.')}",
    ]
    warnings = (
        ["The test was trained on simulated data."]
        * bool(model.training.get("simulated"))
        + plates.notes
        + _qc_warnings(plates)
    )
    outside = calls.reason.str.contains("outside both classes").to_numpy()
    points = pd.DataFrame(
        {
            "score": calls.score.to_numpy(),
            "target": diagnosis.target,
            "bias_outlier": outside,
        }
    )
    sections = [
        Section(
            "Calls",
            [
                f"The probability is that of {model.names[0]}, at a prior of {model.prevalence:g}. Retests and "
                "doubtful calls come first.",
                calls.sort_values(
                    "confidence",
                    key=lambda c: c.map({"": 0, "low": 1, "high": 2}),
                    kind="stable",
                ).drop(columns="zone"),
                plot.zones(
                    points,
                    {"score": model.classifier.classes},
                    model.names,
                    model.classifier.thresholds(model.prevalence),
                ),
            ],
        ),
        Section(
            "Validation",
            [
                "Against the given labels, for samples that got a call. Intervals are 95 %.",
                diagnosis.validation.rename_axis("measure").reset_index(),
            ]
            if len(diagnosis.validation)
            else [],
        ),
        *_qc_sections(plates, figure=False),
    ]
    methods = (
        _qc_methods(plates)
        + _model_methods(model)
        + " The test and its limits were locked before these samples were analysed."
    )
    page = Page(
        f"Calls: {' or '.join(model.names)}",
        verdict,
        not (doubtful or counts.get("retest")),
        sections,
        methods,
        warnings,
        plates.simulated,
    )
    return page, {
        "calls.csv": to_csv(calls.round(6)),
        "replicates.csv": _replicates_csv(plates),
    }
