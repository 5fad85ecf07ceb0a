"""One linear model, fitted to every assay at once, with a moderated t."""

from dataclasses import dataclass

import numpy as np

from .effects import Effects
from .moderation import fit_prior

NEGLIGIBLE = 1e-9  # of the largest eigenvalue, or of a sum of squares: only rounding
_NUMBERS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class LeastSquares:
    """Each assay's last slope, whose variance is ``unscaled * variance``."""

    estimate: np.ndarray
    unscaled: np.ndarray
    variance: np.ndarray
    df: np.ndarray


def moderated_effects(
    values: np.ndarray, terms: np.ndarray, abundance: np.ndarray | None = None
) -> Effects:
    """The effect of the last term. ``abundance`` lets the prior variance follow it."""
    fit = least_squares(values, terms)
    prior = fit_prior(fit.variance, fit.df, abundance)
    variance = prior.moderate(fit.variance, fit.df)
    df = np.minimum(fit.df + prior.df, fit.df.sum())
    df[np.isnan(fit.estimate) | (df == 0)] = np.nan
    return Effects(fit.estimate, fit.unscaled * variance, df)


def least_squares(values: np.ndarray, terms: np.ndarray) -> LeastSquares:
    """Fit each column of ``values`` to the rows in which it is not missing."""
    has_gaps = np.isnan(values).any(axis=0)
    if not has_gaps.any():
        return LeastSquares(*_complete(values, terms))
    figures = np.empty((4, values.shape[1]))
    figures[:, ~has_gaps] = _complete(values[:, ~has_gaps], terms)
    gapped = np.flatnonzero(has_gaps)
    for part in in_parts(gapped, terms.size):
        figures[:, part] = _with_gaps(values[:, part], terms)
    return LeastSquares(*figures)


def in_parts(assays: np.ndarray, numbers_each: int) -> list[np.ndarray]:
    """The assays in portions whose working arrays stay small."""
    portions = 1 + len(assays) * numbers_each // _NUMBERS_AT_ONCE
    return np.array_split(assays, min(portions, len(assays)))


def weighted_products(weights: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """X'WX for each row of ``weights``."""
    return (terms.T * weights[:, None, :]) @ terms


def pseudo_inverse(products: np.ndarray) -> np.ndarray:
    return np.linalg.pinv(products, rcond=NEGLIGIBLE, hermitian=True)


def _complete(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    products = terms.T @ terms
    slopes = pseudo_inverse(products) @ (terms.T @ values)
    residuals = terms @ slopes
    residuals -= values
    squares = np.einsum("ij,ij->j", residuals, residuals)
    return _figures(products[None], slopes[-1], squares, len(values))


def _with_gaps(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    present = ~np.isnan(values.T)
    filled = np.nan_to_num(values.T)
    products = weighted_products(present, terms)
    slopes = np.einsum("fij,fj->fi", pseudo_inverse(products), filled @ terms)
    squares = (present * np.square(filled - slopes @ terms.T)).sum(axis=1)
    return _figures(products, slopes[:, -1], squares, present.sum(axis=1))


def _figures(
    products: np.ndarray, slope: np.ndarray, squares: np.ndarray, rows: np.ndarray | int
) -> np.ndarray:
    """The fields of :class:`LeastSquares`, as rows."""
    inverse = pseudo_inverse(products)
    projection = inverse @ products
    # The last slope is determined only if no other terms can stand in for its own.
    determined = np.isclose(projection[:, -1, -1], 1, rtol=1e-6)
    df = rows - np.trace(projection, axis1=1, axis2=2).round()
    squares = np.where(squares > NEGLIGIBLE**2, squares, 0)
    return np.array(
        np.broadcast_arrays(
            np.where(determined, slope, np.nan),
            np.where(determined, inverse[:, -1, -1], np.nan),
            squares / np.where(df > 0, df, np.nan),
            df,
        )
    )
