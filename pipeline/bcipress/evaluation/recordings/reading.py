"""From an opened file to a `Recording`: the study's channels, in microvolts, and their events."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.recordings.channels import (
    choose_channels,
    is_stimulus,
    like_markers,
    places_of,
)
from bcipress.evaluation.recordings.events import BAD_ANNOTATION, Events, with_events
from bcipress.evaluation.recordings.opened import Opened
from bcipress.evaluation.recordings.units import MICROVOLTS_IN, Unit, unit_problem
from bcipress.evaluation.signals.recording import Recording

_MAIN_TRIGGERS = ("STI101", "STI 014", "MarkerValueInt", "StimulusCode")
"""Where a system writes several stimulus channels, these hold the codes."""


def recording_from(
    opened: Opened,
    wanted: Sequence[str],
    unit: Unit | None,
    events: Events,
    table: pl.DataFrame | None = None,
) -> Recording:
    recording = _signals_of(opened, wanted, unit, events.channel)
    if opened.trials is not None:
        recording = replace(recording, events=opened.events, start=opened.start)
        return recording if table is None else events.attach(recording, table, opened)
    recording = with_events(recording, opened.events, BAD_ANNOTATION)
    if table is None or events.labels_events(table):
        channel = events.channel or (stimulus_channel(opened) if recording.events.is_empty() else None)
        recording = with_events(recording, events_on(opened, channel, events)) if channel else recording
    return recording if table is None else events.attach(recording, table, opened)


def _signals_of(opened: Opened, wanted: Sequence[str], unit: Unit | None, marker: str | None) -> Recording:
    types = list(opened.types)
    if marker and marker not in opened.markers:
        types[places_of([marker], opened.names)[0]] = "stim"
    channels, places = choose_channels(wanted, opened.names, types)
    hz = _one_rate(channels, opened.rates[places])
    scales = opened.each(MICROVOLTS_IN[unit] if unit else opened.microvolts, places)
    signals, rails = opened.scaled(places, scales)
    raise_any(
        f"leakage: the channel {channels[at]!r} steps from one fixed level to another, as a marker does, "
        "so it could hand the labels to the model. List `channels` without it."
        for at in like_markers(signals, rails)
    )
    quantity = opened.quantity(places)
    if unit != "arbitrary" and (problem := unit_problem(signals, hz, float(scales[0]), quantity)):
        raise InputError(problem[1])

    notes = [*opened.notes, *(opened.clock.notes() if opened.clock else ())]
    if not wanted and (others := [name for at, name in enumerate(opened.names) if name and at not in places]):
        notes.append(
            f"Channels not known to be electrodes were left out: {some(naturally_sorted(others), 40)}."
        )
    return Recording(
        signals,
        hz,
        channels,
        boundaries=opened.clock.boundaries if opened.clock else (),
        rails=rails,
        notes=notes,
        unit=quantity.unit,
    )


def stimulus_channel(opened: Opened) -> str | None:
    """Return the channel, column or stream that holds the events, where there is no doubt which it is."""
    names = stimulus_channels(opened)
    return names[0] if len(names) == 1 else next((name for name in _MAIN_TRIGGERS if name in names), None)


def stimulus_channels(opened: Opened) -> list[str]:
    typed = (name for name, kind in zip(opened.names, opened.types, strict=True) if is_stimulus(name, kind))
    used = [name for name, events in opened.markers.items() if (events["event"] != "0").any()]
    return [*(name for name in typed if name not in opened.markers), *used]


def events_on(opened: Opened, channel: str, events: Events) -> pl.DataFrame:
    names = [*opened.markers, *(name for name in opened.names if name not in opened.markers)]
    name = names[places_of([channel], names)[0]]
    if name in opened.markers:
        return events.in_column(opened.markers[name], opened.markers_rest)
    place = list(opened.names).index(name)
    levels = opened.samples([place])[0] / opened.each(opened.gains, [place])
    return events.on_channel(levels, opened.rates[place], opened.trigger_mask)


def _one_rate(channels: Sequence[str], rates: Floats) -> float:
    if (rates != rates[0]).any():
        groups = (f"{some(np.array(channels)[rates == hz])} at {hz:g} Hz" for hz in np.unique(rates)[::-1])
        raise InputError(f"its channels differ in rate: {'; '.join(groups)}. List `channels` of one rate.")
    if not rates[0]:
        raise InputError("it does not give its rate. Declare it in [recordings], as `arrays = { hz = 250 }`.")
    return float(rates[0])
