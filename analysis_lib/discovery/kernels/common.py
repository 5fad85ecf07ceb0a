"""Loops that the kernels share. Plain loops compile several times faster than array expressions."""

import numpy as np
from numba import njit

exact = njit(cache=True, nogil=True, error_model="numpy")
# Sums may be reordered, which lets them vectorise.
fast = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@fast
def dot(a: np.ndarray, b: np.ndarray, n: int) -> float:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i]
    return total


@fast
def add(into: np.ndarray, factor: float, a: np.ndarray, n: int) -> None:
    for i in range(n):
        into[i] += factor * a[i]


@fast
def sigmoid(x: float) -> float:
    return 1.0 / (1.0 + np.exp(-x))


@fast
def log_loss(margin: float, y: float) -> float:
    return max(margin, 0.0) + np.log1p(np.exp(-abs(margin))) - y * margin
