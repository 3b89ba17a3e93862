"""The preview, as an author uses it."""

import re
import shutil
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from bcipress import InputError
from bcipress.render import watching
from bcipress.render.serve import CHANGES, previewing
from render.example_site import arm, following, release, snapshot


def get(address, path, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def wait_for(address, words):
    while words not in (page := get(address, "/topics/story/")[1]):
        assert get(address, f"{CHANGES}?{re.search('since=[0-9a-f]+', page)[0]}")[0] == 200
    return page


def test_the_preview_follows_saves_and_outlives_a_mistake(site, capsys):
    site.page("It scores {score}`first/bands`.")
    with following(site) as address:
        wait_for(address, "68.8%")
        site.page("It scores {score}`first/<b>`.")
        assert "68.8%" in wait_for(address, "story.md:4: first has no arm or contrast &#x27;&lt;b&gt;")
        site.page("Fixed: {score}`first/bands`.")
        assert 'role="alert"' not in wait_for(address, "Fixed")
        site.add(release(arms=[arm("bands", 0.777, 0.7, 0.8)]))
        wait_for(address, "77.7%")
        site.write("templates/footer.html", "<footer>Our footer</footer>")
        wait_for(address, "Our footer")
        site.settings('authors = ["Example Lab"]')
        wait_for(address, "Example Lab (2026)")
    assert "story.md:4:" in capsys.readouterr().err


def restore_settings(site):
    """As `git restore` does it."""
    (site.root / "site/site.toml").unlink()
    site.settings()
    return lambda: site.settings("# edited")


def copy_content_back(site):
    shutil.copytree(site.root / "content", site.root / "kept", dirs_exist_ok=True)
    shutil.rmtree(site.root / "content")
    shutil.copytree(site.root / "kept", site.root / "content")
    return lambda: site.page("Edited.")


def save_by_renaming(site):
    shutil.copy(site.root / "site/site.toml", site.root / "site/new").replace(site.root / "site/site.toml")
    return lambda: site.settings("# edited")


@pytest.mark.parametrize("times", [3, pytest.param(30, marks=pytest.mark.slow)])
@pytest.mark.parametrize("replace", [restore_settings, copy_content_back, save_by_renaming])
def test_saves_are_seen_after_a_watched_path_is_replaced(site, monkeypatch, replace, times):
    layout = watching._layout
    # Whether an inode is used again is up to the file system. Here it always is.
    monkeypatch.setattr(watching, "_layout", lambda root: dict.fromkeys(layout(root), 0))
    monkeypatch.setattr(watching, "TICK_MILLISECONDS", 20)
    site.page("First.")
    ticks = watching.saves(site.root, threading.Event())

    def seen():
        """Whether a save is reported. Then wait until all is quiet."""
        found = any(next(ticks) for _ in range(250))
        while any([next(ticks), next(ticks)]):
            pass
        return found

    assert seen()
    for _ in range(times):
        edit = replace(site)
        assert seen()
        edit()
        assert seen()


def test_the_preview_rebuilds_after_its_sources_are_restored(site):
    site.page("First.")
    with following(site) as address:
        wait_for(address, "First.")
        restore_settings(site)
        copy_content_back(site)
        site.page("Second.")
        wait_for(address, "Second.")
        site.write("site/site.toml", 'title = "Renamed"\nsearch = false')
        wait_for(address, "Renamed")
        site.page("Third.")
        wait_for(address, "Third.")


def test_a_preview_and_a_build_leave_each_other_alone(site):
    site.page("Published.")
    site.build()
    built = snapshot(site.out)
    with previewing(site.root, 0) as (preview, address):
        site.page("A draft.")
        preview.rebuild()
        assert snapshot(site.out) == built
        site.build(base_url="https://example.org/repo/")
        page = get(address, "/topics/story/")[1]
        assert "A draft." in page
        assert "example.org/repo" not in page


def test_the_example_on_the_data_page_names_the_port_in_use(site):
    with previewing(site.root, 0) as (preview, address):
        preview.rebuild()
        for path in ("/api/", "/api/index.md"):
            assert set(re.findall(r"http://127[\d.:]+/", get(address, path)[1])) == {address}


@pytest.mark.slow
def test_the_banner_closes_and_the_readers_place_survives_a_recovery(site, need):
    text = "\n\n".join(f"Paragraph {number}." for number in range(200))
    path = site.page(text)
    with need("playwright.sync_api").sync_playwright() as playwright, following(site) as address:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}topics/story/")
        page.evaluate("scrollTo(0, 3000)")
        site.page(f"{text} {{score}}`first/none`")
        page.get_by_role("button", name="Close").click()
        assert page.get_by_role("alert").count() == 0
        path.unlink()
        page.get_by_text("There is no page here").wait_for()
        site.page(f"{text} Recovered.")
        page.get_by_text("Recovered.").wait_for()
        page.wait_for_function("scrollY === 3000", timeout=10_000)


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
