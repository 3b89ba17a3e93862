"""The site and its releases as BibTeX, and the site as CITATION.cff."""

import re

import yaml

from bcipress.render.catalog import Catalog
from bcipress.render.document.tree import slug
from bcipress.render.report import wording
from bcipress.render.settings import Author, SiteSettings

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"} | {
    character: f"\\{character}" for character in "#$%&_"
}


def bibtex(settings: SiteSettings, catalog: Catalog) -> str:
    authors = " and ".join(map(_tex_name, settings.credited))
    year = catalog.listings[0].head.generated_at.year if catalog.listings else None
    name = re.sub("[^a-z0-9-]", "", slug(settings.title)).strip("-") or "site"
    entries = [
        _entry(name, settings.title, author=authors, year=year, doi=settings.doi, url=settings.base_url)
    ]
    for listing in catalog.listings:
        release, publisher = listing.head, listing.head.publisher
        note = f"Release {listing.id}. {wording.origin_tag(release)}"
        if newer := catalog.superseded_by[listing.id]:
            note += f". Superseded by {', '.join(newer)}"
        entries.append(
            _entry(
                f"{name}:{listing.id}",
                release.title,
                author=f"{{{_tex(publisher.name)}}}" if publisher else authors,
                year=release.generated_at.year,
                note=_tex(note + (f" by {settings.title}" if publisher and not newer else "")),
                doi=publisher.doi if publisher else settings.doi,
                url=publisher.url if publisher else settings.url(listing.file),
            )
        )
    return "\n\n".join(entries)


def citation_cff(settings: SiteSettings, catalog: Catalog) -> str:
    people = (
        {"name": each.name, "given-names": each.given, "family-names": each.family, "orcid": each.orcid}
        for each in settings.credited
    )
    authors = [{key: value for key, value in person.items() if value} for person in people]
    fields = {
        "cff-version": "1.2.0",
        "message": "Cite this site, and the datasets and publishers that its pages credit.",
        "type": "dataset",
        "title": settings.title,
        "abstract": settings.description,
        "authors": [author for at, author in enumerate(authors) if author not in authors[:at]],
        "date-released": catalog.listings[0].head.generated_at.isoformat() if catalog.listings else None,
        "doi": settings.doi,
        "url": settings.base_url,
        "license-url": settings.license_url,
    }
    return yaml.safe_dump(
        {key: value for key, value in fields.items() if value}, sort_keys=False, allow_unicode=True
    )


def _entry(key: str, title: str, **fields: object) -> str:
    lines = [
        f"  {name} = {{{value}}},"
        for name, value in {"title": f"{{{_tex(title)}}}", **fields}.items()
        if value
    ]
    return "\n".join([f"@misc{{{key},", *lines, "}"])


def _tex_name(author: Author) -> str:
    if author.name:
        return f"{{{_tex(author.name)}}}"
    return ", ".join(_tex(part) for part in (author.family, author.given) if part)


def _tex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_TEX))
