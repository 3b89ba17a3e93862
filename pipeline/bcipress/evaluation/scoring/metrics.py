"""Each metric as a pure function of one person's trials, for all label sets at once.

A metric takes the truth, an output and the number of classes, and returns (label sets,). The output is
predicted classes (label sets, trials), scores (label sets, trials, classes), or continuous values. The truth
has a first axis too where labels were permuted. A value that is not defined, as where a class is lacking, is
NaN.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import xlogy

from bcipress.evaluation.core.arrays import Bools, Floats, Ints, Labels
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.core.trial_set import Truth


def _tally(codes: Ints, size: int, weights: Bools | None = None) -> Floats:
    """Count each code within each label set."""
    cells = (codes + size * np.arange(len(codes))[:, None]).ravel()
    counted = np.bincount(cells, None if weights is None else weights.ravel(), size * len(codes))
    return counted.reshape(-1, size).astype(float)


def _counts(truth: Ints, predicted: Ints, classes: int) -> tuple[Floats, Floats]:
    """Return, by class, the correct predictions and the true trials."""
    return _tally(predicted, classes, predicted == truth), _tally(np.atleast_2d(truth), classes)


def accuracy(truth: Ints, predicted: Ints, classes: int) -> Floats:
    return np.asarray((predicted == truth).mean(-1))


def balanced_accuracy(truth: Ints, predicted: Ints, classes: int) -> Floats:
    hits, true = _counts(truth, predicted, classes)
    return np.asarray((hits / true).mean(-1))


def macro_f1(truth: Ints, predicted: Ints, classes: int) -> Floats:
    hits, true = _counts(truth, predicted, classes)
    return np.asarray((2 * hits / (true + _tally(predicted, classes))).mean(-1))


def cohen_kappa(truth: Ints, predicted: Ints, classes: int) -> Floats:
    (hits, true), trials = _counts(truth, predicted, classes), predicted.shape[-1]
    by_chance = (_tally(predicted, classes) * true).sum(-1) / trials**2
    return np.asarray((hits.sum(-1) / trials - by_chance) / (1 - by_chance))


def bits_per_trial(share: Floats, classes: int) -> Floats:
    """Wolpaw's (2002) formula for equally likely classes, and 0 at or below chance."""
    bits = np.log(classes) + xlogy(share, share) + xlogy(1 - share, (1 - share) / (classes - 1))
    return np.where(share <= 1 / classes, 0, bits.clip(0) / np.log(2))


def majority_rate(truth: Ints, predicted: Ints, classes: int) -> Floats:
    return np.asarray(_tally(np.atleast_2d(truth), classes).max(-1) / truth.shape[-1])


def confusion(truth: Ints, predicted: Ints, classes: int) -> Floats:
    """(label sets, true class, predicted class) shares of each true class."""
    counts = _tally(truth * classes + predicted, classes**2).reshape(-1, classes, classes)
    return np.asarray(counts / counts.sum(-1, keepdims=True))


def brier(truth: Ints, probabilities: Floats, classes: int) -> Floats:
    """The squared error summed over classes. For two it is halved, as in scikit-learn."""
    errors = ((probabilities - (truth[..., None] == np.arange(classes))) ** 2).sum(-1)
    return np.asarray(errors.mean(-1) / (2 if classes == 2 else 1))


def top3_accuracy(truth: Ints, scores: Floats, classes: int) -> Floats:
    """Of tied classes the earlier ranks higher, so that a constant score gets no more than three."""
    best = np.argsort(-scores, axis=-1, kind="stable")[..., :3]
    return np.asarray((best == truth[..., None]).any(-1).mean(-1))


def _each_against_the_rest(truth: Ints, scores: Floats, classes: int) -> Iterator[tuple[Bools, Floats]]:
    """Yield which trials are a class's own, and all trials' scores for it. Of two classes, only the last."""
    for positive in range(classes == 2, classes):
        yield np.broadcast_to(truth == positive, scores.shape[:2]), scores[..., positive]


