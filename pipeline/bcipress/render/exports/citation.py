"""The site and its results as BibTeX, and the site as CITATION.cff."""

import yaml

from bcipress.render.catalog import Catalog, Listing
from bcipress.render.report.citing import Citation
from bcipress.render.report.licences import licence
from bcipress.render.report.published import Newer
from bcipress.render.settings import SiteSettings


def bibtex(settings: SiteSettings, catalog: Catalog) -> str:
    """Return the site's entry, and then the one that each result's page gives."""
    newest = catalog.listings[0].head.generated_at if catalog.listings else None
    results = (
        Citation(settings, each.card.question, each.card.address, [(listing.head, catalog.newer[each.id])])
        for listing in catalog.listings
        for each in listing.results
    )
    studies = (
        Citation(settings, card.question, card.address, [(listing.head, _newer(catalog, listing))])
        for listing in catalog.listings
        if (card := catalog.overview_card(listing))
    )
    site = Citation(settings, settings.title, "/", [], newest)
    return "\n\n".join(each.bibtex() for each in (site, *studies, *results))


def _newer(catalog: Catalog, listing: Listing) -> list[Newer]:
    return [*dict.fromkeys(newer for each in listing.results for newer in catalog.newer[each.id])]


def citation_cff(settings: SiteSettings, catalog: Catalog) -> str:
    people = (
        {"name": each.name, "given-names": each.given, "family-names": each.family, "orcid": each.orcid}
        for each in settings.credited
    )
    authors = [{key: value for key, value in person.items() if value} for person in people]
    terms = licence(settings.license, settings.license_url)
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
        "license": terms.spdx,
        "license-url": terms.url,
    }
    return yaml.safe_dump(
        {key: value for key, value in fields.items() if value}, sort_keys=False, allow_unicode=True
    )
