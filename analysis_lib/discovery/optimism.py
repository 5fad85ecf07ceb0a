"""Deliberately leaky studies, to measure how much each shortcut inflates an AUC."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from ..core import Scale
from ..stats import ties
from .cohort import Cohort
from .explore import filtered_logs
from .fold import fit_fold
from .models import Network
from .selectors import Fixed
from .splits import Splitter
from .study import run_study

# Networks that are weakly penalised and stopped early differ from start to start, as
# those of a search over many networks do.
WEAK_PENALTY = 0.1
EARLY_STOPS = range(5, 30)


def measure_optimism(
    cohort: Cohort,
    selectors: Iterable[str],
    models: Iterable[str],
    splitter: Splitter,
    networks: int = 100,
) -> pd.DataFrame:
    """AUCs with a row per split, and a column per way of reporting it.

    Where no winner is chosen, the figure is the mean of all pipelines. "Selecting on
    all" also fits the filter and ComBat to all samples. The last column adds
    ``networks`` networks from different starts to each selector's candidates.
    """
    selectors = list(selectors)
    models = list(models)
    whole = fit_fold(cohort, selectors=selectors, models=())
    lists = {name: Fixed(features) for name, features in whole.chosen.items()}
    logs = filtered_logs(cohort)
    adjusted = replace(cohort, values=logs, scale=Scale.LOG, batch=None)
    tries = {f"network {seed}": _hasty_network(seed) for seed in range(networks)}
    honest = run_study(
        cohort, selectors, models, splitter=splitter, within_batch=False
    ).fold_aucs
    leaky = run_study(adjusted, lists, models, splitter=splitter).fold_aucs
    retried = run_study(adjusted, lists, tries, splitter=splitter).fold_aucs
    everything = pd.concat([leaky, retried], axis=1)
    ways = {
        "no shortcut": honest.mean(axis=1),
        "selecting on all samples": leaky.mean(axis=1),
        "winner chosen on the test set": honest.max(axis=1),
        "both": leaky.max(axis=1),
        f"both, and the best of {networks} networks": everything.max(axis=1),
    }
    return pd.DataFrame(ways)


def _hasty_network(seed: int) -> Network:
    iterations = EARLY_STOPS[seed % len(EARLY_STOPS)]
    return Network(alpha=WEAK_PENALTY, iterations=iterations, random_state=seed)


def summarise_optimism(ways: pd.DataFrame, reported: float) -> pd.DataFrame:
    """Each way's AUC, and how far it gets from the honest mean to ``reported``."""
    honest = ways.mean().iloc[0]
    gain = ways.mean() - honest
    reaches_it = ~ties.exceeds(reported, ways.to_numpy())
    columns = {
        "mean": ways.mean(),
        "lowest": ways.min(),
        "highest": ways.max(),
        "gain": gain,
        "share_of_the_way": gain / (reported - honest),
        "splits_reaching_it": reaches_it.mean(axis=0),
    }
    return pd.DataFrame(columns).rename_axis("reported with")
