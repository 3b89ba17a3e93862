"""The words for what was run, written from the settings that ran."""

from collections.abc import Iterable, Iterator

import numpy as np

from bcipress.evaluation.arms import ArmPlan
from bcipress.evaluation.design_wording import describe_design, design_limitations
from bcipress.evaluation.experiment import Experiment
from bcipress.evaluation.phrases import class_counts, listed, what_is_predicted
from bcipress.evaluation.protocol import Protocol
from bcipress.evaluation.signals.steps import Step, seconds
from bcipress.evaluation.study import DatasetCredit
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


def describe(experiment: Experiment) -> Protocol:
    study, truth, arms = experiment.study, experiment.truth, experiment.arms
    first = experiment.folds[0].train
    shuffled = any(arm.shuffles for arm in arms)
    return Protocol(
        id=study.id,
        title=study.title,
        dataset=study.dataset or SIMULATED,
        design=describe_design(experiment),
        metrics=study.scoring.metrics_for(len(truth.classes), len(truth.targets)),
        arms=[_arm(experiment, arm, condition) for condition in experiment.conditions for arm in arms],
        contrasts=experiment.contrasts,
        inputs=experiment.inputs,
        classes=len(truth.classes),
        trials=experiment.table.height,
        conditions=[condition.published() for condition in study.conditions],
        counts=_counts(experiment),
        exclusions=dict(experiment.exclusions),
        method=list(_method(experiment)),
        methods={
            key: method for arm in arms for part in arm.components for key, method in part.credits().items()
        },
        count_tables=_availability(experiment) if experiment.trials.mask else [],
        shuffle_design=experiment.shuffler.describe(first, truth.values[first], study.unit, study.people)
        if shuffled
        else None,
        limitations=list(design_limitations(experiment)),
        personal_columns=experiment.personal_columns,
    )


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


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
        sentences.append(f"{len(channels)} channels, without {listed(settings.without_channels)}.")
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
        "recordings": experiment.table["_recording"].n_unique(),
        "channels": len(experiment.recordings[0].cut.channels),
    }
    return counts | class_counts(experiment.truth, experiment.study.people)


def _method(experiment: Experiment) -> Iterator[Note]:
    trials, source, cut = experiment.trials, experiment.study.signal_source, experiment.recordings[0].cut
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
        _sentence(cutting + (f", from {seconds(trials.span)} of each recording" if trials.span else ""))
    ]
    if trials.steps:
        sentences.append(f"Within each window: {_steps(trials.steps)}.")
    sentences.append(f"The windows’ rate is {cut.hz:g} Hz.")
    if trials.reject:
        sentences.append(f"A window was rejected if a channel spanned more than {trials.reject:g} µV.")
    sentences.append(what_is_predicted(experiment.truth))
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


def _availability(experiment: Experiment) -> list[CountTable]:
    table, channels = experiment.table, len(experiment.recordings[0].cut.channels)
    available, trials = np.unique(table["_available"], return_counts=True)
    flags = {
        name.removeprefix("_flag "): int(table[name].sum())
        for name in table.columns
        if name.startswith("_flag ")
    }
    tested = np.unique(np.concatenate([fold.test for fold in experiment.folds]))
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
