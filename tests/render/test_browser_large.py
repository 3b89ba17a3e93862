"""The big study and a site of 60 results, on a phone, on a desktop, in print and in Firefox."""

import io
import json
import queue
import re
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest

from render.browsing import Quiet, served, tab

pytestmark = pytest.mark.slow
HEIGHT, WIDTH = (f"document.documentElement.scroll{side}" for side in ("Height", "Width"))
OPEN_FOLDS = "document.querySelectorAll('.fold').forEach((fold) => (fold.open = true))"


@pytest.fixture(scope="module")
def address(large):
    with served(large) as at:
        yield at


@pytest.mark.parametrize(("width", "tallest"), [(1280, 8000), (360, 10_000)])
def test_the_big_study_is_short_and_its_folds_open_with_no_script(browser, address, width, tallest):
    with tab(browser, address, width, java_script_enabled=False) as page:
        page.goto(f"{address}results/big/")
        assert page.evaluate(HEIGHT) < tallest
        assert page.get_by_role("figure").count() == 2
        page.locator("summary", has_text="AUROC").click()
        assert page.get_by_role("table", name="AUROC, tested on").is_visible()
        figure = page.get_by_role("figure", name="Paired differences in AUROC")
        title, plot = (figure.locator(part).bounding_box() for part in ("figcaption", ".plot"))
        assert title["y"] + title["height"] <= plot["y"]
        first, second = (figure.locator(part).first.bounding_box() for part in (".label", ".side"))
        assert second["y"] > first["y"] + 10, "the second side starts a line of its own"
        assert figure.locator("li").first.get_by_text("First side better").is_visible()
        page.evaluate(OPEN_FOLDS)
        assert page.evaluate(WIDTH) <= width


@pytest.mark.parametrize("width", [360, 1280])
def test_a_scrolled_table_keeps_its_header_and_first_column(browser, address, width):
    with tab(browser, address, width) as page:
        page.goto(f"{address}topics/story/")
        assert "more columns → and down for more rows" in page.locator(".scroll-hint:visible").inner_text()
        box = page.locator(".scroll")
        assert (
            min(box.evaluate("(box) => { box.scrollTo(1e4, 1e4); return [box.scrollLeft, box.scrollTop]; }"))
            > 0
        )
        frame, head, label = (
            each.bounding_box() for each in (box, box.locator("thead th").last, box.locator("tbody th").last)
        )
        assert (head["y"], label["x"]) == pytest.approx((frame["y"], frame["x"]), abs=1)
        assert head["x"] >= label["x"] + label["width"] - 1


def test_the_shuffles_band_spans_their_range_and_has_no_caps(browser, address):
    with tab(browser, address) as page:
        page.goto(f"{address}results/big/")
        figure = page.get_by_role("figure").first
        ticks = [figure.locator(".ticks").get_by_text(text).bounding_box() for text in ("40%", "60%")]
        left, right = (each["x"] + each["width"] / 2 for each in ticks)
        length = figure.locator(".cross .band").evaluate("(band) => band.getBBox().width")
        assert length == pytest.approx((right - left) * (54 - 46) / 20, abs=1)
        assert figure.locator(".cross line:not(.level)").count() == 1


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_no_violation(browser, address, need, scheme, width):
    axe = need("axe_playwright_python.sync_playwright").Axe()
    with tab(browser, address, width, color_scheme=scheme) as page:
        for name in ("", "results/?dataset=set-0", "search/?q=zebra", "results/r00/", "results/big/"):
            page.goto(address + name)
            page.locator("#search-results li" if "search" in name else "h1").wait_for()
            # One fold of each kind, and a few of its like figures: axe is slow on thousands of cells.
            alike = page.locator(".matrix:nth-child(n+3), tbody + tbody")
            alike.evaluate_all("(parts) => parts.forEach((each) => each.remove())")
            for title in ("against each control", "Confusion", "helped", "BibTeX"):
                page.locator(".fold", has=page.locator("summary", has_text=title)).evaluate_all(
                    "(folds) => folds.forEach((fold) => (fold.open = true))"
                )
            found = axe.run(page).response["violations"]
            assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], name
            assert page.evaluate(WIDTH) <= width


