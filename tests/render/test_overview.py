"""A study of several results: its page, its claims, its directives and its exports. Figures are made up."""

import csv
import json
import re

import pytest
from hypothesis import given, settings

from bcipress import InputError, cli
from bcipress.render.benchmark.forest import forests
from bcipress.render.benchmark.matrix import score_matrix
from bcipress.render.benchmark.ranks import rank_verdict
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.fragment import release_html
from bcipress.render.pages.overview import overview_page
from bcipress.render.report.published import Published, has_overview
from bcipress.render.settings import SiteSettings
from release_example import changed, mutations, parse
from render.example_site import Html, arm, contrast, design, release, snapshot
from render.example_studies import METRIC, curve, study

POOLED = f"overview.pooled_contrasts.{METRIC}.0"


def benchmark(document):
    parsed = parse(document)
    return Benchmark([Published(parsed, each) for each in parsed.results.values()])


def built(site, *documents, address="results/study/"):
    site.add(*documents)
    site.build(strict=True)
    return site.both(address)


def signs(document, name="new"):
    (row,) = (each for each in score_matrix(benchmark(document).results).rows if each.label.lower() == name)
    return [each and "".join(sign.shape for sign in each.signs) for each in row.scores]


def verdict(document, name="new_minus_old"):
    return forests(benchmark(document), name)[0].verdict()


def test_the_page_has_the_answer_the_matrix_the_forest_and_the_ranks(site):
    for text in built(site, study()):
        for expected in (
            "“New” is better on average.",
            "Pooled over 3 datasets, “New” minus “Old” is ",
            "(95% interval +1.0 to +11.0 pp; SD between datasets 2.5 pp)",
            "clearly better in 2 of 3 protocols, and clearly worse in 0.",
            "“New” beat chance in 3 of 3 protocols. Main limit: The figures are made up.",
            "95% interval 65.0% to 75.0%",
            "95% interval −2.0 to +6.0 pp",
            "No arm is clearly first: the interval of the best mean rank overlaps 1 other.",
        ):
            assert expected in text
    html = Html(site.read("results/study/index.html"))
    assert html.values("href").count("../../results/study-1/#scores") == 3
    assert "Task 1 Balanced accuracy chance 50.0% 12 people" in html.text
    assert "Tested on a person left out of training" in html.rows
    assert [row.split()[0] for row in html.rows if re.search(r" \d\.00 95%", row)] == ["New", "Old", "Time"]


def test_a_study_has_one_card_and_each_result_a_title_of_its_own(site):
    home = built(site, study(), address="")[1]
    assert re.findall(r"### .*results/(.*)/\)", home) == ["first", "study"]
    assert site.read("results/study-2/index.md").startswith("# Task 2: Is new better?")
    for name in ("results/study-2/index.md", "results/index.md", "releases/index.md", "data/index.json"):
        assert "results/study/" in site.read(name), name
    assert "is better on average" in site.read("feed.xml")
    site.page("```{overview} study\n```")
    site.build(strict=True)
    assert "results/study" not in site.read("index.md"), "a topic page takes its place"


def test_a_cell_claims_what_its_result_claims():
    document = study((0.1, 0.02, -0.25, 0.1, 0.1, 0.1, 0.1))
    results = [*document["results"].values()]
    results[3]["arms"][0][METRIC]["permutation"] = {"count": 99, "p_value": 0.2}
    results[4]["design"] = design(leakage_allowed=True)
    results[5]["arms"][0] = arm("new", 0.9)
    results[6] |= {"arms": results[6]["arms"][1:], "paired_contrasts": {}}
    assert signs(document) == ["▲■", "▲□", "▼×", "○□", "?", "?", None]
    cells = score_matrix(benchmark(document).results).rows[0].scores
    assert [bool(each and each.is_clear) for each in cells] == [True] + [False] * 6
    assert signs(document, "time")[:1] == ["▲"]


