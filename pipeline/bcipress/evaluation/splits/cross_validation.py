"""A study's trials, divided into folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bcipress.errors import located
from bcipress.evaluation.core.arrays import Ints, Labels
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.folds import Fold, Folding
from bcipress.evaluation.splits.permutations import Permuter, membership
from bcipress.evaluation.splits.settings import PlannedCondition
from bcipress.evaluation.splits.shuffles import Shuffler


@dataclass(frozen=True)
class CrossValidation:
    trials: TrialSet
    conditions: list[PlannedCondition]
    folds: list[Fold]
    foldings: dict[str | None, Folding]
    shuffler: Shuffler
    where: str
    """The place of `shuffle_within` in the study file."""

    def label_sets(self, rows: Ints, shuffles: int) -> Labels:
        """Return the true labels of some training rows, then each shuffle of them."""
        with located(self.where):
            return self.shuffler.label_sets(rows, self.trials.labels[rows], shuffles)

    def tests(self, condition: str | None) -> list[Ints]:
        """Return the rows that each of a condition's folds scores."""
        return [fold.tests[condition] for fold in self.folds if condition in fold.tests]

    @cached_property
    def atoms(self) -> Ints:
        """Give one number to trials that the same folds train on."""
        return membership(
            len(self.trials.labels), [*{id(fold.train): fold.train for fold in self.folds}.values()]
        )

    @cached_property
    def permuter(self) -> Permuter:
        trials, conditions = self.trials, self.conditions
        sides: list[Ints] = [np.flatnonzero(selected(trials.columns, each.train)) for each in conditions]
        sides += [np.concatenate(self.tests(each.id)) for each in conditions]
        # Conditions come one by one, since all their folds together may leave nothing to move.
        by_condition = [
            [
                rows
                for fold in self.folds
                if each.id in fold.tests
                for rows in (fold.calibration, fold.tests[each.id])
            ]
            for each in conditions
        ]
        parts = [membership(len(trials.labels), row_sets) for row_sets in (sides, *by_condition)]
        row_sets = [fold.train for fold in self.folds] + [rows for own in by_condition for rows in own]
        with located(self.where):
            return Permuter.over(trials, self.shuffler, parts, row_sets)
