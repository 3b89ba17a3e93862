"""The index of releases, and each release's figures as a tidy table."""

import csv
import io
import json
from collections.abc import Iterator, Sequence

from bcipress.release.model import Estimate, Release, Uncertain
from bcipress.release.schema import SCHEMA_FILE
from bcipress.render.catalog import Catalog
from bcipress.render.report.published import Published
from bcipress.render.settings import SiteSettings

INDEX = "/data/index.json"
SCHEMA = f"/schemas/{SCHEMA_FILE.name}"
_SHARED = (
    "release_id",
    "origin",
    "publisher",
    "superseded_by",
    "result",
    "dataset",
    "people",
    "unit",
    "scored_in",
)
_OWN = (
    "kind",
    "id",
    "label",
    "condition",
    "metric",
    "value",
    "interval_low",
    "interval_high",
    "interval_method",
)
_RARE = (
    "no_interval_reason",
    "lowest_shuffle",
    "highest_shuffle",
    "seed",
    "helped",
    "harmed",
    "tied",
    "reported_by",
)
_Row = dict[str, str | float | None]


def release_index(settings: SiteSettings, catalog: Catalog) -> str:
    releases = [
        {
            "release_id": each.id,
            "title": each.head.title,
            "generated_at": each.head.generated_at.isoformat(),
            "origin": each.head.origin,
            "publisher": each.head.publisher and each.head.publisher.model_dump(),
            "schema_version": each.schema_version,
            "json": each.file[1:],
            "csv": each.csv[1:],
            "sha256": each.sha256,
            "bytes": each.size,
            "supersedes": each.head.supersedes,
            "superseded_by": catalog.superseded_by[each.id],
            "results": [
                {
                    "id": result.id,
                    "title": result.title,
                    "dataset": result.dataset,
                    "page": result.card.address[1:],
                }
                for result in each.results
            ],
        }
        for each in catalog.listings
    ]
    site = settings.model_dump(
        include={"title", "base_url", "doi", "license", "license_url"}, exclude_none=True
    )
    return (
        json.dumps(site | {"schema": SCHEMA[1:], "releases": releases}, indent=1, ensure_ascii=False) + "\n"
    )


def release_csv(release: Release, superseded_by: Sequence[str]) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\r\n")
    table.writerow(_SHARED + _OWN + _RARE)
    for result in release.results.values():
        publisher = release.publisher and f"{release.publisher.name} ({release.publisher.license})"
        shared = [
            release.release_id,
            release.origin,
            publisher,
            " ".join(superseded_by),
            result.id,
            result.dataset,
        ]
        cells = [*map(_inert, [*shared, result.cohort.people, result.cohort.unit, result.design.held_out])]
        table.writerows(
            [*cells, *map(_inert, map(row.get, _OWN + _RARE))] for row in _rows(Published(release, result))
        )
    return text.getvalue()


def _rows(published: Published) -> Iterator[_Row]:
    result = published.result
    for arm in result.arms:
        for metric, estimate in arm.estimates.items():
            row: _Row = {
                "id": arm.id,
                "label": published.label(arm),
                "condition": arm.condition,
                "metric": metric,
            }
            yield from _estimate_rows(arm.role, row, estimate, result.uncertainty.method)
    for metric, contrasts in result.paired_contrasts.items():
        for contrast in contrasts:
            row = {
                "kind": "difference",
                "id": contrast.id,
                "label": published.label(contrast),
                "metric": metric,
            }
            counts: _Row = {"helped": contrast.helped, "harmed": contrast.harmed, "tied": contrast.tied}
            yield (
                row
                | {"value": contrast.mean_change}
                | _interval(contrast, result.uncertainty.method)
                | counts
            )
    for each in result.references:
        row = {"id": each.id, "label": each.label, "metric": each.metric, "reported_by": each.reported_by}
        yield from _estimate_rows(each.kind, row, each, None)
    for metric, chance in result.chance.items():
        yield {"kind": "chance", "metric": metric, "value": chance}


def _estimate_rows(kind: str, row: _Row, estimate: Estimate, method: str | None) -> Iterator[_Row]:
    own: _Row = {"kind": kind, "value": estimate.mean}
    yield row | own | _interval(estimate, method)
    if found := estimate.shuffles:
        span: _Row = {"lowest_shuffle": found.lowest_replicate, "highest_shuffle": found.highest_replicate}
        yield {**row, "kind": "shuffles", "value": found.shuffled_mean, **span}
    for seed in estimate.per_seed_means or ():
        yield {**row, "kind": "seed", "value": seed.mean, "seed": seed.seed}


def _interval(entry: Uncertain, method: str | None) -> _Row:
    if not entry.interval_95:
        return {"no_interval_reason": entry.no_interval_reason}
    return {
        "interval_low": entry.interval_95[0],
        "interval_high": entry.interval_95[1],
        "interval_method": method,
    }


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{cell}" if type(cell) is str and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
