"""A study's trials, features and folds: all that is settled before any model is fitted."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from bcipress.errors import located, raise_any
from bcipress.evaluation.core.arrays import Floats, Ints
from bcipress.evaluation.core.cohort import choose_cohort
from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.models.fitting import Decoder
from bcipress.evaluation.recordings.files import Recordings
from bcipress.evaluation.runtime.cache import key_of
from bcipress.evaluation.runtime.executor import Executor
from bcipress.evaluation.scoring.metrics import metric_problems
from bcipress.evaluation.signals.features import TableFeature
from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.signals.reduction import Reduced, Reduction, Request
from bcipress.evaluation.signals.steps import Resample
from bcipress.evaluation.signals.trial_table import disagreements, join_trials
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.folds import make_folds
from bcipress.evaluation.splits.shuffles import Shuffler
from bcipress.evaluation.study import data_checks as checks
from bcipress.evaluation.study.arms import ArmPlan, plan_arms
from bcipress.evaluation.study.settings import Study


@dataclass(frozen=True)
class Experiment:
    study: Study
    cutting: Trials
    arms: list[ArmPlan]
    contrasts: list[ContrastSettings]
    recordings: list[Reduced]
    """Those that gave a trial."""
    inputs: list[str]
    trials: TrialSet
    """The cohort's."""
    kept: Ints
    """Their places among the trials of `recordings`."""
    exclusions: Counter[str]
    people_seen: set[str]

    @property
    def personal_columns(self) -> set[str]:
        """Those whose values the study names, where a value could single out a person."""
        cutting = self.cutting
        named = {*cutting.keep, *cutting.drop, *(cutting.answers if cutting.classes else ())}
        named |= {column for each in self.study.conditions for column in (*each.train, *each.test)}

        def is_personal(column: str) -> bool:
            held = self.trials.columns.select(column, owner="person").unique()
            # What was dropped is not in the table, so a column that describes people may have named one.
            describes_people = column in cutting.drop and held.height == len(self.trials.people)
            return describes_people or not held[column].is_duplicated().all()

        return set(filter(is_personal, named))

    def channels_of(self, arm: ArmPlan) -> tuple[str, ...]:
        channels = self.recordings[0].cut.channels
        return tuple(channels[index] for index in arm.montage.positions(channels))

    def decoder(self, arm: ArmPlan) -> Decoder:
        requested = [each.key for each in arm.inputs if isinstance(each, Request)]
        inputs = (
            [recording.hashes[each.key] for recording in self.recordings]
            if isinstance(each, Request)
            else self._values(each, arm)
            for each in arm.inputs
        )
        size = sum(recording.features[key].nbytes for recording in self.recordings for key in requested)
        features = partial(self._features, arm), key_of(self.kept, *inputs), size
        rates = [
            self.recordings[0].cut.hz,
            *(each.hz for each in arm.settings.steps if isinstance(each, Resample)),
        ]
        return Decoder(
            arm.id, arm.where, arm.model, arm.shuffles, *features, self.channels_of(arm), rates[-1]
        )

    def _features(self, arm: ArmPlan) -> Floats:
        parts = [self._values(each, arm) for each in arm.inputs]
        flat = (part.reshape(len(part), -1) for part in parts)
        return parts[0] if len(parts) == 1 else np.column_stack([np.empty((len(self.kept), 0)), *flat])

    def _values(self, wanted: Request | TableFeature, arm: ArmPlan) -> Floats:
        if isinstance(wanted, TableFeature):
            with located(arm.where):
                return wanted.tabulate(self.trials)
        values = np.concatenate([recording.features[wanted.key] for recording in self.recordings])
        return values if len(values) == len(self.kept) else values[self.kept]


def read_trials(study: Study, entries: list[Entry], executor: Executor) -> Experiment:
    cutting, source = study.trials, study.signal_source or Recordings()
    assert cutting
    arms, contrasts = plan_arms(study)
    requests = [each for arm in arms for each in arm.inputs if isinstance(each, Request)]
    wanted = [entry for entry in entries if cutting.wants(entry.fields)]
    reading_key = key_of(source.reading_key(), executor.cache.code_of(source))
    reduced = Reduction(reading_key, source.steps, cutting).run(wanted, requests, executor)

    exclusions = Counter({"recordings not selected": len(entries) - len(wanted)})
    exclusions = sum((recording.cut.exclusions for recording in reduced), exclusions)
    recordings = [recording for recording in reduced if recording.cut.rows.columns.height]
    raise_any(checks.missing_trials(study, cutting, entries, reduced, exclusions))
    raise_any(disagreements(recordings, requests))
    everyone = join_trials(recordings, cutting)
    raise_any(checks.unknown_columns(study, arms, everyone.columns))
    raise_any(checks.empty_conditions(study, everyone.columns))

    kept, left_out = _cohort(study, everyone)
    trials = everyone[kept]
    with located(study.at("scoring", "metrics")):
        raise_any(metric_problems(study.scoring.metrics, trials))
    raise_any(checks.leaks(arms, trials, cutting.answers))
    seen = {*everyone.people, *(entry.fields["person"] for entry in entries if "person" in entry.fields)}
    inputs = sorted(entry.fingerprint for entry in wanted)
    return Experiment(
        study, cutting, arms, contrasts, recordings, inputs, trials, kept, exclusions + left_out, seen
    )


def split_trials(study: Study, trials: TrialSet) -> CrossValidation:
    raise_any(checks.split_problems(study, trials))
    with located(study.at("split")):
        folds = make_folds(trials, study.split, study.conditions)
    raise_any(problem for fold in folds for problem in checks.fold_problems(study, fold, trials))
    shuffler = Shuffler.over(trials, study.scoring.shuffle_within, study.scoring.seed)
    return CrossValidation(
        trials, folds, study.condition_ids, shuffler, study.at("scoring", "shuffle_within")
    )


def _cohort(study: Study, trials: TrialSet) -> tuple[Ints, Counter[str]]:
    """Keep the people who can be scored everywhere, and of their trials those that a condition uses."""
    tested = [selected(trials.columns, each) for each in [each.test for each in study.conditions] or [{}]]
    used = np.any([*tested, *(selected(trials.columns, each.train) for each in study.conditions)], axis=0)
    absent = "a class" if trials.classes and not trials.one_label_each else "a condition"
    with located(study.at("conditions" if study.conditions else "trials")):
        in_cohort, left_out = choose_cohort(trials, map(np.flatnonzero, tested), study.people, absent)
    left_out["trials in no condition"] = int((in_cohort & ~used).sum())
    return np.flatnonzero(in_cohort & used), left_out
