"""From private per-person scores to the figures that may be published."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.arrays import Floats, Ints, groups_of
from bcipress.evaluation.scoring import intervals
from bcipress.evaluation.scoring.contrasts import Comparison
from bcipress.evaluation.scoring.records import Scores
from bcipress.evaluation.study import Scoring
from bcipress.release.metrics import METRICS
from bcipress.release.model import ArmEstimate, Contrast, SeedMean, ShuffleRange, Uncertainty

FEWEST_FOR_AN_INTERVAL = 5
TIE = 1e-9
MAX_RESAMPLED = 100_000_000


def rounded(value: float, metric: str) -> float:
    """Keep six decimals, or six digits of a smaller error. Adding zero turns −0.0 into 0.0."""
    tiny = math.isinf(METRICS[metric].highest) and 0 < abs(value) < 0.1
    return round(float(value), 5 - math.floor(math.log10(abs(value))) if tiny else 6) + 0.0


@dataclass(frozen=True)
class Summary:
    scores: Scores
    scoring: Scoring
    people: str
    """What the study calls them."""

    def estimate(self, key: str, metric: str) -> ArmEstimate:
        seeds = self.scores.seeds.get(key, ())
        means = [self._mean(values, metric) for values in self.scores.values[key][metric]]
        true, shuffled = means[: len(seeds) or 1], means[len(seeds) or 1 :]
        own = self._averaged([key], metric)
        return ArmEstimate(
            mean=rounded(self._mean(own, metric), metric),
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
        changes = self._averaged(comparison.arm, metric) - self._averaged(comparison.minus, metric)
        changes[np.abs(changes) < TIE] = 0
        gains = -changes if METRICS[metric].lower_is_better else changes
        # In a handful of people, these counts come close to saying how each one did.
        counted = self._is_large_enough and not self._is_by_fold(metric)
        return Contrast(
            **vars(comparison),
            mean_change=rounded(self._mean(changes, metric), metric),
            **self._interval(changes, metric, paired=True),
            helped=int((gains > 0).sum()) if counted else None,
            harmed=int((gains < 0).sum()) if counted else None,
            tied=int((gains == 0).sum()) if counted else None,
        )

    def uncertainty(self) -> Uncertainty:
        cohort = f"the {len(self.scores.people)} {self.people}"
        caveat = (
            "They describe this cohort, given these fitted models. They leave out the variation from "
            "refitting and the dependence between folds that share training data, and are not adjusted for "
            "several comparisons."
        )
        if not self._is_large_enough:
            return Uncertainty(method="none", description=f"There are no intervals, because {self._too_few}.")
        if self.scores.group is not None:
            made = (
                "Wilson’s 95% intervals for the share of each class that was right, combined in quadrature. "
                "Paired differences combine Bonett and Price’s intervals in the same way."
            )
            return Uncertainty(method="wilson", description=f"{made} {caveat}")
        if self.scoring.interval == "t":
            made = f"Student’s 95% intervals over {cohort}, clipped to the metric’s range."
        else:
            made = f"95% percentile intervals from {self.scoring.draws:,} bootstrap draws of {cohort}."
        return Uncertainty(method=self.scoring.interval, description=f"{made} {caveat}")

    @property
    def _is_large_enough(self) -> bool:
        return len(self.scores.people) >= FEWEST_FOR_AN_INTERVAL

    @property
    def _too_few(self) -> str:
        return f"there are fewer than five {self.people}"

    def _is_by_fold(self, metric: str) -> bool:
        return self.scores.group is not None and metric == "auroc"

    def _averaged(self, keys: list[str], metric: str) -> Floats:
        """Average seeds, then arms, within each person."""
        true_fits = [
            self.scores.values[key][metric][: len(self.scores.seeds.get(key, ())) or 1] for key in keys
        ]
        # Folds are not paired: two conditions may have different ones.
        axis = None if self._is_by_fold(metric) else 0
        return np.atleast_1d(np.mean([values.mean(axis=axis) for values in true_fits], axis=0))

    def _strata(self, values: Floats, metric: str) -> list[Floats]:
        """With one label a person, balanced accuracy weights the classes equally, not the people."""
        if self.scores.group is None or metric != "balanced_accuracy":
            return [values]
        return [values[people] for people in groups_of(self.scores.group)]

    def _mean(self, values: Floats, metric: str) -> float:
        return float(np.mean([stratum.mean() for stratum in self._strata(values, metric)]))

    def _interval(self, values: Floats, metric: str, *, paired: bool) -> dict[str, Any]:
        bounds = self._bounds(values, metric, paired)
        if isinstance(bounds, str):
            return {"interval_95": None, "no_interval_reason": bounds}
        lowest, highest = METRICS[metric].lowest, METRICS[metric].highest
        limits = (lowest - highest, highest - lowest) if paired else (lowest, highest)
        return {"interval_95": tuple(rounded(bound, metric) for bound in np.clip(bounds, *limits))}

    def _bounds(self, values: Floats, metric: str, paired: bool) -> intervals.Bounds | str:
        """Return the interval, or the reason why there is none."""
        if not self._is_large_enough:
            return self._too_few
        if self._is_by_fold(metric):
            return "it is averaged within folds, which are few and not independent"
        if self.scores.group is not None:
            strata = self._strata(values, metric)
            bounds = [
                (intervals.paired_shares if paired else intervals.wilson)(stratum) for stratum in strata
            ]
            return intervals.in_quadrature(np.array([stratum.mean() for stratum in strata]), np.array(bounds))
        if np.ptp(values) < TIE:
            return self._mean(values, metric), self._mean(values, metric)
        if self.scoring.interval == "t":
            return intervals.student(values)
        low, high = intervals.percentile(values, self._drawn)
        if low - values.min() < TIE or values.max() - high < TIE:
            return "withheld, because a bootstrap bound would be one person’s own score"
        return low, high

    @cached_property
    def _drawn(self) -> Ints:
        people, draws = len(self.scores.people), self.scoring.draws
        if people * draws > MAX_RESAMPLED:
            raise InputError(
                f"{draws:,} draws of {people:,} {self.people} is past the limit of {MAX_RESAMPLED:,} in all."
            )
        return intervals.bootstrap_draws(people, draws, self.scoring.seed)
