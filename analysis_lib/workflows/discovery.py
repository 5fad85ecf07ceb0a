"""From a matrix to a candidate panel."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..audit.confounding import Signal
from ..audit.markers import controls_among
from ..core import Finding, Severity, Verdict
from ..core.design import Grouping
from ..core.files import checksums
from ..core.finding import FindingKind, with_severity, worded
from ..core.names import matching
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
    permutation_test,
    run_study,
)
from ..discovery.candidate import Candidate
from ..discovery.covariates import compare_covariates, encode_covariates
from ..discovery.estimates import Bootstrap
from ..discovery.explore import principal_components
from ..discovery.fold import PANEL, TEAM_SELECTORS, Choices, Fold
from ..discovery.models import TEAM_MODELS
from ..discovery.workers import cluster
from ..errors import option, require
from ..io.mirbase import match_assays
from ..options.matrices import MatrixOptions
from .discovery_audit import Screening
from .discovery_result import Discovery
from .job import job, reading_options
from .matrices import MatrixSource, Sheets, WhoIsWho, read_labelled
from .result import is_simulated

__all__ = ["Discovery", "discover"]

SIGNIFICANCE = 0.05
FEWEST_PERMUTATIONS = 19  # fewer cannot reach p = 0.05
MOST_FITS = 2_000_000  # hours of work on two cores
FITS_PER_STUDY = 100  # the study itself costs about as much as this many permutations
LARGEST_SIZE_SHOWN = 8  # of the panels whose AUCs are drawn beside the chosen size

NOT_CORRECTED = FindingKind(
    "not_corrected_for_batch",
    Severity.NOTE,
    "Constant within a batch, so not corrected for batch: {features}.",
)
EXCLUDED = FindingKind(
    "features_excluded", Severity.NOTE, "Left out, as asked: {features}."
)
RED_CELL_LEFT_OUT = FindingKind(
    "red_cell_mirnas_left_out",
    Severity.WARNING,
    "Kept out of the panel, as haemolysis raises them and differs by class: "
    "{features}.",
)
UNTESTED = (
    "No permutations were run, so the signal is untested. The candidate panel has a "
    "cross-validated AUC of {auc}."
)
SIGNAL = (
    "There is a signal: a candidate panel of {size} assays tells {target} from "
    "{versus} with a cross-validated AUC of {auc}, p = {p:.2g}. Confirm it by qPCR in "
    "new subjects."
)
NO_SIGNAL = (
    "No evidence of a signal: shuffled labels often do as well as this panel "
    "(p = {p:.2g}), whose cross-validated AUC is {auc}. Do not order these assays on "
    "these data alone."
)
IF_STOPPED = "The panel's cross-validated AUC of {auc} is no evidence of a signal."
NO_AUC = "No AUC is quoted."


@job(MatrixOptions)
def discover(
    matrices: MatrixSource,
    *,
    target: Names = (),
    versus: Names | None = None,
    labels: Sheets | None = None,
    group: Grouping | None = None,
    batch: Grouping | None = None,
    covariates: Names = (),
    panel_size: int = 5,
    require: Names = (),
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
    **reading: Any,
) -> Discovery:
    """Choose a panel, and measure it by nested cross-validation.

    Parameters
    ----------
    matrices
        A file, a DataFrame, a matrix or a cohort. A list of studies is merged, and is
        also validated by leaving out each in turn.
    target
        The labels of the class to detect, as a list or with commas.
    versus
        The labels to tell them from; not needed if only one other label is there.
    labels
        A sample sheet (a file, a DataFrame, or a Series of labels), or one for each
        study. It is not needed if the matrix has a column of labels.
    group
        The column that says which person each sample is from, or a person for each
        sample. By default people are recognised; "none" turns that off.
    batch
        The column of batches, or a batch for each sample. By default a column called
        batch is used, or a technical column that follows the class; "none" turns that
        off.
    covariates
        Columns of which to ask whether the panel follows them, and adds to them.
    panel_size
        How many assays the panel has, all counted.
    require, require_assays
        Assays that the panel must hold; either name will do.
    exclude
        Features to leave out, by name or by a pattern such as "ppt-*".
    selectors, models
        The larger pipelines to compare with: names, or a dict of your own
        scikit-learn estimators. ``selectors="none"`` runs the panel alone.
    folds, repeats, seed
        Of the cross-validation.
    permutations
        How often the labels are shuffled, to test whether there is a signal.
    jobs
        How many cores to use; -1 is all. Results do not depend on it.
    scheduler
        The address of a Dask scheduler to send the work to.
    progress
        Whether to show progress bars.
    **reading

    Examples
    --------
    >>> import analysis_lib as mirdx
    >>> mirdx.discover(
    ...     mirdx.EXAMPLES / "simulated_counts.csv",
    ...     labels=mirdx.EXAMPLES / "simulated_samples.csv",
    ...     target="case", selectors="none", repeats=1, permutations=19,
    ... )
    Candidate panel for case against control (simulated data)
    There is a signal: a candidate panel of 5 assays tells case from control ...
    """
    _check_amount_of_work(folds, repeats, permutations, seed)
    who = WhoIsWho(target, versus, group, batch, covariates)
    read = read_labelled(matrices, labels, reading_options(MatrixOptions, reading), who)
    findings = [one for matrix in read.matrices.values() for one in matrix.findings]
    findings += read.design.findings
    wanted = split_names(require) + split_names(require_assays)
    cohort, required = _apply_choices(
        read.cohort, wanted, split_names(exclude), findings
    )
    checks.refuse_copies(cohort)
    screening = Screening.of(read, group, batch)
    cohort = screening.applied_to(cohort)
    red_cell = screening.red_cell(cohort, required)
    if red_cell:
        findings.append(RED_CELL_LEFT_OUT(features=red_cell))
        cohort = replace(cohort, values=cohort.values.drop(columns=red_cell))
    splitter = CrossValidation(folds, repeats, seed)
    splitter.split(cohort.y, cohort.person)  # refuses too few subjects, before any work
    known = encode_covariates(cohort, list(read.design.covariates))
    panel = Panel(panel_size, required)
    whole = _fit_to_all(cohort, panel, findings)
    result = _before_the_study(screening, cohort, splitter, whole, findings)
    if screening.is_confounded:
        return _judged(result, screening)

    largest = min(max(LARGEST_SIZE_SHOWN, panel_size), len(whole.features))
    with cluster(scheduler):
        study = run_study(
            cohort,
            selectors,
            models,
            splitter=splitter,
            panel=panel,
            sizes=range(2, largest + 1),
            jobs=jobs,
            progress=progress,
        )
        _require_comparable_pairs(study)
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
    result = replace(
        result,
        study=study,
        assays=_describe_members(whole, panel_size, study),
        permutation=test,
        covariates=compare_covariates(study, panel, known) if known else None,
        left_out=_leave_studies_out(cohort, panel) if len(read.matrices) > 1 else None,
    )
    result = _judged(result, screening)
    return replace(result, candidate=_locked(result, screening))


def _before_the_study(
    screening: Screening,
    cohort: Cohort,
    splitter: CrossValidation,
    whole: Fold,
    findings: list[Finding],
) -> Discovery:
    """All that can be shown of a cohort without a study. It has no verdict yet."""
    matrices = screening.read.matrices.values()
    unadjusted = whole.preprocessor.logs(cohort.logs.to_numpy())
    has_batches = cohort.batch is not None
    return Discovery(
        verdict=Verdict(endorsed=False, text=""),
        findings=tuple(findings),
        layouts=tuple(one for matrix in matrices for one in matrix.layouts),
        inputs=tuple(one for matrix in matrices for one in matrix.inputs),
        simulated=is_simulated(cohort.values.index),
        cohort=cohort,
        design=screening.design,
        splitter=splitter,
        components=principal_components(pd.DataFrame(unadjusted, cohort.logs.index)),
        features_after_filter=len(whole.features),
        batch_only_auc=batch_only_auc(cohort, splitter) if has_batches else None,
    )


def _judged(found: Discovery, screening: Screening) -> Discovery:
    """The result with its audit and its verdict."""
    study = found.study
    if study is None or found.assays is None:
        audit = screening.audit(None, None, found.findings)
        verdict = Verdict.of(
            audit.findings, supported=False, claim="", if_stopped=NO_AUC
        )
    else:
        estimate = study.estimate()
        has_signal = estimate.low > 0.5
        if found.permutation is not None:
            has_signal = (
                found.permutation.p_value <= SIGNIFICANCE and estimate.auc > 0.5
            )
        held_out = study.predictions().groupby("sample").score.mean()
        score = held_out[screening.design.samples].to_numpy()
        signal = Signal(score, list(found.assays.assay), has_signal)
        audit = screening.audit(signal, estimate.low, found.findings)
        verdict = _verdict(study, found.permutation, has_signal, audit.findings)
    findings = audit.findings + found.findings
    return replace(found, verdict=verdict, findings=findings, audit=audit)


def _check_amount_of_work(
    folds: int, repeats: int, permutations: int, seed: int
) -> None:
    require(
        permutations == 0 or permutations >= FEWEST_PERMUTATIONS,
        f"Use 0 permutations, or at least {FEWEST_PERMUTATIONS}: fewer cannot reach "
        f"p = {SIGNIFICANCE}.",
    )
    require(
        folds * repeats * (permutations + FITS_PER_STUDY) <= MOST_FITS,
        f"Folds x repeats x (permutations + {FITS_PER_STUDY}) is past the limit of "
        f"{MOST_FITS:,}.",
    )
    require(0 <= seed < 2**32, "The seed must lie between 0 and 2**32 - 1.")


def _apply_choices(
    cohort: Cohort, wanted: list[str], patterns: list[str], findings: list[Finding]
) -> tuple[Cohort, tuple[str, ...]]:
    """The cohort without controls and excluded features, and its required assays."""
    match = match_assays(wanted, cohort.values.columns, "The matrix")
    findings += match.findings
    required = tuple(dict.fromkeys(match.names.values()))
    excluded = matching(patterns, [*cohort.values, *cohort.samples], "The matrix")
    require(
        not set(required) & set(excluded),
        "An assay cannot be both required and excluded.",
    )
    if excluded:
        findings.append(EXCLUDED(features=excluded))
    controls = [name for name in controls_among(cohort.values) if name not in required]
    values = cohort.values.drop(columns=excluded + controls, errors="ignore")
    require(values.shape[1], "No feature is left to choose a panel from.")
    return replace(cohort, values=values), required


def _fit_to_all(cohort: Cohort, panel: Panel, findings: list[Finding]) -> Fold:
    whole = fit_fold(cohort, None, (), (), panel)
    require(
        len(whole.features) >= panel.size,
        f"Only {len(whole.features)} features pass the filter. Lower "
        f"{option('panel_size')}.",
    )
    combat = whole.preprocessor.combat
    if combat is not None and len(combat.unadjusted_):
        findings.append(
            NOT_CORRECTED(features=list(whole.features[combat.unadjusted_]))
        )
    return whole


def _require_comparable_pairs(study: Study) -> None:
    require(
        np.isfinite(study.estimate().low),
        "Too few samples share a batch and a fold with the other class. Lower "
        f"{option('folds')}.",
    )


def _verdict(
    study: Study, test: Permutation | None, signal: bool, findings: tuple[Finding, ...]
) -> Verdict:
    auc = str(study.estimate())
    if study.cohort.batch is not None:
        auc += " within batches"
    template = UNTESTED if test is None else SIGNAL if signal else NO_SIGNAL
    target, versus = study.cohort.classes
    claim = worded(
        template,
        auc=auc,
        p=None if test is None else test.p_value,
        size=study.panel_sizes[0],
        target=target,
        versus=versus,
    )
    if_stopped = worded(IF_STOPPED, auc=auc)
    supported = signal and test is not None
    return Verdict.of(findings, supported=supported, claim=claim, if_stopped=if_stopped)


def _describe_members(whole: Fold, size: int, study: Study) -> pd.DataFrame:
    """The panel's assays, with weights whose positive ones add up to 1."""
    assert whole.search is not None
    members, weights, _ = whole.panels[size]
    substitutes = whole.search.substitutes(size)
    names = whole.features[members]
    table = pd.DataFrame(
        {
            "assay": names,
            "weight": weights / (weights[weights > 0].sum() or 1),
            "frequency": study.frequencies[PANEL[0]]
            .reindex(names)
            .fillna(0)
            .to_numpy(),
            "abundant": whole.preprocessor.abundant[members],
            "substitutes": [list(whole.features[substitutes[one]]) for one in members],
        }
    )
    return table.sort_values("weight", ascending=False, ignore_index=True)


