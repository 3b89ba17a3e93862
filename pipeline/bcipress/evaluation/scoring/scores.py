"""Per-person scores, which stay private, and how they are averaged and bounded."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bcipress.evaluation.core.arrays import Floats, Ints, groups_of
from bcipress.evaluation.core.predictions import LabelSets
from bcipress.evaluation.scoring import intervals
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.release.key import Key
from bcipress.release.model import Uncertainty

TIE = 1e-9


@dataclass(frozen=True)
class Scores:
    """Each person has a score, from their own trials."""

    people: list[str]
    """In natural order."""
    values: dict[Key, dict[str, Floats]]
    """By metric: (label sets, people)."""
    sets: dict[Key, LabelSets]
    scoring: Scoring
    notes: list[str] = field(default_factory=list)
    """Sentences on how a person's score was formed."""

    def is_per_person(self, metric: str) -> bool:
        return True

    def averaged(self, keys: list[Key], metric: str) -> Floats:
        """Average seeds, then arms, within each person."""
        return np.asarray(np.mean([self.values[key][metric][self.sets[key].true].mean(0) for key in keys], 0))

    def mean(self, values: Floats, metric: str) -> float:
        return float(values.mean())

    def bounds(self, values: Floats, metric: str, paired: bool) -> intervals.Bounds | str:
        """Return the interval, or the reason why there is none."""
        if np.ptp(values) < TIE:
            return self.mean(values, metric), self.mean(values, metric)
        if self.scoring.interval == "t":
            return intervals.student(values)
        low, high = intervals.percentile(values, self._drawn)
        if low - values.min() < TIE or values.max() - high < TIE:
            return "withheld, because a bootstrap bound would be one person’s own score"
        return low, high

    def uncertainty(self, people: str) -> Uncertainty:
        cohort, method = f"the {len(self.people)} {people}", self.scoring.interval
        student = f"Student’s 95% intervals over {cohort}, clipped to the metric’s range."
        drawn = f"95% percentile intervals from {self.scoring.draws:,} bootstrap draws of {cohort}."
        return Uncertainty(method=method, description=student if method == "t" else drawn)

    def describe(self, people: str) -> str:
        return " ".join([f"A score is the mean over {people}, each weighted equally.", *self.notes])

    @cached_property
    def _drawn(self) -> Ints:
        return intervals.bootstrap_draws(len(self.people), self.scoring.draws, self.scoring.seed)


@dataclass(frozen=True, kw_only=True)
class GroupScores(Scores):
    """Each person has one label, and is classed rightly or wrongly. AUROC is (label sets, folds)."""

    group: Ints

    def is_per_person(self, metric: str) -> bool:
        return metric != "auroc"

    def averaged(self, keys: list[Key], metric: str) -> Floats:
        if self.is_per_person(metric):
            return super().averaged(keys, metric)
        # Folds are not paired: two conditions may have different ones.
        return np.atleast_1d(np.mean([Scores.averaged(self, [key], metric).mean() for key in keys]))

    def mean(self, values: Floats, metric: str) -> float:
        return float(np.mean([stratum.mean() for stratum in self._strata(values, metric)]))

    def bounds(self, values: Floats, metric: str, paired: bool) -> intervals.Bounds | str:
        if not self.is_per_person(metric):
            return "it is averaged within folds, which are few and not independent"
        strata = self._strata(values, metric)
        bounds = [(intervals.paired_shares if paired else intervals.wilson)(stratum) for stratum in strata]
        return intervals.in_quadrature(np.array([stratum.mean() for stratum in strata]), np.array(bounds))

    def uncertainty(self, people: str) -> Uncertainty:
        made = (
            "Wilson’s 95% intervals for the share of each class that was right, combined in quadrature. "
            "Paired differences combine Bonett and Price’s intervals in the same way."
        )
        return Uncertainty(method="wilson", description=made)

    def describe(self, people: str) -> str:
        return " ".join(self.notes)

    def _strata(self, values: Floats, metric: str) -> list[Floats]:
        """Balanced accuracy weights the classes equally, not the people."""
        return [values[each] for each in groups_of(self.group)] if metric == "balanced_accuracy" else [values]
