"""The search index, made by Pagefind from the finished pages."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from pagefind_bin import get_executable  # type: ignore[import-untyped]

from bcipress.errors import InputError
from bcipress.render.cache import digest, key_of
from bcipress.render.document.links import file_at
from bcipress.render.writer import SiteWriter

# What would make an excerpt unreadable, or match words that a reader never sees.
NOT_SEARCHED = "pre, .hash, .citation, .unseen, .plot .value, td, .fold > summary"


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
        _run_pagefind(site, scratch)
        files = {path.relative_to(scratch).as_posix(): path for path in sorted(Path(scratch).rglob("*"))}
        return {
            f"pagefind/{name}": path.read_bytes()
            for name, path in files.items()
            # The theme has its own search page, so Pagefind's interfaces are dead weight.
            if path.is_file() and "-ui." not in name and "highlight" not in name
        }


def _run_pagefind(site: Path, scratch: str) -> None:
    command = [
        get_executable(),
        "--site",
        site,
        "--output-path",
        scratch,
        "--exclude-selectors",
        NOT_SEARCHED,
    ]
    try:
        # Pagefind would take settings from a file in its working folder.
        done = subprocess.run(command, cwd=scratch, capture_output=True, encoding="utf-8", errors="replace")
    except OSError as error:
        cause = error.strerror
    else:
        if not done.returncode:
            return
        last_line = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        cause = f"signal {-done.returncode}" if done.returncode < 0 else last_line
    raise InputError(
        f"The search index was not made: Pagefind stopped ({cause}). The previous site is kept. "
        "Build again, or set `search = false` in site/site.toml."
    )
