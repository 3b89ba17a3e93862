"""What the generated pages and files say."""

import csv
import hashlib
import json
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings

from bcipress.render.document.markdown import MarkdownWriter
from bcipress.render.fragment import release_html
from bcipress.render.pages.result import result_page
from bcipress.render.report.cards import result_card
from bcipress.render.settings import SiteSettings
from bcipress.terminal import results_as_text
from release_example import example, mutations, problems
from render.example_site import PUBLISHER, Html, Site, arm, published, release, snapshot

SHOWING_FIGURES = (
    "",
    "topics/",
    "topics/story/",
    "results/",
    "results/first/",
    "datasets/made-up/",
    "releases/",
)


def test_a_site_with_only_a_title_builds_and_says_what_to_do(tmp_path):
    site = Site(tmp_path)
    site.write("site/site.toml", 'title = "Empty"')
    site.build(strict=True)
    assert "Nothing is published yet" in site.both("results/")[0]
    assert not (site.out / "sitemap.xml").exists()
    assert yaml.safe_load(site.read("CITATION.cff")).keys() == {
        "cff-version",
        "message",
        "type",
        "title",
        "authors",
    }
    assert "canonical" not in site.read("index.html")


def test_a_result_has_a_complete_page_with_no_markdown_written(site):
    site.build(strict=True)
    for text in site.both("results/first/"):
        for expected in (
            "What does the first result show?",
            "tested on a person left out of training",
            "Dashes: chance, 50.0%",
            "95% interval +2.0 to +13.5 pp",
            "range 47.0% to 53.0%",
            "The figures are made up.",
            "the release records no statement of consent",
            "The release records no audit",
        ):
            assert expected in text
        assert "interval 47.0%" not in text
    assert (site.out / "data/first.json").read_bytes() == (
        site.root / "data/releases/first.json"
    ).read_bytes()


@pytest.mark.parametrize(
    ("origin", "tag", "words"),
    [
        ("simulated", "Simulated data", "Nobody was recorded"),
        ("predictions", "Scored from predictions", "did not see the training"),
        ("scores", "Summarised from scores", "did not see the training"),
        ("carried_over", "Republished from Example Press", "did not run or audit"),
    ],
)
def test_the_origin_is_said_wherever_the_figures_appear(site, origin, tag, words):
    site.add(release(origin=origin, publisher=PUBLISHER if origin == "carried_over" else None))
    site.page("```{answer}\nIt scores {score}`first/bands`.\n```")
    site.build(strict=True)
    for address in SHOWING_FIGURES:
        assert all(tag in text for text in site.both(address)), address
    assert all(words in text for text in [*site.both(), *site.both("results/first/"), site.read("feed.xml")])
    assert all(tag in site.read(name) for name in ("feed.xml", "llms.txt"))
    assert origin in site.read("data/first.csv")


@pytest.mark.parametrize(
    ("key", "by", "words"),
    [
        ("audit", "second_implementation", "That is not an independent review."),
        ("self_check", "second_implementation", "The fuller audit has not been run."),
        ("audit", "publisher", "own report of its audit. Nothing was checked again here."),
    ],
)
def test_what_was_checked_and_by_whom(site, key, by, words):
    site.add(release(result={key: {"by": by, "checked": ["scores"], "not_checked": ["features"]}}))
    site.build()
    assert words in site.both("results/first/")[0]
    assert "Not checked Features." in site.both("results/first/")[0]


