"""The words for each arm, and for the shuffles and permutations that it met."""

import json
import re
from collections.abc import Iterable, Iterator

import numpy as np

from bcipress.evaluation.core.outline import named_methods
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.models.tuning import combinations
from bcipress.evaluation.signals.steps import ArmStep
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.study.arms import ArmPlan
from bcipress.evaluation.study.experiment import Experiment
from bcipress.prose import counted, series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Method, Note, Tuned


def describe_steps(steps: Iterable[ArmStep]) -> str:
    return ", then ".join(step.describe() for step in steps)


def arm_credits(arm: ArmPlan) -> dict[str, Method]:
    parts = [*filter(None, [arm.stages[1]]), *arm.features, arm.model]
    return named_methods(arm.settings.methods) | {
        key: each for part in parts for key, each in part.credits().items()
    }


def describe_arm(experiment: Experiment, design: CrossValidation, arm: ArmPlan, sealed: Predictions) -> Arm:
    settings, channels, source = arm.settings, experiment.channels_of(arm), experiment.study.signal_source
    steps = [*(source.steps if source else ()), *experiment.cutting.steps, *settings.steps]
    network = next(filter(None, (part.network(channels, steps) for part in arm.components)), None)
    label = settings.label or arm.id
    if network and network.weights == "random" and "random" not in label.lower():
        label += " (random weights)"
    wins = np.bincount(sealed.chosen, minlength=len(arm.variants)).tolist() if sealed.chosen else []
    return Arm(
        id=arm.id,
        label=label,
        role=arm.role,
        condition=sealed.key.condition,
        description=" ".join(_sentences(experiment, design, arm)),
        methods=list(arm_credits(arm)),
        encoder=network,
        tuning=[
            Tuned(values=each, folds=won)
            for each, won in zip(combinations(settings.tune), wins, strict=False)
        ]
        or None,
        test_data_used=_test_data_used(experiment, arm, sealed),
    )


def _sentences(experiment: Experiment, design: CrossValidation, arm: ArmPlan) -> Iterator[str]:
    settings, channels = arm.settings, experiment.channels_of(arm)
    yield from filter(None, [settings.description])
    if settings.channels:
        yield f"Channels: {', '.join(channels)}."
    elif settings.without_channels:
        yield f"{counted(len(channels), 'channel')}, without {series(settings.without_channels)}."
    if settings.steps:
        yield f"Further steps: {describe_steps(settings.steps)}."
    if arm.model.takes_features:
        yield f"Features: {'; '.join(feature.describe() for feature in arm.features)}."
    yield f"Model: {_any_of([each.describe() for each in arm.variants])}."
    if settings.train_on:
        yield "It was trained on the calibration trials alone."
    elif (how := arm.model.describe_calibration()) and any(each.budget for each in arm.conditions):
        yield f"Where there are calibration trials, {how}."
    if settings.tune:
        grid = (
            f"{key} from {series(json.dumps(each, ensure_ascii=False) for each in values)}"
            for key, values in settings.tune.items()
        )
        metric = METRICS[experiment.study.scoring.metrics_for(experiment.trials)[0]].name
        yield (
            f"Each fit chose {series(grid)} by the mean {metric} in inner folds of its training data. "
            f"These were {', or else '.join(dict.fromkeys(_inner_folds(experiment, design)))}."
        )


def _inner_folds(experiment: Experiment, design: CrossValidation) -> Iterator[str]:
    for condition in design.conditions:
        held = [
            experiment.study.people if name == "person" else f"{name}s" for name in condition.split.hold_out
        ]
        folds = (fold for fold in design.folds if condition.id in fold.tests)
        for uses_blocks in sorted({fold.rule[fold.train].uses_blocks for fold in folds}):
            yield (
                "up to five blocks of consecutive trials"
                if uses_blocks
                else f"up to five groups of {series(held, 'and of')}"
            )


def _any_of(descriptions: list[str]) -> str:
    """Join descriptions that differ in a few numbers, or else list them."""
    pieces = [
        re.split(r"((?<![\w.])[0-9][0-9.]*(?:e[-+]?[0-9]+)?)", text) for text in dict.fromkeys(descriptions)
    ]
    if len({tuple(each[::2]) for each in pieces}) > 1:
        return "; or ".join(map("".join, pieces))
    return "".join(same[0] if len(set(same)) == 1 else "(tuned)" for same in zip(*pieces, strict=True))


def _test_data_used(experiment: Experiment, arm: ArmPlan, sealed: Predictions) -> str | None:
    unit, align = experiment.study.unit, arm.stages[1]
    uses = []
    if align and align.using == "all":
        owner = unit if align.by == "person" else "session"
        uses.append(f"its alignment was computed from all of each {owner}’s windows")
    if sealed.uses_test_batch:
        uses.append(f"each of its predictions depends on the {unit}’s other test trials")
    return f"This decoder used unlabelled test data: {series(uses)}." if uses else None


def describe_shuffles(
    experiment: Experiment, design: CrossValidation, sealed: list[Predictions]
) -> str | None:
    study, asked = experiment.study, [arm for arm in experiment.arms if arm.shuffles_asked]
    unmoved = {each.key.arm for each in sealed if each.ignores_labels} | {
        arm.id for arm in asked if not arm.learns
    }
    said = []
    if any(arm.shuffles for arm in asked):
        rows = design.folds[0].train
        how = design.shuffler.describe(rows, design.trials.labels[rows], study.unit, study.people)
        said.append(f"Training labels were shuffled{how}. Held-out labels were left as they are.")
    if names := [f"“{arm.settings.label or arm.id}”" for arm in asked if arm.id in unmoved]:
        said.append(
            f"Shuffling the training labels changes no prediction of {series(names, 'or')}, so no shuffle "
            "figure is given there."
        )
    return " ".join(said) or None


def describe_permutations(experiment: Experiment, design: CrossValidation) -> Iterator[Note]:
    if any(arm.permutations for arm in experiment.arms):
        study, labels = experiment.study, design.trials.labels
        how = design.shuffler.describe(np.arange(len(labels)), labels, study.unit, study.people)
        redrawn = " A draw that took a class from a training or test set was drawn again."
        text = (
            f"In each permutation, the labels of training and test trials alike were permuted{how}. They "
            "stayed within a session, a condition and a fold wherever that left labels to move."
            f"{redrawn if len(design.permuter.at_risk) else ''} Every fold was refitted, with any tuning, "
            "and scored against the permuted labels. The one-sided p-value is (1 + the permutations that "
            "scored at least as well) / (1 + all permutations). It is not adjusted for the number of "
            "decoders."
        )
        yield Note(topic="Permutation tests", text=text)
