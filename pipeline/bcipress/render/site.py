"""Building a site: releases and content in, a folder of static files out."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from bcipress.errors import raise_any
from bcipress.render import generated
from bcipress.render.cache import Cache
from bcipress.render.catalog import Catalog
from bcipress.render.document.links import is_internal
from bcipress.render.document.theme import Theme
from bcipress.render.inputs import read_inputs
from bcipress.render.link_check import broken_links
from bcipress.render.output import staged
from bcipress.render.pages.authored import AuthoredPage
from bcipress.render.search import add_search_index
from bcipress.render.settings import SiteSettings, read_site_settings
from bcipress.render.writer import SiteWriter
from bcipress.render.written_pages import add_written_pages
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
    cache_name: str = "site",
) -> Built:
    """Validate every release under `root` and render the site to `out`, by default `site/dist`.

    Raise `InputError` with every mistake found, and under `strict` with every warning too. The previous
    site is then left as it was. A preview puts off the slow `search_index`, and has its own cache.
    """
    root = Path(root)
    folder = root / "site" / "dist" if out is None else Path(out)
    settings, settings_file = read_site_settings(root, base_url)
    with _without_collecting():
        sources, cache = read_inputs(root), Cache(root, cache_name)
        catalog = Catalog(sources.releases, cache)
        menu = settings.menu(any(name.startswith("topics/") for name in sources.pages))
        with staged(root, folder) as staging:
            site = SiteWriter(settings, menu, Theme(sources.templates, cache), cache, staging)
            authored_pages = add_written_pages(site, catalog, sources, root)
            typed = _typed_links(settings, settings_file, authored_pages)
            generated.add_result_pages(site, catalog, authored_pages)
            generated.add_directories(site, catalog)
            generated.add_copied_files(site, catalog, sources, (target for target, _ in typed))
            raise_any(staging.clashes)
            generated.add_files_for_programs(site, catalog)
            warnings = [warning for authored in authored_pages for warning in authored.warnings]
            warnings += catalog.warnings
            warnings += broken_links(site.pages, staging.owners, typed)
            raise_any(warnings if strict else [])
            if settings.search and search_index:
                add_search_index(site)
            raise_any(staging.clashes)
        cache.save()
    return Built(folder, len(site.pages), warnings, settings)


def _typed_links(
    settings: SiteSettings, file: SettingsFile, authored_pages: list[AuthoredPage]
) -> list[tuple[str, str]]:
    """Return each link within the site that a person typed, with its file and line."""
    menu = [
        (item.link, file.at("navigation", at, "link")) for at, item in enumerate(settings.navigation or [])
    ]
    menu += [(settings.logo, file.at("logo"))] if settings.logo else []
    return [pair for pair in menu if is_internal(pair[0])] + [
        pair for authored in authored_pages for pair in authored.links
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
            # This counts the survivors as old. Otherwise the next collection would look at them all.
            gc.freeze()
            gc.unfreeze()
            gc.enable()
