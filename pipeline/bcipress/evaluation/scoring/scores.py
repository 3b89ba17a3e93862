"""Per-person scores, which stay private, and how they are averaged and bounded."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from bcipress.errors import raise_any
from bcipress.evaluation.core.arrays import Floats, Ints, groups_of
from bcipress.evaluation.core.predictions import LabelSets
from bcipress.evaluation.scoring import intervals
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Uncertainty

TIE = 1e-9
NEAR_THE_CEILING = 0.85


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
    people_folds: Mapping[Key, int] = field(default_factory=dict)
    """In how many folds the people trained each other's models: 0 if they did not, and by default one each.
    """
    majority_rates: dict[Key, Floats] = field(default_factory=dict)
    confusions: dict[Key, Floats] = field(default_factory=dict)

    @property
    def fewest_in_a_class(self) -> int:
        """How many people stand behind each row of a confusion matrix, at least."""
        return len(self.people)

    def is_per_person(self, metric: str) -> bool:
        return True

    def factor(self, keys: Iterable[Key]) -> float:
        """By how much shared training raises the variance. A contrast takes the larger of its sides'."""
        if self.scoring.interval != "corrected":
            return 1
        return max(intervals.sharing_factor(self.people_folds.get(key, len(self.people))) for key in keys)

    def averaged(self, keys: list[Key], metric: str) -> Floats:
        """Average seeds, then arms, within each person."""
        return np.asarray(np.mean([self.values[key][metric][self.sets[key].true].mean(0) for key in keys], 0))

    def mean(self, values: Floats, metric: str) -> float:
        return float(values.mean())

    def deviation(self, values: Floats) -> float | None:
        return float(values.std(ddof=1))

    def error(self, values: Floats, metric: str, factor: float) -> float:
        """The standard error of a paired difference."""
        return intervals.standard_error(values, factor)

    def bounds(self, values: Floats, metric: str, factor: float, paired: bool) -> intervals.Bounds | str:
        """Return the interval, or the reason why there is none."""
        mean = self.mean(values, metric)
        if np.ptp(values) < TIE:
            return mean, mean
        if self.scoring.interval != "percentile":
            low, high = intervals.student(mean, self.error(values, metric, factor), len(values) - 1)
            if not paired and self.is_skewed(mean, metric, factor):
                low = min(low, intervals.on_the_logit_scale(mean, mean - low))
            return low, high
        low, high = intervals.percentile(values, self._drawn)
        if low - values.min() < TIE or values.max() - high < TIE:
            return "withheld, because a bootstrap bound would be one person’s own score"
        return low, high

    def is_skewed(self, mean: float, metric: str, factor: float) -> bool:
        """Near the ceiling a few people score far below the rest, and a cohort often has none of them.

        Student's lower bound is then too high, unless the correction for shared training has widened it.
        """
        is_share = METRICS[metric].limits() == (0, 1)
        is_high = mean > NEAR_THE_CEILING + TIE
        return self.scoring.interval == "corrected" and factor == 1 and is_share and is_high

    def p_value(self, changes: Floats, metric: str, factor: float) -> float:
        if self.scoring.interval == "percentile":
            return intervals.percentile_p(changes, self._drawn)
        return intervals.student_p(changes.mean(), self.error(changes, metric, factor), len(changes) - 1)

    def uncertainty(self, people: str) -> Uncertainty:
        cohort, method = f"the {len(self.people)} {people}", self.scoring.interval
        student = f"Intervals are Student’s 95% intervals over {cohort}, clipped to the metric’s range."
        drawn = (
            f"Intervals are 95% percentile intervals from {self.scoring.draws:,} bootstrap draws of {cohort}."
        )
        means = (
            (self.mean(self.averaged([key], name), name), name, self.factor([key]))
            for key in self.values
            for name in self.values[key]
        )
        if any(self.is_skewed(*each) for each in means):
            student += (
                f" Above a mean of {NEAR_THE_CEILING}, a lower bound with no correction for shared training "
                "was set on the logit scale."
            )
        return Uncertainty(method=method, description=drawn if method == "percentile" else student)

    def describe(self, people: str) -> str:
        return " ".join([f"A score is the mean over {people}, each weighted equally.", *self.notes])

    @cached_property
    def _drawn(self) -> Ints:
        raise_any(self.scoring.too_many_draws(len(self.people)))
        return intervals.bootstrap_draws(len(self.people), self.scoring.draws, self.scoring.seed)


@dataclass(frozen=True, kw_only=True)
class GroupScores(Scores):
    """Each person has one label, and is classed rightly or wrongly. AUROC has one value a label set."""

    group: Ints

    @property
    def fewest_in_a_class(self) -> int:
        return int(np.bincount(self.group).min())

    def is_per_person(self, metric: str) -> bool:
        return metric != "auroc"

    def mean(self, values: Floats, metric: str) -> float:
        return float(np.mean([stratum.mean() for stratum in self._strata(values, metric)]))

    def deviation(self, values: Floats) -> float | None:
        return None

    def error(self, values: Floats, metric: str, factor: float) -> float:
        low, high = self._combined(values, metric, intervals.paired_shares, factor, intervals.Z)
        return (high - low) / (2 * intervals.Z)

    def bounds(self, values: Floats, metric: str, factor: float, paired: bool) -> intervals.Bounds | str:
        if not self.is_per_person(metric):
            return "it ranks people against each other, so it is no mean over people"
        interval = intervals.paired_shares if paired else intervals.wilson
        return self._combined(values, metric, interval, factor, intervals.Z)

    def p_value(self, changes: Floats, metric: str, factor: float) -> float:
        return intervals.inverted_p(partial(self._combined, changes, metric, intervals.paired_shares, factor))

    def uncertainty(self, people: str) -> Uncertainty:
        made = (
            "Intervals are Wilson’s 95% intervals for the share of each class that was right, combined in "
            "quadrature. Paired differences combine Bonett and Price’s intervals in the same way."
        )
        return Uncertainty(
            method="corrected" if self.scoring.interval == "corrected" else "wilson", description=made
        )

    def describe(self, people: str) -> str:
        return " ".join(self.notes)

    def _strata(self, values: Floats, metric: str) -> list[Floats]:
        """Balanced accuracy weights the classes equally, not the people."""
        return [values[each] for each in groups_of(self.group)] if metric == "balanced_accuracy" else [values]

    def _combined(
        self, values: Floats, metric: str, interval: Callable[..., intervals.Bounds], factor: float, z: float
    ) -> intervals.Bounds:
        strata = self._strata(values, metric)
        bounds = np.array([interval(stratum, factor, z) for stratum in strata])
        return intervals.in_quadrature(np.array([stratum.mean() for stratum in strata]), bounds)
