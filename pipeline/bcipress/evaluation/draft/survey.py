"""What one recording holds, as far as it can be read without a study."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.draft.text import todo
from bcipress.evaluation.recordings import array_files, bids, text_files
from bcipress.evaluation.recordings.array_files import Arrays
from bcipress.evaluation.recordings.channels import electrodes, like_markers
from bcipress.evaluation.recordings.clock import OriginError, RateError
from bcipress.evaluation.recordings.companions import extension_of, require_fetched
from bcipress.evaluation.recordings.events import BAD_ANNOTATION, UNKNOWN_CUE, Events, with_events
from bcipress.evaluation.recordings.files import Recordings
from bcipress.evaluation.recordings.opened import Opened, blaming_the_file
from bcipress.evaluation.recordings.reading import events_on, stimulus_channel, stimulus_channels
from bcipress.evaluation.recordings.text_layout import layout_of
from bcipress.evaluation.recordings.trial_columns import LABELS, TIMES
from bcipress.evaluation.recordings.units import HAEMOGLOBIN, unit_problem
from bcipress.evaluation.signals.recording import Recording
from bcipress.prose import counted

_ONSETS = ("latency", "time", "start", "sample")


@dataclass(frozen=True)
class Survey:
    format: str
    names: list[str] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    brain: list[int] = field(default_factory=list)
    """The places of its electrodes."""
    seconds: float = 0
    """Of the recording or, where it is already cut, of one trial."""
    trials: int | None = None
    events: pl.DataFrame = field(default_factory=pl.DataFrame)
    events_from: str = "annotations"
    event_keys: dict[str, object] = field(default_factory=dict)
    """What `events` in a study needs, to give these events."""
    unused_events: str | None = None
    """Where else there are some."""
    fits_table: bool = True
    needs_axes: bool = False
    unfit: dict[str, str] = field(default_factory=dict)
    """Electrodes that would stop a run, and why."""
    drops_out: bool = False
    """Whether a working electrode is flat for a while."""
    likely_unit: str | None = None
    """Where the file's own cannot be right."""
    is_haemoglobin: bool = False
    gaps: int = 0
    true_rate: float | None = None
    """Where the timestamps contradict the rate that the file states."""
    problem: str | None = None

    @cached_property
    def usable(self) -> dict[str, str]:
        """The electrodes that work, and have a name of their own and the commonest rate, by `channel_key`."""
        keys = Counter(map(channel_key, self.names))
        names = (self.names[at] for at in self.brain if self.rates[at] == self.hz)
        return {
            channel_key(name): name
            for name in names
            if keys[channel_key(name)] == 1 and name not in self.unfit
        }

    @cached_property
    def hz(self) -> float:
        rates = [self.rates[at] for at in self.brain] or self.rates
        return max(rates, key=rates.count, default=0)

    @cached_property
    def layout(self) -> str:
        """What recordings of one kind have in common."""
        if self.problem:
            return f"{self.format}, but {self.problem}"
        if not self.names or not self.hz:
            lacking = ["its rate"] * (not self.hz) + ["its channels’ names"] * (not self.names)
            return f"{self.format}, without {' or '.join(lacking)}."
        by_rate = Counter(self.rates).most_common()
        groups = (f"{counted(count, 'channel')} at {hz:g} Hz" for hz, count in by_rate)
        text = f"{self.format}, {' and '.join(groups)}."
        if others := [name for at, name in enumerate(self.names) if name and at not in self.brain]:
            text += f" Not EEG: {some(others, 16)}."
        if twice := [
            name for name, count in Counter(self.names[at] for at in self.brain).items() if count > 1
        ]:
            text += f" More than one channel is called {some(twice)}."
        return text


def survey(path: Path, table: Path | None) -> Survey:
    try:
        table = table or bids.sidecar(path, "events")
        rows, keys = _rows_of(table) if table else (None, {})
        with blaming_the_file():
            require_fetched(path)
            if nameless := _nameless(path, rows):
                return nameless
            try:
                opened, hz = Recordings().open(path, bids.channel_types(path)), None
            except RateError as error:
                opened, hz = Recordings(arrays=Arrays(hz=error.hz)).open(path, {}), error.hz
            found = replace(_with_events(_with_signals(opened), opened, rows), true_rate=hz)
    except InputError as error:
        return Survey(extension_of(path)[1:].upper(), problem=" ".join(error.problems))
    if (
        found.events_from == "a table"
        and 2 * (found.events["onset"] > found.seconds).sum() > found.events.height
    ):
        keys |= {"unit": todo('what its onsets count: "samples", "milliseconds" or "seconds"')}
        found = replace(found, events=found.events.with_columns(pl.col(*TIMES) / (found.hz or 1)))
    in_bids = " in BIDS" * bool(bids.bids_root(path.absolute()))
    return replace(found, format=found.format + in_bids, event_keys=found.event_keys | keys)


def _rows_of(path: Path) -> tuple[pl.DataFrame, dict[str, object]]:
    """Read a table of events, and return what `events` needs where its onsets go by another name."""
    table = Events().read(path, [])
    others = [
        table.headers[name] for name in _ONSETS if name in table.headers and "onset" not in table.headers
    ]
    events = Events(columns={"onset": others[0]} if others else {})
    return events.rows_in(events.read(path, [])), {"columns": events.columns} if others else {}


