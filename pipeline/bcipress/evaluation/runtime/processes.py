"""Worker processes on this machine."""

import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from bcipress.errors import InputError
from bcipress.evaluation.runtime.rows import MappedRows, Rows
from bcipress.evaluation.runtime.tasks import K, T, Task, fed
from bcipress.workers import end_with

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
SLOW_IMPORTS = (
    "bcipress.evaluation.study.settings",
    "braindecode.models",
    "mne.decoding.csp",
    "pyriemann",
    "scipy.signal",
    "sklearn.pipeline",
    "torch",
)
"""A worker is ready once it has those of these that this process has."""


class Processes:
    """One evaluation's workers. They are never shared, since they hold a folder, a path and modules."""

    def __init__(self, folder: Path) -> None:
        """Arrays that the workers share are kept in `folder` for as long as they are needed."""
        self._reducers = {Rows: MappedRows(folder)}
        self._pool: Any = None
        self.count, self.is_closed = 0, False

    def start(self, count: int, threads_each: int) -> Future[int]:
        """Return a future that is done when the first of them is ready."""
        from joblib.externals.loky import ProcessPoolExecutor

        if count != self.count:
            self.stop()
            self._pool = ProcessPoolExecutor(
                count,
                job_reducers=self._reducers,
                initializer=_prepare,
                initargs=(os.getpid(), [name for name in SLOW_IMPORTS if name in sys.modules]),
                env=dict.fromkeys(THREAD_LIMITS, str(max(1, threads_each))),
            )
            self.count = count
        ready: Future[int] = self._pool.submit(int)
        return ready

    def run(self, tasks: Iterator[Task[K, T]], room: Callable[[], int]) -> Iterator[tuple[K, T]]:
        from joblib.externals.loky import BrokenProcessPool

        try:
            yield from fed(self._pool, tasks, room)
        except BrokenProcessPool:
            self.stop()
            raise InputError(
                "a worker process stopped, perhaps for lack of memory. Finished work is kept, so run again, "
                "with fewer --jobs."
            ) from None
        except BaseException:
            self.stop()
            raise

    def close(self) -> None:
        self.is_closed = True
        self.stop()

    def stop(self) -> None:
        pool, self._pool, self.count = self._pool, None, 0
        if pool:
            pool.shutdown(kill_workers=True)
            # loky does not wait for this thread to free its locks, and warns of a leak if we exit meanwhile.
            for thread in (each for each in threading.enumerate() if each.name == "QueueFeederThread"):
                thread.join(0.2)


def _prepare(parent: int, modules: list[str]) -> None:
    end_with(parent)
    for name in modules:
        # A task that needs a broken module says so itself.
        with suppress(Exception):
            importlib.import_module(name)
