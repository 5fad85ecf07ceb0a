"""From a matrix to a candidate panel."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..core.files import Files, as_paths, checksums
from ..core.names import find_assay
from ..core.text import Names, split_names
from ..discovery import (
    Cohort,
    CrossValidation,
    LeaveBatchOut,
    Panel,
    Permutation,
    Study,
    batch_only_auc,
    checks,
    fit_fold,
    make_cohort,
    merge_cohorts,
    permutation_test,
    run_study,
)
from ..discovery.candidate import Candidate
from ..discovery.covariates import Covariates, compare_covariates, encode_covariates
from ..discovery.estimates import Bootstrap
from ..discovery.explore import principal_components
from ..discovery.fold import PANEL, TEAM_SELECTORS, Choices, Fold
from ..discovery.models import TEAM_MODELS
from ..discovery.workers import cluster
from ..errors import listing, require
from ..io.plates import list_files
from .matrices import read_matrices
from .plates import is_simulated

SIGNIFICANCE = 0.05
MOST_FITS = 2_000_000


@dataclass(frozen=True)
class Discovery:
    """Where batch and class cannot be told apart, only the cohort and the summary are filled in."""

    cohort: Cohort
    splitter: CrossValidation
    inputs: list[Path]
    components: pd.DataFrame
    summary: dict[str, Any]
    study: Study | None = None
    candidate: Candidate | None = None
    assays: pd.DataFrame | None = None
    permutation: Permutation | None = None
    covariates: Covariates | None = None
    left_out: pd.DataFrame | None = None


def discover(
    matrices: Files | Cohort,
    *,
    target: Names = (),
    versus: Names | None = None,
    labels: Files | None = None,
    label_column: str | None = None,
    scale: str | None = None,
    batch: str | None = None,
    group: str | None = None,
    covariates: Names = (),
    panel_size: int = 5,
    require_assays: Names = (),
    exclude: Names = (),
    selectors: Choices = TEAM_SELECTORS,
    models: Choices = TEAM_MODELS,
    folds: int = 5,
    repeats: int = 4,
    permutations: int = 199,
    seed: int = 0,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Discovery:
    """Choose a panel, and measure it and the larger pipelines by nested cross-validation.

    Several matrices are merged, and also validated by leaving out each in turn. ``selectors`` and ``models``
    are names, or mappings from names to your own scikit-learn estimators.
    """
    require(
        permutations == 0 or permutations >= 19,
        "Use 0 permutations, or at least 19: fewer cannot reach p = 0.05.",
    )
    require(
        folds * repeats * (permutations + 100) <= MOST_FITS,
        f"Folds x repeats x (permutations + 100) is past the limit of {MOST_FITS:,}.",
    )
    require(0 <= seed < 2**32, "The seed must lie between 0 and 2**32 - 1.")
    covariates, studies, inputs = split_names(covariates), {}, []
    if isinstance(matrices, Cohort):
        cohort = matrices
    else:
        read = read_matrices(
            matrices, labels, scale, [label_column, batch, group, *covariates]
        )
        studies = {
            name: make_cohort(
                m, target, versus, label=label_column, batch=batch, group=group
            )
            for name, m in read.items()
        }
        cohort = (
            merge_cohorts(studies) if len(studies) > 1 else next(iter(studies.values()))
        )
        inputs = list_files(as_paths(matrices), as_paths(labels)) + as_paths(labels)
    excluded = [
        find_assay(name, [*cohort.values, *cohort.samples], "The matrix")
        for name in split_names(exclude)
    ]
    required = tuple(
        dict.fromkeys(
            find_assay(name, cohort.values, "The matrix")
            for name in split_names(require_assays)
        )
    )
    require(
        not set(required) & set(excluded),
        "An assay cannot be both required and excluded.",
    )
    if excluded:
        cohort = replace(
            cohort, values=cohort.values.drop(columns=excluded, errors="ignore")
        )
    splitter, panel = CrossValidation(folds, repeats, seed), Panel(panel_size, required)
    splitter.split(cohort.y, cohort.person)
    checks.refuse_leaks(cohort)
    known, whole = (
        encode_covariates(cohort, covariates),
        fit_fold(cohort, None, (), (), panel),
    )
    require(
        len(whole.features) >= panel_size,
        f"Only {len(whole.features)} features pass the filter. Lower --panel-size.",
    )
    summary = _blank_summary(cohort, whole, splitter)
    unadjusted = pd.DataFrame(
        whole.preprocessor.logs(cohort.logs.to_numpy()), cohort.logs.index
    )
    result = Discovery(
        cohort, splitter, inputs, principal_components(unadjusted), summary
    )
    if checks.is_confounded(cohort):
        summary["verdict"] = (
            "No evidence of a signal can come from these data: batch and class cannot be told apart. No AUC is quoted. "
            "Measure samples of both classes in the same batches."
        )
        return result
    with cluster(scheduler):
        sizes = range(2, min(max(8, panel_size), len(whole.features)) + 1)
        study = run_study(
            cohort,
            selectors,
            models,
            splitter=splitter,
            panel=panel,
            sizes=sizes,
            jobs=jobs,
            progress=progress,
        )
        require(
            np.isfinite(study.estimate().low),
            "Too few samples share a batch and a fold with the other class. Use fewer --folds.",
        )
        test = None
        if permutations:
            test = permutation_test(
                cohort,
                panel=panel,
                permutations=permutations,
                splitter=splitter,
                seed=seed,
                jobs=jobs,
                progress=progress,
            )
    assays = _describe(whole, panel_size, study)
    summary |= _findings(study, test, assays)
    evidence = {
        key: summary[key]
        for key in (
            "verdict",
            "panel_auc",
            "panel_auc_low",
            "panel_auc_high",
            "p_value",
            "simulated",
        )
    }
    evidence |= {
        "substitutes": dict(zip(assays.assay, assays.substitutes, strict=True)),
        "mirdx": __version__,
        "input_sha256": checksums(inputs),
    }
    compared = compare_covariates(study, panel, known) if known else None
    if compared:
        summary["covariates"] = {"follows": compared.follows.to_dict("records")}
        summary["covariates"] |= {
            name: vars(getattr(compared, name))
            for name in ("alone", "with_panel", "gain")
        }
    left_out = _leave_studies_out(cohort, panel) if len(studies) > 1 else None
    if left_out is not None:
        summary["leave_one_study_out"] = left_out.to_dict("records")
    candidate = Candidate(assays.set_index("assay").weight, *cohort.classes, evidence)
    return replace(
        result,
        study=study,
        candidate=candidate,
        assays=assays,
        permutation=test,
        covariates=compared,
        left_out=left_out,
    )


def _blank_summary(
    cohort: Cohort, whole: Fold, splitter: CrossValidation
) -> dict[str, Any]:
    notes, combat = list(cohort.notes), whole.preprocessor.combat
    if combat is not None and len(combat.unadjusted_):
        notes.append(
            f"Constant within a batch, so not corrected for batch: {listing(whole.features[combat.unadjusted_])}."
        )
    unknown = "verdict panel panel_auc panel_auc_low panel_auc_high p_value auc auc_low auc_high best_selector best_model"
    return {
        **dict.fromkeys(unknown.split()),
        "signal": False,
        "target": cohort.classes[0],
        "versus": cohort.classes[1],
        "n_target": cohort.y.sum(),
        "n_versus": (~cohort.y).sum(),
        "features": cohort.values.shape[1],
        "features_after_filter": len(whole.features),
        "scale": cohort.scale,
        "within_batch": cohort.batch is not None,
        "batch_only_auc": None
        if cohort.batch is None
        else batch_only_auc(cohort, splitter),
        "simulated": is_simulated(cohort.values.index),
        "warnings": checks.technical_warnings(cohort),
        "notes": notes,
    }


def _describe(whole: Fold, size: int, study: Study) -> pd.DataFrame:
    assert whole.search is not None
    members, weights, _ = whole.panels[size]
    substitutes, names = whole.search.substitutes(size), whole.features[members]
    table = pd.DataFrame(
        {
            "assay": names,
            "weight": weights / max(weights[weights > 0].sum(), 1e-12),
            "frequency": study.frequencies[PANEL[0]]
            .reindex(names)
            .fillna(0)
            .to_numpy(),
            "abundant": whole.preprocessor.abundant[members],
            "substitutes": [
                list(whole.features[substitutes[member]]) for member in members
            ],
        }
    )
    return table.sort_values("weight", ascending=False, ignore_index=True)


def _findings(
    study: Study, test: Permutation | None, assays: pd.DataFrame
) -> dict[str, Any]:
    panel, best, (target, versus) = (
        study.estimate(),
        study.corrected,
        study.cohort.classes,
    )
    figure = f"cross-validated AUC of {panel}" + " within batches" * (
        study.cohort.batch is not None
    )
    signal = None if test is None else test.p_value <= SIGNIFICANCE and panel.auc > 0.5
    if test is None:
        verdict = f"No permutations were run, so the signal is untested. The candidate panel has a {figure}."
    elif signal:
        verdict = (
            f"There is a signal: a candidate panel of {len(assays)} assays tells {target} from {versus} with a "
            f"{figure}, "
            f"p = {test.p_value:.2g}. Confirm it by qPCR in new subjects."
        )
    else:
        verdict = (
            f"No evidence of a signal: shuffled labels often do as well as this panel (p = {test.p_value:.2g}), whose "
            f"{figure.replace('AUC of', 'AUC is')}. Do not order these assays on these data alone."
        )
    found = {
        "verdict": verdict,
        "signal": signal,
        "panel": list(assays.assay),
        "p_value": test and test.p_value,
    }
    for prefix, estimate in (("panel_auc", panel), ("auc", best)):
        found |= {
            prefix: estimate.auc,
            f"{prefix}_low": estimate.low,
            f"{prefix}_high": estimate.high,
        }
    return found | {"best_selector": study.winner[0], "best_model": study.winner[1]}


def _leave_studies_out(cohort: Cohort, panel: Panel) -> pd.DataFrame:
    source, rows = cohort.samples["study"].to_numpy(), []
    for split in LeaveBatchOut(source).split(cohort.y, cohort.person):
        scores = fit_fold(cohort, split[0], (), (), panel).scores(
            cohort.logs.to_numpy()[split[1]]
        )
        estimate = Bootstrap(
            cohort.y, cohort.person, cohort.batch, [split], [scores]
        ).estimate(0)
        rows.append(
            {
                "study left out": source[split[1][0]],
                "samples": len(split[1]),
                **vars(estimate),
            }
        )
    return pd.DataFrame(rows)
