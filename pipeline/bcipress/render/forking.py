"""Pure calls on several cores. A forked process inherits the releases and the theme, and starts at once."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from bcipress.workers import end_with

T = TypeVar("T")

TRIAL_SECONDS, WORTH_SECONDS = 0.02, 0.1
"""How long this process works alone, and how much work must then be left for others to join."""
MOST_PROCESSES = 8
CHUNK = 4
_inherited: list[Callable[[], Any]] = []


def ahead(calls: Sequence[Callable[[], T]]) -> Generator[Callable[[], T], None, None]:
    """Yield, in order, each call or one that returns its result at once. Call it before taking the next.

    Whatever fails in another process is yielded as it was, so that its error is raised here.
    """
    began = 0.0
    for done, call in enumerate(calls):
        # The first call is not timed. It also imports and compiles, which the other processes then inherit.
        began = began if done > 1 else time.perf_counter()
        spent = time.perf_counter() - began
        pays = spent > TRIAL_SECONDS and spent * (len(calls) - done) > WORTH_SECONDS * (done - 1)
        if pays and (count := _processes()) > 1:
            yield from _forked(calls[done:], count)
            return
        yield call


def _processes() -> int:
    """Forking is safe only on Linux, and with no other thread, which could be holding a lock."""
    with suppress(OSError, AttributeError):
        if len([*Path("/proc/self/task").iterdir()]) == 1:
            return min(len(os.sched_getaffinity(0)), MOST_PROCESSES)
    return 1


def _forked(calls: Sequence[Callable[[], T]], count: int) -> Iterator[Callable[[], T]]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    _inherited[:], done = calls, 0
    with suppress(BrokenExecutor, OSError, NotImplementedError), ExitStack() as stack:
        stack.callback(_inherited.clear)
        pool = ProcessPoolExecutor(count, get_context("fork"), end_with, (os.getpid(),))
        stack.callback(pool.shutdown, cancel_futures=True)
        for results in pool.map(_tried, range(len(calls)), chunksize=CHUNK):
            yield results.pop if results else calls[done]
            done += 1
    yield from calls[done:]


def _tried(number: int) -> list[Any]:
    with suppress(Exception):
        return [_inherited[number]()]
    return []
