"""The reports of discover and validate."""

import pandas as pd

from .. import __version__, stats
from ..discovery import Study, checks
from ..discovery.fold import PANEL
from ..io.output import to_csv, to_json
from ..plots import common
from ..plots import discovery as plot
from ..workflows import Discovery, Validation
from .page import Page, Section
from .plates import Output

_TRANSFORMS = {
    "counts": "converted to log2(counts per million + 1)",
    "tpm": "converted to log10",
    "log": "used as given",
    "intensity": "converted to log2 and centred in each sample",
    "cq": "negated and centred in each sample",
}


def of_result(result: Discovery | Validation) -> Output:
    return (
        _of_discovery(result)
        if isinstance(result, Discovery)
        else _of_validation(result)
    )


def _of_discovery(found: Discovery) -> Output:
    summary, cohort, study = found.summary, found.cohort, found.study
    verdict, sections, files = (
        [summary["verdict"]],
        [],
        {"summary.json": to_json(summary)},
    )
    if (
        study is None or found.candidate is None
    ):  # still written, so that no earlier run's panel is left beside this verdict
        files["results.csv"], files["predictions.csv"] = (
            "selector,model,features,auc\n",
            "split,sample,target,score\n",
        )
        files["panel.json"] = to_json(
            {"format": "no panel", "assays": [], "verdict": summary["verdict"]}
        )
    else:
        sections = _panel_sections(found, study) + _pipeline_sections(study, verdict)
        files |= {
            "results.csv": to_csv(study.results.round(6)),
            "panel.json": found.candidate.to_json(),
        }
        files["predictions.csv"] = to_csv(study.predictions().round(6))
    kinds = (
        pd.Series(cohort.y)
        .map({True: cohort.classes[0], False: cohort.classes[1]})
        .to_numpy(str)
    )
    items: list = [
        f"{summary['features_after_filter']:,} of {summary['features']:,} features pass the detection filter."
    ]
    items.append("No duplicate samples and no copy of the label were found.")
    if cohort.batch is not None:
        items += [
            f"The batch alone predicts the class with an AUC of {summary['batch_only_auc']:.2f}.",
            checks.batch_table(cohort).reset_index(),
        ]
    items.append(
        plot.components(
            {"Before any batch correction": found.components},
            kinds if cohort.batch is None else cohort.batch,
        )
    )
    title = f"Candidate panel for {' against '.join(cohort.classes)}"
    sections.append(Section("Checks", items))
    return Page(
        title,
        verdict,
        bool(summary["signal"]),
        sections,
        _methods(found),
        summary["warnings"] + summary["notes"],
        summary["simulated"],
    ), files


def _panel_sections(found: Discovery, study: Study) -> list[Section]:
    assert found.assays is not None
    assays = found.assays.assign(
        frequency=found.assays.frequency.map("{:.0%}".format),
        substitutes=found.assays.substitutes.map(
            lambda names: ", ".join(names) or "none"
        ),
    ).rename(
        columns={
            "frequency": "folds that chose it",
            "substitutes": "near-equal substitutes",
        }
    )
    rates = study.results.iloc[-1]
    sections = [
        Section(
            "The panel",
            [
                f"Its weights apply to log2 abundance, and a higher score means {found.cohort.classes[0]}. They sum "
                "to zero, so no separate "
                "reference assay is needed. It is a candidate until qPCR confirms it: mirdx train PLATES --panel "
                "panel.json. A substitute keeps "
                "90 % of the separation in these data. The AUC is that of choosing a panel this way, and assays that "
                "few folds chose are uncertain.",
                assays,
                f"At even odds, its cross-validated sensitivity is {rates.sensitivity:.0%} and its specificity "
                f"{rates.specificity:.0%}.",
                plot.panel_performance(study.panel_curve, len(assays), study.roc()),
                "Choosing the size from this curve would flatter it; the quoted AUC is for the size fixed beforehand.",
                *(
                    [plot.permutations(found.permutation.null, found.permutation.auc)]
                    if found.permutation
                    else []
                ),
            ],
        )
    ]
    if found.left_out is not None:
        sections.append(
            Section(
                "Leaving one study out",
                [
                    "A panel chosen from the other studies, scored in each.",
                    found.left_out,
                ],
            )
        )
    if compared := found.covariates:
        adds = "adds to" if compared.gain.low > 0 else "is not shown to add to"
        sections.append(
            Section(
                "Covariates",
                [
                    f"The panel {adds} the covariates. Alone they give an AUC of {compared.alone}; with the panel, "
                    f"{compared.with_panel}. "
                    f"The gain is {compared.gain}.",
                    "How much of the panel score's variation within classes each explains. A small p means that the "
                    "panel follows it.",
                    compared.follows,
                ],
            )
        )
    if found.summary["signal"]:
        expected = {
            "auc": found.summary["panel_auc"],
            "sensitivity": max(rates.sensitivity, 0.5),
            "specificity": max(rates.specificity, 0.5),
        }
        plan = stats.subjects_needed(**expected).rename_axis("measure").reset_index()
        sections.append(
            Section(
                "Planning a validation",
                [
                    "Subjects needed for 95 % intervals of ±0.05. For others, see mirdx plan.",
                    plan,
                ],
            )
        )
    return sections


