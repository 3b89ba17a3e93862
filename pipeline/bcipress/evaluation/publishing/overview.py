"""What a study's several results say together. Differences are pooled and arms ranked; scores never are."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from bcipress.evaluation.core.contrasts import Comparison, resolve_contrasts
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.outline import Outline
from bcipress.evaluation.scoring.intervals import student, student_p
from bcipress.evaluation.scoring.pooling import pooled, rank_bounds, ranks
from bcipress.evaluation.scoring.scores import Scores
from bcipress.evaluation.scoring.summary import Summary, rounded, rounded_p, with_holm
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import MeanRank, Note, Overview, PooledContrast, Result, Unpooled

FEWEST_DATASETS = 3
POOLING = (
    "A difference is pooled over three or more results that share its metric and chance level, have an "
    "interval, and "
    "come from different datasets. Each has the weight 1 / (variance + τ²), with Paule and Mandel’s τ². The "
    "95% interval "
    "uses Student’s quantile with one degree of freedom fewer than there are results."
)
RANKING = (
    "Arms that ran everywhere were ranked within each result by its primary metric, and ties share a "
    "rank. Ranks "
    "were averaged within each dataset, and then over datasets. The 95% interval is Clopper and "
    "Pearson’s for the "
    "share of the way from the first rank to the last."
)


@dataclass(frozen=True)
class Summarised:
    summary: Summary
    comparisons: list[Comparison]
    classes: int

    @classmethod
    def of(cls, about: Description, scores: Scores, study: Outline) -> Self:
        comparisons = resolve_contrasts(about.contrasts, about.arms, about.conditions, study.at)
        return cls(Summary(scores, study.people), comparisons, about.classes)


Results = list[tuple[Result, Summarised]]


def overview_of(results: Results) -> Overview | None:
    # A result of one person is never published, so nothing may be derived from it.
    if len(results := [pair for pair in results if pair[0].cohort.people > 1]) < 2:
        return None
    labels = {each.id: each.label for _, own in results for each in own.comparisons}
    by_metric: dict[str, list[PooledContrast]] = defaultdict(list)
    not_pooled = []
    for name, label in labels.items():
        holders = {
            metric: [
                pair
                for pair in results
                if any(each.id == name for each in pair[0].paired_contrasts.get(metric, []))
            ]
            for result, _ in results
            for metric in result.metrics
        }
        found = {
            metric: each for metric in holders if (each := _pooled(name, label, metric, holders[metric]))
        }
        for metric, contrast in found.items():
            by_metric[metric].append(contrast)
        if not found:
            reason = "fewer than three datasets give it an interval in one metric with one chance level"
            not_pooled.append(Unpooled(id=name, label=label, reason=reason))
    places = _mean_ranks([pair for pair in results if not pair[0].design.leakage_allowed])
    notes = [Note(topic="Pooling", text=POOLING)] * bool(labels) + [Note(topic="Ranks", text=RANKING)] * bool(
        places
    )
    adjusted = {metric: with_holm(contrasts) for metric, contrasts in by_metric.items()}
    return Overview(
        pooled_contrasts=adjusted, not_pooled=not_pooled, contrasts=[*labels], ranks=places, method=notes
    )


def _pooled(name: str, label: str, metric: str, holders: Results) -> PooledContrast | None:
    alike: dict[object, dict[str, tuple[Result, Summarised]]] = defaultdict(dict)
    left_out = {}
    for result, own in holders:
        contrast = next(each for each in result.paired_contrasts[metric] if each.id == name)
        scale = _scale(result, own, metric)
        if result.design.leakage_allowed:
            left_out[result.id] = "its split allows leakage"
        elif contrast.p_value is None:
            left_out[result.id] = (
                "its interval has no width" if contrast.interval_95 else "it has no interval"
            )
        elif alike[scale].setdefault(result.dataset, (result, own))[0] is not result:
            left_out[result.id] = "an earlier result comes from the same dataset"
    chosen = [*max(alike.values(), key=len, default={}).values()]
    if len(chosen) < FEWEST_DATASETS:
        return None
    ids, means, errors = [result.id for result, _ in chosen], [], []
    for _, own in chosen:
        changes, factor = own.summary.changes(
            next(each for each in own.comparisons if each.id == name), metric
        )
        means.append(own.summary.scores.mean(changes, metric))
        errors.append(own.summary.scores.error(changes, metric, factor))
    mean, error, tau = pooled(np.array(means), np.array(errors) ** 2)
    low, high = np.clip(student(mean, error, len(ids) - 1), *METRICS[metric].limits(of_change=True))
    others = {
        result.id: "it has another chance level or unit" for result, _ in holders if result.id not in ids
    }
    return PooledContrast(
        id=name,
        label=label,
        mean_change=rounded(mean, metric),
        interval_95=(rounded(low, metric), rounded(high, metric)),
        results=ids,
        tau=rounded(tau, metric),
        p_value=rounded_p(student_p(mean, error, len(ids) - 1)),
        left_out=others | left_out,
    )


def _scale(result: Result, own: Summarised, metric: str) -> object:
    """What results must share for their differences to mean the same."""
    if metric in ("mae", "equal_axis_mae"):
        return result.error_unit or result.id
    return result.chance.get(metric, f"{own.classes} classes")


def _mean_ranks(results: Results) -> list[MeanRank]:
    arms = [arm.key for result, _ in results[:1] for arm in result.arms]
    arms = [key for key in arms if all(Key.parse(key) in own.summary.scores.values for _, own in results)]
    by_dataset = defaultdict(list)
    for result, own in results:
        metric, scores = result.metrics[0], own.summary.scores
        means = np.array([scores.mean(scores.averaged([Key.parse(key)], metric), metric) for key in arms])
        by_dataset[result.dataset].append(ranks(-means if METRICS[metric].lower_is_better else means))
    if len(arms) < 2 or len(results) < 2:
        return []
    places = np.array([np.mean(own, axis=0) for own in by_dataset.values()])
    is_bounded = len(places) >= FEWEST_DATASETS
    return [
        MeanRank(
            arm=key,
            mean_rank=round(own.mean(), 6),
            interval_95=np.round(rank_bounds(own, len(arms)), 6).tolist() if is_bounded else None,
            no_interval_reason=None if is_bounded else "there are fewer than three datasets",
        )
        for key, own in zip(arms, places.T, strict=True)
    ]
