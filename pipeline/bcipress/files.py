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


def _is_site(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("site/site.toml", "data/releases", "data/studies"))


def site_folder(given: Path | None) -> tuple[Path, str | None]:
    """Return the folder to write a release under, and any warning. A folder that is no site must be named."""
    root = given or Path()
    if _is_site(root) or not root.is_dir():
        return root, None
    cause = (
        f"{root.resolve()}: this folder is no site: it has no site/site.toml, data/releases or data/studies."
    )
    if given:
        return root, f"{cause} The release is written there all the same."
    if above := next(filter(_is_site, root.resolve().parents), None):
        raise InputError(f'{cause} Run the command in {above}, or add --root "{above}".')
    raise InputError(
        f"{cause} Name your site with --root DIR, or start one with `bcipress new DIR`. To write the "
        "release here, add `--root .`"
    )
