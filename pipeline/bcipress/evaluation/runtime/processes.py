"""Worker processes on this machine, and when it pays to start them."""

import pickle
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from joblib import cpu_count

from bcipress.errors import InputError
from bcipress.evaluation.runtime.tasks import K, T, Task, do, fed

START_SECONDS, TORCH_START_SECONDS = 1.5, 6.0
"""About how long a worker takes to import the libraries, and PyTorch besides."""
SENT_BYTES_A_SECOND = 200e6
COPIES = 6
"""Of a task's arrays that may exist at once, in the queue, the worker and the model."""
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Cost:
    """Of one task that ran in this process."""

    seconds: float
    cores: float
    """How many it kept usefully busy."""


class Processes:
    """One evaluation's workers. They are never shared, since they hold a folder, a path and modules."""

    def __init__(self) -> None:
        self._pool: Any = None
        self._workers = 0

    def run(self, tasks: Iterator[Task[K, T]], workers: int) -> Iterator[tuple[K, T]]:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        if workers != self._workers:
            self._stop()
            limits = dict.fromkeys(THREAD_LIMITS, str(max(1, cpu_count() // workers)))
            self._pool, self._workers = ProcessPoolExecutor(workers, env=limits), workers
        try:
            yield from fed(self._pool, tasks, lambda: workers + 1)
        except BrokenProcessPool:
            self._stop()
            raise InputError(
                "a worker process stopped, perhaps for lack of memory. Finished work is kept, so run again, "
                "with fewer --jobs."
            ) from None
        except BaseException:
            self._stop()
            raise

    def run_where_faster(self, tasks: Iterator[Task[K, T]], count: int) -> Iterator[tuple[K, T]]:
        """Work in this process, and time that, until workers would finish the rest sooner."""
        costs: list[Cost] = []
        for done, (name, work) in enumerate(tasks, 1):
            wall, cpu = time.perf_counter(), time.process_time()
            finished = do(name, work)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            yield finished
            # BLAS threads spin while they wait, so only PyTorch's time on the cores shows work.
            costs = [*costs[-1:], Cost(min(wall, cpu), max(1, cpu / wall) if _torch() and wall else 1)]
            if workers := self._workers_that_pay(costs, count - done, work):
                yield from self._run_or_take_back(tasks, workers)
                return

    def _workers_that_pay(self, costs: list[Cost], waiting: int, work: object) -> int:
        # A first task also imports and compiles, so alone it must be longer than those could explain.
        cost = min(costs, key=lambda each: each.seconds)
        start = START_SECONDS + TORCH_START_SECONDS * bool(_torch())
        if (len(costs) == 1 and cost.seconds < start) or _uses_gpu():
            return 0

        def pays(workers: int, size: int) -> bool:
            each = max(cost.seconds * cost.cores / workers, size / SENT_BYTES_A_SECOND)
            return (cost.seconds - each) * waiting > 1.5 * start * (workers != self._workers)

        if (most := min(cpu_count(), waiting)) < 2 or not pays(most, 0):
            return 0
        size = _size_of(work)
        workers = self._workers or min(most, workers_in_memory(size))
        return workers if workers > 1 and pays(workers, size) else 0

    def _run_or_take_back(self, tasks: Iterator[Task[K, T]], workers: int) -> Iterator[tuple[K, T]]:
        """Nobody asked for workers, so whatever fails in one is done here. A real mistake then recurs."""
        sent: dict[int, Task[K, T]] = {}
        undrawn: list[Exception] = []

        def numbered() -> Iterator[Task[int, T]]:
            try:
                for number, task in enumerate(tasks):
                    sent[number] = task
                    yield number, task[1]
            except Exception as error:
                undrawn.append(error)

        with suppress(Exception):
            for number, value in self.run(numbered(), workers):
                yield sent.pop(number)[0], value
        yield from (do(*task) for task in chain(sent.values(), tasks))
        if undrawn:
            raise undrawn[0]

    def _stop(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool, self._workers = None, 0


def workers_in_memory(task_bytes: int) -> int:
    """Return how many processes as large as this one, each with a task, fit in half the free memory."""
    import psutil

    free, own = psutil.virtual_memory().available, psutil.Process().memory_info().rss
    # A container sees the whole machine's memory, and may use less.
    with suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_bytes()) - own)
    return int(free / 2 / (own + COPIES * task_bytes))


def _size_of(work: object) -> int:
    """Count a task's bytes without copying its arrays. One that cannot be sent counts as endless."""
    arrays: list[Any] = []
    try:
        return len(pickle.dumps(work, 5, buffer_callback=arrays.append)) + sum(
            each.raw().nbytes for each in arrays
        )
    except Exception:
        return sys.maxsize


def _torch() -> Any:
    return sys.modules.get("torch")


def _uses_gpu() -> bool:
    """Workers would compete for its memory."""
    return bool((torch := _torch()) and (torch.cuda.is_initialized() or torch.backends.mps.is_available()))
