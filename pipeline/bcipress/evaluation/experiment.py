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

    everyone = truth_of(table, trials)
    tested = [condition.test for condition in study.conditions] or [{}]
    complete = complete_people(everyone, [np.flatnonzero(selected(table, each)) for each in tested])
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
    raise_any(leaks(arms, table, truth, trials))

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
