"""Published numbers beside recomputed ones."""

from collections.abc import Mapping
from decimal import Decimal

import pandas as pd


def scorecard(published: pd.DataFrame, ours: Mapping[str, float]) -> pd.DataFrame:
    """Whether each ``printed`` number (or bound, such as "<1e-7") holds at the precision it was printed with.

    ``published`` has the columns ``key, quantity, printed, note``, and ``ours`` a value for each key.
    """

    def agrees(printed: str, value: float) -> bool:
        if printed[0] in "<>":
            return bool(
                value < float(printed[1:])
                if printed[0] == "<"
                else value > float(printed[1:])
            )
        return bool(
            abs(value - float(printed))
            <= 10.0 ** int(Decimal(printed).as_tuple().exponent) / 2
        )

    values = [ours[key] for key in published.key]
    table = published.assign(
        ours=[f"{value:.4g}" for value in values],
        agrees=list(map(agrees, published.printed, values)),
    )
    return table[["quantity", "printed", "ours", "agrees", "note"]]
