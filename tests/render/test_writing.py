"""Nothing that an author types is lost: formulas, citations, code, and slips of the keyboard."""

import re
import shlex
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.cli import main
from bcipress.render.content.bibliography import Bibliography
from bcipress.render.content.colouring import code_block
from bcipress.render.document.tree import el, text_of
from bcipress.scaffold import new_site
from render.example_site import Html, release

STORY = "topics/story/index.html"
LIBRARY = r"""% Exported by a reference manager, me@example.org
@article{lopez2020,
  author = {L{\'o}pez, Mar{\'i}a Jos{\'e} and van der Berg, Jan-Willem},
  title = {The $\mu$ rhythm in \textit{95% of} {EEG} & <b>more</b>},
  journal = {Made-up Letters}, volume = 7, number = {2}, pages = {10--19},
  year = 2020, month = june, doi = {https://doi.org/10.1234/a\_b},
}
@online{lab:2021, author = {{Example Lab} and others},
  title = {{\em A} {\textless} \texttt{$5} \ours{page}},
  date = {2021-03-04},
  url = {javascript:alert(1)}}
@inproceedings{talk, Author = "Ito, Ken", Title = "A talk?", crossref = {meeting}}
@proceedings{meeting, booktitle = {A Meeting}, year = {2019}}
"""


def warnings_of(site):
    return [warning.rpartition(".md:")[2] for warning in site.build().warnings]


def test_formulas_become_mathml_and_the_copy_keeps_their_tex(site):
    typed = [
        r"The guess $\hat{y}_{i}$ and $a*b*c$, as in $\eqref{later}$.",
        r"$$\|w\|_2$$",
        "$$\n\\begin{equation}a\n+ b\\label{later}\\end{equation}\n$$",
        r"Within a line, $$\text{<b>}$$ too.",
    ]
    site.page("\n\n".join(typed))
    site.build(strict=True)
    markup = site.read(STORY)
    page, tags = Html(markup), [tag for tag, _ in Html(markup).tags]
    assert re.search(r"<msub><mover[^>]*><mi>y</mi><mo[^>]*>.</mo></mover><mi>i</mi></msub>", markup)
    assert "‖w‖2" in page.text
    assert "as in (1)." in page.text
    assert (tags.count("math"), page.values("display"), "b" in tags) == (5, ["block"] * 3, False)
    assert "\n\n".join(typed) in site.read("topics/story/index.md")


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5.",
        "From $5 to $10, or $5-$10, or $1,200/$1,500.",
        "We paid $5 an hour (in US$).",
        "Either 5$ or 6$.",
        "Set $HOME and $PATH, as in $HOME/$USER.",
    ],
)
def test_a_price_stays_text(site, text):
    site.page(text)
    site.build(strict=True)
    assert text in Html(site.read(STORY)).text
    assert "<math" not in site.read(STORY)
    assert text in site.read("topics/story/index.md").replace("\\$", "$")


def test_citations_are_numbered_and_listed(site):
    site.write("content/library.bib", LIBRARY)
    site.page(
        "First [@talk], then [see @lopez2020, p. 3; @talk] and [@lab:2021; @talk].\n\n"
        "Not these: [@me](https://example.org/), [a@example.org], `[@talk]`."
    )
    site.build(strict=True)
    page = Html(site.read(STORY))
    assert (
        "First [1], then [see 2, p. 3; 1] and [3, 1]. Not these: @me, [a@example.org], [@talk]." in page.text
    )
    assert page.rows[-3:] == [
        "Ito, K. (2019). A talk? A Meeting.",
        "López, M. J. and van der Berg, J.-W. (2020). The μ rhythm in 95% of EEG & <b>more</b>. "
        "Made-up Letters, 7(2), 10–19. doi:10.1234/a_b",
        "Example Lab et al. (2021). A < $5 \\ourspage. javascript:alert(1)",
    ]
    assert {"#reference-2", "https://doi.org/10.1234/a_b"} <= set(page.values("href"))
    assert "javascript:alert(1)" not in page.values("href")
    assert "First [[1](#reference-1)], then" in site.read("topics/story/index.md")
    assert "2. López, M. J." in site.read("topics/story/index.md")
    assert not (site.out / "library.bib").exists()
    site.write("content/library.bib", LIBRARY.replace("A talk?", "A lecture"))
    site.build(strict=True)
    assert "A lecture" in site.read(STORY)


def test_a_closing_heading_takes_the_references(site):
    site.write("content/library.bib", LIBRARY)
    site.page("See [@talk].\n\n## Works cited")
    site.build(strict=True)
    assert "See [1]. Works cited Ito, K." in site.both()[0]
    assert "References" not in site.both()[0]


