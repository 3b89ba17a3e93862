"""The one place where a figure becomes text, for pages, their copies and the terminal."""

from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property

from bcipress.release.metrics import METRICS
from bcipress.release.model import Contrast, PooledContrast, Result

MINUS = "−"
SIGNIFICANCE = 0.05
TIE = 1e-9
"""Figures that are closer than this differ only by float error."""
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


def format_p(p: float) -> str:
    """Print a p-value, with as many decimals as keep it on its own side of 0.05."""
    if p < 0.001:
        return "< 0.001"
    return format_number(p, _decimals_between(p, SIGNIFICANCE, 2 if p >= 0.1 else 3))


def p_equals(p: float) -> str:
    text = format_p(p)
    return f"p {text}" if text[0] == "<" else f"p = {text}"


def p_values(contrast: Contrast | PooledContrast) -> list[str]:
    said = [] if contrast.p_value is None else [p_equals(contrast.p_value)]
    if contrast.p_adjusted is not None and contrast.p_adjusted != contrast.p_value:
        said.append(f"adjusted {p_equals(contrast.p_adjusted)}")
    return said


def _decimals_between(value: float, level: float, decimals: int, percent: bool = False) -> int:
    """Return `decimals`, or as many more as print two different values differently."""
    while abs(value - level) > TIE and decimals < _MOST_DECIMALS:
        if format_number(value, decimals, percent=percent) != format_number(level, decimals, percent=percent):
            break
        decimals += 1
    return decimals


@dataclass(frozen=True)
class Format:
    """How one metric's scores, or the differences between them, are printed."""

    metric: str
    decimals: int | None = None
    difference: bool = False
    chance: float | None = None
    chance_decimals: int | None = None
    """Where a bound excludes chance and would print like it, both get this many decimals."""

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
        return f"{self._bound(low)}{'' if self.difference else self.unit} to {self._bound(high)}{self.unit}"

    @property
    def chance_text(self) -> str:
        return "" if self.chance is None else self._bound(self.chance) + self.unit

    def _bound(self, value: float) -> str:
        if self.chance is None or self.chance_decimals is None or self.bare(value) != self.bare(self.chance):
            return self.bare(value)
        return format_number(value, self.chance_decimals, percent=self.percent)


def format_for(result: Result, metric: str, difference: bool = False, decimals: int | None = None) -> Format:
    """Return the format of a result's figures, which keeps a bound apart from the chance level."""
    usual = decimals_for(result, metric) if decimals is None else decimals
    plain = Format(metric, usual, difference)
    if difference or (chance := result.chance.get(metric)) is None:
        return plain
    intervals = (estimate.interval_95 for arm in result.arms if (estimate := arm.estimates.get(metric)))
    nearest = [
        low if low > chance else high for low, high in filter(None, intervals) if not low <= chance <= high
    ]
    close = [bound for bound in nearest if plain.bare(bound) == plain.bare(chance)]
    needed = usual
    # One more decimal can join two values that fewer had kept apart, so all are tried again.
    while (
        more := max((_decimals_between(at, chance, needed, plain.percent) for at in close), default=0)
    ) > needed:
        needed = more
    return replace(plain, chance=chance, chance_decimals=needed if needed > usual else None)


def decimals_for(result: Result, metric: str) -> int:
    """Return the usual decimals, or more where bounds would print alike or an error is tiny."""
    estimates = [estimate for arm in result.arms if (estimate := arm.estimates.get(metric))]
    intervals = [each.interval_95 for each in (*estimates, *result.paired_contrasts.get(metric, []))]
    steps = [high - low for low, high in filter(None, intervals)]
    if METRICS[metric].lower_is_better:
        steps.append(max((estimate.mean for estimate in estimates), default=0) / 100)
    finest = min((step for step in steps if step > TIE), default=1)
    finest *= 100 if METRICS[metric].shown_as == "percent" else 1
    decimals = _usual_decimals(metric)
    while finest < 10**-decimals and decimals < _MOST_DECIMALS:
        decimals += 1
    return decimals


def _usual_decimals(metric: str) -> int:
    return 1 if METRICS[metric].shown_as == "percent" else 3
