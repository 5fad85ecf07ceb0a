"""Published numbers beside recomputed ones."""

from collections.abc import Mapping
from decimal import Decimal

import pandas as pd


def scorecard(published: pd.DataFrame, ours: Mapping[str, float]) -> pd.DataFrame:
    """Whether each published number holds, at the precision that it was printed with.

    Parameters
    ----------
    published
        With the columns ``key``, ``quantity``, ``printed`` and ``note``. ``printed``
        is text: a number, or a bound such as "<1e-7".
    ours
        The recomputed value of each key.

    Examples
    --------
    >>> published = pd.DataFrame({"printed": ["0.9", "0.90", "<1"], "key": "auc"})
    >>> published = published.assign(quantity="AUC", note="")
    >>> list(scorecard(published, {"auc": 0.93}).agrees)
    [True, False, True]
    """
    values = [ours[key] for key in published.key]
    table = published.assign(
        ours=[f"{value:.4g}" for value in values],
        agrees=list(map(_agrees, published.printed, values)),
    )
    return table[["quantity", "printed", "ours", "agrees", "note"]]


def _agrees(printed: str, value: float) -> bool:
    if printed.startswith("<"):
        return bool(value < float(printed[1:]))
    if printed.startswith(">"):
        return bool(value > float(printed[1:]))
    last_place = 10.0 ** int(Decimal(printed).as_tuple().exponent)
    return bool(abs(value - float(printed)) <= last_place / 2)
