"""Per-person scores that were computed elsewhere, above all MOABB's results."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError, collected, raise_any
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.names import numbered
from bcipress.evaluation.core.outline import Outline
from bcipress.evaluation.core.predictions import LabelSets
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.imported.moabb_results import (
    classes_in,
    is_from_moabb,
    pooling_limitations,
    refuse_pooled,
)
from bcipress.evaluation.imported.naming import (
    KEY,
    Naming,
    as_seeds,
    imported_cohort,
    seed_mismatch,
    seeds_of,
)
from bcipress.evaluation.imported.rows import HINT, IDENTITY, Rows
from bcipress.evaluation.imported.score_datasets import credits_for
from bcipress.evaluation.imported.settings import ScoredDataset, ScoreFiles
from bcipress.evaluation.scoring.scores import Scores
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.tables.table import Roles
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Note

_ALSO_CALLED = {
    "auroc": ("roc_auc", "auc"),
    "accuracy": ("acc",),
    "balanced_accuracy": ("balanced_acc", "bacc"),
    "cohen_kappa": ("kappa",),
    "macro_f1": ("f1_macro",),
}
ROLES: Roles = {
    **IDENTITY,
    "score": ("score", "value"),
    **{
        name: [
            f"{prefix}{word}"
            for word in (name, *_ALSO_CALLED.get(name, ()))
            for prefix in ("", "score_", "test_")
        ]
        for name in METRICS
    },
}
_PARTS = ("session", "run", "fold")


def read_scores(
    study: Outline, source: ScoreFiles, credited: list[ScoredDataset], scoring: Scoring, data: Path
) -> list[tuple[Description, Scores]]:
    if scoring.metrics:
        raise InputError(
            f"{study.at('scoring', 'metrics')}: these are scores already. Name their `metric` under [scores]."
        )
    naming, rows = Naming.of(study, score_rows(source, data))
    rows.refuse_repeats("dataset", "person", "arm", "condition", "seed", *_PARTS)
    datasets = credits_for(study, credited, rows)
    results = []
    problems: list[str] = []
    for name, dataset in datasets.items():
        with collected(problems):
            own = rows.where(pl.col("dataset") == name) if name else rows
            results.append(_result(source, scoring, naming, own, dataset, len(datasets) > 1))
    raise_any(problems)
    made = [contrast for about, _ in results for contrast in about.contrasts]
    raise_any(
        f"{study.at('contrasts', index)}: no one dataset has all of these arms."
        for index, contrast in enumerate(naming.contrasts())
        if contrast not in made
    )
    return results


def score_rows(source: ScoreFiles, data: Path) -> Rows:
    return Rows.read(source, data, ROLES, {str(role): name for role, name in source.columns.items()}, "score")


def _result(
    source: ScoreFiles, scoring: Scoring, naming: Naming, rows: Rows, dataset: ScoredDataset, several: bool
) -> tuple[Description, Scores]:
    study = naming.study
    metrics = list(dict.fromkeys(dataset.metric or source.metric))
    if not metrics:
        raise InputError(
            f"{study.at('scores')}: the key 'metric' is missing, and a file of scores "
            "does not say what they are. "
            f"Choose from: {', '.join(METRICS)}."
        )
    rows = rows.with_columns(*[_values(rows, metric, source, len(metrics) == 1) for metric in metrics])
    declared = dataset.people or source.people
    refuse_pooled(rows, source, declared)
    arms = naming.published_arms(rows.frame[KEY].unique())
    raise_any(naming.mismatches(rows, arms, ["person", "session", "run"]))

    everyone = Truth(rows.frame.select("person"), np.zeros(rows.frame.height))
    sets = {Key.parse(arm.key): (rows.frame[KEY] == arm.key).arg_true().to_numpy() for arm in arms}
    kept, exclusions = imported_cohort(rows, everyone, sets, study.people)
    rows, people = rows.where(pl.Series(kept)), everyone[kept].people
    seeds = {arm.key: seeds_of(rows, arm.key) for arm in arms}
    for key, own in seeds.items():
        raise_any(
            problem
            for seed in own[1:]
            for problem in seed_mismatch(rows, key, own[0], seed, ["person", "session"])
        )
    values = {
        Key.parse(key): {
            metric: _by_person(rows.where(pl.col(KEY) == key), metric, people, own) for metric in metrics
        }
        for key, own in seeds.items()
    }

    classes = dataset.classes or source.classes or classes_in(rows)
    origin = "MOABB" if is_from_moabb(rows) else "the authors"
    about = Description(
        id=f"{study.id}-{dataset.id}" if several else study.id,
        title=f"{study.title}: {dataset.name}" if several else study.title,
        dataset=dataset,
        design=source.worded_design(study.unit),
        metrics=metrics,
        arms=arms,
        contrasts=naming.contrasts(arms),
        inputs=rows.hashes,
        classes=classes,
        conditions=naming.published_conditions(arms),
        counts={"sessions": rows.frame.n_unique(["person", "session"])} if rows.present("session") else {},
        exclusions=exclusions,
        method=[
            Note(
                topic="Scores",
                text=f"The scores were computed by {origin}. Their metric is as the authors declare.",
            )
        ],
        limitations=[
            *source.limitations("summarised these scores", study.unit),
            *pooling_limitations(rows, source, declared),
            *_unequal_cover(rows),
        ],
    )
    label_sets = {Key.parse(key): LabelSets(as_seeds(own)) for key, own in seeds.items()}
    return about, Scores(people, values, label_sets, scoring, _notes(rows))


def _values(rows: Rows, metric: str, source: ScoreFiles, is_only: bool) -> pl.Series:
    """Return a metric's column as proportions or errors, under the name `_<metric>`."""
    named = "score" in source.columns or source.arm_columns
    column = "score" if is_only and (named or not rows.present(metric)) else metric
    for table in rows.tables:
        table.demand(
            {column: column}, HINT if is_only else " With several metrics, each needs its own column."
        )
    values, facts = rows.numbers(column), METRICS[metric]
    rows.refuse(column, values.is_null(), ", and a score is needed. If that fit failed, delete the row.")
    if facts.highest == 1 and source.percent:
        if (values.abs() <= 1).all():
            raise InputError(
                f"{rows.name}: no {facts.name} is above 1, so these are not percentages. Remove `percent`."
            )
        values /= 100
    elif facts.highest == 1:
        cause = (
            f", and {facts.name} is at most 1. If these are percentages, set `percent = true` under [scores]."
        )
        rows.refuse(column, (values > 1) & (values <= 100), cause)
    rows.refuse(column, ~values.is_between(facts.lowest, facts.highest), f", which {facts.name} cannot be.")
    if source.percent and facts.highest == 1:
        highest = rows.with_columns(values.abs()).frame.select(pl.max(column).over(KEY)).to_series()
        cause = ", and this arm’s scores look like proportions among percentages."
        rows.refuse(column, highest.is_between(0, 0.01, closed="right"), cause)
    return values.alias(f"_{metric}")


