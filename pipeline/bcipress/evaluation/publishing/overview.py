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
    "interval, and come from different datasets. Each has the weight 1 / (variance + τ²), with Paule and "
    "Mandel’s τ². The 95% interval uses Student’s quantile with one degree of freedom fewer than there are "
    "results."
)
RANKING = (
    "Arms that ran everywhere were ranked within each result by its primary metric, and ties share a rank. "
    "Ranks were averaged within each dataset, and then over datasets. The 95% interval is Clopper and "
    "Pearson’s for the share of the way from the first rank to the last."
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
    # The first declared contrast stands alone, and the first result may lack it.
    comparisons = sorted(
        (each for _, own in results for each in own.comparisons), key=lambda each: each.place
    )
    labels = {each.id: each.label for each in comparisons}
    by_metric: dict[str, list[PooledContrast]] = defaultdict(list)
    not_pooled = []
    metrics = dict.fromkeys(metric for result, _ in results for metric in result.metrics)
    for name, label in labels.items():
        pools = {metric: _Pool.of(name, metric, results) for metric in metrics}
        if not (enough := [metric for metric in pools if len(pools[metric].chosen) >= FEWEST_DATASETS]):
            largest = max(pools.values(), key=lambda pool: (len(pool.chosen), len(pool.left_out)))
            not_pooled.append(Unpooled(id=name, label=label, reason=largest.why_too_few()))
        for metric in enough:
            by_metric[metric].append(_pooled(name, label, metric, pools[metric]))
    sound = [pair for pair in results if not pair[0].design.leakage_allowed]
    notes = [Note(topic="Pooling", text=POOLING)] if labels else []
    if places := _mean_ranks(sound):
        left_out = " Results whose split allows leakage were left out." if len(sound) < len(results) else ""
        notes.append(Note(topic="Ranks", text=RANKING + left_out))
    adjusted = {metric: with_holm(contrasts) for metric, contrasts in by_metric.items()}
    return Overview(
        pooled_contrasts=adjusted, not_pooled=not_pooled, contrasts=[*labels], ranks=places, method=notes
    )


@dataclass(frozen=True)
class _Pool:
    """The largest set of results whose differences can be pooled, and why each other one is not in it."""

    chosen: Results
    left_out: dict[str, str]

    @classmethod
    def of(cls, name: str, metric: str, results: Results) -> Self:
        alike: dict[object, dict[str, tuple[Result, Summarised]]] = defaultdict(dict)
        reasons = {}
        for result, own in results:
            for contrast in (each for each in result.paired_contrasts.get(metric, []) if each.id == name):
                if result.design.leakage_allowed:
                    why = "its split allows leakage"
                elif contrast.p_value is None:
                    why = "its interval has no width" if contrast.interval_95 else "it has no interval"
                elif result.dataset in (by_dataset := alike[_scale(result, own, metric)]):
                    why = "an earlier result comes from the same dataset"
                else:
                    by_dataset[result.dataset], why = (result, own), "it has another chance level or unit"
                reasons[result.id] = why
        chosen = [*max(alike.values(), key=len, default={}).values()]
        ids = {result.id for result, _ in chosen}
        return cls(chosen, {key: why for key, why in reasons.items() if key not in ids})

    def why_too_few(self) -> str:
        usable = ("none", "only one", "only two")[len(self.chosen)]
        others = "; ".join(f"{key}: {why}" for key, why in list(self.left_out.items())[:3])
        more = f"; and {len(self.left_out) - 3} more" * (len(self.left_out) > 3)
        return f"it needs three datasets, and {usable} can be used" + f" ({others}{more})" * bool(others)


def _pooled(name: str, label: str, metric: str, pool: _Pool) -> PooledContrast:
    means, errors = [], []
    for _, own in pool.chosen:
        comparison = next(each for each in own.comparisons if each.id == name)
        changes, factor = own.summary.changes(comparison, metric)
        means.append(own.summary.scores.mean(changes, metric))
        errors.append(own.summary.scores.error(changes, metric, factor))
    mean, error, tau = pooled(np.array(means), np.array(errors) ** 2)
    low, high = np.clip(student(mean, error, len(means) - 1), *METRICS[metric].limits(of_change=True))
    return PooledContrast(
        id=name,
        label=label,
        mean_change=rounded(mean, metric),
        interval_95=(rounded(low, metric), rounded(high, metric)),
        results=[result.id for result, _ in pool.chosen],
        tau=rounded(tau, metric),
        p_value=rounded_p(student_p(mean, error, len(means) - 1)),
        left_out=pool.left_out,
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