def test_mistakes_in_citing(site):
    site.write("content/library.bib", LIBRARY)
    site.page("One [@lopez2002]\nand @talk said.")
    assert warnings_of(site) == [
        "4: no .bib file has the key 'lopez2002'. Did you mean 'lopez2020'?",
        "5: @talk is shown as text. To cite it, write [@talk].",
    ]
    site.write("content/more.bib", "@misc{talk, title = {Again}}")
    site.write("content/wrong.bib", "@misc{a, title = {A}}\n@misc{b,\n title = {B}\n year = 2020}")
    twice, wrong = site.problems()
    assert twice.startswith("content/more.bib: the key 'talk' is also in")
    assert wrong.startswith("content/wrong.bib:4: this is not valid BibTeX")


@given(st.lists(st.sampled_from([*"{}$%&_^ a", r"\href", r"\frac", r"\texttt", r"\'", r"\begin", r"\url"])))
def test_no_tex_in_a_reference_stops_the_build(parts):
    tex = "".join(parts)
    entry = SimpleNamespace(type="misc", persons={}, fields={"title": f"Start {tex}"})
    works = Bibliography()
    works.entries = {"key": entry}
    assert text_of(works.reference("key")).startswith("Start")


def test_code_is_coloured_and_copied_as_typed(site):
    code = '```python\nif x: print("<b>")  # why\n```'
    site.page(f"{code}\n\n```nosuchlanguage\nplain\n```")
    site.build(strict=True)
    assert '<span class="code-keyword">if</span>' in site.read(STORY)
    assert '<span class="code-comment"># why</span>' in site.read(STORY)
    assert code in site.read("topics/story/index.md")


@given(st.text("ab \n\t\"'#$<>\ufeff{}="), st.sampled_from(["python", "toml", "console", "json", "sh"]))
def test_colouring_changes_no_character(code, language):
    assert text_of(code_block(code, language)) == code


def test_a_site_without_formulas_citations_or_code_loads_none_of_their_libraries(site):
    def loaded():
        script = "import sys, bcipress; bcipress.build(sys.argv[1], strict=True); print(*sys.modules)"
        modules = subprocess.check_output([sys.executable, "-c", script, site.root], text=True).split()
        return libraries & set(modules)

    libraries = {"math_core", "pybtex", "pygments", "pylatexenc"}
    site.write("content/library.bib", LIBRARY)
    site.page("It costs $5.\n\n```\nplain\n```")
    assert loaded() == set()
    site.page("$x$ [@talk]\n\n```python\npass\n```")
    assert loaded() == libraries


ERRORS = {
    "```{differences first}\n```": "4: the braces go around the directive's name alone. "
    "Write ```{differences} first",
    "```{scores first\n```": "4: the braces go around the directive's name alone. Write ```{scores} first",
    "```scores first\n```": "4: the braces go around",
    "```{answer}\nYes.\n\n## The rest": "4: {answer} is never closed. End it with ```",
    "```{scores} first": "4: {scores} is never closed.",
    "```{answer}\nYes.\n\n```{scores} first\n```": "4: {answer} is not closed before {scores}.",
    "```{scores} first\n:title: At {score}`first/bands`\n```": "5: :title: is plain text, so {score} is not",
}
WARNINGS = {
    "A[^a]\n\n[^a]: One.\n[^a]: Two.": "7: the footnote [^a] is already defined on line 6",
    "Text.\n\n[^a]: Lost.": "6: the footnote [^a] is never cited",
    "![](fig.pdf)": "4: the image /topics/fig.pdf is not of a kind that browsers draw",
    "Text\n![](Figure 1.png)": "5: this link or image is shown as text, because its address holds a space",
    "See [@key].": "4: [@key] is shown as text. Put a BibTeX file in content/",
    r"$\fracc{a}{b}$": "4: a formula is shown as text. Unknown command",
    r"$\eqref{none}$": "4: this formula refers to a",
    r"$ \alpha $": "4: a formula is shown as text.",
    "$$\na = b": "4: a formula is shown as text.",
    "$a\nb$\n" + r"\(x_i\)": "6: this is not read as a formula.",
    "```python\nx = 1": "4: this code block is never closed.",
    "```{scores} first```": "4: {scores} is shown as code.",
    "<!-- later\n\nText.": "4: this comment is never closed",
    "| a | b |\n| - | - |\n| 1 | x | y |": "6: this row has more cells than the table's head, so 'y' is left",
}


