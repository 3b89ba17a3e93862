"""What the last build worked out, kept under `.bcipress/` and keyed by content and code."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast

import jinja2
import markdown_it
import mdit_py_plugins
import pydantic
from jinja2.bccache import Bucket

from bcipress.errors import InputError
from bcipress.files import private_folder, write_atomically

T = TypeVar("T")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def key_of(*inputs: object) -> str:
    """Hash values whose `repr` says all that there is to them."""
    return digest(ascii(inputs).encode())


@cache
def _code_version() -> bytes:
    package = Path(__file__).parents[1]
    code = [*package.glob("*.py"), *package.glob("release/**/*.*"), *package.glob("render/**/*.py")]
    libraries = [library.__version__ for library in (jinja2, markdown_it, mdit_py_plugins, pydantic)]
    # Importing the libraries for formulas, citations and code would slow a site that uses none of them.
    libraries += [str(_installed_at(name)) for name in ("math_core", "pybtex", "pygments", "pylatexenc")]
    hashes = [digest(path.read_bytes()) for path in sorted(code) if path.suffix in (".py", ".json")]
    return key_of(sys.version, libraries, hashes).encode()


def _installed_at(library: str) -> int | None:
    found = find_spec(library)
    return Path(found.origin).stat().st_mtime_ns if found and found.origin else None


class Cache(jinja2.BytecodeCache):
    """Named values, each with the key that it was made from. What a build does not ask for is forgotten."""

    def __init__(self, root: Path, name: str = "site") -> None:
        self._root, self._file = root, f"{name}.cache"
        self._before: dict[str, tuple[object, Any]] = {}
        self._now: dict[str, tuple[object, Any]] = {}
        with suppress(OSError):
            seal, _, saved = (root / ".bcipress" / self._file).read_bytes().partition(b"\n")
            if seal == _seal(saved):
                self._before = pickle.loads(saved)
        # A template that no stale page needs this time is still worth keeping.
        self._now = {name: entry for name, entry in self._before.items() if name.startswith("template:")}

    def get(self, name: str, key: object) -> Any:
        saved_key, value = self._before.get(name, (None, None))
        return value if saved_key == key else None

    def put(self, name: str, key: object, value: T) -> T:
        self._now[name] = key, value
        return value

    def recall(self, name: str, key: object, make: Callable[[], T]) -> T:
        return self.put(name, key, cast(T | None, self.get(name, key)) or make())

    def save(self) -> None:
        saved = pickle.dumps(self._now)
        # A site on a read-only disk still builds, only more slowly.
        with suppress(InputError):
            write_atomically(private_folder(self._root) / self._file, _seal(saved) + b"\n" + saved)

    def load_bytecode(self, bucket: Bucket) -> None:
        if compiled := self.get(f"template:{bucket.key}", bucket.checksum):
            bucket.bytecode_from_string(compiled)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.put(f"template:{bucket.key}", bucket.checksum, bucket.bytecode_to_string())


def _seal(saved: bytes) -> bytes:
    """Tie the file to this code, and notice any damage to it."""
    return digest(_code_version() + saved).encode()
