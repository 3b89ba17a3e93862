"""A study's trials, divided into folds."""

from dataclasses import dataclass

import numpy as np

from bcipress.errors import AuditError, located
from bcipress.evaluation.core.arrays import Labels
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.folds import Fold
from bcipress.evaluation.splits.shuffles import Shuffler
from bcipress.release.key import Key


@dataclass(frozen=True)
class CrossValidation:
    trials: TrialSet
    folds: list[Fold]
    conditions: list[str | None]
    """A study that names no condition has one, which is None."""
    shuffler: Shuffler
    where: str
    """The place of `shuffle_within` in the study file."""

    def label_sets(self, fold: Fold, shuffles: int) -> Labels:
        """Return the labels that a fold may train on. It is the only way by which a model meets a label."""
        with located(self.where):
            return self.shuffler.label_sets(fold.train, self.trials.labels[fold.train], shuffles)

    def require_covered(self, sealed: list[Predictions], arms: list[str], where: str) -> None:
        tested = {
            name: np.sort(np.concatenate([fold.tests[name] for fold in self.folds if name in fold.tests]))
            for name in self.conditions
        }
        same = {each.key for each in sealed} == {Key(arm, name) for arm in arms for name in tested}
        if not (same and all(np.array_equal(each.rows, tested[each.key.condition]) for each in sealed)):
            raise AuditError(f"{where}: its arms or trials are not those of the sealed predictions.")
