"""A file pattern, worked out from the files' names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bcipress.evaluation.recordings.formats import extension_of

_FINE = r"[0-9]+|[^\W\d_]+|."
_COARSE = r"[^\W_]+|."
_CUES = {
    "person": "sub|subj|subject|s|p|pp|participant|patient|person|id|vp",
    "session": "ses|sess|session|day|visit",
    "run": "run|r",
    "task": "task",
    "seed": "seed",
    "fold": "fold",
}


def infer_pattern(names: Sequence[str]) -> str:
    """Return a pattern for the largest family of names: what varies among them becomes a field."""
    families = []
    for tokens in (_FINE, _COARSE):
        by_shape = defaultdict(list)
        for name in names:
            extension = extension_of(Path(name))
            parts = re.findall(tokens, name[: -len(extension)])
            shape = [(tokens == _FINE and part.isdigit()) if part.isalnum() else part for part in parts]
            by_shape[(*shape, extension)].append([*parts, extension])
        families.append(max(by_shape.values(), key=len))
    family = max(families, key=len)
    if 2 * len(family) <= len(names):
        return f"{'**/' if any('/' in name for name in names) else ''}{{person}}{family[0][-1]}"
    return _pattern_of(_joined(list(zip(*family, strict=True))))


def _joined(columns: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Make one field of neighbours that both vary, as in `AB12`, but not of `01T`: a person and a session."""
    joined: list[tuple[str, ...]] = []
    for column in columns:
        if joined and _varies(joined[-1]) and _varies(column) and not joined[-1][0].isdigit():
            joined[-1] = tuple(map(str.__add__, joined[-1], column))
        else:
            joined.append(column)
    return joined


def _varies(column: tuple[str, ...]) -> bool:
    return len({value.casefold() for value in column}) > 1


def _pattern_of(columns: list[tuple[str, ...]]) -> str:
    cues = [
        _cue("".join("*" if _varies(each) else each[0] for each in columns[:at]))
        for at in range(len(columns))
    ]
    # One person's folder still names them, as `sub-01` does.
    is_field = [
        _varies(column) or (cue == "person" and column[0].isdigit())
        for column, cue in zip(columns, cues, strict=True)
    ]
    name_of: dict[object, str] = {}
    identities = [
        column if _varies(column) else (cue, column) for column, cue in zip(columns, cues, strict=True)
    ]
    for identity, cue, wanted in zip(identities, cues, is_field, strict=True):
        if wanted and cue and cue not in name_of.values():
            name_of.setdefault(identity, cue)
    unnamed = dict.fromkeys(
        each for each, wanted in zip(identities, is_field, strict=True) if wanted and each not in name_of
    )
    if unnamed and "person" not in name_of.values():
        person = max(unnamed, key=lambda column: len(set(column)))
        name_of[person] = "person"
        del unnamed[person]
    name_of |= {each: f"part{number if number > 1 else ''}" for number, each in enumerate(unnamed, 1)}

    pattern = ""
    for at, (column, identity) in enumerate(zip(columns, identities, strict=True)):
        if not is_field[at]:
            pattern += re.sub("[{}]", "*", column[0])
            continue
        # What follows a field is another field, or a letter that may also be found inside one.
        follows = columns[at + 1][0].casefold()
        inside = any(follows in value.casefold() for other in columns if _varies(other) for value in other)
        pattern += f"{{{name_of[identity]}{':d' if inside and ''.join(column).isdigit() else ''}}}"
    return pattern


def _cue(before: str) -> str | None:
    found = (name for name, words in _CUES.items() if re.search(rf"(?i)(?<![a-z])({words})[-_ ]?$", before))
    return next(found, None)
