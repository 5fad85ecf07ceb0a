"""Loops that the kernels share. Plain loops compile several times faster than array expressions."""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=False)


# Only this sum may be reordered, so that it vectorises. In a loop that also writes, the order would depend on
# where the arrays lie in memory, and two runs would differ in their last bits.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def dot(a: np.ndarray, b: np.ndarray, n: int) -> float:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i]
    return total


@compiled
def add(into: np.ndarray, factor: float, a: np.ndarray, n: int) -> None:
    for i in range(n):
        into[i] += factor * a[i]


@compiled
def sigmoid(x: float) -> float:
    return 1.0 / (1.0 + np.exp(-x))


@compiled
def log_loss(margin: float, y: float) -> float:
    return max(margin, 0.0) + np.log1p(np.exp(-abs(margin))) - y * margin
