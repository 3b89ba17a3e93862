"""Mistakes in a study that show once its recordings are read. They are found before any fit."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from bcipress.errors import suggest
from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.signals.features import TableFeature
from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.signals.reduction import Reduced
from bcipress.evaluation.signals.trials import Trials, looks_continuous, middle_of
from bcipress.evaluation.splits import leakage
from bcipress.evaluation.splits.folds import Fold
from bcipress.evaluation.splits.settings import Split
from bcipress.evaluation.study.arms import ArmPlan
from bcipress.evaluation.study.settings import Study
from bcipress.release.counts import count_of


def empty_conditions(study: Study, table: pl.DataFrame) -> Iterator[str]:
    for index, condition in enumerate(study.conditions):
        for side, selection in (("train", condition.train), ("test", condition.test)):
            for column, values in selection.items():
                yield from (
                    f"{study.at('conditions', index, side)}: no trial has {str(value)!r} as its {column}. "
                    + suggest(str(value), table[column].drop_nulls().cast(pl.String).unique().sort())
                    for value in values
                    if not selected(table, {column: [value]}).any()
                )


def missing_trials(
    study: Study, trials: Trials, entries: list[Entry], reduced: list[Reduced], exclusions: Counter[str]
) -> Iterator[str]:
    seen = {label for recording in reduced for label in recording.cut.labels_seen}
    seen |= {plain_label(value) for entry in entries if (value := entry.fields.get(trials.label or ""))}
    found = {
        label
        for recording in reduced
        if trials.label
        for label in trials.class_names(recording.cut.rows.columns).unique()
    }
    left_out = ", ".join(count_of(count, reason) for reason, count in exclusions.items())
    for name, values in trials.classes.items():
        for value in values:
            if value not in seen:
                hint = suggest(value, sorted(seen))
                yield f"{study.at('trials', 'classes')}: no {trials.label} is {value!r}. {hint}"
        if name not in found and seen.intersection(values):
            yield f"{study.at('trials')}: no trial of the class {name!r} is left. Left out: {left_out}."
    if not trials.classes and not any(recording.cut.rows.columns.height for recording in reduced):
        yield f"{study.at('trials')}: no trial is left. Left out: {left_out or 'nothing'}."
    elif trials.label and not trials.classes and len(found) < 2:
        yield f"{study.at('trials', 'label')}: every trial has the same label, {min(found)!r}."
    elif trials.label and not trials.classes and looks_continuous(found):
        low, high = (edge(map(float, found)) for edge in (min, max))
        yield (
            f"{study.at('trials', 'label')}: {trials.label} looks continuous: it has {len(found):,} values, "
            f"from {low:g} to {high:g}, and each would be a class. To divide it into low and high, add a "
            f"line such as `threshold = {middle_of(found):g}`. To predict the value itself, write "
            f'`targets = "{trials.label}"` in place of `label`. If the values are classes, list them in '
            "`classes`."
        )
    for key, selection in (("keep", trials.keep), ("drop", trials.drop)):
        for column in (column for column in selection if all(column in entry.fields for entry in entries)):
            present = pl.DataFrame({column: [entry.fields[column] for entry in entries]})
            for choice in selection[column]:
                if not selected(present, {column: [choice]}).any():
                    hint = suggest(str(choice), present[column])
                    yield f"{study.at('trials', key)}: no {column} is {str(choice)!r}. {hint}"


def unknown_columns(study: Study, arms: list[ArmPlan], table: pl.DataFrame) -> Iterator[str]:
    used = [(study.at("scoring", "shuffle_within"), study.scoring.shuffle_within)]
    for index, condition in enumerate(study.conditions):
        used.append((study.at("conditions", index), [*condition.train, *condition.test]))
    used += [
        (where, split.hold_out)
        for where, split in _placed_splits(study)
        if not split.makes_blocks(table.columns)
    ]
    used += [
        (arm.where, each.columns()) for arm in arms for each in arm.features if isinstance(each, TableFeature)
    ]
    known = table.columns
    for where, columns in used:
        yield from (
            f"{where}: trials have no column {name!r}. {suggest(name, known)}"
            for name in columns
            if name not in known
        )


def _placed_splits(study: Study) -> list[tuple[str, Split]]:
    return [
        (
            study.at("split", "hold_out") if split is study.split else study.at("conditions", index, "split"),
            split,
        )
        for index, split in enumerate(study.splits)
    ]


def split_problems(study: Study, trials: TrialSet) -> Iterator[str]:
    table = trials.columns
    for where, split in _placed_splits(study):
        for column in (column for column in split.hold_out if column in table.columns):
            if (unknown := trials.file.filter(table[column].cast(pl.String).fill_null("") == "")).len():
                yield (
                    f"{where}: a trial of {unknown[0]} has no {column}, so it cannot be kept to one "
                    "side of the split. Fill it in, or leave such trials out with `keep`."
                )
        if split.uses_gap and np.isnan(trials.start).any():
            yield f"{where}: gap needs every trial's onset, and some have none. Give onsets, or remove gap."


def leaks(arms: list[ArmPlan], trials: TrialSet, answers: list[str]) -> Iterator[str]:
    yield from leakage.shared_recordings(trials)
    for arm in arms:
        for name in (
            name for each in arm.features if isinstance(each, TableFeature) for name in each.columns()
        ):
            if leakage.gives_the_answer(trials.columns[name], trials, answers):
                yield f"{arm.where}: the column {name!r} holds the answer, so it cannot be a feature."


def fold_problems(study: Study, fold: Fold, trials: TrialSet) -> Iterator[str]:
    held_out = f"when trials of {trials.people[trials.person[fold.test[0]]]!r} are held out"
    if not fold.train.size:
        within = ' With one person, hold out a "session", "run" or "block".' * (len(trials.people) == 1)
        yield f"{study.at('split')}: nothing is left to train on {held_out}.{within}"
    elif (
        trials.classes
        and (lacking := np.setdiff1d(np.arange(len(trials.classes)), trials.labels[fold.train])).size
    ):
        name = trials.classes[lacking[0]]
        yield f"{study.at('split')}: no training trial has the class {name!r} {held_out}."
    elif np.isin(trials.person[fold.test], trials.person[fold.train]).any():
        yield from leakage.across_the_split(trials, fold.train, fold.test)
