"""schema.org descriptions, for dataset search engines."""

from typing import Any

from bcipress.prose import full_stop, sentence
from bcipress.release.model import Dataset
from bcipress.render.document.links import href_from
from bcipress.render.report import wording
from bcipress.render.report.licences import licence
from bcipress.render.report.published import Published
from bcipress.render.settings import SiteSettings

LONGEST_DESCRIPTION = 5000


def result_json_ld(published: Published, settings: SiteSettings, csv: str) -> dict[str, Any]:
    result, release, publisher = published.result, published.release, published.release.publisher
    description = (
        f"{'Superseded. ' * bool(published.superseded_by)}{wording.origin_tag(release)}. "
        f"{full_stop(result.question)} Aggregate results on {published.dataset.name}: "
        f"{published.people}, tested on {result.design.held_out}."
    )
    terms = publisher or settings
    authors = [
        _given(
            {"@type": "Organization" if each.name else "Person", "name": each.full_name, "sameAs": each.orcid}
        )
        for each in settings.credited
    ]
    downloads = [
        {
            "@type": "DataDownload",
            "encodingFormat": kind,
            "contentUrl": href_from(published.address, file, settings.base_url),
        }
        for kind, file in (("application/json", published.file), ("text/csv", csv))
    ]
    return _dataset(result.title, description) | _given(
        {
            "url": settings.url(published.address),
            "datePublished": release.generated_at.isoformat(),
            "version": release.release_id,
            "keywords": release.keywords,
            "creator": [{"@type": "Organization", "name": publisher.name, "url": publisher.url}]
            if publisher
            else authors,
            "license": licence(terms.license, terms.license_url).url,
            "isBasedOn": published.dataset.source,
            "variableMeasured": [published.measure(metric) for metric in result.metrics],
            "distribution": downloads,
        }
    )


def dataset_json_ld(dataset: Dataset, *, simulated: bool) -> dict[str, Any]:
    said = ["Simulated data" if simulated else None, dataset.description, dataset.attribution]
    description = (
        " ".join(map(sentence, filter(None, said))) + " This page gives its terms and the results on it."
    )
    return _dataset(dataset.name, description + " The recordings are not published here.") | _given(
        {
            "sameAs": dataset.source,
            "license": licence(dataset.license, dataset.license_url).url,
            "version": dataset.version,
        }
    )


def _dataset(name: str, description: str) -> dict[str, Any]:
    return {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": name,
        "description": description[:LONGEST_DESCRIPTION],
    }


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
