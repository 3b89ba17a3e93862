"""The words for what was run, written from the settings that ran."""

from collections.abc import Iterable, Iterator

import numpy as np

from bcipress.evaluation.arms import ArmPlan
from bcipress.evaluation.experiment import Experiment
from bcipress.evaluation.fitting.folds import blocks_follow_recordings
from bcipress.evaluation.protocol import Protocol
from bcipress.evaluation.signals.steps import Step, seconds
from bcipress.evaluation.study import DatasetCredit, Split
from bcipress.release.model import Arm, CountTable, Design, Note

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
        design=_design(experiment),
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
        shuffle_design=experiment.shuffler.describe(first, truth.values[first]) if shuffled else None,
        limitations=list(_limitations(experiment)),
    )


def listed(phrases: Iterable[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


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


def _splits(experiment: Experiment) -> list[Split]:
    study = experiment.study
    return [condition.split or study.split for condition in study.conditions] or [study.split]


def _design(experiment: Experiment) -> Design:
    splits = _splits(experiment)
    held_out = list(dict.fromkeys(_held_out(split, experiment.study.unit) for split in splits))
    designs = [_split(experiment, split) for split in splits]
    if len(set(designs)) > 1:
        named = zip(experiment.study.conditions, designs, strict=True)
        designs = [
            f"{condition.published().label}: {design[0].lower()}{design[1:]}" for condition, design in named
        ]
    return Design(
        held_out=" or ".join(held_out) + (", by condition" if len(held_out) > 1 else ""),
        description=" ".join(dict.fromkeys(designs)),
        folds=len(experiment.folds),
    )


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"


def _held_out(split: Split, unit: str) -> str:
    others = [_a(column) for column in split.hold_out if column != "person"]
    if "person" not in split.hold_out:
        return f"{listed(others)} left out of the same {unit}’s training"
    return f"{listed([_a(unit), *others])} left out of training{' together' if others else ''}"


def _split(experiment: Experiment, split: Split) -> str:
    unit, people = experiment.study.unit, experiment.study.people
    others = [column for column in split.hold_out if column != "person"]
    last = unit if split.hold_out[-1] == "person" else split.hold_out[-1]
    dealt = (
        f" Each {last} belongs to one of {split.folds} groups, which are held out whole."
        if split.folds
        else ""
    )
    if experiment.truth.group is not None:
        return (
            f"Each {unit} has one label. The {people} were dealt into folds with the classes in equal proportion, "
            "and each fold was scored by a model fitted on the others."
        )
    if not others and split.folds:
        return f"The {people} were dealt into {split.folds} folds, and each was scored by a model fitted on the others."
    if not others:
        return f"Each {unit} was held out whole, and scored by a model fitted on the other {people}."
    if "person" in split.hold_out:
        return f"A trial was scored by a model that saw neither its {unit} nor its {listed(others)}.{dealt}"
    gap = f" Training windows within {split.gap:g} s of a held-out one were not used." if split.gap else ""
    if others == ["block"]:
        whole = (
            "recording"
            if blocks_follow_recordings(experiment.table, experiment.truth)
            else f"{unit}’s sequence"
        )
        dealt = f" Blocks are contiguous parts of each {whole}."
    return f"Within each {unit}, each {listed(others)} was scored by a model fitted on their other trials.{dealt}{gap}"


def _counts(experiment: Experiment) -> dict[str, int]:
    truth = experiment.truth
    counts = {
        "recordings": experiment.table["_recording"].n_unique(),
        "channels": len(experiment.recordings[0].cut.channels),
    }
    what, labels = ("trials", truth.values) if truth.group is None else (experiment.study.people, truth.group)
    return counts | {
        f"{what} of class “{name}”": int((labels == number).sum())
        for number, name in enumerate(truth.classes)
    }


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
    truth = experiment.truth
    sentences.append(
        f"Classes: {listed(truth.classes)}." if truth.classes else f"Targets: {listed(truth.targets)}."
    )
    yield Note(topic="Trials", text=" ".join(sentences))

    if trials.mask:
        rules = {
            "constant": "constant",
            "non_finite": "not finite",
            "rail": "touching a digital limit of its header",
        }
        text = f"Before any step, a channel counted as unavailable in a window if it was {' or '.join(map(rules.__getitem__, trials.mask))}."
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
    return [
        CountTable(
            id="availability",
            title=f"Scored trials by how many of the {channels} channels are available",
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


def _limitations(experiment: Experiment) -> Iterator[str]:
    splits = _splits(experiment)
    if any("person" not in split.hold_out for split in splits):
        yield f"A model trained and tested within one {experiment.study.unit} says nothing about anyone new."
    by_block = any(split.hold_out == ["block"] for split in splits)
    if by_block and blocks_follow_recordings(experiment.table, experiment.truth):
        yield (
            "Each recording holds one label and lies on both sides of the split, so a model can score by "
            "recognising the recording rather than the class."
        )
