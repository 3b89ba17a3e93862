"""Signals as text, with a column a channel: what Muse, OpenBCI and Emotiv export, and any table like it."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key, plain_labels
from bcipress.evaluation.recordings.array_files import Arrays
from bcipress.evaluation.recordings.channels import electrodes, is_stimulus, words_in
from bcipress.evaluation.recordings.clock import Clock, counter_skips, rough_rate
from bcipress.evaluation.recordings.opened import Opened
from bcipress.evaluation.recordings.text_layout import Layout, is_number, layout_of
from bcipress.evaluation.recordings.units import MICROVOLTS_IN
from bcipress.evaluation.tables.table import PERSON, header_key

EXTENSIONS = (".csv", ".tsv", ".txt")
_TIME = re.compile(r"(lsl |unix )?(t|times?|time ?stamps?|seconds)( (s|secs?|seconds|ms|[uµμ]s|[0-9]+ hz))?")
_COUNTER = re.compile(r"(eeg )?(counter|(sample|package|packet)( (index|number|num|counter|id))?|index)")
_UNIT = re.compile(r"\s*[(\[]([mnuµμ]?V)[)\]]$")
_OF_RESULTS = re.compile(r"\b(pred\w*|y true|accuracy|score|onset|logits?)\b")
_PER_SECOND = {"ms": 1e3, "us": 1e6, "s": 1.0}


def is_text(path: Path) -> bool:
    """BOXY's optical recordings also end in `.txt`, and MNE reads them."""
    if path.suffix.lower() not in EXTENSIONS:
        return False
    with path.open("rb") as file:
        return not file.read(8).startswith(b"BOXY.EXE")


def open_text(path: Path, arrays: Arrays, wanted: Sequence[str], marker: str | None) -> Opened:
    """Read, in one pass, the clock, the markers and the `wanted` channels or else the electrodes."""
    layout = layout_of(path)
    headers = _headers(layout, arrays)
    names = [_UNIT.sub("", header) for header in headers]
    keys = [channel_key(name) for name in names]
    marked = [
        at for at, name in enumerate(names) if is_stimulus(name) or keys[at] == channel_key(marker or "\0")
    ]
    time, counter = (_column_like(role, names) for role in (_TIME, _COUNTER))
    types = [
        "stim"
        if at in marked
        else "unknown"
        if at not in (time, counter) and _is_numeric(layout, at)
        else "misc"
        for at in range(len(names))
    ]
    asked = set(map(channel_key, wanted))
    places = [at for at, key in enumerate(keys) if key in asked] if wanted else electrodes(names, types)
    places = [at for at in places if at not in marked]
    clocks = [at for at in (time, counter) if at is not None and _is_numeric(layout, at)]
    dates = [time] if time is not None and time not in clocks else []
    owners = [at for at, name in enumerate(names) if header_key(name) in PERSON and at not in places + marked]

    parts, stamps, counts, changes, total = [], [], [], [], 0
    for block in layout.blocks([*places, *clocks], [*marked, *dates, *owners]):
        # A row with a time and no sample holds a marker, which then belongs to the next sample.
        filled = (pl.col(str(at)).is_not_null() for at in places)
        is_sample = block.with_columns(kept=pl.any_horizontal(pl.lit(time is None or not places), *filled))[
            "kept"
        ]
        changes.append(
            _changes(block, [*marked, *owners], total + is_sample.cum_sum() - is_sample.cast(pl.Int64))
        )
        block = block if is_sample.all() else block.filter(is_sample)
        parts.append({at: block[str(at)].to_numpy().copy() for at in places})
        stamps += [] if time is None else [_times(block[str(time)])]
        counts += [block[str(counter)].to_numpy().copy()] if counter in clocks else []
        total += block.height

    for at in owners:
        if len(people := {*_runs(changes, at, total, 1)["event"]} - {"0"}) > 1:
            raise InputError(
                f"its column {names[at]!r} names {len(people)} people, and a recording is one person's. "
                "Save one file for each."
            )
    stated = arrays.hz if time is not None and arrays.hz else arrays.agreed("hz", layout.hz)
    skips = counter_skips(_joined(counts)) if counts else np.empty(0, np.intp)
    times = None if time is None else _in_seconds(_joined(stamps), "s" if dates else names[time], stated)
    clock = Clock.steady(total, stated or 0, skips) if times is None else Clock.of(times, stated, skips)
    units = [_UNIT.search(header) for header in headers]
    return Opened(
        format="Text",
        names=names,
        types=types,
        rates=np.full(len(names), clock.hz),
        seconds=total / clock.hz if clock.hz else 0,
        samples=partial(_samples, parts, total),
        microvolts=np.array([MICROVOLTS_IN[unit[1].replace("μ", "u")] if unit else 1 for unit in units]),
        markers={names[at]: _runs(changes, at, total, clock.hz or 1) for at in marked},
        clock=clock,
    )


