"""Per-person scores, from sealed predictions and the truth."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bcipress.errors import InputError, raise_any
from bcipress.evaluation.core.arrays import Bools, Floats, Ints, Labels, combined, groups_of, mean_of_known
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.scoring.metrics import SCORERS, Scorer, bits_per_trial, confusion, majority_rate
from bcipress.evaluation.scoring.scores import GroupScores, Scores
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.release.key import Key

MOST_CLASSES_IN_A_MATRIX = 40
MOST_AT_ONCE = 50_000
"""Trials times label sets that are scored in one call. More would not fit the processor's cache."""


def score(
    truth: Truth,
    predictions: list[Predictions],
    scoring: Scoring,
    people_folds: Mapping[Key, int] | None = None,
) -> Scores:
    """An arm goes without the metrics whose input it does not give, unless one is primary."""
    raise_any(scoring.problems(truth))
    metrics = scoring.metrics_for(truth)
    for metric in metrics:
        lacking = [str(each.key) for each in predictions if SCORERS[metric].output(each) is None]
        if lacking and (metric == metrics[0] or len(lacking) == len(predictions)):
            needs = "probabilities" + " or decision scores" * (SCORERS[metric].reads == "scores")
            raise InputError(f"{metric} needs {needs}, and {lacking[0]!r} gives none.")

    scorer = scorer_for(truth, predictions, scoring)
    values: dict[Key, dict[str, Floats]] = {}
    for each in predictions:
        own = [metric for metric in metrics if SCORERS[metric].output(each) is not None]
        values[each.key] = {
            name: np.concatenate([scorer.values(part, name) for part in each.by_folding()]) for name in own
        }
        for metric, found in values[each.key].items():
            if (undefined := np.isnan(found).any(0)).any():
                what = "contains every class" if truth.classes else "has three trials whose targets differ"
                raise InputError(
                    f"{metric} is undefined for {truth.people[undefined.argmax()]!r}: none of their "
                    f"folds {what}."
                )

    def beside(rule: Scorer) -> dict[Key, Floats]:
        true = {each.key: each.of_sets(each.sets.true).by_folding() for each in predictions}
        return {
            key: np.mean([scorer.summarised(part, rule).mean(0) for part in true[key]], 0) for key in true
        }

    return scorer.scores(
        people=truth.people,
        values=values,
        sets={each.key: each.sets for each in predictions},
        scoring=scoring,
        notes=scorer.notes(metrics) + _notes(truth, predictions, scoring),
        people_folds=people_folds or {},
        majority_rates=beside(Scorer(majority_rate, "classes")) if "accuracy" in metrics else {},
        confusions=beside(Scorer(confusion, "classes"))
        if 0 < len(truth.classes) <= MOST_CLASSES_IN_A_MATRIX
        else {},
    )


def _notes(truth: Truth, predictions: list[Predictions], scoring: Scoring) -> list[str]:
    metrics, classes = scoring.metrics, len(truth.classes)
    said = {
        f"The positive class is “{truth.classes[-1] if classes else ''}”.": classes == 2
        and "average_precision" in metrics,
        "Metrics that rank trials set each class against the rest, and weight the classes equally.": classes
        > 2
        and any(SCORERS[metric].ranks_trials for metric in metrics),
        "The information transfer rate is Wolpaw’s, from each person’s balanced accuracy at "
        f"{scoring.seconds_per_trial or 0:g} s a trial. It is 0 at or below chance.": "itr" in metrics,
        "Seeds were averaged within each person: their scores, not their predictions.": any(
            len(each.sets.seeds) > 1 for each in predictions
        ),
    }
    return [sentence for sentence, applies in said.items() if applies]


def outputs_read(metrics: list[str], one_label_each: bool) -> set[str]:
    """Name the outputs that scoring needs. With one label a person, scores also break a tied vote."""
    return {"predicted", *(SCORERS[metric].reads for metric in metrics), *["scores"] * one_label_each}


def scorer_for(truth: Truth, predictions: list[Predictions], scoring: Scoring) -> "PersonScorer":
    parts = [part for each in predictions for part in each.by_folding()]
    return (GroupScorer if truth.one_label_each else PersonScorer)(truth, parts, scoring)


