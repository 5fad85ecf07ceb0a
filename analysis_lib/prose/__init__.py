"""The sentences of the reproductions, worded from their results.

A notebook's Markdown cannot follow its parameters. So whatever judges a result, such
as "fits" or "is best", is decided here, from the table that the notebook shows.
"""

from collections.abc import Iterable

LEVEL = 0.05  # the usual level of a test; `alpha` in the notebooks is another matter
SMALLEST_P = 0.001


def percent(share: float) -> str:
    """As "91 %", or with two significant digits if it is small."""
    value = 100 * share
    return f"{value:.2g} %" if 0 < value < 10 else f"{value:z.0f} %"


def p_text(p: float) -> str:
    return f"p < {SMALLEST_P}" if p < SMALLEST_P else f"p = {p:.2g}"


def span(values: Iterable[float], form: str = ".2f") -> str:
    """As "0.19 to 0.25", or one number if both ends read alike."""
    ordered = sorted(values)
    ends = [format(value, form) for value in (ordered[0], ordered[-1])]
    return " to ".join(dict.fromkeys(ends))
