"""Datasets and methods. Releases may word one differently, so each credit stays with its own."""

from collections import defaultdict
from collections.abc import Sequence

from bcipress.prose import counted
from bcipress.render.catalog import Catalog, ListedResult, Listing
from bcipress.render.document.tree import (
    Content,
    Node,
    Page,
    bullets,
    el,
    heading,
    joined,
    link,
    nodes,
    p,
    section,
)
from bcipress.render.exports.linked_data import dataset_json_ld
from bcipress.render.pages.lists import result_line
from bcipress.render.report import credits, notes
from bcipress.render.report.cards import Card
from bcipress.render.report.wording import ORIGIN_TAGS


def releases_by_dataset(catalog: Catalog) -> dict[str, list[Listing]]:
    """Current releases come first, so that theirs is the wording that heads a page."""
    found = defaultdict(list)
    for listing in _current_first(catalog):
        for dataset_id in listing.head.datasets:
            found[dataset_id].append(listing)
    return dict(sorted(found.items()))


def datasets_page(catalog: Catalog) -> Page:
    entries = []
    for dataset_id, listings in releases_by_dataset(catalog).items():
        dataset = listings[0].head.datasets[dataset_id]
        results = _results(dataset_id, listings)
        gaps = (
            []
            if _simulated(listings)
            else [name for name in ("ethics", "consent") if not getattr(dataset, name)]
        )
        cohorts = {each.cohort.id for _, each in results}
        about = f"{counted(len(results), 'result')} on {counted(len(cohorts), 'cohort')}"
        if superseded := sum(bool(catalog.superseded_by[listing.id]) for listing, _ in results):
            about += f" ({superseded:,} superseded)"
        tags = ["Simulated data"] * _simulated(listings) + [f"No {gap} statement" for gap in gaps]
        entries.append(
            [
                p(link(credits.dataset_address(dataset_id), dataset.name), kind="entry-title"),
                p(f"{about if results else 'No result yet'}. Licence: {dataset.license.rstrip('.')}."),
                p(joined(" ", (el("span", el("em", tag), kind="tag") for tag in tags))) if tags else None,
            ]
        )
    body = bullets(entries, kind="entries") or p("A dataset is listed here once a release uses it.")
    about = "Whose recordings the results rest on, and on what terms. No recording is published here."
    return Page("/datasets/", "Datasets", [body], about, layout="index")


def dataset_page(catalog: Catalog, dataset_id: str, listings: Sequence[Listing]) -> Page:
    wordings = credits.distinct(each.head.datasets[dataset_id] for each in listings)
    terms: list[Content] = []
    for dataset in wordings:
        stating = [each for each in listings if each.head.datasets[dataset_id] == dataset]
        named = f", where it is called “{dataset.name}”" * (dataset.name != wordings[0].name)
        terms += [
            _as_stated(catalog, stating, named),
            credits.dataset_credit(dataset, simulated=_simulated(stating)),
        ]
    cohorts: dict[str, list[tuple[Listing, ListedResult]]] = defaultdict(list)
    for listing, result in _results(dataset_id, listings):
        cohorts[result.cohort.id].append((listing, result))
    results: list[Content] = [p("These cohorts may share people, so they are not added up.")] * (
        len(cohorts) > 1
    )
    for cohort_id, used in cohorts.items():
        cohort = used[0][1].cohort
        results += [
            heading(3, f"A cohort of {cohort.people:,} {cohort.unit}", f"cohort-{cohort_id}"),
            p(f"These {len(used)} results use the same {cohort.unit}, counted once.")
            if len(used) > 1
            else None,
            bullets((result_line(catalog, *each) for each in used), kind="entries"),
        ]
    pending = notes.not_evaluated([each.head for each in listings], [dataset_id])
    body = nodes(
        section("Rights, ethics and consent", "rights", terms),
        section("Results", "results", results),
        section("Not yet evaluated, or withheld", "not-evaluated", pending),
    )
    eyebrow = "Dataset" + " · Simulated data" * _simulated(listings)
    json_ld = dataset_json_ld(wordings[0], simulated=_simulated(listings))
    return Page(credits.dataset_address(dataset_id), wordings[0].name, body, None, eyebrow, json_ld=json_ld)


def methods_page(catalog: Catalog) -> Page:
    by_method = defaultdict(list)
    for listing in _current_first(catalog):
        for method_id in listing.head.methods:
            by_method[method_id].append(listing)
    body: list[Content] = []
    for method_id, listings in sorted(
        by_method.items(), key=lambda each: each[1][0].head.methods[each[0]].name.casefold()
    ):
        wordings = credits.distinct(each.head.methods[method_id] for each in listings)
        body.append(heading(2, wordings[0].name, f"method-{method_id}"))
        for method in wordings:
            stating = [each for each in listings if each.head.methods[method_id] == method]
            uses = (
                _use(result.card.marked(catalog.superseded_by[each.id]), result.title)
                for each in stating
                for result in each.results
                if method_id in result.methods
            )
            body += [
                _as_stated(catalog, stating) if len(wordings) > 1 else None,
                credits.method_credit(method, joined("; ", uses)),
            ]
    about = "The features, classifiers and models behind the results, each with its licence status."
    return Page(
        "/methods/", "Methods", nodes(body or p("A method is listed here once a release credits it.")), about
    )


def _use(card: Card, title: str) -> Content:
    tags = [tag for tag in card.tags if tag != ORIGIN_TAGS["evaluated"]]
    return [link(card.address, title), f" ({'; '.join(tags)})" if tags else None]


def _current_first(catalog: Catalog) -> list[Listing]:
    return sorted(catalog.listings, key=lambda each: bool(catalog.superseded_by[each.id]))


def _results(dataset_id: str, listings: Sequence[Listing]) -> list[tuple[Listing, ListedResult]]:
    return [(listing, each) for listing in listings for each in listing.results if each.dataset == dataset_id]


def _simulated(listings: Sequence[Listing]) -> bool:
    return all(each.head.origin == "simulated" for each in listings)


def _as_stated(catalog: Catalog, listings: Sequence[Listing], more: str = "") -> Node:
    return p(
        "As stated in ",
        joined(
            ", ",
            (
                [credits.release_link(each.id), " (superseded)" * bool(catalog.superseded_by[each.id])]
                for each in listings
            ),
        ),
        f"{more}.",
        kind="aside",
    )
