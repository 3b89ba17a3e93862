"""Who or what is held out. This is the one place that decides it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any
from bcipress.evaluation.core.arrays import Ints, groups_of, is_constant_within
from bcipress.evaluation.core.names import numbered_values
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.blocks import blocks_between_units, blocks_through_units, sequences
from bcipress.evaluation.splits.calibration import plan_calibration
from bcipress.evaluation.splits.inner import DEFAULT_FOLDS, InnerRule, Sides, apart
from bcipress.evaluation.splits.leakage import divided_units, label_units, near_in_time
from bcipress.evaluation.splits.settings import PlannedCondition, Split


@dataclass(frozen=True)
class Fold:
    """One fit. Conditions that train on the same rows share it."""

    train: Ints
    calibration: Ints
    """The held-out person's or session's own trials that are added to the training rows."""
    tests: dict[str | None, Ints]
    """Held-out rows by condition."""
    rule: InnerRule
    """Over all trials."""

    @cached_property
    def test(self) -> Ints:
        return np.unique(np.concatenate(list(self.tests.values())))


@dataclass(frozen=True)
class Folding:
    """How one condition's folds came out."""

    count: int | None
    """Within people, it is each person's; and None where they differ in it."""
    people_folds: int
    """In how many folds people trained each other's models, or 0 if they did not."""
    leaks: bool
    """Whether an event or a one-label recording was divided, as the study allowed."""


def make_folds(
    trials: TrialSet, conditions: list[PlannedCondition]
) -> tuple[list[Fold], dict[str | None, Folding]]:
    folds: dict[tuple[bytes, bytes], Fold] = {}
    foldings, units = {}, label_units(trials)
    for condition in conditions:
        split, plan = condition.split, plan_calibration(trials, condition)
        may_train, rule = selected(trials.columns, condition.train), _inner_rule(trials, split, units)
        tested, leaks = [], False
        for train, held_out in _sides(trials, split, units):
            train, test = train[may_train[train]], held_out[plan.is_scored[held_out]]
            if not test.size:
                continue
            tested.append(trials.person[test])
            if split.gap:
                train = train[~near_in_time(trials, train, test, split.gap)]
            for own in groups_of(plan.owner[test]) if condition.budget else [np.arange(len(test))]:
                rows, is_owners = test[own], plan.owner[held_out] == plan.owner[test[own[0]]]
                calibration = held_out[is_owners & (plan.turn[held_out] < condition.budget)]
                divided = list(divided_units(trials, units, np.concatenate([train, calibration]), rows))
                raise_any([] if split.allow_leakage else divided)
                leaks |= bool(divided)
                fold = folds.setdefault(
                    (train.tobytes(), calibration.tobytes()), Fold(train, calibration, {}, rule)
                )
                fold.tests[condition.id] = np.union1d(fold.tests.get(condition.id, rows), rows)
        if "person" in split.hold_out:
            foldings[condition.id] = Folding(len(tested), _people_folds(trials, split), leaks)
        else:
            counts = set(np.bincount([people[0] for people in tested]).tolist())
            foldings[condition.id] = Folding(counts.pop() if len(counts) == 1 else None, 0, leaks)
    return list(folds.values()), foldings


def _people_folds(trials: TrialSet, split: Split) -> int:
    if trials.one_label_each:
        return split.folds or min(DEFAULT_FOLDS, int(np.bincount(trials.group).min()))
    return split.folds if split.folds and split.hold_out[-1] == "person" else len(trials.people)


def _inner_rule(trials: TrialSet, split: Split, units: Ints) -> InnerRule:
    names = [] if split.makes_blocks(trials.columns.columns) else split.hold_out
    held_out = np.array([numbered_values(trials.columns[name]) for name in names], dtype=int)
    return InnerRule(
        held_out=held_out.reshape(-1, len(units)).T,
        unit=np.arange(len(units)) if split.allow_leakage else units,
        sequence=sequences(trials, units),
        recording=trials.recording,
        start=trials.start,
        stop=trials.stop,
        gap=split.gap,
    )


def _sides(trials: TrialSet, split: Split, units: Ints) -> Iterator[Sides]:
    one_each, table = is_constant_within(trials.labels, trials.person), trials.columns
    if one_each and (split.hold_out != ["person"] if trials.classes else "person" not in split.hold_out):
        raise InputError('each person has one label, so only hold_out = "person" leaves anything to learn.')
    if trials.one_label_each:
        yield from apart([_stratified(trials.group, _people_folds(trials, split))[trials.person]])
    elif "person" in split.hold_out:
        yield from apart(_parts(table, split))
    else:
        blocks = _blocks(trials, split, units) if split.makes_blocks(table.columns) else None
        for rows in groups_of(trials.person):
            parts = _parts(table[rows], split) if blocks is None else [blocks[rows]]
            yield from ((rows[train], rows[test]) for train, test in apart(parts))


def _blocks(trials: TrialSet, split: Split, units: Ints) -> Ints:
    most = split.folds or DEFAULT_FOLDS
    return (
        blocks_through_units(trials, most)
        if split.allow_leakage
        else blocks_between_units(trials, units, most)
    )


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


def _stratified(group: Ints, folds: int) -> Ints:
    if (smallest := int(np.bincount(group).min())) < max(folds, 2):
        raise InputError(f"every fold needs a person of each class, and the smallest class has {smallest}.")
    return np.argsort(np.argsort(group, kind="stable")) % folds
