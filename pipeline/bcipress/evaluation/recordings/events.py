"""Events from annotations, a stimulus channel or a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.tables.patterns import Found, Pattern, fields_in, find_files
from bcipress.evaluation.tables.side_tables import roles_for, rows_of_each
from bcipress.evaluation.tables.table import Table, header_key, read_table
from bcipress.settings import Settings

TIMES = ("onset", "duration")
_EVENT = ("event", "trial_type", "value", "type", "description", "label", "code")
_BOUNDARY = r"(?i)^((bad|edge)[ _])?boundary$|^new segment/"
BAD_ANNOTATION = r"(?i)^bad"
"""MNE's rule."""
BAD_ROW = r"^(BAD|[Bb]ad[_ ])"
"""Narrower, because in a table `bad` or `badger` may well be a class."""


class Events(Settings):
    channel: str | None = None
    mask: int | None = Field(default=None, ge=1)
    every_change: bool = False
    table: Pattern | None = Field(default=None, exclude=True)
    columns: dict[Literal["onset", "duration", "event"], str] = {}
    unit: Literal["seconds", "milliseconds", "samples"] = "seconds"
    first_sample: Literal[0, 1, "first_samp"] | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.channel and self.table:
            raise ValueError("events come from a `channel` or a `table`, not both.")
        if self.first_sample is not None and self.unit != "samples":
            raise ValueError('`first_sample` needs `unit = "samples"`.')
        return self

    def read(self, path: Path, fields: Sequence[str]) -> Table:
        usual = {"onset": ("onset",), "duration": ("duration",), "event": _EVENT}
        named = {str(role): (header,) for role, header in self.columns.items()}
        return read_table(path, {**roles_for(["person", *fields]), **usual, **named}, list(named))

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

    def attach(self, recording: Recording, rows: pl.DataFrame, first_samp: int = 0) -> Recording:
        """Give a recording a table's events, or give trials that are already cut its columns."""
        rows = self._in_seconds(rows, recording.hz, first_samp)
        if recording.signals.ndim == 3:
            return _with_trial_table(recording, rows)
        recording = with_events(recording, rows)
        seconds = recording.signals.shape[-1] / recording.hz
        if 2 * (late := (rows["onset"] > seconds).sum()) > rows.height:
            raise InputError(
                f"{late} of the {rows.height} events in its table begin after its end, at {seconds:g} s. "
                f'If their onsets are not {self.unit}, set `unit` in `events`, such as "samples".'
            )
        return recording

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

    def on_channel(self, levels: Floats, hz: float, usual_mask: int = -1) -> pl.DataFrame:
        """Return an event for each rise, or for each change where the channel never rests at zero."""
        codes = np.rint(np.nan_to_num(levels)).astype(np.int64) & (self.mask or usual_mask)
        rests = not codes.all()
        before = np.concatenate([[0] if rests else codes[:1], codes[:-1]])
        begins = (codes > before) | (before == 0) if rests and not self.every_change else codes != before
        starts = np.flatnonzero(begins & (codes != 0))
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
    if "onset" not in events.columns:
        raise InputError(
            f"its table of events has no column 'onset', only {some(events.columns)}. "
            'Name it in `events`, as `columns = { onset = "…" }`.'
        )
    events = _complete(events)
    is_boundary = events["event"].str.contains(_BOUNDARY).fill_null(False)
    is_bad = events["event"].str.contains(bad).fill_null(False) & ~is_boundary
    if not (is_boundary | is_bad).any():
        return replace(recording, events=events)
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
    kinds = {"duration": pl.Float64, "event": pl.String}
    absent = [
        pl.Series(name, [None] * events.height, kind)
        for name, kind in kinds.items()
        if name not in events.columns
    ]
    return events.hstack(absent)
