"""The site's releases. One that has not changed is not read again, unless a page that shows it has."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

from bcipress.errors import collected, raise_any, some
from bcipress.release.model import Cohort, Provenance, Release
from bcipress.release.reading import parse_release
from bcipress.render.benchmark.answer import study_card
from bcipress.render.benchmark.columns import Column, listed_columns
from bcipress.render.benchmark.sentences import TAKEN_ADDRESS
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.cache import Cache, key_of
from bcipress.render.corrections import Corrections
from bcipress.render.document.links import address_of
from bcipress.render.forking import ahead
from bcipress.render.inputs import InputFile
from bcipress.render.report import captions
from bcipress.render.report.cards import Card, result_card
from bcipress.render.report.published import Newer, Published, UnknownName, has_overview, pick


@dataclass(frozen=True)
class ListedResult:
    """What lists of results need."""

    id: str
    title: str
    dataset: str
    cohort: Cohort
    configuration: str | None
    methods: list[str]
    supersedes: list[str] | None
    card: Card
    columns: list[Column]
    """Its scores, for the pages of its dataset and its methods."""


@dataclass(frozen=True)
class Listing:
    name: str
    sha256: str
    size: int
    schema_version: str
    """Of the file as it is served, which need not be our own format."""
    head: Release
    """The release without its results."""
    results: list[ListedResult]
    overview: Card | None

    @property
    def id(self) -> str:
        return self.head.release_id

    @property
    def written(self) -> tuple[date, datetime]:
        return self.head.generated_at, self.head.written_at or datetime.min.replace(tzinfo=UTC)

    @property
    def file(self) -> str:
        return address_of(f"data/{self.name}")

    @property
    def csv(self) -> str:
        return address_of(f"data/{Path(self.name).stem}.csv")


class Catalog:
    def __init__(self, sources: dict[str, InputFile], cache: Cache) -> None:
        self.sources = sources
        self._releases: dict[str, Release] = {}
        self._unmarked: dict[str, dict[str, Published]] = {}
        self._published: dict[str, Published] = {}
        listings, problems = list[Listing](), list[str]()
        known = {name: cache.get(f"release:{name}", source.sha256) for name, source in sources.items()}
        with closing(ahead([partial(self._read, name) for name in known if not known[name]])) as readers:
            for name, listing in known.items():
                with collected(problems):
                    if not listing:
                        listing, self._releases[name] = next(readers)()
                    listings.append(cache.put(f"release:{name}", listing.sha256, listing))
        self.listings = sorted(listings, key=lambda each: each.id)
        raise_any([*problems, *self._clashes()])
        corrections = Corrections(self.listings, {each.id: sources[each.name].path for each in listings})
        self.warnings = corrections.warnings
        self.newer: dict[str, list[Newer]] = corrections.newest
        """The current results that replace each result."""
        self.superseded_by = {
            each.id: list(
                dict.fromkeys(newer.release for result in each.results for newer in self.newer[result.id])
            )
            * all(self.newer[result.id] for result in each.results)
            for each in listings
        }
        """The releases that replace each release, if none of its results is left."""
        # Newest first. Where a release does not give its time, a correction comes before what it corrects.
        self.listings.sort(key=lambda each: (each.written, -len(corrections.later[each.id])), reverse=True)
        self.homes = {result.id: listing for listing in self.listings for result in listing.results}
        self.overviews = {each.id: each for each in self.listings if each.overview}
        """The releases that have an overview page."""
        for name in sorted(self.overviews.keys() & self.homes.keys()):
            path = sources[self.overviews.pop(name).name].path
            self.warnings.append(TAKEN_ADDRESS.format(path=path, name=name))
        self.whole_state = key_of([self.state(listing) for listing in self.listings])

    def release(self, name: str) -> Release:
        if name not in self._releases:
            self._releases[name] = parse_release(self.sources[name].content, self.sources[name].path)
        return self._releases[name]

    def result(self, result_id: str) -> Published:
        if result_id not in self._published:
            if study := self.overviews.get(result_id):
                results = some(each.id for each in study.results)
                raise UnknownName(result_id, f"{result_id} is a study. Name one of its results: {results}.")
            listing = pick(result_id, self.homes, "there is no result")
            published = self._results_in(listing.name)[result_id]
            self._published[result_id] = replace(published, superseded_by=self.newer[result_id])
        return self._published[result_id]

    def is_study(self, name: str) -> bool:
        """Say whether a name is a study's and not a result's. It must be one of the two."""
        if name not in self.homes:
            pick(name, self.homes | self.overviews, "there is no result")
        return name in self.overviews

    def study(self, release_id: str) -> Benchmark:
        if release_id in self.homes:
            raise UnknownName(release_id, f"{release_id} is one result, not a study of several.")
        listing = pick(release_id, self.overviews, "there is no study of several results with the id")
        return Benchmark([self.result(each.id) for each in listing.results])

    def overview_card(self, listing: Listing) -> Card | None:
        if listing.id not in self.overviews:
            return None
        # The cached card does not know of later corrections.
        return study_card(self.study(listing.id)) if self.mark(listing) else listing.overview

    def summary(self, result_id: str) -> ListedResult:
        return next(each for each in self.homes[result_id].results if each.id == result_id)

    def card(self, result: ListedResult) -> Card:
        return result.card.marked(self.newer[result.id])

    def mark(self, listing: Listing) -> str:
        """Say whether a release is superseded, wholly or in part."""
        if self.superseded_by[listing.id]:
            return captions.SUPERSEDED
        return captions.PARTLY_SUPERSEDED * any(self.newer[each.id] for each in listing.results)

    def state(self, listing: Listing) -> tuple[object, ...]:
        """Return all that can change what a page shows of a release."""
        return listing.name, listing.sha256, *(self.newer[each.id] for each in listing.results)

    def _results_in(self, name: str) -> dict[str, Published]:
        """Return a file's results as yet unmarked by any correction."""
        if name not in self._unmarked:
            release, file = self.release(name), address_of(f"data/{name}")
            self._unmarked[name] = {
                key: Published(release, each, file) for key, each in release.results.items()
            }
        return self._unmarked[name]

    def _read(self, name: str) -> tuple[Listing, Release]:
        source, release = self.sources[name], self.release(name)
        results = [*self._results_in(name).values()]
        overview = study_card(Benchmark(results)) if has_overview(release) else None
        version = json.loads(source.text)["schema_version"]
        head = release.model_copy(update={"results": {}, "provenance": Provenance()})
        listed = [*map(_listed, results)]
        return Listing(name, source.sha256, len(source.content), version, head, listed, overview), release

    def _clashes(self) -> Iterator[str]:
        first: dict[tuple[str, str], Path] = {}
        for listing in self.listings:
            path = self.sources[listing.name].path
            for what, name in [("release", listing.id), *(("result", each.id) for each in listing.results)]:
                if (other := first.setdefault((what, name), path)) != path:
                    yield (
                        f"{path}: the {what} id {name!r} is also used in {other}. Remove one file, "
                        "or give a correction new ids and `supersedes`."
                    )


def _listed(published: Published) -> ListedResult:
    result = published.result
    return ListedResult(
        result.id,
        result.title,
        result.dataset,
        result.cohort,
        result.configuration,
        list(dict.fromkeys(method for arm in result.arms for method in arm.methods)),
        result.supersedes,
        result_card(published),
        listed_columns(published),
    )
