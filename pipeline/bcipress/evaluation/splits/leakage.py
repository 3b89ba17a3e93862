"""Ways in which a model could see what it is tested on. Each stops the run."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import polars as pl

from bcipress.evaluation.core.arrays import Bools, Floats, Ints, combined
from bcipress.evaluation.core.names import numbered_values
from bcipress.evaluation.core.trial_set import TrialSet, Truth

WHY_NOT = (
    "They share their noise, so a model could score well by recognising it, with no decoding at all. "
    "Hold out people, or whole events or recordings. To run it anyway, set allow_leakage = true under "
    "[split]: its pages then make no claim of decoding."
)


def shared_recordings(trials: TrialSet) -> Iterator[str]:
    for signature in (trials.file_signature, trials.signature):
        table = pl.DataFrame({"signature": signature, "person": trials.ids["person"], "file": trials.file})
        alike = table.drop_nulls().unique(["signature", "person"], keep="first", maintain_order=True)
        twice = alike.filter(pl.len().over("signature") > 1).group_by("signature", maintain_order=True)
        for people, files in twice.all().drop("signature").unique(maintain_order=True).rows():
            yield (
                f"{files[0]} and {files[1]} hold the same signals, under the people {people[0]!r} and "
                f"{people[1]!r}. A model would be tested on what it was trained on. Remove the copy."
            )


def across_the_split(trials: TrialSet, train: Ints, test: Ints) -> Iterator[str]:
    """For folds within a person. Between people, `shared_recordings` covers both."""
    files, signatures = trials.file, trials.signature
    if (near := near_in_time(trials, train, test, 0)).any():
        yield (
            f"{files[int(train[near.argmax()])]}: training and held-out windows overlap. Set gap in "
            "[split] to leave out training windows within that many seconds of a held-out one."
        )
    elif (copied := signatures[train].is_in(signatures[test].drop_nulls().implode()).fill_null(False)).any():
        yield f"{files[train].filter(copied)[0]}: the same signals are also held out. Remove the copy."


def label_units(trials: TrialSet) -> Ints:
    """Number the windows that share a label and its noise: a one-label recording's, or else an event's."""
    _, first, recording = np.unique(trials.recording, return_index=True, return_inverse=True)
    differs = (trials.labels != trials.labels[first][recording]).reshape(len(trials.labels), -1).any(1)
    is_mixed = np.isin(trials.recording, trials.recording[differs])
    return combined(trials.recording, np.where(is_mixed, trials.event, 0))


def divided_units(trials: TrialSet, units: Ints, train: Ints, test: Ints) -> Iterator[str]:
    if (shared := test[np.isin(units[test], units[train])]).size:
        is_event = len(set(trials.event[units == units[shared[0]]])) == 1
        what = "windows of one event" if is_event else "trials of a recording that has one label"
        yield f"{what} ({trials.file[int(shared[0])]}) would be on both sides of the split. {WHY_NOT}"


class Timed(Protocol):
    @property
    def recording(self) -> Ints: ...
    @property
    def start(self) -> Floats: ...
    @property
    def stop(self) -> Floats: ...


def near_in_time(trials: Timed, train: Ints, test: Ints, gap: float) -> Bools:
    """Return which training windows come within `gap` seconds of a held-out window of their recording."""
    start, stop = trials.start, trials.stop
    if not (test := test[np.isfinite(start[test])]).size:
        return np.zeros(len(train), dtype=bool)
    # Lay the recordings end to end, far enough apart that no window reaches another's.
    shift = trials.recording * (np.nanmax(stop) - np.nanmin(start) + 2 * gap + 1)
    test = test[np.argsort(start[test] + shift[test])]
    reach = gap - 1e-6
    earlier = np.searchsorted(start[test] + shift[test], stop[train] + shift[train] + reach)
    latest_stop = np.append(-np.inf, np.maximum.accumulate(stop[test] + shift[test]))
    return np.asarray(latest_stop[earlier] > start[train] + shift[train] - reach)


def gives_the_answer(column: pl.Series, truth: Truth, answers: list[str]) -> bool:
    """Whether a column is the label or a target, under its own name or another."""
    if column.name in answers:
        return True
    if not truth.classes:
        numbers = column.cast(pl.Float64, strict=False).to_numpy()
        return bool((numbers[:, None] == truth.labels).all(axis=0).any())
    codes, classes = numbered_values(column), len(truth.classes)
    return bool(codes.max() + 1 == classes == len(np.unique(codes * classes + truth.labels)))
