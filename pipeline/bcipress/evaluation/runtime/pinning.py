"""Users' modules and files as they were when a run began, whatever is saved while it lasts."""

import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple, Self, TypeVar

from bcipress.errors import InputError
from bcipress.evaluation.runtime.imports import OwnFinder, OwnModule
from bcipress.evaluation.runtime.seeding import seeded
from bcipress.files import read_bytes, sha256_of

K = TypeVar("K")
V = TypeVar("V")


class _Loader(SourceFileLoader):
    def __init__(self, name: str, module: OwnModule) -> None:
        super().__init__(name, str(module.file))
        self.module = module

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.module.source, self.path)

    def exec_module(self, module: ModuleType) -> None:
        # Numbers that a module draws as it is imported must be the same in every process.
        with seeded(0):
            super().exec_module(module)


class _Finder(OwnFinder):
    def __init__(self) -> None:
        self.folder: Path | None = None
        self.modules: dict[str, OwnModule] = {}
        self.contents: dict[Path, str] = {}
        """Of the files that those modules may have read, and may still hold."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (module := self.modules.get(name)):
            return None
        loader = _Loader(name, module) if module.file else None
        spec = ModuleSpec(name, loader, origin=loader.path if loader else None, loader_state=module)
        spec.has_location = bool(module.file)
        spec.submodule_search_locations = list(map(str, module.folders)) or None
        return spec


class Seen(NamedTuple):
    stamp: tuple[int, int]
    sha256: str

    @classmethod
    def of(cls, file: Path) -> Self:
        return cls(stamp_of(file), sha256_of(file))


_finder, _lock = _Finder(), threading.RLock()
_users: list[None] = []
_memories: list[dict[Any, Any]] = []


def for_this_run(memory: dict[K, V]) -> dict[K, V]:
    """Have a dictionary emptied at the end of each run."""
    _memories.append(memory)
    return memory


_sources: dict[Path, bytes] = for_this_run({})
_watched: dict[Path, Seen] = for_this_run({})


@contextmanager
def pinned() -> Iterator[None]:
    """Read each of a user's modules once for as long as this lasts, and import it from that copy."""
    with _lock:
        if not _users:
            sys.meta_path.insert(0, _finder)
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                sys.meta_path.remove(_finder)
                for memory in _memories:
                    memory.clear()


def first_source(file: Path) -> bytes:
    if file not in _sources:
        _sources[file] = read_bytes(file)
    return _sources[file]


def serve(folder: Path, modules: dict[str, OwnModule], contents: Mapping[Path, str] = {}) -> None:
    """Make imports give these modules. A notebook or a worker may hold others of the same names."""

    def is_other(name: str, module: OwnModule) -> bool:
        state = getattr(getattr(sys.modules.get(name), "__spec__", None), "loader_state", None)
        return _finder.modules.get(name, module) != module or (name in sys.modules and state != module)

    with _lock:
        is_stale = any(_finder.contents.get(path, key) != key for path, key in contents.items())
        if is_stale or folder != _finder.folder or any(is_other(*each) for each in modules.items()):
            # Any of them may hold objects from the one that changed.
            tops = {name.partition(".")[0] for name in (*_finder.modules, *modules)}
            for name in [name for name in sys.modules.copy() if name.partition(".")[0] in tops]:
                del sys.modules[name]
            _finder.folder, _finder.modules, _finder.contents = folder, {}, {}
        _finder.modules |= modules
        _finder.contents |= contents


def was_missed(name: str) -> bool:
    """Whether the served code names a module that is not served itself."""
    modules = _finder.modules
    return name not in modules and any(name.encode() in each.source for each in modules.values())


def stamp_of(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def watched(file: Path) -> str:
    """Return a file's hash. It is too large to hold, so the run stops if it changes."""
    with _lock, pinned():
        if (file := file.absolute()) not in _watched:
            _watched[file] = Seen.of(file)
        return _watched[file].sha256


def require_unchanged() -> None:
    for file, first in _watched.copy().items():
        if not file.is_file() or (stamp_of(file) != first.stamp and sha256_of(file) != first.sha256):
            raise changed_during_run(file)


def changed_during_run(file: Path) -> InputError:
    return InputError(
        f"{file}: this file changed during the run, so the folds would not all use the same one. "
        "Run again. If your own code writes this file, delete it first."
    )
