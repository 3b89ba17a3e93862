"""File patterns such as `S{person}/run{run}.edf`, whose fields become columns."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.setting_types import OneOrMore

_FIELD = r"\{([A-Za-z]\w*)(?::(d|w|[1-9][0-9]?))?\}"
_SHAPES = {None: "[^/]+", "d": "[0-9]+", "w": r"[^\W_]+"}
_FOLDER_FORMATS = (".mff", ".ds", ".mefd")
"""Recordings that are saved as a folder."""


def _well_formed(pattern: str) -> str:
    if not pattern or re.search("[{}]", re.sub(_FIELD, "", pattern)):
        raise ValueError(
            f"{pattern!r} is not a file pattern. A field is written {{person}}, or {{person:d}} for digits, "
            "{person:w} for letters and digits, or {person:3} for three characters."
        )
    return _composed(pattern.replace("\\", "/"))


def _same_fields(patterns: list[str]) -> list[str]:
    if len({frozenset(fields_in(pattern)) for pattern in patterns}) > 1:
        raise ValueError("every pattern needs the same fields. Write * for a part that only some names have.")
    return patterns


Pattern = Annotated[str, AfterValidator(_well_formed)]
Patterns = Annotated[OneOrMore[Pattern], AfterValidator(_same_fields)]


@dataclass(frozen=True)
class Found:
    path: Path
    name: str
    """Its path below the data folder."""
    fields: Mapping[str, str]


def fields_in(pattern: str) -> list[str]:
    return list(dict.fromkeys(name for name, _ in re.findall(_FIELD, pattern)))


def fits(name: str, pattern: str) -> bool:
    return bool(_expression(pattern, "").fullmatch(_composed(name)))


def find_files(data: Path, patterns: Iterable[str]) -> list[Found]:
    """Return the files that match, in natural order. Case is ignored, and each pattern must match a file."""
    if not data.is_dir():
        cause = "this is a file, not a folder" if data.exists() else "there is no such folder"
        raise InputError(f"{data}: {cause}. Give the folder that holds the study's files with --data.")
    found: dict[str, Found] = {}
    for pattern in patterns:
        matched = _matching(data, pattern)
        if not matched:
            there = naturally_sorted(
                path.relative_to(data).as_posix() for path in islice(files_below(data), 2000)
            )
            raise InputError(
                f"{data}: no file matches {pattern!r}. The folder holds {some(there) or 'no files'}. "
                "Check the pattern, or give the right folder with --data."
            )
        found = {file.name: file for file in matched} | found
    return [found[name] for name in naturally_sorted(found)]


def files_below(folder: Path, levels: int = 12) -> Iterator[Path]:
    """Yield visible files: none of the `._name` copies and `~$name` locks that other programs leave."""
    try:
        inside = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}.") from None
    for path in inside:
        if not path.is_dir() or path.suffix.lower() in _FOLDER_FORMATS:
            yield path
        elif levels > 1:
            yield from files_below(path, levels - 1)


def _matching(data: Path, pattern: str) -> list[Found]:
    # Starting below the pattern's fixed folders saves walking the rest, and lets it begin with `../`.
    fixed = re.split(r"[{*]", pattern)[0].rpartition("/")[0]
    if not (data / fixed).is_dir():
        fixed = ""
    rest = pattern[len(fixed) :].lstrip("/")
    shortest, longest = _expression(rest, "?"), _expression(rest, "")
    found, problems = [], []
    for path in files_below(data / fixed, 12 if "**" in rest else rest.count("/") + 1):
        name = _composed(path.relative_to(data / fixed).as_posix())
        if (one := shortest.fullmatch(name)) and (other := longest.fullmatch(name)):
            found.append(Found(path, f"{fixed}/{name}" if fixed else name, one.groupdict()))
            problems += [
                f"{path}: in {pattern!r}, {{{field}}} could be {value!r} or {other[field]!r}. "
                "Narrow a field: "
                f"{{{field}:d}} takes digits, {{{field}:w}} letters and digits, "
                f"{{{field}:3}} three characters."
                for field, value in one.groupdict().items()
                if value != other[field]
            ]
    raise_any(problems[:1])
    return found


def _expression(pattern: str, lazily: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for token in re.finditer(rf"{_FIELD}|\*\*/|.", pattern):
        name, shape = token.groups()
        if name in seen:
            parts.append(f"(?P={name})")
        elif name:
            seen.add(name)
            whole_number = "(?![0-9])" if shape == "d" else ""
            parts.append(f"(?P<{name}>{_SHAPES.get(shape, f'[^/]{{{shape}}}')}{lazily}){whole_number}")
        else:
            parts.append({"**/": "(?:[^/]+/)*", "*": f"[^/]*{lazily}"}.get(token[0], re.escape(token[0])))
    return re.compile("".join(parts), re.IGNORECASE)


def _composed(text: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", text)
