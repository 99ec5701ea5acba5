"""Running tasks on several cores. Each worker writes whole segments; only the parent commits them.

Workers are plain child processes that take pickled tasks on stdin. `multiprocessing` would run the main
script of a program that imports deja again in each of them, and leave them behind when the parent is killed.
"""

import contextlib
import gc
import os
import pickle
import queue
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from deja_host.discover.plugins import describe, installed_plugins
from deja_host.errors import DejaError
from deja_host.store.database import Database
from deja_host.store.manifest import Segment
from deja_host.store.snapshot import Store
from deja_host.store.without_pandas import hide_pandas

from .plan import Task

#: Progress in weight, a finished segment, or why a task failed.
Report = int | Segment | str

_REPORTED_WEIGHT = 1 << 20
# Arrow's own allocator holds on to about twice the memory that is in use. glibc's does not, and is told to
# keep one chunk's worth rather than fault it in again for the next.
_ALLOCATION = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_TRIM_THRESHOLD_": str(96 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


def perform_apart(task: Task, folder: Path, advance: Callable[[int], None]) -> Segment:
    """Perform a task on a DuckDB instance of its own, whose memory is capped and then given back."""
    from .tasks import perform

    spill = folder / f"{task.segment.name}.draft.spill"
    try:
        with contextlib.closing(Database(spill=spill, memory="150MB")) as database:
            database.run("indexing/keep_memory")
            store = Store(folder, installed_plugins().redactor, database)
            store.sync()
            return perform(task, store, folder, advance)
    finally:
        shutil.rmtree(spill, ignore_errors=True)


def perform_in_parallel(
    tasks: Sequence[Task], folder: Path, workers: int, advance: Callable[[int], None]
) -> Iterator[tuple[Task, Segment]]:
    waiting = list(reversed(tasks))
    reports: queue.SimpleQueue[tuple[Task, Report]] = queue.SimpleQueue()
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    # Arrow imports numpy where that is installed, whose idle threads would spin.
    variables = {**os.environ, **_ALLOCATION, "OPENBLAS_NUM_THREADS": "1"}
    with contextlib.ExitStack() as stack:
        for _ in range(workers):
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
            stack.callback(worker.wait)
            stack.callback(worker.kill)
            threading.Thread(target=_drive, args=(worker, waiting, reports), daemon=True).start()
        for _ in tasks:
            while isinstance((item := reports.get())[1], int):
                advance(item[1])
            if not isinstance(item[1], Segment):
                raise DejaError(f"indexing failed ({item[1]}); `deja index` goes on from where it stopped")
            yield item[0], item[1]


def _drive(
    worker: subprocess.Popen[bytes], waiting: list[Task], reports: queue.SimpleQueue[tuple[Task, Report]]
) -> None:
    assert worker.stdin
    assert worker.stdout
    with contextlib.suppress(IndexError, OSError), worker.stdin, worker.stdout:
        while True:
            task, report = waiting.pop(), 0
            try:
                pickle.dump(task, worker.stdin)
                worker.stdin.flush()
                while isinstance(report, int):
                    reports.put((task, report := pickle.load(worker.stdout)))
            except Exception as error:
                reports.put((task, "a worker was killed" if isinstance(error, EOFError) else describe(error)))
                return


def _work(folder: Path) -> None:
    """Once the parent has gone, the next report fails and ends the worker."""
    pipe = os.dup(1)
    os.dup2(2, 1)  # What a plugin prints must not get among the reports.
    unreported = 0

    def report(item: Report) -> None:
        os.write(pipe, pickle.dumps(item))

    def advance(weight: int) -> None:
        nonlocal unreported
        if (unreported := unreported + weight) >= _REPORTED_WEIGHT:
            report(unreported)
            unreported = 0

    hide_pandas()
    # Parsing makes millions of small objects and no cycles.
    gc.set_threshold(100_000)
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while task := pickle.load(sys.stdin.buffer):
            try:
                segment = perform_apart(task, folder, advance)
                report(unreported)
                unreported = 0
                report(segment)
            except Exception as error:
                report(describe(error)[:300])


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
