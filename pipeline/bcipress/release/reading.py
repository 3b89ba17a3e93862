"""From a file's bytes to a valid release."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bcipress.errors import InputError, raise_any
from bcipress.files import decode, read_bytes
from bcipress.release.checks import release_problems
from bcipress.release.model import SCHEMA_VERSION, Release
from bcipress.release.schema import json_path, schema_problems

MAX_BYTES = 20_000_000
MAX_DEPTH = 64
MAX_PROBLEMS = 100


def release_folder(root: Path) -> Path:
    return root / "data" / "releases"


def release_files(root: Path) -> list[Path]:
    files = release_folder(root).glob("*")
    return sorted(path for path in files if path.suffix.lower() == ".json" and not path.name.startswith("."))


def load_release(path: str | PathLike[str]) -> Release:
    """Read and validate a release file. Raise `InputError` with every mistake found."""
    return parse_release(read_release_bytes(Path(path)), Path(path))


def read_release_bytes(path: Path) -> bytes:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path}: a release may be at most {MAX_BYTES // 10**6} MB. It holds aggregates only."
        )
    return read_bytes(path)


def parse_release(content: bytes, path: Path) -> Release:
    document = _parse_json(decode(content, path), path)
    version = document.get("schema_version") if isinstance(document, dict) else None
    if version == SCHEMA_VERSION:
        return validate_release(document, path)

    from bcipress.release import bci_report

    if not isinstance(version, str) or version not in bci_report.CONVERTERS:
        cause = "this is missing" if version is None else f"{version!r:.200} is not a known format"
        formats = ", ".join([SCHEMA_VERSION, *bci_report.CONVERTERS])
        raise InputError(f"{path}: $.schema_version: {cause}. This version of bcipress reads {formats}.")
    converted, problems = bci_report.convert(document)
    _refuse(path, problems)
    return validate_release(converted.document, path, converted.locate)


def validate_release(document: object, path: Path, locate: Callable[[str], str] = str) -> Release:
    """Check a document in our format. `locate` rewrites a problem's JSON path for a converted file."""
    _refuse(path, map(locate, schema_problems(document)))
    try:
        release = Release.model_validate(document)
    except ValidationError as error:
        _refuse(
            path, (locate(f"{json_path(each['loc'])}: {each['msg'].rstrip('.')}.") for each in error.errors())
        )
    _refuse(path, map(locate, release_problems(release)))
    return release


def _refuse(path: Path, problems: Iterable[str]) -> None:
    found = list(islice(problems, MAX_PROBLEMS + 1))
    if len(found) > MAX_PROBLEMS:
        found[-1] = f"there are more problems than these {MAX_PROBLEMS}."
    raise_any(f"{path}: {problem}" for problem in found)


class _WithRepeats(dict[str, Any]):
    """An object in which JSON's "last key wins" would have hidden a value."""

    repeated: list[str]


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) == len(pairs):
        return table
    marked = _WithRepeats(table)
    marked.repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
    return marked


def _parse_json(text: str, path: Path) -> Any:
    try:
        document = json.loads(text, object_pairs_hook=_keep_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError:
        raise InputError(f"{path}: a number has too many digits.") from None
    _refuse(path, _json_problems(document, ()))
    return document


# XML cannot hold control characters, and UTF-8 cannot hold half a surrogate pair.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _json_problems(value: object, where: tuple[str | int, ...]) -> Iterator[str]:
    """Find what Python's JSON parser lets through."""
    if not isinstance(value, dict | list):
        return
    if len(where) >= MAX_DEPTH:
        yield f"{json_path(where[:4])}: nested more than {MAX_DEPTH} levels deep."
        return
    if isinstance(value, _WithRepeats):
        yield from (f"{json_path((*where, key))}: this key is given twice." for key in value.repeated)
    if isinstance(value, dict) and _UNPRINTABLE.search("".join(value)):
        yield f"{json_path(where)}: a key holds a control character."
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if type(inner) is str:
            if found := _UNPRINTABLE.search(inner):
                yield f"{json_path((*where, key))}: the text holds the control character {found[0]!r}."
        elif type(inner) is float:
            if not math.isfinite(inner):
                yield f"{json_path((*where, key))}: {inner} is not a number. Write null for a missing value."
        elif inner:
            yield from _json_problems(inner, (*where, key))
