"""Roles, directives and front matter."""

import pytest

from bcipress.render.content.directives import DIRECTIVES
from release_example import changed, example
from render.example_site import Html, arm, contrast, release, two_conditions
from render.example_studies import curve, study

ROLES = {
    "{score}`first/bands`": "68.8%",
    "{score}`first/bands:balanced_accuracy decimals=2`": "68.75%",
    "{score}`days/bands@next`": "55.0%",
    "{interval}`first/bands`": "95% interval 64.0% to 73.5%",
    "{interval}`first/bands_minus_spectrum`": "95% interval +2.0 to +13.5 pp",
    "{interval}`few/bands`": "no interval: too few people",
    "{bounds}`first/spectrum`": "56.0% to 66.0%",
    "{change}`first/bands_minus_spectrum`": "+7.8 pp",
    "{helped}`first/bands_minus_spectrum`/{harmed}`first/bands_minus_spectrum`": "9/2",
    "{shuffles}`first/bands`": "50.1% (20 shuffles, range 47.0% to 53.0%)",
    "{chance}`first`": "50.0%",
    "{label}`first/bands`": "Bands",
    "{fact}`first/cohort.trials`": "2,400",
    "{fact}`first/dataset.license`": "CC0 1.0",
    "{fact}`first/arms.majority.role`": "control",
    "{outside}`99.9%`": "99.9%",
}


def test_roles_give_the_same_words_in_the_page_and_its_copy(site):
    site.add(two_conditions(), release("few", [arm("bands", 0.7)]))
    site.page("\n\n".join(f"Role {number} is {role}." for number, role in enumerate(ROLES)))
    site.build(strict=True)
    for text in site.both():
        for number, expected in enumerate(ROLES.values()):
            assert f"Role {number} is {expected}." in text


def test_p_values_come_from_the_release(site):
    arms = [arm("a", 0.7, 0.6, 0.8), arm("b", 0.5, 0.4, 0.6)]
    arms[0]["balanced_accuracy"]["permutation"] = {"count": 99, "p_value": 0.01}
    site.add(
        release(arms=arms, contrasts=[contrast("a", "b", 0.2, 0.1, 0.3, p_value=0.004, p_adjusted=0.008)])
    )
    site.page("One: {p}`first/a`. Two: {p}`first/a_minus_b`.")
    site.build(strict=True)
    assert "One: p = 0.010. Two: p = 0.004; adjusted p = 0.008." in site.both()[0]
    site.page("{p}`first/b`")
    assert site.problems() == ["content/topics/story.md:4: the release gives no p-value for first/b."]


def test_every_directive_renders(site):
    document = example() | {"release_id": "first"}
    confusion = {"classes": ["rest", "task"], "rows": [[0.8, 0.2], [0.4, 0.6]]}
    site.add(changed(document, "results.first.arms.0.confusion", confusion), study(), curve())
    arguments = {"confusion": "first/bands", "callout": "first/bands", "related": "other", "cite": ""}
    arguments |= {"curve": "curve", "overview": "study", "pooled": "study", "ranks": "study"}
    site.page("\n".join(f"```{{{name}}} {arguments.get(name, 'first')}\n```" for name in DIRECTIVES))
    site.page("", name="other")
    site.build(strict=True)
    for text in site.both():
        for expected in (
            "Seed 2",
            "1.5 s",
            "Reported by Example Lab, not run here",
            "No data.",
            "A other",
            "Helped",
            "Confusion matrix of “Band power (random weights)”",
        ):
            assert expected in text
        assert text.count("Measured on") == text.count("Release files:") == 1
        assert text.count("Consent") == 5, "once for each of the five datasets"


def test_options_choose_rows_labels_and_decimals(site):
    options = ":arms: majority, bands\n:label bands: Five bands\n:note bands: our pick\n:decimals: 2"
    site.page(f"```{{scores}} first\n{options}\n:line: spectrum\n:shuffles: none\n:title: Our title\n```")
    site.build(strict=True)
    copy = site.read("topics/story/index.md")
    assert "**Our title.** Dot: the mean over the 12 people" in copy
    assert "Line: 95% interval. Dashes: “Spectrum”, 61.00%." in copy
    assert (
        "\n\n- Majority (control): 50.00% (the same for all 12 people)\n"
        "- Five bands (our pick): 68.75% (95% interval 64.00% to 73.50%)\n\n"
    ) in copy


def test_conditions_as_rows_and_as_columns(site):
    site.add(two_conditions())
    blocks = [
        "{table} days\n:columns: conditions",
        "{table} days\n:columns: arms",
        "{scores} days\n:arms: bands",
    ]
    site.page("\n".join(f"```{block}\n```" for block in blocks))
    site.build(strict=True)
    page = Html(site.read("topics/story/index.html"))
    assert {
        "Arm Same day Next day",
        "Time control 52.0% 95% interval 48.0% to 56.0% 53.0% 95% interval 49.0% to 57.0%",
        "Condition Bands Time (control)",
        "Next day Far 55.0% 95% interval 50.0% to 60.0% 53.0% 95% interval 49.0% to 57.0%",
        "Next day Far 55.0% 95% interval 50.0% to 60.0%",
    } <= set(page.rows)
    assert [kind["class"] for tag, kind in page.tags if tag == "li" and kind] == ["dot", "square"]


def test_a_page_with_a_figure_credits_its_dataset_unasked(site):
    site.page("It scores {score}`first/bands`.")
    site.build(strict=True)
    for text in site.both():
        assert "CC0 1.0" in text
        assert "the release records no ethics approval" in text
    assert "../../results/first/#limits" in Html(site.read("topics/story/index.html")).values("href")


