"""Intervals, tests, contrasts and shuffles again, with SciPy's statistics and plain loops."""

import math
import statistics
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, stats

from bcipress.evaluation.audit.self_check import Rescored, Tally
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.publishing.assembly import Measured
from bcipress.evaluation.scoring.private_run import trial_rows
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Contrast, Result

Interval = tuple[float, float] | None
Z = stats.norm.ppf(0.975)


@dataclass(frozen=True)
class Replay:
    result: Result
    rescored: Rescored
    measured: Measured
    tally: Tally

    def estimates(self) -> None:
        for arm in self.result.arms:
            for metric, estimate in arm.estimates.items():
                by_seed, name = self.rescored.values[arm.key][metric], f"{arm.key}:{metric}"
                interval = self._interval(by_seed.mean(0), metric, self._factor([arm.key]), False)
                self.tally.compare(f"the interval of {name}", estimate.interval_95, interval)
                if estimate.sd is not None:
                    deviation = statistics.stdev(by_seed.mean(0).tolist())
                    self.tally.compare(f"the deviation of {name}", estimate.sd, deviation)
                if estimate.per_seed_means:
                    means = [self.rescored.rescorer.mean(values, metric) for values in by_seed]
                    self.tally.compare(
                        f"a seed's {name}", [seed.mean for seed in estimate.per_seed_means], means
                    )

    def contrasts(self) -> None:
        for metric, contrasts in self.result.paired_contrasts.items():
            for contrast in contrasts:
                self._contrast(contrast, metric)
            tested = [(each.p_value, each.p_adjusted or 0) for each in contrasts if each.p_value is not None]
            self.tally.compare(
                f"Holm's adjustment in {metric}",
                [own for _, own in tested],
                holm_again([p for p, _ in tested]),
                1e-5,
            )

    def trial_figures(self) -> None:
        """Replay what needs the predictions: shuffles, permutations and confusion matrices."""
        arms = {Key.parse(arm.key): arm for arm in self.result.arms}
        for sealed in self.measured.predictions:
            arm = arms[sealed.key]
            self._shuffles(arm, sealed)
            self._permutations(arm, sealed)
            rate = arm.estimates["accuracy"].majority_rate if "accuracy" in arm.estimates else None
            if self.measured.truth and (arm.confusion or rate is not None):
                seeds = range(len(sealed.predicted))[sealed.sets.true]
                found = [
                    self.rescored.rescorer.confusion(trial_rows(self.measured.truth, sealed, at, None))
                    for at in seeds
                ]
                matrix, majority = (np.mean(each, axis=0) for each in zip(*found, strict=True))
                self.tally.compare(
                    f"the confusion of {arm.key}", arm.confusion.rows if arm.confusion else matrix, matrix
                )
                self.tally.compare(
                    f"the majority rate of {arm.key}", majority if rate is None else rate, majority
                )

    def difference(self, name: str, metric: str) -> tuple[float, float]:
        """Return a contrast's mean and standard error."""
        contrast = next(each for each in self.result.paired_contrasts[metric] if each.id == name)
        changes, factor = self._changes(contrast, metric), self._factor(contrast.arm + contrast.minus)
        strata = self._strata(changes, metric)
        error = (
            np.ptp(_over_groups(strata, True, factor, Z)) / (2 * Z)
            if strata
            else stats.sem(changes) * factor**0.5
        )
        return self.rescored.rescorer.mean(changes, metric), float(error)

    def _changes(self, contrast: Contrast, metric: str) -> Floats:
        first, second = (
            np.average([self.rescored.values[key][metric].mean(0) for key in side], axis=0)
            for side in (contrast.arm, contrast.minus)
        )
        return np.where(np.isclose(first, second, rtol=0, atol=1e-9), 0, first - second)

    def _contrast(self, contrast: Contrast, metric: str) -> None:
        changes = self._changes(contrast, metric)
        name, compare = f"{contrast.id}:{metric}", self.tally.compare
        factor = self._factor(contrast.arm + contrast.minus)
        compare(f"the mean of {name}", contrast.mean_change, self.rescored.rescorer.mean(changes, metric))
        compare(
            f"the interval of {name}", contrast.interval_95, self._interval(changes, metric, factor, True)
        )
        if contrast.p_value is not None:
            compare(f"the p-value of {name}", contrast.p_value, self._p_value(changes, metric, factor), 1e-6)
        if contrast.helped is not None:
            signs = list(np.sign(-changes if METRICS[metric].lower_is_better else changes))
            published = [contrast.helped, contrast.harmed or 0, contrast.tied or 0]
            compare(f"who {name} helped", published, [signs.count(sign) for sign in (1, -1, 0)])

    def _mean(
        self, sealed: Predictions, label_set: int, metric: str, permutation: int | None = None
    ) -> float:
        truth, rescorer = self.measured.truth, self.rescored.rescorer
        assert truth
        if permutation is not None and self.measured.fitted:
            (labels,) = self.measured.fitted[1].permuter.labels_of(range(permutation, permutation + 1))
            truth = replace(truth, labels=labels)
            rescorer = replace(rescorer, groups=None if rescorer.groups is None else truth.group)
        return rescorer.mean(rescorer.scores(trial_rows(truth, sealed, label_set, None), metric), metric)

    def _shuffles(self, arm: Arm, sealed: Predictions) -> None:
        for metric, estimate in arm.estimates.items():
            found = [
                self._mean(sealed, at, metric) for at in range(len(sealed.predicted))[sealed.sets.shuffled]
            ]
            if estimate.shuffles:
                replayed = [len(found), sum(found) / len(found), min(found), max(found)] if found else None
                self.tally.compare(
                    f"the shuffles of {arm.key}:{metric}",
                    [*estimate.shuffles.model_dump().values()],
                    replayed,
                )
            elif found:
                unmoved = [self._mean(sealed, 0, metric)] * len(found)
                self.tally.compare(f"a withheld shuffle of {arm.key}:{metric}", found, unmoved)

    def _permutations(self, arm: Arm, sealed: Predictions) -> None:
        for metric, estimate in arm.estimates.items():
            if not (estimate.permutation and sealed.permuted):
                continue
            null, seeds, name = sealed.null_means[metric], len(sealed.sets.seeds) or 1, f"{arm.key}:{metric}"
            again = [
                self._mean(sealed.permuted, at, metric, at // seeds)
                for at in range(len(sealed.permuted.predicted))
            ]
            means = np.reshape(again, (-1, seeds)).mean(1)
            self.tally.compare(f"a permutation's {name}", null[: len(means)], means, 1e-9)
            sign = -1 if METRICS[metric].lower_is_better else 1
            observed = self.rescored.rescorer.mean(self.rescored.values[arm.key][metric].mean(0), metric)
            as_good = sum(not sign * (observed - each) > 1e-9 for each in null)
            published = estimate.permutation.count, estimate.permutation.p_value
            self.tally.compare(
                f"the permutation test of {name}", published, (len(null), (1 + as_good) / (1 + len(null)))
            )

    def _factor(self, keys: list[str]) -> float:
        """One fold of K is tested and K − 1 train, which gives Nadeau and Bengio's ratio of sizes."""
        if self.result.uncertainty.method != "corrected":
            return 1
        folds = [
            self.measured.scores.people_folds.get(Key.parse(key), self.result.cohort.people) for key in keys
        ]
        return max(2 + 1 / (each - 1) if each > 1 else 1 for each in folds)

    def _strata(self, values: Floats, metric: str) -> list[Floats]:
        groups = self.rescored.rescorer.groups
        if groups is None:
            return []
        return (
            [values[groups == group] for group in set(groups)] if metric == "balanced_accuracy" else [values]
        )

    def _interval(self, values: Floats, metric: str, factor: float, paired: bool) -> Interval:
        if self.result.cohort.people < 5 or len(values) < self.result.cohort.people:
            return None
        bounds: Interval
        if strata := self._strata(values, metric):
            bounds = _over_groups(strata, paired, factor, Z)
        elif max(values) - min(values) < 1e-9:
            bounds = values.mean(), values.mean()
        elif self.result.uncertainty.method == "percentile":
            low, high = stats.scoreatpercentile(self._resampled(values), [2.5, 97.5])
            bounds = None if min(abs(low - min(values)), abs(high - max(values))) < 1e-9 else (low, high)
        else:
            bounds = stats.t.interval(
                0.95, len(values) - 1, values.mean(), stats.sem(values) * math.sqrt(factor)
            )
            may_skew = self.result.uncertainty.method == "corrected" and factor == 1 and not paired
            if (
                bounds
                and may_skew
                and METRICS[metric].limits() == (0, 1)
                and (mean := values.mean()) > 0.85 + 1e-9
            ):
                odds = mean / (1 - mean) * math.exp((bounds[0] - mean) / (mean * (1 - mean)))
                bounds = min(bounds[0], odds / (1 + odds)), bounds[1]
        lowest, highest = METRICS[metric].limits(paired)
        return bounds and (max(bounds[0], lowest), min(bounds[1], highest))

    def _p_value(self, changes: Floats, metric: str, factor: float) -> float:
        if strata := self._strata(changes, metric):

            def clearance(z: float) -> float:
                low, high = _over_groups(strata, True, factor, z)
                return max(low, -high)

            return float(2 * stats.norm.sf(optimize.brentq(clearance, 0, 40) if clearance(0) > 0 else 0))
        if self.result.uncertainty.method == "percentile":
            means = self._resampled(changes)
            beyond = len(means) - max(sum(means >= 1e-9), sum(means <= -1e-9))
            return float(min(1, 2 * (beyond + 1) / (len(means) + 1)))
        return float(
            2 * stats.t.sf(abs(stats.ttest_1samp(changes, 0).statistic) / math.sqrt(factor), len(changes) - 1)
        )

    def _resampled(self, values: Floats) -> Floats:
        scoring = self.measured.scores.scoring
        drawn = np.random.default_rng(scoring.seed).integers(len(values), size=(scoring.draws, len(values)))
        return np.asarray(np.take(values, drawn).sum(axis=1) / len(values))


def holm_again(p_values: list[float]) -> list[float]:
    return [
        min(1, max(other * sum(each >= other for each in p_values) for other in p_values if other <= own))
        for own in p_values
    ]


def _over_groups(groups: list[Floats], paired: bool, factor: float, z: float) -> tuple[float, float]:
    below = above = 0.0
    for values in groups:
        n, mean = len(values) / factor, values.mean()
        if paired:
            gained, lost = 1 + sum(values[values > 0]) / factor, 1 - sum(values[values < 0]) / factor
            deviation = math.sqrt(((gained + lost) * (n + 2) - (gained - lost) ** 2) / (n + 2) ** 3)
            low, high = ((gained - lost) / (n + 2) + side * z * deviation for side in (-1, 1))
        else:
            # Wilson's bounds are the shares p for which n(mean − p)² = z²p(1 − p).
            low, high = sorted(np.roots([n + z**2, -2 * n * mean - z**2, n * mean**2]).real)
        below += max(mean - low, 0) ** 2
        above += max(high - mean, 0) ** 2
    centre = sum(values.mean() for values in groups) / len(groups)
    return centre - math.sqrt(below) / len(groups), centre + math.sqrt(above) / len(groups)
