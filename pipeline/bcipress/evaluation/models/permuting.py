"""Permutation tests: every fold is refitted to relabelled cohorts, a batch at a time, and only means are
kept.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.predictions import OUTPUTS, Predictions
from bcipress.evaluation.models.decoder import Decoder
from bcipress.evaluation.models.fitting import Arms, inputs_key
from bcipress.evaluation.models.scatter import Kept
from bcipress.evaluation.runtime.cache import key_of
from bcipress.evaluation.runtime.executor import Executor
from bcipress.evaluation.runtime.rows import Rows
from bcipress.evaluation.scoring.metrics import SCORERS
from bcipress.evaluation.scoring.scorer import PersonScorer, outputs_read, scorer_for
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.splits.cross_validation import CrossValidation

KEPT_FOR_THE_AUDIT = 3
MOST_VALUES = 1_000_000
"""Of one batch's scores, which bounds the memory whatever the number of permutations."""
Batch = dict[str | None, tuple[dict[str, list[float]], Predictions | None]]
"""By condition: each metric's means, and in the first batch the first few predictions."""


def with_permutations(
    predictions: list[Predictions], arms: Arms, design: CrossValidation, scoring: Scoring, executor: Executor
) -> list[Predictions]:
    batches: dict[str, list[Batch]] = {}
    for decoder, features in (arm for arm in arms if arm[0].permutations):
        cache, scorer = executor.cache, scorer_for(design.trials, predictions, scoring)
        rows = (
            each for fold in design.folds for each in (fold.train, fold.calibration, *fold.tests.values())
        )
        inputs = key_of(inputs_key(decoder, features, design, cache), *rows, *vars(design.permuter).values())
        scored = scoring.metrics, scoring.seconds_per_trial, decoder.conditions, decoder.calibration_only
        inputs = key_of(inputs, scored, decoder.seeds(design), cache.code_of(_fit_and_score))
        parts = {key_of(inputs, numbers): numbers for numbers in _batches(decoder, design)}
        done = {key: cache.get(key) for key in parts}
        waiting = {key: numbers for key, numbers in parts.items() if done[key] is None}
        tasks = _tasks(waiting, features.load, partial(_fit_and_score, decoder, design, scorer))
        threads = decoder.threads(decoder.thread_group(features))
        for key, batch in executor.run(tasks, len(waiting), "Permuting", threads=threads, size=features.size):
            cache.put(key, batch)
            done[key] = batch
        batches[decoder.id] = list(done.values())

    def extended(each: Predictions) -> Predictions:
        own = [batch[each.key.condition] for batch in batches[each.key.arm]]
        means = {metric: [mean for part, _ in own for mean in part[metric]] for metric in own[0][0]}
        return replace(each, null_means=means, permuted=own[0][1])

    return [extended(each) if each.key.arm in batches else each for each in predictions]


def _batches(decoder: Decoder, design: CrossValidation) -> list[range]:
    """A model that fits label sets one by one gets small batches, which spread over workers and resume."""
    trials, variants = design.trials, len(decoder.models)
    values = (
        len(trials.labels) * len(trials.classes or trials.targets) * max(variants, len(decoder.conditions))
    )
    size = int(np.clip(MOST_VALUES // values, KEPT_FOR_THE_AUDIT, 250 if decoder.model.vectorised else 25))
    return [
        range(decoder.permutations)[start : start + size] for start in range(0, decoder.permutations, size)
    ]


def _tasks(
    waiting: dict[str, range], load: Callable[[], Floats], work: Callable[[Rows, Kept, range], Batch]
) -> Iterator[tuple[str, Callable[[], Batch]]]:
    features, kept = Rows(load()), Kept()
    for key, numbers in waiting.items():
        yield key, partial(work, features, kept, numbers)


def _fit_and_score(
    decoder: Decoder, design: CrossValidation, scorer: PersonScorer, rows: Rows, kept: Kept, numbers: range
) -> Batch:
    features, labels, seeds = rows.taken(), design.permuter.labels_of(numbers), decoder.seeds(design)
    metrics, done = scorer.scoring.metrics_for(design.trials), []
    unread: dict[str, Any] = dict.fromkeys({*OUTPUTS} - outputs_read(metrics, design.trials.one_label_each))
    for fold in decoder.folds(design):
        own = labels[:, decoder.training_rows(fold)]
        fits = (decoder.fit(decoder.given(features, design, fold, own, seed, kept)) for seed in seeds)
        done.append((fold, [replace(each, **unread) for each in fits]))
    batch: Batch = {}
    for condition in decoder.conditions:
        each = decoder.gathered(
            condition, done, lambda by_seed: np.stack(by_seed, 1).reshape(-1, *by_seed[0].shape[1:])
        )
        truths = np.repeat(labels, len(seeds), axis=0)
        means = {
            metric: scorer.means(each, metric, truths).reshape(-1, len(seeds)).mean(1).tolist()
            for metric in metrics
            if SCORERS[metric].output(each) is not None
        }
        first = each.of_sets(slice(KEPT_FOR_THE_AUDIT * len(seeds)))
        batch[condition] = means, None if numbers.start else first
    return batch
