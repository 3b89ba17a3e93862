"""From private per-person scores to the figures that may be published."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.contrasts import Comparison
from bcipress.evaluation.scoring.scores import TIE, Scores
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import ArmEstimate, Contrast, SeedMean, ShuffleRange, Uncertainty

FEWEST_FOR_AN_INTERVAL = 5


def rounded(value: float, metric: str) -> float:
    """Keep six decimals, or six digits of a smaller error. Adding zero turns −0.0 into 0.0."""
    tiny = math.isinf(METRICS[metric].highest) and 0 < abs(value) < 0.1
    return round(float(value), 5 - math.floor(math.log10(abs(value))) if tiny else 6) + 0.0


@dataclass(frozen=True)
class Summary:
    scores: Scores
    people: str
    """What the study calls them."""

    def estimate(self, key: Key, metric: str) -> ArmEstimate:
        sets, own = self.scores.sets[key], self.scores.averaged([key], metric)
        means = [self.scores.mean(values, metric) for values in self.scores.values[key][metric]]
        seeds, true, shuffled = sets.seeds, means[sets.true], means[sets.shuffled]
        return ArmEstimate(
            mean=rounded(self.scores.mean(own, metric), metric),
            **self._interval(own, metric, paired=False),
            shuffles=ShuffleRange(
                replicates=len(shuffled),
                shuffled_mean=rounded(float(np.mean(shuffled)), metric),
                lowest_replicate=rounded(min(shuffled), metric),
                highest_replicate=rounded(max(shuffled), metric),
            )
            if shuffled
            else None,
            per_seed_means=[
                SeedMean(seed=seed, mean=rounded(mean, metric))
                for seed, mean in zip(seeds, true, strict=False)
            ]
            or None,
        )

    def contrast(self, comparison: Comparison, metric: str) -> Contrast:
        changes = self.scores.averaged(comparison.arm, metric) - self.scores.averaged(
            comparison.minus, metric
        )
        changes[np.abs(changes) < TIE] = 0
        gains = -changes if METRICS[metric].lower_is_better else changes
        # In a handful of people, these counts come close to saying how each one did.
        counted = self._is_large_enough and self.scores.is_per_person(metric)
        return Contrast(
            id=comparison.id,
            label=comparison.label,
            arm=list(map(str, comparison.arm)),
            minus=list(map(str, comparison.minus)),
            mean_change=rounded(self.scores.mean(changes, metric), metric),
            **self._interval(changes, metric, paired=True),
            helped=int((gains > 0).sum()) if counted else None,
            harmed=int((gains < 0).sum()) if counted else None,
            tied=int((gains == 0).sum()) if counted else None,
        )

    def uncertainty(self) -> Uncertainty:
        caveat = (
            "They describe this cohort, given these fitted models. They leave out the variation from "
            "refitting and the dependence between folds that share training data, and are not adjusted for "
            "several comparisons."
        )
        if not self._is_large_enough:
            return Uncertainty(method="none", description=f"There are no intervals, because {self._too_few}.")
        made = self.scores.uncertainty(self.people)
        return Uncertainty(method=made.method, description=f"{made.description} {caveat}")

    @property
    def _is_large_enough(self) -> bool:
        return len(self.scores.people) >= FEWEST_FOR_AN_INTERVAL

    @property
    def _too_few(self) -> str:
        return f"there are fewer than five {self.people}"

    def _interval(self, values: Floats, metric: str, *, paired: bool) -> dict[str, Any]:
        bounds = self.scores.bounds(values, metric, paired) if self._is_large_enough else self._too_few
        if isinstance(bounds, str):
            return {"interval_95": None, "no_interval_reason": bounds}
        clipped = np.clip(bounds, *METRICS[metric].limits(paired))
        return {"interval_95": tuple(rounded(bound, metric) for bound in clipped)}
