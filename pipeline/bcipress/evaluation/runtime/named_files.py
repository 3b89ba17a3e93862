"""The files that a user's settings or code name, such as weights."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_FILE_NAME = re.compile(r".+\.\w{1,12}")
_BLANK = re.compile(r"\{[^{}]*\}|%\d*[ds]")
_ELSEWHERE = re.compile(r"[/\\~]|\.\.|[A-Za-z]:[/\\]")
_ONLY_AN_ENDING = re.compile(r"[*/_-]+\.\w+")


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def paths_named(params: object, folders: Iterable[Path]) -> Iterator[Path]:
    """Yield each file or folder that some text in `params` names, from any of `folders`."""
    starts = sorted(set(folders))
    for text in texts_in(params):
        # Most text is no path, and may not even be a legal one.
        with suppress(OSError, RuntimeError, ValueError):
            named = dict.fromkeys(Path(os.path.normpath(each / Path(text).expanduser())) for each in starts)
            # A folder that holds the study holds the results too.
            yield from [
                path
                for path in named
                if path.exists() and not any(each.is_relative_to(path) for each in starts)
            ]


def files_mentioned(texts: Collection[str], homes: set[Path]) -> list[Path]:
    """Return the files that some code's texts could name, alone or joined as in `here / "a" / "b.pt"`."""
    # A large package has thousands of texts, so they are looked up by name and not tried one by one.
    by_start = defaultdict(list)
    for text in texts:
        by_start["/" if _ELSEWHERE.match(text) else re.split(r"[/\\]", text)[0]].append(text)
    names = (_BLANK.sub("*", text) for text in texts if _FILE_NAME.fullmatch(text))
    patterns = {name for name in names if "*" in name}

    files, folders = set[Path](), sorted(homes)
    for folder in folders:
        is_home = folder in homes
        with suppress(OSError):
            starts = [".", *(entry.name for entry in folder.iterdir()), *["/"] * is_home]
            steps = [text for start in starts for text in by_start.get(start, ())]
            files.update(paths_named(list(filter(_FILE_NAME.fullmatch, steps)), [folder]))
            inner = {path.resolve() for path in paths_named(steps, [folder]) if path.is_dir()}
            folders += inner.difference(folders)
        # Beside the study, `*.npz` would take in the recordings.
        for pattern in (each for each in patterns if not (is_home and _ONLY_AN_ENDING.fullmatch(each))):
            literal = "*".join(map(glob.escape, pattern.split("*")))
            with suppress(ValueError):
                files.update(paths_named(glob.glob(literal, root_dir=folder), [folder]))  # noqa: PTH207
    return sorted(file for file in files if file.is_file())
