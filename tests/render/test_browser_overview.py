"""A matrix of 20 methods by 12 datasets on a desktop, on a phone and in print. Figures are made up."""

import pytest

from render.browsing import served, tab
from render.example_site import Site
from render.example_studies import curve, study, wide_study

pytestmark = pytest.mark.slow
WIDTH = "document.documentElement.scrollWidth"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("wide"))
    site.add(wide_study(), study(), curve(groups=("same", "next")))
    site.out = site.root / "host" / "repo"
    site.build(out=site.out, strict=True)
    with served(site) as at:
        yield at


@pytest.mark.parametrize("width", [360, 1280])
def test_the_last_cell_is_seen_with_both_its_headings(browser, address, width):
    with tab(browser, address, width) as page:
        page.goto(f"{address}results/wide/")
        box = page.locator(".overview .scroll")
        across, down = box.evaluate(
            "(box) => { box.scrollTo(1e4, 1e4); return [box.scrollLeft, box.scrollTop]; }"
        )
        assert (across > 0, down > 0) == (width == 360, True)
        frame = box.bounding_box()
        head, label, cell = (
            box.locator(part).last.bounding_box() for part in ("th[scope=col]", "tbody th", "tbody td")
        )
        assert (head["y"], label["x"]) == pytest.approx((frame["y"], frame["x"]), abs=1)
        assert head["height"] < frame["height"] / 4
        assert cell["x"] >= label["x"] + label["width"]
        assert page.evaluate(WIDTH) <= width


def test_in_print_every_cell_fits_the_paper(browser, address):
    with tab(browser, address, 657) as page:  # A4, less the margins
        page.goto(f"{address}results/wide/")
        page.emulate_media(media="print")
        assert page.locator(".overview table:visible").count() == 2
        assert page.locator(".overview tbody td:visible").count() == 20 * 12
        assert page.locator(".overview .not-run:visible").count() == 1
        assert page.evaluate(WIDTH) <= 657


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_no_violation(browser, address, need, scheme, width):
    axe = need("axe_playwright_python.sync_playwright").Axe()
    with tab(browser, address, width, color_scheme=scheme) as page:
        for name in ("results/wide/", "results/study/", "results/curve/", "methods/ridge/"):
            page.goto(address + name)
            page.locator("tbody tr:nth-child(n+6)").evaluate_all(
                "(rows) => rows.forEach((each) => each.remove())"
            )
            found = axe.run(page).response["violations"]
            assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], name
            assert page.evaluate(WIDTH) <= width
