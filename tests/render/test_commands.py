"""`build`, `serve` and `figure`, as a user runs them."""

import re
from http.client import HTTPConnection
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from bcipress import InputError
from bcipress.cli import main
from bcipress.render.serve import CHANGES, previewing
from render.example_site import arm, contrast, following, release


def test_build_says_what_to_open_and_how_to_preview(site, capsys, monkeypatch):
    monkeypatch.chdir(site.root)
    monkeypatch.setenv("BCIPRESS_COMMAND", "python build.py")
    site.page("It scores 12%.")
    assert main(["build"]) == 0
    said = capsys.readouterr()
    assert (site.out / "index.html").as_uri() in said.out
    assert said.out.endswith("python build.py serve\n")
    assert said.err.startswith("warning: ")
    assert main(["build", "--strict"]) == 2


@pytest.mark.parametrize("command", ["build", "serve"])
def test_a_folder_that_is_no_site_is_left_alone(tmp_path, capsys, command):
    assert main([command, "--root", str(tmp_path)]) == 2
    assert "there is no site here" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def get(address, path, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_the_preview_follows_saves_and_outlives_a_mistake(site, capsys):
    def wait_for(words):
        while words not in (page := get(address, "/topics/story/")[1]):
            assert get(address, f"{CHANGES}?{re.search('since=[0-9a-f]+', page)[0]}")[0] == 200
        return page

    site.page("It scores {score}`first/bands`.")
    with following(site) as address:
        wait_for("68.8%")
        site.page("It scores {score}`first/<b>`.")
        assert "68.8%" in wait_for("story.md:4: first has no arm or contrast &#x27;&lt;b&gt;")
        site.page("Mended: {score}`first/bands`.")
        assert 'role="alert"' not in wait_for("Mended")
        site.add(release(arms=[arm("bands", 0.777, 0.7, 0.8)]))
        wait_for("77.7%")
        site.write("templates/footer.html", "<footer>Our footer</footer>")
        wait_for("Our footer")
        site.settings('authors = ["Example Lab"]')
        wait_for("Example Lab (2026)")
    assert "story.md:4:" in capsys.readouterr().err
    assert CHANGES not in site.read("topics/story/index.html")


def test_the_preview_serves_the_output_alone(site):
    site.settings('base_url = "https://example.org/repo/"')
    with previewing(site.root, 0) as (preview, address):
        preview.rebuild()
        assert address.startswith("http://127.0.0.1:")
        assert [
            get(address, path)[0] for path in ("/", "/repo/results/", "/results", "/data/first.json")
        ] == [200, 200, 302, 200]
        for path in ("/../site.toml", "/%2e%2e/site.toml", "/../../.bcipress/site.cache", "/%00", "/data/"):
            status, page = get(address, path)
            assert (status, "There is no page here" in page) == (404, True)
        assert get(address, "/", Host="example.org")[0] == 403
        with pytest.raises(InputError, match="Choose another"), previewing(site.root, urlsplit(address).port):
            pass


def test_a_figure_for_a_paper_has_its_words_and_its_marks_in_place(site, tmp_path):
    label = "<script>|*{{ 脑电 }}"
    arms = [arm("a", 0.7, 0.6, 0.8, label=label), arm("b", 0.55)]
    site.add(release(arms=arms, contrasts=[contrast("b", "a", -0.15, -0.25, -0.05)], origin="simulated"))

    def draw(name, *more):
        assert main(["figure", "first", "--root", str(site.root), "--out", str(tmp_path / name), *more]) == 0
        return (tmp_path / name).read_bytes()

    drawing = ElementTree.fromstring(draw("f.svg"))
    words = " ".join(drawing.itertext())
    assert all(
        text in words
        for text in (label, "95% interval 60.0% to 80.0%", "too few people", "Simulated data", "CC0")
    )

    def across(element):
        return float(re.match(r"translate\(([-\d.e]+)", element.get("transform"))[1])

    ticks = {
        each.text: across(each)
        for each in drawing.iterfind(".//{*}text")
        if each.text in ("50%", "60%", "70%")
    }
    dots = [across(each) for each in drawing.iterfind(".//{*}path[@aria-roledescription='point']")]
    assert dots == pytest.approx([ticks["70%"], (ticks["50%"] + ticks["60%"]) / 2], abs=1)
    assert "−25.0 to −5.0 pp".encode() in draw("d.svg", "--differences")
    assert draw("f.png").startswith(b"\x89PNG")
    assert draw("f.PDF", "--arms", "a").startswith(b"%PDF")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["frist", "--out", "f.svg"], "Did you mean 'first'?"),
        (["first", "--out", "f.jpg"], ".svg, .png, .pdf"),
    ],
)
def test_mistakes_in_asking_for_a_figure(site, capsys, given, expected):
    assert main(["figure", "--root", str(site.root), *given]) == 2
    assert expected in capsys.readouterr().err
