"""Blocks of consecutive trials, for holding out within a person who has no sessions or runs."""

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Ints, groups_of, is_constant_within
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.leakage import WHY_NOT


def sequences(trials: TrialSet, units: Ints) -> Ints:
    """Number the parts of each person's trials that are cut into blocks separately.

    Units of several windows are few, so each class is cut by itself, or a block would often lack a class.
    """
    has_long_units = np.isin(trials.person, trials.person[np.bincount(units)[units] > 1])
    return trials.labels * has_long_units if trials.classes else np.zeros(len(units), dtype=int)


def blocks_of(units: Ints, sequence: Ints, most: int) -> Ints:
    """Number each row's block. Every sequence is cut into as many, between units, in order of first row."""
    block = np.empty(len(units), dtype=int)
    parts = [
        (rows, *np.unique(units[rows], return_index=True, return_inverse=True)[1:])
        for rows in groups_of(sequence)
    ]
    count = min(most, *(len(first) for _, first, _ in parts))
    for rows, first, unit in parts:
        sizes = [len(part) for part in np.array_split(first, count)]
        block[rows] = np.repeat(np.arange(count), sizes)[np.argsort(np.argsort(first))][unit]
    return block


def blocks_between_units(trials: TrialSet, units: Ints, most: int) -> Ints:
    block, sequence = np.empty(len(units), dtype=int), sequences(trials, units)
    for rows in groups_of(trials.person):
        block[rows] = blocks_of(units[rows], sequence[rows], most)
        if not block[rows].any():
            parts = (rows[own] for own in groups_of(sequence[rows]))
            row = int(next(own[0] for own in parts if len(set(units[own])) == 1))
            which = f" of the class {trials.classes[trials.labels[row]]!r}" if sequence[rows].any() else ""
            raise InputError(
                f"in {trials.file[row]}, all of a person’s trials{which} are windows of one event or "
                f"recording, so blocks would put them on both sides of the split. {WHY_NOT}"
            )
    return block


def cuts_each_recording(trials: TrialSet) -> bool:
    """Where each recording holds one label, a block of a person's whole sequence would too."""
    has_windows = len(np.unique(trials.recording)) < len(trials.recording)
    return has_windows and is_constant_within(trials.labels, trials.recording)


def blocks_through_units(trials: TrialSet, most: int) -> Ints:
    """For a study that allows leakage."""
    block = np.empty(len(trials.labels), dtype=int)
    for rows in groups_of(trials.recording if cuts_each_recording(trials) else trials.person):
        block[rows] = blocks_of(rows, np.zeros_like(rows), most)
    return block
