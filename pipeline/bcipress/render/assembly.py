"""Every page and file of a site, each with the inputs that it is a function of."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bcipress.errors import InputError, raise_any
from bcipress.files import read_bytes
from bcipress.release.schema import SCHEMA_FILE
from bcipress.render.cache import Cache, digest, key_of
from bcipress.render.catalog import Catalog, Listing
from bcipress.render.content.draft import Draft
from bcipress.render.content.front_matter import Header, read_header
from bcipress.render.document.links import copy_of, file_at, is_internal
from bcipress.render.document.theme import Theme
from bcipress.render.document.tree import Page
from bcipress.render.link_check import broken_links
from bcipress.render.machine import citation, data, feeds
from bcipress.render.output import Staging
from bcipress.render.pages import directories, lists, service
from bcipress.render.pages.authored import Findings, authored_page
from bcipress.render.pages.result import Links, result_page
from bcipress.render.press import Press
from bcipress.render.settings import MenuItem, SiteSettings
from bcipress.render.sources import Source, Sources
from bcipress.settings import SettingsFile

MENU = {
    "Topics": "/topics/",
    "Results": "/results/",
    "Datasets": "/datasets/",
    "Methods": "/methods/",
    "Releases": "/releases/",
    "Data": "/api/",
}
MOST_OF_ONE_COHORT = 8


class Assembly:
    def __init__(
        self,
        settings: SiteSettings,
        file: SettingsFile,
        sources: Sources,
        catalog: Catalog,
        cache: Cache,
        staging: Staging,
    ) -> None:
        self.settings, self.sources, self.catalog, self.staging = settings, sources, catalog, staging
        self.problems: list[str] = []
        self.headers: dict[str, Header] = {}
        for name, source in sources.pages.items():
            try:
                self.headers[name] = cache.recall(
                    f"header:{name}", source.sha256, partial(read_header, name, source)
                )
            except InputError as error:
                self.problems += error.problems
        topics = (header for header in self.headers.values() if header.is_topic)
        self.topics = sorted(topics, key=lambda each: (each.settings.order, each.address))
        self.titles = key_of([(each.address, each.title, each.settings.group) for each in self.topics])
        self.releases = key_of([catalog.state(each) for each in catalog.listings])
        self.findings: dict[str, Findings] = {}
        menu = settings.navigation
        self.typed_links = [
            (item.link, file.at("navigation", at, "link")) for at, item in enumerate(menu or [])
        ]
        if menu is None:
            menu = [
                MenuItem(label=name, link=to) for name, to in MENU.items() if self.topics or name != "Topics"
            ]
        self.press = Press(settings, menu, Theme(sources.templates, cache), cache, staging)

    def assemble(self) -> list[str]:
        """Stage all but the search index, and return the warnings."""
        written = {
            name: self._written(name) for name, header in self.headers.items() if header.address != "/"
        }
        stories = [
            lists.Topic(self.headers[name], found.card, found.results)
            for name, found in written.items()
            if found
        ]
        stories.sort(key=lambda each: (each.header.settings.order, each.header.address))
        self._home([story for story in stories if story.header.is_topic])
        raise_any(self.problems)
        self._results(stories)
        self._overviews([story for story in stories if story.header.is_topic])
        self.typed_links += [pair for found in self.findings.values() for pair in found.links.items()]
        self._copied_files()
        raise_any(self.staging.clashes)
        self._files_for_programs()
        raise_any(self.staging.clashes)
        internal = [pair for pair in self.typed_links if is_internal(pair[0])]
        warnings = [warning for found in self.findings.values() for warning in found.warnings]
        return [*warnings, *broken_links(self.press.pages, self.staging.owners, internal)]

    def add_search(self) -> None:
        if self.settings.search:
            from bcipress.render.search import indexer_version, search_files

            own = [
                (name, digest(read_bytes(path)))
                for name, path in self.sources.static.items()
                if name.endswith(".html")
            ]
            searched = [(page.address, page.sha256) for page in self.press.pages.values()]
            self.press.files(
                "the search index",
                key_of(indexer_version(), searched, own),
                partial(search_files, self.staging.folder),
            )
            raise_any(self.staging.clashes)

    def _authored(self, name: str, source: Source, header: Header) -> tuple[Page, Findings]:
        return authored_page(
            source, Draft(name, source.path, header, self.settings, self.catalog, self.topics)
        )

    def _with_findings(
        self, owner: str, inputs: object, make: Callable[[], tuple[Page, Findings | None]]
    ) -> Findings | None:
        def looked_up(found: Findings | None) -> object:
            homes = map(self.catalog.homes.get, found.results if found else [])
            return [listing and self.catalog.state(listing) for listing in homes]

        try:
            found: Findings | None = self.press.page_with_findings(
                owner, (inputs, self.titles), make, looked_up
            )
        except InputError as error:
            self.problems += error.problems
            return None
        if found:
            self.findings[owner] = found
        return found

    def _written(self, name: str) -> Findings | None:
        source = self.sources.pages[name]
        return self._with_findings(
            str(source.path), source.sha256, partial(self._authored, name, source, self.headers[name])
        )

    def _home(self, topics: list[lists.Topic]) -> None:
        def make(name: str | None) -> tuple[Page, Findings | None]:
            own, found = (
                self._authored(name, self.sources.pages[name], self.headers[name]) if name else (None, None)
            )
            return lists.home_page(self.settings, self.catalog, topics, own), found

        def make_data_use(source: Source) -> tuple[Page, Findings | None]:
            own, found = self._authored("data-use.md", source, read_header("data-use.md", source))
            return service.data_use_page(self.settings, self.catalog, own), found

        for name in [name for name, header in self.headers.items() if header.address == "/"] or [""]:
            owner = str(self.sources.pages[name].path) if name else "the home page"
            self._with_findings(owner, (self.releases, self._content()), partial(make, name))
        path, content = self.press.theme.files["data-use.md"]
        self._with_findings(
            "the data-use page", (self.releases, str(path)), partial(make_data_use, Source(path, content, ""))
        )

    def _results(self, stories: list[lists.Topic]) -> None:
        def make(name: str, listing: Listing, told: Links, others: Links) -> Page:
            return result_page(self.catalog.result(name), self.settings, listing.csv, told, others)

        told, cohorts = defaultdict(list), defaultdict(list)
        for story in stories:
            for name in story.results:
                told[name].append((story.header.address, story.header.title))
        results = [(listing, result) for listing in self.catalog.listings for result in listing.results]
        for listing, result in results:
            if not self.catalog.superseded_by[listing.id]:
                cohorts[result.dataset, result.cohort.id].append((result.card.address, result.title))
        for listing, result in results:
            others = [
                each
                for each in cohorts[result.dataset, result.cohort.id][:MOST_OF_ONE_COHORT]
                if each[0] != result.card.address
            ]
            inputs = self.catalog.state(listing), told[result.id], others
            self.press.page(
                f"the result {result.id}", inputs, partial(make, result.id, listing, told[result.id], others)
            )

    def _overviews(self, topics: list[lists.Topic]) -> None:
        press, catalog, settings = self.press, self.catalog, self.settings
        for name, listings in directories.releases_by_dataset(catalog).items():
            inputs = [catalog.state(each) for each in listings]
            press.page(
                f"the dataset {name}", inputs, partial(directories.dataset_page, catalog, name, listings)
            )
        press.page(
            "the list of topics",
            (self.releases, self._content()),
            partial(lists.topics_page, settings, topics),
        )
        press.page("the list of results", self.releases, partial(lists.results_page, catalog))
        press.page("the list of releases", self.releases, partial(lists.releases_page, catalog))
        press.page("the list of datasets", self.releases, partial(directories.datasets_page, catalog))
        press.page("the list of methods", self.releases, partial(directories.methods_page, catalog))
        press.page("the data page", self.releases, partial(service.api_page, settings, catalog))
        press.page("the 404 page", None, service.not_found_page)
        if settings.search:
            press.page("the search page", None, service.search_page)

    def _copied_files(self) -> None:
        def release_files(listing: Listing) -> dict[str, bytes | str]:
            table = data.release_csv(
                self.catalog.release(listing.name), self.catalog.superseded_by[listing.id]
            )
            return {
                file_at(listing.file): self.sources.releases[listing.name].content,
                file_at(listing.csv): table,
            }

        for listing in self.catalog.listings:
            owner = str(self.sources.releases[listing.name].path)
            self.press.files(owner, self.catalog.state(listing), partial(release_files, listing))
        linked = {file_at(target) for target, _ in self.typed_links}
        beside = [(name, path) for name, path in self.sources.beside_pages.items() if name in linked]
        for name, path in [*self.sources.static.items(), *beside]:
            self._file(name, read_bytes(path), path)

    def _files_for_programs(self) -> None:
        settings, catalog, theme = self.settings, self.catalog, self.press.theme
        pages = [page for _, page in sorted(self.press.pages.items()) if page.layout != "tool"]
        self._file("style.css", theme.stylesheet)
        for name in ("site.js", "icon.svg"):
            self._file(name, theme.text(name))
        self._file(file_at(data.SCHEMA), SCHEMA_FILE.read_bytes())
        self._file(file_at(data.INDEX), data.release_index(settings, catalog))
        self._file("feed.xml", feeds.atom_feed(settings, catalog))
        self._file("CITATION.cff", citation.citation_cff(settings, catalog))
        self._file("llms.txt", feeds.llms_txt(settings, pages))
        if settings.base_url:
            self._file("sitemap.xml", feeds.sitemap(settings.base_url, (page.address for page in pages)))
        copies = (self.staging.read(file_at(copy_of(page.address))) for page in pages)
        inputs = key_of([page.sha256 for page in pages])
        self.press.files("llms-full.txt", inputs, lambda: {"llms-full.txt": b"\n---\n\n".join(copies)})

    def _file(self, name: str, content: bytes | str, source: Path | None = None) -> None:
        encoded = content.encode() if isinstance(content, str) else content
        self.press.files(str(source or f"the site's own {name}"), digest(encoded), lambda: {name: encoded})

    def _content(self) -> str:
        return key_of([(name, source.sha256) for name, source in self.sources.pages.items()])
