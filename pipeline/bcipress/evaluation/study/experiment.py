"""A study's trials, features and folds: all that is settled before any model is fitted."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bcipress.errors import located, raise_any
from bcipress.evaluation.core.arrays import Ints
from bcipress.evaluation.core.cohort import choose_cohort
from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.recordings.files import Recordings
from bcipress.evaluation.runtime.cache import key_of
from bcipress.evaluation.runtime.executor import Executor
from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.signals.reduction import Reduced, Reduction, Request
from bcipress.evaluation.signals.trial_table import disagreements, join_trials
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.splits.calibration import plan_calibration
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.folds import make_folds
from bcipress.evaluation.splits.leakage import across_the_split
from bcipress.evaluation.splits.shuffles import Shuffler
from bcipress.evaluation.study import data_checks as checks
from bcipress.evaluation.study.arms import ArmPlan, plan_arms
from bcipress.evaluation.study.personal_columns import personal_columns
from bcipress.evaluation.study.settings import Study


@dataclass(frozen=True)
class Experiment:
    study: Study
    cutting: Trials
    arms: list[ArmPlan]
    contrasts: list[ContrastSettings]
    reduced: list[Reduced]
    recordings: list[Reduced]
    """Those of `reduced` that gave a trial."""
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
        return personal_columns(self.study, self.trials)

    def channels_of(self, arm: ArmPlan) -> tuple[str, ...]:
        channels = self.recordings[0].cut.channels
        return tuple(channels[index] for index in arm.montage.positions(channels))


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
    selected_by = {name for each in study.planned_conditions for name in (*each.train, *each.test)}
    everyone = join_trials(recordings, cutting, sorted(selected_by))
    raise_any(checks.unknown_columns(study, arms, everyone.columns))
    raise_any(checks.empty_conditions(study, everyone.columns))

    kept, left_out = _cohort(study, everyone)
    trials = everyone[kept]
    with located(study.at("scoring", "metrics")):
        raise_any(study.scoring.problems(trials))
    raise_any(checks.leaks(arms, trials, cutting.answers))
    seen = {*everyone.people, *(entry.fields["person"] for entry in entries if "person" in entry.fields)}
    inputs = sorted(entry.fingerprint for entry in wanted)
    return Experiment(
        study,
        cutting,
        arms,
        contrasts,
        reduced,
        recordings,
        inputs,
        trials,
        kept,
        exclusions + left_out,
        seen,
    )


def split_trials(study: Study, trials: TrialSet) -> CrossValidation:
    raise_any(checks.split_problems(study, trials))
    with located(study.at("split")):
        folds, foldings = make_folds(trials, conditions := study.planned_conditions)
    raise_any(problem for fold in folds for problem in checks.fold_problems(study, fold, trials))
    raise_any(
        problem
        for fold in folds
        if fold.calibration.size
        for problem in across_the_split(trials, fold.calibration, fold.test)
    )
    shuffler = Shuffler.over(trials, study.scoring.shuffle_within, study.scoring.seed)
    return CrossValidation(
        trials, conditions, folds, foldings, shuffler, study.at("scoring", "shuffle_within")
    )


def _cohort(study: Study, trials: TrialSet) -> tuple[Ints, Counter[str]]:
    """Keep the people who can be scored everywhere, and of their trials those that a condition uses."""
    conditions = study.planned_conditions
    with located(study.at("split", "calibration")):
        tested = [plan_calibration(trials, each).is_scored for each in conditions]
    sides = [each.test for each in conditions] + [each.train for each in conditions]
    used = np.any([selected(trials.columns, side) for side in sides], axis=0)
    absent = "a class" if trials.classes and not trials.one_label_each else "a condition"
    absent = "trials to score after calibration" if any(each.budget for each in conditions) else absent
    with located(study.at("conditions" if study.conditions else "trials")):
        in_cohort, left_out = choose_cohort(trials, map(np.flatnonzero, tested), study.people, absent)
    left_out["trials in no condition"] = int((in_cohort & ~used).sum())
    return np.flatnonzero(in_cohort & used), left_out
