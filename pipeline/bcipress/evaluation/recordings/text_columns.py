"""What each column of a table of signals holds."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.recordings.array_files import Arrays
from bcipress.evaluation.recordings.channels import electrodes, is_stimulus, words_in
from bcipress.evaluation.recordings.clock import per_second, rough_rate
from bcipress.evaluation.recordings.text_layout import Layout, layout_of
from bcipress.evaluation.recordings.units import MICROVOLTS_IN
from bcipress.evaluation.tables.table import PERSON, header_key

_TIME = re.compile(r"(lsl |unix )?(t|times?|time ?stamps?|seconds)( (s|secs?|seconds|ms|[uµμ]s|[0-9]+ hz))?")
_COUNTER = re.compile(r"(eeg )?(counter|(sample|package|packet)( (index|number|num|counter|id))?|index)")
_UNIT = re.compile(r"\s*[(\[]([mnuµμ]?V)[)\]]$")
_OF_RESULTS = re.compile(r"\b(pred\w*|y true|accuracy|score|onset|logits?)\b")


@dataclass(frozen=True)
class Columns:
    """Roles are given as places among the columns."""

    names: list[str]
    types: list[str]
    microvolts: Floats
    signals: list[int]
    """The channels that are wanted, or else the electrodes."""
    markers: list[int]
    owners: list[int]
    time: int | None
    counter: int | None

    @classmethod
    def of(cls, layout: Layout, arrays: Arrays, wanted: Sequence[str], marker: str | None) -> Self:
        headers = _headers(layout, arrays)
        names = [_UNIT.sub("", header) for header in headers]
        keys = [channel_key(name) for name in names]
        markers = [
            at
            for at, name in enumerate(names)
            if is_stimulus(name) or keys[at] == channel_key(marker or "\0")
        ]
        time, counter = (_named_like(role, names) for role in (_TIME, _COUNTER))
        types = [
            "stim" if at in markers else "misc" if at in (time, counter) or layout.is_words(at) else "unknown"
            for at in range(len(names))
        ]
        asked = set(map(channel_key, wanted))
        chosen = [at for at, key in enumerate(keys) if key in asked] if wanted else electrodes(names, types)
        rest = [at for at in range(len(names)) if at not in chosen and at not in markers]
        if counter is not None and layout.is_words(counter):
            counter = None
        # A clock shows lost samples whatever it is called.
        unnamed = {at: layout.numbers[at] for at in rest if types[at] == "unknown"}
        if time is None and counter is None:
            counter = next((at for at in unnamed if (np.diff(unnamed[at]) == 1).mean() > 0.9), None)
        if time is None and (hz := arrays.hz or layout.hz):
            time = next((at for at in unnamed if at != counter and _keeps_time(unnamed[at], hz)), None)
        units = [_UNIT.search(header) for header in headers]
        return cls(
            names,
            types,
            np.array([MICROVOLTS_IN[unit[1].replace("μ", "u")] if unit else 1 for unit in units]),
            [at for at in chosen if at not in markers],
            markers,
            [at for at in rest if header_key(names[at]) in PERSON],
            time,
            counter,
        )


def holds_signals(path: Path) -> bool:
    """Tell a recording from a table of results or events, by its header and its first rows."""
    try:
        layout = layout_of(path)
    except (InputError, UnicodeError, csv.Error):
        return False
    if layout.hz or len(layout.head) < 100:
        return bool(layout.hz)
    if not layout.names:
        return layout.width > 1
    columns = Columns.of(layout, Arrays(), (), None)
    values = layout.numbers[columns.signals]
    # Scores and probabilities lie between 0 and 100.
    signed = int(((values < 0) | (values > 100)).any(1).sum())
    is_results = any(_OF_RESULTS.search(words_in(name)) for name in columns.names)
    return not is_results and (signed > 1 or (columns.time is not None and bool(signed or len(values) > 1)))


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


def _named_like(role: re.Pattern[str], names: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(names) if role.fullmatch(words_in(name))), None)


def _keeps_time(values: Floats, hz: float) -> bool:
    """Whether values advance at the stated rate, in some unit of time."""
    if not (np.diff(values) >= 0).mean() > 0.9 or not (rough := rough_rate(values)):
        return False
    return abs(rough * per_second(rough, hz) / hz - 1) < 0.1
