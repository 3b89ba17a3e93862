"""Reading text, writing without half-made files, and the private folder."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bcipress.errors import InputError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def decode(content: bytes, path: Path) -> str:
    """Decode TOML, JSON or Markdown, which are UTF-8 by their own specifications."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(6)}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        # A failed write names no file, and the scratch file's name would mean nothing to the user.
        if error.errno and error.filename in (None, str(scratch), scratch):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def private_folder(root: Path) -> Path:
    """Return a site's `.bcipress/`, which ignores itself in git whatever the site's own rules are."""
    folder = root / ".bcipress"
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")
    return folder


def is_site(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("site/site.toml", "data/releases", "data/studies"))


def require_site(folder: Path) -> None:
    """Stop a command that would otherwise start a second site in whatever folder it was typed in."""
    if not is_site(folder := folder.resolve()):
        above = next(filter(is_site, folder.parents), None)
        advice = f'The site is {above}: go there, or add --root "{above}".'
        start = "Name your site with --root DIR, start one with `bcipress new DIR`, or add `--root .`."
        raise InputError(
            f"{folder}: this folder is no site, since it has no site/site.toml, data/releases or "
            f"data/studies. {advice if above else start}"
        )
