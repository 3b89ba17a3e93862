"""Tasks run in this process from the start. If they last and leave cores idle, workers join in."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Generic

from joblib import cpu_count

from bcipress.evaluation.runtime.memory import own_bytes, tasks_in_memory
from bcipress.evaluation.runtime.processes import Processes
from bcipress.evaluation.runtime.tasks import K, T, Task

START_SECONDS, TORCH_START_SECONDS = 1.5, 6.0
"""About how long a worker takes to import the libraries, and to import PyTorch too."""
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Pace:
    """How the work has gone in this process."""

    seconds: float
    cores: float
    """How many it has kept busy, on average."""
    finished: int
    left: int
    """Tasks that have not begun."""


def workers_that_pay(pace: Pace, running: int) -> int:
    """`running` workers have no start to repay."""
    start = TORCH_START_SECONDS if _torch() else START_SECONDS
    # A network's first seconds show neither how many cores it will fill nor whether it will use a GPU.
    if pace.seconds < (start if _torch() and not pace.finished else START_SECONDS / 4) or _uses_gpu():
        return 0
    idle = min(1, cpu_count() - pace.cores)
    if not running and idle * pace.left * pace.seconds / (pace.finished + 1) < 2 * start:
        return 0
    return min(cpu_count() // max(1, round(pace.cores)) - 1, pace.left)


class SpareCores(Generic[K, T]):
    """One list of tasks, which this process and a thread that feeds the workers both draw from."""

    def __init__(self, tasks: Iterator[Task[K, T]], count: int, size: int, processes: Processes) -> None:
        self._tasks, self._left, self._size, self._processes = tasks, count, size, processes
        self._finished, self._is_feeding = 0, True
        self._drawing, self._over = threading.Lock(), threading.Event()
        self._undrawn: Exception | None = None
        self._sent: dict[int, Task[K, T]] = {}
        self._arrived: SimpleQueue[tuple[K, T] | None] = SimpleQueue()

    def run(
        self, here: Callable[[Iterator[Task[K, T]]], Iterator[tuple[K, T]]], on_threads: bool
    ) -> Iterator[tuple[K, T]]:
        (feeder := threading.Thread(target=self._feed, args=[on_threads], daemon=True)).start()
        try:
            for finished in here(iter(self._draw, None)):
                self._finished += 1
                yield finished
                yield from self._arrivals(block=False)
            yield from self._arrivals(block=True)
        except Exception:
            yield from self._arrivals(block=False)
            raise
        finally:
            self._over.set()
            if self._sent:
                self._processes.stop()
            feeder.join()
        # Nobody asked for workers, so whatever failed in one is done here. A real mistake then recurs.
        yield from here(iter(self._sent.values())) if self._sent else ()
        if self._undrawn:
            raise self._undrawn

    def _arrivals(self, block: bool) -> Iterator[tuple[K, T]]:
        while self._is_feeding and (block or not self._arrived.empty()):
            if arrived := self._arrived.get():
                yield arrived
            else:
                self._is_feeding = False

    def _draw(self) -> Task[K, T] | None:
        with self._drawing:
            try:
                task = None if self._over.is_set() else next(self._tasks, None)
            except Exception as error:
                task, self._undrawn = None, error
            self._left -= 1
            if not task:
                self._over.set()
            return task

    def _feed(self, on_threads: bool) -> None:
        # The first task also imports, on one core, which would make short work on threads look long and idle.
        until = time.perf_counter() + START_SECONDS * on_threads
        while not self._finished and time.perf_counter() < until and not self._over.wait(POLL_SECONDS):
            pass
        with suppress(Exception):
            if workers := self._started():
                # One task waits in the queue, except at the end, when this process might be free first.
                def room() -> int:
                    return workers + (self._left > 2 * workers + 2)

                for number, value in self._processes.run(self._numbered(), room):
                    self._arrived.put((self._sent.pop(number)[0], value))
        self._arrived.put(None)

    def _numbered(self) -> Iterator[Task[int, T]]:
        for number, task in enumerate(iter(self._draw, None)):
            self._sent[number] = task
            yield number, task[1]

    def _started(self) -> int:
        """Wait until workers would pay, and then until they are ready. Return 0 if the work ends first."""
        wall, cpu, peak, processes = time.perf_counter(), time.process_time(), 0, self._processes
        seconds, before = 0.0, self._finished
        while not self._over.wait(max(POLL_SECONDS, seconds / 10)) and not processes.is_closed:
            seconds, peak = time.perf_counter() - wall, max(peak, own_bytes())
            pace = Pace(seconds, (time.process_time() - cpu) / seconds, self._finished - before, self._left)
            workers = workers_that_pay(pace, processes.count)
            if workers > 0 and (
                workers := processes.count or min(workers, tasks_in_memory(self._size, peak))
            ):
                ready = processes.start(workers, round(pace.cores))
                while wait([ready], POLL_SECONDS).not_done:
                    if self._over.is_set() or processes.is_closed:
                        processes.stop()
                        return 0
                return workers
        return 0


def _torch() -> Any:
    return sys.modules.get("torch")


def _uses_gpu() -> bool:
    """Workers would compete for its memory."""
    return bool((torch := _torch()) and (torch.cuda.is_initialized() or torch.backends.mps.is_available()))
