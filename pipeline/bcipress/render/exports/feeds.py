"""The Atom feed, the sitemap and llms.txt."""

from collections.abc import Iterable, Sequence
from datetime import UTC
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bcipress.prose import sentence
from bcipress.render.catalog import Catalog, Listing
from bcipress.render.document.links import copy_of, href_from
from bcipress.render.document.markdown import MarkdownWriter
from bcipress.render.document.tree import bullets, el, heading, link, nodes, p, section, text_of
from bcipress.render.exports.data import INDEX, SCHEMA
from bcipress.render.report import credits, wording
from bcipress.render.report.cards import narrow_notice
from bcipress.render.settings import SiteSettings
from bcipress.render.writer import WrittenPage


def atom_feed(settings: SiteSettings, catalog: Catalog) -> str:
    def href(address: str) -> str:
        return href_from("/feed.xml", address, settings.base_url)

    def updated(listing: Listing) -> str:
        # Being superseded is news too.
        newer = (each.release for result in listing.results for each in catalog.newer[result.id])
        return max(dates[name] for name in (listing.id, *newer))

    dates = {each.id: _moment(each) for each in catalog.listings}
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    site = uuid5(NAMESPACE_URL, settings.base_url or settings.title)
    _add(feed, id=site.urn, title=settings.title, updated=max(dates.values(), default="1970-01-01T00:00:00Z"))
    SubElement(feed, "link", href=href("/"))
    SubElement(feed, "link", rel="self", href=href("/feed.xml"))
    for author in settings.credited:
        _add(SubElement(feed, "author"), name=author.full_name)
    for listing in catalog.listings:
        release = listing.head
        marks = [
            *filter(None, [catalog.mark(listing)]),
            *[wording.origin_tag(release)] * (release.origin != "evaluated"),
        ]
        said = [text_of(credits.origin(release))]
        if card := catalog.overview_card(listing):
            said.append(wording.spaced(card.question, card.answer))
        for each in listing.results:
            stale = credits.superseded(each.title, newer) if (newer := catalog.newer[each.id]) else None
            said.append(
                wording.spaced(text_of(stale), each.card.question, each.card.answer, *each.card.cautions)
            )
        said.append(text_of(narrow_notice(each.card for each in listing.results)))
        _add(
            entry := SubElement(feed, "entry"),
            id=uuid5(site, listing.id).urn,
            title=release.title + f" ({'; '.join(marks)})" * bool(marks),
            published=dates[listing.id],
            updated=updated(listing),
            summary="\n\n".join(filter(None, said)),
        )
        SubElement(entry, "link", href=href(f"/releases/#release-{listing.id}"))
        SubElement(entry, "link", rel="enclosure", type="application/json", href=href(listing.file))
    return _document(feed)


def sitemap(base_url: str, addresses: Iterable[str]) -> str:
    urls = Element("urlset", xmlns="http://www.sitemaps.org/schemas/sitemap/0.9")
    for address in addresses:
        _add(SubElement(urls, "url"), loc=base_url + address[1:])
    return _document(urls)


def llms_txt(settings: SiteSettings, pages: Sequence[WrittenPage]) -> str:
    groups: dict[str, list[WrittenPage]] = {
        "Topics": [],
        "Results": [],
        "Datasets": [],
        "Methods": [],
        "About": [],
    }
    for page in pages:
        folder, _, rest = page.address[1:].partition("/")
        groups.get(folder.capitalize() if rest else "", groups["About"]).append(page)
    lists = {
        name: bullets([link(copy_of(page.address), page.title), _about(page)] for page in listed)
        for name, listed in groups.items()
    }
    content = nodes(
        heading(1, settings.title),
        settings.description and el("blockquote", settings.description),
        p("Quote a figure with its interval, its design, its origin and its limits."),
        [section(name, name, listed) for name, listed in lists.items()],
        section(
            "Data", "data", bullets([link(INDEX, "Index of releases"), link(SCHEMA, "Schema of a release")])
        ),
    )
    return MarkdownWriter("/llms.txt", settings.base_url).markdown(content) + "\n"


def _moment(listing: Listing) -> str:
    day, moment = listing.written
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if moment.year > 1 else f"{day}T00:00:00Z"


def _about(page: WrittenPage) -> str:
    said = " ".join(map(sentence, filter(None, [page.description, *page.tags])))
    return said and f": {said}"


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
