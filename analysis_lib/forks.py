"""Short work on several cores, where threads would wait for Python's lock.

A new process would take longer to start than such work takes. A fork starts at once,
but is safe only on Linux, and only in a process whose threads are all ours.
"""

import gc
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from .errors import is_on_command_line
from .lifetime import end_with

Item = TypeVar("Item")
Made = TypeVar("Made")

_inherited: Callable[[int], Any]  # in a fork: does the work at a position


def may_fork() -> bool:
    return sys.platform == "linux" and is_on_command_line()


def in_forks(
    work: Callable[[Item], Made], items: Sequence[Item], cores: int
) -> Iterator[Made]:
    """``work`` of each item, in order. What no fork can do is done here."""
    done = 0
    if may_fork():
        cores = min(cores, len(items))
        # A system that is short of memory refuses a fork, or ends one.
        with suppress(OSError, BrokenProcessPool):
            for made in _forked(work, items, cores) if cores > 1 else ():
                done += 1
                yield made
    yield from map(work, items[done:])


def _forked(
    work: Callable[[Item], Made], items: Sequence[Item], cores: int
) -> Iterator[Made]:
    earlier = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        cores,
        multiprocessing.get_context("fork"),
        initializer=_begin,
        initargs=(lambda position: work(items[position]), os.getpid()),
    )
    try:
        with warnings.catch_warnings():
            # The other threads show progress, or are idle. No fork uses theirs.
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            futures = [pool.submit(_work, at) for at in range(len(items))]
        for future in futures:
            yield future.result()
    finally:
        for fork in set(multiprocessing.active_children()) - earlier:
            fork.kill()  # after Ctrl-C, nobody wants to wait for it
        pool.shutdown()


def _begin(work: Callable[[int], Any], parent: int) -> None:
    global _inherited
    _inherited = work
    gc.freeze()  # to look through the parent's objects would copy them
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent says what happened
    end_with(parent)


def _work(position: int) -> Any:
    return _inherited(position)
