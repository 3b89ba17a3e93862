"""Building a site: releases and content in, a folder of static files out."""

import gc
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from bcipress.errors import raise_any
from bcipress.render.assembly import Assembly
from bcipress.render.cache import Cache
from bcipress.render.catalog import Catalog
from bcipress.render.output import staged
from bcipress.render.settings import read_site_settings
from bcipress.render.sources import read_sources


@dataclass(frozen=True)
class Built:
    folder: Path
    pages: int
    warnings: list[str]
    base_path: str
    """Where the site expects to be on its host, such as `/` or `/repo/`."""


def build(
    root: str | PathLike[str] = ".",
    *,
    out: str | PathLike[str] | None = None,
    base_url: str | None = None,
    strict: bool = False,
) -> Built:
    """Validate every release under `root` and render the site to `out`, by default `site/dist`.

    Raise `InputError` with every mistake found, and under `strict` with every warning too. The previous
    site is then left as it was.
    """
    root = Path(root)
    folder = root / "site" / "dist" if out is None else Path(out)
    collecting = gc.isenabled()
    # A build makes millions of small objects and hardly a cycle, so collecting only costs time.
    gc.disable()
    try:
        settings, settings_file = read_site_settings(root, base_url)
        sources, cache = read_sources(root), Cache(root)
        catalog = Catalog(sources.releases, cache)
        with staged(root, folder) as staging:
            site = Assembly(settings, settings_file, sources, catalog, cache, staging)
            warnings = site.assemble()
            raise_any(warnings if strict else [])
            site.add_search()
        cache.save()
    finally:
        if collecting:
            gc.enable()
    return Built(folder, len(site.press.pages), warnings, settings.base_path)
