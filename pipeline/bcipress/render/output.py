"""The output folder. A build fills a new one beside it, and swaps the two when all is well."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bcipress.errors import InputError
from bcipress.render.inputs import FOLDERS

# GitHub Pages only needs this file to exist, so its text can mark the folder as ours.
MARKER = ".nojekyll"
MARK = b"Made by bcipress. Each build replaces this whole folder.\n"
ABANDONED_AFTER_SECONDS = 3600
Stamp = tuple[int, int, int]


class Staging:
    def __init__(self, folder: Path, previous: Path) -> None:
        self.folder = folder
        self.owners: dict[str, str] = {}
        """Where each file came from, by its path in the site."""
        self.clashes: list[str] = []
        self._new, self._old = f"{folder}/", f"{previous}/"
        self._taken: dict[str, str] = {}
        self._folders = {""}

    def write(self, path: str, content: bytes, owner: str) -> Stamp:
        if not self._claim(path, owner):
            return 0, 0, 0
        with open(self._new + path, "xb") as file:  # noqa: PTH123 - thousands of Path objects cost a rebuild dear
            file.write(content)
        return self._stamp(path)

    def keep(self, stamps: dict[str, Stamp], owner: str) -> bool:
        """Link files over from the previous site, unless any has been touched since it was written."""
        kept = []
        for path, stamp in stamps.items():
            if not self._claim(path, owner):
                continue
            kept.append(path)
            try:
                os.link(self._old + path, self._new + path)
                if self._stamp(path) == stamp:
                    continue
            except OSError:
                pass
            for undone in kept:
                (self.folder / undone).unlink(missing_ok=True)
                del self.owners[undone], self._taken[undone.casefold()]
            return False
        return True

    def read(self, path: str) -> bytes:
        return (self.folder / path).read_bytes()

    def _claim(self, path: str, owner: str) -> bool:
        # Windows and macOS ignore case, so two paths that differ only in case are one file there.
        folded, folder = path.casefold(), path.rpartition("/")[0]
        parents = [folded[:at] for at, character in enumerate(folded) if character == "/"]
        rival = (
            self._taken.get(folded)
            or self._taken.get(f"{folded}/")
            or next(filter(None, map(self._taken.get, parents)), None)
        )
        if rival:
            shown = "/" + path.removesuffix("index.html").removesuffix("index.md")
            # Generated pages are called "the …", and a message should start with the user's own file.
            own, other = sorted([owner, rival], key=lambda name: name.startswith("the "))
            self.clashes.append(f"{own}: its address, {shown}, is also that of {other}. Rename or move it.")
            return False
        self.owners[path] = self._taken[folded] = owner
        if folder not in self._folders:
            self._folders.add(folder)
            self._taken |= {f"{parent}/": owner for parent in parents}
            os.makedirs(self._new + folder, exist_ok=True)  # noqa: PTH103
        return True

    def _stamp(self, path: str) -> Stamp:
        status = os.lstat(self._new + path)
        return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def staged(root: Path, given: Path) -> Iterator[Staging]:
    """Yield an empty site that takes the place of the output folder once the block has finished."""
    out = given.resolve()
    _require_ours(root.resolve(), out, given)
    for abandoned in out.parent.glob(".bcipress-*.part"):
        # It may be another build's, and be gone by now.
        with suppress(OSError):
            if time.time() - abandoned.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(abandoned)
    scratch = out.with_name(f".bcipress-{secrets.token_hex(6)}.part")
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir(parents=True)
        (scratch / ".gitignore").write_bytes(b"*\n")
        staging = Staging(new, out)
        staging.write(MARKER, MARK, "bcipress")
        yield staging
        _swap(new, out, old)
    except OSError as error:
        raise InputError(
            f"{given}: the site cannot be written: {error.strerror}. The previous site, if any, is kept."
        ) from None
    finally:
        with suppress(OSError):
            if old.exists() and not out.exists():
                old.rename(out)
        shutil.rmtree(scratch, ignore_errors=True)


def _swap(new: Path, out: Path, old: Path) -> None:
    """Put `new` at `out`. Another build may take that folder away, or put its own there, at any moment."""
    while True:
        with suppress(FileNotFoundError):
            out.rename(old)
        try:
            new.rename(out)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        shutil.rmtree(old, ignore_errors=True)


def _require_ours(root: Path, out: Path, given: Path) -> None:
    elsewhere = "Choose a new or empty folder with --out."
    if root.is_relative_to(out) or any(out.is_relative_to(root / folder) for folder in FOLDERS):
        raise InputError(
            f"{given}: the site's sources are there, and a build replaces its output. {elsewhere}"
        )
    # Another build may swap the folder between two looks, so an objection counts only if it stayed put.
    with suppress(FileNotFoundError, NotADirectoryError):
        before = _identity(out)
        while objection := _objection(out):
            if before == (before := _identity(out)):
                raise InputError(f"{given}: {objection}. {elsewhere}")


def _identity(folder: Path) -> tuple[int, int]:
    status = folder.stat()
    return status.st_ino, status.st_ctime_ns


def _objection(out: Path) -> str | None:
    if not out.is_dir():
        return "this is a file, not a folder"
    if any(out.iterdir()) and not (
        (out / MARKER).is_file() and (out / MARKER).read_bytes().strip() == MARK.strip()
    ):
        return "this folder is not empty, and bcipress did not make it"
    return "this is a git checkout, whose history a build would delete" if (out / ".git").exists() else None
