"""The one place where a figure becomes text, for pages, their copies and the terminal."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property

from bcipress.release.metrics import METRICS
from bcipress.release.model import Result

MINUS = "−"
# Twelve digits drop the float error that would round 0.68749999999999994 down.
_WITHOUT_FLOAT_ERROR = Context(prec=12)
_DISPLAY = Context(prec=400, rounding=ROUND_HALF_UP)
_ZERO = 1e-12
_MOST_DECIMALS = 9


def format_number(value: float, decimals: int, *, percent: bool = False, signed: bool = False) -> str:
    """Round half away from zero, adding decimals where a non-zero value would otherwise read as zero."""
    size = abs(value) * 100 if percent else abs(value)
    steps = size * 10**decimals
    if 1 <= steps < 1e6 and abs(steps % 1 - 0.5) > 1e-4:
        # Far from a tie and from zero, a float rounds as a decimal does, several times faster.
        return f"{MINUS if value < 0 else '+' if signed else ''}{size:,.{decimals}f}"
    exact = _WITHOUT_FLOAT_ERROR.create_decimal(repr(abs(value)) if abs(value) >= _ZERO else 0)
    exact = exact.scaleb(2) if percent else exact
    while not (rounded := exact.quantize(Decimal(1).scaleb(-decimals), context=_DISPLAY)) and exact:
        decimals += 1
    sign = "" if not exact else MINUS if value < 0 else "+" if signed else ""
    return f"{sign}{rounded:,f}"


@dataclass(frozen=True)
class Format:
    """How one metric's scores, or the differences between them, are printed."""

    metric: str
    decimals: int | None = None
    difference: bool = False

    @cached_property
    def percent(self) -> bool:
        return METRICS[self.metric].shown_as == "percent"

    @cached_property
    def unit(self) -> str:
        return "" if not self.percent else " pp" if self.difference else "%"

    @cached_property
    def _printed(self) -> dict[float, str]:
        # A page and its copy print each figure several times.
        return {}

    def bare(self, value: float) -> str:
        if (text := self._printed.get(value)) is None:
            decimals = self.decimals if self.decimals is not None else _usual_decimals(self.metric)
            text = format_number(value, decimals, percent=self.percent, signed=self.difference)
            self._printed[value] = text
        return text

    def value(self, value: float) -> str:
        return self.bare(value) + self.unit

    def span(self, low: float, high: float) -> str:
        return f"{self.bare(low) if self.difference else self.value(low)} to {self.value(high)}"


def decimals_for(result: Result, metric: str) -> int:
    """Return the usual decimals, or more where bounds would print alike or an error is tiny."""
    estimates = [estimate for arm in result.arms if (estimate := getattr(arm, metric, None))]
    intervals = [each.interval_95 for each in (*estimates, *result.paired_contrasts.get(metric, []))]
    steps = [high - low for low, high in filter(None, intervals)]
    if METRICS[metric].lower_is_better:
        steps.append(max((estimate.mean for estimate in estimates), default=0) / 100)
    finest = min((step for step in steps if step > 1e-9), default=1)
    finest *= 100 if METRICS[metric].shown_as == "percent" else 1
    decimals = _usual_decimals(metric)
    while finest < 10**-decimals and decimals < _MOST_DECIMALS:
        decimals += 1
    return decimals


def _usual_decimals(metric: str) -> int:
    return 1 if METRICS[metric].shown_as == "percent" else 3
