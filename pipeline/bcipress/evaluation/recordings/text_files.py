"""Signals as text, with a column a channel: what Muse, OpenBCI and Emotiv export, and any table like it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats, Ints
from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.recordings.array_files import Arrays
from bcipress.evaluation.recordings.channels import words_in
from bcipress.evaluation.recordings.clock import Clock, counter_skips, per_second, rough_rate
from bcipress.evaluation.recordings.opened import Opened
from bcipress.evaluation.recordings.text_columns import Columns
from bcipress.evaluation.recordings.text_layout import MISSING, as_number, layout_of

EXTENSIONS = (".csv", ".tsv", ".txt")
_PER_SECOND = {"ms": 1e3, "us": 1e6, "s": 1.0}


def is_text(path: Path) -> bool:
    """BOXY's optical recordings also end in `.txt`, and MNE reads them."""
    if path.suffix.lower() not in EXTENSIONS:
        return False
    with path.open("rb") as file:
        return not file.read(8).startswith(b"BOXY.EXE")


@dataclass
class Runs:
    """The stretches of rows in which a column has one value."""

    firsts: list[int] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    def extend(self, column: pl.Series, samples: Ints) -> None:
        lengths, cells = column.rle().struct.unnest()
        rows = lengths.to_numpy().cumsum() - lengths.to_numpy()
        for sample, value in zip(samples[rows].tolist(), map(_marker, cells.to_list()), strict=True):
            if [value] != self.values[-1:]:
                self.firsts.append(sample)
                self.values.append(value)

    def events(self, total: int, hz: float, restarts: Ints) -> pl.DataFrame:
        """Where the clock starts again a new trial begins, even if its class is the last one's."""
        restarts = np.setdiff1d(restarts, self.firsts)
        at = np.searchsorted(self.firsts, restarts)
        firsts = np.insert(self.firsts, at, restarts)
        own = np.insert(np.arange(len(self.values)), at, at - 1)
        names = [self.values[run] for run in own]
        return pl.DataFrame(
            {"onset": firsts / hz, "duration": np.diff(firsts, append=total) / hz, "event": names}
        )


def open_text(path: Path, arrays: Arrays, wanted: Sequence[str], marker: str | None) -> Opened:
    """Read, in one pass, the clock, the markers and the `wanted` channels or else the electrodes."""
    layout = layout_of(path)
    columns = Columns.of(layout, arrays, wanted, marker)
    names, places, time, counter = columns.names, columns.signals, columns.time, columns.counter
    dates = [time] if time is not None and layout.is_words(time) else []
    clocks = [at for at in (time, counter) if at is not None and at not in dates]
    runs = {at: Runs() for at in (*columns.markers, *columns.owners)}

    parts, stamps, counts, total = [], [], [], 0
    for block in layout.blocks([*places, *clocks], [*runs, *dates]):
        is_sample = np.ones(block.height, bool)
        # A row with a time and no sample holds a marker, which then belongs to the next sample.
        if time is not None and places and all(block[str(at)].has_nulls() for at in places):
            is_sample = np.any([block[str(at)].is_not_null().to_numpy() for at in places], axis=0)
        for at in runs:
            runs[at].extend(block[str(at)], total + is_sample.cumsum() - is_sample)
        block = block if is_sample.all() else block.filter(is_sample)
        parts.append({at: block[str(at)].to_numpy(writable=True) for at in places})
        stamps += [] if time is None else [_times(block[str(time)])]
        counts += [] if counter is None else [block[str(counter)].to_numpy(writable=True)]
        total += block.height

    for at in columns.owners:
        if len(people := {*runs[at].values} - {"0"}) > 1:
            raise InputError(
                f"its column {names[at]!r} names {len(people)} people, and a recording is one person's. "
                "Save one file for each."
            )
    stated = arrays.hz if time is not None and arrays.hz else arrays.agreed("hz", layout.hz)
    skips = counter_skips(_joined(counts)) if counts else np.empty(0, np.intp)
    times = None if time is None else _in_seconds(_joined(stamps), "s" if dates else names[time], stated)
    clock = Clock.steady(total, stated or 0, skips) if times is None else Clock.of(times, stated, skips)
    restarts = clock.gaps[:0] if times is None else _restarts(times, clock)
    return Opened(
        format="Text",
        names=names,
        types=columns.types,
        rates=np.full(len(names), clock.hz),
        seconds=total / clock.hz if clock.hz else 0,
        samples=partial(_samples, parts, total),
        microvolts=columns.microvolts,
        markers={names[at]: runs[at].events(total, clock.hz or 1, restarts) for at in columns.markers},
        clock=clock,
    )


@lru_cache(maxsize=4096)
def _marker(cell: str | None) -> str:
    """Spell a code one way, whether NumPy wrote `2.0e+00` or pandas `2.0`. No marker is 0."""
    if (text := (cell or "").strip()) in MISSING:
        return "0"
    number = as_number(text)
    return str(int(number)) if number.is_integer() and re.search("[.,]", text) else plain_label(text)


def _restarts(times: Floats, clock: Clock) -> Ints:
    restarts = clock.gaps[np.abs(times[clock.gaps] - times[0]) < 0.5 / clock.hz]
    if restarts.size and times[0] < 0:
        raise InputError(
            f"its time starts {restarts.size + 1} times at {times[0]:g} s, so it holds trials that are "
            "already cut. Save them as MNE epochs (-epo.fif), or as a NumPy array shaped (trials, channels, "
            "samples)."
        )
    return np.asarray(restarts)


def _joined(parts: list[Floats]) -> Floats:
    """Empty the list, so that a long column is never held twice for long."""
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def _samples(parts: list[dict[int, Floats]], total: int, places: Sequence[int]) -> Floats:
    signals = np.empty((len(places), total))
    for row, place in zip(signals, places, strict=True):
        np.concatenate([part[place] for part in parts], out=row)
    return signals


def _times(column: pl.Series) -> Floats:
    if column.dtype == pl.String:
        text = column.str.strip_chars().str.replace(",", ".", literal=True)
        dated = text.str.replace(r"^([0-9]{1,2}:)", "2000-01-01 $1")
        try:
            column = dated.str.to_datetime(time_unit="us", time_zone="UTC").dt.epoch("us") / 1e6
        except pl.exceptions.PolarsError:
            raise InputError(
                f"its timestamps, such as {text[0]!r}, are neither numbers nor dates like "
                "2024-01-31 12:00:00.123."
            ) from None
    return column.to_numpy(writable=True)


def _in_seconds(times: Floats, name: str, hz: float | None) -> Floats | None:
    """Find the timestamps' unit. Return None if they merely number the rows."""
    if len(times) < 2 or not (rough := rough_rate(times)):
        return times
    if unit := re.search(r"\b(ms|us|s)$", words_in(name).replace("μ", "u")):
        times /= _PER_SECOND[unit[1]]
    elif times[0] in (0, 1) and rough == 1 and hz != 1000:
        return None
    else:
        times /= per_second(rough, hz)
    return times