def test_a_declared_contrast_with_a_control_decides_after_holms_adjustment():
    document = study()
    for result, adjusted in zip(document["results"].values(), (0.06, 0.01, 0.01), strict=True):
        result["paired_contrasts"][METRIC].append(
            contrast("new", "time", 0.1, 0.01, 0.19, p_adjusted=adjusted)
        )
    assert signs(document) == ["▲□", "▲■", "▲■"]


@pytest.mark.parametrize(
    ("pooled", "expected"),
    [
        ((0.06, 0.01, 0.11), "is on average higher over these 3 datasets than with “Old”."),
        ((-0.06, -0.11, -0.01), "is on average lower"),
        ((0.06, -0.01, 0.13), "no clear difference between “New” and “Old”. The interval includes zero"),
        ((0.06, 0.06, 0.06), "has no width"),
    ],
)
def test_a_pooled_verdict_follows_its_interval(pooled, expected):
    assert expected in verdict(study(pooled=pooled))


def test_only_the_first_pooled_contrast_stands_alone():
    document = changed(study(), f"{POOLED}.p_adjusted", 0.06)
    assert "higher" in verdict(document)
    document["results"]["study-0"]["paired_contrasts"][METRIC].append(contrast("old", "time", 0.05, 0, 0.1))
    document["overview"]["contrasts"].insert(0, "old_minus_time")
    assert "after adjusting" in verdict(document)
    assert "higher" in verdict(changed(document, f"{POOLED}.p_adjusted", 0.04))


def test_a_pooled_margin_must_be_that_of_every_result():
    document = study(pooled=(0.01, -0.01, 0.03))
    for result in document["results"].values():
        assert "no clear difference" in verdict(document)
        result["paired_contrasts"][METRIC][0]["margin"] = 0.05
    assert "the same in balanced accuracy to within 5.0 pp" in verdict(document)


@pytest.mark.parametrize(("failing", "expected"), [(1, "higher"), (2, "fails its permutation test")])
def test_permutation_tests_can_deny_a_pooled_lead_over_a_control(failing, expected):
    document = study()
    for at, result in enumerate(document["results"].values()):
        result["arms"][1]["role"] = "control"
        result["arms"][0][METRIC]["permutation"] = {"count": 99, "p_value": 0.3 if at < failing else 0.01}
    assert expected in verdict(document)


def test_the_short_answer_counts_only_protocols_that_can_be_judged(site):
    document = study((0.1, 0.06, 0.02, 0.3))
    last = document["results"]["study-3"]
    last["arms"][0], last["paired_contrasts"] = arm("new", 0.9), {METRIC: [contrast("new", "old", 0.3)]}
    page = built(site, document)[1]
    assert "clearly better in 2 of the 3 protocols that can be judged" in page
    assert "beat chance in 3 of the 3 protocols that can be judged" in page


def test_a_smaller_pooled_error_is_the_better_one(site):
    text = json.dumps(study()).replace(f'"chance": {{"{METRIC}": 0.5}}', '"error_unit": "deg"')
    page = built(site, json.loads(text.replace(METRIC, "mae")))[1]
    assert "“New” is worse on average." in page
    assert "clearly better in 0 of 3 protocols, and clearly worse in 2" in page


def test_what_is_not_pooled_says_why(site):
    left_out = changed(study((0.1, 0.06, 0.02, 0.3)), f"{POOLED}.left_out", {"study-3": "it is odd"})
    assert "Task 3 (12 people · not pooled: it is odd): +30.0 pp" in built(site, left_out)[1]
    for text in built(site, study(pooled=None)):
        assert "Not pooled, so no overall claim." in text
        assert "Not pooled: the datasets are too few." in text
        assert "Diamond" not in text


