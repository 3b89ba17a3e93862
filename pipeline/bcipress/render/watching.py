"""Noticing that a site's sources were saved."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from watchfiles import Change, watch

# The root itself may hold a virtual environment and gigabytes of recordings.
WATCHED = ("content", "data/releases", "site/site.toml", "site/static", "templates")
TICK_MILLISECONDS = 100


def saves(root: Path, stop: threading.Event) -> Iterator[bool]:
    """Yield True at the start and after each save, and False at each quiet tick."""
    root = root.resolve()
    while not stop.is_set():
        if layout := _layout(root):
            # A path can vanish while its watch is set up.
            with suppress(FileNotFoundError):
                yield from _until_replaced(root, layout, stop)
        else:
            yield True
            while not (_layout(root) or stop.wait(TICK_MILLISECONDS / 1000)):
                yield False


def _until_replaced(root: Path, layout: dict[Path, int], stop: threading.Event) -> Iterator[bool]:
    """A watch holds on to a file, not to its name, so a path that appears or is replaced needs a new one."""
    ticks = watch(*layout, step=10, rust_timeout=TICK_MILLISECONDS, yield_on_timeout=True, stop_event=stop)
    for tick, changes in enumerate(ticks):
        # A new file often gets the inode of the deleted one, and then only the deletion shows.
        deleted = {Path(path) for change, path in changes if change == Change.deleted}
        if deleted & layout.keys() or _layout(root) != layout:
            return
        # The first tick shows that the watch is up, so no save falls between it and the build.
        yield bool(changes) or tick == 0


def _layout(root: Path) -> dict[Path, int]:
    found = {}
    for name in WATCHED:
        with suppress(OSError):
            found[root / name] = (root / name).stat().st_ino
    return found
