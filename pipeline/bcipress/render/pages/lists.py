"""The pages that lead to others: home, topics, results and releases."""

from collections.abc import Sequence
from dataclasses import dataclass

from bcipress.prose import counted
from bcipress.render.catalog import Catalog, ListedResult, Listing
from bcipress.render.document.tree import (
    Content,
    Element,
    Node,
    Page,
    Widget,
    bullets,
    el,
    facts,
    heading,
    joined,
    link,
    nodes,
    p,
    section,
)
from bcipress.render.pages import text
from bcipress.render.pages.authored import AuthoredPage
from bcipress.render.report import captions, credits, notes, wording
from bcipress.render.report.cards import Card, Cards, narrow_notice
from bcipress.render.report.wording import fill
from bcipress.render.settings import SiteSettings

MOST_ON_HOME = 12


def home_page(
    settings: SiteSettings, catalog: Catalog, topics: Sequence[AuthoredPage], own: Page | None
) -> Page:
    told = {name for topic in topics for name in topic.results}
    current, superseded = _current_and_superseded(catalog)
    questions = [topic.card for topic in topics]
    # A study has one card, for all its results.
    cards = (
        catalog.overview_card(catalog.homes[each.id]) or each.card for each in current if each.id not in told
    )
    untold = [*{card.address: card for card in cards}.values()]
    datasets = {name for listing in catalog.listings for name in listing.head.datasets}
    totals = [
        link("/results/#current", counted(len(current), "current result" if superseded else "result")),
        link("/results/#superseded", f"{len(superseded):,} superseded") if superseded else None,
        link("/datasets/", counted(len(datasets), "dataset")),
        link("/releases/", counted(len(catalog.listings), "release")),
    ]
    warned = own and captions.NARROW in own.tags
    body = nodes(
        p(joined(" · ", totals), kind="totals") if current else None,
        el("div", own.body, kind="prose") if own else None,
        section("Questions", "questions", _first(questions, "/topics/", "question")),
        section("Further results" if topics else "Results", "results", _first(untold, "/results/", "result")),
        None if warned else narrow_notice([*questions[:MOST_ON_HOME], *untold[:MOST_ON_HOME]]),
    )
    title = (own and own.title) or settings.title
    return Page("/", title, body, (own and own.description) or settings.description, layout="index")


def topics_page(settings: SiteSettings, topics: Sequence[AuthoredPage]) -> Page:
    body: list[Content] = []
    for group in settings.groups:
        if cards := [topic.card for topic in topics if topic.header.settings.group == group.id]:
            scope = group.description and p(group.description)
            body.append(section(group.title, f"group-{group.id}", scope, Cards(cards, figures=False)))
    if loose := [topic.card for topic in topics if not topic.header.settings.group]:
        body.append(
            section("Other questions" if body else "All questions", "questions", Cards(loose, figures=False))
        )
    empty = fill(text.NO_TOPIC, path=el("code", "content/topics/NAME.md"), result=link("/results/", "result"))
    body.append(narrow_notice(topic.card for topic in topics))
    return Page("/topics/", "Topics", nodes(body) or [p(empty)], text.TOPICS, layout="index")


@dataclass(frozen=True)
class Filter(Widget):
    """Narrows the list of results. It stays hidden until its script runs."""

    template = "filter"

    choices: dict[str, list[tuple[str, str]]]
    """Each facet's values, with their labels."""

    def plain(self) -> list[Node]:
        return []


