"""A stranger's bundle, read without running any of it and unpacked into one folder."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bcipress.errors import InputError, raise_any
from bcipress.files import read_bytes, sha256_of, write_atomically
from bcipress.release.bundle import RELEASE, bundle_files, is_safe_name
from bcipress.release.model import Bundle, Release
from bcipress.release.reading import MAX_BYTES, parse_release, read_release_bytes


@dataclass(frozen=True)
class Download:
    path: Path
    release: Release
    bundle: Bundle
    files: dict[str, bytes]

    @classmethod
    def read(cls, path: Path) -> "Download":
        """Take the zip file, the folder that a browser unpacked from it, or the release itself."""
        is_zip = not path.is_dir() and path.suffix.lower() != ".json"
        held = _members(path) if is_zip else {}
        stored = (
            held.get(RELEASE) if is_zip else read_release_bytes(path / RELEASE if path.is_dir() else path)
        )
        if stored is None:
            raise InputError(f"{path}: this is no bundle, since it has no {RELEASE}.")
        release = parse_release(stored, path)
        if not (bundle := release.provenance.bundle):
            raise InputError(f"{path}: this release's study was not shared, so it cannot be run again.")
        raise_any(f"{path}: {problem} Nothing was unpacked." for problem in _unsafe(bundle))
        files = bundle_files(release, stored)
        if path.is_dir():
            held = {name: read_bytes(path / name) for name in bundle.files if (path / name).exists()}
        # A reader who has looked through the download must have seen the code that runs.
        raise_any(
            f"{path}: its {name!r} is not what its release says. Download it again."
            for name in held
            if name in bundle.files and held[name] != files[name]
        )
        return cls(path, release, bundle, files)

    def unpack(self, folder: Path) -> None:
        """Fill a new or empty folder, or one that this bundle filled before. Nothing is overwritten."""
        own = {name.partition("/")[0] for name in (*self.files, *self.bundle.other_files)}
        held = (path.name for path in folder.glob("[!.]*") if not path.name.startswith("run-"))
        if folder.is_file() or not own.issuperset(held):
            raise InputError(f"{folder}: this already holds other files. Name a new folder with --out.")
        for name, content in self.files.items():
            target = _within(folder, name)
            if target.exists() and read_bytes(target) != content:
                raise InputError(f"{target}: this differs from the bundle's. Name a new folder with --out.")
        for name, content in self.files.items():
            if not (folder / name).exists():
                write_atomically(folder / name, content)

    def add_other_files(self, folder: Path, data: Path | None) -> None:
        """Bring in what the study names and the bundle leaves out, such as weights."""
        for name, digest in self.bundle.other_files.items():
            target = _within(folder, name)
            source = data / name if data and not target.exists() else target
            if not source.is_file():
                raise InputError(
                    f"{self.path}: the study also needs the file {name}, which bundles leave out. Ask its "
                    f"authors for it, and save it as {target}."
                )
            if sha256_of(source) != digest:
                raise InputError(f"{source}: this is not the file that the release was made with.")
            if source != target:
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)


def _members(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 3 * MAX_BYTES:
                raise InputError(f"{path}: this is too large to be a bundle.")
            return {entry.filename: archive.read(entry) for entry in archive.infolist()}
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise InputError(f"{path}: this is no zip file, or it is damaged. Download it again.") from None


def _unsafe(bundle: Bundle) -> Iterator[str]:
    names = [*bundle.files, *bundle.other_files]
    if bundle.study not in bundle.files or not bundle.study.endswith(".toml") or "/" in bundle.study:
        yield "it has no study file."
    if len({name.casefold() for name in names}) < len(names):
        yield "it names one file twice."
    for name in names:
        if not is_safe_name(name):
            yield f"the name {name!r} could lead outside the bundle's folder."
        elif name in bundle.files and name != bundle.study and not name.endswith(".py"):
            yield f"{name!r} is neither the study nor a Python module."


def _within(folder: Path, name: str) -> Path:
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder / name}: a link leads outside the folder. Name a new one with --out.")
    return folder / name
