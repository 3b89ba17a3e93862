"""Finished work, kept under a key of its inputs' content, its settings and the code that made it."""

import hashlib
import pickle
import zlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from bcipress.evaluation.vocabulary import Component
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
        sources = sorted(Path(__file__).parent.rglob("*.py"))
        self._code = key_of(versions_of(LIBRARIES), *(path.read_bytes() for path in sources))
        self._folder = folder

    def get(self, key: str) -> Any:
        """Return None for an entry that is missing or damaged."""
        try:
            content = memoryview(self._path(key).read_bytes())
        except OSError:
            return None
        return pickle.loads(content[4:]) if content[:4] == self._checksum(key, content[4:]) else None

    def put(self, key: str, value: object) -> None:
        content = pickle.dumps(value, protocol=5)
        with replacing(self._path(key)) as scratch, scratch.open("wb") as file:
            file.writelines([self._checksum(key, content), content])

    def _path(self, key: str) -> Path:
        return self._folder / key_of(self._code, key)[:40]

    @staticmethod
    def _checksum(key: str, content: bytes | memoryview) -> bytes:
        # Starting from the key also catches a whole entry that lies under another's name.
        return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)
