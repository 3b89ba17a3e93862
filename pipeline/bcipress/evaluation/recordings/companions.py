"""The files that make up one recording."""

import re
from itertools import count, takewhile
from os.path import lexists
from pathlib import Path
from typing import Any

from bcipress.errors import InputError
from bcipress.files import read_bytes

_ONE_FILE = (".edf", ".bdf", ".gdf", ".gz", ".npz", ".npy", ".mat", ".csv", ".tsv", ".txt", ".xdf", ".snirf")
_NO_PART = (*_ONE_FILE, ".json", ".xlsx", ".toml")


def extension_of(path: Path) -> str:
    return ".fif.gz" if path.name.lower().endswith(".fif.gz") else path.suffix.lower()


def companions(path: Path) -> list[Path]:
    """Return the other files that belong to a recording."""
    if path.is_dir():
        return sorted(file for file in path.rglob("[!.]*") if not file.is_dir())
    match extension_of(path):
        case ".vhdr":
            return _named_in_header(path)
        case ".hdr":
            # A NIRx recording is its whole folder.
            return [file for file in sorted(path.parent.glob("[!.]*")) if file != path and not file.is_dir()]
        case ".set":
            return [file for file in [path.with_suffix(".fdt")] if lexists(file)]
        case ".fif":
            parts = (
                path.with_name(path.name.replace("_split-01_", f"_split-{number + 1:02}_"))
                if "_split-01_" in path.name
                else path.with_stem(f"{path.stem}-{number}")
                for number in count(1)
            )
            return list(takewhile(Path.exists, parts))
    if path.suffix.lower() in _ONE_FILE:
        return []
    # The other formats keep headers, events and samples under one name, each with its own ending.
    stem = path.name.removesuffix(path.suffix).removesuffix(".cdt")
    alike = (file for file in path.parent.iterdir() if file.name.startswith(f"{stem}.") and file != path)
    return sorted(file for file in alike if file.suffix.lower() not in _NO_PART and not file.is_dir())


def _named_in_header(path: Path) -> list[Path]:
    """Return the samples' file, then the markers'. A renamed recording's header keeps the old names."""
    require_fetched(path)
    header, found = read_bytes(path), []
    for key, usual in (("DataFile", ".eeg"), ("MarkerFile", ".vmrk")):
        if named := re.search(rf"(?mi)^{key}=(.*\S)".encode(), header):
            name = named[1].decode("utf-8" if b"codepage=utf-8" in header.lower() else "cp1252", "replace")
            files = [file for file in (path.parent / name, path.with_suffix(usual)) if lexists(file)]
            if not files:
                raise InputError(f"it needs {name}, which is not beside it.")
            found.append(files[0])
        elif key == "DataFile":
            raise InputError("this is not a BrainVision header: it names no DataFile.")
    return found


def refuse_other_files(raw: Any, path: Path) -> None:
    """The caches would not notice a change in a file that `companions` does not know of."""
    known = [path, *companions(path)]
    for used in filter(None, raw.filenames):
        if Path(used).is_file() and not any(file.samefile(used) for file in known):
            raise InputError(
                f"its samples lie in {Path(used).name}. Save it again, so that its parts share one name."
            )


def require_fetched(path: Path) -> None:
    """Stop on what git-annex or Git LFS leaves in place of a file that has not been fetched."""
    if path.is_symlink() and not path.exists():
        pointer = str(path.readlink()).encode()
    else:
        pointer = path.read_bytes() if path.is_file() and path.stat().st_size < 1024 else b""
    for sign, command in ((b"annex/objects/", "datalad get ."), (b"https://git-lfs.", "git lfs pull")):
        if sign in pointer:
            raise InputError(f"{path.name} has not been fetched. Run `{command}` in the dataset's folder.")
