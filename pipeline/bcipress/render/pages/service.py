"""The pages about the site itself: its files, its terms, search, and the page for a wrong address."""

import json
from dataclasses import dataclass, replace

from bcipress.release.model import SCHEMA_VERSION
from bcipress.render.catalog import Catalog
from bcipress.render.document.links import NOT_FOUND
from bcipress.render.document.tree import (
    Content,
    Element,
    Node,
    Page,
    Widget,
    bullets,
    el,
    facts,
    link,
    nodes,
    p,
    section,
)
from bcipress.render.exports.citation import bibtex
from bcipress.render.exports.data import INDEX, SCHEMA
from bcipress.render.pages import text
from bcipress.render.pages.lists import downloads
from bcipress.render.report import credits
from bcipress.render.report.folding import MOST_OPEN_ROWS, folded
from bcipress.render.report.licences import licence_link
from bcipress.render.report.wording import fill
from bcipress.render.settings import SiteSettings

PREVIEW = "http://127.0.0.1:8000/"
EXAMPLE = """import json
from urllib.request import urlopen

site = {site}{comment}


def fetch(path):
    with urlopen(site + path, timeout=30) as response:
        return json.load(response)


for listed in fetch("data/index.json")["releases"]:
    if listed["schema_version"] != "{version}":
        continue
    current = [each["id"] for each in listed["results"] if not each["superseded_by"]]
    for result in map(fetch(listed["json"])["results"].get, current):
        metric = result["metrics"][0]
        print(result["id"], metric, listed["origin"])
        for arm in result["arms"]:
            mean, interval = arm[metric]["mean"], arm[metric]["interval_95"]
            print(" ", arm["label"], arm.get("condition") or "", mean, interval)
"""


def api_page(settings: SiteSettings, catalog: Catalog) -> Page:
    releases = (
        [
            downloads(each),
            text.OTHER_FORMAT.format(version=each.schema_version) * (each.schema_version != SCHEMA_VERSION),
            f" ({mark.lower()})" if (mark := catalog.mark(each)) else None,
        ]
        for each in catalog.listings
    )
    comment = "" if settings.base_url else "  # the preview; or the site's own address"
    example = EXAMPLE.format(
        site=json.dumps(settings.base_url or PREVIEW), comment=comment, version=SCHEMA_VERSION
    )
    files = facts(
        ("Index", fill(text.INDEX, file=link(INDEX, "data/index.json"))),
        ("Schema", fill(text.SCHEMA, file=link(SCHEMA, SCHEMA_VERSION))),
        ("Feed", fill(text.FEED, file=_file("feed.xml"))),
        ("Text", fill(text.COPIES, listed=_file("llms.txt"), whole=_file("llms-full.txt"))),
    )
    entries = folded(
        "BibTeX", _code(bibtex(settings, catalog), "bibtex"), when=len(catalog.homes) > MOST_OPEN_ROWS
    )
    body = nodes(
        section("Files", "files", files, p(text.CSV), bullets(releases)),
        section("Read them from Python", "python", _code(example, "python")),
        section("Cite", "cite", p(fill(text.CITE, file=_file("CITATION.cff"))), entries),
    )
    return Page("/api/", "Data and citation", body, text.API)


def data_use_page(settings: SiteSettings, catalog: Catalog, rules: Page) -> Page:
    own = licence_link(settings.license, settings.license_url)
    publishers = credits.distinct(each.head.publisher for each in catalog.listings if each.head.publisher)
    licences: Content = [
        p(fill(text.LICENCE, licence=own) if own else text.NO_LICENCE),
        [p(fill(text.THEIR_TERMS, credit=credits.publisher_credit(each))) for each in publishers],
        p(fill(text.DATASET_TERMS, dataset=link("/datasets/", "dataset"))),
    ]
    return replace(rules, body=nodes(rules.body, section("Licences", "licences", licences)))


@dataclass(frozen=True)
class SearchBox(Widget):
    template = "search"

    def plain(self) -> list[Node]:
        return [p(fill(text.SEARCH, file=_file("llms-full.txt")))]


def search_page() -> Page:
    return Page("/search/", "Search", [SearchBox()], layout="tool")


def not_found_page() -> Page:
    body = p(fill(text.NOT_FOUND, home=link("/", "home page"), results=link("/results/", "list of results")))
    return Page(NOT_FOUND, "There is no page here", [body], eyebrow="Error 404", layout="tool")


def _file(name: str) -> Element:
    return link(f"/{name}", name)


def _code(code: str, language: str) -> Element:
    return el("pre", el("code", code, kind=f"language-{language}"), tabindex="0")
