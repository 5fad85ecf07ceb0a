"""Running tasks on all cores, or on a Dask cluster, with the same results either way."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from ..errors import InputError, require

Result = TypeVar("Result")
_on_cluster = ContextVar("on_cluster", default=False)
_libraries = cache(ThreadpoolController)


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    jobs: int,
    threads: bool,
    progress: str | None,
) -> list[Result]:
    """The results in order. BLAS keeps to one thread a task: no oversubscription, and the same sums everywhere."""
    require(jobs != 0, "The number of jobs cannot be 0; -1 uses all cores.")
    pool = Parallel(
        jobs if len(tasks) > 1 else 1,
        prefer="threads" if threads else "processes",
        return_as="list" if _on_cluster.get() else "generator",
    )
    with _libraries().limit(limits=1):
        results = pool(delayed(_single_threaded)(function, task) for task in tasks)
        quiet = (
            {} if progress else {"disable": True}
        )  # otherwise tqdm obeys TQDM_DISABLE
        return list(
            tqdm(
                results,
                progress,
                len(tasks),
                leave=False,
                delay=1,
                mininterval=0.5,
                **quiet,
            )
        )


def _single_threaded(function: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    with _libraries().limit(limits=1):
        return function(*task)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send the tasks of this block to the Dask scheduler at ``address``. Its workers need mirdx installed."""
    if address is None:
        yield
        return
    try:
        from distributed import Client

        client = Client(address, timeout=10)
    except ImportError as error:
        raise InputError(
            'A scheduler needs Dask. In the mirdx folder, run: pip install ".[dask]"'
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    token = _on_cluster.set(True)
    try:
        with client, parallel_config("dask"):
            yield
    finally:
        _on_cluster.reset(token)
