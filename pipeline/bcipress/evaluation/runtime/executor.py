"""Where pure tasks run: in this process, in several, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from bcipress.evaluation.runtime.cache import Cache
from bcipress.evaluation.runtime.cluster import on_cluster
from bcipress.evaluation.runtime.pinning import require_unchanged
from bcipress.evaluation.runtime.processes import Processes
from bcipress.evaluation.runtime.tasks import K, T, Task, do, fed

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given their number and what is being done."""

# Each thread holds a whole recording or fold, and more of them would mostly wait for Python's lock.
MOST_THREADS = 4


@dataclass(frozen=True)
class Executor:
    cache: Cache
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None
    _processes: Processes = field(default_factory=Processes, repr=False)

    def run(
        self, tasks: Iterable[Task[K, T]], count: int, doing: str, *, threads: bool = False
    ) -> Iterable[tuple[K, T]]:
        """Yield each task's name and result as it finishes. Tasks are drawn only a few ahead.

        `threads` says that several may run at once in one process.
        """
        if not count:
            return ()
        finished = _checked(self._placed(iter(tasks), count, threads))
        return self.progress(finished, count, doing) if self.progress else finished

    def _placed(self, tasks: Iterator[Task[K, T]], count: int, threads: bool) -> Iterator[tuple[K, T]]:
        if self.scheduler:
            return on_cluster(tasks, self.scheduler, threads)
        if self.jobs is None:
            return _in_threads(tasks, count) if threads else self._processes.run_where_faster(tasks, count)
        if (workers := self.jobs if self.jobs > 0 else cpu_count() + 1 + self.jobs) > 1:
            return self._processes.run(tasks, workers)
        return (do(*task) for task in tasks)


def _checked(finished: Iterator[tuple[K, T]]) -> Iterator[tuple[K, T]]:
    """Hand on no result that may come from a file other than the one in its key."""
    for each in finished:
        require_unchanged()
        yield each


def _in_threads(tasks: Iterator[Task[K, T]], count: int) -> Iterator[tuple[K, T]]:
    threads = min(cpu_count(), MOST_THREADS, count)
    with threadpool_limits(cpu_count() // threads, "blas"), ThreadPoolExecutor(threads) as pool:
        yield from fed(pool, tasks, lambda: threads + 1)
