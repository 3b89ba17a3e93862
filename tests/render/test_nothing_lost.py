"""Text that YAML, TeX or Markdown would drop without a word, and words that a page must not add."""

import pytest

import bcipress
from bcipress.cli import main
from small_studies import MAJORITY, RIDGE, simulation


@pytest.mark.parametrize("line", ["description: Café, run #3 fell", "description: Run # 3", "keywords: a #b"])
def test_a_number_sign_that_yaml_would_cut_off_is_refused(site, line):
    site.page("Text.", f"{line}\n")
    (problem,) = site.problems()
    assert f"story.md:3: {line.partition(':')[0]}: YAML takes the # for a comment" in problem


@pytest.mark.parametrize(
    ("top", "title"),
    [
        ('---\ntitle: "Run #3" #draft\n---', "Run #3"),
        ("---\ntitle: Run 3  # a comment\n---", "Run 3"),
        ("# Notes on C#", "Notes on C#"),
        ("# Closed ## ", "Closed"),
    ],
)
def test_a_title_keeps_its_own_number_signs(site, top, title):
    site.write("content/topics/story.md", f"{top}\nText.\n")
    site.build(strict=True)
    assert f">{title}</h1>" in site.read("topics/story/index.html")


def test_a_percent_sign_in_a_formula_is_no_comment(site):
    site.page("$q = 12% + z$ and $a \\% b$.\n\n$$\nu = 3% + v % a remark\n$$")
    site.build(strict=True)
    text = "".join(site.both()[0].split())
    assert all(part in text for part in ("q=12%+z", "a%b", "u=3%+v"))
    assert "remark" not in text


def test_a_line_that_markdown_takes_for_an_unused_address_gets_a_warning(site):
    site.page(
        "[Used][a] and [b].\n\n[a]: https://a.org\n[B]: https://b.org\n[a]: https://c.org\n\n[1]: Ito2020"
    )
    warnings = [warning.rpartition(".md:")[2] for warning in site.build().warnings]
    assert [warning[:24] for warning in warnings] == ["8: this line is left out", "10: this line is left ou"]


def test_cite_ignores_no_name(site):
    site.page("```{cite} first\n```")
    assert "{cite} takes no name" in site.problems()[0]


def test_an_evaluated_correction_is_quoted_and_described_as_it_is(site, capsys):
    tuned = RIDGE | {"id": "tuned", "tune": {"alpha": [0.25, 4]}}
    contrasts = [{"arm": "bands", "minus": "majority"}, {"arm": "tuned", "minus": "bands"}]
    bcipress.evaluate(simulation(5, id="old"), root=site.root)
    study = simulation(5, arms=[RIDGE, tuned, MAJORITY], contrasts=contrasts, supersedes=["old"])
    bcipress.evaluate(study, root=site.root)
    site.page("We tried {fact}`small/arms.tuned.tuning.1.values.alpha`.")
    site.page("We reported {score}`old/bands` in error.", name="erratum")
    site.build(strict=True)
    assert "We tried 0.25." in site.both()[0]
    card = site.read("topics/index.md").partition("A erratum")[2].partition("###")[0]
    assert "Quotes superseded figures" in card
    assert "chance" not in card
    main(["methods", "small", "--root", str(site.root)])
    methods = capsys.readouterr().out
    assert "The first contrast, “bands minus majority”, was judged by its unadjusted interval." in methods
