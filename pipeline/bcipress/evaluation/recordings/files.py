"""The `[recordings]` table: signal files that are found by a pattern."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import polars as pl
from pydantic import Field, field_validator, model_validator

from bcipress.errors import InputError, collected, located, raise_any, some
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.core.setting_types import OneOrMore
from bcipress.evaluation.recordings import array_files, bids, text_files
from bcipress.evaluation.recordings.array_files import Arrays
from bcipress.evaluation.recordings.download import download
from bcipress.evaluation.recordings.events import Events
from bcipress.evaluation.recordings.formats import OPENERS, companions, extension_of, open_with_mne
from bcipress.evaluation.recordings.opened import Opened, blaming_the_file
from bcipress.evaluation.recordings.reading import recording_from
from bcipress.evaluation.recordings.units import Unit
from bcipress.evaluation.signals.recording import Entry, Recording
from bcipress.evaluation.signals.source import SignalSource
from bcipress.evaluation.tables.patterns import Found, Pattern, Patterns, fields_in, find_files
from bcipress.evaluation.tables.side_tables import with_side_table
from bcipress.files import sha256_of
from bcipress.release.fields import Sha256, Url

EXTENSIONS = (*OPENERS, *array_files.EXTENSIONS, *text_files.EXTENSIONS)


class Channels(SignalSource):
    """What every source of real signals lets a study say."""

    channels: OneOrMore[str] = []
    unit: Unit | None = None

    @field_validator("channels")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        keys = [channel_key(name) for name in names]
        if twice := [name for place, name in enumerate(names) if keys[place] in keys[:place]]:
            raise ValueError(f"{some(twice)} is listed twice.")
        return names


class Recordings(Channels):
    files: Patterns = Field(default=[], exclude=True)
    events: Events = Field(default_factory=Events)
    tables: OneOrMore[Pattern] = Field(default=[], exclude=True)
    arrays: Arrays = Field(default_factory=Arrays)
    url: Url | None = Field(default=None, exclude=True)
    checksums: dict[str, Sha256] = Field(default={}, exclude=True)

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if bool(self.url) != bool(self.checksums):
            raise ValueError("`url` and `checksums` go together: nothing is downloaded unchecked.")
        return self

    def fetch(self, into: Path) -> Path | None:
        """Download the study's files, if it says from where, and return their folder."""
        patterns = [*self.files, *self.tables, *filter(None, [self.events.table])]
        return download(self.url, self.checksums, patterns, into) if self.url else None

    def reading_key(self) -> str:
        return self.model_dump_json(include={"channels", "unit", "events", "arrays"})

    def entries(self, data: Path) -> list[Entry]:
        if not self.files:
            raise InputError('[recordings] needs `files`, a pattern such as "S{person}/run{run}.edf".')
        files = find_files(data, self.files)
        if strangers := [file.name for file in files if extension_of(file.path) not in EXTENSIONS]:
            raise InputError(
                f"{data}: `files` matches {some(strangers, 3)}, but a recording ends in one "
                f"of {', '.join(EXTENSIONS)}."
            )
        tables = self.events.of_files(data, files) if self.events.table else map(self._bids_events, files)
        for side in find_files(data, self.tables):
            files = with_side_table(files, side.path)
        entries = []
        problems: list[str] = []
        with ThreadPoolExecutor(4) as pool:
            hashing = [pool.submit(self._entry, *pair) for pair in zip(files, list(tables), strict=True)]
        for file, entry in zip(files, hashing, strict=True):
            with collected(problems), located(file.path):
                entries.append(entry.result())
        raise_any(problems)
        return entries

    def _bids_events(self, file: Found) -> pl.DataFrame | None:
        path = None if self.events.channel else bids.sidecar(file.path, "events")
        return self.events.rows_in(self.events.read(path, [])) if path else None

    def _entry(self, file: Found, table: pl.DataFrame | None) -> Entry:
        kinds = bids.channel_kinds(file.path)
        with blaming_the_file():
            parts = [sha256_of(path) for path in [file.path, *companions(file.path)]]
        # Of a table that recordings share, only this one's rows count, so adding a person changes nothing.
        side = {name: value for name, value in file.fields.items() if name not in fields_in(self.files[0])}
        parts += [] if table is None else [table.write_csv()]
        parts += [repr(sorted(each.items())) for each in (kinds, side) if each]
        fingerprint = parts[0] if len(parts) == 1 else hashlib.sha256("\n".join(parts).encode()).hexdigest()
        # A worker may have been started in another folder, where a relative path means another file.
        read = partial(self._read, replace(file, path=file.path.absolute()), table, kinds)
        return Entry(str(file.path), file.fields, fingerprint, read)

    def _read(self, file: Found, table: pl.DataFrame | None, kinds: Mapping[str, str]) -> Recording:
        with blaming_the_file():
            opened = retyped(open_file(file.path, self.arrays, self.channels, self.events.channel), kinds)
            recording = recording_from(opened, self.channels, self.unit, self.events, table)
        _check_owner(recording.events, "person" in file.fields)
        return recording


def open_file(path: Path, arrays: Arrays, wanted: Sequence[str] = (), marker: str | None = None) -> Opened:
    extension = extension_of(path)
    if extension in text_files.EXTENSIONS:
        return text_files.open_text(path, arrays, wanted, marker)
    return arrays.open(path) if extension in array_files.EXTENSIONS else open_with_mne(path)


def retyped(opened: Opened, types: Mapping[str, str]) -> Opened:
    """Give a file the channel types of its BIDS sidecar. A stimulus channel stays one."""
    pairs = zip(opened.names, opened.types, strict=True)
    return replace(
        opened, types=[old if old == "stim" else types.get(channel_key(name), old) for name, old in pairs]
    )


def _check_owner(events: pl.DataFrame, in_name: bool) -> None:
    if in_name and "person" in events.columns and events["person"].n_unique() > 1:
        raise InputError(
            f"its name gives one person, but its trials belong to {events['person'].n_unique()}."
        )
    if not in_name and ("person" not in events.columns or events["person"].has_nulls()):
        raise InputError(
            "nothing says whose it is. Put {person} into `files`, or give each of its "
            "trials a `person` in a table."
        )
