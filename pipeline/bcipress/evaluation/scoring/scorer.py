"""Per-person scores, from sealed predictions and the truth."""

import numpy as np

from bcipress.errors import InputError, raise_any
from bcipress.evaluation.arrays import Floats, Ints, groups_of
from bcipress.evaluation.names import numbered_rows
from bcipress.evaluation.scoring.metrics import SCORERS, auroc, metric_problems
from bcipress.evaluation.scoring.records import Predictions, Scores, Truth

FOLDS_APART = "A person’s folds were scored apart and averaged."
FOLDS_POOLED = (
    "Some folds lack a class, so a person’s folds were scored together, which can pull a score below chance."
)
RANKED_APART = "Metrics that rank trials were averaged over the folds that hold every class."


def score(truth: Truth, predictions: list[Predictions], metrics: list[str]) -> Scores:
    """An arm that gives no scores goes without the metrics that need them, unless one is primary."""
    raise_any(metric_problems(metrics, truth))
    for metric in (metric for metric in metrics if SCORERS[metric].reads == "scores"):
        lacking = [each.key for each in predictions if each.scores is None]
        if lacking and (metric == metrics[0] or len(lacking) == len(predictions)):
            raise InputError(
                f"{metric} needs probabilities or decision scores, and {lacking[0]!r} gives none."
            )

    units, notes = _units(truth, predictions)
    by_fold = False
    if truth.classes and any(
        len(_cells(units, each, True)) > len(_cells(units, each, False)) for each in predictions
    ):
        # Pooling folds biases a score downwards: the more of a class is held out, the less is trained on.
        by_fold = _all_whole(truth, units, predictions, by_fold=True)
        notes.append(FOLDS_APART if by_fold else FOLDS_POOLED)
        if not by_fold and any(SCORERS[metric].ranks_trials for metric in metrics):
            notes.append(RANKED_APART)
    values = {
        each.key: {
            metric: _by_person(
                truth, each, metric, _cells(units, each, by_fold or SCORERS[metric].ranks_trials)
            )
            if truth.group is None
            else _by_group(truth, each, metric)
            for metric in metrics
            if each.scores is not None or SCORERS[metric].reads != "scores"
        }
        for each in predictions
    }
    if len(truth.classes) == 2 and "average_precision" in metrics:
        notes.append(f"The positive class is “{truth.classes[1]}”.")
    if len(truth.classes) > 2 and any(SCORERS[metric].ranks_trials for metric in metrics):
        notes.append(
            "Metrics that rank trials set each class against the rest, and weight the classes equally."
        )
    if any(len(each.seeds) > 1 for each in predictions):
        notes.append("Seeds were averaged within each person: their scores, not their predictions.")
    return Scores(truth.people, values, {each.key: each.seeds for each in predictions}, truth.group, notes)


def _units(truth: Truth, predictions: list[Predictions]) -> tuple[Ints, list[str]]:
    """Number the sets of trials that are scored together: sessions where each can be, or else people."""
    if truth.group is not None:
        return truth.person, [
            "Each person has one label, and is given the class that most of their trials were given."
        ]
    if "session" not in truth.trials.columns:
        return truth.person, []
    sessions = numbered_rows(truth.trials, ["person", "session"])
    if sessions.max() == truth.person.max():
        return truth.person, []
    if _all_whole(truth, sessions, predictions, by_fold=False):
        return sessions, ["Sessions were scored apart and averaged within each person."]
    return truth.person, ["Some sessions lack a class, so each person’s sessions were scored together."]


def _cells(units: Ints, predictions: Predictions, by_fold: bool) -> list[Ints]:
    unit = units[predictions.rows]
    return groups_of(unit * (predictions.folds.max() + 1) + predictions.folds if by_fold else unit)


def _is_whole(truth: Truth, rows: Ints) -> bool:
    return not truth.classes or bool(np.bincount(truth.values[rows], minlength=len(truth.classes)).all())


def _all_whole(truth: Truth, units: Ints, predictions: list[Predictions], *, by_fold: bool) -> bool:
    return all(
        _is_whole(truth, each.rows[cell]) for each in predictions for cell in _cells(units, each, by_fold)
    )


def _by_person(truth: Truth, predictions: Predictions, metric: str, cells: list[Ints]) -> Floats:
    scorer = SCORERS[metric]
    output = predictions.scores if scorer.reads == "scores" else predictions.predicted
    assert output is not None
    by_person: list[list[Floats]] = [[] for _ in truth.people]
    for cell in cells:
        if _is_whole(truth, rows := predictions.rows[cell]):
            value = scorer.compute(truth.values[rows], output[:, cell], len(truth.classes))
            by_person[truth.person[rows[0]]].append(value)
    if not all(by_person):
        person = truth.people[[bool(values) for values in by_person].index(False)]
        raise InputError(f"{metric} is undefined for {person!r}: no one fold of theirs holds every class.")
    return np.column_stack([np.mean(values, axis=0) for values in by_person])


def _by_group(truth: Truth, predictions: Predictions, metric: str) -> Floats:
    """Score people as rows: right or wrong, or for AUROC, ranked against the others of their fold."""
    assert truth.group is not None
    classes = len(truth.classes)
    cells = _cells(truth.person, predictions, False)

    def over_trials(values: Floats) -> Floats:
        # Means of a constant over more and fewer trials differ in the last bit, which must not rank people.
        return np.stack([values[:, cell].mean(1, dtype=float) for cell in cells], axis=1).round(12)

    votes = over_trials(np.eye(classes)[predictions.predicted])
    means = votes if predictions.scores is None else over_trials(predictions.scores)
    if metric != "auroc":
        chosen = np.where(votes == votes.max(-1, keepdims=True), means, -np.inf).argmax(-1)
        return np.asarray(chosen == truth.group, dtype=float)
    folds = groups_of(predictions.folds[[cell[0] for cell in cells]])
    if not (whole := [people for people in folds if len(set(truth.group[people])) == classes]):
        raise InputError("auroc is undefined: with one label a person, it needs folds that hold every class.")
    return np.column_stack([auroc(truth.group[people], means[:, people], classes) for people in whole])
