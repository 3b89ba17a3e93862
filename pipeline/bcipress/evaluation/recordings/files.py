"""The `[recordings]` table: signal files that are found by a pattern."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import polars as pl
from pydantic import Field, field_validator, model_validator

from bcipress.errors import InputError, collected, located, raise_any, some, suggest
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.core.setting_types import OneOrMore, Positive
from bcipress.evaluation.recordings import array_files, bids, other_formats, text_files, xdf
from bcipress.evaluation.recordings.array_files import Arrays
from bcipress.evaluation.recordings.companions import companions, extension_of, require_fetched
from bcipress.evaluation.recordings.download import download
from bcipress.evaluation.recordings.events import Events
from bcipress.evaluation.recordings.formats import OPENERS, quiet_mne
from bcipress.evaluation.recordings.opened import Opened, blaming_the_file
from bcipress.evaluation.recordings.reading import recording_from
from bcipress.evaluation.recordings.units import Unit
from bcipress.evaluation.signals.recording import Entry, Recording
from bcipress.evaluation.signals.source import SignalSource
from bcipress.evaluation.tables.patterns import Found, Pattern, Patterns, fields_in, find_files, fits
from bcipress.evaluation.tables.side_tables import with_side_table
from bcipress.files import sha256_of
from bcipress.release.fields import Sha256, Url

EXTENSIONS = (*OPENERS, *array_files.EXTENSIONS, *text_files.EXTENSIONS, *xdf.EXTENSIONS)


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
    without_files: OneOrMore[Pattern] = Field(default=[], exclude=True)
    stream: str | None = Field(default=None, exclude=True)
    ppf: Positive | None = None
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
        published = self.model_dump_json(include={"channels", "unit", "events", "arrays", "ppf"})
        return f"{published} {self.stream} {bool(self.without_files)}"

    def entries(self, data: Path) -> list[Entry]:
        if not self.files:
            raise InputError('[recordings] needs `files`, a pattern such as "S{person}/run{run}.edf".')
        files = self._chosen(data)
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

    def _chosen(self, data: Path) -> list[Found]:
        files = find_files(data, self.files)
        for pattern in self.without_files:
            if not any(fits(file.name, pattern) for file in files):
                raise InputError(
                    f"{data}: {pattern!r} in `without_files` matches no recording. "
                    + suggest(pattern, (file.name for file in files))
                )
        files = [file for file in files if not any(fits(file.name, each) for each in self.without_files)]
        if not files:
            raise InputError(f"{data}: `without_files` leaves out every recording.")
        if strangers := [file.name for file in files if not is_recording(file.path)]:
            raise InputError(
                f"{data}: `files` matches {some(strangers, 3)}, but a recording ends in one of "
                f"{', '.join(dict.fromkeys([*EXTENSIONS, *other_formats.readers()]))}."
            )
        return files

    def open(self, path: Path, types: Mapping[str, str]) -> Opened:
        """Open a file of any format. `types` are those of its BIDS sidecar."""
        extension = extension_of(path)
        if text_files.is_text(path):
            opened = text_files.open_text(path, self.arrays, self.channels, self.events.channel)
        elif extension in array_files.EXTENSIONS:
            opened = self.arrays.open(path)
        elif extension in xdf.EXTENSIONS:
            opened = xdf.open_xdf(path, self.stream, self.arrays)
        else:
            with quiet_mne():
                opened = (
                    OPENERS[extension](path)
                    if extension in OPENERS
                    else other_formats.open_other(path, self.ppf)
                )
        pairs = zip(opened.names, opened.types, strict=True)
        return replace(
            opened, types=[own if own == "stim" else types.get(channel_key(name), own) for name, own in pairs]
        )

    def _bids_events(self, file: Found) -> pl.DataFrame | None:
        path = None if self.events.channel else bids.sidecar(file.path, "events")
        return self.events.rows_in(self.events.read(path, [])) if path else None

    def _entry(self, file: Found, table: pl.DataFrame | None) -> Entry:
        types = bids.channel_types(file.path)
        with blaming_the_file():
            paths = [path for path in [file.path, *companions(file.path)] if not path.is_dir()]
            for path in paths:
                require_fetched(path)
            parts = [sha256_of(path) for path in paths]
        # Of a table that recordings share, only this one's rows count, so adding a person changes nothing.
        side = {name: value for name, value in file.fields.items() if name not in fields_in(self.files[0])}
        parts += [] if table is None else [table.write_csv()]
        parts += [repr(sorted(each.items())) for each in (types, side) if each]
        fingerprint = parts[0] if len(parts) == 1 else hashlib.sha256("\n".join(parts).encode()).hexdigest()
        # A worker may have been started in another folder, where a relative path means another file.
        read = partial(self._read, replace(file, path=file.path.absolute()), table, types)
        return Entry(str(file.path), file.fields, fingerprint, read)

    def _read(self, file: Found, table: pl.DataFrame | None, types: Mapping[str, str]) -> Recording:
        with blaming_the_file():
            opened = self.open(file.path, types)
            recording = recording_from(opened, self.channels, self.unit, self.events, table)
        _check_owner(recording.events, "person" in file.fields)
        note = "The study left out some recordings by name."
        return replace(recording, notes=[*recording.notes, note]) if self.without_files else recording


def is_recording(path: Path) -> bool:
    """Whether its name ends as a recording's does. Only an unusual ending makes MNE load."""
    return extension_of(path) in EXTENSIONS or extension_of(path) in other_formats.readers()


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
