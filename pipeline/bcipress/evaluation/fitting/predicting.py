"""Every fold of every arm as a pure, cached task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.arms import ArmPlan
from bcipress.evaluation.arrays import Floats, Labels
from bcipress.evaluation.cache import identity_of, key_of
from bcipress.evaluation.experiment import Experiment
from bcipress.evaluation.fitting.problem import Fitted, Model, Problem
from bcipress.evaluation.scoring.records import Predictions
from bcipress.evaluation.workshop import Workshop
from bcipress.release.model import Training

SMALL = 64_000_000
"""Bytes of features. Below it folds run side by side; above it BLAS fills the cores with less memory."""


@dataclass(frozen=True)
class _Task:
    arm: ArmPlan
    fold: int
    seed: int
    shuffles: int
    key: str


def predict(experiment: Experiment, workshop: Workshop) -> list[Predictions]:
    tasks = {arm.id: list(_tasks(experiment, arm)) for arm in experiment.arms}
    by_key = {task.key: task for own in tasks.values() for task in own}
    fits = {key: workshop.cache.get(key) for key in by_key}
    waiting = [task for key, task in by_key.items() if fits[key] is None]
    threads = all(arm.model.thread_safe and experiment.feature_bytes(arm) < SMALL for arm in experiment.arms)
    for key, fitted in workshop.run(_calls(experiment, waiting), len(waiting), "Fitting", threads=threads):
        workshop.cache.put(key, fitted)
        fits[key] = fitted
    return [
        _gathered(experiment, arm, condition, [(task, fits[task.key]) for task in tasks[arm.id]])
        for condition, arm in product(experiment.conditions, experiment.arms)
    ]


def _tasks(experiment: Experiment, arm: ArmPlan) -> Iterator[_Task]:
    inputs = key_of(experiment.features_key(arm), identity_of(arm.model), len(experiment.truth.classes))
    seeds = arm.model.declared_seeds() or [experiment.shuffler.seed]
    for (number, fold), seed in product(enumerate(experiment.folds), seeds):
        shuffles = arm.shuffles if seed == seeds[0] else 0
        shuffled = shuffles and (shuffles, experiment.shuffler.key)
        key = key_of(inputs, fold.train, fold.test, experiment.truth.values[fold.train], shuffled, seed)
        yield _Task(arm, number, seed, shuffles, key)


def _calls(experiment: Experiment, tasks: list[_Task]) -> Iterator[tuple[str, Callable[[], Fitted]]]:
    """Copy a fold's rows only when its turn comes, and hold one arm's features at a time."""
    arm = None
    features: Floats = np.empty(0)
    for task in tasks:
        if task.arm is not arm:
            arm, features = task.arm, experiment.features(task.arm)
        fold = experiment.folds[task.fold]
        problem = Problem(
            train=features[fold.train],
            labels=experiment.label_sets(fold, task.shuffles),
            test=features[fold.test],
            classes=len(experiment.truth.classes),
            seed=task.seed,
            channels=experiment.channels_of(task.arm),
            hz=experiment.hz_of(task.arm),
        )
        yield task.key, partial(_fit, task.arm.model, problem, task.arm.where)


def _fit(model: Model, problem: Problem, where: str) -> Fitted:
    try:
        fitted = model.fit_predict(problem)
    except InputError as error:
        raise InputError(*(f"{where}: {cause}" for cause in error.problems)) from error
    if not all(
        np.isfinite(values).all() for values in (fitted.predicted, fitted.scores) if values is not None
    ):
        raise InputError(f"{where}: the model gave values that are not finite.")
    return fitted


def _gathered(
    experiment: Experiment, arm: ArmPlan, condition: str | None, done: list[tuple[_Task, Fitted]]
) -> Predictions:
    by_fold: dict[int, list[Fitted]] = {}
    for task, fitted in done:
        if condition in experiment.folds[task.fold].tests:
            by_fold.setdefault(task.fold, []).append(fitted)
    tests = [experiment.folds[number].tests[condition] for number in by_fold]
    places = [
        np.searchsorted(experiment.folds[number].test, rows)
        for number, rows in zip(by_fold, tests, strict=True)
    ]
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
        key=arm.key(condition),
        rows=rows[order],
        folds=np.repeat(np.arange(len(tests)), [len(test) for test in tests])[order],
        predicted=stacked("predicted"),
        scores=None if fits[0].scores is None else stacked("scores"),
        seeds=tuple(arm.model.declared_seeds()),
        converged=all(fitted.converged for fitted in fits),
        trainable_parameters=fits[0].trainable_parameters,
        training=Training(fits=len(fits), seconds=round(sum(seconds), 3), device=devices)
        if seconds
        else None,
    )
