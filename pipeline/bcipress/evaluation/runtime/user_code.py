"""Objects that a study names by import path: a class from a library, or the user's own code."""

import importlib
import pkgutil
import secrets
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from bcipress.errors import InputError
from bcipress.files import sha256_of

_imported_from: dict[str, str] = {}


@dataclass(frozen=True)
class UserCode:
    name: str
    """`package.module.Name` or `module:name`."""
    folder: Path
    """The study's folder, where modules are looked for first."""

    @property
    def package(self) -> str:
        return self.name.replace(":", ".").split(".")[0]

    @property
    def is_local(self) -> bool:
        return (self.folder / f"{self.package}.py").is_file() or (
            self.folder / self.package / "__init__.py"
        ).is_file()

    def load(self) -> Any:
        if self.is_local:
            self._forget_if_edited()
        sys.path.insert(0, str(self.folder))
        # Bytecode is dated to the second, which would hide an edit made within one.
        wrote_bytecode, sys.dont_write_bytecode = (
            sys.dont_write_bytecode,
            sys.dont_write_bytecode or self.is_local,
        )
        try:
            return pkgutil.resolve_name(self.name)
        except Exception as error:
            raise InputError(
                f"{self.name!r} could not be imported: {error}. Install its package, or put its .py file in "
                f"{self.folder}."
            ) from error
        finally:
            sys.dont_write_bytecode = wrote_bytecode
            sys.path.remove(str(self.folder))

    def fingerprint(self) -> str:
        """Cover the source, so that an edited model is never answered from a cache."""
        if self.is_local:
            return f"{self.name} {self._local_sources()}"
        self.load()
        file = getattr(sys.modules[self.package], "__file__", None)
        if file is None or self.package == "__main__":
            return secrets.token_hex()
        home = Path(file)
        sources = sorted(home.parent.rglob("*.py")) if home.stem == "__init__" else [home]
        return f"{self.name} {[(path.stat().st_size, path.stat().st_mtime_ns) for path in sources]}"

    def libraries(self) -> list[str]:
        return [] if self.is_local else list(_distribution_of(self.package))

    def _local_sources(self) -> str:
        packages = [init.parent for init in self.folder.glob("*/__init__.py")]
        files = [*self.folder.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))]
        return " ".join(sha256_of(file) for file in sorted(files))

    def _forget_if_edited(self) -> None:
        """A notebook's process outlives an edit, and Python would keep the old module."""
        sources = self._local_sources()
        if _imported_from.get(self.package) != sources:
            beside = {self.package, *(path.stem for path in self.folder.glob("*.py"))}
            for name, module in list(sys.modules.items()):
                ours = Path(getattr(module, "__file__", None) or "").is_relative_to(self.folder)
                if name.split(".")[0] == self.package or (name in beside and ours):
                    del sys.modules[name]
            importlib.invalidate_caches()
            _imported_from[self.package] = sources


@cache
def _distribution_of(package: str) -> tuple[str, ...]:
    """Each look-up reads every installed distribution's list of files."""
    return tuple(packages_distributions().get(package, [])[:1])


def _user_code(name: object, info: ValidationInfo) -> UserCode:
    if not isinstance(name, str) or not all(
        part.isidentifier() for part in name.replace(":", ".").split(".")
    ):
        raise ValueError(f"{name!r} is not an import path, such as 'sklearn.svm.SVC' or 'my_models:make'.")
    return UserCode(name, Path((info.context or {}).get("folder", ".")).resolve())


ImportPath = Annotated[UserCode, PlainValidator(_user_code), PlainSerializer(lambda code: code.name)]
