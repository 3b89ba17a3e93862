"""How much work fits in memory at once."""

from contextlib import suppress
from pathlib import Path

import psutil

COPIES = 6
"""Of a task's arrays that may exist at once, in the task and the model."""


def own_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


def tasks_in_memory(task_bytes: int, process_bytes: int = 0) -> int:
    """Return how many tasks fit in half the free memory, each perhaps with a process of its own."""
    free = psutil.virtual_memory().available
    # A container sees the whole machine's memory, and may use less.
    with suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_bytes()) - own_bytes())
    return int(free / 2 / (1 + process_bytes + COPIES * task_bytes))
