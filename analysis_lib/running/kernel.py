"""Running one notebook in a kernel that does not outlive its caller.

The kernel is a child of this process, and ends itself once its parent is gone. So even
a run that is killed outright leaves none behind.
"""

import asyncio
import logging
import os
import re
import subprocess
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import NoSuchKernel
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from ..errors import InputError

# Kernels that start together can pick the same free port, and one then never answers.
KERNEL_STARTS = 3
_NOT_STARTED = re.compile(r"Kernel (didn't respond|died before replying)")
SECONDS_TO_NOTICE_A_STOP = 0.2
_SILENT = logging.Logger("kernel", logging.CRITICAL)  # failures are raised instead


@dataclass
class Execution:
    """A notebook on its way. Other threads may read ``cells_done``, and stop it."""

    notebook: nbformat.NotebookNode
    cells_done: int = 0
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def cells(self) -> int:
        return sum(cell.cell_type == "code" for cell in self.notebook.cells)

    def run(self, folder: Path, environment: Mapping[str, str]) -> None:
        """Fill in the notebook's outputs, or raise an InputError with the cause."""
        for start in range(1, KERNEL_STARTS + 1):
            try:
                return asyncio.run(self._run(folder, environment))
            except CellExecutionError as error:
                raise InputError(_cause(error)) from error
            except DeadKernelError as error:
                raise InputError("Its kernel died, perhaps out of memory.") from error
            except NoSuchKernel as error:
                raise InputError(f"{error}.") from error
            except RuntimeError as error:
                if start == KERNEL_STARTS or not _NOT_STARTED.search(str(error)):
                    raise InputError(str(error)) from error

    async def _run(self, folder: Path, environment: Mapping[str, str]) -> None:
        client = NotebookClient(
            self.notebook,
            log=_SILENT,
            record_timing=False,
            on_cell_executed=self._count,
        )
        running = asyncio.create_task(
            client.async_execute(
                cwd=str(folder),
                env=os.environ | dict(environment),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        )
        while not running.done():
            await asyncio.wait([running], timeout=SECONDS_TO_NOTICE_A_STOP)
            if self.stop.is_set() and client.kc and client.code_cells_executed:
                client.shutdown_kernel = "immediate"  # with the workers it has started
                running.cancel()
                break
        await running

    def _count(self, **_cell: object) -> None:
        self.cells_done += 1


def _cause(error: CellExecutionError) -> str:
    message = " ".join(error.evalue.split())
    if error.ename == InputError.__name__:
        return message
    return f"{error.ename}: {message}"


def tidy(notebook: nbformat.NotebookNode) -> None:
    """Drop times, versions and widget ids, so that a rerun gives the same bytes."""
    notebook.metadata = _only(notebook.metadata, "kernelspec", "mirdx")
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        cell.metadata = _only(cell.metadata, "tags", "jupyter")
        if "nbval-ignore-output" in cell.metadata.get("tags", []):
            cell.outputs = []
        elif cell.cell_type == "code":
            cell.outputs = _join_streams(cell.outputs)


def _join_streams(outputs: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Printed text arrives in one piece or in several, as the timing has it."""
    joined: list[nbformat.NotebookNode] = []
    for output in outputs:
        is_stream = output.output_type == "stream"
        if is_stream and joined and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _only(metadata: Mapping[str, object], *keys: str) -> dict[str, object]:
    return {key: metadata[key] for key in keys if metadata.get(key)}
