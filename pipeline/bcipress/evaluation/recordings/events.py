"""Events from annotations, a stimulus channel or a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.setting_types import Label, OneOrMore
from bcipress.evaluation.recordings import array_files
from bcipress.evaluation.recordings.clock import Origin
from bcipress.evaluation.recordings.opened import Opened
from bcipress.evaluation.recordings.trial_columns import TIMES
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.tables.patterns import Found, Pattern, fields_in, find_files
from bcipress.evaluation.tables.side_tables import roles_for, rows_of_each
from bcipress.evaluation.tables.table import Table, header_key, read_table
from bcipress.prose import series
from bcipress.settings import Settings

_EVENT = ("event", "trial_type", "value", "type", "description", "label", "code")
_BOUNDARY = r"(?i)^((bad|edge)[ _])?boundary$|^new segment/"
BAD_ANNOTATION = r"(?i)^bad"
"""MNE's rule."""
BAD_ROW = r"^(BAD|[Bb]ad[_ ])"
"""Narrower, because in a table `bad` or `badger` may well be a class."""
UNKNOWN_CUE = "783"
"""GDF's code for a cue whose class is withheld, as in the BCI Competitions."""


class Events(Settings):
    channel: str | None = None
    mask: int | None = Field(default=None, ge=1)
    every_change: bool = False
    with_zero: bool = False
    table: Pattern | None = Field(default=None, exclude=True)
    attach_to: OneOrMore[Label] = []
    columns: dict[Literal["onset", "duration", "event"], str] = {}
    unit: Literal["seconds", "milliseconds", "samples"] = "seconds"
    since: Origin | None = None
    first_sample: Literal[0, 1, "first_samp"] | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.channel and self.table and not self.attach_to:
            raise ValueError("events come from a `channel` or a `table`, not both.")
        if self.attach_to and not self.table:
            raise ValueError("`attach_to` needs a `table` of labels.")
        if self.first_sample is not None and self.unit != "samples":
            raise ValueError('`first_sample` needs `unit = "samples"`.')
        if self.since and (self.unit == "samples" or not self.table):
            raise ValueError("`since` needs a `table` whose onsets are times.")
        return self

    def read(self, path: Path, fields: Sequence[str]) -> Table:
        usual = {"onset": ("onset",), "duration": ("duration",), "event": _EVENT}
        named = {str(role): (header,) for role, header in self.columns.items()}
        roles = {**roles_for(["person", *fields]), **usual, **named}
        if path.suffix.lower() in array_files.EXTENSIONS:
            return array_files.table_in(path, roles, list(named))
        return read_table(path, roles, list(named))

    def rows_in(self, table: Table) -> pl.DataFrame:
        """Return a table's rows, with its times as numbers in its own unit."""
        times = [table.numbers(name) for name in TIMES if name in table.headers]
        if self.unit == "samples" and "onset" in table.headers:
            table.refuse("onset", times[0] % 1 != 0, ", which is not a whole number of samples.")
        text = replace(table, rows=table.rows.drop(TIMES, strict=False)).as_text()
        rows = pl.DataFrame([*times, *text])
        if "event" not in rows.columns:
            return rows
        # A study may also name that column by its own header, such as `trial_type`.
        rows = rows.with_columns(pl.col("event").alias(header_key(table.headers["event"])))
        return (
            rows.with_columns(event="value")
            if "value" in rows.columns and rows["event"].is_null().all()
            else rows
        )

    def of_files(self, data: Path, files: Sequence[Found]) -> list[pl.DataFrame]:
        """Find each recording's table, and in a table that several share, its rows."""
        assert self.table
        in_name, fields = fields_in(self.table), list(files[0].fields)
        raise_any(
            f"{{{field}}} is in the events' pattern {self.table!r}, but not in `files`."
            for field in in_name
            if field not in fields
        )
        tables = find_files(data, [self.table])
        sharing: dict[Path, list[Found]] = {}
        problems = []
        for file in files:
            own = [table for table in tables if table.fields.items() <= file.fields.items()]
            if len(own) == 1:
                sharing.setdefault(own[0].path, []).append(file)
            else:
                which = (
                    f"{some(table.name for table in own)} all match" if own else "no table of events matches"
                )
                problems.append(f"{file.path}: {which} {self.table!r} for this recording.")
        raise_any(problems)

        found: dict[str, pl.DataFrame] = {}
        for path, users in sharing.items():
            table = self.read(path, fields)
            rows = self.rows_in(table)
            keys = [field for field in fields if field in table.headers and field not in in_name]
            chosen = [rows[own] for own in rows_of_each(table, users, keys)] if keys else [rows] * len(users)
            found |= {file.name: own for file, own in zip(users, chosen, strict=True)}
        return [found[file.name] for file in files]

    def attach(self, recording: Recording, rows: pl.DataFrame, opened: Opened) -> Recording:
        """Give a recording a table's events, or give its own events or trials the table's columns."""
        rows = self._in_seconds(rows, recording.hz, opened.first_samp)
        if recording.signals.ndim == 3:
            return _with_trial_table(recording, rows)
        if self.labels_events(rows):
            return self._in_order(recording, rows)
        if opened.clock and self.unit != "samples":
            rows = opened.clock.placed(rows, self.since)
        recording = with_events(recording, rows)
        seconds = recording.signals.shape[-1] / recording.hz
        if 2 * (late := (rows["onset"] > seconds).sum()) > rows.height:
            raise InputError(
                f"{late} of the {rows.height} events in its table begin after its end, at {seconds:g} s. "
                f'If their onsets are not {self.unit}, set `unit` in `events`, such as "samples".'
            )
        return recording

    def labels_events(self, rows: pl.DataFrame) -> bool:
        """Whether a table labels the recording's own events, and does not replace them."""
        return bool(self.attach_to) or "onset" not in rows.columns

    def _in_order(self, recording: Recording, rows: pl.DataFrame) -> Recording:
        events = recording.events.sort("onset", maintain_order=True)
        cues = self.attach_to or [UNKNOWN_CUE]
        is_cue = events["event"].is_in(cues).fill_null(False)
        if not is_cue.any() and not self.attach_to:
            counts = events["event"].value_counts(sort=True).rows()
            fitting = [name for name, count in counts if count == rows.height] or ["…"]
            raise InputError(
                f"its table of events has no column 'onset', only {some(rows.columns)}. Name it in `events`, "
                f'as `columns = {{ onset = "…" }}`. If the {rows.height:,} rows label the recording’s own '
                f'events, in order, say which: `attach_to = "{fitting[0]}"`. It has '
                f"{some((f'{name!r} × {count}' for name, count in counts), 12) or 'no events'}."
            )
        if is_cue.sum() != rows.height:
            raise InputError(
                f"it has {is_cue.sum():,} events called {some(cues)}, and its table has {rows.height:,} rows "
                "below the header. The table needs one row for each event in `attach_to`, in the same order."
            )
        given = rows.drop(TIMES, strict=False)
        labelled = events.filter(is_cue).drop(given.columns, strict=False).hstack(given)
        note = f"Labels came from a separate file, and were attached in order to the events {series(cues)}."
        joined = pl.concat([labelled, events.filter(~is_cue)], how="diagonal_relaxed")
        return replace(
            recording, events=joined.sort("onset", maintain_order=True), notes=(*recording.notes, note)
        )

    def _in_seconds(self, rows: pl.DataFrame, hz: float, first_samp: int) -> pl.DataFrame:
        if self.unit == "samples" and first_samp and self.first_sample is None:
            raise InputError(
                f"MNE numbers this file's samples from {first_samp}, so an onset in "
                "samples has two readings. In "
                '`events`, set `first_sample = "first_samp"` if the table counts as MNE does, or else 0 or 1.'
            )
        first = first_samp if self.first_sample == "first_samp" else self.first_sample or 0
        per_second = {"seconds": 1, "milliseconds": 1000, "samples": hz}[self.unit]
        origins = {"onset": first, "duration": 0}
        return rows.with_columns(
            (pl.col(name) - origins[name]) / per_second for name in TIMES if name in rows.columns
        )

    def in_column(self, runs: pl.DataFrame, rests: bool) -> pl.DataFrame:
        """Return the events of a marker column or stream, whose values need not be numbers."""
        if self.mask:
            codes = runs["event"].cast(pl.Int64, strict=False) & self.mask
            runs = runs.with_columns(codes.cast(pl.String).fill_null(runs["event"]))
        return runs[np.flatnonzero(runs["event"].to_numpy() != "0")] if rests and not self.with_zero else runs

    def on_channel(self, levels: Floats, hz: float, usual_mask: int = -1) -> pl.DataFrame:
        """Return an event for each rise, or for each change where the channel never rests at zero."""
        codes = np.rint(np.nan_to_num(levels)).astype(np.int64) & (self.mask or usual_mask)
        rests = not codes.all() and not self.with_zero
        before = np.concatenate([[0] if rests else codes[:1] - self.with_zero, codes[:-1]])
        begins = (codes > before) | (before == 0) if rests and not self.every_change else codes != before
        starts = np.flatnonzero(begins & ((codes != 0) | self.with_zero))
        changes = np.append(np.flatnonzero(codes != before), len(codes))
        lengths = changes[np.searchsorted(changes, starts, side="right")] - starts
        return pl.DataFrame(
            {
                "onset": starts / hz,
                "duration": lengths / hz,
                "event": pl.Series(codes[starts]).cast(pl.String),
            }
        )


