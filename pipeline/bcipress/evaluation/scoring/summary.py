"""From private per-person scores to the figures that may be published."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.contrasts import Comparison
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.scoring.intervals import holm, permutation_p
from bcipress.evaluation.scoring.scores import TIE, Scores
from bcipress.prose import series
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import (
    ArmEstimate,
    Confusion,
    Contrast,
    PermutationTest,
    PooledContrast,
    SeedMean,
    ShuffleRange,
    Uncertainty,
)

FEWEST_FOR_AN_INTERVAL = 5
T = TypeVar("T", Contrast, PooledContrast)


def rounded(value: float, metric: str) -> float:
    """Keep six decimals, or six digits of a smaller error. Adding zero turns −0.0 into 0.0."""
    tiny = math.isinf(METRICS[metric].highest) and 0 < abs(value) < 0.1
    return round(float(value), 5 - math.floor(math.log10(abs(value))) if tiny else 6) + 0.0


def rounded_p(p_value: float) -> float:
    """Keep six digits, so that a tiny p-value is not written as 0."""
    return float(f"{p_value:.6g}")


def with_holm(entries: list[T]) -> list[T]:
    adjusted = iter(holm(np.array([each.p_value for each in entries if each.p_value is not None])))
    return [
        each if each.p_value is None else each.model_copy(update={"p_adjusted": rounded_p(next(adjusted))})
        for each in entries
    ]


@dataclass(frozen=True)
class Summary:
    scores: Scores
    people: str
    """What the study calls them."""

    def estimate(self, key: Key, metric: str, sealed: Predictions | None = None) -> ArmEstimate:
        scores, sets, own = self.scores, self.scores.sets[key], self.scores.averaged([key], metric)
        mean, means = (
            scores.mean(own, metric),
            [scores.mean(values, metric) for values in scores.values[key][metric]],
        )
        shuffled = [] if sealed and sealed.ignores_labels else means[sets.shuffled]
        null = np.array(sealed.null_means.get(metric, []) if sealed else [])
        p_value = permutation_p(mean, null, METRICS[metric].lower_is_better)
        # With few people, a mean and a deviation come close to giving each one's score.
        deviation = scores.deviation(own) if self._is_large_enough else None
        majority = scores.majority_rates.get(key) if metric == "accuracy" else None
        return ArmEstimate(
            mean=rounded(mean, metric),
            **self._interval(own, metric, scores.factor([key]), paired=False),
            shuffles=ShuffleRange(
                replicates=len(shuffled),
                shuffled_mean=rounded(float(np.mean(shuffled)), metric),
                lowest_replicate=rounded(min(shuffled), metric),
                highest_replicate=rounded(max(shuffled), metric),
            )
            if shuffled
            else None,
            per_seed_means=[
                SeedMean(seed=seed, mean=rounded(each, metric))
                for seed, each in zip(sets.seeds, means, strict=False)
            ]
            or None,
            sd=None if deviation is None else rounded(deviation, metric),
            permutation=PermutationTest(count=len(null), p_value=rounded_p(p_value)) if null.size else None,
            majority_rate=None if majority is None else rounded(float(majority), metric),
        )

    def confusion(self, key: Key, classes: Sequence[str]) -> Confusion | None:
        if key not in self.scores.confusions or self.scores.fewest_in_a_class < FEWEST_FOR_AN_INTERVAL:
            return None
        return Confusion(classes=list(classes), rows=self.scores.confusions[key].round(6).tolist())

    def changes(self, comparison: Comparison, metric: str) -> tuple[Floats, float]:
        """Return each person's difference, and the factor on the variance of their mean."""
        changes = self.scores.averaged(comparison.arm, metric) - self.scores.averaged(
            comparison.minus, metric
        )
        changes[np.abs(changes) < TIE] = 0
        return changes, self.scores.factor(comparison.arm + comparison.minus)

    def contrasts(self, comparisons: list[Comparison], metric: str, is_primary: bool) -> list[Contrast]:
        values = self.scores.values
        scored = [each for each in comparisons if all(metric in values[key] for key in each.arm + each.minus)]
        return with_holm([self.contrast(each, metric, is_primary) for each in scored])

    def contrast(self, comparison: Comparison, metric: str, is_primary: bool = True) -> Contrast:
        changes, factor = self.changes(comparison, metric)
        gains = -changes if METRICS[metric].lower_is_better else changes
        interval = self._interval(changes, metric, factor, paired=True)
        tested = len(set(interval["interval_95"] or ())) == 2
        # Counts come close to saying how each of a few people did, or how the only one who changed did.
        counted = self._is_large_enough and self.scores.is_per_person(metric) and np.count_nonzero(gains) != 1
        return Contrast(
            id=comparison.id,
            label=comparison.label,
            arm=list(map(str, comparison.arm)),
            minus=list(map(str, comparison.minus)),
            mean_change=rounded(self.scores.mean(changes, metric), metric),
            **interval,
            helped=int((gains > 0).sum()) if counted else None,
            harmed=int((gains < 0).sum()) if counted else None,
            tied=int((gains == 0).sum()) if counted else None,
            p_value=rounded_p(self.scores.p_value(changes, metric, factor)) if tested else None,
            margin=comparison.margin if is_primary else None,
        )

    def uncertainty(self) -> Uncertainty:
        if not self._is_large_enough:
            return Uncertainty(method="none", description=f"There are no intervals, because {self._too_few}.")
        made = self.scores.uncertainty(self.people)
        said = [made.description]
        if factors := sorted({self.scores.factor([key]) for key in self.scores.values} - {1}):
            said.append(
                f"Where {self.people} trained each other’s models, their scores are not independent, so the "
                f"variance was multiplied by {series((f'{each:.2f}' for each in factors), 'or')} "
                "(Nadeau and Bengio, 2003)."
            )
        said.append(
            "The intervals do not cover another device, day, task or population, and are not adjusted for "
            "several comparisons."
        )
        return Uncertainty(method=made.method, description=" ".join(said))

    @property
    def _is_large_enough(self) -> bool:
        return len(self.scores.people) >= FEWEST_FOR_AN_INTERVAL

    @property
    def _too_few(self) -> str:
        return f"there are fewer than five {self.people}"

    def _interval(self, values: Floats, metric: str, factor: float, *, paired: bool) -> dict[str, Any]:
        bounds = (
            self.scores.bounds(values, metric, factor, paired) if self._is_large_enough else self._too_few
        )
        if isinstance(bounds, str):
            return {"interval_95": None, "no_interval_reason": bounds}
        clipped = np.clip(bounds, *METRICS[metric].limits(paired))
        return {"interval_95": tuple(rounded(bound, metric) for bound in clipped)}
