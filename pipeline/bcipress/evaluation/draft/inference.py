"""A file pattern, worked out from the files' names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bcipress.evaluation.recordings.companions import extension_of

_DATE = (
    r"(?:19|20)[0-9]{2}[-_.]?[01][0-9][-_.]?[0-3][0-9]"
    r"(?:(?:--|[-_T ])[0-9]{2}(?:[-_.:]?[0-9]{2}){1,2})?(?![0-9])"
)
_FINE = rf"{_DATE}|[0-9]+|[^\W\d_]+|."
_COARSE = rf"{_DATE}|[^\W_]+|."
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
            shape = [_shape_of(part, tokens == _FINE) for part in parts]
            by_shape[(*shape, extension)].append([*parts, extension])
        families.append(max(by_shape.values(), key=len))
    family = max(families, key=len)
    if by_folder := _by_folder(names, len(family)):
        return by_folder
    if 2 * len(family) <= len(names):
        return f"{'**/' if any('/' in name for name in names) else ''}{{person}}{family[0][-1]}"
    return _pattern_of(_joined(list(zip(*family, strict=True))))


def _shape_of(part: str, numbers_apart: bool) -> object:
    return "date" if _is_date(part) else (numbers_apart and part.isdigit()) if part.isalnum() else part


def _is_date(part: str) -> bool:
    return bool(re.fullmatch(_DATE, part))


def _by_folder(names: Sequence[str], in_family: int) -> str | None:
    """Where a recorder names files by their time, in several ways, only the folders tell whose they are."""
    dated = [name for name in names if "/" in name and re.search(_DATE, name.rpartition("/")[2])]
    endings = {extension_of(Path(name)) for name in dated}
    if len(dated) <= in_family or len(endings) > 1:
        return None
    folders = sorted({f"{name.rpartition('/')[0]}/all.files" for name in dated})
    return infer_pattern(folders).replace("all.files", f"*{endings.pop()}") if len(folders) > 1 else None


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
    dates = {column for column in columns if _is_date(column[0])}
    if unnamed and "person" not in name_of.values():
        person = max(unnamed, key=lambda column: (column not in dates, len(set(column))))
        name_of[person] = "person"
        del unnamed[person]
    parts = (each for each in unnamed if each not in dates)
    name_of |= {each: f"part{number if number > 1 else ''}" for number, each in enumerate(parts, 1)}

    pattern = ""
    for at, (column, identity) in enumerate(zip(columns, identities, strict=True)):
        if not is_field[at] or identity not in name_of:
            pattern += "*" if is_field[at] else re.sub("[{}]", "*", column[0])
            continue
        # What follows a field is another field, or a letter that may also be found inside one.
        follows = columns[at + 1][0].casefold()
        inside = any(follows in value.casefold() for other in columns if _varies(other) for value in other)
        pattern += f"{{{name_of[identity]}{':d' if inside and ''.join(column).isdigit() else ''}}}"
    return pattern


def _cue(before: str) -> str | None:
    found = (name for name, words in _CUES.items() if re.search(rf"(?i)(?<![a-z])({words})[-_ ]?$", before))
    return next(found, None)
