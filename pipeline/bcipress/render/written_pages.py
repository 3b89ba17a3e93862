"""The pages that are written in Markdown. Which releases one depends on is known only once it is read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bcipress.errors import InputError, raise_any
from bcipress.render.cache import key_of
from bcipress.render.catalog import Catalog
from bcipress.render.content.bibliography import Bibliography
from bcipress.render.content.context import PageContext
from bcipress.render.content.first_steps import first_steps
from bcipress.render.content.front_matter import Header, read_header
from bcipress.render.document.tree import Page
from bcipress.render.inputs import InputFile, InputFiles
from bcipress.render.pages.authored import AuthoredPage, authored_page
from bcipress.render.pages.lists import home_page, topics_page
from bcipress.render.pages.service import data_use_page
from bcipress.render.writer import PagePlan, SiteWriter


def _read_headers(site: SiteWriter, sources: dict[str, InputFile]) -> tuple[dict[str, Header], list[str]]:
    """Return the pages' headers in the order in which they are listed, and the mistakes in the rest."""
    headers, problems = {}, list[str]()
    for name, source in sources.items():
        try:
            headers[name] = site.cache.recall(
                f"header:{name}", source.sha256, partial(read_header, name, source)
            )
        except InputError as error:
            problems += error.problems
    return dict(sorted(headers.items(), key=lambda each: (each[1].settings.order, each[1].address))), problems


def add_written_pages(
    site: SiteWriter, catalog: Catalog, files: InputFiles, root: Path
) -> list[AuthoredPage]:
    """Add the authors' pages, and the three that are made around Markdown: home, data use and topics."""
    sources, bibliography = files.pages, Bibliography(files.bibliographies)
    headers, problems = _read_headers(site, sources)
    topic_headers = [header for header in headers.values() if header.is_topic]
    titles = [(each.address, each.title, each.settings.group) for each in topic_headers]
    around = key_of(titles, [each.sha256 for each in bibliography.files])

    def shown(authored: AuthoredPage) -> object:
        return [listing and catalog.state(listing) for listing in map(catalog.homes.get, authored.results)]

    def plan(
        name: str, source: InputFile, header: Header, inputs: object, finish: Callable[[Page], Page]
    ) -> PagePlan:
        def make() -> tuple[Page, AuthoredPage]:
            page, authored = authored_page(
                source,
                PageContext(name, source.path, header, site.settings, catalog, topic_headers, bibliography),
            )
            # Another process may have been the first to read the bibliography.
            raise_any(bibliography.problems)
            return finish(page), authored

        return PagePlan(str(source.path), (source.sha256, around, inputs), make, shown)

    inner = {name: header for name, header in headers.items() if header.address != "/"}
    plans = [plan(name, sources[name], header, None, lambda page: page) for name, header in inner.items()]
    authored_pages: list[AuthoredPage] = site.add_pages(plans, problems)
    topics = [authored for authored in authored_pages if authored.header.is_topic]
    start = [] if catalog.listings else first_steps(root)
    texts = [(name, source.sha256) for name, source in sources.items()]
    everything = catalog.whole_state, key_of(texts, around, start)

    def home(own: Page | None) -> Page:
        page = home_page(site.settings, catalog, topics, own)
        return replace(page, body=page.body + start)

    if (index := next((name for name, header in headers.items() if header.address == "/"), None)) is None:
        site.page("the home page", everything, partial(home, None))
    else:
        authored_pages += site.add_pages(
            [plan(index, sources[index], headers[index], everything, home)], problems
        )
    terms = InputFile(*site.theme.files["data-use.md"], "")
    finish = partial(data_use_page, site.settings, catalog)
    last = plan("data-use.md", terms, read_header("data-use.md", terms), catalog.whole_state, finish)
    authored_pages += site.add_pages([last], problems)
    raise_any([*bibliography.problems, *problems])
    site.page("the list of topics", everything, partial(topics_page, site.settings, topics))
    return authored_pages
