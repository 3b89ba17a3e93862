"""How an encoder's makers prepared their signals, and where a study does otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.signals.steps import AverageReference, Filter, Notch, Resample
from bcipress.settings import Settings

BENDR_RANGE = 3276.7 + 1583.9
"""Between the extremes of its pretraining corpus, from the makers' settings. Taken as microvolts."""


@dataclass(frozen=True)
class Pretraining:
    band: tuple[float, float] | None = None
    """None where the makers' code applies no band-pass filter."""
    notch: float | None = None
    average_reference: bool | None = None
    """None where it was mixed, is not known, or has no effect."""

    def differences(self, steps: Sequence[Settings]) -> Iterator[str]:
        """Yield a sentence for each way in which these steps differ."""
        low, high = _pass_band(steps)
        if (low, high) != (band := self.band or (0, np.inf)):
            yield f"Its pretraining used {_filter(*band)}; this study uses {_filter(low, high)}."
        notches = [step.hz for step in steps if isinstance(step, Notch)]
        if self.notch and self.notch < high and self.notch not in notches:
            here = f"one at {notches[0]:g} Hz" if notches else "none"
            yield f"Its pretraining used a notch filter at {self.notch:g} Hz; this study uses {here}."
        rates = [step.hz for step in steps if isinstance(step, Resample)]
        if self.band and rates and min(rates) / 2 < min(high, self.band[1]):
            yield f"This study resamples to {min(rates):g} Hz, which removes part of the pretraining’s band."
        averaged = any(isinstance(step, AverageReference) for step in steps)
        if self.average_reference is not None and averaged != self.average_reference:
            theirs, ours = ("no", "one") if averaged else ("a", "none")
            yield f"Its pretraining applied {theirs} common-average reference; this study applies {ours}."
        for kind in ("scale", "align"):
            if any(getattr(step, "kind", None) == kind for step in steps):
                yield f"This study’s {kind} step changes the signals’ units; its pretraining had none."


def _pass_band(steps: Sequence[Settings]) -> tuple[float, float]:
    filters = [step for step in steps if isinstance(step, Filter)]
    bands = [(0, np.inf), *(each.band or (each.highpass or 0, each.lowpass or np.inf) for each in filters)]
    return max(low for low, _ in bands), min(high for _, high in bands)


def _filter(low: float, high: float) -> str:
    if high == np.inf:
        return f"a high-pass filter at {low:g} Hz" if low else "no band-pass filter"
    return f"a pass band of {low:g}–{high:g} Hz" if low else f"a low-pass filter at {high:g} Hz"


def by_95th_percentile(signals: Floats) -> Floats:
    """BIOT's scaling, of each channel of each window."""
    return np.asarray(signals / (np.quantile(np.abs(signals), 0.95, axis=-1, keepdims=True) + 1e-8))


def by_range(signals: Floats) -> Floats:
    """BENDR's scaling: each window spans −1 to 1, and one more channel holds the range that it had.

    Absent channels are zeros, before and after. The makers' layout always has some, so the span includes 0.
    """
    low, high = signals.min((1, 2), keepdims=True), signals.max((1, 2), keepdims=True)
    floor, span = np.minimum(low, 0), np.maximum(high, 0) - np.minimum(low, 0)
    scaled = (2 * (signals - floor) / np.where(span > 0, span, 1) - 1) * signals.any(-1, keepdims=True)
    amplitude = 2 * np.minimum((high - low) / BENDR_RANGE, 1) - 1
    return np.concatenate([scaled, np.broadcast_to(amplitude, signals[:, :1].shape)], axis=1)
