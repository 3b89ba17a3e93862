"""What every export starts with: finding the result, the kind and the format that were asked for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from bcipress.errors import InputError, some
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.cache import Cache
from bcipress.render.catalog import Catalog
from bcipress.render.inputs import read_inputs
from bcipress.render.report.choice import Choice
from bcipress.render.report.credits import standalone_source
from bcipress.render.report.published import Published, pick
from bcipress.render.settings import require_site

T = TypeVar("T")
_FLAGS = {"arms": "--arms", "conditions": "--condition", "contrasts": "--contrasts", "metrics": "--metric"}


class Kind(NamedTuple, Generic[T]):
    make: T
    options: tuple[str, ...]
    """The fields of a `Choice` that it takes."""
    of_study: bool = False
    """Whether it shows a study of several results, and not one result."""


def find_subject(root: Path, name: str) -> Published | Benchmark:
    require_site(root)
    catalog = Catalog(read_inputs(root).releases, Cache(root))
    return catalog.study(name) if catalog.is_study(name) else catalog.result(name)


def usual_kind(subject: Published | Benchmark) -> str:
    return "overview" if isinstance(subject, Benchmark) else "scores"


def source_of(subject: Published | Benchmark, kind: str) -> str:
    results = subject.results if isinstance(subject, Benchmark) else [subject]
    # A rank's interval is not of the kind that its results name.
    return standalone_source(results, intervals=kind != "ranks")


def format_of(out: Path, formats: Mapping[str, T], what: str) -> T:
    if out.suffix.lower() not in formats:
        raise InputError(f"{out}: {what} is written as {', '.join(formats)}. End the name with one of them.")
    return formats[out.suffix.lower()]


def maker_of(name: str, kinds: Mapping[str, Kind[T]], choice: Choice, subject: Published | Benchmark) -> T:
    """Return what makes a kind. An option that it would ignore is refused."""
    kind = pick(name, kinds, "--kind: there is no kind")
    if isinstance(subject, Benchmark) and not kind.of_study:
        results = some(each.result.id for each in subject.results)
        raise InputError(
            f"--kind {name} shows one result, and {subject.id} is a study. Name one of: {results}."
        )
    if isinstance(subject, Published) and kind.of_study:
        raise InputError(
            f"--kind {name} shows a study of several results, and {subject.result.id} is one result."
        )
    for option, flag in _FLAGS.items():
        if getattr(choice, option) and option not in kind.options:
            raise InputError(f"{flag} does not apply to --kind {name}. Leave it out.")
    return kind.make
