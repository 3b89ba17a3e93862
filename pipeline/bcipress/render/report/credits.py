"""Whose data, methods and figures a page shows, and on what terms. Each credit is its own release's."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from bcipress.prose import full_stop, sentence, series
from bcipress.release.model import Dataset, Link, Method, Publisher, Release
from bcipress.render.document.tree import Content, Element, Node, el, facts, heading, joined, link, nodes, p
from bcipress.render.report import captions, cautions, wording
from bcipress.render.report.cautions import notice
from bcipress.render.report.licences import licence, licence_link
from bcipress.render.report.published import Newer, Published, result_address
from bcipress.render.report.wording import fill, spaced

T = TypeVar("T")


def distinct(items: Iterable[T]) -> list[T]:
    """Drop repeats among things that cannot be hashed."""
    kept: list[T] = []
    for item in items:
        if item not in kept:
            kept.append(item)
    return kept


def dataset_address(dataset_id: str) -> str:
    return f"/datasets/{dataset_id}/"


def release_link(release_id: str) -> Element:
    return link(f"/releases/#release-{release_id}", release_id)


def doi_link(doi: str) -> Element:
    return link(f"https://doi.org/{doi}", f"doi:{doi}")


def newer_links(newer: Sequence[Newer]) -> list[Node]:
    return joined(" and ", (link(result_address(each.result), each.result) for each in newer))


def source_line(results: Sequence[Published]) -> list[Node]:
    """Mark a figure that could be mistaken for its neighbours. The page gives its source, once."""
    marks = {
        captions.ORIGIN_TAGS["simulated"]: any(each.release.origin == "simulated" for each in results),
        captions.SUPERSEDED: any(each.superseded_by for each in results),
        captions.LEAKY: any(each.result.design.leakage_allowed for each in results),
    }
    shown = [mark for mark, applies in marks.items() if applies and not results[0].on_own_page]
    return joined(" ", (el("strong", full_stop(mark)) for mark in shown))


def standalone_credit(results: Sequence[Published]) -> str:
    """Credit results of one release."""
    release = results[0].release
    return captions.STANDALONE.format(
        origin=wording.origin_tag(release) + (f" ({release.publisher.license})" if release.publisher else ""),
        datasets=series(dict.fromkeys(f"{each.dataset.name} ({each.dataset.license})" for each in results)),
        release=release.release_id,
    )


def standalone_source(results: Sequence[Published], *, intervals: bool = True) -> str:
    """Credit a figure that is shown away from the site, with every caution that its page would give."""
    origin = results[0].release.origin
    return spaced(
        *(cautions.about_intervals(results, narrow) for narrow in (False, True) if intervals),
        *map(str, cautions.about_design(results) + cautions.about_weights(results)),
        standalone_credit(results),
        captions.ORIGINS[origin] if origin in ("predictions", "scores") else None,
        cautions.about_corrections(results),
    )


def measured_on(results: Sequence[Published]) -> Element | None:
    names = {each.result.dataset: each.dataset.name for each in results}
    links = (link(dataset_address(key), name) for key, name in names.items())
    return p("Measured on: ", joined("; ", links), kind="measured-on") if names else None


def origin(release: Release) -> list[Node]:
    if not (publisher := release.publisher):
        return [captions.ORIGINS[release.origin]]
    return fill(
        captions.REPUBLISHED,
        publisher=link(publisher.url, publisher.name),
        licence=link(licence(publisher.license, publisher.license_url).url, publisher.license),
        name=publisher.name,
    )


def superseded(title: str, newer: Sequence[Newer]) -> Element:
    said = fill(captions.REPLACED, title=title, newer=newer_links(newer))
    return notice(captions.SUPERSEDED, said, kind="warning")


def notices(results: Sequence[Published]) -> list[Node]:
    """Say once, before any figure, whatever a reader would otherwise wrongly assume."""
    said = [superseded(each.result.title, each.superseded_by) for each in results if each.superseded_by]
    said += [
        notice(*each, kind="warning" * (each.head == captions.LEAKY))
        for each in cautions.about_design(results)
    ]
    by_origin: dict[str, list[Published]] = {}
    for each in results:
        by_origin.setdefault(wording.origin_tag(each.release), []).append(each)
    said += [
        notice(tag, joined(" ", [origin(alike[0].release), cautions.holds_for(alike, results)]))
        for tag, alike in by_origin.items()
        if alike[0].release.origin != "evaluated"
    ]
    said += [notice(*each) for each in cautions.about_weights(results)]
    if narrow := cautions.about_intervals(results, narrow=True):
        said.append(notice(captions.NARROW, narrow))
    aside = spaced(cautions.about_intervals(results, narrow=False), *cautions.about_accuracy(results))
    return nodes(said, p(aside, kind="aside") if aside else None)


def dataset_credit(dataset: Dataset, *, simulated: bool) -> list[Node]:
    def stated(statement: str | None, missing: str) -> Content:
        if statement or simulated:
            return statement or captions.NOT_FOR_SIMULATED
        return el("span", el("strong", "Gap:"), captions.GAP.format(missing=missing), kind="gap")

    return nodes(
        p(dataset.description) if dataset.description else None,
        facts(
            ("Credit", dataset.attribution),
            ("Version", dataset.version),
            ("Licence", licence_link(dataset.license, dataset.license_url)),
            ("Ethics", stated(dataset.ethics, "ethics approval")),
            ("Consent", stated(dataset.consent, "statement of consent")),
            ("Notes", " ".join(map(sentence, dataset.notes))),
            ("Terms as of", str(dataset.reviewed_at or "")),
            (
                "Links",
                joined(" · ", [dataset.source and link(dataset.source, "Source"), *_links(dataset.links)]),
            ),
        ),
    )


def method_credit(method: Method, used_in: Content = None) -> list[Node]:
    unknown = el("span", "Not established", kind="gap")
    return nodes(
        p(method.description) if method.description else None,
        facts(
            ("Code licence", licence_link(method.code_license) or unknown),
            (
                "Weights licence",
                licence_link(method.weights_license) or (unknown if method.pretrained else None),
            ),
            ("Notes", " ".join(map(sentence, method.notes))),
            ("Links", joined(" · ", _links(method.links))),
            ("Used in", used_in),
        ),
    )


def publisher_credit(publisher: Publisher) -> list[Node]:
    doi = publisher.doi
    return nodes(
        full_stop(publisher.citation),
        [" ", doi_link(doi), "."] if doi and doi not in publisher.citation else None,
        " Licence: ",
        licence_link(publisher.license, publisher.license_url),
        ".",
    )


def credit_section(results: Sequence[Published], level: int, *, elsewhere: bool = True) -> list[Node]:
    """Credit datasets and pretrained models in full, and link to the other methods.

    `elsewhere` than on a result's own page, it also links to the limits.
    """
    said: list[Content] = []
    for key, dataset, simulated in distinct(
        (each.result.dataset, each.dataset, each.release.origin == "simulated") for each in results
    ):
        said += [
            heading(level, link(dataset_address(key), dataset.name), f"dataset-{key}"),
            dataset_credit(dataset, simulated=simulated),
        ]
    methods = distinct(
        (key, each.release.methods[key])
        for each in results
        for arm in each.result.arms
        for key in arm.methods
    )
    for key, method in methods:
        if method.pretrained:
            said += [
                heading(level, link(method_address(key), method.name), f"method-{key}"),
                method_credit(method),
            ]
    if others := {key: method.name for key, method in methods if not method.pretrained}:
        links = joined("; ", (link(method_address(key), name) for key, name in others.items()))
        said.append(p(fill(captions.OTHER_METHODS, methods=links), kind="aside"))
    if elsewhere and results:
        pages = joined("; ", (link(f"{each.address}#limits", each.result.title) for each in results))
        said.append(p(fill(captions.IN_FULL, pages=pages), kind="aside"))
    return nodes(said)


def method_address(method_id: str) -> str:
    # Many disks cannot tell EEGNet from eegnet, so they share a page.
    return f"/methods/{method_id.lower()}/"


def _links(links: Iterable[Link]) -> list[Element]:
    return [link(each.url, each.label) for each in links]
