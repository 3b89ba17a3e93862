"""Where pure tasks run: in this process, in several, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any

from joblib import cpu_count

from bcipress.evaluation.runtime.cache import Cache
from bcipress.evaluation.runtime.cluster import on_cluster
from bcipress.evaluation.runtime.pinning import require_unchanged
from bcipress.evaluation.runtime.processes import Processes
from bcipress.evaluation.runtime.seeding import blas_threads
from bcipress.evaluation.runtime.spare_cores import SpareCores
from bcipress.evaluation.runtime.tasks import K, T, Task, do, fed

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given their number and what is being done."""

# Each thread holds a whole recording or fold, and more of them would mostly wait for Python's lock.
MOST_THREADS = 4


class Threads(Enum):
    """Whether several tasks may run at once in one process."""

    NONE = auto()
    ANY = auto()
    ONE_BLAS_THREAD = auto()
    """Only while BLAS is held to one thread, which a task cannot do for itself beside others."""
    ALONE = auto()
    """A task fills the cores through BLAS, so a worker beside it would only double the memory."""


@dataclass(frozen=True)
class Executor:
    cache: Cache
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def run(
        self,
        tasks: Iterable[Task[K, T]],
        count: int,
        doing: str,
        *,
        threads: Threads = Threads.NONE,
        size: int = 0,
    ) -> Iterable[tuple[K, T]]:
        """Yield each task's name and result as it finishes. Tasks are drawn only a few ahead.

        `size` is the bytes that one may be given.
        """
        if not count:
            return ()
        finished = _checked(self._placed(iter(tasks), count, threads, size))
        return self.progress(finished, count, doing) if self.progress else finished

    def close(self) -> None:
        self._processes.close()

    @cached_property
    def _processes(self) -> Processes:
        return Processes(self.cache.folder)

    def _placed(
        self, tasks: Iterator[Task[K, T]], count: int, threads: Threads, size: int
    ) -> Iterator[tuple[K, T]]:
        if self.scheduler:
            return on_cluster(tasks, self.scheduler, threads is Threads.ANY)
        if self.jobs is None and threads is Threads.ALONE:
            self._processes.stop()
            return _in_turn(tasks)
        if self.jobs is None:
            on_threads = threads is not Threads.NONE
            here = partial(_in_threads, count=count, how=threads) if on_threads else _in_turn
            return SpareCores(tasks, count, size, self._processes).run(here, on_threads)
        if (workers := self.jobs if self.jobs > 0 else cpu_count() + 1 + self.jobs) > 1:
            self._processes.start(workers, cpu_count() // workers)
            return self._processes.run(tasks, lambda: workers + 1)
        return _in_turn(tasks)


def _checked(finished: Iterator[tuple[K, T]]) -> Iterator[tuple[K, T]]:
    """Hand on no result that may come from a file other than the one in its key."""
    for each in finished:
        require_unchanged()
        yield each


def _in_turn(tasks: Iterator[Task[K, T]]) -> Iterator[tuple[K, T]]:
    return (do(*task) for task in tasks)


def _in_threads(tasks: Iterator[Task[K, T]], count: int, how: Threads) -> Iterator[tuple[K, T]]:
    threads = min(cpu_count(), MOST_THREADS, count)
    each = cpu_count() // threads if how is Threads.ANY else 1
    with blas_threads(each), ThreadPoolExecutor(threads) as pool:
        yield from fed(pool, tasks, lambda: threads + 1)
