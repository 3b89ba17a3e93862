"""Which of a held-out person's or session's trials calibrate a model, and which are scored."""

from dataclasses import dataclass

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Bools, Ints, combined, groups_of, is_constant_within
from bcipress.evaluation.core.names import numbered_values
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.leakage import WHY_NOT, label_units, near_in_time
from bcipress.evaluation.splits.settings import PlannedCondition


@dataclass(frozen=True)
class Calibration:
    """A value a trial."""

    owner: Ints
    """The held-out person or session, who gets a fit of their own."""
    turn: Ints
    """Its place among the owner's trials of its class, from 0. A budget of N takes those below N."""
    is_early: Bools
    """Whether it comes no later than the last trial that the largest budget takes."""
    is_scored: Bools


def in_time_order(trials: TrialSet) -> Ints:
    return np.lexsort((np.nan_to_num(trials.start), trials.recording))


def plan_calibration(trials: TrialSet, condition: PlannedCondition) -> Calibration:
    """Without budgets, every trial that the condition tests is scored."""
    split, tested = condition.split, selected(trials.columns, condition.test)
    turn, is_early = np.full(len(tested), len(tested)), np.zeros_like(tested)
    if not (largest := max(split.calibration, default=0)):
        return Calibration(trials.person, turn, is_early, tested)
    if is_constant_within(trials.labels, trials.person):
        raise InputError("each person has one label, so a calibration trial would give their answer away.")
    if split.makes_blocks(trials.columns.columns):
        raise InputError('calibration needs a held-out "person", "session" or "run", not blocks.')

    owner = combined(trials.person, numbered_values(trials.columns[split.hold_out[0]]))
    label = trials.labels if trials.classes else np.zeros(len(tested), dtype=int)
    order = in_time_order(trials)
    order, is_scored, units = order[tested[order]], np.zeros_like(tested), label_units(trials)
    has_later = False
    for rows in (order[own] for own in groups_of(owner[order])):
        for of_class in groups_of(label[rows]):
            turn[rows[of_class]] = np.arange(len(of_class))
        taken = np.flatnonzero(turn[rows] < largest)
        early, later = np.split(rows, [taken[-1] + 1])
        is_early[early] = True
        if len(taken) == largest * max(1, len(trials.classes)) and later.size:
            has_later = True
            shares_a_unit = np.isin(units[later], units[rows[taken]]) & (not split.allow_leakage)
            is_scored[later[~shares_a_unit & ~near_in_time(trials, later, rows[taken], split.gap)]] = True
    if not has_later:
        raise InputError(f"after {largest} calibration trials of each class, no trial is left to score.")
    if not is_scored.any():
        raise InputError(
            f"every later trial shares an event or a one-label recording with a calibration trial. {WHY_NOT}"
        )
    return Calibration(owner, turn, is_early, is_scored)
