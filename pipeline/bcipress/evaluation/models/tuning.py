"""Nested tuning: a model's settings are chosen within each fold, on its training rows alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats, Ints, Labels, combined, groups_of, is_constant_within
from bcipress.evaluation.core.predictions import OUTPUTS, Predictions, ranking_scores
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.models.interface import Fitted, FoldData, Model, Owners
from bcipress.evaluation.models.scatter import MOST_PARTS, Parts
from bcipress.evaluation.scoring.metrics import SCORERS
from bcipress.evaluation.scoring.scorer import outputs_read, scorer_for
from bcipress.evaluation.scoring.scores import TIE
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.splits.inner import Sides
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS


def combinations(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """In the order in which they are listed, with the last key changing fastest."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


_NO_IDS = pl.DataFrame()


@dataclass(frozen=True, kw_only=True)
class _InnerTruth(Truth):
    """A fold knows its people by number alone."""

    owners: Owners

    @cached_property
    def people(self) -> list[str]:
        return list(map(str, np.unique(self.owners.person)))

    @cached_property
    def person(self) -> Ints:
        return np.unique(self.owners.person, return_inverse=True)[1]

    @cached_property
    def session(self) -> Ints:
        return np.unique(self.owners.session, return_inverse=True)[1]


@dataclass(frozen=True)
class Tuning:
    variants: list[Model]
    metric: str
    seconds_per_trial: float | None = None

    def fit_predict(self, fold: FoldData) -> Fitted:
        """Tune for each label set apart, as a shuffle or a permutation must."""
        sides = [(train, test) for train, test in fold.inner_folds() if len(train) >= fold.classes]
        part = np.zeros(len(fold.train), dtype=int)
        for number, (_, test) in enumerate(sides):
            part[test] = 1 + number % MOST_PARTS
        fold = replace(fold, parts=Parts(np.arange(len(part)), part))
        best = self._best(fold, sides)
        sets = [np.flatnonzero(best == number) for number in dict.fromkeys(best)]
        fits = [self.variants[best[own[0]]].fit_predict(fold.with_labels(fold.labels[own])) for own in sets]
        order = np.argsort(np.concatenate(sets))
        outputs: dict[str, Any] = {
            name: joined[order] for name in OUTPUTS if (joined := _joined(fits, name, 0)) is not None
        }
        tuned: Fitted = replace(fits[0], **outputs)
        return replace(tuned, chosen=int(best[0]), converged=all(each.converged for each in fits))

    def _best(self, fold: FoldData, sides: list[Sides]) -> Ints:
        read = outputs_read([self.metric], is_constant_within(fold.labels[0], fold.train_owners.person))
        fits = [self._inner_fits(fold.inner(train, test), read) for train, test in sides]
        rows = np.concatenate([test for _, test in sides])
        outputs: dict[str, Any] = {name: _joined(fits, name, 1) for name in OUTPUTS}
        numbers = np.repeat(np.arange(len(sides)), [len(test) for _, test in sides])
        predictions = Predictions(Key("inner"), np.arange(len(rows)), numbers, **outputs)
        if SCORERS[self.metric].output(predictions) is None:
            raise InputError(
                f"tuning goes by {self.metric}, and this model gives no {SCORERS[self.metric].reads}."
            )

        owners, labels = fold.train_owners[rows], fold.labels[:, rows]
        means = np.empty((len(self.variants), len(labels)))
        # Which trials are scored together depends on where every class is present, and so on the labels.
        for own in _alike(labels, combined(owners.session, numbers), fold.classes):
            truth = _InnerTruth(_NO_IDS, labels[own[0]], tuple(map(str, range(fold.classes))), owners=owners)
            scorer = scorer_for(truth, [predictions], Scoring(seconds_per_trial=self.seconds_per_trial))
            sets = (own + len(labels) * np.arange(len(self.variants))[:, None]).ravel()
            part = predictions if len(own) == len(labels) else predictions.of_sets(sets)
            found = scorer.means(part, self.metric, np.concatenate([labels[own]] * len(self.variants)))
            means[:, own] = found.reshape(len(self.variants), -1)
        merit = np.nan_to_num(-means if METRICS[self.metric].lower_is_better else means, nan=-np.inf)
        return np.asarray((merit >= merit.max(0) - TIE).argmax(0))

    def _inner_fits(self, inner: FoldData, read: set[str]) -> Fitted:
        """Return every variant's outputs, one after another along the label sets."""
        lacking = np.zeros(len(inner.labels), dtype=bool)
        for number in range(inner.classes):
            lacking |= ~(inner.labels == number).any(1)
        if lacking.any():
            # No model can be fitted without a class, so this fold must favour no variant.
            inner.labels[lacking] = np.arange(len(inner.train)) % inner.classes
        fits = self.variants[0].fit_grid(self.variants, inner)
        outputs: dict[str, Any] = {name: _joined(fits, name, 0) for name in OUTPUTS if name in read}
        if outputs.get("scores") is not None:
            outputs["scores"] = ranking_scores(outputs["scores"])
        for values in (each for each in outputs.values() if each is not None and lacking.any()):
            values[np.tile(lacking, len(fits))] = 0
        return Fitted(**outputs)


def _alike(labels: Labels, cells: Ints, classes: int) -> list[Ints]:
    """Group the label sets in which the same cells hold the same classes."""
    if not classes or len(labels) == 1:
        return [np.arange(len(labels))]
    held = np.zeros((len(labels), (cells.max() + 1) * classes), dtype=bool)
    np.put_along_axis(held, cells * classes + labels, True, axis=1)
    patterns: dict[bytes, int] = {}
    return groups_of(np.array([patterns.setdefault(each.tobytes(), len(patterns)) for each in held]))


def _joined(fits: list[Fitted], output: str, axis: int) -> Floats | None:
    parts = [getattr(each, output) for each in fits]
    return None if any(part is None for part in parts) else np.concatenate(parts, axis=axis)
