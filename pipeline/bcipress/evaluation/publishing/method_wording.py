"""The words for what was run, written from the settings that ran."""

from collections.abc import Iterable, Iterator

import numpy as np

from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.outline import DatasetCredit
from bcipress.evaluation.core.phrases import class_counts, what_is_predicted
from bcipress.evaluation.publishing.design_wording import describe_design, design_limitations
from bcipress.evaluation.signals.steps import Step, seconds
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.study.arms import ArmPlan
from bcipress.evaluation.study.experiment import Experiment
from bcipress.prose import sentence, series
from bcipress.release.model import Arm, CountTable, Note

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


def describe(experiment: Experiment, design: CrossValidation) -> Description:
    study, truth, arms = experiment.study, experiment.trials, experiment.arms
    first = design.folds[0].train
    shuffled = any(arm.shuffles for arm in arms)
    return Description(
        id=study.id,
        title=study.title,
        dataset=study.dataset or SIMULATED,
        design=describe_design(experiment, len(design.folds)),
        metrics=study.scoring.metrics_for(truth),
        arms=[_arm(experiment, arm, condition) for condition in design.conditions for arm in arms],
        contrasts=experiment.contrasts,
        inputs=experiment.inputs,
        classes=len(truth.classes),
        trials=len(truth.labels),
        conditions=[condition.published() for condition in study.conditions],
        counts=_counts(experiment),
        exclusions=dict(experiment.exclusions),
        method=list(_method(experiment)),
        methods={
            key: method for arm in arms for part in arm.components for key, method in part.credits().items()
        },
        count_tables=_availability(experiment, design) if experiment.cutting.mask else [],
        shuffle_design=design.shuffler.describe(first, truth.labels[first], study.unit, study.people)
        if shuffled
        else None,
        limitations=list(design_limitations(experiment)),
        people_seen=experiment.people_seen,
        personal_columns=experiment.personal_columns,
    )


def _steps(steps: Iterable[Step]) -> str:
    return ", then ".join(step.describe() for step in steps)


def _arm(experiment: Experiment, arm: ArmPlan, condition: str | None) -> Arm:
    settings, channels = arm.settings, experiment.channels_of(arm)
    network = next(filter(None, (part.network(channels) for part in arm.components)), None)
    label = settings.label or arm.id
    if network and network.weights == "random" and "random" not in label.lower():
        label += " (random weights)"
    sentences = [settings.description] if settings.description else []
    if settings.channels:
        sentences.append(f"Channels: {', '.join(channels)}.")
    elif settings.without_channels:
        sentences.append(f"{len(channels)} channels, without {series(settings.without_channels)}.")
    if settings.steps:
        sentences.append(f"Further steps: {_steps(settings.steps)}.")
    if arm.model.takes_features:
        sentences.append(f"Features: {'; '.join(feature.describe() for feature in arm.features)}.")
    sentences.append(f"Model: {arm.model.describe()}.")
    return Arm(
        id=arm.id,
        label=label,
        role=arm.role,
        condition=condition,
        description=" ".join(sentences),
        methods=list({key: None for part in arm.components for key in part.credits()}),
        encoder=network,
    )


def _counts(experiment: Experiment) -> dict[str, int]:
    counts = {
        "recordings": len(np.unique(experiment.trials.recording)),
        "channels": len(experiment.recordings[0].cut.channels),
    }
    return counts | class_counts(experiment.trials, experiment.study.people)


def _method(experiment: Experiment) -> Iterator[Note]:
    trials, source, cut = experiment.cutting, experiment.study.signal_source, experiment.recordings[0].cut
    signals = f"{len(cut.channels)} channels: {', '.join(cut.channels)}."
    if source and source.steps:
        signals += f" Over each whole recording: {_steps(source.steps)}."
    yield Note(topic="Signals", text=signals)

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
        sentences.append(f"Within each window: {_steps(trials.steps)}.")
    sentences.append(f"The windows’ rate is {cut.hz:g} Hz.")
    if trials.reject:
        sentences.append(f"A window was rejected if a channel spanned more than {trials.reject:g} µV.")
    sentences.append(what_is_predicted(experiment.trials))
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
