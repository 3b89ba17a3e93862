"""Intervals, contrasts and shuffles again, with SciPy's statistics and plain loops."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from bcipress.evaluation.audit.self_check import Rescored, Tally
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.publishing.assembly import Measured
from bcipress.evaluation.scoring.private_run import trial_rows
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Result

Interval = tuple[float, float] | None


@dataclass(frozen=True)
class Replay:
    result: Result
    rescored: Rescored
    scoring: Scoring
    tally: Tally

    def estimates(self) -> None:
        for arm in self.result.arms:
            for metric, estimate in arm.estimates.items():
                by_seed, name = self.rescored.values[arm.key][metric], f"{arm.key}:{metric}"
                self.tally.compare(
                    f"the interval of {name}", estimate.interval_95, self._interval(by_seed.mean(0), metric)
                )
                if estimate.per_seed_means:
                    means = [self.rescored.rescorer.mean(values, metric) for values in by_seed]
                    self.tally.compare(
                        f"a seed's {name}", [seed.mean for seed in estimate.per_seed_means], means
                    )

    def contrasts(self) -> None:
        for metric, contrasts in self.result.paired_contrasts.items():
            by_fold = self.rescored.rescorer.groups is not None and metric == "auroc"
            over = (0, 1) if by_fold else 0
            for contrast in contrasts:
                first, second = (
                    np.average([self.rescored.values[key][metric].mean(over) for key in side], axis=0)
                    for side in (contrast.arm, contrast.minus)
                )
                changes = np.where(np.isclose(first, second, rtol=0, atol=1e-9), 0, first - second)
                name = f"{contrast.id}:{metric}"
                self.tally.compare(
                    f"the mean of {name}", contrast.mean_change, self.rescored.rescorer.mean(changes, metric)
                )
                self.tally.compare(
                    f"the interval of {name}", contrast.interval_95, self._interval(changes, metric, True)
                )
                if contrast.helped is not None:
                    signs = list(np.sign(-changes if METRICS[metric].lower_is_better else changes))
                    published = [contrast.helped, contrast.harmed or 0, contrast.tied or 0]
                    self.tally.compare(
                        f"who {name} helped", published, [signs.count(sign) for sign in (1, -1, 0)]
                    )

    def shuffles(self, measured: Measured) -> None:
        rescorer, arms = self.rescored.rescorer, {Key.parse(arm.key): arm for arm in self.result.arms}
        for sealed in measured.predictions:
            assert measured.truth
            means: dict[str, list[float]] = {metric: [] for metric in arms[sealed.key].estimates}
            for label_set in range(len(sealed.predicted))[sealed.sets.shuffled]:
                rows = trial_rows(measured.truth, sealed, label_set, None)
                for metric, found in means.items():
                    found.append(rescorer.mean(rescorer.scores(rows, metric), metric))
            for metric, found in means.items():
                shuffles = arms[sealed.key].estimates[metric].shuffles
                replayed = [len(found), sum(found) / len(found), min(found), max(found)] if found else None
                published = list(shuffles.model_dump().values()) if shuffles else None
                self.tally.compare(f"the shuffles of {sealed.key}:{metric}", published, replayed)

    def _interval(self, values: Floats, metric: str, paired: bool = False) -> Interval:
        groups, limits = self.rescored.rescorer.groups, METRICS[metric]
        if self.result.cohort.people < 5 or (groups is not None and metric == "auroc"):
            return None
        if groups is not None:
            strata = groups if metric == "balanced_accuracy" else np.zeros_like(groups)
            bounds: Interval = _over_groups([values[strata == group] for group in set(strata)], paired)
        elif max(values) - min(values) < 1e-9:
            bounds = values.mean(), values.mean()
        elif self.scoring.interval == "t":
            bounds = stats.t.interval(0.95, len(values) - 1, loc=values.mean(), scale=stats.sem(values))
        else:
            bounds = _bootstrap(values, self.scoring)
        span = limits.highest - limits.lowest
        lowest, highest = (-span, span) if paired else (limits.lowest, limits.highest)
        return bounds and (max(bounds[0], lowest), min(bounds[1], highest))


def _bootstrap(values: Floats, scoring: Scoring) -> Interval:
    drawn = np.random.default_rng(scoring.seed).integers(len(values), size=(scoring.draws, len(values)))
    low, high = stats.scoreatpercentile(np.take(values, drawn).sum(axis=1) / len(values), [2.5, 97.5])
    return None if min(abs(low - min(values)), abs(high - max(values))) < 1e-9 else (low, high)


def _over_groups(groups: list[Floats], paired: bool) -> tuple[float, float]:
    z = stats.norm.ppf(0.975)
    below = above = 0.0
    for values in groups:
        n, mean = len(values), values.mean()
        if paired:
            gained, lost = 1 + sum(values[values > 0]), 1 - sum(values[values < 0])
            variance = ((gained + lost) * (n + 2) - (gained - lost) ** 2) / (n + 2) ** 3
            low, high = stats.norm.interval(0.95, (gained - lost) / (n + 2), math.sqrt(variance))
        else:
            # Wilson's bounds are the shares p for which n(mean − p)² = z²p(1 − p).
            low, high = sorted(np.roots([n + z**2, -2 * n * mean - z**2, n * mean**2]).real)
        below += max(mean - low, 0) ** 2
        above += max(high - mean, 0) ** 2
    centre = sum(values.mean() for values in groups) / len(groups)
    return centre - math.sqrt(below) / len(groups), centre + math.sqrt(above) / len(groups)
