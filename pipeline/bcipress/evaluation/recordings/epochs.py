"""MNE `Epochs` that are already in memory, as from a notebook."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bcipress.errors import InputError, located, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.recordings.files import Recordings
from bcipress.evaluation.recordings.formats import quiet_mne
from bcipress.evaluation.recordings.from_mne import opened_from
from bcipress.evaluation.recordings.reading import recording_from
from bcipress.evaluation.signals.recording import Entry, Recording


def entries_from_epochs(epochs: Any, source: Recordings | None) -> list[Entry]:
    """Return an entry for each person in each object. The objects are left as they are."""
    import mne

    source = source or Recordings()
    listed = list(epochs) if isinstance(epochs, Sequence) else [epochs]
    if not listed or not all(isinstance(one, mne.BaseEpochs) for one in listed):
        given = some(dict.fromkeys(type(one).__name__ for one in listed)) or "an empty list"
        raise InputError(f"`data` should be a folder, MNE Epochs, or a list of Epochs; it is {given}.")

    by_person: dict[str, list[Entry]] = {}
    for number, one in enumerate(listed, 1):
        name = f"Epochs {number}" if len(listed) > 1 else "the Epochs"
        with located(name):
            for person, recording in _of_each_person(one, source).items():
                entry = Entry(
                    f"{name}, person {person}",
                    {"person": person},
                    fingerprint_of(recording),
                    partial(replace, recording),
                )
                by_person.setdefault(person, []).append(entry)
    return [entry for person in naturally_sorted(by_person) for entry in by_person[person]]


def _of_each_person(epochs: Any, source: Recordings) -> dict[str, Recording]:
    with quiet_mne():
        epochs = epochs if epochs.preload else epochs.copy().load_data()
    if not len(epochs):
        raise InputError("there are no epochs in it.")
    loaded = opened_from(epochs)
    trials = loaded.events
    if "person" not in trials.columns or trials["person"].has_nulls():
        raise InputError(
            "each epoch needs its person, in a metadata column called `person` or `subject`: "
            '`epochs.metadata = pandas.DataFrame({"person": people})`.'
        )
    whole = recording_from(loaded, source.channels, source.unit, source.events)
    own = {person: trials["person"] == person for person in trials["person"].unique()}
    return {
        person: replace(
            whole, signals=whole.signals[rows.to_numpy()], events=trials.filter(rows).drop("person")
        )
        for person, rows in own.items()
    }


def fingerprint_of(recording: Recording) -> str:
    """Hash a recording that no file stands behind."""
    facts = recording.signals.shape, recording.hz, recording.channels, recording.start
    marks = recording.events.write_csv(), recording.bad_spans, recording.boundaries
    digest = hashlib.sha256(repr((facts, marks)).encode())
    digest.update(recording.signals.tobytes())
    return digest.hexdigest()
