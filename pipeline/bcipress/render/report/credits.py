"""Whose data, methods and figures a page shows, and on what terms. Each credit is its own release's."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from bcipress.prose import capital, full_stop, sentence, series
from bcipress.release.model import Dataset, Link, Method, Publisher, Release
from bcipress.render.document.tree import Content, Element, Node, el, facts, heading, joined, link, nodes, p
from bcipress.render.report import wording
from bcipress.render.report.published import RANDOM_WEIGHTS, Published, is_random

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


def source_line(results: Sequence[Published]) -> list[Node]:
    """End a caption with what a reader who sees only that figure must know."""
    first, said = results[0], list[Node]()
    if not first.file:
        return [standalone_source(first)]
    for tag in dict.fromkeys(wording.origin_tag(each.release) for each in results):
        said.append(f"{tag}. ")
    if any(each.superseded_by for each in results):
        said += [el("strong", "Superseded."), " "]
    said += ["Data: ", link(dataset_address(first.result.dataset), first.dataset.name), ". "]
    if len(results) == 1:
        return [*said, link(f"{first.address}#limits", "Limits and credits"), "."]
    limits = (
        link(f"{each.address}#limits", each.result.configuration or each.result.title) for each in results
    )
    return nodes(said, "Limits and credits: ", joined("; ", limits), ".")


def standalone_source(published: Published) -> str:
    """Credit a figure that is shown away from the site, and so has nothing to link to."""
    release, dataset = published.release, published.dataset
    terms = f" ({release.publisher.license})" if release.publisher else ""
    newer = f" Superseded by {series(published.superseded_by)}." if published.superseded_by else ""
    return (
        f"{wording.origin_tag(release)}{terms}. Data: {dataset.name} ({dataset.license}). "
        f"Limits: see release {release.release_id}.{newer}"
    )


def measured_on(results: Sequence[Published]) -> Element | None:
    names = {each.result.dataset: each.dataset.name for each in results}
    links = (link(dataset_address(key), name) for key, name in names.items())
    return p("Measured on: ", joined("; ", links), kind="measured-on") if names else None


def origin(release: Release) -> list[Node]:
    if not (publisher := release.publisher):
        return [wording.ORIGINS[release.origin]]
    return nodes(
        "The figures are the work of ",
        link(publisher.url, publisher.name),
        " (",
        link(publisher.license_url, publisher.license),
        f"). This site did not run or audit the evaluations, and does not speak for {publisher.name}.",
    )


def superseded(release_id: str, by: Sequence[str]) -> list[Node]:
    return nodes(
        f"The release {release_id} has been replaced by ",
        joined(" and ", map(release_link, by)),
        ". Its figures stay here for the record; cite the newer ones.",
    )


def notice(head: str, *content: Content, kind: str = "") -> Element:
    return p(el("strong", full_stop(head)), " ", *content, kind=f"notice {kind}".strip())


def notices(results: Sequence[Published]) -> list[Node]:
    """Say, before any figure, whatever a reader would otherwise wrongly assume."""
    releases = {each.release.release_id: each for each in results}
    said = [
        notice("Superseded", superseded(name, each.superseded_by), kind="warning")
        for name, each in releases.items()
        if each.superseded_by
    ]
    by_origin: dict[str, list[Published]] = {}
    for each in results:
        by_origin.setdefault(wording.origin_tag(each.release), []).append(each)
    for tag, alike in by_origin.items():
        if alike[0].release.origin != "evaluated":
            which = f" This holds for {series(f'“{each.result.title}”' for each in alike)}." * (
                len(by_origin) > 1
            )
            said.append(notice(tag, origin(alike[0].release), which))
    if untrained := {
        f"“{arm.label}”": None for each in results for arm in each.result.arms if is_random(arm)
    }:
        says = "starts" if len(untrained) == 1 else "start"
        text = f"{series(untrained)} {says} from {RANDOM_WEIGHTS}, which says nothing of a pretrained model."
        said.append(notice(capital(RANDOM_WEIGHTS), text))
    return nodes(said)


def dataset_credit(dataset: Dataset, *, simulated: bool) -> list[Node]:
    def stated(statement: str | None, missing: str) -> Content:
        if statement or simulated:
            return statement or "Does not apply to simulated data."
        return el("span", el("strong", "Gap:"), f" the release records no {missing}.", kind="gap")

    return nodes(
        p(dataset.description) if dataset.description else None,
        facts(
            ("Credit", dataset.attribution),
            ("Version", dataset.version),
            ("Licence", link(dataset.license_url, dataset.license)),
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
            ("Code licence", method.code_license or unknown),
            ("Weights licence", method.weights_license or (unknown if method.pretrained else None)),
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
        link(publisher.license_url, publisher.license),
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
        said.append(p("Methods, each with its licence status: ", links, ".", kind="aside"))
    if elsewhere and results:
        pages = joined("; ", (link(f"{each.address}#limits", each.result.title) for each in results))
        said.append(p("Method and limits in full: ", pages, ".", kind="aside"))
    return nodes(said)


def method_address(method_id: str) -> str:
    return f"/methods/#method-{method_id}"


def _links(links: Iterable[Link]) -> list[Element]:
    return [link(each.url, each.label) for each in links]
