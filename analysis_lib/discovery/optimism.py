"""Deliberately leaky studies, to measure how much each shortcut inflates an AUC."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from .cohort import Cohort
from .explore import filtered_logs
from .fold import fit_fold
from .models import Network
from .selectors import Fixed
from .splits import Splitter
from .study import run_study


def measure_optimism(
    cohort: Cohort,
    selectors: Iterable[str],
    models: Iterable[str],
    splitter: Splitter,
    networks: int = 100,
) -> pd.DataFrame:
    """A row per split, and a column per way of reporting it.

    Where no winner is chosen, the figure is the mean of all pipelines.
    "Selecting on all" also fits the filter and ComBat to all samples. The last column adds ``networks`` weakly
    penalised networks from different starts to the candidates, for each selector.
    """
    selectors, models = list(selectors), list(models)
    whole = fit_fold(cohort, None, selectors, ())
    lists = {name: Fixed(features) for name, features in whole.chosen.items()}
    adjusted = replace(cohort, values=filtered_logs(cohort), scale="log", batch=None)
    tries = {
        f"network {i}": Network(alpha=0.1, iterations=5 + i % 25, random_state=i)
        for i in range(networks)
    }
    honest = run_study(
        cohort, selectors, models, splitter=splitter, within_batch=False
    ).fold_aucs
    leaky, retried = (
        run_study(adjusted, lists, chosen, splitter=splitter).fold_aucs
        for chosen in (models, tries)
    )
    return pd.DataFrame(
        {
            "no shortcut": honest.mean(axis=1),
            "selecting on all samples": leaky.mean(axis=1),
            "winner chosen on the test set": honest.max(axis=1),
            "both": leaky.max(axis=1),
            f"both, and the best of {networks} networks": pd.concat(
                [leaky, retried], axis=1
            ).max(axis=1),
        }
    )


def summarise_optimism(ways: pd.DataFrame, reported: float) -> pd.DataFrame:
    """Each way's AUC over the splits, and how much of the way from the honest mean to ``reported`` it covers."""
    table = (
        ways.agg(["mean", "min", "max"])
        .T.set_axis(["mean", "lowest", "highest"], axis=1)
        .rename_axis("reported with")
    )
    gain = table["mean"] - table["mean"].iloc[0]
    return table.assign(
        gain=gain,
        share_of_the_way=gain / (reported - table["mean"].iloc[0]),
        splits_reaching_it=(ways >= reported).mean(),
    )
