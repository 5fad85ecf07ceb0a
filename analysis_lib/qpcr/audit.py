"""What the paper did not do: checks of its error bars, its accuracy and its odds."""

import numpy as np
import pandas as pd
from scipy.special import expit

from .bayes import ODDS, Bayes
from .classifier import fit_classifier
from .measurements import Measurements
from .paper import each_score


def bootstrap_errors(
    score: pd.Series,
    y: pd.Series,
    prior: float = 0.5,
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Propagated errors beside the SD over resamples of each class; ``found`` is the share that had the root."""

    def figures(bayes: Bayes) -> np.ndarray:
        return np.vstack(
            [
                [bayes.threshold(level) for level in ODDS.values()],
                bayes.predicted_accuracy,
            ]
        )

    rng, sides = (
        np.random.default_rng(seed),
        (score[y].to_numpy(), score[~y].to_numpy()),
    )
    labels = np.repeat([True, False], list(map(len, sides)))
    draws = (
        np.concatenate([rng.choice(side, len(side)) for side in sides])
        for _ in range(resamples)
    )
    resampled = pd.DataFrame(
        [figures(Bayes.fit(draw, labels, prior))[:, 0] for draw in draws]
    )
    table = pd.DataFrame(
        figures(Bayes.fit(score, y, prior)), columns=["value", "propagated"]
    )
    table = table.assign(bootstrap=resampled.std(), found=resampled.notna().mean())
    return table.set_axis([*ODDS, "predicted accuracy"])


def leave_one_out(scores: pd.DataFrame, prior: float = 0.5) -> pd.DataFrame:
    """Accuracy when each subject is called by classes fitted to the others. The weights stay fixed."""
    rows = {}
    for name, (score, y) in each_score(scores).items():
        zone = np.array(
            [
                Bayes.fit(score.drop(one), y.drop(one), prior).zone(score[one])
                for one in score.index
            ]
        )
        right, sure = (zone >= 2) == y.to_numpy(), zone % 3 == 0
        fitted = (Bayes.fit(score, y, prior).zone(score) >= 2) == y
        rows[name] = (fitted.mean(), right.mean(), sure.sum(), (sure & ~right).sum())
    columns = [
        "training accuracy",
        "leave-one-out accuracy",
        "calls at 90:10",
        "of which wrong",
    ]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis(
        "score"
    )


def odds_kept(truth: Bayes, studies: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Simulate studies of ``truth``'s size, and count how often their confident calls on fresh subjects are wrong."""
    rng = np.random.default_rng(seed)

    def draw(sizes: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        return rng.normal(
            np.repeat(truth.mean, sizes), np.repeat(truth.sd, sizes)
        ), np.repeat([True, False], sizes)

    odds: dict[str, list[np.ndarray]] = {"the paper's": [], "mirdx train": []}
    for _ in range(studies):
        (score, y), (fresh, target) = draw(truth.n), draw((200, 200))
        data = Measurements.exact(pd.DataFrame({"score": score}))
        odds["the paper's"].append(
            Bayes.fit(score, y).log_odds(fresh) * np.where(target, 1, -1)
        )
        odds["mirdx train"].append(
            fit_classifier(data, y, np.ones(1)).log_ratio(fresh)
            * np.where(target, 1, -1)
        )
    rows = {}
    for method, parts in odds.items():
        for_truth = np.concatenate(parts)
        stated = expit(np.abs(for_truth))
        for band, low, high in (
            ("90 to 95 %", 0.9, 0.95),
            ("90 % or more", 0.9, 1),
            ("99 % or more", 0.99, 1),
        ):
            calls = pd.DataFrame({"claimed": 1 - stated, "real": for_truth < 0})[
                (stated >= low) & (stated <= high)
            ]
            claimed, real = calls.mean()
            rows[method, band] = (
                len(calls) / len(stated),
                claimed,
                real,
                real / claimed,
            )
    index = pd.MultiIndex.from_tuples(rows, names=["odds", "stated"])
    return pd.DataFrame(
        rows.values(),
        index,
        ["share of calls", "claimed errors", "real errors", "ratio"],
    )
