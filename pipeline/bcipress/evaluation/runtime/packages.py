"""The installed packages behind a user's code."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path

from bcipress.errors import InputError
from bcipress.evaluation.runtime.cache import LIBRARIES, key_of
from bcipress.evaluation.runtime.pinning import for_this_run, pinned, stamp_of

_first_seen: dict[str, str] = {}
_now: dict[str, str] = for_this_run({})


def distributions_of(packages: Iterable[str]) -> list[str]:
    """Name the distributions that give these packages, and those that they in turn require."""
    direct = {name for package in packages for name in _distributions(package)} - {"bcipress", *LIBRARIES}
    # braindecode's figures depend on PyTorch's version. What PyTorch itself requires would only be noise.
    return sorted(direct | {name for each in direct - {"torch"} for name in _required_by(each)})


def files_key(package: str) -> str:
    """Cover an installed package's files, which can be edited while its version stays the same."""
    with pinned():
        if package not in _now:
            spec = find_spec(package)
            folders = spec and spec.submodule_search_locations
            files = [file for folder in folders or () for file in Path(folder).rglob("*.py")]
            files += [Path(spec.origin)] if spec and spec.origin and spec.has_location else []
            _now[package] = key_of([stamp_of(file) for file in sorted(files)])
        if _first_seen.setdefault(package, _now[package]) != _now[package]:
            raise InputError(f"the package {package} changed after Python imported it. Start Python again.")
        return _now[package]


@cache
def _distributions(package: str) -> list[str]:
    with suppress(PackageNotFoundError):
        return [distribution("scikit-learn" if package == "sklearn" else package).name]
    # An optional import, such as CuPy's, may name what is not installed.
    with suppress(ValueError):
        if not find_spec(package):
            return []
    return _by_package().get(package, [])[:1]


@cache
def _by_package() -> Mapping[str, list[str]]:
    """This reads every installed distribution's list of files, so it is the last resort."""
    return packages_distributions()


def _required_by(name: str) -> Iterator[str]:
    for requirement in distribution(name).requires or ():
        if "extra" not in requirement.partition(";")[2]:
            with suppress(PackageNotFoundError):
                yield distribution(re.split(r"[^\w.-]", requirement)[0]).name
