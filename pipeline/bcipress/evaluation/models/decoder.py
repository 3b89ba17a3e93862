"""An arm that is ready to be fitted: what it is given in a fold, and how its folds' outputs are joined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bcipress.errors import InputError, located
from bcipress.evaluation.core.arrays import Floats, Ints, Labels
from bcipress.evaluation.core.predictions import OUTPUTS, LabelSets, Predictions, ranking_scores
from bcipress.evaluation.models.interface import ALONE, Fitted, FoldData, Model, Owners
from bcipress.evaluation.models.scatter import MOST_PARTS, Kept, Parts
from bcipress.evaluation.models.tuning import Tuning
from bcipress.evaluation.runtime.cache import Cache, identity_of, key_of
from bcipress.evaluation.runtime.executor import Threads
from bcipress.evaluation.runtime.rows import Rows
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.folds import Fold
from bcipress.release.key import Key
from bcipress.release.model import Training


@dataclass(frozen=True)
class Features:
    """An arm's values for every trial, which are joined only when a fit needs them."""

    load: Callable[[], Floats]
    key: str
    size: int
    """In bytes."""


@dataclass(frozen=True, kw_only=True)
class Decoder:
    id: str
    where: str
    """Its place in the study file."""
    model: Model
    tuning: Tuning | None
    conditions: list[str | None]
    calibration_only: bool
    shuffles: int
    permutations: int
    channels: tuple[str, ...]
    hz: float

    @property
    def models(self) -> list[Model]:
        return self.tuning.variants if self.tuning else [self.model]

    def key(self, cache: Cache) -> str:
        """Cover all that decides a fit, besides its rows, labels and seed."""
        tuned = self.tuning and (
            self.tuning.metric,
            self.tuning.seconds_per_trial,
            cache.code_of(self.tuning),
        )
        return key_of(
            *map(identity_of, self.models), cache.code_of(self.model), tuned, self.channels, self.hz
        )

    def seeds(self, design: CrossValidation) -> list[int]:
        return self.model.declared_seeds() or [design.shuffler.seed]

    def folds(self, design: CrossValidation) -> list[Fold]:
        return [fold for fold in design.folds if not fold.tests.keys().isdisjoint(self.conditions)]

    def training_rows(self, fold: Fold) -> Ints:
        return fold.calibration if self.calibration_only else np.concatenate([fold.train, fold.calibration])

    def given(
        self,
        features: Floats,
        design: CrossValidation,
        fold: Fold,
        labels: Labels,
        seed: int,
        kept: Kept | None = None,
    ) -> Callable[[], FoldData]:
        """`labels` are those of `training_rows`. This is the only way by which a model meets a label.

        `kept` belongs to these `features`.
        """
        trials, rows = design.trials, self.training_rows(fold)
        owners = Owners(trials.person, trials.session, np.arange(len(trials.labels)))
        # Each fold begins with another part, so that threads do not all compute the same one.
        part = (design.atoms[rows] - design.atoms[fold.test[0]]) % MOST_PARTS
        part[len(rows) - len(fold.calibration) :] = MOST_PARTS
        return partial(
            _fold_data,
            # A model that learns nothing is spared a copy of the training windows.
            train=Rows(features, rows if self.model.learns or self.tuning else rows[:0]),
            labels=labels,
            test=Rows(features, fold.test),
            classes=len(trials.classes),
            seed=seed,
            channels=self.channels,
            hz=self.hz,
            train_owners=owners[rows],
            test_owners=owners[fold.test],
            calibration=0 if self.calibration_only else len(fold.calibration),
            rule=fold.rule[fold.calibration if self.calibration_only else fold.train],
            class_names=trials.classes,
            parts=Parts(rows, part, kept or Kept()),
        )

    def fit(self, given: Callable[[], FoldData]) -> Fitted:
        with located(self.where):
            fitted = (self.tuning or self.model).fit_predict(given())
            if not all(
                np.isfinite(each).all() for name in OUTPUTS if (each := getattr(fitted, name)) is not None
            ):
                raise InputError("the model gave values that are not finite.")
        return fitted

    def thread_group(self, features: Features) -> str | None:
        """It depends on the free memory, so ask once and keep the answer."""
        groups = {each.thread_group(features.size) for each in self.models}
        return groups.pop() if len(groups) == 1 else None

    def threads(self, group: str | None) -> Threads:
        if not group:
            return Threads.NONE
        if group == ALONE:
            return Threads.ALONE
        return Threads.ANY if self.model.vectorised else Threads.ONE_BLAS_THREAD

    def gathered(
        self,
        condition: str | None,
        done: Sequence[tuple[Fold, Sequence[Fitted]]],
        stack: Callable[[list[Any]], Labels],
    ) -> Predictions:
        """`done` holds each fold's fits by seed, and `stack` puts one fold's outputs along the label sets."""
        done = [(fold, fits) for fold, fits in done if condition in fold.tests]
        tests, fits = [fold.tests[condition] for fold, _ in done], [each for _, own in done for each in own]
        order = np.argsort(rows := np.concatenate(tests))

        def joined(output: str) -> Any:
            if any(getattr(each, output) is None for each in fits):
                return None
            blocks = [
                stack([getattr(each, output) for each in own])[:, np.searchsorted(fold.test, test)]
                for (fold, own), test in zip(done, tests, strict=True)
            ]
            return np.concatenate(blocks, axis=1)[:, order]

        scores, epochs = joined("scores"), [each.epochs for each in fits if each.epochs is not None]
        seconds = [each.seconds for each in fits if each.seconds is not None]
        devices = " and ".join(sorted({each.device or "cpu" for each in fits}))
        kept = (min(epochs), max(epochs)) if epochs else None
        return Predictions(
            key=Key(self.id, condition),
            rows=rows[order],
            folds=np.repeat(np.arange(len(tests)), [len(test) for test in tests])[order],
            predicted=joined("predicted"),
            scores=None if scores is None else ranking_scores(scores),
            probabilities=joined("probabilities"),
            sets=LabelSets(tuple(self.model.declared_seeds()), self.shuffles),
            converged=all(each.converged for each in fits),
            trainable_parameters=fits[0].trainable_parameters,
            training=Training(fits=len(fits), seconds=round(sum(seconds), 3), device=devices, epochs=kept)
            if seconds
            else None,
            uses_test_batch=any(each.uses_test_batch for each in fits),
            chosen=[each.chosen for each in fits if each.chosen is not None],
        )


def _fold_data(train: Rows, test: Rows, **others: Any) -> FoldData:
    return FoldData(train=train.taken(), test=test.taken(), **others)
