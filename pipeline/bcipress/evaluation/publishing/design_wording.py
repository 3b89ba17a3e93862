"""The words for the design that was run, and for the limits that follow from it."""

from collections.abc import Iterator

from bcipress.evaluation.core.phrases import within_one
from bcipress.evaluation.core.setting_types import describe_selection
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.inner import DEFAULT_FOLDS
from bcipress.evaluation.splits.settings import Split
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
    return Design(
        held_out=_shared_held_out(experiment) or "the trials that each condition holds out",
        description=" ".join([*dict.fromkeys(designs), *_selections(experiment)]),
        folds=counts.pop() if len(counts) == 1 else None,
        kind=kind_of_splits([split.hold_out for split in splits], experiment.trials.one_label_each),
        leakage_allowed=any(each.leaks for each in foldings),
    )


def describe_conditions(experiment: Experiment, design: CrossValidation) -> list[Condition]:
    shared = _shared_held_out(experiment)
    return [
        each.published.model_copy(
            update={"held_out": None if (own := _held_out(experiment, [each.split])) == shared else own}
        )
        for each in design.conditions
        if each.published
    ]


def _selections(experiment: Experiment) -> Iterator[str]:
    personal = experiment.personal_columns
    for condition in experiment.study.conditions:
        sides = [
            f"{verb} only on trials {describe_selection(selection, personal)}"
            for verb, selection in (("trained", condition.train), ("tested", condition.test))
            if selection
        ]
        if sides:
            yield f"{condition.published().label}: {', and '.join(sides)}."


def _shared_held_out(experiment: Experiment) -> str | None:
    return _held_out(experiment, experiment.study.splits)


def _held_out(experiment: Experiment, splits: list[Split]) -> str | None:
    """Complete "tested on …" with what all of these splits hold out."""
    study = experiment.study
    shared = [column for column in splits[0].hold_out if all(column in split.hold_out for split in splits)]
    if not shared or len({"person" in split.hold_out for split in splits}) > 1:
        return None
    others = [f"{column}s" for column in shared if column != "person"]
    calibrated = any(any(split.calibration) for split in splits)
    if "person" not in shared:
        whose = f"{series(others)} of the same {study.unit}"
        return (
            f"later trials of {whose}, which gave only calibration trials to training"
            if calibrated
            else f"{whose} not used in training"
        )
    if calibrated:
        return f"later trials of {study.people} who gave only calibration trials to training"
    return f"{series([study.people, *others])} not used in training"


def _split(experiment: Experiment, split: Split) -> str:
    unit, trials = experiment.study.unit, experiment.trials
    others = [column for column in split.hold_out if column != "person"]
    last = experiment.study.people if split.hold_out[-1] == "person" else f"{split.hold_out[-1]}s"
    groups = (
        f" The {last}, in natural order, were assigned in turn to {split.folds} folds." if split.folds else ""
    )
    if trials.one_label_each:
        said = (
            f"Each {unit} has one label. Cross-validation was grouped by {unit} and stratified by "
            "class: each "
            "fold was tested with a model trained on the other folds."
        )
    elif not others and split.folds:
        said = f"The design is {split.folds}-fold cross-validation, grouped by {unit}.{groups}"
    elif not others:
        said = f"Each {unit} was left out in turn, and tested with a model trained on all the others."
    elif "person" in split.hold_out:
        said = (
            f"Each trial was tested with a model that was trained on neither its {unit} nor its "
            f"{series(others)}.{groups}"
        )
    else:
        if split.makes_blocks(trials.columns.columns):
            cut = "" if split.allow_leakage else ", cut only between events and between one-label recordings"
            groups = f" There are up to {split.folds or DEFAULT_FOLDS} blocks of consecutive trials{cut}."
        said = (
            f"Within each {unit}, each {series(others)} was tested with a model trained on the other "
            f"ones.{groups}"
        )
    if split.gap and ("person" not in split.hold_out or split.calibration):
        said += f" Training and test windows were kept at least {split.gap:g} s apart."
    return said + (_calibration(experiment, split) if any(split.calibration) else "")


def _calibration(experiment: Experiment, split: Split) -> str:
    owner = experiment.study.unit if split.hold_out == ["person"] else split.hold_out[0]
    budgets, of_each = (
        series(map(str, split.calibration), "or"),
        " of each class" * bool(experiment.trials.classes),
    )
    return (
        f" For calibration, each held-out {owner} had a model of their own, with their first {budgets} "
        f"trials{of_each} "
        "added to the training data. Every budget was scored on the same trials: those after the last "
        "one that the "
        "largest budget takes."
    )


def design_limitations(experiment: Experiment, design: CrossValidation) -> Iterator[str]:
    if any(each.leaks for each in design.foldings.values()):
        yield (
            "Windows of one event, or of one recording that has one label, lie on both sides of the "
            "split, so a "
            "model can score by recognising the recording and not the class."
        )
    if any("person" not in split.hold_out for split in experiment.study.splits):
        yield within_one(experiment.study.unit)
