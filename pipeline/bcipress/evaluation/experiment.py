"""A study's trials, features and folds: all that is settled before any model is fitted."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any
from bcipress.evaluation.arms import ArmPlan, plan_arms
from bcipress.evaluation.arrays import Floats, Labels
from bcipress.evaluation.cache import key_of
from bcipress.evaluation.data_checks import (
    empty_conditions,
    fold_problems,
    leaks,
    missing_trials,
    split_problems,
    unknown_columns,
)
from bcipress.evaluation.fitting.folds import Fold, make_folds, selected
from bcipress.evaluation.fitting.shuffles import Shuffler
from bcipress.evaluation.scoring.cohort import complete_people, why_incomplete
from bcipress.evaluation.scoring.metrics import metric_problems
from bcipress.evaluation.scoring.records import Truth
from bcipress.evaluation.signals.features import TableFeature
from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.signals.reduction import Reduced, Reduction, Request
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
        return self.study.condition_ids

    @property
    def personal_columns(self) -> set[str]:
        """Those whose values the study names, where a value could single out a person."""
        trials = self.trials
        named = {*trials.keep, *trials.drop} | ({trials.label} if trials.label and trials.classes else set())
        named |= {column for each in self.study.conditions for column in (*each.train, *each.test)}

        def is_personal(column: str) -> bool:
            held = self.table.select(column, owner="person").unique()
            # What was dropped is not in the table, so a column that describes people may have named one.
            describes_people = column in trials.drop and held.height == len(self.truth.people)
            return describes_people or not held[column].is_duplicated().all()

        return set(filter(is_personal, named))

    def channels_of(self, arm: ArmPlan) -> tuple[str, ...]:
        channels = self.recordings[0].cut.channels
        return tuple(channels[index] for index in arm.montage.positions(channels))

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

    def feature_bytes(self, arm: ArmPlan) -> int:
        keys = [each.key for each in arm.inputs if isinstance(each, Request)]
        return sum(recording.features[key].nbytes for recording in self.recordings for key in keys)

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
    raise_any(missing_trials(study, trials, entries, reduced, exclusions))
    raise_any(disagreements(recordings, requests))
    table = join_tables(recordings)
    raise_any(unknown_columns(study, arms, table))
    raise_any(empty_conditions(study, table))

    table, left_out = _cohort(study, trials, table)
    exclusions.update(left_out)
    truth = truth_of(table, trials)
    raise_any(
        f"{study.at('scoring', 'metrics')}: {problem}"
        for problem in metric_problems(study.scoring.metrics, truth)
    )
    raise_any(leaks(arms, table, truth, trials))
    raise_any(split_problems(study, table))

    try:
        folds = make_folds(table, truth, study.split, study.conditions)
    except InputError as error:
        raise InputError(f"{study.at('split')}: {error}") from None
    raise_any(problem for fold in folds for problem in fold_problems(study, fold, table, truth))
    shuffler = Shuffler.over(table, study.scoring.shuffle_within, study.scoring.seed)
    inputs = sorted(entry.fingerprint for entry in wanted)
    return Experiment(
        study, trials, arms, contrasts, recordings, inputs, table, truth, folds, shuffler, +exclusions
    )


def _cohort(study: Study, trials: Trials, table: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """Keep the people who can be scored everywhere, and of their trials those that a condition uses."""
    everyone = truth_of(table, trials)
    tested = [selected(table, each) for each in [condition.test for condition in study.conditions] or [{}]]
    used = np.any([*tested, *(selected(table, condition.train) for condition in study.conditions)], axis=0)
    complete = complete_people(everyone, map(np.flatnonzero, tested))
    why, in_cohort = why_incomplete(everyone, study.people), complete[everyone.person]
    if not complete.any():
        raise InputError(f"{study.at('trials')}: all are {why}: nobody can be scored.")
    raise_any(
        f"{study.at('conditions')}: all of the class {name!r} are {why}, so it cannot be scored."
        for number, name in enumerate(everyone.classes)
        if number not in everyone.values[in_cohort]
    )
    left_out = {why: int((~complete).sum()), "trials in no condition": int((in_cohort & ~used).sum())}
    return table.filter(in_cohort & used), left_out
