"""An MNE object as an opened file."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.recordings.opened import Opened
from bcipress.evaluation.recordings.trial_columns import TIMES, text_column, with_person


def opened_from(
    inst: Any,
    format: str = "MNE",
    gains: Floats | float = 1.0,
    typed: bool = True,
    decode: Callable[[str], str] = str,
    trial_events: Sequence[str] = (),
) -> Opened:
    """`gains` are volts in one of the file's numbers. Unless `typed`, MNE's "eeg" is a guess."""
    is_cut, hz = hasattr(inst, "events"), inst.info["sfreq"]
    return Opened(
        format=format,
        names=inst.ch_names,
        types=[kind if typed or kind != "eeg" else "unknown" for kind in inst.get_channel_types()],
        rates=np.full(len(inst.ch_names), hz),
        seconds=(len(inst.times) if is_cut else inst.n_times) / hz,
        samples=partial(samples_of, inst),
        gains=gains,
        microvolts=gains * 1e6,
        events=_trials_of(inst, trial_events) if is_cut else _annotations_of(inst, decode),
        trials=len(inst) if is_cut else None,
        start=float(inst.tmin) if is_cut else 0,
        first_samp=0 if is_cut else inst.first_samp,
    )


def samples_of(inst: Any, places: Sequence[int]) -> Floats:
    return np.asarray(inst.get_data(list(places)), dtype=np.float64)


def _annotations_of(raw: Any, decode: Callable[[str], str]) -> pl.DataFrame:
    notes = raw.annotations
    names = [decode(name).strip() for name in notes.description]
    extras = dict.fromkeys(key for extra in notes.extras for key in extra if key not in (*TIMES, "event"))
    return pl.DataFrame(
        [
            pl.Series("onset", notes.onset - raw.first_time),
            pl.Series("duration", notes.duration, nan_to_null=True),
            pl.Series("event", names, pl.String),
            *(text_column(key, [extra.get(key) for extra in notes.extras]) for key in extras),
        ]
    )


def _trials_of(epochs: Any, trial_events: Sequence[str]) -> pl.DataFrame:
    """Return a row for each epoch: its event, its onset where that is a real one, and its metadata."""
    names = {code: name for name, code in epochs.event_id.items()}
    columns = {"event": text_column("event", trial_events or [names[code] for code in epochs.events[:, 2]])}
    # Epochs made from an array are numbered 0, 1, 2, and EEGLAB lays its own end to end.
    if "EEGLAB" not in type(epochs).__name__ and np.median(np.diff(epochs.events[:, 0], prepend=0)) > 1:
        columns["onset"] = pl.Series("onset", epochs.events[:, 0] / float(np.ravel(epochs._raw_sfreq)[0]))
    if epochs.metadata is not None:
        for name, values in epochs.metadata.items():
            columns[str(name)] = text_column(str(name), values.astype(object).where(values.notna(), None))
    return with_person(pl.DataFrame(list(columns.values())))