def _nameless(path: Path, table: pl.DataFrame | None) -> Survey | None:
    """Describe a file that does not name its channels, or an array without its rate."""
    events = pl.DataFrame() if table is None else table
    if text_files.is_text(path) and not (layout := layout_of(path)).names:
        return Survey(f"Text with {layout.width} columns", events=events, events_from="its table")
    if extension_of(path) not in array_files.EXTENSIONS:
        return None
    arrays = array_files.load_arrays(path)
    hz, names = (array_files.stored(key, arrays) for key in ("hz", "channels"))
    signals = Arrays().signals_in(arrays)
    needs_axes = array_files.needs_axes(signals.shape, arrays, path)
    if hz and names and not needs_axes:
        return None
    axis = array_files.trial_axis(signals.shape, arrays, path) if signals.ndim == 3 else None
    trials = None if axis is None else signals.shape[axis]
    if table is None and trials:
        events = array_files.trial_columns(arrays, trials, signals)
    shape = ", ".join(
        "trials" if at == axis and not needs_axes else str(size) for at, size in enumerate(signals.shape)
    )
    format, names = f"{array_files.format_of(path)} shaped ({shape})", names or []
    rates, brain = [hz or 0] * (len(names) or 1), electrodes(names, ["unknown"] * len(names))
    return Survey(format, names, rates, brain, 0, trials, events, "its table", needs_axes=needs_axes)


def _with_signals(opened: Opened) -> Survey:
    brain = electrodes(opened.names, opened.types)
    gaps = len(opened.clock.gaps) if opened.clock else 0
    found = Survey(
        opened.format,
        list(opened.names),
        opened.rates.tolist(),
        brain,
        opened.seconds,
        opened.trials,
        gaps=gaps,
    )
    if not (places := [at for at in brain if opened.names[at] in found.usable.values()]):
        return found
    scales = opened.each(opened.microvolts, places)
    signals, rails = opened.scaled(places, scales)
    flat = [at for at in range(len(places)) if not (np.abs(np.diff(signals[..., at, :])) > 0).any()]
    unfit = dict.fromkeys(flat, "is flat") | dict.fromkeys(
        like_markers(signals, rails), "behaves like a marker"
    )
    problem = unit_problem(signals, found.hz or 250, float(scales[0]), opened.quantity(places))
    return replace(
        found,
        unfit={opened.names[places[at]]: why for at, why in unfit.items()},
        drops_out=_drops_out(np.delete(signals, list(unfit), axis=-2), found.hz),
        likely_unit=problem[0] if problem else None,
        is_haemoglobin=opened.quantity(places) is HAEMOGLOBIN,
    )


def _drops_out(signals: Floats, hz: float) -> bool:
    """Look at each trial or each half second, but not at the last two seconds, which recorders pad."""
    if signals.ndim == 2:
        size = max(8, round(hz / 2))
        count = max(0, signals.shape[-1] // size - 4)
        signals = signals[:, : count * size].reshape(len(signals), count, size)
    return bool((np.ptp(signals, axis=-1) == 0).any())


def _with_events(found: Survey, opened: Opened, table: pl.DataFrame | None) -> Survey:
    if opened.trials is not None:
        return replace(found, events=opened.events if table is None else table, events_from="the trials")
    if table is not None and "onset" in table.columns:
        found = replace(found, events=_ordinary(table), events_from="a table")
        if not opened.clock or not opened.clock.times.size:
            return found
        try:
            return replace(found, events=_ordinary(opened.clock.placed(table, None)))
        except OriginError:
            question = "clock if the onsets are timestamps, or start if they count from the first sample"
            return replace(found, event_keys={"since": todo(question)})
    notes = _ordinary(opened.events, BAD_ANNOTATION)
    channels = [one] if (one := stimulus_channel(opened)) else stimulus_channels(opened)
    pulses = {name: events_on(opened, name, Events()) for name in channels}
    channel = max(pulses, key=lambda name: pulses[name].height, default=None)
    if channel is None or pulses[channel].height <= notes.height:
        unused = f"the channel {channel}" if channel and pulses[channel].height else None
        found = replace(found, events=notes, unused_events=unused)
    else:
        keys: dict[str, object] = {"channel": channel}
        events = pulses[channel]
        # A column that is on for seconds at a time, and otherwise off, tells two states apart.
        is_switch = events["event"].n_unique() == 1 and (events["duration"] >= 2).all()
        # Where each row has its label, 0 is a class like the others.
        if is_switch or (channel.lower() in LABELS[1:] and (events["duration"] >= 0.5).all()):
            keys["with_zero"], events = True, events_on(opened, channel, Events(with_zero=True))
        unused = "annotations" if notes.height else None
        found = replace(found, events=events, events_from=f"the channel {channel}", event_keys=keys)
        found = replace(found, unused_events=unused)
    return found if table is None else _labelled(found, table)


def _labelled(found: Survey, labels: pl.DataFrame) -> Survey:
    """Attach a table without onsets to the events that are as many as its rows."""
    counts = dict(found.events["event"].value_counts().rows())
    fitting = [
        name for name in found.events["event"].unique(maintain_order=True) if counts[name] == labels.height
    ]
    if not fitting:
        return replace(found, unused_events="its table, which has no onsets", fits_table=False)
    cue = UNKNOWN_CUE if UNKNOWN_CUE in fitting else fitting[0] if len(fitting) == 1 else None
    times = found.events.filter(pl.col("event") == (cue or fitting[0])).select("onset", "duration")
    keys = found.event_keys | {
        "attach_to": cue or todo(f"the events that the table labels: {' or '.join(fitting)}")
    }
    return replace(
        found,
        events=times.hstack(labels.drop("duration", strict=False)),
        events_from="its table",
        event_keys=keys,
    )


def _ordinary(events: pl.DataFrame, *bad: str) -> pl.DataFrame:
    """Leave out bad spans and boundaries."""
    return with_events(Recording(np.empty((0, 0)), 1, ()), events, *bad).events
