"""Linear discriminants whose weights sum to zero."""

import numpy as np


def class_moments(values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The difference of the class means (target minus versus), and each row less its class mean."""
    members = np.array([~y, y], float)
    means = members @ values / members.sum(axis=1)[:, None]
    return means[1] - means[0], values - members.T @ means


def zero_sum_weights(covariance: np.ndarray, difference: np.ndarray) -> np.ndarray:
    """Fisher's discriminant under Σw = 0: w = P d - P 1 (1'P d) / (1'P 1), with P the inverse covariance."""
    free, level = np.linalg.solve(
        covariance, np.c_[difference, np.ones(len(difference))]
    ).T
    return free - level * free.sum() / level.sum()
