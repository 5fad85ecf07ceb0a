"""The locked test, and its file. The file is JSON, and holds class summaries but no subject."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..core.classes import Classes
from ..core.files import File
from ..core.names import find_assay
from ..core.text import each
from ..errors import InputError, require
from ..io.locked import read_locked
from ..io.output import to_json
from .bayes import ODDS, Bayes
from .checks import haemolysis
from .classifier import Classifier
from .measurements import measure
from .noise import NoiseModel

FORMAT, VERSION = "mirdx-model", 1


@dataclass(frozen=True)
class Model:
    """All that a call needs. ``limits`` has the detection limit of each assay, in the order of the weights."""

    target: tuple[str, ...]
    versus: tuple[str, ...]
    limits: dict[str, float]
    classifier: Classifier
    noise: NoiseModel
    prevalence: float = 0.5
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(
            0 < self.prevalence < 1,
            f"The prevalence must lie between 0 and 1, not {self.prevalence}.",
        )

    @property
    def weights(self) -> pd.Series:
        return pd.Series(self.classifier.weights, list(self.limits))

    @property
    def names(self) -> tuple[str, str]:
        return Classes(self.target, self.versus).names

    @property
    def warnings(self) -> list[str]:
        if abs(logit(self.prevalence)) < self.classifier.cap:
            return []
        odds = f"{np.exp(self.classifier.cap):.0f}:1"
        return [
            f"At this prevalence every sample gets the same call: the training supports odds of {odds} at most."
        ]

    def call(self, groups: pd.DataFrame) -> pd.DataFrame:
        """``sample, score, probability, call, confidence, reason, zone`` from groups checked by this model's noise."""
        plates, present = groups.plate.unique(), groups.assay.unique()
        where = plates[0] if len(plates) == 1 else "The data"
        data = measure(
            groups,
            {
                find_assay(name, present, where): limit
                for name, limit in self.limits.items()
            },
        )
        decided = self.classifier.decide(data, self.prevalence)
        retest, zone = (
            decided["problem"].astype(bool),
            np.digitize(decided["log_odds"], list(ODDS.values())),
        )
        reason = np.where(retest, decided["problem"], data.remark)
        reason[~retest & data.bounded.any(axis=1)] += (
            "the score and the odds are bounds; "
        )
        reason[~retest & (zone % 3 > 0)] += "doubtful: the odds are below 90:10; "
        lysed = haemolysis(groups)
        reason[pd.Index(data.samples).isin(lysed["sample"][lysed.risk == "high"])] += (
            "signs of haemolysis; "
        )
        target, versus = self.names
        zones = np.array(
            [versus, f"probably {versus}", f"probably {target}", target], object
        )
        return pd.DataFrame(
            {
                "sample": data.samples,
                "score": decided["score"],
                "probability": np.where(retest, np.nan, expit(decided["log_odds"])),
                "call": np.where(retest, "retest", np.where(zone >= 2, target, versus)),
                "confidence": np.where(retest, "", np.where(zone % 3, "low", "high")),
                "reason": each(reason, lambda text: text.removesuffix("; ")),
                "zone": np.where(retest, "", zones[zone]),
            }
        )

    def to_json(self) -> str:
        test = self.classifier
        assays = zip(self.limits.items(), test.weights, test.references, strict=True)
        return to_json(
            {
                "format": FORMAT,
                "version": VERSION,
                "target": self.target,
                "versus": self.versus,
                "prevalence": self.prevalence,
                "assays": [
                    {"name": a, "weight": w, "detection_limit": limit, "reference": r}
                    for (a, limit), w, r in assays
                ],
                "classes": {
                    "mean": test.classes.mean,
                    "sd": test.classes.sd,
                    "n": test.classes.n,
                },
                "usual_range": {"mean": test.usual.mean, "sd": test.usual.sd},
                "score_noise": test.noise,
                "replicate_noise": vars(self.noise),
                "training": self.training,
            }
        )

    @classmethod
    def load(cls, file: File) -> Self:
        """Read a model file of any released version. Nothing in it is run."""
        saved = read_locked(file, FORMAT, VERSION)
        try:
            assays, noise = saved["assays"], saved["replicate_noise"]
            classes = Bayes(
                _pair(saved["classes"]["mean"]),
                _pair(saved["classes"]["sd"]),
                _pair(saved["classes"]["n"]),
            )
            usual = replace(
                classes,
                mean=_pair(saved["usual_range"]["mean"]),
                sd=_pair(saved["usual_range"]["sd"]),
            )
            weights, limits = (
                np.array([float(a[key]) for a in assays])
                for key in ("weight", "detection_limit")
            )
            names, references = (
                [str(a["name"]) for a in assays],
                np.array([bool(a["reference"]) for a in assays]),
            )
            variances = {name: _pair(value) for name, value in noise["assays"].items()}
            replicates = NoiseModel(
                variances,
                _pair(noise["pooled"]),
                _pair(noise["growth"]),
                float(noise["alpha"]),
            )
            require(
                weights.any()
                and len(set(names)) == len(names)
                and 0 < replicates.alpha < 0.5,
                "its assays or alpha",
            )
            require(
                np.min([*variances.values(), replicates.pooled])
                > 0
                <= min(replicates.growth),
                "its noise",
            )
            return cls(
                tuple(map(str, saved["target"])),
                tuple(map(str, saved["versus"])),
                dict(zip(names, limits.tolist(), strict=True)),
                Classifier(
                    weights, classes, usual, float(saved["score_noise"]), references
                ),
                replicates,
                float(saved["prevalence"]),
                dict(saved["training"]),
            )
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{Path(file).name} is damaged ({error}). Restore it, or train again."
            ) from error


def _pair(values: Any) -> tuple[Any, Any]:
    first, second = values
    return first + 0, second + 0  # anything but a number fails here