def results_page(catalog: Catalog) -> Page:
    current, superseded = _current_and_superseded(catalog)
    heads = [listing.head for listing in reversed(catalog.listings)]
    used = {each.dataset for each in current + superseded}
    facets = {
        "dataset": {
            key: each.short_name or each.name
            for head in heads
            for key, each in head.datasets.items()
            if key in used
        },
        "method": {key: each.name for head in heads for key, each in head.methods.items()},
    }
    choices = {
        name: sorted(values.items(), key=lambda each: each[1].casefold())
        for name, values in facets.items()
        if len(values) > 1
    }
    studies: list[Content] = [
        [link(card.address, listing.head.title), f": {card.question}", f" ({'; '.join(card.tags)})"]
        for listing in catalog.overviews.values()
        if (card := catalog.overview_card(listing))
    ]
    body = nodes(
        Filter(choices) if len(current + superseded) > 1 else None,
        section(
            "Studies", "studies", [p(text.OVERVIEWS), bullets(studies, kind="related")] if studies else None
        ),
        section("Current results", "current", result_list(catalog, current)),
        section(
            "Superseded results",
            "superseded",
            [p(text.SUPERSEDED_RESULTS), result_list(catalog, superseded)] if superseded else None,
        ),
    )
    return Page("/results/", "Results", body or [_nothing_yet()], text.RESULTS, layout="index")


def result_list(catalog: Catalog, results: Sequence[ListedResult]) -> Element | None:
    return el("ul", [_entry(catalog, each) for each in results], kind="entries") if results else None


def _entry(catalog: Catalog, result: ListedResult) -> Element:
    card, newer = catalog.card(result), catalog.newer[result.id]
    content = nodes(
        p(link(card.address, card.question), kind="entry-title"),
        p(result.title, kind="entry-subtitle"),
        map(p, card.details),
        p(fill(text.REPLACED_BY, newer=credits.newer_links(newer))) if newer else None,
        # The list shows no interval.
        tag_line([tag for tag in card.tags if tag != captions.NARROW]),
    )
    facets = {"dataset": [result.dataset], "method": result.methods}
    keywords = catalog.homes[result.id].head.keywords
    attributes = {f"data-{name}": " ".join(values) for name, values in (facets | {"words": keywords}).items()}
    return Element("li", content, attributes)


def tag_line(tags: Sequence[str]) -> Element | None:
    marked = (el("span", el("em", tag), kind="tag" + " stale" * (tag == captions.SUPERSEDED)) for tag in tags)
    return p(joined(" ", marked)) if tags else None


def releases_page(catalog: Catalog) -> Page:
    known = {listing.id for listing in catalog.listings}
    body = []
    for listing in catalog.listings:
        release, card = listing.head, catalog.overview_card(listing)
        older = (
            credits.release_link(name) if name in known else text.NOT_HERE.format(name=name)
            for name in release.supersedes
        )
        body += nodes(
            heading(2, release.title, f"release-{listing.id}"),
            [
                credits.superseded(each.title, newer)
                for each in listing.results
                if (newer := catalog.newer[each.id])
            ],
            p(release.question),
            facts(
                ("Release", el("code", listing.id)),
                ("Date", release.generated_at.isoformat()),
                ("Origin", [f"{wording.origin_tag(release)}. ", credits.origin(release)]),
                ("Publisher", release.publisher and credits.publisher_credit(release.publisher)),
                ("Supersedes", joined(", ", older)),
                ("Overview", link(card.address, card.question) if card else None),
                ("Results", joined("; ", (link(each.card.address, each.title) for each in listing.results))),
                ("Files", downloads(listing)),
                ("SHA-256", notes.digest(listing.sha256)),
            ),
            notes.not_evaluated([release], [None]),
        )
    return Page("/releases/", "Releases", body or [_nothing_yet()], text.RELEASES, layout="index")


def downloads(listing: Listing) -> list[Node]:
    return joined(" · ", [link(listing.file, listing.name), link(listing.csv, "CSV")])


def _current_and_superseded(catalog: Catalog) -> tuple[list[ListedResult], list[ListedResult]]:
    results = [each for listing in catalog.listings for each in listing.results]
    return (
        [each for each in results if not catalog.newer[each.id]],
        [each for each in results if catalog.newer[each.id]],
    )


def _first(cards: list[Card], address: str, what: str) -> Content:
    more = p(link(address, f"All {what}s")) if len(cards) > MOST_ON_HOME else None
    return [Cards(cards[:MOST_ON_HOME]), more] if cards else None


def _nothing_yet() -> Element:
    return p(fill(text.NOTHING_YET, home=link("/", "home page")))
