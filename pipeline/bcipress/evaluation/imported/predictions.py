"""Someone's own per-trial predictions, checked and put into the form that the scorer takes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.core.arrays import Bools, Ints, groups_of
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.names import numbered
from bcipress.evaluation.core.outline import Outline
from bcipress.evaluation.core.phrases import class_counts, what_is_predicted
from bcipress.evaluation.core.predictions import LabelSets, Predictions
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.imported.naming import (
    KEY,
    Naming,
    as_seeds,
    imported_cohort,
    seed_mismatch,
    seeds_of,
)
from bcipress.evaluation.imported.prediction_values import VALUES, Values, read_values
from bcipress.evaluation.imported.rows import IDENTITY, Rows
from bcipress.evaluation.imported.settings import PredictionFiles
from bcipress.evaluation.scoring.metrics import SCORERS
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.tables.table import Roles, header_key
from bcipress.release.key import Key
from bcipress.release.model import Note

ROLES: Roles = {
    **IDENTITY,
    "trial": ("trial", "trial_id", "trial_index", "trial_idx", "epoch", "window"),
    **VALUES,
}
TRIAL = ("person", "session", "run", "trial")
_FEW = 20
"""A column with no more values than this may well name arms or conditions."""


def read_predictions(
    study: Outline, source: PredictionFiles, scoring: Scoring, data: Path
) -> tuple[Description, Truth, list[Predictions]]:
    assert study.dataset
    naming, rows = Naming.of(study, prediction_rows(source, data))
    values = read_values(
        rows, source.classes, any(SCORERS[name].reads == "values" for name in scoring.metrics)
    )
    numbered_trials = bool(rows.present("trial"))
    rows = rows.with_plain("trial") if numbered_trials else _with_trials(rows, values, source)

    trial, first = _trial_of_each(rows)
    _refuse_conflicts(rows, values, first[trial])
    arms = naming.published_arms(rows.frame[KEY].unique())
    of_arm = groups_of(numbered(rows.frame[KEY], [arm.key for arm in arms]))
    predictions = [
        _predictions(arm.key, own, rows, values, trial) for arm, own in zip(arms, of_arm, strict=True)
    ]
    if not all(np.array_equal(each.rows, predictions[0].rows) for each in predictions):
        raise_any(naming.mismatches(rows, arms, TRIAL))

    everyone = Truth(_trials(rows, first), values.truth[first], values.classes, values.targets)
    kept, exclusions = imported_cohort(
        rows, everyone, {each.key: each.rows for each in predictions}, study.people
    )
    truth, predictions = _only(everyone, predictions, kept)

    what = what_is_predicted(truth)
    # Without ids, one trial under two conditions cannot be told from two trials.
    countable = numbered_trials or len(naming.conditions) < 2
    about = Description(
        id=study.id,
        title=study.title,
        dataset=study.dataset,
        design=source.worded_design(study.unit, truth.one_label_each),
        metrics=scoring.metrics_for(truth),
        arms=arms,
        contrasts=naming.contrasts(arms),
        inputs=rows.hashes,
        classes=len(truth.classes),
        trials=len(truth.labels) if countable else None,
        conditions=naming.published_conditions(arms),
        counts=class_counts(truth, study.people) if countable else {},
        exclusions=exclusions,
        method=[
            Note(topic="Predictions", text=f"The authors supplied one prediction for each trial. {what}")
        ],
        limitations=[
            *source.limitations("scored these predictions", study.unit),
            *_unequal_cover(predictions),
        ],
    )
    return about, truth, predictions


def prediction_rows(source: PredictionFiles, data: Path) -> Rows:
    rows = Rows.read(
        source, data, ROLES, {str(role): name for role, name in source.columns.items()}, "predicted"
    )
    if rows.present("dataset"):
        cause = (
            ", unlike the first row’s. Predictions give one result on one dataset: write a study for each."
        )
        rows.refuse("dataset", rows.frame["dataset"] != rows.frame["dataset"][0], cause)
    return rows


def unexplained_columns(rows: Rows, values: Values) -> list[str]:
    """Return the columns that divide one person's rows into a few parts, and whose meaning is not known."""
    others = [name for name in rows.frame.columns if name[0] != "_" and name not in (*ROLES, *values.columns)]
    parts = rows.frame.group_by(rows.present("person", "arm", "condition", "seed")).agg(
        pl.col(others).n_unique(), _rows=pl.len()
    )
    return [name for name in others if parts[name].is_between(2, (parts["_rows"] // 2).clip(0, _FEW)).any()]


def _with_trials(rows: Rows, values: Values, source: PredictionFiles) -> Rows:
    """Number trials within each true value, so that the order of the rows does not matter."""
    if unknown := [
        name for name in unexplained_columns(rows, values) if name not in map(header_key, source.ignore)
    ]:
        raise InputError(
            f"{rows.name}: there is no column of trials, so rows that differ in "
            f"{some(unknown)} would be pooled. "
            f'Say what it is, such as `columns = {{ arm = "{unknown[0]}" }}`, or set '
            f'`ignore = ["{unknown[0]}"]`.'
        )
    value = pl.Series(
        "_value", np.unique(values.truth, axis=0 if values.targets else None, return_inverse=True)[1]
    )
    count = pl.int_range(pl.len()).over(KEY, "_value", *rows.present("seed", *TRIAL)) + 1
    name = pl.format(
        "{} #{}",
        pl.concat_str(values.columns[: len(values.targets) or 1], separator=" ").first().over("_value"),
        count,
    )
    return rows.with_columns(value).with_columns(name.alias("trial"))


def _trial_of_each(rows: Rows) -> tuple[Ints, Ints]:
    """Return each row's trial, and each trial's first row."""
    first = rows.first_alike(*TRIAL).to_numpy()
    is_first = first == np.arange(len(first))
    return (np.cumsum(is_first) - 1)[first], np.flatnonzero(is_first)


def _trials(rows: Rows, first: Ints) -> pl.DataFrame:
    trial = pl.concat_str(rows.present(*TRIAL[1:]), separator="/")
    return rows.frame.select(rows.present(*TRIAL))[first].select(
        "person", trial.alias("trial"), *rows.present("session")
    )


def _refuse_conflicts(rows: Rows, values: Values, first: Ints) -> None:
    # One program may have saved a target in single precision, and another in double.
    same = (
        np.isclose(values.truth, values.truth[first], rtol=1e-6, atol=0)
        if values.targets
        else values.truth == values.truth[first]
    )
    if (wrong := np.argwhere(~same.reshape(len(first), -1))).size:
        row, column = int(wrong[0, 0]), values.columns[wrong[0, 1]]
        cells, earlier = rows.frame[column], int(first[row])
        raise InputError(
            f"{rows.at(row)}: the truth of {rows.named(row, *TRIAL)} is {cells[row]!r} here "
            f"and {cells[earlier]!r} at "
            f"{rows.at(earlier)}. If trials are counted afresh in each block, fold or "
            "condition, name that column "
            'as `columns = { run = "…" }`.'
        )


def _predictions(key: str, own: Ints, rows: Rows, values: Values, trial: Ints) -> Predictions:
    seeds = seeds_of(rows, key)
    fits = [own[part] for part in groups_of(numbered(rows.frame["seed"][own], seeds))] if seeds else [own]
    fits = [fit[np.argsort(trial[fit], kind="stable")] for fit in fits]
    if any((np.diff(trial[fit]) == 0).any() for fit in fits):
        rows.refuse_repeats(*TRIAL, "arm", "condition", "seed")
    for name, fit in zip(seeds[1:], fits[1:], strict=True):
        if not np.array_equal(trial[fit], trial[fits[0]]):
            raise_any(seed_mismatch(rows, key, seeds[0], name, TRIAL))

    places = np.stack(fits)
    folds = np.zeros_like(places)
    if rows.present("fold"):
        folds = numbered(rows.frame["fold"][places.ravel()]).reshape(places.shape)
    scores = None if values.scores is None or np.isnan(values.scores[own[0]]).any() else values.scores[places]
    # Seeds that dealt their folds differently have no folds in common.
    shared = folds[0] * (folds == folds[0]).all()
    return Predictions(
        Key.parse(key), trial[places[0]], shared, values.predicted[places], scores, LabelSets(as_seeds(seeds))
    )


def _only(truth: Truth, predictions: list[Predictions], kept: Bools) -> tuple[Truth, list[Predictions]]:
    if kept.all():
        return truth, predictions
    places = np.cumsum(kept) - 1
    narrowed = []
    for each in predictions:
        own = kept[each.rows]
        scores = None if each.scores is None else each.scores[:, own]
        narrowed.append(
            replace(
                each,
                rows=places[each.rows[own]],
                folds=each.folds[own],
                predicted=each.predicted[:, own],
                scores=scores,
            )
        )
    return truth[kept], narrowed


def _unequal_cover(predictions: list[Predictions]) -> Iterator[str]:
    first = {each.key.condition: each.rows for each in predictions}
    if not all(np.array_equal(each.rows, first[each.key.condition]) for each in predictions):
        yield "The arms were not all scored on the same trials, so their scores are not directly comparable."