def printed(browser, address, name, need):
    with tab(browser, address, 680, java_script_enabled=False) as page:
        page.goto(address + name)
        page.emulate_media(media="print")
        page.evaluate(OPEN_FOLDS)
        assert page.evaluate(WIDTH) <= 680, "nothing is wider than A4 between its margins"
        page.reload()
        sheets = need("pypdf").PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return [" ".join(sheet.extract_text().split()) for sheet in sheets]


def test_print_opens_the_folds_and_gives_every_sheet_of_a_figure_its_axis(browser, address, need):
    sheets = printed(browser, address, "results/big/", need)
    for title in (
        "Average precision, tested",
        "Each decoder against chance",
        "Confusion matrix of",
        "word14",
    ):
        assert any(title.replace("fi", "ﬁ") in sheet or title in sheet for sheet in sheets), title
    scores = [sheet for sheet in sheets if re.search(r"95% interval \d+\.\d% to \d+\.\d% p", sheet)]
    assert len(scores) >= 3
    assert all("60% 70% 80%" in sheet for sheet in scores)


def test_a_wide_table_keeps_its_last_column_and_whole_numbers_in_print(browser, address, need):
    sheets = [sheet for sheet in printed(browser, address, "topics/story/", need) if "8.0 pp" in sheet]
    assert len(sheets) > 1
    assert all("precision" in sheet for sheet in sheets), "the header is repeated"
    assert sum(sheet.count(" 0.001 ") for sheet in sheets) == 36
    assert sum(sheet.count("range 46.0% to 54.0%") for sheet in sheets) == 36


@pytest.mark.parametrize("width", [360, 1280])
def test_the_list_of_results_can_be_filtered(browser, address, width):
    with tab(browser, address, width) as page:
        page.goto(f"{address}results/")
        shown = page.locator(".entries > li:visible")
        assert shown.count() == 61
        page.get_by_label("Dataset").select_option(label="Set-1")
        page.get_by_label("Method").select_option(label="LaBraM")
        assert page.get_by_role("status").inner_text() == "10 of 61 results."
        assert shown.count() == 10
        assert "Superseded" in shown.last.inner_text()
        page.get_by_label("Words").fill("ZEBRA")
        page.reload()
        assert shown.locator(".entry-title").all_inner_texts() == ["What does the r07 result show?"]


def test_with_no_script_the_list_is_whole_and_its_counts_are_the_home_pages(browser, address):
    with tab(browser, address, 360, java_script_enabled=False) as page:
        for text, count, items in [
            ("current results", 58, "#current + ul > li"),
            ("superseded", 3, "#superseded ~ ul > li"),
            ("datasets", 7, ".entries > li"),
            ("releases", 61, ".body > h2"),
        ]:
            page.goto(address)
            page.get_by_role("link", name=f"{count} {text}").click()
            page.locator(items).first.wait_for()
            assert page.locator(f"{items}:visible").count() == count
            assert not page.locator("form").is_visible()


def test_search_says_what_it_found_and_what_it_did_not(browser, address):
    with tab(browser, address, 360) as page:
        page.goto(f"{address}search/")
        hits = page.locator("#search-results li")

        def search(query, status):
            page.get_by_role("searchbox").fill(query)
            page.get_by_role("status").get_by_text(status).wait_for()

        search("Pz", "60 pages found. Showing the first 30.")
        assert hits.count() == 30
        page.get_by_role("button", name="Show more").click()
        hits.nth(59).wait_for()
        assert page.get_by_role("status").inner_text() == "60 pages found."
        assert not page.get_by_role("button", name="Show more").is_visible()
        assert ["Superseded" in text for text in hits.all_inner_texts()] == [False] * 57 + [True] * 3
        for absent in ("SSVEP", "P300", "abcdef12", "howpublished"):
            search(absent, f"No page has “{absent}”. Try fewer")
            assert hits.count() == 0
        search("okapi", "1 page found.")
        search("okapi zebra", "No page has all of these words.")
        search("SSVEP zebra-crossing", "No page has “SSVEP”. 1 page found for “zebra-crossing”.")
        assert "2026-01-08 · Set-1 · LaBraM" in hits.inner_text()
        assert "“Bands”: balanced accuracy of 68.8%" in hits.inner_text()


