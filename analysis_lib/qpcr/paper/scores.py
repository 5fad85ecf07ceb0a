"""The scores of the paper, by the names that its tables give them."""

from collections.abc import Sequence

import pandas as pd

from .session import Session


def formulas(c: float = -0.8) -> dict[str, str]:
    """Each of the paper's scores, as a sum of its assays' mean Cq values.

    Parameters
    ----------
    c
        The weight of Δx21 in y_opt.

    Examples
    --------
    >>> formulas()["y_DV"]
    '(miR205 - U6) - 0.5 * (miR21 - U6)'
    """
    sign = "-" if c < 0 else "+"
    return {
        "x205": "miR205",
        "x21": "miR21",
        "xU6": "U6",
        "−xU6": "-U6",
        "Δx205": "miR205 - U6",
        "Δx21": "miR21 - U6",
        "y_DV": "(miR205 - U6) - 0.5 * (miR21 - U6)",
        "y_opt": f"(miR205 - U6) {sign} {abs(c)} * (miR21 - U6)",
    }


def named_scores(
    session: Session, names: Sequence[str], c: float = -0.8
) -> pd.DataFrame:
    """A table of the paper's scores, in the subjects that the paper uses for each.

    Every subject needs clean triplicates of miR-21 and U6, whichever the score.

    Parameters
    ----------
    session
        With the assays miR205, miR21 and U6.
    names
        Among those of :func:`formulas`.
    c
        The weight of Δx21 in y_opt.

    Examples
    --------
    >>> from analysis_lib import simulate
    >>> subjects = simulate.qpcr_subjects(10, assays=["miR205", "miR21", "U6"])
    >>> session = Session.from_wells(simulate.wells(subjects), "case")
    >>> list(named_scores(session, ["y_opt"]))
    ['y_opt', 'target']
    """
    known = formulas(c)
    return session.scores({name: known[name] for name in names}, on=known["Δx21"])
