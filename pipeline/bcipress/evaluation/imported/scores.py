"""Per-person scores that were computed elsewhere, above all MOABB's results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from bcipress.errors import InputError, collected, raise_any, some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.names import numbered
from bcipress.evaluation.core.outline import Outline
from bcipress.evaluation.core.predictions import LabelSets
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.imported.coverage import (
    as_seeds,
    imported_cohort,
    mismatches,
    people_folds,
    seed_mismatch,
    seeds_of,
)
from bcipress.evaluation.imported.extra_columns import pooled_columns
from bcipress.evaluation.imported.files import IDENTITY, Layout
from bcipress.evaluation.imported.moabb_results import (
    MoabbRun,
    classes_in,
    is_from_moabb,
    moabb_notes,
    with_design,
)
from bcipress.evaluation.imported.naming import Naming
from bcipress.evaluation.imported.reading import chosen_rows, refuse_leaks
from bcipress.evaluation.imported.rows import PARTS, Rows
from bcipress.evaluation.imported.score_datasets import credits_for
from bcipress.evaluation.imported.score_values import (
    ROLES,
    checked_values,
    metrics_named,
    scores_of,
    with_metric_column,
)
from bcipress.evaluation.imported.selection import Selected
from bcipress.evaluation.imported.settings import ScoredDataset, ScoreFiles
from bcipress.evaluation.imported.summaries import Scored, without_summaries
from bcipress.evaluation.scoring.scores import Scores
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.tables.across import has_spreads
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Note


def read_scores(
    study: Outline, source: ScoreFiles, credited: list[ScoredDataset], scoring: Scoring, data: Path
) -> list[tuple[Description, Scores]]:
    if scoring.metrics:
        raise InputError(
            f"{study.at('scoring', 'metrics')}: these are scores already. Name their `metric` under [scores]."
        )
    file = ScoreFile.read(study, source, data)
    datasets = credits_for(study, credited, file.rows)
    results = []
    problems: list[str] = []
    for name, dataset in datasets.items():
        with collected(problems):
            results.append(file.result(name, dataset, scoring, len(datasets) > 1))
    raise_any(problems)
    made = [contrast for about, _ in results for contrast in about.contrasts]
    raise_any(
        f"{study.at('contrasts', index)}: no one dataset has all of these arms."
        for index, contrast in enumerate(file.naming.contrasts())
        if contrast not in made
    )
    return results


@dataclass(frozen=True)
class ScoreFile:
    source: ScoreFiles
    """With the design, if only the file names it."""
    rows: Rows
    naming: Naming
    chosen: Selected
    moabb: MoabbRun

    @classmethod
    def read(cls, study: Outline, source: ScoreFiles, data: Path) -> Self:
        rows = with_metric_column(Layout(source, ROLES, "score").read(data))
        chosen, rows = chosen_rows(rows, source, partial(study.at, "scores"))
        source = with_design(study, source, rows)
        moabb, rows = MoabbRun.of(rows, source)
        naming, rows = Naming.of(study, rows, moabb.unit, moabb.conditions)
        return cls(source, rows, naming, chosen, moabb)

    def rows_of(self, dataset: str) -> Rows:
        return self.rows.where(self.rows.frame["dataset"] == dataset) if dataset else self.rows

    def result(
        self, name: str, dataset: ScoredDataset, scoring: Scoring, several: bool
    ) -> tuple[Description, Scores]:
        """`name` is the dataset's in the file."""
        source, naming, study, given = self.source, self.naming, self.naming.study, self.rows_of(name)
        by_metric, notes = self._measured(given, dataset)
        rows = next(iter(by_metric.values()))
        arms = naming.published_arms(rows.keys.unique())
        raise_any(mismatches(naming, rows, arms, ["person", "session", "run"]))

        everyone = Truth(rows.frame.select("person"), np.zeros(rows.frame.height))
        sets = {Key.parse(arm.key): (rows.keys == arm.key).arg_true().to_numpy() for arm in arms}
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
                metric: _by_person(each, key, metric, people, own)
                for metric, each in by_metric.items()
                if key in each.keys
            }
            for key, own in seeds.items()
        }

        origin = "MOABB" if is_from_moabb(rows) else "the authors"
        said = [f"The scores were computed by {origin}. Their metric is as the authors declare.", *notes]
        about = Description(
            id=f"{study.id}-{dataset.id}" if several else study.id,
            title=f"{study.title}: {dataset.name}" if several else study.title,
            dataset=dataset,
            design=source.worded_design(study.unit, study.people),
            metrics=list(by_metric),
            arms=arms,
            contrasts=naming.contrasts(arms),
            inputs=rows.hashes,
            classes=dataset.classes or source.classes or classes_in(rows),
            conditions=naming.published_conditions(arms),
            condition_unit=naming.unit,
            counts={"sessions": rows.frame.n_unique(["person", "session"])}
            if rows.present("session")
            else {},
            exclusions=self.chosen.exclusions(given, study.people) + exclusions,
            method=[
                Note(topic="Scores", text=" ".join(said)),
                *moabb_notes(rows),
                *self.chosen.notes(pooled_columns(rows, source)),
            ],
            methods=naming.methods(arms),
            people_folds=people_folds(rows, source, study),
            limitations=[
                *source.limitations("summarised these scores", study.unit),
                *self.moabb.limitations(),
                *_unequal_cover(rows),
            ],
            personal_columns=self.chosen.personal_columns,
            people_seen=self.chosen.people - set(self.rows.frame["person"]) | set(everyone.people),
        )
        about = self.moabb.worded(about, source, naming)
        label_sets = {Key.parse(key): LabelSets(as_seeds(own)) for key, own in seeds.items()}
        averaged = _averaged(rows, self.moabb.repeats)
        return about, Scores(people, values, label_sets, scoring, averaged, people_folds=about.people_folds)

    def _measured(self, rows: Rows, dataset: ScoredDataset) -> tuple[dict[str, Rows], list[str]]:
        """Return each metric's rows, with its numbers as `score`, and sentences on what was passed over."""
        source, study = self.source, self.naming.study
        metrics = list(dict.fromkeys(dataset.metric or source.metric or metrics_named(rows)))
        if not metrics:
            raise InputError(
                f"{study.at('scores')}: the key 'metric' is missing, and {rows.name} does not say what its "
                f"scores are. Choose from: {', '.join(METRICS)}."
            )
        found: Scored = {metric: scores_of(rows, metric, source, len(metrics) == 1) for metric in metrics}
        spreads = any(has_spreads(own.frame[column]) for own, column in found.values())
        declared = dataset.people or source.people
        found, notes = without_summaries(found, source, declared)
        notes += ["The spread that the table gives beside each score was not used."] * spreads

        first = found[metrics[0]][0]
        self.moabb.refuse_doubts(first, declared)
        if declared and declared != (held := first.frame["person"].n_unique()):
            raise InputError(f"{rows.name}: the study declares {declared} people, and the file has {held}.")
        refuse_leaks(first, source.design)
        for own, _ in found.values():
            own.refuse_repeats(*IDENTITY, *own.called(*source.ignore), *self.moabb.repeats, may_average=True)

        # Papers print accuracy in percent beside kappa as a proportion.
        shares = [metric for metric in metrics if METRICS[metric].highest == 1]
        large = [metric for metric in shares if (found[metric][0].numbers(found[metric][1]).abs() > 1).any()]
        if source.percent and shares and not large:
            raise InputError(
                f"{rows.name}: no {METRICS[shares[0]].name} is above 1, so these are not percentages. "
                "Remove `percent`."
            )
        return {
            metric: own.with_columns(
                checked_values(own, column, metric, source.percent and metric in large).alias("score")
            )
            for metric, (own, column) in found.items()
        }, notes