def _twice_the_ranks(scores: Floats) -> tuple[Ints, Ints]:
    """Return the order that sorts each row, and in it twice each rank from 0. Ties share their mean rank."""
    order, places = np.argsort(scores), np.arange(scores.shape[-1])
    rises = np.diff(np.take_along_axis(scores, order, -1), prepend=-np.inf, append=np.inf) > 0
    first = np.maximum.accumulate(np.where(rises[:, :-1], places, 0), axis=-1)
    last = np.minimum.accumulate(np.where(rises[:, 1:], places, places[-1])[:, ::-1], axis=-1)[:, ::-1]
    return order, first + last


def auroc(truth: Ints, scores: Floats, classes: int) -> Floats:
    """How often a class's trial outscores another trial, ties counting half."""
    areas = []
    for is_own, values in _each_against_the_rest(truth, scores, classes):
        (order, ranks), own = _twice_the_ranks(values), is_own.sum(-1)
        wins = (ranks * np.take_along_axis(is_own, order, -1)).sum(-1) - own * (own - 1)
        areas.append(wins / own / (2 * (values.shape[-1] - own)))
    return np.asarray(np.mean(areas, axis=0))


def average_precision(truth: Ints, scores: Floats, classes: int) -> Floats:
    """The mean, over a class's trials, of the precision with the threshold at that trial's score."""

    def of_one_set(is_own: Bools, values: Floats) -> float:
        own = values[is_own]
        right, claimed = (len(among) - np.searchsorted(np.sort(among), own) for among in (own, values))
        return float((right / claimed).mean()) if own.size else np.nan

    precisions = [list(map(of_one_set, *each)) for each in _each_against_the_rest(truth, scores, classes)]
    return np.asarray(np.mean(precisions, axis=0))


def pearson_r(truth: Floats, predicted: Floats, classes: int) -> Floats:
    """Averaged over targets. A constant prediction tracks nothing, and counts as 0."""
    first, second = (side - side.mean(-2, keepdims=True) for side in (truth, predicted))
    r = (first * second).sum(-2) / np.sqrt((first**2).sum(-2) * (second**2).sum(-2))
    r = np.where(np.ptp(predicted, axis=-2) <= 1e-12 * np.abs(predicted).max(-2), 0, r.clip(-1, 1))
    return np.asarray(np.where((np.ptp(truth, axis=-2) > 0) & (truth.shape[-2] > 2), r, np.nan).mean(-1))


def mean_absolute_error(truth: Floats, predicted: Floats, classes: int) -> Floats:
    return np.asarray(np.abs(predicted - truth).mean((1, 2)))


@dataclass(frozen=True)
class Scorer:
    compute: Callable[[Labels, Labels, int], Floats]
    reads: Literal["classes", "scores", "probabilities", "values"]
    chance: Callable[[int], float | None] = lambda classes: None
    """Given the number of classes, or 0 where that is not known."""
    ranks_trials: bool = False
    """Whether it compares one trial's score with another's, which holds only within one fitted model."""

    def output(self, predictions: Predictions) -> Labels | None:
        named = {"scores": predictions.scores, "probabilities": predictions.probabilities}
        return named.get(self.reads, predictions.predicted)


SCORERS = {
    "balanced_accuracy": Scorer(balanced_accuracy, "classes", lambda k: 1 / k if k else None),
    "accuracy": Scorer(accuracy, "classes"),
    "top3_accuracy": Scorer(top3_accuracy, "scores", lambda k: 3 / k if k > 3 else None),
    "macro_f1": Scorer(macro_f1, "classes"),
    "cohen_kappa": Scorer(cohen_kappa, "classes", lambda k: 0),
    "auroc": Scorer(auroc, "scores", lambda k: 0.5, ranks_trials=True),
    "average_precision": Scorer(average_precision, "scores", ranks_trials=True),
    "brier": Scorer(brier, "probabilities"),
    # A rate cannot be negative, so its mean under chance is above 0, and it has no chance level to clear.
    "itr": Scorer(balanced_accuracy, "classes"),
    "pearson_r": Scorer(pearson_r, "values", lambda k: 0, ranks_trials=True),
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
