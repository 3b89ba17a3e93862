"""A study's files, fetched once and checked against the hashes that the study pins."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from bcipress.errors import InputError
from bcipress.evaluation.recordings.bids import SIDECARS, applying
from bcipress.evaluation.tables.patterns import fits
from bcipress.files import read_text

_LIST = "sha256sums"


def download(url: str, checksums: Mapping[str, str], patterns: Sequence[str], into: Path) -> Path:
    """Fetch the pinned files, and from a pinned SHA256SUMS list those that the study needs."""
    folder = into / hashlib.sha256(repr(sorted(checksums.items())).encode()).hexdigest()[:16]
    for name, digest in checksums.items():
        path = _fetch(url, name, digest, folder)
        if path.name.lower().startswith(_LIST):
            listed = {
                file: digest
                for digest, file in re.findall(r"(?m)^([0-9a-fA-F]{64}) +\*?(?:\./)?(.+)$", read_text(path))
            }
            for file in _needed(list(listed), patterns):
                _fetch(url, file, listed[file], folder)
    return folder


def _needed(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Return the names that fit a pattern, their companions such as `.vmrk`, and their BIDS sidecars."""

    def stem(name: str) -> str:
        return re.sub(r"(_(i?eeg|events|channels))?(\.cdt)?\.\w+$", "", name)

    found = [PurePosixPath(name) for name in names if any(fits(name, pattern) for pattern in patterns)]
    tables = [PurePosixPath(name) for name in names if name.endswith(".tsv")]
    near = defaultdict(list)
    for table in tables:
        near[table.parent].append(table)
    sidecars = {
        str(table)
        for path in found
        for suffix in SIDECARS
        for table in applying(path, suffix, (each for folder in path.parents for each in near[folder]))
    }
    stems = {stem(str(path)) for path in found}
    return [name for name in names if stem(name) in stems or name in sidecars]


def _fetch(url: str, name: str, digest: str, folder: Path) -> Path:
    import pooch

    if name.startswith("/") or ".." in PurePosixPath(name).parts or re.search(r"[\\:]", name):
        raise InputError(f"{url}: the file name {name!r} would lead out of the download folder.")
    address, path = f"{url.rstrip('/')}/{quote(name)}", folder / name
    unpack = pooch.Unzip(extract_dir=".") if path.suffix.lower() == ".zip" else None
    try:
        pooch.retrieve(address, f"sha256:{digest}", fname=path.name, path=path.parent, processor=unpack)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else type(error).__name__
        raise InputError(
            f"{address}: the download failed ({cause}). "
            "Try again, or fetch the files yourself and give --data."
        ) from None
    except ValueError:
        raise InputError(
            f"{address}: the download does not have the checksum that the study gives, so it was discarded. "
            "Either it was damaged on the way, or the file on the server has changed."
        ) from None
    return path
