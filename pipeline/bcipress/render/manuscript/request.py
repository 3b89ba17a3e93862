"""What every export starts with: finding the result, the kind and the format that were asked for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from bcipress.errors import InputError
from bcipress.render.cache import Cache
from bcipress.render.catalog import Catalog
from bcipress.render.inputs import read_inputs
from bcipress.render.report.choice import Choice
from bcipress.render.report.published import Published, pick
from bcipress.render.settings import require_site

T = TypeVar("T")
_FLAGS = {"arms": "--arms", "conditions": "--condition", "contrasts": "--contrasts", "metrics": "--metric"}


class Kind(NamedTuple, Generic[T]):
    make: T
    options: tuple[str, ...]
    """The fields of a `Choice` that it takes."""


def find_result(root: Path, result_id: str) -> Published:
    require_site(root)
    return Catalog(read_inputs(root).releases, Cache(root)).result(result_id)


def format_of(out: Path, formats: Mapping[str, T], what: str) -> T:
    if out.suffix.lower() not in formats:
        raise InputError(f"{out}: {what} is written as {', '.join(formats)}. End the name with one of them.")
    return formats[out.suffix.lower()]


def maker_of(name: str, kinds: Mapping[str, Kind[T]], choice: Choice) -> T:
    """Return what makes a kind. An option that it would ignore is refused."""
    kind = pick(name, kinds, "--kind: there is no kind")
    for option, flag in _FLAGS.items():
        if getattr(choice, option) and option not in kind.options:
            raise InputError(f"{flag} does not apply to --kind {name}. Leave it out.")
    return kind.make