def _by_person(rows: Rows, metric: str, people: list[str], seeds: list[str]) -> Floats:
    """Average folds within a run, runs within a session and sessions within a person, for each seed."""
    frame, levels = rows.frame, rows.present("seed", "person", *_PARTS)
    while levels.pop() != "person":
        frame = frame.group_by(levels, maintain_order=True).agg(pl.mean(f"_{metric}"))
    values = np.empty((max(1, len(seeds)), len(people)))
    values[numbered(frame["seed"], seeds) if seeds else 0, numbered(frame["person"], people)] = frame[
        f"_{metric}"
    ]
    return values


def _notes(rows: Rows) -> list[str]:
    levels = rows.present(*_PARTS, "seed")
    several = rows.frame.group_by(KEY, "person").agg(pl.col(levels).n_unique())
    return [
        f"{name.capitalize()}s were averaged within each person first."
        for name in levels
        if (several[name] > 1).any()
    ]


def _unequal_cover(rows: Rows) -> Iterator[str]:
    if rows.present("session"):
        within = rows.present("condition")
        arms = pl.col(KEY).n_unique()
        expected = arms.over(within) if within else arms
        if rows.frame.select((arms.over("person", "session", *within) < expected).any()).item():
            yield (
                "The arms were not all scored on the same sessions, so their scores "
                "are not directly comparable."
            )
