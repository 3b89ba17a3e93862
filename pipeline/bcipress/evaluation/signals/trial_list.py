"""One recording's trials, as a study narrows them down. Whatever is left out is counted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bcipress.errors import InputError, suggest
from bcipress.evaluation.core.arrays import Bools, Floats, groups_of
from bcipress.evaluation.core.names import numbered_rows
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialRows
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.signals.steps import seconds
from bcipress.evaluation.signals.trials import NUMBERED_LATER, Trials


class TrialList:
    """One recording's trials as they are narrowed down."""

    def __init__(self, recording: Recording, fields: Mapping[str, str], trials: Trials) -> None:
        self.exclusions: Counter[str] = Counter()
        self.labels_seen: set[str] = set()
        self.lost: Counter[tuple[str, str | None]] = Counter()
        """Trials that the study wanted and cannot use, by person and class."""
        self.offsets: Floats = np.empty(0)
        """Where cut trials are divided: each window's start, in seconds after its trial's event."""
        self._trials = trials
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
                f"{suggest(trials.answers[0], fields)} If a channel or a table holds its events, "
                "name that in "
                '[recordings], as `events = { channel = "…" }` or `events = { table = "…" }`.'
            )
        self.rows = TrialRows.of(table)
        self._add_neighbours(trials)
        self._label(trials)
        self._select(trials)
        if not already_cut:
            self._place(recording.hz, trials)
        elif trials.length:
            self._divide(recording, trials)
        self._number(already_cut)

    @property
    def table(self) -> pl.DataFrame:
        return self.rows.columns

    @property
    def _onsets(self) -> Floats:
        return self.table["onset"].to_numpy()

    def leave_out(self, unwanted: Bools, reason: str, by_choice: bool = False) -> None:
        if count := int(unwanted.sum()):
            if not by_choice:
                gone = self.table.filter(unwanted)
                classes = self._trials.class_names(gone) if self._trials.label else [None] * count
                self.lost.update(zip(gone["person"], classes, strict=True))
            self.rows = self.rows[~unwanted]
            self.exclusions[reason] += count

    def update(self, **fields: Any) -> None:
        self.rows = replace(self.rows, **fields)

    def _require(self, column: str) -> None:
        if column not in self.table.columns:
            raise InputError(f"its trials have no column {column!r}. {suggest(column, self.table.columns)}")

    def _sort(self) -> None:
        onsets = np.nan_to_num(self._onsets, nan=-np.inf)
        if (onsets[1:] < onsets[:-1]).any():
            self.rows = self.rows[np.argsort(onsets, kind="stable")]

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
                if column in NUMBERED_LATER and column not in self.table.columns:
                    continue
                self._require(column)
                unwanted = selected(self.table, {column: values}) != is_kept
                self.leave_out(unwanted, f"{self._noun} not selected by {column}", by_choice=True)

    def _label(self, trials: Trials) -> None:
        for column in trials.answers:
            self._require(column)
            cells = self.table[column].cast(pl.String).to_list()
            blank = {cell for cell in {*cells} if (cell or "").strip().lower() in ("", "n/a", "nan")}
            what = "label" if trials.label else column
            self.leave_out(
                np.array([cell in blank for cell in cells], bool),
                f"{self._noun} with no {what}",
                by_choice=True,
            )
        if trials.label:
            self.labels_seen = set(trials.labels(self.table).unique())
            unlisted = trials.class_names(self.table).is_null().to_numpy()
            self.leave_out(unlisted, f"{self._noun} of no listed class", by_choice=True)

    def _place(self, hz: float, trials: Trials) -> None:
        self.leave_out(np.isnan(self._onsets), "events with no onset")
        self._sort()
        if (np.diff(np.rint(self._onsets * hz)) == 0).any():
            self._one_a_sample(hz, trials)
        if not trials.window and (np.nan_to_num(self.table["duration"].to_numpy()) * hz < 2).any():
            raise InputError(
                "its events have no duration. Give [trials] a window, in seconds after each event."
            )
        if trials.length:
            offsets = self._repeat(self.table["duration"].to_numpy(), trials)
            self.update(
                columns=self.table.with_columns(onset=pl.col("onset") + offsets, duration=trials.length)
            )

    def _one_a_sample(self, hz: float, trials: Trials) -> None:
        sample = pl.Series(np.rint(self._onsets * hz))
        named = self.table.with_columns(trials.class_names(self.table)) if trials.label else self.table
        mixed = named.select(pl.struct(trials.answers).n_unique().over(sample) > 1).to_series()
        self.leave_out(mixed.to_numpy(), "events quarantined for contradictory labels")
        self.leave_out(
            ~sample.filter(~mixed).is_first_distinct().to_numpy(), "repeated events", by_choice=True
        )

    def _divide(self, recording: Recording, trials: Trials) -> None:
        held = recording.start, recording.start + recording.signals.shape[-1] / recording.hz
        first, last = trials.span or held
        if first < held[0] - 0.5 / recording.hz or last > held[1] + 0.5 / recording.hz:
            raise InputError(
                f"the span {seconds((first, last))} is not within the trials, which run from {seconds(held)}."
            )
        self.offsets = first + self._repeat(np.full(self.table.height, last - first), trials)
        self.update(
            columns=self.table.with_columns(onset=pl.col("onset") + self.offsets, duration=trials.length)
        )

    def _repeat(self, durations: Floats, trials: Trials) -> Floats:
        """Give each row one copy a window, all of one `event`. Return each window's seconds into it."""
        assert trials.length
        stride = trials.stride or trials.length
        counts = np.floor((durations - trials.length) / stride + 1e-9) + 1
        self.leave_out(counts < 1, f"{self._noun} shorter than one window")
        repeated = np.repeat(np.arange(self.table.height), counts[counts >= 1].astype(int))
        self.rows = self.rows[repeated]
        return np.asarray(stride * (np.arange(len(repeated)) - np.searchsorted(repeated, repeated)), float)

    def _number(self, already_cut: bool) -> None:
        sequence = [column for column in ("person", "session", "run") if column in self.table.columns]
        run, position, progress = (
            numbered_rows(self.table, sequence),
            self.rows.position.copy(),
            self.rows.progress.copy(),
        )
        for rows in groups_of(run):
            position[rows] = np.arange(len(rows)) + 1
            progress[rows] = position[rows] / len(rows)
        clock = run if already_cut else numbered_rows(self.table, ["person"])
        self.update(position=position, progress=progress, recording=clock)


def _events(recording: Recording) -> pl.DataFrame:
    events = recording.events
    if recording.signals.ndim == 3 and not events.width:
        events = pl.DataFrame({"onset": [None] * len(recording.signals)})
    elif not events.width:
        events = pl.DataFrame(schema={"onset": pl.Float64})
    times = {name: pl.col(name) if name in events else pl.lit(None) for name in ("onset", "duration")}
    return events.with_columns(times[name].cast(pl.Float64).fill_nan(None).alias(name) for name in times)


def _whole(recording: Recording, trials: Trials) -> pl.DataFrame:
    start, stop = trials.span or (0, recording.signals.shape[-1] / recording.hz)
    return pl.DataFrame({"onset": [float(start)], "duration": [float(stop - start)]})
