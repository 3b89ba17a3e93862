"""Building a site: releases and content in, a folder of static files out."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from bcipress.errors import raise_any
from bcipress.render import assembly
from bcipress.render.cache import Cache
from bcipress.render.catalog import Catalog
from bcipress.render.document.links import is_internal
from bcipress.render.document.theme import Theme
from bcipress.render.link_check import broken_links
from bcipress.render.output import staged
from bcipress.render.pages.authored import Story
from bcipress.render.press import Press
from bcipress.render.search import add_search_index
from bcipress.render.settings import SiteSettings, read_site_settings
from bcipress.render.sources import read_sources
from bcipress.render.writing import add_written_pages
from bcipress.settings import SettingsFile


@dataclass(frozen=True)
class Built:
    folder: Path
    pages: int
    warnings: list[str]
    settings: SiteSettings = field(repr=False)


def build(
    root: str | PathLike[str] = ".",
    *,
    out: str | PathLike[str] | None = None,
    base_url: str | None = None,
    strict: bool = False,
    search_index: bool = True,
) -> Built:
    """Validate every release under `root` and render the site to `out`, by default `site/dist`.

    Raise `InputError` with every mistake found, and under `strict` with every warning too. The previous
    site is then left as it was. A preview puts off the `search_index`, which takes longer than all the rest.
    """
    root = Path(root)
    folder = root / "site" / "dist" if out is None else Path(out)
    settings, settings_file = read_site_settings(root, base_url)
    with _without_collecting():
        sources, cache = read_sources(root), Cache(root)
        catalog = Catalog(sources.releases, cache)
        menu = settings.menu(any(name.startswith("topics/") for name in sources.pages))
        with staged(root, folder) as staging:
            press = Press(settings, menu, Theme(sources.templates, cache), cache, staging)
            stories = add_written_pages(press, catalog, sources.pages)
            typed = _typed_links(settings, settings_file, stories)
            assembly.add_result_pages(press, catalog, stories)
            assembly.add_overviews(press, catalog)
            assembly.add_copied_files(press, catalog, sources, (target for target, _ in typed))
            raise_any(staging.clashes)
            assembly.add_files_for_programs(press, catalog)
            warnings = [warning for story in stories for warning in story.warnings]
            warnings += broken_links(press.pages, staging.owners, typed)
            raise_any(warnings if strict else [])
            if settings.search and search_index:
                add_search_index(press)
            raise_any(staging.clashes)
        cache.save()
    return Built(folder, len(press.pages), warnings, settings)


def _typed_links(settings: SiteSettings, file: SettingsFile, stories: list[Story]) -> list[tuple[str, str]]:
    """Return each link within the site that a person typed, with its file and line."""
    menu = [
        (item.link, file.at("navigation", at, "link")) for at, item in enumerate(settings.navigation or [])
    ]
    return [pair for pair in menu if is_internal(pair[0])] + [
        pair for story in stories for pair in story.links
    ]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A build makes millions of small objects and hardly a cycle, so collecting garbage only costs time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
