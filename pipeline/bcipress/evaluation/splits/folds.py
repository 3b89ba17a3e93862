"""Who or what is held out. This is the one place that decides it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Ints, groups_of, is_constant_within
from bcipress.evaluation.core.names import numbered_values
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.leakage import near_in_time
from bcipress.evaluation.splits.settings import ConditionSettings, Split

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """One fit. Conditions that train on the same rows share it."""

    train: Ints
    tests: dict[str | None, Ints]
    """Held-out rows by condition."""

    @cached_property
    def test(self) -> Ints:
        return np.unique(np.concatenate(list(self.tests.values())))


def make_folds(trials: TrialSet, split: Split, conditions: list[ConditionSettings]) -> list[Fold]:
    by_training_rows: dict[bytes, Fold] = {}
    for condition in conditions or [ConditionSettings(id="all")]:
        own, name = condition.split or split, condition.id if conditions else None
        may_train, may_test = (selected(trials.columns, side) for side in (condition.train, condition.test))
        for train, test in _sides(trials, own):
            train, test = train[may_train[train]], test[may_test[test]]
            if not test.size:
                continue
            if own.gap:
                train = train[~near_in_time(trials, train, test, own.gap)]
            fold = by_training_rows.setdefault(train.tobytes(), Fold(train, {}))
            fold.tests[name] = np.union1d(fold.tests.get(name, test), test)
    return list(by_training_rows.values())


def _sides(trials: TrialSet, split: Split) -> Iterator[tuple[Ints, Ints]]:
    one_each, table = is_constant_within(trials.labels, trials.person), trials.columns
    if one_each and (split.hold_out != ["person"] if trials.classes else "person" not in split.hold_out):
        raise InputError('each person has one label, so only hold_out = "person" leaves anything to learn.')
    if trials.one_label_each:
        yield from _apart([_stratified(trials.group, split.folds)[trials.person]])
    elif "person" in split.hold_out:
        yield from _apart(_parts(table, split))
    else:
        recording = trials.recording if blocks_follow_recordings(trials) else trials.person
        for rows in groups_of(trials.person):
            in_blocks = split.makes_blocks(table.columns)
            parts = [_blocks(recording[rows], split.folds)] if in_blocks else _parts(table[rows], split)
            yield from ((rows[train], rows[test]) for train, test in _apart(parts))


def _parts(table: pl.DataFrame, split: Split) -> list[Ints]:
    """Number each held-out column's values in natural order, and deal out the last one's in turn."""
    parts = [numbered_values(table[column]) for column in split.hold_out]
    if split.folds:
        if split.folds > (count := parts[-1].max() + 1):
            raise InputError(
                f"{split.folds} folds need as many values of {split.hold_out[-1]!r}, not {count}."
            )
        parts[-1] %= split.folds
    return parts


def _apart(parts: list[Ints]) -> Iterator[tuple[Ints, Ints]]:
    """Test on each combination of parts, and train on the rows that share none of them."""
    stacked = np.column_stack(parts)
    for held in np.unique(stacked, axis=0):
        same = stacked == held
        yield np.flatnonzero(~same.any(axis=1)), np.flatnonzero(same.all(axis=1))


def _stratified(group: Ints, folds: int | None) -> Ints:
    smallest = int(np.bincount(group).min())
    if smallest < (folds or 2):
        raise InputError(f"every fold needs a person of each class, and the smallest class has {smallest}.")
    turn = np.argsort(np.argsort(group, kind="stable"))
    return turn % (folds or min(DEFAULT_FOLDS, smallest))


def blocks_follow_recordings(trials: TrialSet) -> bool:
    """Where each recording holds one label, a block of a person's whole sequence would too."""
    recording = trials.recording
    return len(np.unique(recording)) < len(recording) and is_constant_within(trials.labels, recording)


def _blocks(sequence: Ints, folds: int | None) -> Ints:
    block = np.empty(len(sequence), dtype=int)
    for rows in groups_of(sequence):
        for number, part in enumerate(np.array_split(rows, folds or DEFAULT_FOLDS)):
            block[part] = number
    return block
