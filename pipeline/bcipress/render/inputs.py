"""Reading a site's own files, and nothing from outside it or from its private folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bcipress.errors import InputError, raise_any
from bcipress.files import decode, read_bytes
from bcipress.release.reading import read_release_bytes, release_files, release_folder
from bcipress.render.cache import digest
from bcipress.render.document.theme import SUFFIXES

FOLDERS = ("content", "data", "site/static", "templates")


@dataclass(frozen=True)
class InputFile:
    path: Path
    content: bytes
    sha256: str

    @property
    def text(self) -> str:
        return decode(self.content, self.path).replace("\r", "\n")


@dataclass(frozen=True)
class InputFiles:
    """Files by their path within their own folder."""

    releases: dict[str, InputFile]
    pages: dict[str, InputFile]
    bibliographies: list[InputFile]
    beside_pages: dict[str, Path]
    """Published only if a page links to them."""
    static: dict[str, Path]
    templates: dict[str, tuple[Path, bytes]]


def read_inputs(root: Path) -> InputFiles:
    folders = [root / "content", root / "site" / "static", root / "templates"]
    raise_any(_unsafe_links(root, [*folders, release_folder(root), root / "data", root / "site"]))
    content, static, templates = (dict(_walk(folder)) for folder in folders)
    releases = release_files(root)
    raise_any(_unsafe_links(root, [*releases, *content.values(), *static.values(), *templates.values()]))
    content = {name: path for name, path in content.items() if "/_" not in f"/{name}"}
    pages = {name: path for name, path in content.items() if name.lower().endswith(".md")}
    return InputFiles(
        {path.name: _source(path, read_release_bytes(path)) for path in releases},
        {name: _source(path, read_bytes(path)) for name, path in pages.items()},
        [_source(path, read_bytes(path)) for name, path in content.items() if name.lower().endswith(".bib")],
        {name: path for name, path in content.items() if name not in pages},
        static,
        {name: (path, read_bytes(path)) for name, path in templates.items() if path.suffix in SUFFIXES},
    )


def _source(path: Path, content: bytes) -> InputFile:
    return InputFile(path, content, digest(content))


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    if not folder.is_dir():
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") and entry.name != ".well-known":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/")
        elif entry.is_dir():
            raise InputError(
                f"{folder / entry.name}: a link to a folder is not followed. Copy its files here."
            )
        else:
            yield prefix + entry.name, folder / entry.name


def _unsafe_links(root: Path, paths: list[Path]) -> Iterator[str]:
    for path in filter(Path.is_symlink, paths):
        target = Path(os.path.realpath(path))
        inside = target.is_relative_to(root.resolve())
        if not inside or any(part.startswith(".") for part in target.relative_to(root.resolve()).parts):
            place = "into a private folder" if inside else "outside the site"
            yield f"{path}: this link points {place}, so it is not published. Put a copy here instead."
