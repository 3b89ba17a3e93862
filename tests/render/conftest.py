import shutil

import pytest

from render.example_site import CHECKOUT, Site, release
from render.large_sites import big_study, sixty_results


@pytest.fixture
def site(tmp_path):
    """A site with one release, `first`, and no page of its own."""
    made = Site(tmp_path / "lab")
    made.add(release())
    return made


@pytest.fixture(scope="session")
def shipped(tmp_path_factory):
    """A copy of this repository's own site, built for /repo/ on a host."""
    made = Site(tmp_path_factory.mktemp("shipped"))
    for folder in ("content", "data/releases"):
        shutil.copytree(CHECKOUT / folder, made.root / folder)
    shutil.copy(CHECKOUT / "site/site.toml", made.root / "site")
    made.out = made.root / "host" / "repo"
    made.build(out=made.out, base_url="https://example.org/repo", strict=True)
    return made


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """The big study and 60 results, with a matrix of 15 classes and a page of its widest table."""
    made, many = Site(tmp_path_factory.mktemp("large")), big_study()
    made.settings(search=True)
    words = [f"word{at}" for at in range(15)]
    many["results"]["big"]["arms"][0]["confusion"] = {"classes": words, "rows": [[1 / 15] * 15] * 15}
    made.add(many, *sixty_results())
    made.page("```{table} big\n```", "keywords: [okapi]\n")
    made.out = made.root / "host" / "repo"
    made.build(out=made.out, strict=True)
    return made


@pytest.fixture(scope="module")
def browser(need):
    with need("playwright.sync_api").sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()
