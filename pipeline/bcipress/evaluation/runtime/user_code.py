"""Objects that a study names by import path: a class from a library, or the user's own code."""

import importlib
import pkgutil
import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from bcipress.errors import InputError
from bcipress.evaluation.runtime.cache import key_of
from bcipress.evaluation.runtime.imports import NEVER_OWN, Imports, imports_of, is_installed
from bcipress.evaluation.runtime.mentions import expect, first_seen
from bcipress.evaluation.runtime.named_files import files_mentioned, paths_named, texts_in
from bcipress.evaluation.runtime.packages import distributions_of, files_key
from bcipress.evaluation.runtime.pinning import (
    Seen,
    first_source,
    pinned,
    serve,
    stamp_of,
    was_missed,
    watched,
)
from bcipress.evaluation.runtime.seeding import one_thread, seeded

T = TypeVar("T")
_reached: dict["UserCode", set[str]] = {}
"""What each import was seen to bring in. Python runs it only once, so a later run would not see that."""


@dataclass(frozen=True)
class UserCode:
    name: str
    """`package.module.Name` or `module:name`."""
    folder: Path
    """The study's folder, where modules are looked for first."""
    _mentioned: dict[Path, Seen] = field(default_factory=dict, compare=False, repr=False)
    _contents: dict[Path, str] = field(default_factory=dict, compare=False, repr=False)
    """Both travel with this object, so that a worker knows the files as the key has them."""

    @property
    def package(self) -> str:
        return self.name.replace(":", ".").split(".")[0]

    @cached_property
    def imports(self) -> Imports:
        """The sources travel with this object, so that a worker runs the same code."""
        importlib.invalidate_caches()
        names = _reached.setdefault(self, {self.name.replace(":", ".")})
        with pinned():
            found = imports_of(names, self.folder, first_source)
            while found.modules:
                # Importing can show more than the source does: it may add to the path, or load a pickle.
                serve(self.folder, found.modules)
                before = set(sys.modules)
                self._resolve(found)
                names |= {name for name in set(sys.modules) - before if _own_file(name, self.folder)}
                again = imports_of(names, self.folder, first_source)
                if again.modules.keys() <= found.modules.keys():
                    break
                found = again
        return found

    def load(self) -> Any:
        with pinned():
            expect(self._mentioned)
            return self._resolve(self.imports)

    def _resolve(self, imports: Imports) -> Any:
        with pinned():
            if imports.modules:
                serve(self.folder, imports.modules, self._contents)
            sys.path.insert(0, str(self.folder))
            try:
                return pkgutil.resolve_name(self.name)
            except (Exception, SystemExit) as error:
                advice = f" Install its package, or put its .py file in {self.folder}."
                raise InputError(
                    f"{self.name!r} could not be imported: {type(error).__name__}: {error}."
                    + advice * isinstance(error, ModuleNotFoundError)
                ) from error
            finally:
                sys.path.remove(str(self.folder))

    def fingerprint(self, params: object = None) -> str:
        """Cover the code, and each file that it or its `params` name, so that no edit is missed."""
        self.load()
        if self.package == "__main__" or not (self.imports.modules or _has_file(self.package)):
            return secrets.token_hex()
        modules = self.imports.modules
        named = paths_named(params, [self.folder, Path.cwd()])
        contents = {path: watched(path) if path.is_file() else key_of(_listing(path)) for path in named}
        with pinned():
            for file in (file for file in self.files_mentioned(params, Path.cwd()) if file not in contents):
                self._mentioned[file] = first_seen(file)
                contents[file] = self._mentioned[file].sha256
        self._contents.update(contents)
        self.load()
        return key_of(
            self.name,
            sorted((name, module.source) for name, module in modules.items()),
            list(contents.values()),
            None if modules else files_key(self.package),
        )

    def files_mentioned(self, params: object, *also_from: Path) -> list[Path]:
        beside = (each.file.parent for each in self.imports.modules.values() if each.file)
        return files_mentioned({*self.imports.texts, *texts_in(params)}, {self.folder, *also_from, *beside})

    def libraries(self) -> list[str]:
        return distributions_of(self.imports.packages)


def _listing(folder: Path) -> list[tuple[str, tuple[int, int]]]:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return [(file.name, stamp_of(file)) for file in files]


def _own_file(name: str, within: Path | None = None) -> Path | None:
    """Return a loaded module's source file, unless it was installed or lies elsewhere."""
    origin = getattr(getattr(sys.modules[name], "__spec__", None), "origin", None)
    if not (isinstance(origin, str) and origin.endswith(".py")) or is_installed(file := Path(origin)):
        return None
    return file if file.is_relative_to(within or file) else None


def _has_file(package: str) -> bool:
    return getattr(sys.modules.get(package), "__spec__", None) is not None


def repeatably(fit: Callable[[], T], seed: int) -> T:
    """Call code that is not ours so that it gives the same answer each time, in any process."""
    before = set(sys.modules)
    with pinned(), seeded(seed), one_thread():
        fitted = fit()
    new = set(sys.modules) - before
    for name in (name for name in new - NEVER_OWN if "." not in name and was_missed(name)):
        if file := _own_file(name):
            del sys.modules[name]
            raise InputError(
                f"{file}: this module could not be found before the fit, so an edit to it would be missed. "
                "Import it at the top of your file, or move it to the study's folder."
            )
    # PyTorch could not be seeded before the code imported it.
    return repeatably(fit, seed) if "torch" in new else fitted


def _user_code(name: object, info: ValidationInfo) -> UserCode:
    if not isinstance(name, str) or not all(
        part.isidentifier() for part in name.replace(":", ".").split(".")
    ):
        raise ValueError(f"{name!r} is not an import path, such as 'sklearn.svm.SVC' or 'my_models:make'.")
    return UserCode(name, Path((info.context or {}).get("folder", ".")).resolve())


ImportPath = Annotated[UserCode, PlainValidator(_user_code), PlainSerializer(lambda code: code.name)]
