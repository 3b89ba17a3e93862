"""Finished work, kept under a key of its inputs' content, its settings and the code that made it."""

import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.component import Component
from bcipress.evaluation.runtime.code_key import Analysis, analyse, code_key
from bcipress.files import replacing

LIBRARIES = ("mne", "numpy", "polars", "scikit-learn", "scipy")


def key_of(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(f"{part!r}\0".encode())
    return digest.hexdigest()


def versions_of(libraries: Iterable[str]) -> dict[str, str]:
    return {name: version(name) for name in libraries}


def identity_of(component: Component) -> str:
    return key_of(component.fingerprint(), versions_of(component.libraries()))


class Cache:
    def __init__(self, folder: Path) -> None:
        try:
            self._limit = float(limit := os.environ.get("BCIPRESS_CACHE_GB", "20")) * 1e9
        except ValueError:
            raise InputError(f"BCIPRESS_CACHE_GB is {limit!r}. Give a number of gigabytes.") from None
        self._libraries = key_of(versions_of(LIBRARIES), sys.version_info[:2])
        self.folder = folder
        self._analysed = cache(self._analysis_of)

    def code_of(self, *parts: Any) -> str:
        """Return a key for the code behind some functions, classes or their objects."""
        return code_key({part.__module__ for part in parts}, self._analysed)

    def _analysis_of(self, source: bytes) -> Analysis:
        if (analysis := self.get(key := key_of(source))) is None:
            self.put(key, analysis := analyse(source))
        return cast(Analysis, analysis)

    def get(self, key: str) -> Any:
        """Return None for an entry that is missing or damaged."""
        try:
            content = memoryview((path := self._path(key)).read_bytes())
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        return pickle.loads(content[4:]) if content[:4] == self._checksum(key, content[4:]) else None

    def evict(self) -> None:
        """Delete the entries that were used longest ago, until the rest are within the limit."""
        # Another run may be evicting too, and then finishes the job.
        with suppress(OSError), os.scandir(self.folder) as entries:
            room = self._limit
            for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns):
                if (room := room - entry.stat().st_size) < 0 and not entry.name.startswith("."):
                    Path(entry).unlink()

    def put(self, key: str, value: object) -> None:
        content = pickle.dumps(value, protocol=5)
        with replacing(self._path(key)) as scratch, scratch.open("wb") as file:
            file.writelines([self._checksum(key, content), content])

    def _path(self, key: str) -> Path:
        return self.folder / key_of(self._libraries, key)[:40]

    @staticmethod
    def _checksum(key: str, content: bytes | memoryview) -> bytes:
        # Starting from the key also catches a whole entry that lies under another's name.
        return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)
