"""No process that mirdx starts outlives it."""

import os
import threading
import time
from contextlib import suppress

import psutil

LOOK_SECONDS = 0.2


def end_with(pid: int) -> None:
    """End this process as soon as another has ended, however it was killed."""
    threading.Thread(target=_watch, args=(pid,), daemon=True).start()


def _watch(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        other = psutil.Process(pid)
        while other.is_running() and other.status() != psutil.STATUS_ZOMBIE:
            time.sleep(LOOK_SECONDS)
    os._exit(1)
