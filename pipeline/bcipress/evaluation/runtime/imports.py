"""What a module imports, read from its source: the user's own modules, and installed packages."""

import ast
import os
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

# bcipress holds objects from these, so even a checkout of one is never imported a second time.
NEVER_OWN = {"__main__", "bcipress", "braindecode", "mne", "numpy", "polars", "scipy", "sklearn", "torch"}
IMPORTS_BY_NAME = re.compile(rb"import_module|__import__|resolve_name|lazy_loader|spec_from_file|runpy")
COULD_BE_A_PATH = re.compile(r"[^\n\0]{1,200}")


@dataclass(frozen=True)
class OwnModule:
    file: Path | None
    """None for a folder with no `__init__.py`."""
    source: bytes
    folders: tuple[Path, ...] = ()
    """Where a package's modules lie."""


@dataclass
class Imports:
    modules: dict[str, OwnModule] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    """The top-level names of all else, but for the standard library."""
    texts: set[str] = field(default_factory=set)
    """Each short text in the sources, with * for what an f-string fills in. Some name files."""


class OwnFinder:
    """The base of the finder that serves modules as they were read. A search for them passes it by."""


def is_installed(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _library_folders())


@cache
def _library_folders() -> set[Path]:
    listed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    listed += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return {Path(folder) for folder in listed}


def imports_of(names: Iterable[str], folder: Path, read: Callable[[Path], bytes]) -> Imports:
    """Follow every import from some dotted names on, inside functions too. `folder` is searched first."""
    found, waiting = Imports(), sorted(names)
    tried: set[str] = set()
    while waiting:
        parts = waiting.pop().split(".")
        for depth, part in enumerate(parts):
            if (dotted := ".".join(parts[: depth + 1])) not in tried:
                tried.add(dotted)
                parent = found.modules.get(dotted.rpartition(".")[0])
                if module := _within(parent.folders, part, read) if parent else _top(part, folder, read):
                    found.modules[dotted] = module
                    waiting += _read_imports(dotted, module, folder, found)
                elif not depth and part not in sys.stdlib_module_names:
                    found.packages.add(part)
            if dotted not in found.modules:
                break
    return found


def _within(folders: tuple[Path, ...], name: str, read: Callable[[Path], bytes]) -> OwnModule | None:
    for folder in folders:
        if (file := folder / name / "__init__.py").is_file():
            return OwnModule(file, read(file), (file.parent,))
        if (file := folder / f"{name}.py").is_file():
            return OwnModule(file, read(file))
    plain = tuple(folder / name for folder in folders if (folder / name).is_dir())
    return OwnModule(None, b"", plain) if plain else None


def _top(name: str, folder: Path, read: Callable[[Path], bytes]) -> OwnModule | None:
    if not name.isidentifier() or name in sys.stdlib_module_names or name in NEVER_OWN:
        return None
    beside = _within((folder,), name, read)
    if beside and beside.file:
        return beside
    # As in Python itself, a folder with no __init__.py gives way to a module anywhere on the path.
    specs = (finder.find_spec(name, None) for finder in sys.meta_path if not isinstance(finder, OwnFinder))
    if not (spec := next(filter(None, specs), None)):
        return beside
    folders = tuple(Path(each).absolute() for each in spec.submodule_search_locations or ())
    if not spec.origin:
        own = (*(beside.folders if beside else ()), *(each for each in folders if not is_installed(each)))
        return OwnModule(None, b"", tuple(dict.fromkeys(own))) if own else None
    file = Path(spec.origin).absolute()
    if file.suffix != ".py" or is_installed(file):
        return None
    # Compiled modules cannot be imported twice.
    compiled = (path for each in folders for pattern in ("*.so", "*.pyd") for path in each.rglob(pattern))
    return None if any(compiled) else OwnModule(file, read(file), folders)


def _read_imports(name: str, module: OwnModule, folder: Path, found: Imports) -> Iterator[str]:
    """Yield the dotted names that a module may import."""
    package = name if module.folders else name.rpartition(".")[0]
    # The import itself reports a mistake in the source.
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(module.source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.JoinedStr):
                text = "".join(
                    str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values
                )
                found.texts.update(filter(COULD_BE_A_PATH.fullmatch, [text]))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.texts.update(filter(COULD_BE_A_PATH.fullmatch, [node.value]))
                # `__all__` names the modules that `import *` brings.
                yield from [f"{name}.{node.value}"] * bool(module.folders and node.value.isidentifier())
    if module.file and IMPORTS_BY_NAME.search(module.source):
        # The name is known only as the code runs, so any module nearby may be meant.
        top = name.partition(".")[0]
        if module.file.is_relative_to(folder):
            yield from _modules_under(folder, ())
        for each in found.modules[top].folders:
            yield from _modules_under(each, (top,))


def _modules_under(folder: Path, package: tuple[str, ...]) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name.isidentifier() and "pyvenv.cfg" not in files]
        parts = (*package, *Path(parent).relative_to(folder).parts)
        stems = (name.removesuffix(".py") for name in files if name.endswith(".py"))
        yield from (".".join((*parts, stem)) for stem in stems if stem != "__init__")
