"""The time and memory that a function or a whole process takes."""

import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

MIRDX = Path(sys.executable).with_name("mirdx")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak; Linux never reports less than the caller holds


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    """The median of several runs, with the garbage collector on, as it is for users."""
    return median(timeit.repeat(work, setup="gc.enable()", repeat=runs, number=1))


def cost(command: Sequence[object], **environment: str) -> Cost:
    """Run a command, imports and all. If it fails, raise its output."""
    with tempfile.TemporaryFile("w+") as output:
        start = timeit.default_timer()
        child = subprocess.Popen(
            [str(word) for word in command],
            stdout=output,
            stderr=output,
            env=os.environ | environment,
        )
        _, status, usage = os.wait4(child.pid, 0)  # Popen.wait does not give the memory
        took = timeit.default_timer() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            raise RuntimeError(output.read())
    return Cost(took, usage.ru_maxrss / 1024)


def command_seconds(command: Sequence[object], runs: int = 5) -> float:
    """The median of several runs of a command."""
    return median(cost(command).seconds for _ in range(runs))
