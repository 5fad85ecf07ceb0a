"""Drawing on two cores. Matplotlib holds Python's lock, so threads would not help.

A new process would take longer to start than the figures take to draw. A fork starts
at once, but is safe only on Linux, and only in a process whose threads are all ours.
"""

import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn, TypeVar

from ..errors import is_on_command_line

Item = TypeVar("Item")
Made = TypeVar("Made")


def on_two_cores(work: Callable[[Item], Made], items: Sequence[Item]) -> list[Made]:
    """``work`` of each item. A fork, where there can be one, does every other item."""
    if len(items) < 2 or not _may_fork():
        return list(map(work, items))
    reading, writing = os.pipe()
    child = _fork()
    if child == 0:
        os.close(reading)
        _send(work, items[1::2], writing)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            made = {i: work(items[i]) for i in range(0, len(items), 2)}
            sent = pipe.read()
    except BaseException:
        if child is not None:
            os.kill(child, signal.SIGKILL)
        raise
    finally:
        if child is not None:
            with suppress(ChildProcessError):
                os.waitpid(child, 0)
    try:
        others = pickle.loads(sent)
    except (EOFError, pickle.UnpicklingError):
        others = map(work, items[1::2])  # again, where an error can be told
    made |= zip(range(1, len(items), 2), others, strict=True)
    return [made[i] for i in range(len(items))]


def _may_fork() -> bool:
    if sys.platform != "linux":
        return False
    return is_on_command_line() and len(os.sched_getaffinity(0)) > 1


def _fork() -> int | None:
    """As ``os.fork``, or None if the system has no room for it."""
    with warnings.catch_warnings():
        # The other threads show progress, or are idle. The fork uses nothing of theirs.
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        try:
            return os.fork()
        except OSError:
            return None


def _send(work: Callable[[Item], Made], items: Sequence[Item], pipe: int) -> NoReturn:
    """Whatever happens, the fork ends here, and runs none of the caller's code."""
    try:
        with open(pipe, "wb") as stream:
            pickle.dump(list(map(work, items)), stream)
    finally:
        os._exit(0)