@pytest.mark.parametrize("slips", [ERRORS, WARNINGS])
def test_each_slip_is_reported_with_its_file_line_and_cause(site, slips):
    site.write("content/topics/fig.pdf", b"%PDF")
    for number, body in enumerate(slips):
        site.page(body, name=f"p{number:02}")
    expected = [f"content/topics/p{number:02}.md:{start}" for number, start in enumerate(slips.values())]
    found = site.problems(strict=slips is WARNINGS)
    assert [said[: len(start)] for said, start in zip(found, expected, strict=False)] == expected
    assert len(found) == len(expected)


def test_what_only_looks_like_a_slip_passes(site):
    site.page(
        "````{answer}\nYes \\[sic\\] \\(so\\).\n\n```{scores} first\n```\n````\n\n```{.python}\n```\n\n"
        "```table\na\n\n```\n\n> | a |\n> | - |\n> | `x \\| y` |\n\n`\\(x_i\\)` and "
        "[a](<https://example.org/b c.d>)"
    )
    assert site.build().warnings == []


def test_a_role_in_the_description_is_refused(site):
    site.page("Text.", front="description: It reaches {score}`first/bands`.\n")
    assert site.problems() == [
        "content/topics/story.md:3: description is plain text, so {score} is not filled in. "
        "Put it in the page's text."
    ]


def test_a_card_shows_the_answer_as_the_page_does(site):
    site.page(
        "```{answer}\nIt is {score}`first/bands`[^a] in 10{sup}`4` draws of $x_i$.\n```\n\n[^a]: A note."
    )
    site.build(strict=True)
    for address in ("", "topics/"):
        markup, copy = site.read(f"{address}index.html"), site.read(f"{address}index.md")
        assert re.search(
            r'68.8%</span><a href="[./]*topics/story/#note-1"><sup>1</sup></a> in 10<sup>4<', markup
        )
        assert "<math>" in markup
        assert re.search(r"68.8%\[<sup>1</sup>\]\(\S+#note-1\) in 10<sup>4</sup> draws of \$x_i\$\.", copy)


def test_plain_text_keeps_exponents_and_footnote_marks_out_of_numbers():
    note = el("a", "1", role="doc-noteref")
    assert text_of("0.813", note, " 10", el("sup", "−4"), " x", el("sub", "max")) == "0.813 10⁻⁴ x_(max)"


def test_the_home_page_gets_one_line_of_credit(site):
    site.write("content/index.md", "We reach {score}`first/bands`.")
    site.build(strict=True)
    page = Html(site.read("index.html"))
    assert "Consent" not in page.text
    assert "Credits" not in page.text
    assert {"results/first/#limits", "datasets/made-up/"} <= set(page.values("href"))


def test_a_page_that_quotes_or_corrects_an_old_score_is_not_titled_superseded(site):
    site.add(release("second", supersedes=["first"], generated_at="2026-06-01"))
    site.page("We gave {score}`first/bands`, which was wrong.", name="erratum")
    site.page("```{scores} first\n```\n```{scores} second\n```", name="both")
    site.page("```{scores} first\n```", name="old")
    site.build(strict=True)
    for name in ("erratum", "both", "old"):
        head, _, body = site.read(f"topics/{name}/index.html").partition("</head>")
        assert ("Superseded" in head) == (name == "old")
        assert "Superseded" in body


def test_an_empty_site_gives_a_command_that_can_be_pasted(tmp_path, monkeypatch):
    def commands():
        assert main(["build"]) == 0
        return re.findall("(?m)^bcipress (.*)", (tmp_path / "site/dist/index.md").read_text(encoding="utf-8"))

    new_site(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BCIPRESS_COMMAND", raising=False)
    for command in commands():
        assert main(shlex.split(command)) == 0
    assert (tmp_path / "site/dist/results/simulated/index.html").exists()
    shutil.rmtree(tmp_path / "data")
    assert commands() == ["draft data/studies --out data/studies/my-study.toml"]


def test_a_logo_is_shown_on_every_page(site):
    site.settings('logo = "our logo.svg"')
    assert site.problems(strict=True)[0].startswith("site/site.toml:3: logo: the link to /our logo.svg leads")
    site.write("site/static/our logo.svg", "<svg/>")
    site.build(strict=True)
    assert "../../our%20logo.svg" in Html(site.read("results/first/index.html")).values("src")
    site.settings('logo = "https://example.org/logo.svg"')
    assert "is not an image in site/static/" in site.problems()[0]


def test_keywords_are_a_list_or_words_between_commas(site):
    site.page("Text.", front="keywords: SSVEP, speller\n")
    site.page("Text.", front="keywords: [SSVEP, speller]\n", name="listed")
    site.build(strict=True)
    for name in ("story", "listed"):
        assert "SSVEP, speller" in Html(site.read(f"topics/{name}/index.html")).values("content")
