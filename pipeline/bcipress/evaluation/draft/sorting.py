"""Which of a folder's files are recordings, and which tables belong to them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bcipress.errors import InputError
from bcipress.evaluation.recordings import array_files, bids, other_formats, text_columns, text_files
from bcipress.evaluation.recordings.companions import companions, extension_of
from bcipress.evaluation.recordings.files import EXTENSIONS, is_recording
from bcipress.evaluation.recordings.opened import blaming_the_file
from bcipress.evaluation.tables.grids import WORKBOOKS
from bcipress.evaluation.tables.patterns import Found

_MAIN_PARTS = (".vhdr", ".ahdr", ".set", ".lay", ".cdt", ".hdr", ".dat")
"""Where MNE opens a recording by any of its files, the one to name."""
_DOCUMENTS = ("", ".md", ".json", ".toml", ".py", ".ipynb", ".pdf", ".png", ".log", *WORKBOOKS)
_TABLES = (".tsv", ".csv", ".xlsx", ".mat", ".npy", ".npz", ".txt")
_TABLE_WORDS = re.compile(r"(?i)[-_. ]*(\w*(events?|trials?|markers?|labels?|ratings?)|y)?")
_STEM_END = r"(?i)([-_](i?eeg|raw|epo))?\.\w+(\.gz)?$"
_SIGNAL_WORD = r"(?i)(?<![a-z])(x|data|signals?)(?![a-z])(?=[^/]*$)"


def recordings_among(files: Sequence[Path]) -> list[Path]:
    """Leave out a recording's further parts, tables of labels, and whatever only ends as recordings do."""
    possible = [file for file in files if file.suffix.lower() not in _DOCUMENTS]
    found, parts = [], set()
    for file in sorted(possible, key=_rank):
        if file not in parts and _holds_signals(file):
            found.append(file)
            with suppress(InputError):
                parts.update(companions(file))
    return found


def _rank(file: Path) -> tuple[int, int]:
    return (*_MAIN_PARTS, extension_of(file)).index(extension_of(file)), len(file.name)


def _holds_signals(path: Path) -> bool:
    extension = extension_of(path)
    if not path.exists():
        # It has yet to be fetched, which the draft should say.
        return extension not in _TABLES and is_recording(path)
    if text_files.is_text(path):
        return text_columns.holds_signals(path)
    if extension in EXTENSIONS and extension not in array_files.EXTENSIONS:
        return True
    try:
        with blaming_the_file():
            if extension in array_files.EXTENSIONS:
                return any(map(_is_signal, array_files.load_arrays(path).values()))
            return is_recording(path) and other_formats.looks_like_one(path)
    except InputError as error:
        return "Python objects" in str(error) and extension == ".npz"


def _is_signal(array: NDArray[Any]) -> bool:
    if array.dtype.kind not in "fiu" or array.ndim not in (2, 3):
        return False
    return array.ndim == 3 or (max(array.shape) >= 100 and len(np.unique(array[:100, :100])) > 20)


def tables_beside(pattern: str, files: Sequence[Found]) -> tuple[str | None, dict[str, Path]]:
    """Return a pattern for the table of events or labels that each recording has, and the tables."""
    first, taken = files[0].path, {file.path for file in files}
    if bids.sidecar(first, "events"):
        return None, {}
    stem = re.sub(_STEM_END, "", first.name)
    endings = [each.name[len(stem) :] for each in first.parent.iterdir() if each.name.startswith(stem)]
    endings = [each for each in endings if Path(f"_{each}").suffix in _TABLES]
    endings = [each for each in endings if _TABLE_WORDS.fullmatch(each.rpartition(".")[0])]
    endings.sort(key=lambda each: (-len(each.rpartition(".")[0]), _TABLES.index(Path(f"_{each}").suffix)))
    rules = [(_STEM_END, ending) for ending in endings]
    rules += [(_SIGNAL_WORD, word) for word in ("y", "Y", "labels", "label")]
    for old, new in rules:
        tables = {file.name: file.path.with_name(re.sub(old, new, file.path.name)) for file in files}
        if all(table.is_file() and table not in taken for table in tables.values()):
            own = re.sub(old, new, pattern)
            if own == pattern and len(files) == 1:
                own = re.sub(
                    "[{}]", "*", Path(files[0].name).with_name(tables[files[0].name].name).as_posix()
                )
            return (
                (own, tables)
                if own != pattern and max(Counter(tables.values()).values()) == 1
                else (None, {})
            )
    return None, {}