def holds_signals(path: Path) -> bool:
    """Tell a recording from a table of results or events, by its header and its first rows."""
    try:
        layout = layout_of(path)
    except (InputError, UnicodeError):
        return False
    names = [_UNIT.sub("", name) for name in layout.names]
    types = ["unknown" if _is_numeric(layout, at) else "misc" for at in range(len(names))]
    columns = [_first_values(layout, at) for at in electrodes(names, types)]
    # Scores and probabilities lie between 0 and 100.
    signed = [column for column in columns if column.min() < 0 or column.max() > 100]
    has_clock = _column_like(_TIME, names) is not None
    if layout.hz or len(layout.head) < 100:
        return bool(layout.hz)
    if not names:
        return layout.width > 1
    is_results = any(_OF_RESULTS.search(words_in(name)) for name in names)
    return not is_results and (len(signed) > 1 or (has_clock and bool(signed or columns[1:])))


def _headers(layout: Layout, arrays: Arrays) -> list[str]:
    if not arrays.channels and not layout.names:
        raise InputError(
            f"no header names its {layout.width} columns. Name them all, in order, as "
            '`arrays = { channels = ["time", "C3", "C4", "marker"] }`.'
        )
    if arrays.channels and len(arrays.channels) != layout.width:
        raise InputError(
            f"it has {layout.width} columns, and `channels` in `arrays` names {len(arrays.channels)}. "
            "Name every column there, in order. To choose among them, use `channels` outside `arrays`."
        )
    return arrays.channels or layout.names


def _column_like(role: re.Pattern[str], names: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(names) if role.fullmatch(words_in(name))), None)


def _is_numeric(layout: Layout, place: int) -> bool:
    cells = [row[place] for row in layout.head if place < len(row) and row[place]][:20]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _first_values(layout: Layout, place: int) -> Floats:
    cells = (row[place] for row in layout.head if place < len(row) and is_number(row[place]))
    return np.array([cell.replace(",", ".").replace("−", "-") for cell in cells], float)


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
    return column.to_numpy().copy()


def _in_seconds(times: Floats, name: str, hz: float | None) -> Floats | None:
    """Find the timestamps' unit. Return None if they merely number the rows."""
    if len(times) < 2 or not (rough := rough_rate(times)):
        return times
    if unit := re.search(r"\b(ms|us|s)$", words_in(name).replace("μ", "u")):
        per_second = _PER_SECOND[unit[1]]
    elif times[0] in (0, 1) and rough == 1 and hz != 1000:
        return None
    elif hz:
        per_second = 1000.0 ** np.clip(round(np.log10(hz / rough) / 3), 0, 3)
    else:
        per_second = next((each for each in (1, 1e3, 1e6) if rough * each > 5), 1e9)
    times /= per_second
    return times


def _changes(block: pl.DataFrame, marked: Sequence[int], sample: pl.Series) -> dict[int, pl.DataFrame]:
    """Keep, of each marker column, only the rows at which its value changes."""
    found = {}
    for place in marked:
        rows = pl.DataFrame({"sample": sample.cast(pl.Int64), "event": block[str(place)]})
        rows = rows.filter(pl.col("event").fill_null("").ne_missing(pl.col("event").fill_null("").shift()))
        found[place] = rows.with_columns(plain_labels(rows["event"]).replace("", None).fill_null("0"))
    return found


def _runs(changes: list[dict[int, pl.DataFrame]], place: int, total: int, hz: float) -> pl.DataFrame:
    """Return an event for each stretch of rows with one value."""
    rows = pl.concat(each[place] for each in changes).filter(
        pl.col("event").ne_missing(pl.col("event").shift())
    )
    firsts = rows["sample"].to_numpy()
    return pl.DataFrame(
        {"onset": firsts / hz, "duration": np.diff(firsts, append=total) / hz, "event": rows["event"]}
    )
