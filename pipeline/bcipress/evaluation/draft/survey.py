"""What one recording holds, as far as it can be read without a study."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.recordings import bids
from bcipress.evaluation.recordings.channels import BRAIN_KINDS, kind_of
from bcipress.evaluation.recordings.events import BAD_ANNOTATION, Events, with_events
from bcipress.evaluation.recordings.files import blaming_the_file, retyped
from bcipress.evaluation.recordings.formats import OPENERS, extension_of, open_file
from bcipress.evaluation.recordings.from_mne import annotations_of, events_on, stimulus_channel, trials_of
from bcipress.evaluation.recordings.numpy_files import Arrays, load_arrays, trial_columns
from bcipress.evaluation.signals.recording import Recording
from bcipress.prose import counted

_FORMATS = {".vhdr": "BrainVision", ".set": "EEGLAB", ".fif.gz": "FIF", ".npz": "NumPy", ".npy": "NumPy"}


@dataclass(frozen=True)
class Survey:
    format: str
    names: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    seconds: float = 0
    """Of the recording or, where it is already cut, of one trial."""
    trials: int | None = None
    events: pl.DataFrame = field(default_factory=pl.DataFrame)
    events_from: str = "annotations"
    channel: str | None = None
    """The stimulus channel, if the events are its."""
    unused_events: str | None = None
    """Where else there are some."""
    problem: str | None = None

    @cached_property
    def usable(self) -> dict[str, str]:
        """The EEG channels that have a name of their own and the commonest rate, by `channel_key`."""
        keys = Counter(map(channel_key, self.names))
        rows = zip(self.names, self.kinds, self.rates, strict=True)
        return {
            channel_key(name): name
            for name, kind, hz in rows
            if kind in BRAIN_KINDS and hz == self.hz and keys[channel_key(name)] == 1
        }

    @cached_property
    def hz(self) -> float:
        brain = [hz for hz, kind in zip(self.rates, self.kinds, strict=True) if kind in BRAIN_KINDS]
        return max(brain or self.rates or [0], key=(brain or self.rates).count)

    @cached_property
    def layout(self) -> str:
        """What recordings of one kind have in common."""
        if self.problem:
            return f"{self.format}, but {self.problem}"
        if not self.names or not self.hz:
            return f"{self.format}, without its rate or its channels’ names."
        by_rate = Counter(self.rates).most_common()
        text = (
            f"{self.format}, "
            + " and ".join(f"{counted(count, 'channel')} at {hz:g} Hz" for hz, count in by_rate)
            + "."
        )
        if others := [
            name for name, kind in zip(self.names, self.kinds, strict=True) if kind not in BRAIN_KINDS
        ]:
            text += f" Not EEG: {some(others, 16)}."
        if twice := [name for name, count in Counter(self.names).items() if count > 1]:
            text += f" More than one channel is called {some(twice)}."
        return text


def survey(path: Path, table: Path | None) -> Survey:
    extension = extension_of(path)
    name = _FORMATS.get(extension, extension[1:].upper()) + (" in BIDS" if bids.bids_root(path) else "")
    try:
        table = table or bids.sidecar(path, "events")
        rows = Events().rows_in(Events().read(table, [])) if table else None
        with blaming_the_file():
            return (_through_mne if extension in OPENERS else _of_arrays)(path, name, rows)
    except InputError as error:
        return Survey(name, problem=" ".join(error.problems))


def _through_mne(path: Path, format: str, table: pl.DataFrame | None) -> Survey:
    opened = retyped(open_file(path), bids.channel_kinds(path))
    inst = opened.inst
    seconds = len(inst.times) / inst.info["sfreq"]
    found = Survey(format, list(opened.names), list(opened.kinds), opened.rates.tolist(), seconds)
    if hasattr(inst, "events"):
        events = trials_of(opened) if table is None else table
        return replace(found, trials=len(inst), events=events, events_from="the epochs")
    if table is not None:
        return replace(found, events=_ordinary(table), events_from="a table")
    notes = _ordinary(annotations_of(opened), BAD_ANNOTATION)
    channel = stimulus_channel(opened)
    pulses, origin = (
        events_on(opened, channel, Events()) if channel else notes.clear(),
        f"the channel {channel}",
    )
    if pulses.height <= notes.height:
        return replace(found, events=notes, unused_events=origin if pulses.height else None)
    unused = "annotations" if notes.height else None
    return replace(found, events=pulses, events_from=origin, channel=channel, unused_events=unused)


def _of_arrays(path: Path, format: str, table: pl.DataFrame | None) -> Survey:
    arrays, facts = load_arrays(path), Arrays()
    signals, hz, names = (
        facts.signals_in(arrays),
        facts.fact("hz", arrays) or 0,
        facts.fact("channels", arrays) or [],
    )
    trials = len(signals) if signals.ndim == 3 else None
    if table is None:
        table = trial_columns(arrays, trials) if trials else pl.DataFrame()
    seconds = signals.shape[-1 if signals.shape[-1] != len(names) else -2] / hz if hz else 0
    shaped = (
        format if hz and names else f"{format} shaped ({', '.join(map(str, signals.shape[-2:]))}) at the end"
    )
    return Survey(
        shaped, names, list(map(kind_of, names)), [hz] * len(names), seconds, trials, table, "its table"
    )


def _ordinary(events: pl.DataFrame, *bad: str) -> pl.DataFrame:
    """Leave out bad spans and boundaries."""
    return with_events(Recording(np.empty((0, 0)), 1, ()), events, *bad).events
