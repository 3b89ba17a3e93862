"""How to cite a page: as a reference to copy, as BibTeX and as tags for reference managers."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from bcipress.prose import full_stop, series
from bcipress.release.model import Publisher, Release
from bcipress.render.document.tree import Content, Node, el, joined, link, nodes, p, slug, text_of
from bcipress.render.report import bibtex, captions, credits
from bcipress.render.report.folding import folded
from bcipress.render.report.published import Newer, Published
from bcipress.render.report.wording import fill
from bcipress.render.settings import Author, SiteSettings


class Citation(NamedTuple):
    settings: SiteSettings
    title: str
    address: str
    sources: Sequence[tuple[Release, Sequence[Newer]]]
    """Each release behind the page, with what replaces the results that it shows."""
    updated: date | None = None
    """For the whole site, which names no release."""

    @property
    def dated(self) -> date | None:
        return max((release.generated_at for release, _ in self.sources), default=self.updated)

    @property
    def publishers(self) -> list[Publisher]:
        return credits.distinct(release.publisher for release, _ in self.sources if release.publisher)

    @property
    def authors(self) -> Sequence[Author]:
        """A generated page of republished figures is their publisher's work. A written page is the site's."""
        if self.publishers and self.address.startswith("/results/"):
            return [Author(name=each.name) for each in self.publishers]
        return self.settings.credited

    def notes(self) -> list[Content]:
        releases = [
            [
                fill(
                    captions.CITED_RELEASE,
                    release=credits.release_link(release.release_id),
                    date=release.generated_at.isoformat(),
                ),
                fill(captions.CITED_NEWER, newer=credits.newer_links(newer)) if newer else None,
                ", simulated data" * (release.origin == "simulated"),
                ".",
            ]
            for release, newer in self.sources
        ]
        figures = (
            fill(captions.CITED_PUBLISHER, credit=credits.publisher_credit(each)) for each in self.publishers
        )
        return [*releases, *figures]

    def reference(self) -> list[Node]:
        settings, url = self.settings, self.settings.url(self.address)
        authors = series(author.full_name for author in self.authors)
        parts: list[Content] = [
            full_stop(authors + (f" ({self.dated.year})" if self.dated else "")),
            el("em", full_stop(self.title)),
            full_stop(settings.title) if settings.title not in (self.title, authors) else None,
            *self.notes(),
            url and link(url, url),
            settings.doi and credits.doi_link(settings.doi),
        ]
        return joined(" ", parts)

    def bibtex(self) -> str:
        site = re.sub("[^a-z0-9-]", "", slug(self.settings.title)).strip("-") or "site"
        page = re.sub(r"[^A-Za-z0-9_-]+", ":", self.address.removeprefix("/results")).rstrip(":")
        return bibtex.entry(
            site + page,
            self.authors,
            {
                "title": self.title,
                "howpublished": self.settings.title * (self.title != self.settings.title),
                "note": text_of(joined(" ", self.notes())).removesuffix("."),
            },
            {
                "year": str(self.dated.year) if self.dated else None,
                "doi": self.settings.doi,
                "url": self.settings.url(self.address),
            },
        )


def citation_of(settings: SiteSettings, title: str, address: str, results: Sequence[Published]) -> Citation:
    sources: dict[str, tuple[Release, list[Newer]]] = {}
    for each in results:
        newer = sources.setdefault(each.release.release_id, (each.release, []))[1]
        newer += [found for found in each.superseded_by if found not in newer]
    return Citation(settings, title, address, list(sources.values()))


def cite(settings: SiteSettings, title: str, address: str, results: Sequence[Published]) -> list[Node]:
    citation = citation_of(settings, title, address, results)
    files = {each.file: each.release.release_id for each in results}
    more = fill(
        captions.CITE_MORE if files else captions.CITE_SITE,
        files=joined(", ", (link(file, name) for file, name in files.items())),
        site=link("/api/#cite", "BibTeX and CITATION.cff"),
    )
    code = el("pre", el("code", citation.bibtex(), kind="language-bibtex"), tabindex="0")
    return nodes(p(citation.reference(), kind="citation"), folded("BibTeX", code), p(more, kind="aside"))


def citation_tags(
    settings: SiteSettings, title: str, address: str, results: Sequence[Published]
) -> list[tuple[str, str]]:
    """Return the Highwire tags that Google Scholar and Zotero read. The site's DOI is not the page's."""
    citation = citation_of(settings, title, address, results)
    if not citation.dated:
        return []
    stale = f" ({captions.SUPERSEDED})" * any(each.superseded_by for each in results)
    names = (
        ", ".join(filter(None, [each.family, each.given])) or each.full_name for each in citation.authors
    )
    tags = [
        ("citation_title", title + stale),
        *(("citation_author", name) for name in names),
        ("citation_publication_date", f"{citation.dated:%Y/%m/%d}"),
        ("citation_technical_report_institution", settings.title),
        (
            "citation_technical_report_number",
            ", ".join(release.release_id for release, _ in citation.sources),
        ),
        ("citation_public_url", settings.url(address)),
    ]
    return [(name, content) for name, content in tags if content]
