"""Compiling on all cores, the first time that a study runs.

Numba compiles one function at a time in a process. So several processes each compile
some kernels into the cache, from which the study then loads them.
"""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs

from .kernels import boosting, lasso, network, rfe, rfe_wide
from .workers import run_tasks

_VALUES = np.eye(4, 6)
_LABELS = np.array([0.0, 0.0, 1.0, 1.0])


class _Method(NamedTuple):
    kernel: Any  # one that is in the cache once the method has run
    run: Callable[[], object]  # on a few numbers


def _run_network() -> None:
    data = network.Training(_VALUES, _VALUES.T.copy(), _LABELS, 1.0)
    network.train(np.ones(_VALUES.shape[1] + 2), data, 1)


# The slowest to compile first, so that the cores end together.
METHODS = {
    "rfe": _Method(rfe_wide.eliminate, lambda: rfe.rfe_path(_VALUES, _LABELS)),
    "lasso": _Method(
        lasso.follow, lambda: lasso.lasso_path(_VALUES, _LABELS, np.ones(1))
    ),
    "network": _Method(network.train, _run_network),
    "boosting": _Method(
        boosting.grow, lambda: boosting.grow_trees(_VALUES, _LABELS, 1, 1, 1.0, 0)
    ),
}


def compile_ahead(names: Iterable[str], jobs: int) -> None:
    """Compile those of the named selectors and models that are not yet in the cache."""
    wanted = set(names)
    tasks = [
        (name,)
        for name in METHODS
        if name in wanted and _is_missing(METHODS[name].kernel)
    ]
    if tasks and jobs:
        cores = min(effective_n_jobs(jobs), len(tasks))
        run_tasks(
            _compile,
            tasks,
            jobs=cores,
            threads=False,
            doing="compiling, only this once",
        )


def _is_missing(kernel: Any) -> bool:
    """Whether a kernel can be cached, and has not been since its source changed."""
    if kernel.stats.cache_path is None or kernel.signatures:
        return False
    changed = Path(inspect.getfile(kernel.py_func)).stat().st_mtime
    return all(index.stat().st_mtime < changed for index in _indexes(kernel))


def _indexes(kernel: Any) -> Iterable[Path]:
    module = kernel.__module__.rpartition(".")[-1]
    return Path(kernel.stats.cache_path).glob(f"{module}.{kernel.__name__}-*.nbi")


def _compile(name: str) -> None:
    method = METHODS[name]
    method.run()
    # Numba goes by a source's content. If that came back unchanged, it writes nothing.
    if method.kernel.stats.cache_path is not None:
        for index in _indexes(method.kernel):
            with suppress(OSError):
                index.touch()
