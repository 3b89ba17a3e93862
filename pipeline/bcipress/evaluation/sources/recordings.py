"""The `[recordings]` table: signal files that are found by a pattern."""

from functools import partial
from pathlib import Path

import polars as pl
from pydantic import Field

from bcipress.evaluation.signals.recording import Entry, Recording
from bcipress.evaluation.signals.source import SignalSource
from bcipress.evaluation.sources.channels import choose_channels, kind_of
from bcipress.evaluation.sources.edf import read_header
from bcipress.evaluation.sources.patterns import Pattern, find_files
from bcipress.evaluation.vocabulary import OneOrMore
from bcipress.files import sha256_of


class Recordings(SignalSource):
    files: OneOrMore[Pattern] = Field(default=[], exclude=True)
    channels: list[str] = []

    def entries(self, data: Path) -> list[Entry]:
        return [
            Entry(str(file.path), file.fields, sha256_of(file.path), partial(self._read, file.path))
            for file in find_files(data, self.files)
        ]

    def reading_key(self) -> str:
        return repr(self.channels)

    def fetch(self, into: Path) -> Path | None:
        return None

    def _read(self, path: Path) -> Recording:
        from mne.io import read_raw_edf

        names = read_header(path).names
        channels, places = choose_channels(self.channels, names, [kind_of(name) for name in names])
        raw = read_raw_edf(path, verbose="error")
        notes = raw.annotations
        events = pl.DataFrame(
            {"onset": notes.onset, "duration": notes.duration, "event": list(notes.description)},
            schema_overrides={"event": pl.String},
        )
        return Recording(raw.get_data(places) * 1e6, raw.info["sfreq"], channels, events)
