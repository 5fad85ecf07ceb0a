"""Our value for each number that the paper's text prints, for the scorecard."""

import pandas as pd

from ..bayes import Bayes
from .scores import formulas, named_scores
from .session import Session, apply_to
from .tables import (
    compare_sessions,
    confusion_table,
    correlation_table,
    describe_classes,
    threshold_table,
)

SCORES = ("Δx205", "Δx21", "−xU6", "y_DV", "y_opt")
PAPERS_TARGET = "ADC"  # the text names the classes, whichever is our target


def quoted_numbers(
    training: Session, second: Session, testing: Session, prior: float, c: float
) -> dict[str, float]:
    """By the keys of the published table ``ricci2015``."""
    scores = named_scores(training, SCORES, c)
    complete = scores.dropna()
    is_adc = scores.target == (training.classes[0] == PAPERS_TARGET)
    classes = describe_classes(scores.assign(target=is_adc))
    noise = training.noise
    tables = [
        noise,
        classes,
        threshold_table(scores, prior),
        confusion_table(scores, prior),
    ]
    cells = {
        f"{column} {row}": value
        for table in tables
        for (row, column), value in table.stack().items()
    }
    pair = [("Δx205", "Δx21")]
    correlation = correlation_table(complete, pair, training.classes).iloc[0]
    bayes = Bayes.fit(complete.y_opt, complete.target, prior)
    trained = apply_to(training, formulas(c)["y_opt"], bayes)
    return {
        **cells,
        **_of_sessions(training, second),
        **_of_test(apply_to(testing, formulas(c)["y_opt"], bayes)),
        "limit_factor": (noise.sigma_max / noise.sigma).iloc[0],
        "real_alpha": noise.real_alpha.iloc[0],
        "subjects": len(complete),
        "p ratio": classes.welch_p.y_opt / classes.welch_p.y_DV,
        "r": correlation.r,
        "c": correlation.c,
        "outlier sd": testing.outliers.sd.max(),
        "training p": trained.own_class_p[complete.index].min(),
    }


def _of_sessions(first: Session, second: Session) -> dict[str, float]:
    scores = [named_scores(session, ["Δx21"]) for session in (first, second)]
    shifts = compare_sessions(scores[0], scores[1], first.classes).droplevel("score")
    target = shifts.loc[PAPERS_TARGET]
    versus = shifts.drop(PAPERS_TARGET).iloc[0]
    return {
        "shift target": target["shift"],
        "shift error target": target.error,
        "shift versus": versus["shift"],
        "shift error versus": versus.error,
        "shift p": shifts.welch_p.min(),
    }


def _of_test(tested: pd.DataFrame) -> dict[str, float]:
    clean = tested[~tested.variability_outlier]
    return {
        "tested": len(tested),
        "tested outliers": tested.variability_outlier.sum(),
        "tested clean": len(clean),
        "tested right": (clean.right & clean.at_90_10).sum(),
        "bias p": tested.bias_p[~tested.right].min(),
        "others p": tested.own_class_p[tested.right].min(),
    }
