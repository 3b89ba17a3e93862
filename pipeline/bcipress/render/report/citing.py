"""How to cite a page, and the releases behind it."""

from collections.abc import Sequence

from bcipress.prose import full_stop, series
from bcipress.render.document.tree import Content, Node, el, joined, link, nodes, p
from bcipress.render.report import credits
from bcipress.render.report.published import Published
from bcipress.render.settings import SiteSettings


def cite(settings: SiteSettings, title: str, address: str, results: Sequence[Published]) -> list[Node]:
    releases = {each.release.release_id: each for each in results}.values()
    authors = series(author.full_name for author in settings.credited)
    year = f" ({max(each.release.generated_at for each in releases).year})" if releases else ""
    url = settings.url(address)
    reference: list[Content] = [
        full_stop(authors + year),
        el("em", full_stop(title)),
        full_stop(settings.title) if settings.authors and title != settings.title else None,
        url and link(url, url),
        settings.doi and credits.doi_link(settings.doi),
    ]
    sources = [
        nodes(
            credits.release_link(each.release.release_id),
            f" ({each.release.generated_at.isoformat()}; ",
            link(each.file, "JSON"),
            ["; superseded by ", joined(" and ", map(credits.release_link, each.superseded_by))]
            if each.superseded_by
            else None,
            ")",
        )
        for each in releases
    ]
    publishers = credits.distinct(each.release.publisher for each in releases if each.release.publisher)
    return nodes(
        p(joined(" ", reference), kind="citation"),
        [
            p(
                "For the figures that were carried over, cite their publisher: ",
                credits.publisher_credit(each),
            )
            for each in publishers
        ],
        p(
            [
                f"Figures from release{'s' * (len(sources) > 1)} ",
                joined(", ", sources),
                ". Cite the datasets too. ",
            ]
            if sources
            else None,
            link("/api/#cite", "BibTeX and CITATION.cff"),
            ".",
        ),
    )
