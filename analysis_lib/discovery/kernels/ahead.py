"""Compiling on two cores, the first time that a study runs.

Numba compiles one function at a time. So a second process, which runs this module,
compiles half of the kernels into the cache.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import progress
from ...lifetime import end_with
from . import boosting, lasso, network, rfe, rfe_wide

_VALUES = np.eye(4, 6)
_LABELS = np.array([0.0, 0.0, 1.0, 1.0])


class _Method(NamedTuple):
    kernel: Any  # one that is in the cache once the method has run
    run: Callable[[], object]  # on a few numbers


def _run_network() -> None:
    data = network.Training(_VALUES, _VALUES.T.copy(), _LABELS, 1.0)
    network.train(np.ones(_VALUES.shape[1] + 2), data, 1)


# Taken alternately, these make two halves that compile in about the same time.
METHODS = {
    "lasso": _Method(
        lasso.follow, lambda: lasso.lasso_path(_VALUES, _LABELS, np.ones(1))
    ),
    "rfe": _Method(rfe_wide.eliminate, lambda: rfe.rfe_path(_VALUES, _LABELS)),
    "network": _Method(network.train, _run_network),
    "boosting": _Method(
        boosting.grow, lambda: boosting.grow_trees(_VALUES, _LABELS, 1, 1, 1.0, 0)
    ),
}


def compile_ahead(names: Iterable[str]) -> None:
    """Compile those of the named selectors and models that are not yet in the cache."""
    wanted = set(names)
    missing = [
        name for name in METHODS if name in wanted and _is_missing(METHODS[name].kernel)
    ]
    if len(missing) < 2:
        return
    progress.step("compiling, only this once")
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), *missing[1::2]]
    # The same library, wherever it was imported from. Should the other process fail,
    # this one compiles each kernel when it is needed.
    with subprocess.Popen(
        command,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stderr=subprocess.DEVNULL,
    ):
        _compile(missing[::2])


def _is_missing(kernel: Any) -> bool:
    """Whether a kernel can be cached, and never has been."""
    folder = kernel.stats.cache_path
    if folder is None or kernel.signatures:
        return False
    module = kernel.__module__.rpartition(".")[-1]
    return not any(Path(folder).glob(f"{module}.{kernel.__name__}-*.nbi"))


def _compile(names: Iterable[str]) -> None:
    for name in names:
        METHODS[name].run()


if __name__ == "__main__":
    end_with(int(sys.argv[1]))
    _compile(sys.argv[2:])