def test_random_weights_are_named_whatever_the_label(site):
    site.add(example() | {"release_id": "first"})
    site.page("```{scores} first\n:label bands: Network\n```\n```{differences} first\n```")
    site.build(strict=True)
    for text in site.both():
        assert "Network (random weights)" in text
        assert "Band power minus prior (random weights on the first side)" in text
        assert "“Band power” starts from random weights" in text


MISTAKES = {
    "{score}`frist/bands`": "4: there is no result 'frist'. Did you mean 'first'?",
    "One\ntwo {score}`first/band`": "5: first has no arm or contrast 'band'. Did you mean 'bands'?",
    "| a |\n| - |\n| {scroe}`first/bands` |": "6: there is no role 'scroe'. Did you mean 'score'?",
    "{score}`first/bands:auroc`": "4: first has no metric 'auroc'. Choose from: balanced_accuracy.",
    "{score}`days/bands`": "4: 'bands' was scored in several conditions. Write bands@same or bands@next.",
    "{score}`first`": "4: 'first' names no figure.",
    "{score}`first/bands_minus_spectrum`": "4: 'bands_minus_spectrum' is a contrast, not an arm.",
    "{verdict}`first/bands`": "4: 'bands' is not a contrast.",
    "{fact}`first/cohort.peeple`": "4: in first, there is no fact 'peeple'. Did you mean 'people'?",
    "{fact}`first/arms.bands.balanced_accuracy.mean`": "4: a score is not a fact.",
    "{fact}`first/task`": "4: the release gives no first/task.",
    "Text[^1]": "4: there is no footnote '1'.",
    "```{score} first\n```": "4: there is no directive 'score'. Did you mean 'scores'?",
    "```{scores}\n```": "4: name a result after the closing brace.",
    "```{scores} first\n:arm: bands\n```": "5: {scores} has no option 'arm'. Did you mean 'arms'?",
    "```{scores} first\n:line: none\n:arms: bands, spectra\n```": "6: first has no arm 'spectra'.",
    "```{scores} first\n:label band: B\n```": "5: there is no row 'band'. Did you mean 'bands'?",
    "```{scores} first\n:decimals: many\n```": "5: decimals must be a whole number",
    "```{scores} first\n:metric: auroc, accuracy\n```": "5: :metric: takes one metric",
    "```{scores} first\narms: bands\n```": "4: {scores} takes no text, but has 'arms:'.",
    "```{scores} first elsewhere\n```": "4: first and elsewhere have different datasets",
    "```{table} first elsewhere\n```": "4: first and elsewhere have different datasets",
    "```{scores} first errors\n```": "4: these results have different primary metrics",
    "```{differences} days\n```": "4: days declares no paired contrast",
    "```{answer}\n\nIt is {score}`first/x`.\n```": "6: first has no arm or contrast 'x'.",
    "```{limits}\n```": "4: the page shows no result.",
}


def test_all_mistakes_are_reported_at_once_with_their_lines(site):
    errors = release("errors", [arm("a", 3, 2, 4, metric="mae")], metric="mae")
    site.add(two_conditions(), release("elsewhere", result={"dataset": "other"}), errors)
    for number, body in enumerate(MISTAKES):
        site.page(body, name=f"p{number:02}")
    problems = site.problems()
    expected = [f"content/topics/p{number:02}.md:{start}" for number, start in enumerate(MISTAKES.values())]
    assert [found[: len(start)] for found, start in zip(problems, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ntitle: A\ndescripton: B\n---\n", "3: descripton: unknown key. Did you mean 'description'?"),
        ("---\ntitle: Rest: or not\n---\n", "2: the front matter is not valid YAML"),
        ("---\ntitle: A\ntitle: B\n---\n", "3: title: this key is given twice."),
        ("---\ntitle: A\ngroup: none\n---\n", "3: site.toml has no [[groups]] entry with the id 'none'"),
        ("---\ntitle: A\nrelated: [b]\n---\n", "3: there is no other topic page 'b'"),
        ("---\ntitle: A\ndecimals: {first: 2}\n---\n", "3: decimals: the page does not show first."),
        ("---\ntitle: A\n", "1: the front matter has no closing line"),
        ("Only text.", "1: the page has no title"),
        ("# Café".encode("cp1252"), "1: this is not UTF-8 text"),
    ],
)
def test_mistakes_in_front_matter(site, text, expected):
    site.write("content/topics/a.md", text)
    [problem] = site.problems()
    assert problem.startswith(f"content/topics/a.md:{expected}")


def test_typed_figures_that_match_nothing_are_named(site):
    fine = "68.8%, 69 %, 68,75%, 64.0–73.5%, 50%, a 95% interval, 7.8 pp lower, +7.8 pp"
    fine += ", `12%`, see pp. 3, 2019 pp. 41"
    stale = [
        "71.2%",
        "**68.9**%",
        "7.8%",
        "−7.8 pp",
        "68.8 percentage points",
        "60.0 to 73.5%",
        "95%",
        "12 per cent",
    ]
    site.page(
        "\n".join([f"{{score}}`first/bands` {fine} {'and so on ' * 5}", *(f"Then {each}." for each in stale)])
    )
    lines = [int(warning.rpartition(".md:")[2].partition(":")[0]) for warning in site.build().warnings]
    assert lines == list(range(5, 5 + len(stale)))
    assert site.problems(strict=True)[0].startswith("content/topics/story.md:5: 71.2% matches no figure")


def test_a_mistyped_role_or_directive_is_not_published_silently(site):
    site.page("A set {x} and\n{score} `first/bands`.\n\n:::{scores} first\n:::\n\n##\xa0Part")
    first, second, third = site.build().warnings
    assert first.endswith("story.md:5: {score} is shown as text. Write {score}`…`, with no space.")
    assert "story.md:7: {scores} is shown as text" in second
    assert "story.md:10: this is no heading" in third
