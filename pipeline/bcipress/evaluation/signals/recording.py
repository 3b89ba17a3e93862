"""What every source of signals hands over."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from bcipress.evaluation.core.arrays import Bools, Floats


@dataclass(frozen=True)
class Recording:
    signals: Floats
    """Microvolts, in float64: (channels, samples), or (trials, channels, samples) where already cut."""
    hz: float
    channels: tuple[str, ...]
    """In the study's order and spelling; where it names none, in an order that no file affects."""
    events: pl.DataFrame = field(default_factory=pl.DataFrame)
    """A row an event, with `onset` and `duration` in seconds from the first sample, and `event`.

    Where trials are already cut, a row a trial, and `onset` only if it is known. An unknown onset or duration
    is null. All other columns are text.
    """
    start: float = 0
    """Where trials are already cut: the time of their first sample, in seconds after the event."""
    bad_spans: Sequence[tuple[float, float]] = ()
    """Seconds from the first sample."""
    boundaries: Sequence[float] = ()
    """Times at which the recording was cut or paused."""
    rails: Floats | None = None
    """(channels, 2): in microvolts, half a digital step inside the header's lowest and highest value."""
    notes: Sequence[str] = ()
    """Sentences for the published method, on how it was read. They hold nothing of one person's."""
    unit: str = "µV"
    """Haemoglobin is in µM."""


@dataclass(frozen=True)
class Entry:
    """A recording that has been found and not yet read."""

    name: str
    """For messages. It never reaches a release."""
    fields: Mapping[str, str]
    """Columns that all its trials share. `person` is here, or else among its events' columns."""
    fingerprint: str
    """A hash of the content of every file that `read` uses, and of nothing about where they lie."""
    read: Callable[[], Recording]
    """It can be pickled, and may run in several threads at once."""


@dataclass(frozen=True)
class Windows:
    """Trials of one length from one recording."""

    signals: Floats
    """(trials, channels, samples). Steps return new arrays and never change this one."""
    hz: float
    channels: tuple[str, ...]
    start: float = 0
    """The time of the first sample, in seconds after the event."""
    available: Bools | None = None
    """(trials, channels): which channel-windows passed the study's mask, where it has one."""
