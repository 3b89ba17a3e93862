"""The index of releases, and each release's figures as a tidy table."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence

from bcipress.release.figures import Number, numbers_in
from bcipress.release.model import (
    Arm,
    Contrast,
    PooledContrast,
    Reference,
    Release,
    SeedMean,
    ShuffleRange,
    Uncertain,
)
from bcipress.release.schema import SCHEMA_FILE
from bcipress.render.catalog import Catalog
from bcipress.render.report.published import Newer, Published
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
_COLUMNS = {
    **dict.fromkeys(["mean", "mean_change", "shuffled_mean", "mean_rank"], "value"),
    **{name: name for name in ("helped", "harmed", "tied")},
    "lowest_replicate": "lowest_shuffle",
    "highest_replicate": "highest_shuffle",
}
"""The fields that share their figure's row. Any other number gets a row of its own."""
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
            "overview": card.address[1:] if (card := catalog.overview_card(each)) else None,
            "results": [
                {
                    "id": result.id,
                    "title": result.title,
                    "dataset": result.dataset,
                    "page": result.card.address[1:],
                    "superseded_by": [newer.result for newer in catalog.newer[result.id]],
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


def release_csv(release: Release, newer: Mapping[str, Sequence[Newer]]) -> str:
    def write(about: list[object], rows: Iterable[_Row]) -> None:
        cells = [*map(inert, [release.release_id, release.origin, publisher, *about])]
        table.writerows([*cells, *(each and inert(each) for each in map(row.get, own))] for row in rows)

    text, own = io.StringIO(), _OWN + _RARE
    table = csv.writer(text, lineterminator="\r\n")
    table.writerow(_SHARED + own)
    publisher = release.publisher and f"{release.publisher.name} ({release.publisher.license})"
    for result in release.results.values():
        by, cohort = " ".join(dict.fromkeys(each.release for each in newer[result.id])), result.cohort
        about = [by, result.id, result.dataset, cohort.people, cohort.unit, result.design.held_out]
        write(about, _rows(numbers_in(result), Published(release, result)))
    if release.overview:
        stale = {each.release: None for name in release.results for each in newer[name]}
        write([" ".join(stale), *[None] * 5], _rows(numbers_in(release.overview), None))
    return text.getvalue()


def _rows(numbers: Iterable[Number], published: Published | None) -> list[_Row]:
    """Return the figures with their intervals, then chance levels, then every other number."""
    figures: dict[int, _Row] = {}
    others: list[_Row] = []
    for number in numbers:
        if number.field in _COLUMNS:
            if id(number.holder) not in figures:
                figures[id(number.holder)] = _figure(number, published)
            figures[id(number.holder)][_COLUMNS[number.field]] = number.value
        elif number.field != "interval_95" and number.path != ("cohort", "people"):
            others.append(_whose(number, published) | {"kind": _place(number), "value": number.value})
    return [*figures.values(), *sorted(others, key=lambda row: row["kind"] != "chance")]


def _whose(number: Number, published: Published | None) -> _Row:
    row: _Row = {"metric": number.metric}
    if entry := number.entry:
        own = published and not isinstance(entry, PooledContrast) and published.label(entry)
        row |= {"id": entry.id, "label": own or entry.label, "condition": getattr(entry, "condition", None)}
        row["reported_by"] = getattr(entry, "reported_by", None)
    return row


def _figure(number: Number, published: Published | None) -> _Row:
    row, holder, entry = _whose(number, published), number.holder, number.entry
    if isinstance(holder, ShuffleRange):
        return row | {"kind": "shuffles"}
    if isinstance(holder, SeedMean):
        return row | {"kind": "seed", "seed": holder.seed}
    match entry:
        case Arm():
            row["kind"] = entry.role
        case Reference():
            row["kind"] = entry.kind
        case Contrast():
            row["kind"] = "difference"
        case PooledContrast():
            row["kind"] = "pooled_difference"
        case None:
            row |= {"kind": number.field, "id": number.names[-2]}
    if isinstance(holder, Uncertain):
        row["no_interval_reason"] = holder.no_interval_reason
        if holder.interval_95:
            ours = published and not isinstance(entry, Reference) and published.result.uncertainty.method
            row["interval_low"], row["interval_high"] = holder.interval_95
            row["interval_method"] = ours or None
    return row


def _place(number: Number) -> str:
    """Name a number by its path, less what the other columns say, as `permutation.p_value`."""
    if isinstance(number.entry, Reference) and number.field == "chance":
        # Under the plain name it would pass for the result's own.
        return "reference_chance"
    steps = (
        key if isinstance(key, str) else name for key, name in zip(number.path, number.names, strict=True)
    )
    names = [name for name in steps if name != number.metric]
    return ".".join(map(str, names[2:] if number.entry else names))


def inert(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{cell}" if type(cell) is str and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
