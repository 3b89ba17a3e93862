"""The words for the design that was run, and for the limits that follow from it."""

from collections.abc import Iterator

from bcipress.evaluation.core.phrases import within_one
from bcipress.evaluation.core.setting_types import describe_selection
from bcipress.evaluation.splits.folds import blocks_follow_recordings
from bcipress.evaluation.splits.settings import Split
from bcipress.evaluation.study.experiment import Experiment
from bcipress.prose import series, with_article
from bcipress.release.designs import kind_of_splits
from bcipress.release.model import Design


def describe_design(experiment: Experiment, folds: int) -> Design:
    splits = experiment.study.splits
    # One phrase captions every figure, so it names what all conditions hold out.
    shared = [column for column in splits[0].hold_out if all(column in split.hold_out for split in splits)]
    alike = shared and len({"person" in split.hold_out for split in splits}) == 1
    designs = [_split(experiment, split) for split in splits]
    if len(set(designs)) > 1:
        named = zip(experiment.study.conditions, designs, strict=True)
        designs = [
            f"{condition.published().label}: {design[0].lower()}{design[1:]}" for condition, design in named
        ]
    return Design(
        held_out=_held_out(shared, experiment.study.unit)
        if alike
        else "the trials that each condition holds out",
        description=" ".join([*dict.fromkeys(designs), *_selections(experiment)]),
        folds=folds,
        kind=kind_of_splits([split.hold_out for split in splits], experiment.trials.one_label_each),
    )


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


def _held_out(columns: list[str], unit: str) -> str:
    others = [with_article(column) for column in columns if column != "person"]
    if "person" not in columns:
        return f"{series(others)} left out of the same {unit}’s training"
    return f"{series([with_article(unit), *others])} left out of training{' together' if others else ''}"


def _split(experiment: Experiment, split: Split) -> str:
    unit, people = experiment.study.unit, experiment.study.people
    others = [column for column in split.hold_out if column != "person"]
    last = unit if split.hold_out[-1] == "person" else split.hold_out[-1]
    dealt = (
        f" Each {last} belongs to one of {split.folds} groups, which are held out whole."
        if split.folds
        else ""
    )
    if experiment.trials.one_label_each:
        return (
            f"Each {unit} has one label. The {people} were dealt into folds, class by class, "
            "and each fold was scored by a model fitted on the others."
        )
    if not others and split.folds:
        return (
            f"The {people} were dealt into {split.folds} folds, each scored by a model fitted on the others."
        )
    if not others:
        return f"Each {unit} was held out whole, and scored by a model fitted on the other {people}."
    if "person" in split.hold_out:
        return f"A trial was scored by a model that saw neither its {unit} nor its {series(others)}.{dealt}"
    gap = f" Training windows within {split.gap:g} s of a held-out one were not used." if split.gap else ""
    if split.makes_blocks(experiment.trials.columns.columns):
        whole = "recording" if blocks_follow_recordings(experiment.trials) else f"{unit}’s sequence"
        dealt = f" Blocks are contiguous parts of each {whole}."
    part = series(others)
    return f"Within each {unit}, each {part} was scored by a model fitted on the other ones.{dealt}{gap}"


def design_limitations(experiment: Experiment) -> Iterator[str]:
    splits = experiment.study.splits
    if any("person" not in split.hold_out for split in splits):
        yield within_one(experiment.study.unit)
    by_block = any(split.makes_blocks(experiment.trials.columns.columns) for split in splits)
    if by_block and blocks_follow_recordings(experiment.trials):
        yield (
            "Each recording holds one label and lies on both sides of the split, so a model can score by "
            "recognising the recording rather than the class."
        )