def _by_person(rows: Rows, key: str, metric: str, people: list[str], seeds: list[str]) -> Floats:
    """Average folds within a run, runs within a session and sessions within a person, for each seed."""
    frame = rows.frame.filter((rows.keys == key) & rows.frame["person"].is_in(people))
    levels = rows.present(*["seed"] * bool(seeds), "person", *PARTS)
    while "person" in levels:
        frame = frame.group_by(levels, maintain_order=True).agg(pl.mean("score"))
        levels.pop()
    values = np.full((max(1, len(seeds)), len(people)), np.nan)
    frame = frame.filter(pl.col("seed").is_in(seeds)) if seeds else frame
    values[numbered(frame["seed"], seeds) if seeds else 0, numbered(frame["person"], people)] = frame["score"]
    if lacking := [person for person, own in zip(people, values.T, strict=True) if np.isnan(own).any()]:
        raise InputError(
            f"{rows.name}: {key!r} lacks a row of {metric} for {some(map(repr, lacking))}. Give it for "
            "everyone, or take it out of `metric`."
        )
    return values


def _averaged(rows: Rows, repeats: tuple[str, ...]) -> list[str]:
    levels = rows.present(*repeats, *PARTS, "seed")
    several = rows.frame.group_by(rows.keys, "person").agg(pl.col(levels).n_unique())
    return [
        f"{name.capitalize()}s were averaged within each person first."
        for name in levels
        if (several[name] > 1).any()
    ]


def _unequal_cover(rows: Rows) -> Iterator[str]:
    if rows.present("session"):
        within = rows.present("condition")
        arms = pl.col("arm").n_unique()
        expected = arms.over(within) if within else arms
        if rows.frame.select((arms.over("person", "session", *within) < expected).any()).item():
            yield (
                "The arms were not all scored on the same sessions, so their scores "
                "are not directly comparable."
            )