def test_a_superseded_result_says_so_everywhere(site):
    site.page("```{scores} first\n```")
    site.build()
    site.add(release("second", supersedes=["first"], generated_at="2026-06-01"))
    site.build(strict=True)
    for address in SHOWING_FIGURES:
        assert all("Superseded" in text for text in site.both(address)), address
    assert all("Superseded" in site.read(name) for name in ("feed.xml", "llms.txt"))
    assert "superseded by second}" in site.read("api/index.md")
    assert "Superseded" not in site.read("results/second/index.html")
    for address in ("results/first/", "topics/story/"):
        head = site.read(f"{address}index.html").partition("</head>")[0]
        assert head.count("(Superseded)") >= 2, "the title, and that of a shared link"
        assert "Release first, 2026-05-04, superseded by second." in site.both(address)[0]
    assert "Supersedes first" in site.both("results/second/")[0]
    assert "2 results on 1 cohort (1 superseded)." in site.both("datasets/")[0]
    assert "As stated in second, first (superseded)." in site.both("datasets/made-up/")[0]
    assert [each["superseded_by"] for each in json.loads(site.read("data/index.json"))["releases"]] == [
        [],
        ["second"],
    ]
    assert next(csv.DictReader(site.read("data/first.csv").splitlines()))["superseded_by"] == "second"


def test_a_correction_of_the_same_day_is_listed_as_the_newer(site):
    site.add(release("first-2", supersedes=["first"]), release("first-3", supersedes=["first-2"]))
    site.build(strict=True)
    listed = [each["release_id"] for each in json.loads(site.read("data/index.json"))["releases"]]
    assert listed == ["first-3", "first-2", "first"]


def test_releases_that_contradict_each_other_are_refused(site):
    site.add(release(supersedes=["second"]), release("second", supersedes=["first"]))
    assert "first.json: $.supersedes: this goes in a circle" in site.problems()[0]
    site.write("data/releases/copy.json", json.dumps(release("second") | {"release_id": "copy"}))
    problems = "\n".join(site.problems())
    assert "the result id 'second' is also used in" in problems


def test_cohorts_are_never_added_up_and_each_credit_stays_with_its_release(site):
    other = release("other", [arm("a", 0.6)], result={"cohort": {"id": "some", "people": 7}})
    other["datasets"]["made-up"] |= {"license": "CC BY 4.0", "ethics": "Approved."}
    site.add(release("again"), other)
    site.build(strict=True)
    text = site.both("datasets/made-up/")[0]
    assert "These 2 results use the same people, counted once." in text
    assert "may share people, so they are not added up" in text
    assert "As stated in again, first. Credit Example Lab Licence Creative Commons Zero 1.0 (CC0 1.0)" in text
    assert "As stated in other. Credit Example Lab Licence Creative Commons Attribution 4.0" in text
    assert "(CC0 1.0) Ethics Gap:" in text
    assert "(CC BY 4.0) Ethics Approved." in text
    assert "The same 12 people are also in The again result." in site.both("results/first/")[0]
    assert "CC BY 4.0" not in site.both("results/first/")[0]


def test_the_csv_is_safe_and_its_numbers_are_numbers(site):
    arms = [
        arm("a", -0.25, -0.5, 0.125, metric="cohen_kappa", label="=1+1"),
        arm("b", 0.5, metric="cohen_kappa", label="@x"),
    ]
    site.add(release(arms=arms, metric="cohen_kappa"))
    site.build()
    rows = list(csv.DictReader(site.read("data/first.csv").splitlines()))
    assert [(row["label"], row["value"], row["interval_low"]) for row in rows[:2]] == [
        ("'=1+1", "-0.25", "-0.5"),
        ("'@x", "0.5", ""),
    ]
    assert rows[1]["no_interval_reason"] == "too few people"


