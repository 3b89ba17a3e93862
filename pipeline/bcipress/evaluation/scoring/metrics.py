"""Each metric as a pure function of one person's trials, for all label sets at once.

A metric takes `truth` (trials,), `output` and the number of classes, and returns (label sets,). The output is
predicted classes (label sets, trials), scores (label sets, trials, classes), or continuous values.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bcipress.evaluation.core.arrays import Floats, Ints, Labels
from bcipress.evaluation.core.trial_set import Truth


def _counts(truth: Ints, predicted: Ints, classes: int) -> tuple[Floats, Ints, Ints]:
    """Return, by class: correct predictions, true trials, and all predictions."""
    cells = (predicted + classes * np.arange(len(predicted))[:, None]).ravel()
    size = classes * len(predicted)
    hits = np.bincount(cells, (predicted == truth).ravel(), size).reshape(-1, classes)
    return (
        hits.astype(float),
        np.bincount(truth, minlength=classes),
        np.bincount(cells, None, size).reshape(-1, classes),
    )


def accuracy(truth: Ints, predicted: Ints, classes: int) -> Floats:
    return np.asarray((predicted == truth).mean(-1))


def balanced_accuracy(truth: Ints, predicted: Ints, classes: int) -> Floats:
    hits, true, _ = _counts(truth, predicted, classes)
    return np.asarray((hits / true).mean(-1))


def macro_f1(truth: Ints, predicted: Ints, classes: int) -> Floats:
    hits, true, claimed = _counts(truth, predicted, classes)
    return np.asarray((2 * hits / (true + claimed)).mean(-1))


def cohen_kappa(truth: Ints, predicted: Ints, classes: int) -> Floats:
    hits, true, claimed = _counts(truth, predicted, classes)
    by_chance = claimed @ true / len(truth) ** 2
    return np.asarray((hits.sum(-1) / len(truth) - by_chance) / (1 - by_chance))


def top3_accuracy(truth: Ints, scores: Floats, classes: int) -> Floats:
    """Of tied classes the earlier ranks higher, so that a constant score gets no more than three."""
    best = np.argsort(-scores, axis=-1, kind="stable")[..., :3]
    return np.asarray((best == truth[:, None]).any(-1).mean(-1))


def _each_against_the_rest(truth: Ints, scores: Floats, classes: int) -> Iterator[tuple[Floats, Floats]]:
    """Yield the scores of a class's own trials and of the others. Of two classes, only the last."""
    for positive in range(classes == 2, classes):
        yield scores[:, truth == positive, positive], scores[:, truth != positive, positive]


def _below(values: Floats, among: Floats, side: Literal["left", "right"] = "left") -> Ints:
    """Count how many of `among` lie below each value; with "right", below or level with it."""
    return np.array(
        [np.searchsorted(row, own, side) for row, own in zip(np.sort(among), values, strict=True)]
    )


def auroc(truth: Ints, scores: Floats, classes: int) -> Floats:
    """How often a class's trial outscores another trial, ties counting half."""
    areas = [
        (_below(own, others) + _below(own, others, "right")).mean(-1) / (2 * others.shape[1])
        for own, others in _each_against_the_rest(truth, scores, classes)
    ]
    return np.asarray(np.mean(areas, axis=0))


def average_precision(truth: Ints, scores: Floats, classes: int) -> Floats:
    """The mean, over a class's trials, of the precision with the threshold at that trial's score."""
    precisions = []
    for own, others in _each_against_the_rest(truth, scores, classes):
        right, wrong = own.shape[1] - _below(own, own), others.shape[1] - _below(own, others)
        precisions.append((right / (right + wrong)).mean(-1))
    return np.asarray(np.mean(precisions, axis=0))


def mean_absolute_error(truth: Floats, predicted: Floats, classes: int) -> Floats:
    return np.asarray(np.abs(predicted - truth).mean((1, 2)))


@dataclass(frozen=True)
class Scorer:
    compute: Callable[[Labels, Labels, int], Floats]
    reads: Literal["classes", "scores", "values"]
    chance: Callable[[int], float | None] = lambda classes: None
    """Given the number of classes, or 0 where that is not known."""
    ranks_trials: bool = False
    """Whether it compares one trial's score with another's, which holds only within one fitted model."""


SCORERS = {
    "balanced_accuracy": Scorer(balanced_accuracy, "classes", lambda k: 1 / k if k else None),
    "accuracy": Scorer(accuracy, "classes"),
    "top3_accuracy": Scorer(top3_accuracy, "scores", lambda k: 3 / k if k > 3 else None),
    "macro_f1": Scorer(macro_f1, "classes"),
    "cohen_kappa": Scorer(cohen_kappa, "classes", lambda k: 0),
    "auroc": Scorer(auroc, "scores", lambda k: 0.5, ranks_trials=True),
    "average_precision": Scorer(average_precision, "scores", ranks_trials=True),
    "mae": Scorer(mean_absolute_error, "values"),
    "equal_axis_mae": Scorer(mean_absolute_error, "values"),
}
FOR_GROUPS = ("balanced_accuracy", "accuracy", "auroc")


def metric_problems(metrics: list[str], truth: Truth) -> Iterator[str]:
    for metric in metrics:
        if (SCORERS[metric].reads == "values") == bool(truth.classes):
            yield f"{metric} does not score {'classes' if truth.classes else 'continuous targets'}."
        elif metric == "top3_accuracy" and len(truth.classes) <= 3:
            yield f"top3_accuracy is always 100% with {len(truth.classes)} classes."
        elif metric == "mae" and len(truth.targets) > 1:
            yield "mae scores one target. For several, use equal_axis_mae."
        elif truth.one_label_each and metric not in FOR_GROUPS:
            yield f"with one label a person, {metric} is not offered. Choose from: {', '.join(FOR_GROUPS)}."
