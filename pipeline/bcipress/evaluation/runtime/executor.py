"""Where pure tasks run: in this process, in several, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from bcipress.errors import InputError, require_extra
from bcipress.evaluation.runtime.cache import Cache

K = TypeVar("K")
T = TypeVar("T")
Task = tuple[K, Callable[[], T]]
"""A name, and the work."""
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

    def run(
        self, tasks: Iterable[Task[K, T]], count: int, doing: str, *, threads: bool = False
    ) -> Iterable[tuple[K, T]]:
        """Yield each task's name and result as it finishes. Tasks are drawn only a few ahead.

        `threads` says that several may run at once in this process.
        """
        if not count:
            return ()
        finished: Iterable[tuple[K, T]]
        if self.scheduler:
            finished = _on_cluster(tasks, self.scheduler)
        elif self.jobs and self.jobs != 1:
            finished = _in_processes(tasks, self.jobs)
        elif self.jobs is None and threads:
            finished = _in_threads(tasks, count)
        else:
            finished = (_do(*task) for task in tasks)
        return self.progress(finished, count, doing) if self.progress else finished


def _do(name: K, task: Callable[[], T]) -> tuple[K, T]:
    return name, task()


def _in_processes(tasks: Iterable[Task[K, T]], jobs: int) -> Iterator[tuple[K, T]]:
    # Loky gives each worker its share of the BLAS threads. Memory maps would make arrays read-only.
    parallel = Parallel(jobs, backend="loky", return_as="generator_unordered", batch_size=1, max_nbytes=None)
    yield from parallel(delayed(_do)(*task) for task in tasks)


def _in_threads(tasks: Iterable[Task[K, T]], count: int) -> Iterator[tuple[K, T]]:
    threads = min(cpu_count(), MOST_THREADS, count)
    with threadpool_limits(cpu_count() // threads, "blas"), ThreadPoolExecutor(threads) as pool:
        yield from _fed(pool, iter(tasks), lambda: threads + 1)


def _on_cluster(tasks: Iterable[Task[K, T]], address: str) -> Iterator[tuple[K, T]]:
    require_extra("distributed", "cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error}).") from None
    with client, warnings.catch_warnings():
        # Each task carries its own arrays: scattered ones would be lost with the worker that held them.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield from _fed(
            client.get_executor(pure=False), iter(tasks), lambda: 2 * sum(client.nthreads().values()) + 1
        )


def _fed(pool: Any, tasks: Iterator[Task[K, T]], room: Callable[[], int]) -> Iterator[tuple[K, T]]:
    """Keep `room()` tasks under way. It is asked afresh, because a cluster's workers come and go."""
    running: set[Future[tuple[K, T]]] = set()
    while True:
        for name, work in islice(tasks, max(0, room() - len(running))):
            running.add(pool.submit(partial(_do, name, work)))
        if not running:
            return
        done, running = wait(running, return_when=FIRST_COMPLETED)
        yield from (future.result() for future in done)