def test_settings_reach_the_citations_the_feed_and_the_sitemap(site):
    person = '{ given = "Given", family = "Family", orcid = "0000-0000-0000-0000" }'
    site.settings(f'authors = ["Example Lab & Co", {person}]\ndoi = "https://doi.org/10.1234/example"')
    site.build(base_url="https://example.org/repo", strict=True)
    cff = yaml.safe_load(site.read("CITATION.cff"))
    assert (cff["doi"], cff["url"], cff["date-released"]) == (
        "10.1234/example",
        "https://example.org/repo/",
        "2026-05-04",
    )
    assert cff["authors"][1] == {
        "given-names": "Given",
        "family-names": "Family",
        "orcid": "https://orcid.org/0000-0000-0000-0000",
    }
    assert r"author = {{Example Lab \& Co} and {Family}, Given}," in site.read("api/index.md")
    listed = {each.text for each in ElementTree.fromstring(site.read("sitemap.xml")).iterfind(".//{*}loc")}
    pages = {name.removesuffix("index.html") for name in snapshot(site.out) if name.endswith("index.html")}
    assert listed == {f"https://example.org/repo/{name}" for name in pages}
    assert (
        ElementTree.fromstring(site.read("feed.xml")).findtext("{*}entry/{*}updated")
        == "2026-05-04T00:00:00Z"
    )
    page = Html(site.read("results/first/index.html"))
    assert ("link", {"rel": "canonical", "href": "https://example.org/repo/results/first/"}) in page.tags
    described = json.loads(page.scripts[0])
    assert (described["@type"], described["name"]) == ("Dataset", "The first result")
    assert 50 <= len(described["description"]) <= 5000
    [entry] = json.loads(site.read("data/index.json"))["releases"]
    assert entry["sha256"] == hashlib.sha256((site.out / entry["json"]).read_bytes()).hexdigest()
    assert all(
        href.startswith(("/repo/", "#", "data:")) for href in Html(site.read("404.html")).values("href")
    )


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ('base_url = "example.org"', "site.toml:3: base_url: 'example.org' is not a site's address"),
        ('doi = "soon"', "site.toml:3: doi: 'soon' is not a DOI"),
        ('author = "A"', "site.toml:3: author: unknown key. Did you mean 'authors'?"),
        ('navigation = [{ label = "A", link = "javascript:x" }]', "is not a link"),
        (
            'navigation = [{ label = "A", link = "/result/" }]',
            "site.toml:3: navigation[1].link: the link to /result/",
        ),
    ],
)
def test_mistakes_in_the_settings(site, more, expected):
    site.settings(more)
    [problem] = site.problems(strict=True)
    assert expected in problem


def test_a_site_overrides_the_theme_file_by_file(site):
    site.write("templates/custom.css", ":root { --brand: #7a1f3d; }")
    site.write("templates/footer.html", "<footer>{{ site.title }} thanks its funder</footer>")
    site.write("content/index.md", "Our best is {score}`first/bands`.")
    site.build(strict=True)
    assert site.read("style.css").endswith("--brand: #7a1f3d; }")
    assert "Example reports thanks its funder" in site.both("results/first/")[0]
    assert "Our best is 68.8%." in site.both("")[0]
    for broken in ("\n{{ site.titel }}", "\n{% if %}", '\n{% include "none.html" %}'):
        site.write("templates/footer.html", broken)
        [problem] = site.problems()
        assert problem.startswith("templates/footer.html:2: ")


def test_a_notebook_fragment_needs_nothing_else():
    fragment = Html(release_html(published(release(origin="simulated")).release))
    assert "Bands 68.8% 95% interval 64.0% to 73.5%" in fragment.rows
    assert "Simulated data" in fragment.text
    assert fragment.values("href", "src") == []
    selectors = [line for line in fragment.scripts[0].splitlines() if line.endswith("{") and line[0] != " "]
    assert selectors == [".bcipress-report {", ".bcipress-report {", ".bcipress {"]


@settings(max_examples=120)
@given(mutations(example()))
def test_any_release_that_is_valid_can_be_rendered(document):
    if not problems(document):
        result = published(document)
        page = result_page(result, SiteSettings(title="Example"), "/data/example.csv", [], [])
        assert "95% interval" in MarkdownWriter("/").markdown(page.body)
        assert result_card(result).answer


def test_a_notebook_shows_the_limits_as_the_terminal_does():
    limited = published(release(result={"limitations": ["One day only."]})).release
    assert "One day only." in release_html(limited)
    assert "One day only." in results_as_text(limited)


