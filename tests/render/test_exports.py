"""The CSV, the feed and the citations, read by other programs."""

import csv
import io
import json
from typing import Annotated

import pytest

from bcipress.release.figures import numbers_in
from bcipress.release.model import ArmEstimate, Kind
from bcipress.render.exports.data import release_csv
from bcipress.render.report.licences import licence
from release_example import example, parse
from render.example_site import PUBLISHER, Html, release


def rows_of(parsed):
    return list(csv.DictReader(io.StringIO(release_csv(parsed, dict.fromkeys(parsed.results, ())))))


def test_the_csv_keeps_its_kinds_of_row():
    rows = rows_of(parse(example()))
    columns = ("kind", "id", "metric", "value", "interval_method", "lowest_shuffle", "seed", "helped")
    assert [" ".join(filter(None, map(row.get, columns))) for row in rows] == [
        "decoder bands balanced_accuracy 0.7 t",
        "shuffles bands balanced_accuracy 0.5 0.47",
        "seed bands balanced_accuracy 0.69 1",
        "seed bands balanced_accuracy 0.71 2",
        "decoder bands auroc 0.8 t",
        "control prior balanced_accuracy 0.5",
        "difference bands_minus_prior balanced_accuracy 0.2 t 8",
        "other_party theirs accuracy 0.6",
        "chance balanced_accuracy 0.5",
        "cohort.trials 400",
        "cohort.counts.runs 20",
        "training.fits bands 5",
        "shuffles.replicates bands balanced_accuracy 20",
        "count_tables.runs.rows.0.1 20",
        "reference_chance theirs accuracy 0.5",
    ]


def test_a_new_numeric_field_reaches_the_csv_with_no_edit():
    class Later(ArmEstimate):
        skew: Annotated[float, Kind.OTHER]

    parsed = parse(example())
    parsed.results["first"].arms[0].model_extra["auroc"] = Later(
        mean=0.8, interval_95=None, skew=-1.25, sd=0.125
    )
    found = {
        row["kind"]: (row["id"], row["condition"], row["metric"], row["value"]) for row in rows_of(parsed)
    }
    assert found["skew"] == ("bands", "day", "auroc", "-1.25")
    assert found["sd"] == ("bands", "day", "auroc", "0.125")


def test_the_csv_holds_every_number_of_an_overview():
    document = example()
    first = document["results"]["first"]
    document["results"] = {name: first | {"id": name} for name in ("a", "b", "c")}
    pooled = {
        "id": "bands_minus_prior",
        "label": "Pooled",
        "mean_change": 0.211,
        "interval_95": [0.111, 0.311],
    }
    document["overview"] = {
        "pooled_contrasts": {"balanced_accuracy": [pooled | {"results": ["a", "b", "c"], "tau": 0.0123}]},
        "ranks": [{"arm": "bands@day", "mean_rank": 1.25, "interval_95": [1.125, 1.75]}],
    }
    parsed = parse(document)
    rows = [row for row in rows_of(parsed) if not row["result"]]
    assert [(row["kind"], row["id"]) for row in rows] == [
        ("pooled_difference", "bands_minus_prior"),
        ("mean_rank", "bands@day"),
        ("tau", "bands_minus_prior"),
    ]
    assert {str(each.value) for each in numbers_in(parsed.overview)} <= {
        cell for row in rows for cell in row.values()
    }


def test_a_feed_reader_takes_the_feed(site, need):
    title = "Bands & <b>ridge</b>"
    site.add(release("second", supersedes=["first"], generated_at="2026-06-01", title=title))
    site.add(release("third", generated_at="2026-06-01", written_at="2026-06-01T12:30:00+02:00"))
    site.build(base_url="https://example.org/repo")
    feed = need("feedparser").parse((site.out / "feed.xml").read_bytes())
    assert (feed.bozo, feed.version, feed.feed.title) == (False, "atom10", "Example reports")
    third, second, first = feed.entries
    assert len({each.id for each in feed.entries}) == 3
    assert (second.title, second.title_detail.type) == (title, "text/plain")
    assert third.published_parsed[:5] == (2026, 6, 1, 10, 30)
    assert first.title == "The first release (Superseded)"
    assert (first.published_parsed[:3], first.updated_parsed[:3]) == ((2026, 5, 4), (2026, 6, 1))
    assert "has been replaced by second" in first.summary
    assert first.link == "https://example.org/repo/releases/#release-first"
    assert first.enclosures[0].href == "https://example.org/repo/data/first.json"


def test_newest_first_holds_within_a_day(site):
    hours = {"a": "09:00:00Z", "b": "13:00:00+02:00", "c": "12:00:00Z"}
    site.add(*(release(name, written_at=f"2026-05-04T{hour}") for name, hour in hours.items()))
    site.build()
    links = Html(site.read("results/index.html")).values("href")
    assert [
        href.split("/")[2] for href in links if href.startswith("../results/") and href[11:].endswith("/")
    ] == [
        *"cba",
        "first",
    ]


def test_the_citation_box_holds_all_that_must_be_copied(site):
    site.settings('authors = [{ given = "Ann Mary", family = "van der Berg" }]')
    question = "Does LaBraM beat 50% & more?"
    site.add(release(origin="carried_over", publisher=PUBLISHER, result={"question": question}))
    site.add(release("second", supersedes=["first"], generated_at="2026-06-01"))
    site.build(base_url="https://example.org/repo")
    markup = site.read("results/first/index.html")
    assert Html(markup.partition('<p class="citation">')[2].partition("</p>")[0]).text == (
        f"Example Press (2026). {question} Example reports. Release first, 2026-05-04, superseded by second. "
        "Figures by Example Press (2026). Licence: Creative Commons Attribution 4.0 (CC BY 4.0). "
        "https://example.org/repo/results/first/"
    )
    entry = site.read("results/first/index.md").partition("```bibtex\n")[2].partition("\n```")[0]
    assert entry in site.read("api/index.md")
    assert "author = {{Example Press}},\n  title = {{Does LaBraM beat 50\\% \\& more?}}," in entry
    assert "note = {{Release first, 2026-05-04, superseded by second." in entry
    assert "author = {{van der Berg}, Ann Mary}," in site.read("results/second/index.md")
    tags = {
        each.get("name"): each.get("content") for _, each in Html(site.read("results/second/index.html")).tags
    }
    assert [tags[f"citation_{name}"] for name in ("title", "author", "publication_date")] == [
        "What does the second result show?",
        "van der Berg, Ann Mary",
        "2026/06/01",
    ]
    assert json.loads(Html(markup).scripts[0])["license"] == "https://creativecommons.org/licenses/by/4.0/"


@pytest.mark.parametrize(
    ("stated", "url", "name", "address"),
    [
        (
            "ODC-By-1.0",
            None,
            "Open Data Commons Attribution License 1.0 (ODC-By-1.0)",
            "spdx.org/licenses/ODC-By-1.0",
        ),
        (
            "cc by-nc-sa 4.0",
            None,
            "Creative Commons Attribution-NonCommercial-ShareAlike 4.0",
            "by-nc-sa/4.0/",
        ),
        ("MIT", "https://example.org/own", "MIT License", "example.org/own"),
        ("CC BY", None, "CC BY", None),
        ("CC BY 4.0, except the videos", None, "CC BY 4.0, except the videos", None),
    ],
)
def test_a_known_licence_gets_its_name_and_link(stated, url, name, address):
    found = licence(stated, url)
    assert found.name.startswith(name)
    assert address in found.url if address else found.url is None
