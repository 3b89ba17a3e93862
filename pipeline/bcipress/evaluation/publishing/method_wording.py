"""The words for what was run, written from the settings that ran."""

from collections.abc import Iterator

import numpy as np

from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.outline import DatasetCredit
from bcipress.evaluation.core.phrases import class_counts, what_is_predicted
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.core.setting_types import describe_selection
from bcipress.evaluation.publishing.arm_wording import (
    arm_credits,
    describe_arm,
    describe_permutations,
    describe_shuffles,
    describe_steps,
)
from bcipress.evaluation.publishing.design_wording import (
    describe_conditions,
    describe_design,
    design_limitations,
)
from bcipress.evaluation.signals.losses import heavy_losses, lost_by_class, reading_notes
from bcipress.evaluation.signals.steps import seconds
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.study.experiment import Experiment
from bcipress.prose import counted, sentence, series
from bcipress.release.key import Key
from bcipress.release.model import CountTable, Note

SIMULATED = DatasetCredit.model_construct(
    id="simulated",
    name="Simulated signals",
    description="Pink noise and a 10 Hz rhythm that events weaken, made by a seeded generator.",
    license="CC0-1.0",
    attribution="Simulated by bcipress.",
    ethics="Not needed: the signals are simulated.",
    consent="Not needed: nobody was recorded.",
    simulated=True,
)


def describe(experiment: Experiment, design: CrossValidation, sealed: list[Predictions]) -> Description:
    study, truth, arms = experiment.study, experiment.trials, {arm.id: arm for arm in experiment.arms}
    is_calibrated = any(each.split.calibration for each in design.conditions)
    unit = "calibration trials" + " of each class" * bool(truth.classes)
    return Description(
        id=study.id,
        title=study.title,
        dataset=study.dataset or SIMULATED,
        design=describe_design(experiment, design),
        metrics=study.scoring.metrics_for(truth),
        arms=[describe_arm(experiment, design, arms[each.key.arm], each) for each in sealed],
        contrasts=experiment.contrasts,
        inputs=experiment.inputs,
        classes=len(truth.classes),
        trials=len(truth.labels),
        conditions=describe_conditions(experiment, design),
        condition_unit=unit if is_calibrated else None,
        counts=_counts(experiment) | _scored_trials(design, is_calibrated),
        exclusions=dict(experiment.exclusions),
        exclusions_by_class=lost_by_class(experiment.reduced, truth.classes),
        private_notes=list(heavy_losses(experiment.reduced)),
        method=[*_method(experiment), *describe_permutations(experiment, design)],
        methods={key: method for arm in experiment.arms for key, method in arm_credits(arm).items()},
        count_tables=_availability(experiment, design) if experiment.cutting.mask else [],
        people_folds={
            Key(arm.id, each.id): design.foldings[each.id].people_folds
            * (arm.learns and not arm.settings.train_on)
            for arm in experiment.arms
            for each in arm.conditions
        },
        shuffle_design=describe_shuffles(experiment, design, sealed),
        limitations=list(design_limitations(experiment, design)),
        people_seen=experiment.people_seen,
        personal_columns=experiment.personal_columns,
    )


def _scored_trials(design: CrossValidation, is_calibrated: bool) -> dict[str, int]:
    tested = np.unique(np.concatenate([fold.test for fold in design.folds]))
    return {"scored trials": len(tested)} if is_calibrated else {}


def _selection(experiment: Experiment) -> Iterator[str]:
    cutting, personal = experiment.cutting, experiment.personal_columns
    if cutting.label and cutting.classes and cutting.label not in {"person", *personal}:
        rules = (
            f"“{name}” where it is {series(map(str, values), 'or')}"
            for name, values in cutting.classes.items()
        )
        yield f"A trial’s {cutting.label} gives its class: {series(rules)}."
    elif cutting.label:
        yield f"A trial’s {cutting.label} gives its class."
    for column, events, side in [(*pair, "last") for pair in cutting.preceding.items()] + [
        (*pair, "next") for pair in cutting.following.items()
    ]:
        yield f"A trial’s {column} is the {side} event that is {series(map(str, events), 'or')}."
    if cutting.keep:
        yield f"Only trials {describe_selection(cutting.keep, personal)} were kept."
    for column, choices in cutting.drop.items():
        yield f"Trials {describe_selection({column: choices}, personal)} were dropped."


def _counts(experiment: Experiment) -> dict[str, int]:
    counts = {
        "recordings": len(np.unique(experiment.trials.recording)),
        "channels": len(experiment.recordings[0].cut.channels),
    }
    return counts | class_counts(experiment.trials, experiment.study.people)


def _method(experiment: Experiment) -> Iterator[Note]:
    trials, source, cut = experiment.cutting, experiment.study.signal_source, experiment.recordings[0].cut
    signals = f"{counted(len(cut.channels), 'channel')}: {', '.join(cut.channels)}."
    if source and source.steps:
        signals += f" Over each whole recording: {describe_steps(source.steps)}."
    yield Note(topic="Signals", text=" ".join([signals, *reading_notes(experiment.recordings)]))

    if trials.window:
        cutting = f"the window from {seconds(trials.window)} after each event"
    elif trials.length:
        cutting = f"windows of {trials.length:g} s, " + (
            f"one every {trials.stride:g} s" if trials.stride else "back to back"
        )
    else:
        cutting = "each trial or clip as a whole"
    sentences = [
        sentence(cutting + (f", from {seconds(trials.span)} of each recording" if trials.span else ""))
    ]
    if trials.steps:
        sentences.append(f"Within each window: {describe_steps(trials.steps)}.")
    sentences.append(f"The windows’ rate is {cut.hz:g} Hz.")
    if trials.reject:
        sentences.append(
            f"A window was rejected if a channel spanned more than {trials.reject:g} {cut.unit}."
        )
    sentences += [what_is_predicted(experiment.trials), *_selection(experiment)]
    yield Note(topic="Trials", text=" ".join(sentences))

    if trials.mask:
        rules = {
            "constant": "constant",
            "non_finite": "not finite",
            "rail": "touching a digital limit of its header",
        }
        broken = " or ".join(rules[rule] for rule in trials.mask)
        text = f"Before any step, a channel counted as unavailable in a window if it was {broken}."
        yield Note(
            topic="Mask", text=f"{text} This is a numerical rule: an available channel need not be clean."
        )
    sealing = (
        "Models were given training labels only. Their predictions were written and hashed before scoring."
    )
    yield Note(topic="Sealing", text=sealing)


def _availability(experiment: Experiment, design: CrossValidation) -> list[CountTable]:
    table, channels = experiment.trials.mask_counts, len(experiment.recordings[0].cut.channels)
    available, trials = np.unique(table["Available"], return_counts=True)
    flags = table.drop("Available").sum().row(0, named=True)
    tested = np.unique(np.concatenate([fold.test for fold in design.folds]))
    which = "Scored trials" if len(tested) == table.height else "Training and scored trials"
    return [
        CountTable(
            id="availability",
            title=f"{which} by how many of the {channels} channels are available",
            columns=["Available channels", "Trials"],
            rows=[[int(count), int(times)] for count, times in zip(available, trials, strict=True)],
        ),
        CountTable(
            id="mask-flags",
            title=f"Why channel-windows were masked, out of {channels * table.height:,}",
            columns=["Rule", "Channel-windows"],
            rows=[[rule, count] for rule, count in flags.items()],
            note="One channel-window can break several rules, so these do not add up.",
        ),
    ]
