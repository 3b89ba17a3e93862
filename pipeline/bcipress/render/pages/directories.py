"""Datasets and methods. Releases may word one differently, so each credit stays with its own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from bcipress.prose import counted, full_stop
from bcipress.release.model import Method, Release
from bcipress.render.catalog import Catalog, ListedResult, Listing
from bcipress.render.document.tree import (
    Content,
    Node,
    Page,
    bullets,
    heading,
    joined,
    link,
    nodes,
    p,
    section,
)
from bcipress.render.exports.linked_data import dataset_json_ld
from bcipress.render.pages import text
from bcipress.render.pages.lists import result_list, tag_line
from bcipress.render.pages.score_lists import score_list
from bcipress.render.report import captions, credits, notes
from bcipress.render.report.cards import Card
from bcipress.render.report.licences import licence
from bcipress.render.report.wording import fill


def releases_by_dataset(catalog: Catalog) -> dict[str, list[Listing]]:
    return _releases_by(catalog, lambda release: release.datasets)


def releases_by_method(catalog: Catalog) -> dict[str, list[Listing]]:
    return _releases_by(catalog, lambda release: {key.lower() for key in release.methods})


def _releases_by(catalog: Catalog, ids: Callable[[Release], Iterable[str]]) -> dict[str, list[Listing]]:
    """Current releases come first, so that theirs is the wording that heads a page."""
    found = defaultdict(list)
    for listing in sorted(catalog.listings, key=lambda each: bool(catalog.superseded_by[each.id])):
        for name in ids(listing.head):
            found[name].append(listing)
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
        cohorts = {each.cohort.id for each in results}
        about = text.RESULTS_ON.format(
            results=counted(len(results), "result"), cohorts=counted(len(cohorts), "cohort")
        )
        if superseded := sum(bool(catalog.newer[each.id]) for each in results):
            about += f" ({superseded:,} superseded)"
        tags = ["Simulated data"] * _simulated(listings) + [text.NO_STATEMENT.format(gap=gap) for gap in gaps]
        terms = licence(dataset.license).name
        entries.append(
            [
                p(link(credits.dataset_address(dataset_id), dataset.name), kind="entry-title"),
                p(f"{about if results else text.NO_RESULT}. Licence: {full_stop(terms)}"),
                tag_line(tags),
            ]
        )
    body = bullets(entries, kind="entries") or p(text.NO_DATASET)
    return Page("/datasets/", "Datasets", [body], text.DATASETS, layout="index")


def dataset_page(catalog: Catalog, dataset_id: str, listings: Sequence[Listing]) -> Page:
    wordings = credits.distinct(each.head.datasets[dataset_id] for each in listings)
    terms: list[Content] = []
    for dataset in wordings:
        stating = [each for each in listings if each.head.datasets[dataset_id] == dataset]
        named = text.CALLED.format(name=dataset.name) * (dataset.name != wordings[0].name)
        terms += [
            _as_stated(catalog, stating, named),
            credits.dataset_credit(dataset, simulated=_simulated(stating)),
        ]
    cohorts = defaultdict(list)
    for result in sorted(_results(dataset_id, listings), key=lambda each: bool(catalog.newer[each.id])):
        cohorts[result.cohort.id].append(result)
    results: list[Content] = [p(text.SHARED_PEOPLE) if len(cohorts) > 1 else None]
    for cohort_id, used in cohorts.items():
        cohort = used[0].cohort
        results += [
            heading(3, text.COHORT.format(people=f"{cohort.people:,} {cohort.unit}"), f"cohort-{cohort_id}"),
            p(text.COUNTED_ONCE.format(count=len(used), unit=cohort.unit)) if len(used) > 1 else None,
            result_list(catalog, used),
        ]
    pending = notes.not_evaluated([each.head for each in listings], [dataset_id])
    body = nodes(
        section("Rights, ethics and consent", "rights", terms),
        section("Results", "results", results),
        section("Scores", "scores", score_list(catalog, _results(dataset_id, listings))),
        section("Not yet evaluated, or withheld", "not-evaluated", pending),
    )
    eyebrow = "Dataset" + " · Simulated data" * _simulated(listings)
    json_ld = dataset_json_ld(wordings[0], simulated=_simulated(listings))
    return Page(credits.dataset_address(dataset_id), wordings[0].name, body, None, eyebrow, json_ld=json_ld)


def methods_page(catalog: Catalog) -> Page:
    body: list[Content] = []
    by_method = {key: _stated(key, listings) for key, listings in releases_by_method(catalog).items()}
    for key, stated in sorted(by_method.items(), key=lambda each: each[1][0].method.name.casefold()):
        title = link(credits.method_address(key), stated[0].method.name)
        body += [
            heading(2, title, f"method-{stated[0].id}"),
            _method_credits(catalog, stated, with_uses=True),
        ]
    return Page("/methods/", "Methods", nodes(body or p(text.NO_METHOD)), text.METHODS)


def method_page(catalog: Catalog, key: str, listings: Sequence[Listing]) -> Page:
    stated = _stated(key, listings)
    results = {each.id: each for own in stated for each in own.results}
    scores = score_list(catalog, [*results.values()], {each.id for each in stated})
    body = nodes(
        _method_credits(catalog, stated, with_uses=False),
        section(
            "Scores", "scores", [p(text.PART_OF_ARM), scores] if scores else p(full_stop(text.NO_RESULT))
        ),
    )
    return Page(credits.method_address(key), stated[0].method.name, body, None, "Method")


class _Stated(NamedTuple):
    """A method as one release credits it."""

    listing: Listing
    id: str
    method: Method

    @property
    def results(self) -> list[ListedResult]:
        return [each for each in self.listing.results if self.id in each.methods]


def _stated(key: str, listings: Sequence[Listing]) -> list[_Stated]:
    return [
        _Stated(each, *pair)
        for each in listings
        for pair in each.head.methods.items()
        if pair[0].lower() == key
    ]


def _method_credits(catalog: Catalog, stated: Sequence[_Stated], *, with_uses: bool) -> Content:
    wordings, said = credits.distinct(each.method for each in stated), list[Content]()
    for method in wordings:
        stating = [each for each in stated if each.method == method]
        uses = (_use(catalog.card(each), each.title) for own in stating for each in own.results)
        said += [
            _as_stated(catalog, [each.listing for each in stating]) if len(wordings) > 1 else None,
            credits.method_credit(method, joined("; ", uses) if with_uses else None),
        ]
    return said


def _use(card: Card, title: str) -> Content:
    tags = [tag for tag in card.tags if tag not in (captions.ORIGIN_TAGS["evaluated"], captions.NARROW)]
    return [link(card.address, title), f" ({'; '.join(tags)})" if tags else None]


def _results(dataset_id: str, listings: Sequence[Listing]) -> list[ListedResult]:
    return [each for listing in listings for each in listing.results if each.dataset == dataset_id]


def _simulated(listings: Sequence[Listing]) -> bool:
    return all(each.head.origin == "simulated" for each in listings)


def _as_stated(catalog: Catalog, listings: Sequence[Listing], more: str = "") -> Node:
    named = (
        nodes(credits.release_link(each.id), " (superseded)" * bool(catalog.superseded_by[each.id]))
        for each in listings
    )
    return p(fill(text.AS_STATED, releases=joined(", ", named), more=more), kind="aside")
