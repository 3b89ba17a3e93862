"""The global random generators, which other people's estimators draw from without saying so."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache
from typing import cast

import numpy as np
from threadpoolctl import ThreadpoolController

_generators = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed `random`, NumPy and, if it is loaded, PyTorch. The caller's own draws go on as before."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
            stack.enter_context(torch.random.fork_rng(gpus))
            torch.manual_seed(seed)
        yield


@contextmanager
def seeded_alone(seed: int) -> Iterator[None]:
    """Wait for any other thread that does the same, since they share the generators."""
    with _generators, seeded(seed):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """The number of threads changes a sum's last digits, and training makes those grow."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield


def blas_threads(count: int) -> AbstractContextManager[object]:
    """It holds for the whole process, and threadpoolctl ignores every thread but the first to set it."""
    return cast(
        AbstractContextManager[object], _thread_pools(len(sys.modules)).limit(limits=count, user_api="blas")
    )


@lru_cache(1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Looking for them takes longer than a small fit, and only an import can add one."""
    return ThreadpoolController()
