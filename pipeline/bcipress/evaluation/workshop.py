"""Where pure tasks run: in this process, in several, or on a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from bcipress.errors import InputError, require_extra
from bcipress.evaluation.cache import Cache

K = TypeVar("K")
T = TypeVar("T")
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given their number and what is being done."""

# Each thread holds a whole recording, and more of them would mostly wait for Python's lock.
MOST_THREADS = 4


@dataclass(frozen=True)
class Workshop:
    cache: Cache
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def run(
        self, tasks: Iterable[tuple[K, Callable[[], T]]], count: int, doing: str, *, threads: bool = False
    ) -> Iterable[tuple[K, T]]:
        """Yield each task's name and result as it finishes. Tasks are drawn only a few ahead.

        `threads` suits tasks that do not already keep every core busy through BLAS.
        """
        if not count:
            return ()
        finished: Iterable[tuple[K, T]]
        if self.scheduler:
            finished = _on_cluster(iter(tasks), self.scheduler)
        elif self.jobs not in (None, 1):
            finished = _with_joblib(tasks, self.jobs, "loky")
        elif self.jobs is None and threads:
            finished = _with_joblib(tasks, min(os.cpu_count() or 1, MOST_THREADS), "threading")
        else:
            finished = (_do(*task) for task in tasks)
        return self.progress(finished, count, doing) if self.progress else finished


def _do(name: K, task: Callable[[], T]) -> tuple[K, T]:
    return name, task()


def _with_joblib(
    tasks: Iterable[tuple[K, Callable[[], T]]], jobs: int | None, backend: str
) -> Iterator[tuple[K, T]]:
    from joblib import Parallel, delayed

    # Loky gives each worker its share of the BLAS threads. Memory maps would make arrays read-only.
    parallel = Parallel(jobs, backend=backend, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    yield from parallel(delayed(_do)(*task) for task in tasks)


def _on_cluster(tasks: Iterator[tuple[K, Callable[[], T]]], address: str) -> Iterator[tuple[K, T]]:
    require_extra("distributed", "cluster", "--scheduler")
    from distributed import Client, as_completed

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error}).") from None
    with client, warnings.catch_warnings():
        # Each task carries its own arrays: scattered ones would be lost with the worker that held them.
        warnings.filterwarnings("ignore", "Sending large graph")
        running = as_completed(loop=client.loop)
        while True:
            room = 2 * max(1, sum(client.nthreads().values())) - running.count()
            running.update([client.submit(_do, *task, pure=False) for task in islice(tasks, max(0, room))])
            if running.is_empty():
                return
            yield next(running).result()
