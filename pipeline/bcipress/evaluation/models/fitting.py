"""Every fold of every arm as a pure, cached task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bcipress.errors import raise_any
from bcipress.evaluation.core.arrays import Labels
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.models.decoder import Decoder, Features
from bcipress.evaluation.models.interface import Fitted
from bcipress.evaluation.models.scatter import Kept
from bcipress.evaluation.runtime.cache import Cache, key_of
from bcipress.evaluation.runtime.executor import Executor
from bcipress.evaluation.scoring.scorer import outputs_read
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.folds import Fold

Arms = list[tuple[Decoder, Features]]


@dataclass(frozen=True)
class _Task:
    fold: Fold
    seed: int
    shuffles: int
    key: str


def predict(arms: Arms, design: CrossValidation, executor: Executor, metrics: list[str]) -> list[Predictions]:
    cache = executor.cache
    tasks = {decoder.id: list(_tasks(decoder, features, design, cache)) for decoder, features in arms}
    fits = {task.key: cache.get(task.key) for own in tasks.values() for by_seed in own for task in by_seed}
    groups: dict[str | None, Arms] = {}
    for decoder, features in arms:
        groups.setdefault(decoder.thread_group(features), []).append((decoder, features))
    for group in sorted(groups, key=lambda name: not name):
        alike = groups[group]
        threads = alike[0][0].threads(group)
        waiting = {
            task.key: (decoder, features, task)
            for decoder, features in alike
            # One person's calibration budgets come together, since they share sums.
            for by_seed in sorted(tasks[decoder.id], key=lambda own: own[0].fold.test[-1])
            for task in by_seed
            if fits[task.key] is None
        }
        calls, size = _calls(design, [*waiting.values()]), max(features.size for _, features in alike)
        for key, fitted in executor.run(calls, len(waiting), "Fitting", threads=threads, size=size):
            cache.put(key, fitted)
            fits[key] = fitted
    for decoder, _ in arms:
        own_fits = (fits[task.key] for by_seed in tasks[decoder.id] for task in by_seed)
        unsound = {output for each in own_fits for output in each.unsound}
        _check_outputs(decoder, unsound, metrics, design.trials.one_label_each)
    if "probabilities" not in outputs_read(metrics, one_label_each=False):
        fits = {key: replace(fitted, probabilities=None) for key, fitted in fits.items()}
    done = {name: [(own[0].fold, [fits[task.key] for task in own]) for own in tasks[name]] for name in tasks}
    return [
        decoder.gathered(each.id, done[decoder.id], _seeds_then_shuffles)
        for each in design.conditions
        for decoder, _ in arms
        if each.id in decoder.conditions
    ]


def _check_outputs(decoder: Decoder, unsound: set[str], metrics: list[str], one_label_each: bool) -> None:
    raise_any(
        f"{decoder.where}: {metric} would be wrong for {decoder.id!r}. Its predict_proba gives values "
        "that are negative or do not add up to 1"
        f"{', and that contradict its predicted classes' * ('scores' in unsound)}. "
        f"Leave out {metric}, or use another estimator."
        for metric in metrics
        if unsound & outputs_read([metric], one_label_each)
    )


def _seeds_then_shuffles(by_seed: list[Labels]) -> Labels:
    return np.concatenate([*(each[:1] for each in by_seed), by_seed[0][1:]])


def inputs_key(decoder: Decoder, features: Features, design: CrossValidation, cache: Cache) -> str:
    trials = design.trials
    rules = {id(fold.rule): vars(fold.rule).values() for fold in design.folds}
    inner = (part for rule in rules.values() for part in rule)
    return key_of(decoder.key(cache), features.key, trials.classes, trials.person, trials.session, *inner)


def _tasks(
    decoder: Decoder, features: Features, design: CrossValidation, cache: Cache
) -> Iterator[list[_Task]]:
    """Yield each fold's tasks by seed. Only the first seed is fitted to the shuffles."""
    inputs, seeds = inputs_key(decoder, features, design, cache), decoder.seeds(design)
    shuffled = decoder.shuffles and (decoder.shuffles, design.shuffler.key, cache.code_of(design.shuffler))
    for fold in decoder.folds(design):
        rows = decoder.training_rows(fold)
        key = key_of(inputs, rows, len(fold.calibration), fold.test, design.trials.labels[rows])
        first = _Task(fold, seeds[0], decoder.shuffles, key_of(key, seeds[0], shuffled))
        yield [first, *(_Task(fold, seed, 0, key_of(key, seed, 0)) for seed in seeds[1:])]


def _calls(
    design: CrossValidation, waiting: list[tuple[Decoder, Features, _Task]]
) -> Iterator[tuple[str, Callable[[], Fitted]]]:
    """Hold one arm's features at a time."""
    loaded = None
    for decoder, features, task in waiting:
        if features.key != loaded:
            loaded, values, kept = features.key, features.load(), Kept()
        labels = design.label_sets(decoder.training_rows(task.fold), task.shuffles)
        yield (
            task.key,
            partial(decoder.fit, decoder.given(values, design, task.fold, labels, task.seed, kept)),
        )
