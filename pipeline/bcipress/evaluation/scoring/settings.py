"""The study file's `[scoring]`."""

from typing import Annotated, Literal

from pydantic import Field

from bcipress.evaluation.core.setting_types import OneOrMore
from bcipress.evaluation.core.trial_set import Truth
from bcipress.release.fields import MetricId, Text
from bcipress.settings import Settings

MAX_DRAWS = 1_000_000
Shuffles = Annotated[int, Field(ge=0, le=10_000)]


class Scoring(Settings):
    metrics: OneOrMore[MetricId] = []
    interval: Literal["t", "percentile"] = "t"
    draws: int = Field(default=10_000, ge=1_000, le=MAX_DRAWS)
    seed: int = Field(default=0, ge=0)
    shuffles: Shuffles = 0
    shuffle_within: OneOrMore[str] = ["person"]
    error_unit: Text | None = None

    def metrics_for(self, truth: Truth) -> list[str]:
        return self.metrics or [
            "balanced_accuracy" if truth.classes else "equal_axis_mae" if truth.targets[1:] else "mae"
        ]