def _locked(found: Discovery, screening: Screening) -> Candidate:
    assert found.assays is not None
    members = found.assays.set_index("assay")
    summary = found.summary
    recorded = (
        *("verdict", "panel_auc", "panel_auc_low", "panel_auc_high", "p_value"),
        *("n_target", "n_versus", "scale", "simulated"),
    )
    evidence = {key: summary[key] for key in recorded}
    evidence["substitutes"] = members.substitutes.to_dict()
    evidence["mirdx"] = __version__
    evidence["input_sha256"] = checksums(found.inputs)
    cohort = found.cohort
    return Candidate(
        members.weight,
        *cohort.classes,
        evidence=evidence,
        labels=found.design.classes,
        stops=tuple(with_severity(found.findings, Severity.STOP)),
        fingerprints=screening.fingerprints(members.index),
    )


def _leave_studies_out(cohort: Cohort, panel: Panel) -> pd.DataFrame:
    study = cohort.samples["study"].to_numpy()
    logs = cohort.logs.to_numpy()
    rows = []
    for split in LeaveBatchOut(study).split(cohort.y, cohort.person):
        train, test = split
        scores = fit_fold(cohort, train, (), (), panel).scores(logs[test])
        bootstrap = Bootstrap(cohort.y, cohort.person, cohort.batch, [split], [scores])
        left_out = {"study left out": study[test[0]], "samples": len(test)}
        rows.append(left_out | asdict(bootstrap.estimate(0)))
    return pd.DataFrame(rows)
