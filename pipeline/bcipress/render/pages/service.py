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
from bcipress.render.pages.lists import downloads
from bcipress.render.report import credits
from bcipress.render.settings import SiteSettings

PREVIEW = "http://127.0.0.1:8000/"
EXAMPLE = """import json
from urllib.request import urlopen

site = {site}{comment}


def fetch(path):
    with urlopen(site + path, timeout=30) as response:
        return json.load(response)


for listed in fetch("data/index.json")["releases"]:
    if listed["superseded_by"] or listed["schema_version"] != "{version}":
        continue
    for result in fetch(listed["json"])["results"].values():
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
            f", in its publisher’s format, {each.schema_version}" * (each.schema_version != SCHEMA_VERSION),
            " (superseded)" * bool(catalog.superseded_by[each.id]),
        ]
        for each in catalog.listings
    )
    comment = "" if settings.base_url else "  # the preview; or the site's own address"
    example = EXAMPLE.format(
        site=json.dumps(settings.base_url or PREVIEW), comment=comment, version=SCHEMA_VERSION
    )
    body = nodes(
        section(
            "Files",
            "files",
            facts(
                (
                    "Index",
                    [link(INDEX, "data/index.json"), " lists every release, with its hash and its results."],
                ),
                ("Schema", [link(SCHEMA, SCHEMA_VERSION), ", in JSON Schema."]),
                ("Feed", [link("/feed.xml", "feed.xml"), " announces releases, in Atom."]),
                (
                    "Text",
                    [
                        link("/llms.txt", "llms.txt"),
                        " lists each page’s Markdown copy, and ",
                        link("/llms-full.txt", "llms-full.txt"),
                        " holds them all.",
                    ],
                ),
            ),
            p("Scores are proportions. A CSV has one row for each figure of its release."),
            bullets(releases),
        ),
        section("Read them from Python", "python", _code(example, "python")),
        section(
            "Cite",
            "cite",
            p(
                "Cite the release that you used, and its datasets. ",
                link("/CITATION.cff", "CITATION.cff"),
                " describes the site.",
            ),
            _code(bibtex(settings, catalog), "bibtex"),
        ),
    )
    return Page(
        "/api/", "Data and citation", body, "Every figure on this site, as files that a program can read."
    )


def data_use_page(settings: SiteSettings, catalog: Catalog, rules: Page) -> Page:
    own = p(
        "This site states no licence for its own figures and text. Ask its authors before you reuse them."
    )
    if settings.license or settings.license_url:
        named = link(settings.license_url, settings.license or settings.license_url)
        own = p("This site’s own figures and text are offered under ", named, ".")
    publishers = credits.distinct(each.head.publisher for each in catalog.listings if each.head.publisher)
    licences: Content = [
        own,
        [
            p("Figures that were carried over keep their publisher’s terms: ", credits.publisher_credit(each))
            for each in publishers
        ],
        p(
            "Each ",
            link("/datasets/", "dataset"),
            " keeps its own licence. Its authors have not endorsed these analyses.",
        ),
    ]
    return replace(rules, body=nodes(rules.body, section("Licences", "licences", licences)))


@dataclass(frozen=True)
class SearchBox(Widget):
    template = "search"

    def plain(self) -> list[Node]:
        return [
            p(
                "Search runs in the browser. ",
                link("/llms-full.txt", "llms-full.txt"),
                " has the text of every page.",
            )
        ]


def search_page() -> Page:
    return Page("/search/", "Search", [SearchBox()], layout="tool")


def not_found_page() -> Page:
    body = p(
        [
            "The address may be mistyped, or its result may have been withdrawn. Try the ",
            link("/", "home page"),
        ],
        [" or the ", link("/results/", "list of results"), "."],
    )
    return Page(NOT_FOUND, "There is no page here", [body], eyebrow="Error 404", layout="tool")


def _code(text: str, language: str) -> Element:
    return el("pre", el("code", text, kind=f"language-{language}"), tabindex="0")
