"""A study's trials, features and folds: all that is settled before any model is fitted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any, suggest
from bcipress.evaluation.arms import ArmPlan, plan_arms
from bcipress.evaluation.arrays import Floats, Ints, Labels
from bcipress.evaluation.cache import key_of
from bcipress.evaluation.fitting import leakage
from bcipress.evaluation.fitting.folds import Fold, make_folds, selected
from bcipress.evaluation.fitting.shuffles import Shuffler
from bcipress.evaluation.scoring.cohort import complete_people, why_incomplete
from bcipress.evaluation.scoring.metrics import metric_problems
from bcipress.evaluation.scoring.records import Truth
from bcipress.evaluation.signals.features import TableFeature
from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.signals.reduction import Reduced, Reduction, Request, positions_of
from bcipress.evaluation.signals.steps import Resample
from bcipress.evaluation.signals.trial_table import disagreements, join_tables, truth_of
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.study import ContrastSettings, Study
from bcipress.evaluation.workshop import Workshop


@dataclass(frozen=True)
class Experiment:
    study: Study
    trials: Trials
    arms: list[ArmPlan]
    contrasts: list[ContrastSettings]
    recordings: list[Reduced]
    """Those that gave a trial."""
    inputs: list[str]
    table: pl.DataFrame
    """The cohort's trials. `_row` is a trial's place among those of `recordings`."""
    truth: Truth
    folds: list[Fold]
    shuffler: Shuffler
    exclusions: Counter[str]

    @property
    def conditions(self) -> list[str | None]:
        return [condition.id for condition in self.study.conditions] or [None]

    def channels_of(self, arm: ArmPlan) -> tuple[str, ...]:
        channels = self.recordings[0].cut.channels
        return tuple(channels[index] for index in positions_of(arm.settings.channels or channels, channels))

    def hz_of(self, arm: ArmPlan) -> float:
        rates = [step.hz for step in arm.settings.steps if isinstance(step, Resample)]
        return rates[-1] if rates else self.recordings[0].cut.hz

    def label_sets(self, fold: Fold, shuffles: int) -> Labels:
        """Return the labels that a fold may train on. It is the only way by which a model meets a label."""
        try:
            return self.shuffler.label_sets(fold.train, self.truth.values[fold.train], shuffles)
        except InputError as error:
            raise InputError(f"{self.study.at('scoring', 'shuffle_within')}: {error}") from None

    def features(self, arm: ArmPlan) -> Floats:
        parts = [self._values(each, arm) for each in arm.inputs]
        if len(parts) == 1:
            return parts[0]
        return np.column_stack(
            [np.empty((self.table.height, 0)), *(part.reshape(len(part), -1) for part in parts)]
        )

    def features_key(self, arm: ArmPlan) -> str:
        inputs = [each.key if isinstance(each, Request) else self._values(each, arm) for each in arm.inputs]
        return key_of(
            [recording.key for recording in self.recordings], self.table["_row"].to_numpy(), *inputs
        )

    def _values(self, wanted: Request | TableFeature, arm: ArmPlan) -> Floats:
        if isinstance(wanted, TableFeature):
            try:
                return wanted.tabulate(self.table)
            except InputError as error:
                raise InputError(f"{arm.where}: {error}") from None
        values = np.concatenate([recording.features[wanted.key] for recording in self.recordings])
        return values if len(values) == self.table.height else values[self.table["_row"].to_numpy()]


def prepare(study: Study, entries: list[Entry], reading_key: str, workshop: Workshop) -> Experiment:
    assert study.trials is not None
    trials = study.trials
    arms, contrasts = plan_arms(study)
    requests = [each for arm in arms for each in arm.inputs if isinstance(each, Request)]
    wanted = [entry for entry in entries if trials.wants(entry.fields)]
    steps = study.signal_source.steps if study.signal_source else []
    reduced = Reduction(reading_key, steps, trials).run(wanted, requests, workshop)

    exclusions = Counter({"recordings not selected": len(entries) - len(wanted)})
    exclusions = sum((recording.cut.exclusions for recording in reduced), exclusions)
    recordings = [recording for recording in reduced if recording.cut.table.height]
    raise_any(_missing_trials(study, trials, entries, reduced, exclusions))
    raise_any(disagreements(recordings, requests))
    table = join_tables(recordings)
    raise_any(_unknown_columns(study, arms, table))

    everyone = truth_of(table, trials)
    complete = complete_people(everyone, _tested_rows(study, table))
    if not complete.any():
        raise InputError(
            f"{study.at('trials')}: all are {why_incomplete(everyone, study.people)}: nobody can be scored."
        )
    exclusions[why_incomplete(everyone, study.people)] = int((~complete).sum())
    table = table.filter(complete[everyone.person])
    truth = truth_of(table, trials)
    raise_any(
        f"{study.at('scoring', 'metrics')}: {problem}"
        for problem in metric_problems(study.scoring.metrics, truth)
    )
    raise_any(_leaks(arms, table, truth, trials))

    try:
        folds = make_folds(table, truth, study.split, study.conditions)
    except InputError as error:
        raise InputError(f"{study.at('split')}: {error}") from None
    raise_any(problem for fold in folds for problem in _fold_problems(study, fold, table, truth))
    shuffler = Shuffler.over(table, study.scoring.shuffle_within, study.scoring.seed)
    inputs = sorted(entry.fingerprint for entry in wanted)
    return Experiment(
        study, trials, arms, contrasts, recordings, inputs, table, truth, folds, shuffler, +exclusions
    )


def _tested_rows(study: Study, table: pl.DataFrame) -> list[Ints]:
    for index, condition in enumerate(study.conditions):
        for side, selection in (("train", condition.train), ("test", condition.test)):
            for column, values in selection.items():
                raise_any(
                    f"{study.at('conditions', index, side)}: no trial has {value!r} as its {column}. "
                    + suggest(value, table[column].drop_nulls().cast(pl.String).unique().sort())
                    for value in values
                    if not selected(table, {column: [value]}).any()
                )
    return [np.flatnonzero(selected(table, each.test)) for each in study.conditions] or [
        np.arange(table.height)
    ]


def _missing_trials(
    study: Study, trials: Trials, entries: list[Entry], reduced: list[Reduced], exclusions: Counter[str]
) -> Iterator[str]:
    seen = {label for recording in reduced for label in recording.cut.labels_seen}
    seen |= {entry.fields[trials.label] for entry in entries if trials.label in entry.fields}
    found = {
        label for recording in reduced if trials.label for label in recording.cut.table["_label"].unique()
    }
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in exclusions.items())
    for name, values in trials.classes.items():
        for value in values:
            if value not in seen:
                yield f"{study.at('trials', 'classes')}: no {trials.label} is {value!r}. {suggest(value, sorted(seen))}"
        if name not in found and seen.intersection(values):
            yield f"{study.at('trials')}: no trial of the class {name!r} is left. Left out: {left_out}."
    if not trials.classes and not any(recording.cut.table.height for recording in reduced):
        yield f"{study.at('trials')}: no trial is left. Left out: {left_out or 'nothing'}."
    elif trials.label and not trials.classes and len(found) < 2:
        yield f"{study.at('trials', 'label')}: every trial has the same label, {found.pop()!r}."
    for key, selection in (("keep", trials.keep), ("drop", trials.drop)):
        for column in (column for column in selection if all(column in entry.fields for entry in entries)):
            present = pl.DataFrame({column: [entry.fields[column] for entry in entries]})
            for value in selection[column]:
                if not selected(present, {column: [value]}).any():
                    yield f"{study.at('trials', key)}: no {column} is {value!r}. {suggest(value, present[column])}"


def _unknown_columns(study: Study, arms: list[ArmPlan], table: pl.DataFrame) -> Iterator[str]:
    used = [(study.at("scoring", "shuffle_within"), study.scoring.shuffle_within)]
    splits = [(study.at("split", "hold_out"), study.split)]
    for index, condition in enumerate(study.conditions):
        used.append((study.at("conditions", index), [*condition.train, *condition.test]))
        splits += [(study.at("conditions", index, "split"), condition.split)] if condition.split else []
    used += [(where, split.hold_out) for where, split in splits if split.hold_out != ["block"]]
    used += [
        (arm.where, each.columns()) for arm in arms for each in arm.features if isinstance(each, TableFeature)
    ]
    known = [name for name in table.columns if not name.startswith("_")]
    for where, columns in used:
        yield from (
            f"{where}: trials have no column {name!r}. {suggest(name, known)}"
            for name in columns
            if name not in known
        )


def _leaks(arms: list[ArmPlan], table: pl.DataFrame, truth: Truth, trials: Trials) -> Iterator[str]:
    yield from leakage.people_on_both_sides(truth.people)
    yield from leakage.shared_recordings(table)
    for arm in arms:
        for name in (
            name for each in arm.features if isinstance(each, TableFeature) for name in each.columns()
        ):
            if leakage.gives_the_answer(table[name], truth, trials.answers):
                yield f"{arm.where}: the column {name!r} holds what is to be predicted, so it cannot be a feature."


def _fold_problems(study: Study, fold: Fold, table: pl.DataFrame, truth: Truth) -> Iterator[str]:
    held_out = f"when trials of {truth.people[truth.person[fold.test[0]]]!r} are held out"
    if not fold.train.size:
        within = ' With one person, hold out a "session", "run" or "block".' * (len(truth.people) == 1)
        yield f"{study.at('split')}: nothing is left to train on {held_out}.{within}"
    elif (
        truth.classes
        and (lacking := np.setdiff1d(np.arange(len(truth.classes)), truth.values[fold.train])).size
    ):
        yield f"{study.at('split')}: no training trial has the class {truth.classes[lacking[0]]!r} {held_out}."
    elif np.isin(truth.person[fold.test], truth.person[fold.train]).any():
        yield from leakage.across_the_split(table, fold.train, fold.test)