class PersonScorer:
    """Scores each person's trials: by session and by fold, where each of those holds every class.

    Where a method takes `labels`, they are (label sets, trials of the truth), and replace the true ones.
    """

    def __init__(self, truth: Truth, predictions: list[Predictions], scoring: Scoring) -> None:
        self.truth, self.scoring = truth, scoring
        self.has_sessions = truth.session.max() > truth.person.max()
        self.by_session = self.has_sessions and self._all_whole(truth.session, predictions, by_fold=False)
        self.units = truth.session if self.by_session else truth.person
        self.has_folds = any(
            len(_cells(self.units, each, True)) > len(_cells(self.units, each, False)) for each in predictions
        )
        # Pooling folds biases a score downwards: the more of a class is held out, the less is trained on.
        self.by_fold = (
            self.has_folds and bool(truth.classes) and self._all_whole(self.units, predictions, True)
        )

    def scores(self, **fields: Any) -> Scores:
        return Scores(**fields)

    def values(self, predictions: Predictions, metric: str, labels: Labels | None = None) -> Floats:
        """Return (label sets, people), with NaN where the metric is not defined."""
        values = self._by_person(predictions, SCORERS[metric], labels)
        if metric == "itr":
            return (
                bits_per_trial(values, len(self.truth.classes)) * 60 / (self.scoring.seconds_per_trial or 1)
            )
        return values

    def means(self, predictions: Predictions, metric: str, labels: Labels) -> Floats:
        """Return each label set's mean over the cohort."""
        return mean_of_known(self.values(predictions, metric, labels), 1)

    def summarised(self, predictions: Predictions, rule: Scorer) -> Floats:
        return np.asarray(self._by_person(predictions, rule, None).mean(1))

    def notes(self, metrics: list[str]) -> list[str]:
        ranked = [metric for metric in metrics if SCORERS[metric].ranks_trials]
        notes = []
        if self.by_session:
            notes.append("Sessions were scored apart and averaged within each person.")
        elif self.has_sessions:
            notes.append("Some sessions lack a class, so each person’s sessions were scored together.")
        if self.by_fold:
            notes.append("A person’s folds were scored apart and averaged.")
        elif self.has_folds and self.truth.classes:
            notes.append(
                "Some folds lack a class, so a person’s folds were scored together, which can pull a score "
                "below chance."
            )
            notes += ["Metrics that rank trials were averaged over the folds that hold every class."] * bool(
                ranked
            )
        elif self.has_folds and ranked:
            notes.append("Correlations were computed within each fold, and averaged.")
        return notes

    def _by_person(self, predictions: Predictions, rule: Scorer, labels: Labels | None) -> Floats:
        truth, output = self.truth, rule.output(predictions)
        assert output is not None
        cells = _cells(self.units, predictions, self.by_fold or rule.ranks_trials)
        labels, parts, places = truth.labels[None] if labels is None else labels, [], []
        with np.errstate(divide="ignore", invalid="ignore"):
            for own, stacked in _of_one_length(cells, len(output)):
                # Each cell of each label set is scored as a label set of its own.
                given, true = output[:, stacked], labels[:, predictions.rows[stacked]]
                true = np.broadcast_to(true, (len(output), *true.shape[1:]))
                flat = (each.reshape(-1, *each.shape[2:]) for each in (true, given))
                value = rule.compute(next(flat), next(flat), len(truth.classes))
                value = value.reshape(len(output), len(own), *value.shape[1:]).astype(float, copy=False)
                value[:, ~self._are_whole(predictions.rows[stacked])] = np.nan
                parts.append(value)
                places.append(own)
        values = np.concatenate(parts, axis=1)[:, np.argsort(np.concatenate(places))]
        people = groups_of(truth.person[predictions.rows[[cell[0] for cell in cells]]])
        if len(people) == len(cells):
            return np.ascontiguousarray(values)
        return np.stack([mean_of_known(values[:, own].swapaxes(0, 1).copy(), 0) for own in people], axis=1)

    def _are_whole(self, rows: Ints) -> Bools:
        """Whether each of (cells, trials) holds every class."""
        held = np.zeros((len(rows), len(self.truth.classes)), dtype=bool)
        if self.truth.classes:
            np.put_along_axis(held, self.truth.labels[rows], True, axis=1)
        return np.asarray(held.all(axis=1))

    def _all_whole(self, units: Ints, predictions: list[Predictions], by_fold: bool) -> bool:
        return all(
            self._are_whole(each.rows[stacked]).all()
            for each in predictions
            for _, stacked in _of_one_length(_cells(units, each, by_fold), 1)
        )


