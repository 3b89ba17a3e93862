"""From an opened file, or an MNE object, to a `Recording`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.recordings.channels import choose_channels, places_of
from bcipress.evaluation.recordings.events import BAD_ANNOTATION, TIMES, Events, with_events
from bcipress.evaluation.recordings.formats import Opened, quiet_mne
from bcipress.evaluation.recordings.units import MICROVOLTS_IN, Unit, check_amplitude
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.tables.table import PERSON, header_key

_SUMMED_TRIGGERS = ("STI101", "STI 014")
"""Where a system has a channel for each line, these hold their sum."""


def recording_from(
    opened: Opened,
    wanted: Sequence[str],
    unit: Unit | None,
    events: Events,
    table: pl.DataFrame | None = None,
) -> Recording:
    kinds = list(opened.kinds)
    if events.channel:
        kinds[places_of([events.channel], opened.names)[0]] = "stim"
    channels, places = choose_channels(wanted, opened.names, kinds)
    hz = _one_rate(channels, opened.rates[places])
    scales = np.full(len(places), MICROVOLTS_IN[unit]) if unit else opened.volts[places] * 1e6
    signals = _samples(opened, places)
    signals *= (scales / opened.gains[places])[:, None]
    if unit != "arbitrary":
        check_amplitude(signals, hz, float(scales[0]))
    rails = None if opened.rails is None else opened.rails[places] * scales[:, None]
    recording = Recording(signals, hz, channels, rails=rails)

    if signals.ndim == 3:
        recording = replace(recording, events=trials_of(opened), start=float(opened.inst.tmin))
        return recording if table is None else events.attach(recording, table)
    recording = with_events(recording, annotations_of(opened), BAD_ANNOTATION)
    if table is not None:
        return events.attach(recording, table, opened.inst.first_samp)
    channel = events.channel or (stimulus_channel(opened) if recording.events.is_empty() else None)
    return replace(recording, events=events_on(opened, channel, events)) if channel else recording


def stimulus_channel(opened: Opened) -> str | None:
    """Return the channel that holds the events, where there is no doubt which it is."""
    names = [name for name, kind in zip(opened.names, opened.kinds, strict=True) if kind == "stim"]
    return names[0] if len(names) == 1 else next((name for name in _SUMMED_TRIGGERS if name in names), None)


def events_on(opened: Opened, channel: str, events: Events) -> pl.DataFrame:
    [place] = places_of([channel], opened.names)
    levels = _samples(opened, [place])[0]
    if opened.inst.get_channel_types([place]) != ["stim"]:
        levels /= opened.gains[place]
    return events.on_channel(levels, opened.rates[place], opened.trigger_mask)


def _one_rate(channels: Sequence[str], rates: Floats) -> float:
    if (rates != rates[0]).any():
        groups = (f"{some(np.array(channels)[rates == hz])} at {hz:g} Hz" for hz in np.unique(rates)[::-1])
        raise InputError(f"its channels differ in rate: {'; '.join(groups)}. List `channels` of one rate.")
    return float(rates[0])


def _samples(opened: Opened, places: Sequence[int]) -> Floats:
    inst, names = opened.inst, [opened.inst.ch_names[place] for place in places]
    if opened.reopen and opened.rates[places[0]] != opened.rates.max():
        # MNE would resample these channels to the file's highest rate.
        with quiet_mne():
            inst = opened.reopen(include=names)
    return np.asarray(inst.get_data([inst.ch_names.index(name) for name in names]), dtype=np.float64)


def annotations_of(opened: Opened) -> pl.DataFrame:
    notes = opened.inst.annotations
    names = [(_as_utf8(name) if opened.latin1 else str(name)).strip() for name in notes.description]
    extras = dict.fromkeys(key for extra in notes.extras for key in extra if key not in (*TIMES, "event"))
    return pl.DataFrame(
        [
            pl.Series("onset", notes.onset - opened.inst.first_time),
            pl.Series("duration", notes.duration, nan_to_null=True),
            pl.Series("event", names, pl.String),
            *(text_column(key, [extra.get(key) for extra in notes.extras]) for key in extras),
        ]
    )


def _as_utf8(latin1: str) -> str:
    """EDF+ prescribes UTF-8, and many recorders write Latin-1."""
    try:
        return latin1.encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        return latin1


def trials_of(opened: Opened) -> pl.DataFrame:
    """Return a row for each epoch: its event, its onset where that is a real one, and its metadata."""
    epochs = opened.inst
    names = {code: name for name, code in epochs.event_id.items()}
    columns = {
        "event": text_column("event", opened.trial_events or [names[code] for code in epochs.events[:, 2]])
    }
    # Epochs made from an array are numbered 0, 1, 2, and EEGLAB lays its own end to end.
    if "EEGLAB" not in type(epochs).__name__ and np.median(np.diff(epochs.events[:, 0], prepend=0)) > 1:
        columns["onset"] = pl.Series("onset", epochs.events[:, 0] / float(np.ravel(epochs._raw_sfreq)[0]))
    if epochs.metadata is not None:
        for name, values in epochs.metadata.items():
            columns[str(name)] = text_column(str(name), values.astype(object).where(values.notna(), None))
    return with_person(pl.DataFrame(list(columns.values())))


def text_column(name: str, values: Any) -> pl.Series:
    return pl.Series(name, [None if value is None else plain_label(value) for value in values], pl.String)


def with_person(trials: pl.DataFrame) -> pl.DataFrame:
    """Make times numbers, and find the column that names people."""
    trials = trials.cast({name: pl.Float64 for name in TIMES if name in trials.columns}, strict=False)
    headers = {header_key(name): name for name in trials.columns}
    found = [headers[key] for key in PERSON if key in headers]
    return trials.with_columns(person=found[0]) if found else trials
