"""The search index, made by Pagefind from the finished pages."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from pagefind_bin import get_executable  # type: ignore[import-untyped]

from bcipress.render.cache import digest, key_of
from bcipress.render.document.links import file_at
from bcipress.render.writer import SiteWriter


def add_search_index(site: SiteWriter) -> None:
    indexer, staging = get_executable().stat(), site.staging
    hashes = {file_at(address): page.sha256 for address, page in site.pages.items()}
    pages = [
        (path, hashes.get(path) or digest(staging.read(path)))
        for path in staging.owners
        if path.endswith(".html")
    ]
    inputs = key_of(indexer.st_size, indexer.st_mtime_ns, pages)
    site.files("the search index", inputs, partial(_index, staging.folder))


def _index(site: Path) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [get_executable(), "--site", site, "--output-path", scratch, "--silent"]
        # Pagefind would take settings from a file in its working folder.
        subprocess.run(command, check=True, cwd=scratch)
        files = {path.relative_to(scratch).as_posix(): path for path in sorted(Path(scratch).rglob("*"))}
        return {
            f"pagefind/{name}": path.read_bytes()
            for name, path in files.items()
            # The theme has its own search page, so Pagefind's interfaces are dead weight.
            if path.is_file() and "-ui." not in name and "highlight" not in name
        }
