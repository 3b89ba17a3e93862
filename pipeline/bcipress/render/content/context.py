"""What is known of an author's page while it is being read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bcipress.errors import InputError
from bcipress.release.model import Arm, Contrast, Reference
from bcipress.render.benchmark.forest import Forest, forests
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.catalog import Catalog
from bcipress.render.content.bibliography import Bibliography
from bcipress.render.content.front_matter import Header
from bcipress.render.content.typed_numbers import Prose
from bcipress.render.document.tree import Content, Element, Node, nodes
from bcipress.render.report.figures import Figure
from bcipress.render.report.published import Published
from bcipress.render.settings import SiteSettings

_REFERENCE = re.compile(r"([^/:\s]+)/([^/:\s]+)(?::(\S+))?")


@dataclass
class PageContext:
    name: str
    """The file's path under `content/`."""
    path: Path
    header: Header
    settings: SiteSettings
    catalog: Catalog
    topics: list[Header]
    bibliography: Bibliography

    results: dict[str, Published] = field(default_factory=dict)
    adjusted: dict[str, Published] = field(default_factory=dict)
    """Results with the decimals that the front matter asks for."""
    level: int = 1
    """Of the latest heading."""
    placed: set[str] = field(default_factory=set)
    """The directives that the author used."""
    featured: set[str] = field(default_factory=set)
    """The results that a directive names. The page may only quote the others."""
    answer: list[Node] = field(default_factory=list)
    figure: Figure | None = None
    prose: list[Prose] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)
    """Each site address that is linked to, with the file and line."""
    problems: list[tuple[int, str]] = field(default_factory=list)
    warnings: list[tuple[int, str]] = field(default_factory=list)
    _waiting: list[tuple[int, Element, Callable[[list[Published]], Content]]] = field(default_factory=list)

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Note a mistake beside its line and carry on, so that all are reported at once."""
        try:
            yield
        except InputError as error:
            self.problems += [(line, problem) for problem in error.problems]

    def warn(self, line: int, warning: str) -> None:
        self.warnings.append((line, warning))

    def warn_all(self, first: int, warnings: Iterable[tuple[int, str]]) -> None:
        """Note warnings whose lines count from `first`."""
        self.warnings += [(first + offset, warning) for offset, warning in warnings]

    def located(self, found: list[tuple[int, str]]) -> list[str]:
        return [f"{self.path}:{line}: {text}" for line, text in sorted(found, key=lambda each: each[0])]

    def here(self, anchor: str) -> str:
        return f"{self.header.address}#{anchor}"

    def result(self, result_id: str) -> Published:
        if result_id not in self.results:
            self.results[result_id] = self.adjusted.get(result_id) or self.catalog.result(result_id)
        return self.results[result_id]

    def study(self, release_id: str) -> Benchmark:
        return Benchmark([self.result(each.result.id) for each in self.catalog.study(release_id).results])

    def named(self, name: str) -> Sequence[Published]:
        """Return a result, or all those of a study."""
        return self.study(name).results if self.catalog.is_study(name) else [self.result(name)]

    def pooled(self, reference: str, decimals: int | None = None) -> Forest | None:
        """Look up `study/contrast[:metric]`, if that is what the reference is."""
        if (parts := _REFERENCE.fullmatch(reference)) and self.catalog.is_study(parts[1]):
            return forests(self.study(parts[1]), parts[2], parts[3])[0].with_decimals(decimals)
        return None

    def entry(
        self, reference: str, decimals: int | None = None
    ) -> tuple[Published, Arm | Contrast | Reference, str]:
        if not (parts := _REFERENCE.fullmatch(reference)):
            raise InputError(
                f"{reference!r} names no figure. Write result/arm, with @condition and :metric if needed."
            )
        published = self.result(parts[1])
        entry, metric = published.find(parts[2], parts[3])
        return published.with_decimals(decimals, [metric]), entry, metric

    def later(self, line: int, make: Callable[[list[Published]], Content]) -> Element:
        """Leave room for something that depends on all the results of the page."""
        self._waiting.append((line, room := Element(""), make))
        return room

    def finish(self) -> None:
        for line, room, make in self._waiting:
            with self.at(line):
                room.children = nodes(make(list(self.results.values())))