def test_a_protocol_in_another_metric_gets_its_own_plot():
    document = study((0.1, 0.06, 0.02, 0.3))
    document["results"]["study-3"] = json.loads(
        json.dumps(document["results"]["study-3"]).replace(METRIC, "auroc")
    )
    shown = forests(benchmark(document), "new_minus_old")
    assert [(each.metric, len(each.holders), bool(each.pooled)) for each in shown] == [
        (METRIC, 3, True),
        ("auroc", 1, False),
    ]


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ([1, 1.39], "“New” ranks first"),
        ([1, 1.4], "No arm is clearly first"),
        ([1, 2.5], "overlaps 2 others"),
    ],
)
def test_overlapping_ranks_name_no_winner(bounds, expected):
    assert expected in rank_verdict(benchmark(changed(study(), "overview.ranks.1.interval_95", bounds)))


def test_an_older_file_of_scores_gets_the_matrix_alone(site):
    document = study(origin="scores") | {"overview": None}
    for result in document["results"].values():
        result["title"] = "One title"
    page = built(site, document)[1]
    assert "| Arm | Set 0 (Balanced accuracy;" in page
    assert not re.search("Pooled|Mean rank|Differences", page)
    assert not has_overview(parse(document | {"origin": "evaluated"}))


def test_every_page_that_shows_an_arm_keeps_its_cautions(site):
    document = study(origin="simulated")
    document["results"]["study-1"]["arms"][0] |= {
        "test_data_used": "It saw the test windows.",
        "encoder": {"name": "Net", "weights": "random"},
    }
    site.page("```{pooled} study\n```")
    site.add(release("newer", result={"supersedes": ["study-1"]}))
    built(site, document)
    for address in ("results/study/", "methods/ridge/", "datasets/set-1/", "topics/story/", ""):
        for text in site.both(address):
            for caution in ("It saw the test windows.", "random weights", "simulated data", "superseded"):
                assert caution.lower() in text.lower(), (address, caution)
    stale = "This still includes the superseded figures of “Task 1”."
    assert [site.both(address)[1].count(stale) for address in ("results/study/", "topics/story/")] == [3, 1]
    assert "(Superseded)" not in site.read("results/study/index.html"), "two of its results still stand"
    assert (
        "| New (random weights) (uses unlabelled test data) | not run | 66.0%"
        in site.both("results/study/")[1]
    )


def test_results_of_separate_releases_are_matched_by_id_and_not_pooled(site):
    other = release("other", [arm("bands", 0.9, 0.85, 0.95, label="Other bands")])
    site.page("```{overview} first other\n:arms: spectrum bands\n:label other: Mine\n```")
    rows = [line for line in built(site, other, address="topics/story/")[1].split("\n") if line[:1] == "|"]
    assert "| Mine (" in rows[0]
    assert rows[2].startswith("| Spectrum | 61.0%")
    assert rows[2].endswith("| not run |")
    assert "| 90.0% (95% interval 85.0% to 95.0%); here “Other bands”; better than chance |" in rows[3]
    assert "nothing is pooled" in site.both()[0]


def test_roles_take_a_pooled_difference_and_a_rank(site):
    roles = " | ".join(f"{{{role}}}`study/new_minus_old`" for role in ("change", "bounds", "p", "tau"))
    site.page(f"{roles} | {{change}}`study/new_minus_old decimals=2` | {{rank}}`study/old`")
    expected = "+6.0 pp | +1.0 to +11.0 pp | p = 0.030 | 2.5 pp | +6.00 pp | 2.00 (95% interval 1.40 to 2.60)"
    assert expected in built(site, study(), address="topics/story/")[0]


