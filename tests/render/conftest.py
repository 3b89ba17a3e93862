import shutil

import pytest

from render.example_site import CHECKOUT, Site, release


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