@pytest.mark.parametrize("lost", ["**/pagefind/**", "**/pagefind/index/**"])
def test_search_says_when_the_network_fails_and_recovers(browser, address, lost):
    page = browser.new_page()
    page.goto(f"{address}search/")
    page.route(lost, lambda route: route.abort())
    page.get_by_role("searchbox").fill("zebra")
    page.get_by_text("The search index could not be loaded.").wait_for(timeout=10_000)
    page.unroute(lost)
    page.get_by_role("searchbox").press("Enter")
    page.get_by_text("1 page found.").wait_for(timeout=10_000)
    page.close()


def test_the_python_example_names_the_address_that_it_is_read_at(browser, address):
    with tab(browser, address) as page:
        page.goto(f"{address}api/")
        assert f'site = "{address}"\n' in page.locator("#python + pre").inner_text()


# Firefox needs no driver for this: a page of ours opens the site in a frame, and posts what it finds.
PROBE = """<!doctype html><iframe height="800" style="border: 0"></iframe><script type="module">
const frame = document.querySelector("iframe"), found = {};
const open = (name, width) => new Promise((done) => {
    Object.assign(frame, { width, src: `/repo/${name}`, onload: () => done(frame.contentDocument) });
});
const until = async (met) => { while (!met()) await new Promise((done) => setTimeout(done, 50)); };
const middle = (each) => { const box = each.getBoundingClientRect(); return (box.left + box.right) / 2; };
try {
    for (const width of [360, 1280]) {
        let page = await open("results/big/", width);
        const tick = [...page.querySelectorAll(".ticks span")].find((each) => each.textContent === "50%");
        found[width] = { height: page.documentElement.scrollHeight };
        found[width].offAxis = middle(page.querySelector(".ring .mark")) - middle(tick);
        frame.contentWindow.dispatchEvent(new Event("beforeprint"));
        found[width].closed = page.querySelectorAll(".fold:not([open])").length;
        found[width].width = page.documentElement.scrollWidth;
        page = await open("topics/story/", width);
        const box = page.querySelector(".scroll");
        box.scrollTo(1e4, 1e4);
        const [outer, corner] = [box, box.querySelector("th")].map((each) => each.getBoundingClientRect());
        found[width].drift = [corner.x - outer.x, corner.y - outer.y, box.scrollTop > 0 ? 0 : 99];
    }
    const list = await open("results/?method=ridge", 360);
    found.filtered = list.querySelectorAll(".entries > li:not([hidden])").length;
    const status = (await open("search/?q=P300 zebra", 360)).getElementById("search-status");
    await until(() => status.textContent);
    found.search = status.textContent;
} catch (error) { found.error = String(error); }
await fetch("/found", { method: "POST", body: JSON.stringify(found) });
</script>"""


def test_the_pages_work_in_firefox(large, tmp_path):
    firefox, posted = shutil.which("firefox-esr") or shutil.which("firefox"), queue.Queue()
    assert firefox, "install firefox-esr"

    class Collecting(Quiet):
        def do_POST(self):
            if self.path == "/found":
                posted.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(404)

    (large.out.parent / "probe.html").write_text(PROBE, encoding="utf-8")
    with served(large, Collecting) as address:
        # Firefox's own calls home end at this server, which refuses them.
        port = urlsplit(address).port
        proxy = {"type": 1, "http": "127.0.0.1", "http_port": port, "ssl": "127.0.0.1", "ssl_port": port}
        proxy |= {"failover_direct": False, "allow_bypass": False}
        settings = (
            f'user_pref("network.proxy.{name}", {json.dumps(value)});\n' for name, value in proxy.items()
        )
        (tmp_path / "user.js").write_text("".join(settings), encoding="utf-8")
        command = [firefox, "--headless", "--no-remote", "--profile", tmp_path, f"{address}../probe.html"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                found = posted.get(timeout=120)
            finally:
                process.terminate()
    assert "error" not in found
    for width, tallest in ((1280, 8000), (360, 10_000)):
        own = found[str(width)]
        assert own["height"] < tallest
        assert own["width"] <= width
        assert [own["closed"], own["offAxis"], *own["drift"]] == pytest.approx([0] * 5, abs=1)
    assert (found["filtered"], found["search"]) == (30, "No page has “P300”. 1 page found for “zebra”.")
