"""Which stretches of a recording are trials, and what their labels are. Whatever is left out is counted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import SerializationInfo, field_serializer, model_validator

from bcipress.errors import InputError, suggest
from bcipress.evaluation.core.arrays import Bools
from bcipress.evaluation.core.names import numbered_rows, plain_labels
from bcipress.evaluation.core.setting_types import (
    WITHHELD,
    Label,
    OneOrMore,
    Positive,
    Selection,
    Span,
    is_personal,
    selected,
)
from bcipress.evaluation.core.trial_set import TrialRows
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.signals.steps import Step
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

    def class_names(self, table: pl.DataFrame) -> pl.Series:
        """Return each trial's class, or null where its label is in none."""
        values = plain_labels(table[self.label or ""])
        class_of = {value: name for name, listed in self.classes.items() for value in listed}
        return values.replace_strict(class_of, default=None, return_dtype=pl.String) if class_of else values

    def wants(self, fields: Mapping[str, str]) -> bool:
        """Whether a recording with these fields could hold a trial, and so is worth reading."""
        kept = dict(self.keep)
        if self.label and self.classes:
            kept.setdefault(self.label, [value for listed in self.classes.values() for value in listed])
        row = pl.DataFrame([dict(fields)]) if kept or self.drop else pl.DataFrame()
        return all(
            selected(row, {column: choices}).all() == is_kept
            for selection, is_kept in ((kept, True), (self.drop, False))
            for column, choices in selection.items()
            if column in fields
        )


class TrialList:
    """One recording's trials as they are narrowed down."""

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
        table = _events(recording) if by_event else _whole(recording, trials)
        table = table.with_columns(
            pl.lit(value or None, pl.String).alias(name) for name, value in fields.items()
        )
        if table.is_empty() and not set(trials.answers) <= set(fields):
            raise InputError(
                f"it has no events, and {trials.answers[0]!r} is not a field of its name. "
                f"{suggest(trials.answers[0], fields)}"
            )
        self.rows = TrialRows.of(table)
        self._add_neighbours(trials)
        self._label(trials)
        self._select(trials)
        if not already_cut:
            self._place(recording.hz, trials)
        self._number(already_cut)

    @property
    def table(self) -> pl.DataFrame:
        return self.rows.columns

    def leave_out(self, unwanted: Bools | pl.Expr, reason: str) -> None:
        flagged = (
            self.table.select(unwanted).to_series().to_numpy() if isinstance(unwanted, pl.Expr) else unwanted
        )
        if count := int(flagged.sum()):
            self.rows = self.rows[~flagged]
            self.exclusions[reason] += count

    def update(self, **fields: Any) -> None:
        self.rows = replace(self.rows, **fields)

    def _require(self, column: str) -> None:
        if column not in self.table.columns:
            raise InputError(f"its trials have no column {column!r}. {suggest(column, self.table.columns)}")

    def _sort(self) -> None:
        self.rows = self.rows[np.argsort(self.table["onset"].fill_null(-np.inf).to_numpy(), kind="stable")]

    def _add_neighbours(self, trials: Trials) -> None:
        """Note beside each event the nearest of some other events, such as the movement under way."""
        for chosen, step in ((trials.preceding, 1), (trials.following, -1)):
            for column, values in chosen.items():
                self._require("event")
                self._sort()
                marked = pl.when(pl.Series(selected(self.table, {"event": values}))).then("event").shift(step)
                nearest = marked.fill_null(strategy="forward" if step == 1 else "backward")
                self.update(columns=self.table.with_columns(nearest.alias(column)))

    def _select(self, trials: Trials) -> None:
        self._require("person")
        for selection, is_kept in ((trials.keep, True), (trials.drop, False)):
            for column, values in selection.items():
                self._require(column)
                unwanted = selected(self.table, {column: values}) != is_kept
                self.leave_out(unwanted, f"{self._noun} not selected by {column}")

    def _label(self, trials: Trials) -> None:
        for column in trials.answers:
            self._require(column)
            text = pl.col(column).cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()
            what = "label" if trials.label else column
            self.leave_out(text.is_in(["", "n/a", "nan"]), f"{self._noun} with no {what}")
        if trials.label:
            self.labels_seen = set(plain_labels(self.table[trials.label]).unique())
            self.leave_out(
                trials.class_names(self.table).is_null().to_numpy(), f"{self._noun} of no listed class"
            )

    def _place(self, hz: float, trials: Trials) -> None:
        self.leave_out(pl.col("onset").is_null(), "events with no onset")
        self._sort()
        sample = (pl.col("onset") * hz).round()
        named = self.table.with_columns(trials.class_names(self.table)) if trials.label else self.table
        mixed = named.select(pl.struct(trials.answers).n_unique().over(sample) > 1).to_series()
        self.leave_out(mixed.to_numpy(), "events quarantined for contradictory labels")
        self.leave_out(~sample.is_first_distinct(), "repeated events")
        if not trials.window and (self.table["duration"].fill_null(0) * hz < 2).any():
            raise InputError(
                "its events have no duration. Give [trials] a window, in seconds after each event."
            )
        if trials.length:
            stride = trials.stride or trials.length
            counts = np.floor((self.table["duration"].to_numpy() - trials.length) / stride + 1e-9) + 1
            self.leave_out(counts < 1, f"{self._noun} shorter than one window")
            repeated = np.repeat(np.arange(self.table.height), counts[counts >= 1].astype(int))
            self.rows, turn = (
                self.rows[repeated],
                np.arange(len(repeated)) - np.searchsorted(repeated, repeated),
            )
            self.update(
                columns=self.table.with_columns(onset=pl.col("onset") + stride * turn, duration=trials.length)
            )

    def _number(self, already_cut: bool) -> None:
        sequence = [column for column in ("person", "session", "run") if column in self.table.columns]
        places = self.table.select(
            place=(pl.int_range(pl.len()) + 1).over(sequence), of=pl.len().over(sequence)
        )
        position, clock = places["place"].to_numpy(), sequence if already_cut else ["person"]
        self.update(position=position, progress=position / places["of"].to_numpy())
        self.update(recording=numbered_rows(self.table, clock))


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
