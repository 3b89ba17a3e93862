"""The device, and what makes PyTorch give the same answer however many jobs run."""

import importlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.runtime import seeding

Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

PIECE = 8
"""Trials that one CPU thread takes at a time."""
GPU_PIECE = 32


def choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name, found in present.items() if found))
    if not present[wanted]:
        raise InputError(
            f"PyTorch finds no {wanted} device here. Leave out the key device to use what there is."
        )
    return torch.device(wanted)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return "Apple GPU (MPS)" if device.type == "mps" else "CPU"


@contextmanager
def _one_thread() -> Iterator[int]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield before
    finally:
        torch.set_num_threads(before)


@contextmanager
def cores(device: torch.device) -> Iterator[Spread]:
    """Yield a `map` that gives each of PyTorch's threads whole pieces of work.

    Left alone, PyTorch splits each sum between its threads. Their number then changes the last digits, and
    training makes those grow.
    """
    with _one_thread() as threads, ThreadPoolExecutor(threads, initializer=_stay_on_one_thread) as pool:

        def spread(work: Callable[[Any], Any], pieces: Sequence[Any]) -> Iterable[Any]:
            shared = device.type == "cpu" and min(threads, len(pieces)) > 1
            return pool.map(work, pieces) if shared else map(work, pieces)

        yield spread


def _stay_on_one_thread() -> None:
    # A thread's first question resets its count to the process's latest, so ask before setting it.
    torch.get_num_threads()
    torch.set_num_threads(1)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Take sole use of the global generators, which initial weights and dropout draw from."""
    with seeding.seeded_alone(seed), _one_thread():
        yield


def piece_size(device: torch.device) -> int:
    return PIECE if device.type == "cpu" else GPU_PIECE


def in_pieces(rows: NDArray[Any], size: int) -> list[NDArray[Any]]:
    return np.split(rows, range(size, len(rows), size))


def as_tensor(values: Floats, device: torch.device) -> torch.Tensor:
    """Copy, because cached arrays are read-only."""
    return torch.from_numpy(np.array(values, dtype=np.float32, order="C")).to(device)


@cache
def braindecode_models() -> ModuleType:
    # BIOT was pretrained with no window function, so PyTorch's advice to add one would mislead.
    warnings.filterwarnings("ignore", "A window was not provided", UserWarning)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Montage name", FutureWarning)
        try:
            return importlib.import_module("braindecode.models")
        except (ImportError, OSError) as error:
            raise InputError(
                f"braindecode is installed but cannot be imported: {error}. It needs torch and torchaudio "
                "from the same package index: reinstall the two together."
            ) from error
