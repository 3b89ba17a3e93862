"""Rows of an array that many tasks share, and how they reach a worker."""

import secrets
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bcipress.evaluation.core.arrays import Floats, Ints

WORTH_A_FILE = 1_000_000


@dataclass(frozen=True)
class Rows:
    """They are copied only when their task begins."""

    values: Floats
    chosen: Ints | None = None
    """By default all, which are then not copied."""

    def taken(self) -> Floats:
        return np.asarray(self.values if self.chosen is None else self.values[self.chosen])

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.taken(),)


class MappedRows:
    """Pickles `Rows` for workers on this machine: each array is saved once, and they all map that file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[int, Path] = {}

    def __call__(self, rows: Rows) -> tuple[Any, ...]:
        if rows.values.nbytes < WORTH_A_FILE:
            return rows.__reduce__()
        if (name := id(rows.values)) not in self._files:
            file = self._folder / f"{secrets.token_hex(10)}.npy"
            weakref.finalize(rows.values, self._forget, name, file)
            try:
                np.save(file, rows.values)
            except OSError:
                return rows.__reduce__()
            self._files[name] = file
        return _mapped, (self._files[name], rows.chosen)

    def _forget(self, name: int, file: Path) -> None:
        self._files.pop(name, None)
        with suppress(OSError):
            file.unlink()


def _mapped(file: Path, chosen: Ints | None) -> Rows:
    return Rows(np.load(file, mmap_mode="r"), chosen)
