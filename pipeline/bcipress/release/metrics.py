"""The metrics that a release can hold, and how each is read."""

import math
from dataclasses import dataclass
from typing import Literal

from bcipress.prose import capital


@dataclass(frozen=True)
class Metric:
    name: str
    """As it reads inside a sentence."""
    shown_as: Literal["percent", "decimal"]
    lowest: float = 0
    highest: float = 1
    lower_is_better: bool = False

    @property
    def label(self) -> str:
        """As it reads at the head of a column."""
        return capital(self.name)

    def limits(self, of_change: bool = False) -> tuple[float, float]:
        span = self.highest - self.lowest
        return (-span, span) if of_change else (self.lowest, self.highest)


METRICS = {
    "balanced_accuracy": Metric("balanced accuracy", "percent"),
    "accuracy": Metric("accuracy", "percent"),
    "top3_accuracy": Metric("top-3 accuracy", "percent"),
    "macro_f1": Metric("macro F1", "decimal"),
    "cohen_kappa": Metric("Cohen’s kappa", "decimal", lowest=-1),
    "auroc": Metric("AUROC", "decimal"),
    "average_precision": Metric("average precision", "decimal"),
    "brier": Metric("Brier score", "decimal", highest=2, lower_is_better=True),
    "itr": Metric("information transfer rate (bits/min)", "decimal", highest=math.inf),
    "pearson_r": Metric("Pearson’s r", "decimal", lowest=-1),
    "mae": Metric("mean absolute error", "decimal", highest=math.inf, lower_is_better=True),
    "equal_axis_mae": Metric(
        "equal-axis mean absolute error", "decimal", highest=math.inf, lower_is_better=True
    ),
}
