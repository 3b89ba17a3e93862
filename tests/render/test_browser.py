"""The site in a real browser."""

import pytest

from bcipress.render.serve import previewing
from render.browsing import served, tab
from render.example_site import arm, contrast, following, release

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(shipped):
    with served(shipped) as at:
        yield at


def pages(shipped):
    return sorted(path.relative_to(shipped.out).as_posix() for path in shipped.out.rglob("*.html"))


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_axe_finds_no_violation(browser, shipped, address, need, scheme, width):
    axe = need("axe_playwright_python.sync_playwright").Axe()
    with tab(browser, address, width, color_scheme=scheme) as page:
        for name in pages(shipped):
            page.goto(address + name)
            found = axe.run(page).response["violations"]
            assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], name


SMALLEST_TEXT = """() => Math.min(...[...document.body.querySelectorAll("*")]
    .filter((each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .map((each) => parseFloat(getComputedStyle(each).fontSize)))"""


def test_every_page_fits_a_small_phone(browser, shipped, address):
    with tab(browser, address, 320) as page:
        for name in pages(shipped):
            page.goto(address + name)
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, name
            assert page.evaluate(SMALLEST_TEXT) >= 12, name


def test_search_is_loaded_only_when_used_and_finds_eegpt(browser, address):
    with tab(browser, address) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address)
        page.get_by_role("link", name="Search").click()
        page.wait_for_load_state()
        assert not any("pagefind" in url for url in asked)
        page.get_by_role("searchbox").fill("EEGPT")
        page.locator("#search-results li", has_text="Republished").get_by_role(
            "link", name="frozen EEGPT"
        ).click()
        page.wait_for_url(f"{address}results/orthosis-eegpt-vs-58ch/")


def test_markup_in_a_search_excerpt_stays_text(browser, site):
    site.settings(search=True)
    site.add(release(result={"limitations": ["Zebra <img src=x> <b>bold</b>."]}))
    with previewing(site.root, 0) as (preview, address), tab(browser, address) as page:
        preview.rebuild()
        page.goto(f"{address}search/?q=zebra")
        assert "<img src=x> <b>bold</b>" in page.locator("#search-results li").inner_text()


def test_without_javascript_and_in_print(browser, address):
    with tab(browser, address, java_script_enabled=False) as page:
        page.goto(f"{address}topics/pilot-studies/")
        page.get_by_role("navigation", name="Contents").get_by_role("link", name="Limits").click()
        assert page.url.endswith("#limits")
        page.emulate_media(media="print", color_scheme="dark")
        assert not page.get_by_role("navigation", name="Site", exact=True).is_visible()
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


MEASURE = """(figure) => {
    const middle = (each) => { const box = each.getBoundingClientRect(); return (box.left + box.right) / 2; };
    return {
        ticks: [...figure.querySelectorAll(".ticks span")].map((tick) => [tick.textContent, middle(tick)]),
        rows: [...figure.querySelectorAll("li")].map((row) => ({
            label: row.querySelector(".label").textContent,
            places: [".level", ".mark", ".span + line", ".span + line + line"]
                .flatMap((part) => [...row.querySelectorAll(part)].slice(0, 1).map(middle)),
            length: row.querySelector(".span")?.getBBox().width ?? 0,
        })),
    };
}"""


@pytest.mark.parametrize("width", [320, 1280])
def test_marks_sit_where_the_axis_says(browser, site, width):
    scores = [(0.3 + row / 80, 0.27 + row / 80, 0.35 + row / 80) for row in range(37)]
    scores += [(0.6, 0.5999, 0.6001), (0.45,), (1, 1, 1)]
    changes = [(-0.2, -0.31, -0.09), (0.0002, 0.0001, 0.0003), (-0.05,)]
    arms = [arm(f"a{row}", *each) for row, each in enumerate(scores)]
    site.add(
        release(
            arms=arms, contrasts=[contrast("a0", f"a{row}", *each) for row, each in enumerate(changes, 1)]
        )
    )
    site.build()
    with tab(browser, site.out.as_uri(), width) as page:
        page.goto((site.out / "results/first/index.html").as_uri())
        drawn = [figure.evaluate(MEASURE) for figure in page.locator(".figure").all()]
    assert [row["label"] for row in drawn[0]["rows"]] == [f"A{row}" for row in range(40)]
    for figure, level, values in zip(drawn, (0.5, 0), (scores, changes), strict=True):
        ticks = [(float(text.replace("−", "-").rstrip("%")) / 100, x) for text, x in figure["ticks"]]
        (low, left), (high, right) = ticks[0], ticks[-1]
        pixels = (right - left) / (high - low)
        assert [x for _, x in ticks] == pytest.approx([left + (at - low) * pixels for at, _ in ticks], abs=1)
        for row, own in zip(figure["rows"], values, strict=True):
            assert row["places"] == pytest.approx([left + (at - low) * pixels for at in (level, *own)], abs=1)
            assert row["length"] == pytest.approx((own[2] - own[1]) * pixels if own[1:] else 0, abs=1)


def test_an_edit_under_serve_reaches_the_open_page(browser, site):
    site.page("Before.")
    with following(site) as address, tab(browser, address) as page:
        page.goto(f"{address}topics/story/")
        site.page("{score}`first/band`")
        assert "Did you mean 'bands'?" in page.get_by_role("alert").inner_text()
        site.page("After: {score}`first/bands`.")
        page.get_by_text("After: 68.8%.").wait_for()
        assert page.get_by_role("alert").count() == 0


def test_the_shipped_site_is_found_by_the_fields_words(browser, address):
    with tab(browser, address) as page:
        page.goto(f"{address}search/?q=fine-tuning LaBraM")
        page.get_by_text("2 pages found.", exact=True).wait_for()
        for word in ("SSAEP", "P300"):
            page.get_by_role("searchbox").fill(word)
            page.get_by_text(f"No page has “{word}”. Try").wait_for()
            assert page.locator("#search-results li").count() == 0
        for word in (
            "SSVEP",
            "decoding",
            "controls",
            "EEG-fNIRS",
            "orthosis’s",
            "top-3",
            "Kueper",
            "shuffled",
            "handwr",
        ):
            page.get_by_role("searchbox").fill("")
            page.locator("#search-status:empty").wait_for(state="attached")
            page.get_by_role("searchbox").fill(word)
            assert "No page" not in page.locator("#search-status:not(:empty)").inner_text(), word


def test_a_table_that_hides_a_column_says_so(browser, address):
    with tab(browser, address, 360) as page:
        page.goto(f"{address}topics/model-adaptation/")
        page.locator(".scroll-hint:visible").first.wait_for()
        for box in page.locator(".scroll").all():
            hidden = box.evaluate("(box) => box.scrollWidth > box.clientWidth + 1")
            assert box.locator("xpath=preceding-sibling::p[1]").is_visible() == hidden