def with_events(recording: Recording, events: pl.DataFrame, bad: str = BAD_ROW) -> Recording:
    """Give a continuous recording these events, less those that mark a bad span or a boundary."""
    events = _complete(events)
    if not any(
        re.search(rule, name) for name in {*events["event"].to_list()} - {None} for rule in (_BOUNDARY, bad)
    ):
        return replace(recording, events=events)
    is_boundary = events["event"].str.contains(_BOUNDARY).fill_null(False)
    is_bad = events["event"].str.contains(bad).fill_null(False) & ~is_boundary
    spans = events.filter(is_bad).select("onset", end=pl.col("onset") + pl.col("duration").fill_null(0))
    cuts = events.filter(is_boundary, pl.col("onset") > 0)["onset"]
    return replace(
        recording,
        events=events.filter(~(is_boundary | is_bad)),
        bad_spans=sorted({*recording.bad_spans, *spans.drop_nulls().rows()}),
        boundaries=sorted({*recording.boundaries, *cuts}),
    )


def _with_trial_table(recording: Recording, table: pl.DataFrame) -> Recording:
    if table.height != len(recording.signals):
        raise InputError(
            f"it holds {len(recording.signals):,} trials, and its table has {table.height:,} rows. "
            "The table needs one row for each trial, in the same order."
        )
    kept = recording.events.drop(table.columns, strict=False)
    return replace(recording, events=pl.DataFrame([*kept, *table]))


def _complete(events: pl.DataFrame) -> pl.DataFrame:
    kinds = {"onset": pl.Float64, "duration": pl.Float64, "event": pl.String}
    absent = [
        pl.Series(name, [None] * events.height, kind)
        for name, kind in kinds.items()
        if name not in events.columns
    ]
    return events.hstack(absent)
