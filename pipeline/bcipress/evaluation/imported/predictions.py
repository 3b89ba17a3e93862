"""Someone's own per-trial predictions, checked and put into the form that the scorer takes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any
from bcipress.evaluation.core.arrays import Bools, Ints, groups_of
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.names import naturally_sorted, numbered
from bcipress.evaluation.core.outline import Outline
from bcipress.evaluation.core.phrases import class_counts, what_is_predicted
from bcipress.evaluation.core.predictions import (
    OUTPUTS,
    LabelSets,
    Predictions,
    are_probabilities,
    ranking_scores,
)
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.imported.coverage import (
    as_seeds,
    imported_cohort,
    mismatches,
    people_folds,
    seed_mismatch,
    seeds_of,
)
from bcipress.evaluation.imported.extra_columns import (
    pooled_columns,
    refuse_dividing,
    refuse_same_trials_twice,
)
from bcipress.evaluation.imported.files import IDENTITY, Layout
from bcipress.evaluation.imported.naming import Naming
from bcipress.evaluation.imported.prediction_values import VALUES, Values, read_values
from bcipress.evaluation.imported.reading import chosen_rows, refuse_leaks
from bcipress.evaluation.imported.rows import ENTRY, Rows
from bcipress.evaluation.imported.selection import Selected, one_study_each
from bcipress.evaluation.imported.settings import PredictionFiles
from bcipress.evaluation.imported.summaries import refuse_summary_names
from bcipress.evaluation.scoring.metrics import SCORERS
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.tables.table import Roles
from bcipress.release.key import Key
from bcipress.release.model import Note

ROLES: Roles = {
    **IDENTITY,
    "trial": ("trial", "trial_id", "trial_index", "trial_idx", "epoch", "window"),
    **VALUES,
}
TRIAL = ("person", "session", "run", "trial")


def read_predictions(
    study: Outline, source: PredictionFiles, scoring: Scoring, data: Path
) -> tuple[Description, Truth, list[Predictions]]:
    return predictions_in(study, source, scoring, *prediction_rows(study, source, data))


def predictions_in(
    study: Outline, source: PredictionFiles, scoring: Scoring, chosen: Selected, rows: Rows
) -> tuple[Description, Truth, list[Predictions]]:
    assert study.dataset
    naming, rows = Naming.of(study, rows)
    values = read_values(rows, source, {SCORERS[name].reads for name in scoring.metrics})
    refuse_dividing(rows, source, values.columns, bool(values.classes))
    pooled = pooled_columns(rows, source)
    numbered_trials = bool(rows.present("trial"))
    rows = rows.with_plain("trial") if numbered_trials else _with_trials(rows, values, source)

    trial, first = _trial_of_each(rows)
    _refuse_conflicts(rows, values, first[trial])
    arms = naming.published_arms(rows.keys.unique())
    of_arm = groups_of(numbered(rows.keys, [arm.key for arm in arms]))
    predictions = [
        _predictions(arm.key, own, rows, values, trial, scoring)
        for arm, own in zip(arms, of_arm, strict=True)
    ]
    if not all(np.array_equal(each.rows, predictions[0].rows) for each in predictions):
        raise_any(mismatches(naming, rows, arms, TRIAL))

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
        design=source.worded_design(study.unit, study.people, truth.one_label_each),
        metrics=scoring.metrics_for(truth),
        arms=arms,
        contrasts=naming.contrasts(arms),
        inputs=rows.hashes,
        classes=len(truth.classes),
        trials=len(truth.labels) if countable else None,
        conditions=naming.published_conditions(arms),
        counts=class_counts(truth, study.people) if countable else {},
        condition_unit=naming.unit,
        exclusions=chosen.exclusions(rows, study.people) + exclusions,
        method=[
            Note(topic="Predictions", text=f"The authors supplied one prediction for each trial. {what}"),
            *chosen.notes(pooled),
        ],
        methods=naming.methods(arms),
        people_folds=people_folds(rows.where(pl.Series(kept[trial])), source, study),
        personal_columns=chosen.personal_columns,
        people_seen=chosen.people,
        limitations=[
            *source.limitations("scored these predictions", study.unit),
            *_unequal_cover(predictions),
        ],
    )
    return about, truth, predictions


def prediction_rows(study: Outline, source: PredictionFiles, data: Path) -> tuple[Selected, Rows]:
    rows = Layout(source, ROLES, "predicted").read(data)
    chosen, rows = chosen_rows(rows, source, partial(study.at, "predictions"))
    if rows.present("dataset") and len(names := naturally_sorted(rows.frame["dataset"].unique())) > 1:
        raise one_study_each(rows, "dataset", names, "and predictions give one result on one dataset")
    refuse_summary_names(rows)
    refuse_leaks(rows, source.design)
    return chosen, rows


def _with_trials(rows: Rows, values: Values, source: PredictionFiles) -> Rows:
    """Number trials within each true value, so that the order of the rows does not matter."""
    refuse_same_trials_twice(rows, source)
    value = np.unique(values.truth, axis=0 if values.targets else None, return_inverse=True)[1]
    written = pl.concat_str(values.columns[: len(values.targets) or 1], separator=" ").alias("written")
    table = rows.frame.select(written, *rows.present(*ENTRY, "seed", *TRIAL), value=pl.Series(value))
    count = pl.int_range(pl.len()).over(table.columns[1:]) + 1
    name = pl.format("{} #{}", pl.first("written").over("value"), count)
    return rows.with_columns(table.select(name.alias("trial")).to_series())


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


def _predictions(
    key: str, own: Ints, rows: Rows, values: Values, trial: Ints, scoring: Scoring
) -> Predictions:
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
    if (folds == folds[0]).all():
        folds = folds[0]
    elif not _folds_matter(rows, scoring):
        folds = np.zeros_like(folds[0])
    scores = None if values.scores is None or np.isnan(values.scores[own[0]]).any() else values.scores[places]
    if scores is not None and any(SCORERS[metric].ranks_trials for metric in scoring.metrics):
        scores = ranking_scores(scores)
    probabilities = next(filter(are_probabilities, (each[places] for each in values.probabilities)), None)
    sets = LabelSets(as_seeds(seeds))
    return Predictions(
        Key.parse(key), trial[places[0]], folds, values.predicted[places], scores, sets, probabilities
    )


def _folds_matter(rows: Rows, scoring: Scoring) -> bool:
    """Folds of whole people change only the corrected interval, and a ranking of people."""
    if scoring.interval == "corrected" or not rows.determine(rows.present(*ENTRY, "seed", "person"), "fold"):
        return True
    return "auroc" in scoring.metrics and bool(rows.present("truth")) and rows.determine(["person"], "truth")


def _only(truth: Truth, predictions: list[Predictions], kept: Bools) -> tuple[Truth, list[Predictions]]:
    if kept.all():
        return truth, predictions
    places = np.cumsum(kept) - 1
    narrowed = []
    for each in predictions:
        own = kept[each.rows]
        outputs = {name: output[:, own] for name in OUTPUTS if (output := getattr(each, name)) is not None}
        narrowed.append(replace(each, rows=places[each.rows[own]], folds=each.folds[..., own], **outputs))
    return truth[kept], narrowed


def _unequal_cover(predictions: list[Predictions]) -> Iterator[str]:
    first = {each.key.condition: each.rows for each in predictions}
    if not all(np.array_equal(each.rows, first[each.key.condition]) for each in predictions):
        yield "The arms were not all scored on the same trials, so their scores are not directly comparable."
