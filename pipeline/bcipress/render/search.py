"""The search index, made by Pagefind from the finished pages."""

import subprocess
import tempfile
from pathlib import Path

from pagefind_bin import get_executable  # type: ignore[import-untyped]


def indexer_version() -> tuple[int, int]:
    status = get_executable().stat()
    return status.st_size, status.st_mtime_ns


def search_files(site: Path) -> dict[str, bytes]:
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
