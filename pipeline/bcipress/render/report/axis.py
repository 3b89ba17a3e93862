"""The scale of a figure: round ticks around every value that it shows."""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from bcipress.release.metrics import METRICS
from bcipress.release.numbers import Format, format_number

# More would collide on a phone.
MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @property
    def placed_ticks(self) -> list[tuple[str, str]]:
        return [(self.at(value), text) for value, text in self.ticks]

    def at(self, value: float) -> str:
        """Return how far along the axis a value lies, as a CSS or SVG percentage."""
        return f"{(value - self.low) / (self.high - self.low) * 100:.2f}%"


def axis_around(values: Iterable[float], shown: Format) -> Axis:
    metric, listed = METRICS[shown.metric], list(values)
    low, high = min(listed), max(listed)
    if metric.lower_is_better and not shown.difference:
        low = 0
    if high - low < 1e-9:
        low, high = low - 0.05, high + 0.05
        if not shown.difference:
            low, high = max(low, metric.lowest), min(high, metric.highest)
    power = math.floor(math.log10((high - low) / MOST_STEPS))
    for digit, exponent in ((digit, power + more) for more in range(3) for digit in (1, 2, 5)):
        step = digit * 10.0**exponent
        first, last = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6)
        if last - first <= MOST_STEPS:
            break
    decimals = max(0, -exponent - 2 * shown.percent)
    unit = "%" if shown.percent and not shown.difference else ""
    values = [min(round(index * step, 15), sys.float_info.max) for index in range(first, last + 1)]
    ticks = [
        (at, format_number(at, decimals, percent=shown.percent, signed=shown.difference) + unit)
        for at in values
    ]
    return Axis(values[0], values[-1], ticks)