class GroupScorer(PersonScorer):
    """Scores people as rows: right or wrong, or for AUROC, ranked against the others of their fold."""

    def __init__(self, truth: Truth, predictions: list[Predictions], scoring: Scoring) -> None:
        self.truth, self.scoring = truth, scoring
        self.by_fold = self._all_whole(np.zeros_like(truth.person), predictions, by_fold=True)
        self.has_folds = any(each.folds.any() for each in predictions)

    def scores(self, **fields: Any) -> Scores:
        return GroupScores(group=self.truth.group, **fields)

    def values(self, predictions: Predictions, metric: str, labels: Labels | None = None) -> Floats:
        if metric == "auroc":
            return self.summarised(predictions, SCORERS[metric], labels)[:, None]
        return np.asarray(self._of_people(predictions)[1] == self.truth.group, dtype=float)

    def means(self, predictions: Predictions, metric: str, labels: Labels) -> Floats:
        return self.summarised(predictions, SCORERS[metric], labels)

    def summarised(self, predictions: Predictions, rule: Scorer, labels: Labels | None = None) -> Floats:
        (first, chosen, scores), classes = self._of_people(predictions), len(self.truth.classes)
        group = (self.truth.labels if labels is None else labels)[..., predictions.rows[first]]
        output = scores if rule.reads == "scores" else chosen
        folds = groups_of(predictions.folds[first] * (self.by_fold and rule.ranks_trials))
        with np.errstate(divide="ignore", invalid="ignore"):
            return mean_of_known(
                np.array([rule.compute(group[..., own], output[:, own], classes) for own in folds]), 0
            )

    def notes(self, metrics: list[str]) -> list[str]:
        notes = ["Each person has one label, and is given the class that most of their trials were given."]
        if "auroc" in metrics and self.by_fold and self.has_folds:
            notes.append(
                "AUROC ranks people by their mean score within each fold, and is averaged over the folds."
            )
        elif "auroc" in metrics:
            notes.append(
                "AUROC ranks all people together by their mean score. Where the scores come from different "
                "models, as when one person is left out at a time, this is biased downwards: leaving a "
                "person out makes their class rarer in training."
            )
        return notes

    def _of_people(self, predictions: Predictions) -> tuple[Ints, Ints, Floats]:
        """Return the place of each person's first trial, the class that they are given, and their mean
        scores.
        """
        cells = _cells(self.truth.person, predictions, False)

        def over_trials(values: Floats) -> Floats:
            # A constant's means over more and fewer trials differ in the last bit, which must rank nobody.
            return np.stack([values[:, cell].mean(1, dtype=float) for cell in cells], axis=1).round(12)

        votes = over_trials(np.eye(len(self.truth.classes))[predictions.predicted])
        means = votes if predictions.scores is None else over_trials(predictions.scores)
        chosen = np.where(votes == votes.max(-1, keepdims=True), means, -np.inf).argmax(-1)
        return np.array([cell[0] for cell in cells]), chosen, means


def _cells(units: Ints, predictions: Predictions, by_fold: bool) -> list[Ints]:
    unit = units[predictions.rows]
    return groups_of(combined(unit, predictions.folds) if by_fold else unit)


def _of_one_length(cells: list[Ints], sets: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield the numbers of some equally long cells, and those cells as the rows of one array."""
    for alike in groups_of(np.array([len(cell) for cell in cells])):
        step = max(1, MOST_AT_ONCE // (sets * len(cells[alike[0]])))
        for own in (alike[start : start + step] for start in range(0, len(alike), step)):
            yield own, np.array([cells[number] for number in own])