def test_typed_pooled_figures_are_checked(site):
    site.add(study(pooled=(0.071, 0.013, 0.129)))
    site.page("```{pooled} study\n```\nIt is 7.1 pp (1.3 to 12.9 pp), and τ is 2.5 pp.\n\nIt is 7.2 pp.")
    (warning,) = site.build().warnings
    assert "story.md:8: 7.2 pp matches no figure" in warning
    assert f"Did you mean {{change}}`study/new_minus_old:{METRIC}`" in warning


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("{change}`study/new_minus_old`", "has no pooled difference. Not pooled: the datasets are too few."),
        ("{score}`study/new`", "study is a study. Name one of its results: study-0, study-1"),
        ("{tau}`study-0/new_minus_old`", "is not a pooled difference"),
        ("```{pooled} study/new_minus_od\n```", "Did you mean 'new_minus_old'?"),
        ("```{pooled} first\n```", "first is one result, not a study"),
        ("```{overview} studdy\n```", "Did you mean 'study'?"),
        ("```{overview} study\n:arms: nw\n```", "story.md:5: none of these results has an arm 'nw'"),
    ],
)
def test_a_mistake_is_named(site, typed, expected):
    site.add(study(pooled=None))
    site.page(typed)
    (problem,) = site.problems()
    assert expected in problem


def test_a_limit_names_its_protocols_unless_all_share_it(site):
    site.page("```{limits} study\n```")
    built(site, changed(study(), "results.study-1.limitations", ["Few people.", "The figures are made up."]))
    for address in ("results/study/", "topics/story/"):
        assert "- The figures are made up.\n- In “Task 1”: Few people.\n" in site.both(address)[1]


def test_a_method_and_a_dataset_list_their_scores(site):
    other = release(
        "other", [arm("mine", 0.9, 0.85, 0.95, methods=["Ridge"])], methods={"Ridge": {"name": "R"}}
    )
    page = built(site, study(), other, address="methods/ridge/")[1]
    assert re.findall(r"\| (\w+) \| ([\d.]+%)", page) == [
        ("Mine", "90.0%"),
        *(("New", score) for score in ("70.0%", "66.0%", "62.0%")),
    ]
    assert "[Set 1: Task 1](../../results/study-1/)" in page
    assert re.findall(r"\| ([\d.]+%)", site.read("datasets/set-1/index.md")) == ["66.0%", "60.0%", "55.0%"]


def test_of_a_large_result_a_list_shows_each_arm_once(site):
    page = built(site, curve(range(13)), address="datasets/made-up/")[1]
    assert page.count("one of the 13 conditions on its page") == page.count("| Alone |") == 1
    assert "Budget 12](../../results/curve/)" in page
    assert re.findall(r"\| Shared \| ([\d.]+%)", page) == ["80.0%"]


def test_an_address_that_is_taken_stays_with_its_owner(site):
    for name in ("results/study", "methods/ridge"):
        site.write(f"content/{name}.md", "# My own\n")
    assert built(site, study())[1].startswith("# My own")
    assert site.read("methods/ridge/index.md").startswith("# My own")
    site.add(study(name="x") | {"release_id": "y"}, release("y") | {"release_id": "z"})
    (warning,) = site.build().warnings
    assert "y.json: this release gets no overview page" in warning


def test_a_rebuild_equals_a_fresh_build(site, tmp_path):
    site.page("{change}`study/new_minus_old`")
    built(site, study())
    built(site, study((0.2, 0.1, 0), (0.1, 0.05, 0.15)), release("newer", result={"supersedes": ["study-1"]}))
    site.build(out=tmp_path / "fresh", cache_name="fresh")
    assert snapshot(site.out) == snapshot(tmp_path / "fresh")


def test_labels_stay_text(site):
    text = json.dumps(study()).replace('"New"', '"<b>N|w</b>"').replace("Task 1", "<i>*T*</i>")
    site.add(json.loads(text))
    site.build(strict=True)
    for address in ("results/study/", "methods/ridge/", "datasets/set-1/"):
        html, copy = site.both(address)
        assert "<b>N|w</b>" in html
        assert "<i>*T*</i>" in html
        assert r"| \<b>N\|w\</b> |" in copy


def test_a_notebook_shows_the_overview_with_no_link_to_a_site():
    html = Html(release_html(parse(study())))
    assert "“New” is better on average." in html.text
    assert not html.values("href")


