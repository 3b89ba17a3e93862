"""The words for the design that was run, and for the limits that follow from it."""

from collections.abc import Iterator

from bcipress.evaluation.core.phrases import within_one
from bcipress.evaluation.core.setting_types import describe_selection
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.blocks import cuts_each_recording, sequences
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.inner import DEFAULT_FOLDS
from bcipress.evaluation.splits.leakage import label_units
from bcipress.evaluation.splits.settings import PlannedCondition, Split
from bcipress.evaluation.study.experiment import Experiment
from bcipress.prose import series
from bcipress.release.designs import kind_of_splits
from bcipress.release.model import Condition, Design


def describe_design(experiment: Experiment, design: CrossValidation) -> Design:
    study, foldings = experiment.study, design.foldings.values()
    splits, counts = study.splits, {each.count for each in foldings}
    designs = [_split(experiment, split) for split in splits]
    if len(set(designs)) > 1:
        designs = [
            f"{each.published().label}: {text[0].lower()}{text[1:]}"
            for each, text in zip(study.conditions, designs, strict=True)
        ]
    kind = kind_of_splits([split.hold_out for split in splits], experiment.trials.one_label_each)
    is_calibrated = any(each.budget for each in design.conditions)
    return Design(
        held_out=_held_out(experiment, design.conditions) or "the trials that each condition holds out",
        description=" ".join([*dict.fromkeys(designs), *_selections(experiment)]),
        folds=counts.pop() if len(counts) == 1 else None,
        kind=kind.model_copy(update={"apart": ["trial"]}) if is_calibrated else kind,
        leakage_allowed=any(each.leaks for each in foldings),
    )


def describe_conditions(experiment: Experiment, design: CrossValidation) -> list[Condition]:
    shared = _held_out(experiment, design.conditions)
    return [
        each.published.model_copy(
            update={"held_out": None if (own := _held_out(experiment, [each])) == shared else own}
        )
        for each in design.conditions
        if each.published
    ]


def _selections(experiment: Experiment) -> Iterator[str]:
    personal = experiment.personal_columns
    for condition, split in zip(experiment.study.conditions, experiment.study.splits, strict=False):
        trained = "trained, apart from the calibration trials," if any(split.calibration) else "trained"
        sides = [
            f"{verb} only on trials {describe_selection(selection, personal)}"
            for verb, selection in ((trained, condition.train), ("tested", condition.test))
            if selection
        ]
        if sides:
            yield f"{condition.published().label}: {', and '.join(sides)}."


def _held_out(experiment: Experiment, conditions: list[PlannedCondition]) -> str | None:
    """Complete "tested on …" with what all of these conditions hold out."""
    study, splits = experiment.study, [each.split for each in conditions]
    shared = [column for column in splits[0].hold_out if all(column in split.hold_out for split in splits)]
    if not shared or len({("person" in split.hold_out, any(split.calibration)) for split in splits}) > 1:
        return None
    others = [f"{column}s" for column in shared if column != "person"]
    is_within = "person" not in shared
    whose = f"{series(others)} of the same {study.unit}" if is_within else series([study.people, *others])
    later = "later trials of " if any(splits[0].calibration) else ""
    if not any(each.budget for each in conditions):
        return f"{later}{whose} not used in training"
    return f"{later}{whose}{', which' if is_within else ' who'} gave only calibration trials to training"


def _split(experiment: Experiment, split: Split) -> str:
    said = _folds(experiment, split)
    if split.uses_gap:
        said += f" Training and test windows were kept at least {split.gap:g} s apart."
    return f"{said} {_calibration(experiment, split)}" if any(split.calibration) else said


def _folds(experiment: Experiment, split: Split) -> str:
    unit, trials = experiment.study.unit, experiment.trials
    others = [column for column in split.hold_out if column != "person"]
    last = experiment.study.people if split.hold_out[-1] == "person" else f"{split.hold_out[-1]}s"
    groups = f" The {last}, in natural order, were assigned in turn to {split.folds} folds." * bool(
        split.folds
    )
    if trials.one_label_each:
        return (
            f"Each {unit} has one label. Cross-validation was grouped by {unit} and stratified by class: "
            "each fold was tested with a model trained on the other folds."
        )
    if not others and split.folds:
        return f"The design is {split.folds}-fold cross-validation, grouped by {unit}.{groups}"
    if not others:
        return f"Each {unit} was left out in turn, and tested with a model trained on all the others."
    if "person" in split.hold_out:
        return (
            f"Each trial was tested with a model that was trained on neither its {unit} nor its "
            f"{series(others, 'or')}.{groups}"
        )
    if split.makes_blocks(trials.columns.columns):
        held, groups = "block", f" {_blocks(trials, split)}"
    else:
        held = "fold" if split.folds and len(others) == 1 else series(others)
    return f"Within each {unit}, each {held} was tested with a model trained on the other ones.{groups}"


def _blocks(trials: TrialSet, split: Split) -> str:
    blocks, units = f"up to {split.folds or DEFAULT_FOLDS} blocks of consecutive trials", label_units(trials)
    if split.allow_leakage and cuts_each_recording(trials):
        return f"Each recording was cut into {blocks}."
    if split.allow_leakage or units.max() + 1 == len(units):
        return f"There are {blocks}."
    whose = "Each class has" if sequences(trials, units).any() else "There are"
    return f"{whose} {blocks}, cut only between events and between one-label recordings."


def _calibration(experiment: Experiment, split: Split) -> str:
    owner = experiment.study.unit if split.hold_out == ["person"] else split.hold_out[0]
    budgets = series(map(str, split.calibration), "or")
    first = "first trial" if split.calibration == [1] else f"first {budgets} trials"
    sharing = "" if split.allow_leakage else ", or that shares an event or a one-label recording with one,"
    return (
        f"For calibration, a separate model was fitted for each held-out {owner}, with that {owner}’s {first}"
        f"{' of each class' * bool(experiment.trials.classes)} added to the training data. Every budget was "
        "scored on the same trials: those after the last one that the largest budget takes. A window that "
        f"overlaps a calibration trial{sharing} was not scored."
    )


def design_limitations(experiment: Experiment, design: CrossValidation) -> Iterator[str]:
    if any(each.leaks for each in design.foldings.values()):
        yield (
            "Windows of one event, or of one recording that has one label, lie on both sides of the split, "
            "so a model can score by recognising the recording and not the class."
        )
    if any("person" not in split.hold_out for split in experiment.study.splits):
        yield within_one(experiment.study.unit)
