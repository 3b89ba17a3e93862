"""The trials of a study: their true labels, and where in the recordings each lies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from bcipress.evaluation.core.arrays import Floats, Ints, Labels, PerTrial, is_constant_within
from bcipress.evaluation.core.names import naturally_sorted, numbered, numbered_rows


@dataclass(frozen=True)
class Truth(PerTrial):
    """What is known of trials from any source."""

    ids: pl.DataFrame
    """`person`, `trial` (unique within a person) and perhaps `session`. All text."""
    labels: Labels
    """(trials,) class numbers, or (trials, targets)."""
    classes: tuple[str, ...] = ()
    """Empty for continuous targets. Of two, the last is the positive one."""
    targets: tuple[str, ...] = ()

    @cached_property
    def people(self) -> list[str]:
        return naturally_sorted(self.ids["person"].unique())

    @cached_property
    def person(self) -> Ints:
        """Each trial's place in `people`."""
        return numbered(self.ids["person"], self.people)

    @cached_property
    def session(self) -> Ints:
        """No two people share a number. Where trials name no session, each person has one."""
        return numbered_rows(self.ids, ["person", "session"]) if "session" in self.ids else self.person

    @cached_property
    def one_label_each(self) -> bool:
        """Whether each person is of one class, as in clinical groups."""
        return bool(self.classes) and is_constant_within(self.labels, self.person)

    @property
    def group(self) -> Ints:
        """Each person's class, where everyone has one label."""
        return self.labels[np.unique(self.person, return_index=True)[1]]


@dataclass(frozen=True, kw_only=True)
class TrialRows(PerTrial):
    """Trials that were cut from recordings."""

    columns: pl.DataFrame
    """The user's own, which a study may name."""
    file: pl.Series
    """For messages. It never reaches a release."""
    recording: Ints
    """A file of cut trials may hold several people, sessions or runs, each with its own clock."""
    event: Ints
    """The event that a window was cut from."""
    position: Ints
    progress: Floats
    start: Floats
    """Seconds into the recording, or NaN where that is not known."""
    stop: Floats
    signature: pl.Series
    """Of the window's samples, and below of the whole file's. Null where they are flat."""
    file_signature: pl.Series
    mask_counts: pl.DataFrame
    """How many channels are available, then how many break each rule of the mask."""

    @classmethod
    def of(cls, events: pl.DataFrame) -> Self:
        """Start with a trial an event."""
        numbers, unknown = np.arange(events.height), np.full(events.height, np.nan)
        blank = pl.Series([None] * events.height, dtype=pl.String)
        rest: dict[str, Any] = dict.fromkeys(("file", "signature", "file_signature"), blank)
        rest |= dict.fromkeys(("recording", "event", "position"), numbers)
        rest |= dict.fromkeys(("progress", "start", "stop"), unknown)
        return cls(columns=events, mask_counts=pl.DataFrame({"Available": numbers}), **rest)


@dataclass(frozen=True)
class TrialSet(TrialRows, Truth):
    """All of a study's trials, in natural order of file and then by onset."""
