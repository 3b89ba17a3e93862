"""The pages that lead to others: home, topics, results and releases."""

from collections.abc import Sequence

from bcipress.prose import counted
from bcipress.render.catalog import Catalog, ListedResult, Listing
from bcipress.render.document.tree import (
    Content,
    Element,
    Node,
    Page,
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
from bcipress.render.pages.authored import AuthoredPage
from bcipress.render.report import credits, notes, wording
from bcipress.render.report.cards import Card, Cards
from bcipress.render.settings import SiteSettings

MOST_ON_HOME = 12


def home_page(
    settings: SiteSettings, catalog: Catalog, topics: Sequence[AuthoredPage], own: Page | None
) -> Page:
    told = {name for topic in topics for name in topic.results}
    current = [
        each
        for listing in catalog.listings
        if not catalog.superseded_by[listing.id]
        for each in listing.results
    ]
    untold = [each.card for each in current if each.id not in told]
    totals = [
        link("/results/", counted(len(current), "result")),
        link("/datasets/", counted(len({each.dataset for each in current}), "dataset")),
        link("/releases/", counted(len(catalog.listings), "release")),
    ]
    body = nodes(
        p(joined(" · ", totals), kind="totals") if current else None,
        el("div", own.body, kind="prose") if own else None,
        section("Questions", "questions", _first([topic.card for topic in topics], "/topics/", "questions")),
        section(
            "Further results" if topics else "Results", "results", _first(untold, "/results/", "results")
        ),
        None if catalog.listings else section("Nothing is published yet", "start", _first_steps()),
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
    empty = p(
        ["No topic page has been written yet. Add one as ", el("code", "content/topics/NAME.md"), ". "],
        ["Every ", link("/results/", "result"), " has a page without it."],
    )
    about = "Each page takes one question, and answers it from the published results."
    return Page("/topics/", "Topics", nodes(body or empty), about, layout="index")


def results_page(catalog: Catalog) -> Page:
    body = [
        [
            heading(2, listing.head.title, f"release-{listing.id}"),
            bullets((result_line(catalog, listing, each) for each in listing.results), kind="entries"),
        ]
        for listing in catalog.listings
    ]
    about = "Every result, newest release first. Each has its own protocol, so none is ranked."
    return Page("/results/", "Results", nodes(body or _first_steps()), about, layout="index")


def result_line(catalog: Catalog, listing: Listing, result: ListedResult) -> list[Node]:
    card, cohort = result.card.marked(catalog.superseded_by[listing.id]), result.cohort
    dataset = link(credits.dataset_address(result.dataset), listing.head.datasets[result.dataset].name)
    return [
        p(link(card.address, card.question), kind="entry-title"),
        p(f"{result.title}. ", dataset, f": {cohort.people:,} {cohort.unit}, scored in {result.held_out}."),
        p(joined(" ", (el("span", el("em", tag), kind="tag") for tag in card.tags))),
    ]


def releases_page(catalog: Catalog) -> Page:
    known = {listing.id for listing in catalog.listings}
    body = []
    for listing in catalog.listings:
        release, newer = listing.head, catalog.superseded_by[listing.id]
        older = (
            credits.release_link(name) if name in known else f"{name} (not on this site)"
            for name in release.supersedes
        )
        body += nodes(
            heading(2, release.title, f"release-{listing.id}"),
            credits.notice("Superseded", credits.superseded(listing.id, newer), kind="warning")
            if newer
            else None,
            p(release.question),
            facts(
                ("Release", el("code", listing.id)),
                ("Date", release.generated_at.isoformat()),
                ("Origin", [f"{wording.origin_tag(release)}. ", credits.origin(release)]),
                ("Publisher", release.publisher and credits.publisher_credit(release.publisher)),
                ("Supersedes", joined(", ", older)),
                ("Results", joined("; ", (link(each.card.address, each.title) for each in listing.results))),
                ("Files", downloads(listing)),
                ("SHA-256", el("code", listing.sha256)),
            ),
            notes.not_evaluated([release], [None]),
        )
    about = "Each release is one file of aggregate figures. Its hash tells you that you have the same file."
    return Page("/releases/", "Releases", body or nodes(_first_steps()), about, layout="index")


def downloads(listing: Listing) -> list[Node]:
    return joined(" · ", [link(listing.file, listing.name), link(listing.csv, "CSV")])


def _first(cards: list[Card], address: str, what: str) -> Content:
    more = p(link(address, f"All {what}")) if len(cards) > MOST_ON_HOME else None
    return [Cards(cards[:MOST_ON_HOME]), more] if cards else None


def _first_steps() -> list[Element]:
    return [
        p("This site has no release yet. Evaluate a study, then build again, and its result gets a page:"),
        el("pre", el("code", "bcipress evaluate data/studies/STUDY.toml\nbcipress build"), tabindex="0"),
        p(
            "With no study file yet, ",
            el("code", "bcipress draft PATH"),
            " writes one for your recordings or results.",
        ),
    ]
