"""Per-person scores, from sealed predictions and the truth."""

from functools import partial

import numpy as np

from bcipress.errors import InputError, raise_any
from bcipress.evaluation.core.arrays import Floats, Ints, combined, groups_of
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.scoring.metrics import SCORERS, auroc, metric_problems
from bcipress.evaluation.scoring.scores import GroupScores, Scores
from bcipress.evaluation.scoring.settings import Scoring

FOLDS_APART = "A person’s folds were scored apart and averaged."
FOLDS_POOLED = (
    "Some folds lack a class, so a person’s folds were scored together, which can pull a score below chance."
)
RANKED_APART = "Metrics that rank trials were averaged over the folds that hold every class."


def score(truth: Truth, predictions: list[Predictions], scoring: Scoring) -> Scores:
    """An arm that gives no scores goes without the metrics that need them, unless one is primary."""
    metrics = scoring.metrics_for(truth)
    raise_any(metric_problems(metrics, truth))
    for metric in (metric for metric in metrics if SCORERS[metric].reads == "scores"):
        lacking = [str(each.key) for each in predictions if each.scores is None]
        if lacking and (metric == metrics[0] or len(lacking) == len(predictions)):
            raise InputError(
                f"{metric} needs probabilities or decision scores, and {lacking[0]!r} gives none."
            )

    scorer = (GroupScorer if truth.one_label_each else TrialScorer)(truth, predictions)
    values = {
        each.key: {
            metric: scorer.values(each, metric)
            for metric in metrics
            if each.scores is not None or SCORERS[metric].reads != "scores"
        }
        for each in predictions
    }
    notes = scorer.notes
    if FOLDS_POOLED in notes and any(SCORERS[metric].ranks_trials for metric in metrics):
        notes.append(RANKED_APART)
    if len(truth.classes) == 2 and "average_precision" in metrics:
        notes.append(f"The positive class is “{truth.classes[1]}”.")
    if len(truth.classes) > 2 and any(SCORERS[metric].ranks_trials for metric in metrics):
        notes.append(
            "Metrics that rank trials set each class against the rest, and weight the classes equally."
        )
    if any(len(each.sets.seeds) > 1 for each in predictions):
        notes.append("Seeds were averaged within each person: their scores, not their predictions.")
    return scorer.scores(truth.people, values, {each.key: each.sets for each in predictions}, scoring, notes)


class TrialScorer:
    """Scores each person's trials: by session and by fold, where each of those holds every class."""

    def __init__(self, truth: Truth, predictions: list[Predictions]) -> None:
        self.truth, self.scores = truth, Scores
        self.units, self.by_fold, self.notes = truth.person, False, []
        if truth.session.max() > truth.person.max():
            if self._all_whole(truth.session, predictions, by_fold=False):
                self.units = truth.session
                self.notes.append("Sessions were scored apart and averaged within each person.")
            else:
                self.notes.append(
                    "Some sessions lack a class, so each person’s sessions were scored together."
                )
        if truth.classes and any(
            len(_cells(self.units, each, True)) > len(_cells(self.units, each, False)) for each in predictions
        ):
            # Pooling folds biases a score downwards: the more of a class is held out, the less is trained on.
            self.by_fold = self._all_whole(self.units, predictions, by_fold=True)
            self.notes.append(FOLDS_APART if self.by_fold else FOLDS_POOLED)

    def values(self, predictions: Predictions, metric: str) -> Floats:
        truth, scorer = self.truth, SCORERS[metric]
        output = predictions.scores if scorer.reads == "scores" else predictions.predicted
        assert output is not None
        by_person: list[list[Floats]] = [[] for _ in truth.people]
        for cell in _cells(self.units, predictions, self.by_fold or scorer.ranks_trials):
            if self._is_whole(rows := predictions.rows[cell]):
                value = scorer.compute(truth.labels[rows], output[:, cell], len(truth.classes))
                by_person[truth.person[rows[0]]].append(value)
        if not all(by_person):
            person = truth.people[by_person.index([])]
            raise InputError(
                f"{metric} is undefined for {person!r}: no one fold of theirs holds every class."
            )
        return np.column_stack([np.mean(values, axis=0) for values in by_person])

    def _is_whole(self, rows: Ints) -> bool:
        classes = len(self.truth.classes)
        return not classes or bool(np.bincount(self.truth.labels[rows], minlength=classes).all())

    def _all_whole(self, units: Ints, predictions: list[Predictions], *, by_fold: bool) -> bool:
        return all(
            self._is_whole(each.rows[cell]) for each in predictions for cell in _cells(units, each, by_fold)
        )


class GroupScorer:
    """Scores people as rows: right or wrong, or for AUROC, ranked against the others of their fold."""

    def __init__(self, truth: Truth, predictions: list[Predictions]) -> None:
        self.truth, self.scores = truth, partial(GroupScores, group=truth.group)
        self.notes = [
            "Each person has one label, and is given the class that most of their trials were given."
        ]

    def values(self, predictions: Predictions, metric: str) -> Floats:
        group, classes = self.truth.group, len(self.truth.classes)
        cells = _cells(self.truth.person, predictions, False)

        def over_trials(values: Floats) -> Floats:
            # A constant's means over more and fewer trials differ in the last bit, which must rank nobody.
            return np.stack([values[:, cell].mean(1, dtype=float) for cell in cells], axis=1).round(12)

        votes = over_trials(np.eye(classes)[predictions.predicted])
        means = votes if predictions.scores is None else over_trials(predictions.scores)
        if metric != "auroc":
            chosen = np.where(votes == votes.max(-1, keepdims=True), means, -np.inf).argmax(-1)
            return np.asarray(chosen == group, dtype=float)
        folds = groups_of(predictions.folds[[cell[0] for cell in cells]])
        if not (whole := [people for people in folds if len(set(group[people])) == classes]):
            raise InputError(
                "auroc is undefined: with one label a person, it needs folds that hold every class."
            )
        return np.column_stack([auroc(group[people], means[:, people], classes) for people in whole])


def _cells(units: Ints, predictions: Predictions, by_fold: bool) -> list[Ints]:
    unit = units[predictions.rows]
    return groups_of(combined(unit, predictions.folds) if by_fold else unit)
