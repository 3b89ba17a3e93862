"""The pages that are written in Markdown. Which releases one depends on is known only once it is read."""

from collections.abc import Callable
from functools import partial

from bcipress.errors import InputError, raise_any
from bcipress.render.cache import key_of
from bcipress.render.catalog import Catalog
from bcipress.render.content.draft import Draft
from bcipress.render.content.front_matter import Header, read_header
from bcipress.render.document.tree import Page
from bcipress.render.pages.authored import Story, authored_page
from bcipress.render.pages.lists import home_page, topics_page
from bcipress.render.pages.service import data_use_page
from bcipress.render.press import Press
from bcipress.render.sources import Source


def _read_headers(press: Press, sources: dict[str, Source]) -> tuple[dict[str, Header], list[str]]:
    """Return the pages' headers in the order in which they are listed, and the mistakes in the rest."""
    headers, problems = {}, list[str]()
    for name, source in sources.items():
        try:
            headers[name] = press.cache.recall(
                f"header:{name}", source.sha256, partial(read_header, name, source)
            )
        except InputError as error:
            problems += error.problems
    return dict(sorted(headers.items(), key=lambda each: (each[1].settings.order, each[1].address))), problems


def add_written_pages(press: Press, catalog: Catalog, sources: dict[str, Source]) -> list[Story]:
    """Add the authors' pages, and the three that are made around Markdown: home, data use and topics."""
    headers, problems = _read_headers(press, sources)
    topic_headers = [header for header in headers.values() if header.is_topic]
    titles = key_of([(each.address, each.title, each.settings.group) for each in topic_headers])
    stories: list[Story] = []

    def shown(story: Story) -> object:
        return [listing and catalog.state(listing) for listing in map(catalog.homes.get, story.results)]

    def add(
        name: str, source: Source, header: Header, inputs: object, finish: Callable[[Page], Page]
    ) -> None:
        def make() -> tuple[Page, Story]:
            page, story = authored_page(
                source, Draft(name, source.path, header, press.settings, catalog, topic_headers)
            )
            return finish(page), story

        try:
            stories.append(
                press.page_that_looks_up(str(source.path), (source.sha256, titles, inputs), make, shown)
            )
        except InputError as error:
            problems.extend(error.problems)

    for name, header in headers.items():
        if header.address != "/":
            add(name, sources[name], header, None, lambda page: page)
    topics = [story for story in stories if story.header.is_topic]
    everything = catalog.whole_state, key_of([(name, source.sha256) for name, source in sources.items()])
    home = partial(home_page, press.settings, catalog, topics)
    if (index := next((name for name, header in headers.items() if header.address == "/"), None)) is None:
        press.page("the home page", everything, partial(home, None))
    else:
        add(index, sources[index], headers[index], everything, home)
    terms = Source(*press.theme.files["data-use.md"], "")
    finish = partial(data_use_page, press.settings, catalog)
    add("data-use.md", terms, read_header("data-use.md", terms), catalog.whole_state, finish)
    raise_any(problems)
    press.page("the list of topics", everything, partial(topics_page, press.settings, topics))
    return stories