@settings(max_examples=150)
@given(mutations(study()))
def test_any_study_that_is_valid_can_be_rendered(document):
    try:
        shown = benchmark(document)
    except InputError:
        return
    if has_overview(shown.release):
        assert overview_page(shown, SiteSettings(title="Example"), "/data/study.csv", []).body
        assert "Each arm’s score" in release_html(shown.release)


def export(site, command, name, *more):
    out = site.root / name
    assert cli.main([command, "study", "--root", str(site.root), "--out", str(out), *more]) == 0
    return out.read_text(encoding="utf-8-sig")


def test_tables_for_a_manuscript(site, capsys):
    site.add(study(origin="simulated"))
    first, *others = csv.DictReader(export(site, "table", "matrix.csv").splitlines())
    assert [first[f"Score (%){end}"] for end in ("", ": 95% interval, low")] == ["70.0", "65.0"]
    assert (first["Against the controls"], len(others)) == ("better than every control", 8)
    assert "Simulated data" in first["Caption"]
    assert export(site, "table", "matrix.tex").count(r"\bigtriangleup") == 3 + 3 + 1
    pooled = export(site, "table", "pooled.md", "--kind", "pooled")
    assert (
        "| Pooled (over 3 datasets · τ 2.5 pp · First side better) | +6.0 pp (95% interval +1.0 to" in pooled
    )
    ranks = export(site, "table", "ranks.md", "--kind", "ranks")
    assert "| New | 1.00 (95% interval 1.00 to 1.50) |" in ranks
    assert "t intervals" not in ranks
    assert cli.main(["table", "study", "--root", str(site.root), "--out", "x.md", "--kind", "scores"]) == 2
    assert "study is a study. Name one of: study-0" in capsys.readouterr().err


def test_a_small_latex_table_is_one_float_and_a_long_one_keeps_each_contrast_whole(site):
    site.add(document := study())
    assert export(site, "table", "matrix.tex").count(r"\begin{table}") == 1
    for number in range(8):
        document["overview"]["contrasts"].append(f"c{number}")
        for result in document["results"].values():
            result["paired_contrasts"][METRIC].append(
                contrast("old", "time", 0.05, 0, 0.1, id=f"c{number}", label=f"C{number}")
            )
    site.add(document)
    floats = export(site, "table", "pooled.tex", "--kind", "pooled").split(r"\begin{table}")[1:]
    assert len(floats) > 1
    assert all(each.count("Task 0") == each.count("Task 2") == each.count("itshape") for each in floats)
    assert ["Limits: see" in each for each in floats] == [False] * (len(floats) - 1) + [True]


def test_a_studys_methods_say_what_is_shared_once(site):
    document = study()
    document["overview"]["method"] = [{"topic": "Pooling", "text": "It was pooled like this."}]
    document["results"]["study-1"]["design"]["description"] = "Two folds."
    del document["results"]["study-2"]["arms"][2]
    document["overview"]["ranks"] = []
    site.add(document)
    text = export(site, "methods", "methods.txt")
    for once in (
        "The primary metric was",
        "It was pooled like this.",
        "2 decoders and 1 control",
        "declared 1",
    ):
        assert text.count(once) == 1
    protocols = re.findall(r"Protocol \d: Task (\d)\. The data were “Set \1”.* trials\. (.*)", text)
    assert protocols == [("0", "One fold a person."), ("1", "Two folds."), ("2", "One fold a person.")]
    assert "“Time” ran only in “Task 0” and “Task 1”." in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "drawn"), [("overview", "70.0% ▲■"), ("pooled", "+6.0 pp"), ("ranks", "2.00")]
)
def test_figures_for_a_manuscript(site, kind, drawn):
    site.add(study())
    assert f">{drawn}<" in export(site, "figure", "figure.svg", "--kind", kind, "--bare", "--width", "single")
