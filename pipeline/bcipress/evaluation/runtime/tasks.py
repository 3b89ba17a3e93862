"""One task, and a pool that is kept supplied with them."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from bcipress.evaluation.runtime.mentions import no_changed_file_read
from bcipress.evaluation.runtime.pinning import pinned

K = TypeVar("K")
T = TypeVar("T")
Task = tuple[K, Callable[[], T]]
"""A name, and the work."""

_whole_process = threading.RLock()


def do(name: K, work: Callable[[], T]) -> tuple[K, T]:
    with pinned(), no_changed_file_read():
        return name, work()


def do_alone(name: K, work: Callable[[], T]) -> tuple[K, T]:
    """Threads share the global random generators and the warning filters."""
    with _whole_process:
        return do(name, work)


def fed(
    pool: Any,
    tasks: Iterator[Task[K, T]],
    room: Callable[[], int],
    doer: Callable[[K, Callable[[], T]], tuple[K, T]] = do,
) -> Iterator[tuple[K, T]]:
    """Keep `room()` tasks under way. It is asked afresh, because a cluster's workers come and go."""
    running: set[Future[tuple[K, T]]] = set()
    while True:
        for name, work in islice(tasks, max(0, room() - len(running))):
            running.add(pool.submit(partial(doer, name, work)))
        if not running:
            return
        done, running = wait(running, return_when=FIRST_COMPLETED)
        # What finished is handed on, and so kept, before any failure is raised.
        yield from (future.result() for future in sorted(done, key=_failed))


def _failed(future: Future[Any]) -> bool:
    return future.cancelled() or future.exception() is not None
