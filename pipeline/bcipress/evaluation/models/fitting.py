"""Every fold of every arm as a pure, cached task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product

import numpy as np

from bcipress.errors import InputError, located
from bcipress.evaluation.core.arrays import Floats, Labels
from bcipress.evaluation.core.predictions import LabelSets, Predictions
from bcipress.evaluation.models.interface import Fitted, FoldData, Model, Owners
from bcipress.evaluation.runtime.cache import Cache, identity_of, key_of
from bcipress.evaluation.runtime.executor import Executor
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.folds import Fold
from bcipress.release.key import Key
from bcipress.release.model import Training

SMALL = 64_000_000
"""Bytes of features. Below it folds run side by side; above it BLAS fills the cores with less memory."""


@dataclass(frozen=True)
class Decoder:
    """An arm, ready to be fitted."""

    id: str
    where: str
    """Its place in the study file."""
    model: Model
    shuffles: int
    features: Callable[[], Floats]
    features_key: str
    feature_bytes: int
    channels: tuple[str, ...]
    hz: float


@dataclass(frozen=True)
class _Task:
    decoder: Decoder
    fold: int
    seed: int
    shuffles: int
    key: str


def predict(decoders: list[Decoder], design: CrossValidation, executor: Executor) -> list[Predictions]:
    tasks = {each.id: list(_tasks(each, design, executor.cache)) for each in decoders}
    by_key = {task.key: task for own in tasks.values() for task in own}
    fits = {key: executor.cache.get(key) for key in by_key}
    waiting = [task for key, task in by_key.items() if fits[key] is None]
    threads = all(each.model.thread_safe and each.feature_bytes < SMALL for each in decoders)
    for key, fitted in executor.run(_calls(design, waiting), len(waiting), "Fitting", threads=threads):
        executor.cache.put(key, fitted)
        fits[key] = fitted
    return [
        _gathered(design.folds, each, condition, [(task, fits[task.key]) for task in tasks[each.id]])
        for condition, each in product(design.conditions, decoders)
    ]


def _tasks(decoder: Decoder, design: CrossValidation, cache: Cache) -> Iterator[_Task]:
    model, trials, shuffler = decoder.model, design.trials, design.shuffler
    given = (
        decoder.features_key,
        decoder.channels,
        decoder.hz,
        len(trials.classes),
        trials.session,
        trials.person,
    )
    inputs, shuffling = key_of(identity_of(model), cache.code_of(model), *given), cache.code_of(shuffler)
    seeds = model.declared_seeds() or [shuffler.seed]
    for (number, fold), seed in product(enumerate(design.folds), seeds):
        shuffles = decoder.shuffles if seed == seeds[0] else 0
        shuffled = shuffles and (shuffles, shuffler.key, shuffling)
        key = key_of(inputs, fold.train, fold.test, trials.labels[fold.train], shuffled, seed)
        yield _Task(decoder, number, seed, shuffles, key)


def _calls(design: CrossValidation, tasks: list[_Task]) -> Iterator[tuple[str, Callable[[], Fitted]]]:
    """Copy a fold's rows only when its turn comes, and hold one arm's features at a time."""
    trials = design.trials
    owners = Owners(trials.person, trials.session, np.arange(len(trials.labels)))
    for _, (*own,) in groupby(tasks, lambda task: task.decoder.id):
        decoder, features = own[0].decoder, own[0].decoder.features()
        for task in own:
            fold = design.folds[task.fold]
            data = FoldData(
                train=features[fold.train],
                labels=design.label_sets(fold, task.shuffles),
                test=features[fold.test],
                classes=len(trials.classes),
                seed=task.seed,
                channels=decoder.channels,
                hz=decoder.hz,
                train_owners=owners[fold.train],
                test_owners=owners[fold.test],
            )
            yield task.key, partial(_fit, decoder.model, data, decoder.where)


def _fit(model: Model, fold: FoldData, where: str) -> Fitted:
    with located(where):
        fitted = model.fit_predict(fold)
        if not all(np.isfinite(each).all() for each in (fitted.predicted, fitted.scores) if each is not None):
            raise InputError("the model gave values that are not finite.")
    return fitted


def _gathered(
    folds: list[Fold], decoder: Decoder, condition: str | None, done: list[tuple[_Task, Fitted]]
) -> Predictions:
    by_fold: dict[int, list[Fitted]] = {}
    for task, fitted in done:
        if condition in folds[task.fold].tests:
            by_fold.setdefault(task.fold, []).append(fitted)
    tests = [folds[number].tests[condition] for number in by_fold]
    places = [np.searchsorted(folds[number].test, rows) for number, rows in zip(by_fold, tests, strict=True)]
    rows = np.concatenate(tests)
    order = np.argsort(rows)

    def stacked(part: str) -> Labels:
        """Label sets are each seed's true labels, then the first seed's shuffles."""
        blocks = []
        for place, fits in zip(places, by_fold.values(), strict=True):
            values = [getattr(fitted, part) for fitted in fits]
            blocks.append(np.concatenate([*(each[:1] for each in values), values[0][1:]])[:, place])
        return np.concatenate(blocks, axis=1)[:, order]

    fits = [fitted for own in by_fold.values() for fitted in own]
    seconds = [fitted.seconds for fitted in fits if fitted.seconds is not None]
    devices = " and ".join(sorted({fitted.device or "cpu" for fitted in fits}))
    return Predictions(
        key=Key(decoder.id, condition),
        rows=rows[order],
        folds=np.repeat(np.arange(len(tests)), [len(test) for test in tests])[order],
        predicted=stacked("predicted"),
        scores=None if fits[0].scores is None else stacked("scores"),
        sets=LabelSets(tuple(decoder.model.declared_seeds()), decoder.shuffles),
        converged=all(fitted.converged for fitted in fits),
        trainable_parameters=fits[0].trainable_parameters,
        training=Training(fits=len(fits), seconds=round(sum(seconds), 3), device=devices)
        if seconds
        else None,
    )
