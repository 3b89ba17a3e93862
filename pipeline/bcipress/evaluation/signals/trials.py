"""Which stretches of a recording are trials, and what their labels are. Whatever is left out is counted."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import SerializationInfo, field_serializer, model_validator

from bcipress.errors import InputError, suggest
from bcipress.evaluation.names import numbered_rows, plain_label, plain_labels
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.signals.steps import Step
from bcipress.evaluation.vocabulary import (
    WITHHELD,
    Label,
    OneOrMore,
    Positive,
    Selection,
    Span,
    is_personal,
    matches,
)
from bcipress.release.fields import Text
from bcipress.settings import Settings

MaskRule = Literal["constant", "non_finite", "rail"]


class Trials(Settings):
    label: str | None = None
    classes: dict[Text, OneOrMore[Label]] = {}
    targets: OneOrMore[str] = []
    window: Span | None = None
    span: Span | None = None
    length: Positive | None = None
    stride: Positive | None = None
    preceding: Selection = {}
    following: Selection = {}
    keep: Selection = {}
    drop: Selection = {}
    steps: list[Step] = []
    mask: OneOrMore[MaskRule] = []
    reject: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        values = [value for listed in self.classes.values() for value in listed]
        if bool(self.label) == bool(self.targets):
            raise ValueError("give either label, for classes, or targets, for continuous values.")
        if self.classes and (self.targets or len(self.classes) < 2):
            raise ValueError("classes needs a label, and at least two classes.")
        if len(set(values)) < len(values):
            raise ValueError(
                f"the value {Counter(values).most_common(1)[0][0]!r} is listed twice in classes."
            )
        if self.window and self.length:
            raise ValueError(
                "give either window, for one after each event, or length, for one after another."
            )
        if self.stride and not self.length:
            raise ValueError("stride needs length.")
        return self

    @field_serializer("classes")
    def _publishable(self, classes: dict[str, list[str]], info: SerializationInfo) -> Mapping[str, object]:
        return dict.fromkeys(classes, WITHHELD) if is_personal(self.label, info) else classes

    @property
    def answers(self) -> list[str]:
        """The columns that a model is to predict."""
        return [self.label] if self.label else self.targets

    def wants(self, fields: Mapping[str, str]) -> bool:
        """Whether a recording with these fields could hold a trial, and so is worth reading."""
        kept = dict(self.keep)
        if self.label and self.classes:
            kept.setdefault(self.label, [value for listed in self.classes.values() for value in listed])
        given = {column: plain_label(value) for column, value in fields.items()}
        return all(given[column] in values for column, values in kept.items() if column in given) and not any(
            given.get(column) in values for column, values in self.drop.items()
        )


class TrialList:
    """One recording's trials as they are narrowed down.

    `table` gains `_label`, `_segment` (the event that a trial was cut from), `_position`, `_progress`, and
    `_clock`, which tells apart the recordings that one file holds.
    """

    def __init__(self, recording: Recording, fields: Mapping[str, str], trials: Trials) -> None:
        self.exclusions: Counter[str] = Counter()
        self.labels_seen: set[str] = set()
        if taken := sorted({"onset", "duration"} & set(fields)):
            raise InputError(
                f"its name or a side table gives a column {taken[0]!r}, which is the name of a trial's own "
                "time. Rename that field or column."
            )
        already_cut = recording.signals.ndim == 3
        by_event = already_cut or trials.window or not set(trials.answers) <= set(fields)
        self._noun = "trials" if already_cut else "events" if by_event else "recordings"
        self.table = _events(recording) if by_event else _whole(recording, trials)
        self.table = self.table.with_columns(
            *(pl.lit(value or None, pl.String).alias(name) for name, value in fields.items()),
            _segment=pl.int_range(pl.len()),
        )
        if self.table.is_empty() and not set(trials.answers) <= set(fields):
            raise InputError(
                f"it has no events, and {trials.answers[0]!r} is not a field of its name. "
                f"{suggest(trials.answers[0], fields)}"
            )
        self._add_neighbours(trials)
        self._label(trials)
        self._select(trials)
        if not already_cut:
            self._place(recording.hz, trials)
        self._number(already_cut)

    def leave_out(self, unwanted: pl.Series | pl.Expr, reason: str) -> None:
        flagged = unwanted if isinstance(unwanted, pl.Series) else self.table.select(unwanted).to_series()
        if count := int(flagged.sum()):
            self.table = self.table.filter(~flagged)
            self.exclusions[reason] += count

    def _require(self, column: str) -> None:
        if column not in self.table.columns:
            known = (name for name in self.table.columns if not name.startswith("_"))
            raise InputError(f"its trials have no column {column!r}. {suggest(column, known)}")

    def _add_neighbours(self, trials: Trials) -> None:
        """Note beside each event the nearest of some other events, such as the movement under way."""
        for chosen, step in ((trials.preceding, 1), (trials.following, -1)):
            for column, values in chosen.items():
                self._require("event")
                self.table = self.table.sort("onset", maintain_order=True)
                marked = pl.when(matches(self.table, "event", values)).then("event").shift(step)
                nearest = marked.fill_null(strategy="forward" if step == 1 else "backward")
                self.table = self.table.with_columns(nearest.alias(column))

    def _select(self, trials: Trials) -> None:
        for column in ("person", *trials.keep, *trials.drop):
            self._require(column)
        for column, values in trials.keep.items():
            self.leave_out(~matches(self.table, column, values), f"{self._noun} not selected by {column}")
        for column, values in trials.drop.items():
            self.leave_out(matches(self.table, column, values), f"{self._noun} not selected by {column}")

    def _label(self, trials: Trials) -> None:
        for column in trials.answers:
            self._require(column)
            missing = pl.col(column).cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()
            self.leave_out(
                missing.is_in(["", "n/a", "nan"]),
                f"{self._noun} with no {'label' if trials.label else column}",
            )
        if not trials.label:
            return
        values = plain_labels(self.table[trials.label])
        self.labels_seen = set(values.unique())
        if class_of := {value: name for name, listed in trials.classes.items() for value in listed}:
            values = values.replace_strict(class_of, default=None, return_dtype=pl.String)
        self.table = self.table.with_columns(_label=values)
        self.leave_out(pl.col("_label").is_null(), f"{self._noun} of no listed class")

    def _place(self, hz: float, trials: Trials) -> None:
        self.leave_out(pl.col("onset").is_null(), "events with no onset")
        self.table = self.table.sort("onset", maintain_order=True)
        sample = (pl.col("onset") * hz).round()
        answer = pl.struct(["_label"] if trials.label else trials.targets)
        self.leave_out(answer.n_unique().over(sample) > 1, "events quarantined for contradictory labels")
        self.leave_out(~sample.is_first_distinct(), "repeated events")
        if not trials.window and (self.table["duration"].fill_null(0) * hz < 2).any():
            raise InputError(
                "its events have no duration. Give [trials] a window, in seconds after each event."
            )
        if trials.length:
            stride = trials.stride or trials.length
            counts = (
                np.floor((self.table["duration"].to_numpy() - trials.length) / stride + 1e-9).astype(int) + 1
            )
            self.leave_out(pl.Series(counts < 1), f"{self._noun} shorter than one window")
            self.table = self.table[
                np.repeat(np.arange(self.table.height), counts[counts >= 1])
            ].with_columns(
                onset=pl.col("onset") + stride * pl.int_range(pl.len()).over("_segment"),
                duration=trials.length,
            )

    def _number(self, already_cut: bool) -> None:
        # A file of cut trials may hold several people, sessions or runs, each with its own clock.
        sequence = [column for column in ("person", "session", "run") if column in self.table.columns]
        position = (pl.int_range(pl.len()) + 1).over(sequence)
        self.table = self.table.with_columns(
            _position=position,
            _progress=position / pl.len().over(sequence),
            _clock=numbered_rows(self.table, sequence if already_cut else ["person"]),
        )


def _events(recording: Recording) -> pl.DataFrame:
    events = recording.events
    if recording.signals.ndim == 3 and not events.width:
        events = pl.DataFrame({"onset": [None] * len(recording.signals)})
    times = [
        pl.Series(name, events[name] if name in events else [None] * events.height)
        for name in ("onset", "duration")
    ]
    return events.with_columns(column.cast(pl.Float64).fill_nan(None) for column in times)


def _whole(recording: Recording, trials: Trials) -> pl.DataFrame:
    start, stop = trials.span or (0, recording.signals.shape[-1] / recording.hz)
    return pl.DataFrame({"onset": [float(start)], "duration": [float(stop - start)]})
