"""The likelihood of normal values, some known only by an upper bound (Tobin 1958)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr

from .linear import pseudo_inverse, weighted_products

LEAST_SD = 0.001  # doublings, the last digit of a Cq; it keeps an exact fit finite
_RIDGE = 1e-9  # lets a step be taken where a batch is wholly undetected
_SETTLED = 1e-7
_MOST_STEPS = 60
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Likelihood:
    """A row for each assay, and a column for each sample.

    The parameters are the slopes over the SD, then 1 over the SD. In those the log
    likelihood has a single peak (Olsen 1978).
    """

    values: np.ndarray
    undetected: np.ndarray
    weights: np.ndarray
    terms: np.ndarray

    def of(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            values=self.values[rows],
            undetected=self.undetected[rows],
            weights=self.weights[rows],
        )

    def given(self, difference: np.ndarray) -> Self:
        """The likelihood that is left if the class difference is known."""
        rest = self.values - difference[:, None] * self.terms[:, -1]
        return replace(self, values=rest, terms=self.terms[:, :-1])

    @property
    def detected(self) -> np.ndarray:
        return (self.weights * ~self.undetected).sum(axis=1)

    def z(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[:, -1:] * self.values - parameters[:, :-1] @ self.terms.T

    def log_likelihood(self, parameters: np.ndarray) -> np.ndarray:
        z = self.z(parameters)
        each = -(z**2) / 2
        each[self.undetected] = log_ndtr(z[self.undetected])
        precision = parameters[:, -1]
        total = (self.weights * each).sum(axis=1) + self.detected * np.log(precision)
        return total - (LEAST_SD * precision) ** 2 / 2

    def pulls(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How each sample's log likelihood falls with its z, and how it is curved."""
        pull = self.z(parameters)
        curvature = np.ones_like(pull)
        z = pull[self.undetected]
        mills = np.exp(-(z**2) / 2 - _LOG_ROOT_TWO_PI - log_ndtr(z))
        pull[self.undetected] = -mills
        curvature[self.undetected] = (mills * (z + mills)).clip(0, 1)
        return self.weights * pull, self.weights * curvature

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the log likelihood, and the information matrix."""
        pull, curvature = self.pulls(parameters)
        precision = parameters[:, -1]
        by_precision = self.detected / precision - (pull * self.values).sum(axis=1)
        gradient = np.c_[pull @ self.terms, by_precision - LEAST_SD**2 * precision]
        size = gradient.shape[1]
        information = np.empty((len(gradient), size, size))
        information[:, :-1, :-1] = weighted_products(curvature, self.terms)
        information[:, -1, :-1] = -(curvature * self.values) @ self.terms
        information[:, :-1, -1] = information[:, -1, :-1]
        own = (curvature * self.values**2).sum(axis=1) + self.detected / precision**2
        information[:, -1, -1] = own + LEAST_SD**2
        return gradient, information + _RIDGE * np.eye(size)

    def start(self) -> np.ndarray:
        """Least squares, with each non-detect at its bound."""
        inverse = pseudo_inverse(weighted_products(self.weights, self.terms))
        sums = (self.weights * self.values) @ self.terms
        slopes = np.einsum("fij,fj->fi", inverse, sums)
        squares = self.weights * (self.values - slopes @ self.terms.T) ** 2
        sd = np.sqrt((squares.sum(axis=1) + LEAST_SD**2) / self.detected)
        return np.c_[slopes, np.ones(len(sd))] / sd[:, None]

    def peak(self, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best parameters and their log likelihood, by damped Newton steps."""
        parameters = start.copy()
        height = self.log_likelihood(parameters)
        damping = np.ones(len(height))
        rows = np.arange(len(height))
        for _ in range(_MOST_STEPS):
            part = self.of(rows)
            gradient, information = part.derivatives(parameters[rows])
            step = np.linalg.solve(information, gradient[..., None])[..., 0]
            fall = -step[:, -1] / parameters[rows, -1]
            length = damping[rows] / np.maximum(1, fall / 0.9)  # keeps the SD positive
            tried = parameters[rows] + length[:, None] * step
            reached = part.log_likelihood(tried)
            rose = reached >= height[rows]
            parameters[rows[rose]] = tried[rose]
            height[rows[rose]] = reached[rose]
            damping[rows] = np.where(rose, 1, damping[rows] / 4)
            rows = rows[(gradient * step).sum(axis=1) > _SETTLED]
            if not len(rows):
                break
        return parameters, height