def test_the_terminal_says_what_an_interval_of_no_width_means():
    text = results_as_text(published(release()).release)
    assert "50.0% (the same for all)" in text
    assert "68.8% (64.0% to 73.5%)" in text


def test_the_result_page_shows_tests_tuning_and_confusion(site):
    encoder = {
        "name": "Net",
        "weights": "random",
        "channel_mapping": {"T3": "T7"},
        "pretraining_differences": ["It was pretrained at 200 Hz."],
    }
    tuning = [
        {"values": {"alpha": 1, "log": True}, "folds": 9},
        {"values": {"alpha": 10, "log": True}, "folds": 3},
    ]
    confusion = {"classes": ["left", "<b>"], "rows": [[0.8, 0.2], [0.375, 0.625]]}
    eeg = arm("eeg", 0.7, 0.6, 0.8, encoder=encoder, tuning=tuning, confusion=confusion)
    eeg["training"] = {"fits": 12, "seconds": 3.5, "device": "CPU", "epochs": [4, 9]}
    eeg["balanced_accuracy"] |= {"sd": 0.123, "permutation": {"count": 1999, "p_value": 0.0005}}
    cohort = {"id": "all", "people": 12, "exclusions_by_class": {"left": 31, "<b>": 2}}
    site.add(release(arms=[eeg], result={"cohort": cohort}))
    site.build(strict=True)
    rows = Html(site.read("results/first/index.html")).rows
    assert {"1 true 9 of 12", "10 true 3 of 12", "left 80.0% 20.0%", "<b> 37.5% 62.5%"} <= set(rows)
    assert "Eeg (random weights) 70.0% 95% interval 60.0% to 80.0% 12.3 pp < 0.001" in rows
    assert "Eeg (random weights) — 12 3.5 s 4 to 9" in rows
    assert "| left | 80.0% | 20.0% |" in site.read("results/first/index.md")
    for text in site.both("results/first/"):
        for expected in ("T3 as T7", "It was pretrained at 200 Hz.", "“left”: 31", "1,999 permutations"):
            assert expected in text


def test_a_large_result_folds_on_the_page_and_is_whole_in_its_copy(large):
    text, copy = large.both("results/big/")
    assert len(copy.partition("**Short answer**")[2].split("\n\n")[1].split()) <= 80
    for title in ("Macro F1, tested on", "Paired differences in macro F1", "Each decoder against chance"):
        assert text.count(title) == copy.count(title) == 1
    assert copy.count("Confusion matrix of") == 42


def test_a_list_gives_the_date_the_dataset_the_methods_and_the_score(large):
    for text in large.both("results/"):
        assert "2026-01-08 · Set-1 · LaBraM" in text
        assert (
            "“Bands”: balanced accuracy of 68.8%, tested on a person left out of training (chance 50.0%"
            in text
        )
        assert text.index("r03 result") < text.index("Superseded results") < text.index("r02 result")


@pytest.mark.parametrize(
    ("study", "flags", "patterns"),
    [
        ("[simulation]\n[[arms]]\nmodel = { kind = 'ridge' }", "", ""),
        (
            "[[protocols]]\nsimulation = {}\n[[arms]]\nmodel.pipeline = [{ estimator = 'a.B' }]",
            " --allow-code",
            "",
        ),
        (
            "recordings.files = 'a/*'\n[[protocols]]\n[[protocols]]\nrecordings.files = ['b']",
            " --data DIR",
            "`a/*`, `b`.",
        ),
        ("recordings = { files = 'a/*', url = 'https://example.org/' }", "", ""),
    ],
)
def test_the_command_to_run_a_study_again_has_the_flags_that_it_needs(site, study, flags, patterns):
    site.add(release(provenance={"bundle": {"study": "study.toml", "files": {"study.toml": study}}}))
    site.build(strict=True)
    page = site.read("results/first/index.md")
    assert f"\nbcipress reproduce first.zip{flags}\n" in page
    assert page.partition("files that match ")[2].partition("\n")[0] == patterns
