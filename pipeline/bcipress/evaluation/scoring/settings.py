"""The study file's `[scoring]`."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from bcipress.evaluation.core.setting_types import OneOrMore, Positive
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.scoring.metrics import metric_problems
from bcipress.release.fields import MetricId, Text
from bcipress.settings import Settings

MAX_DRAWS = 1_000_000
MAX_RESAMPLED = 100_000_000
Shuffles = Annotated[int, Field(ge=0, le=10_000)]
Permutations = Annotated[int, Field(ge=0, le=100_000)]


class Scoring(Settings):
    metrics: OneOrMore[MetricId] = []
    interval: Literal["corrected", "t", "percentile"] = "corrected"
    draws: int = Field(default=10_000, ge=1_000, le=MAX_DRAWS)
    seed: int = Field(default=0, ge=0)
    shuffles: Shuffles = 0
    shuffle_within: OneOrMore[str] = ["person"]
    permutations: Permutations | None = None
    seconds_per_trial: Positive | None = None
    error_unit: Text | None = None

    def metrics_for(self, truth: Truth) -> list[str]:
        return self.metrics or [
            "balanced_accuracy" if truth.classes else "equal_axis_mae" if truth.targets[1:] else "mae"
        ]

    def problems(self, truth: Truth) -> Iterator[str]:
        """What is wrong with these settings for these trials. It is asked before any model is fitted."""
        yield from metric_problems(self.metrics, truth)
        if "itr" in self.metrics and not self.seconds_per_trial:
            yield "itr needs seconds_per_trial under [scoring]: the time for one choice, with any pause."
        yield from self.too_many_draws(len(truth.people))

    def too_many_draws(self, people: int) -> Iterator[str]:
        if self.interval == "percentile" and people * self.draws > MAX_RESAMPLED:
            yield f"{self.draws:,} draws of {people:,} people is past the limit of {MAX_RESAMPLED:,} in all."