def _pipeline_sections(study: Study, verdict: list[str]) -> list[Section]:
    often = study.frequencies.sort_values(
        PANEL[0], ascending=False, kind="stable"
    ).head(12)
    chosen = Section("How often each feature was chosen", [plot.selections(often)])
    if len(study.pipelines) == 1:
        return [chosen]
    gain = study.gain()
    verdict.append(
        f"The best of the larger pipelines {'adds' if gain.low > 0 else 'is not shown to add'} to the panel: its AUC "
        f"differs by {gain}."
    )
    text = (
        f"The winner among all {len(study.pipelines)} pipelines is {' with '.join(study.winner)}. Corrected for "
        "having been chosen, its AUC "
        f"is {study.corrected}. Quote that, not the largest number below."
    )
    return [
        Section(
            "Larger pipelines",
            [text, plot.auc_tables({"Mean AUC over folds": study.table})],
        ),
        chosen,
    ]


def _methods(found: Discovery) -> str:
    cohort, splitter, study = found.cohort, found.splitter, found.study
    text = (
        f"{cohort.y.sum()} {cohort.classes[0]} and {(~cohort.y).sum()} {cohort.classes[1]} samples were analysed with "
        f"mirdx {__version__}. "
        f"Values were {_TRANSFORMS[cohort.scale]}."
    )
    if study is None:
        return text + " Batch and class were confounded, so no model was evaluated."
    text += (
        f" A panel of {study.panel_sizes[0]} assays with weights summing to zero was chosen by linear discriminant "
        "separation, and evaluated "
        f"by stratified {splitter.folds}-fold cross-validation repeated {splitter.repeats} times (seed "
        f"{splitter.seed}). Filtering, imputation, "
        "scaling, selection and tuning were done within each training fold."
    )
    if cohort.group is not None:
        text += " Each person's samples were kept in one fold, and people were the unit of resampling."
    if cohort.batch is not None:
        text += " ComBat was fitted in each training fold; AUCs and permutations were restricted to batches."
    if found.permutation:
        text += f" The cross-validation was repeated on {len(found.permutation.null)} permutations of the labels."
    return (
        text
        + " Intervals are from 1,000 bootstrap resamples; "
        + "the best pipeline's AUC was corrected for selection (Tsamardinos et al. 2018)."
    )


def _of_validation(result: Validation) -> Output:
    summary, scores = result.summary, result.scores
    weights = result.candidate.weights.rename_axis("assay").reset_index(name="weight")
    roc = common.rocs({"all samples": stats.roc_curve(scores.target, scores.score)})
    methods = (
        f"The locked panel was applied with mirdx {__version__} to the log abundances of {summary['n_target']} target "
        "and "
        f"{summary['n_versus']} versus samples, with no refitting. The interval is from 1,000 bootstrap resamples of "
        "people."
    )
    sections = [
        Section("The panel", [weights, roc]),
        Section("Checks", summary["notes"]),
    ]
    page = Page(
        "External validation",
        [summary["verdict"]],
        result.estimate.low > 0.5,
        sections,
        methods,
        summary["warnings"],
        summary["simulated"],
    )
    return page, {
        "scores.csv": to_csv(scores.round(6)),
        "summary.json": to_json(summary),
    }
