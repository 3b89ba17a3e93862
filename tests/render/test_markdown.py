"""An author's ordinary Markdown, and users' text in every output."""

import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from bcipress.render.document.markdown import Grid, Lines, MarkdownWriter
from bcipress.render.document.tree import heading, link, p
from release_example import example, places
from render.example_site import Html

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
ORDINARY = """Some *emphasis*, **weight**, ~~doubt~~, `a|b` and a hard\\
break.[^why] 1\\. Not a list!

## A list

3. Three
4. Four
   - nested

- One list

* and another

> A quotation
>
> in two parts

| Left | Right |
| --- | ---: |
| a \\| b | `x \\| y` |

````python
x = "{score}`first/bands` {{ 99.9% }} <b>"
```{scores} first
````

    indented *code*

[^why]: A [reason](https://example.org/a_(b)).
"""


def test_the_copy_of_ordinary_markdown_reads_as_the_original_does(site):
    site.write("content/plain.md", f"# Plain\n\n{ORDINARY}")
    assert site.build().warnings == []
    copy = site.read("plain/index.md").removeprefix("# Plain\n\n").rpartition("\n\nMarkdown copy of")[0]
    assert READER.render(copy).replace("<!-- -->\n", "") == READER.render(ORDINARY)
    page = Html(site.read("plain/index.html"))
    assert 'x = "{score}`first/bands` {{ 99.9% }} <b>" ```{scores} first' in page.text
    assert {"note-1", "cited-1"} <= set(page.values("id"))


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>|~&#!-+=.1a 脑", "&amp;", "<b>", "---", "1. "]), max_size=7).map(
        "".join
    )
)
def test_any_text_stays_text_in_markdown(text):
    text = " ".join(text.split()) or "x"
    writer = MarkdownWriter("/")
    for node, tags in [
        (p(text), ["p"]),
        (heading(2, text), ["h2"]),
        (Lines([text]), ["ul", "li"]),
        (Grid([[text]]), ["table", "thead", "tr", "th"]),
        (p(link("/a/", text)), ["p", "a"]),
    ]:
        read = Html(READER.render(writer.markdown([node])))
        assert (read.text, [tag for tag, _ in read.tags]) == (text, tags)


def test_anchors_are_stable_in_any_script(site):
    site.page(
        "## हिन्दी परिणाम\n## 脑电 Résumé?\n## Same\n## Same\n## At {score}`first/bands`\n## Own {#mine}"
    )
    site.build()
    ids = Html(site.read("topics/story/index.html")).values("id")
    assert ids[1:7] == ["हिन्दी-परिणाम", "脑电-résumé", "same", "same-1", "at", "mine"]


def test_html_is_shown_as_text_and_a_comment_is_dropped(site):
    site.page("<!-- private -->\n\nA <script>x</script> <!-- too --> [link](javascript:alert(1))")
    warnings = site.build().warnings
    assert "story.md:6: HTML such as <script> is shown as text" in warnings[0]
    for text in site.both():
        assert "private" not in text
        assert "too" not in re.findall(r"\w+", text.partition("Credits")[0])
    page = Html(site.read("topics/story/index.html"))
    assert "A <script>x</script>" in page.text
    assert not any("javascript" in href for href in page.values("href"))


def test_links_and_images_are_resolved_and_only_linked_files_are_published(site):
    site.write("content/topics/my plot.png", b"image")
    site.write("content/topics/scores.csv", "private")
    site.write("content/_drafts/later.md", "# Later")
    site.page("## Part", name="other")
    site.page(
        "![A plot](<my plot.png>) [a](other.md#part) [b](../other/) [c](/results/first/) [d](#top)\n\n## Top"
    )
    site.build(strict=True)
    targets = Html(site.read("topics/story/index.html")).values("href", "src")
    expected = {"../../topics/my%20plot.png", "../../topics/other/#part", "../../results/first/", "#top"}
    assert expected <= set(targets)
    assert (site.out / "topics/my plot.png").read_bytes() == b"image"
    assert not (site.out / "topics/scores.csv").exists()
    assert not (site.out / "_drafts").exists()


def test_an_image_on_another_host_becomes_a_link(site):
    site.page("![A plot](https://example.org/plot.png)")
    assert "story.md:4: the image https://example.org/plot.png is on another host" in site.build().warnings[0]
    assert "<img" not in site.read("topics/story/index.html")


AWKWARD = "</script><b x=\"1\">|*a* {{ 7*7 }} '脑' [l](u) `c` &amp;"
FIXED = {"id", "schema_version", "release_id", "generated_at", "origin", "role", "condition", "dataset", "by"}
FIXED |= {
    "weights",
    "method",
    "kind",
    "metric",
    "url",
    "source",
    "inputs_sha256",
    "metrics",
    "methods",
    "arm",
    "minus",
}


def test_every_text_of_a_release_stays_text_in_every_output(site):
    document = example()
    for place, value in list(places(document)):
        if (
            isinstance(value, str)
            and next(key for key in reversed(place) if isinstance(key, str)) not in FIXED
        ):
            holder = document
            for key in place[:-1]:
                holder = holder[key]
            holder[place[-1]] = AWKWARD
    (site.root / "data/releases/first.json").unlink()
    site.add(document)
    site.write("site/site.toml", f"title = {json.dumps(AWKWARD)}\nsearch = false")
    site.page("{label}`first/bands` {verdict}`first/bands_minus_prior`\n```{callout} first/bands\n```")
    site.build(strict=True)
    for path in site.out.rglob("*.html"):
        page = Html(path.read_text(encoding="utf-8"))
        assert AWKWARD in page.text
        assert "1" not in page.values("x")
    for path in [*site.out.rglob("*.md"), site.out / "llms.txt"]:
        read = Html(READER.render(path.read_text(encoding="utf-8")))
        assert "1" not in read.values("x")
        assert "u" not in read.values("href")
    rows = Html(READER.render(site.read("results/first/index.md"))).rows
    assert any(row.startswith(f"{AWKWARD} (random weights) 70.0%") for row in rows)
    assert json.loads(Html(site.read("results/first/index.html")).scripts[0])["name"] == AWKWARD
    assert ElementTree.fromstring(site.read("feed.xml")).findtext("{*}title") == AWKWARD


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\n" + text.rstrip(),
    ],
    ids=["byte-order mark", "CRLF", "CR", "blank first line"],
)
def test_a_page_saved_another_way_gives_the_same_site(site, save):
    path = site.page("{score}`first/bands`\n\n```{scores} first\n:arms: bands\n```")
    site.build()
    clean = site.both()
    path.write_bytes(save(path.read_bytes()))
    site.build(strict=True)
    assert site.both() == clean
