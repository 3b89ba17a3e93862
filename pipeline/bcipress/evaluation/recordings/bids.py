"""The sidecars of a recording that lies in a BIDS folder."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import TypeVar

from bcipress.errors import InputError, located, some
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.recordings.companions import require_fetched
from bcipress.evaluation.tables.table import read_table

P = TypeVar("P", bound=PurePath)
SIDECARS = ("events", "channels")
_TYPES = {"EEG": "eeg", "ECOG": "ecog", "SEEG": "seeg", "DBS": "dbs", "TRIG": "stim"}
_ENDING = re.compile(r"(_(eeg|ieeg|meg|nirs))?\.\w+(\.gz)?$")


def bids_root(path: P) -> P | None:
    """Return the dataset's folder, if this file is one of its recordings."""
    if not re.search(r"_(eeg|ieeg|meg|nirs)\.", path.name):
        return None
    for folder in path.parents[1:3]:
        if folder.name.startswith("sub-") and path.name.startswith(f"{folder.name}_"):
            return folder.parent
    return None


def applying(path: P, suffix: str, tables: Iterable[P]) -> list[P]:
    """Return the nearest and most specific of the tables that BIDS's inheritance gives a recording.

    A table applies if it lies beside or above the recording, and its name has no part that the recording's
    lacks. Many labs keep names of their own, and then only a table of the same name applies.
    """
    own, folders = _ENDING.sub("", path.name).split("_"), _folders(path)

    def rank(table: P) -> tuple[int, int]:
        *parts, last = table.name.split("_")
        fits = set(parts) <= set(own) if bids_root(path) else parts == own and own[0].startswith("sub-")
        is_sidecar = fits and last == f"{suffix}.tsv" and table.parent in folders
        return (len(folders) - folders.index(table.parent), len(parts)) if is_sidecar else (0, 0)

    ranks = {table: rank(table) for table in tables}
    best = max(ranks.values(), default=(0, 0))
    return sorted(table for table in ranks if best[0] and ranks[table] == best)


def _folders(path: P) -> list[P]:
    root = bids_root(path)
    return list(path.parents[: path.parents.index(root) + 1 if root else 1])


def sidecar(path: Path, suffix: str) -> Path | None:
    """Return the recording's own table of events or channels, or the one that it inherits."""
    if not path.name.startswith("sub-"):
        return None
    path = path.absolute()
    tables = (table for folder in _folders(path) for table in folder.iterdir() if table.suffix == ".tsv")
    if len(found := applying(path, suffix, tables)) > 1:
        raise InputError(
            f"{path}: {some(table.name for table in found)} apply to it equally, which BIDS does not allow. "
            f"Give it its own {_ENDING.sub('', path.name)}_{suffix}.tsv."
        )
    for table in found:
        with located(table):
            require_fetched(table)
    return found[0] if found else None


def channel_types(path: Path) -> dict[str, str]:
    """Return the types that `channels.tsv` gives, by `channel_key`."""
    if not (found := sidecar(path, "channels")):
        return {}
    rows = read_table(found, {"name": ["name"], "type": ["type"]}, ["name", "type"]).as_text()
    return {
        channel_key(name): _TYPES.get(kind.upper(), "misc")
        for name, kind in rows["name", "type"].drop_nulls().rows()
        if not kind.upper().startswith("NIRS")
    }
