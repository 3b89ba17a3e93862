"""Mistakes in a study that show once its recordings are read. They are found before any fit."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from bcipress.errors import suggest
from bcipress.evaluation.arms import ArmPlan
from bcipress.evaluation.fitting import leakage
from bcipress.evaluation.fitting.folds import Fold, selected
from bcipress.evaluation.names import plain_label
from bcipress.evaluation.scoring.records import Truth
from bcipress.evaluation.signals.features import TableFeature
from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.signals.reduction import Reduced
from bcipress.evaluation.signals.trials import Trials
from bcipress.evaluation.study import Split, Study


def empty_conditions(study: Study, table: pl.DataFrame) -> Iterator[str]:
    for index, condition in enumerate(study.conditions):
        for side, selection in (("train", condition.train), ("test", condition.test)):
            for column, values in selection.items():
                yield from (
                    f"{study.at('conditions', index, side)}: no trial has {value!r} as its {column}. "
                    + suggest(value, table[column].drop_nulls().cast(pl.String).unique().sort())
                    for value in values
                    if not selected(table, {column: [value]}).any()
                )


def missing_trials(
    study: Study, trials: Trials, entries: list[Entry], reduced: list[Reduced], exclusions: Counter[str]
) -> Iterator[str]:
    seen = {label for recording in reduced for label in recording.cut.labels_seen}
    seen |= {plain_label(value) for entry in entries if (value := entry.fields.get(trials.label or ""))}
    found = {
        label for recording in reduced if trials.label for label in recording.cut.table["_label"].unique()
    }
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in exclusions.items())
    for name, values in trials.classes.items():
        for value in values:
            if value not in seen:
                hint = suggest(value, sorted(seen))
                yield f"{study.at('trials', 'classes')}: no {trials.label} is {value!r}. {hint}"
        if name not in found and seen.intersection(values):
            yield f"{study.at('trials')}: no trial of the class {name!r} is left. Left out: {left_out}."
    if not trials.classes and not any(recording.cut.table.height for recording in reduced):
        yield f"{study.at('trials')}: no trial is left. Left out: {left_out or 'nothing'}."
    elif trials.label and not trials.classes and len(found) < 2:
        yield f"{study.at('trials', 'label')}: every trial has the same label, {found.pop()!r}."
    for key, selection in (("keep", trials.keep), ("drop", trials.drop)):
        for column in (column for column in selection if all(column in entry.fields for entry in entries)):
            present = pl.DataFrame({column: [entry.fields[column] for entry in entries]})
            for value in selection[column]:
                if not selected(present, {column: [value]}).any():
                    hint = suggest(value, present[column])
                    yield f"{study.at('trials', key)}: no {column} is {value!r}. {hint}"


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
    known = [name for name in table.columns if not name.startswith("_")]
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


def split_problems(study: Study, table: pl.DataFrame) -> Iterator[str]:
    for where, split in _placed_splits(study):
        for column in (column for column in split.hold_out if column in table.columns):
            if (unknown := table.filter(table[column].cast(pl.String).fill_null("") == "")).height:
                yield (
                    f"{where}: a trial of {unknown['_file'][0]} has no {column}, so it cannot be kept to one "
                    "side of the split. Fill it in, or leave such trials out with `keep`."
                )
        if split.gap and "person" not in split.hold_out and table["_start"].has_nulls():
            yield f"{where}: gap needs every trial's onset, and some have none. Give onsets, or remove gap."


def leaks(arms: list[ArmPlan], table: pl.DataFrame, truth: Truth, trials: Trials) -> Iterator[str]:
    yield from leakage.people_on_both_sides(truth.people)
    yield from leakage.shared_recordings(table)
    for arm in arms:
        for name in (
            name for each in arm.features if isinstance(each, TableFeature) for name in each.columns()
        ):
            if leakage.gives_the_answer(table[name], truth, trials.answers):
                yield f"{arm.where}: the column {name!r} holds the answer, so it cannot be a feature."


def fold_problems(study: Study, fold: Fold, table: pl.DataFrame, truth: Truth) -> Iterator[str]:
    held_out = f"when trials of {truth.people[truth.person[fold.test[0]]]!r} are held out"
    if not fold.train.size:
        within = ' With one person, hold out a "session", "run" or "block".' * (len(truth.people) == 1)
        yield f"{study.at('split')}: nothing is left to train on {held_out}.{within}"
    elif (
        truth.classes
        and (lacking := np.setdiff1d(np.arange(len(truth.classes)), truth.values[fold.train])).size
    ):
        name = truth.classes[lacking[0]]
        yield f"{study.at('split')}: no training trial has the class {name!r} {held_out}."
    elif np.isin(truth.person[fold.test], truth.person[fold.train]).any():
        yield from leakage.across_the_split(table, fold.train, fold.test)
