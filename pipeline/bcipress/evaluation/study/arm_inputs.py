"""From an arm's plan and the recordings that were read to what its fits are given."""

from functools import partial

import numpy as np

from bcipress.errors import InputError, located, raise_any
from bcipress.evaluation.core.arrays import Bools, Floats, Ints, groups_of
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.models.decoder import Decoder, Features
from bcipress.evaluation.models.tuning import Tuning
from bcipress.evaluation.runtime.cache import Cache, identity_of, key_of
from bcipress.evaluation.signals.alignment import Align, whitener
from bcipress.evaluation.signals.features import SignalFeature, TableFeature
from bcipress.evaluation.signals.recording import Windows
from bcipress.evaluation.signals.reduction import Request
from bcipress.evaluation.signals.steps import Resample, Step, apply_steps
from bcipress.evaluation.splits.calibration import in_time_order, plan_calibration
from bcipress.evaluation.study.arms import ArmPlan
from bcipress.evaluation.study.experiment import Experiment


def ready_to_fit(experiment: Experiment, arm: ArmPlan, cache: Cache) -> tuple[Decoder, Features]:
    scoring, (before, _, after) = experiment.study.scoring, arm.stages
    with located(arm.where):
        raise_any(arm.model.problems(experiment.trials.classes))
    models = [each if arm.settings.features else each.given_own_features() for each in arm.variants]
    metric = scoring.metrics_for(experiment.trials)[0]
    decoder = Decoder(
        id=arm.id,
        where=arm.where,
        model=models[0],
        tuning=Tuning(models, metric, scoring.seconds_per_trial) if arm.settings.tune else None,
        conditions=[each.id for each in arm.conditions],
        calibration_only=arm.settings.train_on == "calibration",
        shuffles=arm.shuffles,
        permutations=arm.permutations,
        channels=experiment.channels_of(arm),
        hz=_rate(experiment, before + after),
    )
    return decoder, _features(experiment, arm, cache)


def _rate(experiment: Experiment, steps: list[Step]) -> float:
    return [experiment.recordings[0].cut.hz, *(each.hz for each in steps if isinstance(each, Resample))][-1]


def _features(experiment: Experiment, arm: ArmPlan, cache: Cache) -> Features:
    requested, (_, align, after) = [each.key for each in arm.inputs if isinstance(each, Request)], arm.stages
    inputs: list[object] = [
        [recording.hashes[each.key] for recording in experiment.recordings]
        if isinstance(each, Request)
        else _values(experiment, arm, each)
        for each in arm.inputs
    ]
    if align:
        inputs += [align, after, *_groups(experiment.trials, align), _reference(experiment, arm)]
        inputs += [*map(identity_of, arm.features), cache.code_of(whitener, apply_steps, *arm.features)]
    size = sum(recording.features[key].nbytes for recording in experiment.recordings for key in requested)
    return Features(partial(_joined, experiment, arm), key_of(experiment.kept, *inputs), size)


def _joined(experiment: Experiment, arm: ArmPlan) -> Floats:
    parts = [_values(experiment, arm, each) for each in arm.inputs]
    if arm.stages[1]:
        pairs = zip(arm.features, parts, strict=True)
        parts = [
            _aligned(experiment, arm, each, part) if isinstance(each, SignalFeature) else part
            for each, part in pairs
        ]
    flat = (part.reshape(len(part), -1) for part in parts)
    return parts[0] if len(parts) == 1 else np.column_stack([np.empty((len(experiment.kept), 0)), *flat])


def _values(experiment: Experiment, arm: ArmPlan, wanted: Request | TableFeature) -> Floats:
    if isinstance(wanted, TableFeature):
        with located(arm.where):
            return wanted.tabulate(experiment.trials)
    values = np.concatenate([recording.features[wanted.key] for recording in experiment.recordings])
    return values if len(values) == len(experiment.kept) else values[experiment.kept]


def _groups(trials: TrialSet, align: Align) -> list[Ints]:
    """Return the rows of each person or session that is aligned, in the order of time."""
    order = in_time_order(trials)
    return [
        order[own] for own in groups_of((trials.person if align.by == "person" else trials.session)[order])
    ]


def _reference(experiment: Experiment, arm: ArmPlan) -> Bools:
    """Which windows an alignment is computed from."""
    trials, align = experiment.trials, arm.stages[1]
    reference = np.ones(len(trials.labels), dtype=bool)
    for condition in arm.conditions if align and align.using == "calibration" else ():
        assert align
        plan = plan_calibration(trials, condition)
        reference &= plan.is_early | ~selected(trials.columns, condition.test)
        for rows in _groups(trials, align):
            reference[rows] &= ~np.logical_or.accumulate(plan.is_scored[rows])
    return reference


def _aligned(experiment: Experiment, arm: ArmPlan, feature: SignalFeature, windows: Floats) -> Floats:
    (before, align, after), trials, reference = arm.stages, experiment.trials, _reference(experiment, arm)
    assert align
    groups, parts = _groups(trials, align), []
    with located(arm.where):
        if align.by == "session" and "session" not in trials.ids:
            raise InputError('by = "session" needs a column called session, and the trials have none.')
        for rows in groups:
            if not reference[rows].any():
                raise InputError(
                    f"the {align.by} of {trials.file[int(rows[0])]} has no window before the scored ones."
                )
            signals = whitener(windows[rows[reference[rows]]]) @ windows[rows]
            aligned = Windows(signals, _rate(experiment, before), experiment.channels_of(arm))
            parts.append(feature.extract(apply_steps(after, aligned)))
    return np.concatenate(parts)[np.argsort(np.concatenate(groups))]
