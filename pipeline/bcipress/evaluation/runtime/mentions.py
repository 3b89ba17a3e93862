"""Files that a user's code mentions. It may write them itself, so only reading a changed one is a fault."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from bcipress.evaluation.runtime.pinning import Seen, changed_during_run, for_this_run, stamp_of

_first: dict[Path, Seen] = for_this_run({})
_changed: dict[Path, tuple[int, int]] = for_this_run({})
"""As each was when the task began. If it differs again once it is read, the task wrote it."""
_misread: dict[Path, None] = for_this_run({})


def first_seen(file: Path) -> Seen:
    if file not in _first:
        _first[file] = Seen.of(file)
    return _first[file]


def is_as_first_seen(file: Path) -> bool:
    return file not in _first or stamp_of(file) == _first[file].stamp


def expect(files: Mapping[Path, Seen]) -> None:
    """Note which of some files have changed since the run began, perhaps in another process."""
    for file, first in dict(files).items():
        with suppress(OSError):
            if (now := stamp_of(file)) != _first.setdefault(file, first).stamp:
                _changed[file.resolve()] = now
                _listen()


@contextmanager
def no_changed_file_read() -> Iterator[None]:
    expect(_first)
    yield
    for file in _misread:
        raise changed_during_run(file)


@cache
def _listen() -> None:
    """Python cannot remove a hook, so none is added until a file has changed."""

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _changed and not isinstance(arguments[0], int):
            file, is_written = (
                Path(os.fsdecode(arguments[0])).resolve(),
                arguments[2] & (os.O_WRONLY | os.O_RDWR),
            )
            with suppress(OSError):
                if not is_written and file in _changed and _changed[file] == stamp_of(file):
                    _misread[file] = None

    sys.addaudithook(on_event)
