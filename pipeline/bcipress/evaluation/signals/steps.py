"""Processing steps. Each works along time, on a whole recording or on its trials."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.setting_types import Positive, Span
from bcipress.evaluation.signals.alignment import Align
from bcipress.evaluation.signals.recording import Windows
from bcipress.settings import Settings


class _Filtering(Settings):
    causal: bool = False
    warm_up: float = Field(default=0, ge=0)

    def sections(self, hz: float) -> Floats:
        raise NotImplementedError

    def apply(self, windows: Windows) -> Windows:
        from scipy.signal import sosfilt, sosfiltfilt

        try:
            filtered = (sosfilt if self.causal else sosfiltfilt)(self.sections(windows.hz), windows.signals)
        except ValueError as error:
            raise InputError(f"a filter cannot run on these signals at {windows.hz:g} Hz: {error}") from None
        return replace(windows, signals=filtered)

    @property
    def direction(self) -> str:
        return "causal" if self.causal else "zero-phase"


class Filter(_Filtering):
    kind: Literal["filter"]
    band: Span | None = None
    highpass: Positive | None = None
    lowpass: Positive | None = None
    order: int = Field(default=4, ge=1, le=20)

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if [self.band, self.highpass, self.lowpass].count(None) != 2:
            raise ValueError("a filter takes exactly one of band, highpass and lowpass.")
        return self

    @property
    def shape(self) -> str:
        return "bandpass" if self.band else "highpass" if self.highpass else "lowpass"

    def sections(self, hz: float) -> Floats:
        edges = tuple(self.band) if self.band else self.highpass or self.lowpass
        return _butterworth(self.order, edges, self.shape, hz).copy()

    def describe(self) -> str:
        edges = "–".join(f"{edge:g}" for edge in self.band or [self.highpass or self.lowpass])
        shape = self.shape.replace("pass", "-pass")
        return f"a {self.direction} Butterworth {shape} filter of order {self.order} at {edges} Hz"


@cache
def _butterworth(order: int, edges: tuple[float, ...] | float | None, shape: str, hz: float) -> Floats:
    from scipy.signal import butter

    return np.asarray(butter(order, edges, shape, fs=hz, output="sos"))


class Notch(_Filtering):
    kind: Literal["notch"]
    hz: Positive
    quality: Positive = 30

    def sections(self, hz: float) -> Floats:
        from scipy.signal import iirnotch, tf2sos

        return np.asarray(tf2sos(*iirnotch(self.hz, self.quality, fs=hz)))

    def describe(self) -> str:
        return f"a {self.direction} notch filter at {self.hz:g} Hz"


class Resample(Settings):
    kind: Literal["resample"]
    hz: Positive

    def apply(self, windows: Windows) -> Windows:
        return resampled(windows, self.hz)

    def describe(self) -> str:
        return f"polyphase resampling to {self.hz:g} Hz"


def resampled(windows: Windows, hz: float) -> Windows:
    from scipy.signal import resample_poly

    ratio = Fraction(hz / windows.hz).limit_denominator(10_000)
    signals = resample_poly(windows.signals, ratio.numerator, ratio.denominator, axis=-1)
    return replace(windows, signals=signals, hz=hz)


class Demean(Settings):
    kind: Literal["demean"]

    def apply(self, windows: Windows) -> Windows:
        return replace(windows, signals=windows.signals - windows.signals.mean(-1, keepdims=True))

    def describe(self) -> str:
        return "removal of each channel’s mean"


class Scale(Settings):
    kind: Literal["scale"]
    by: Literal["max_abs", "deviation"] = "max_abs"

    def apply(self, windows: Windows) -> Windows:
        size = np.abs(windows.signals).max(-1) if self.by == "max_abs" else windows.signals.std(-1)
        return replace(windows, signals=windows.signals / np.where(size > 0, size, 1)[..., None])

    def describe(self) -> str:
        size = "largest absolute value" if self.by == "max_abs" else "standard deviation"
        return f"division of each channel by its {size}"


class AverageReference(Settings):
    kind: Literal["average_reference"]

    def apply(self, windows: Windows) -> Windows:
        return replace(windows, signals=windows.signals - windows.signals.mean(-2, keepdims=True))

    def describe(self) -> str:
        return "a common-average reference"


class Baseline(Settings):
    kind: Literal["baseline"]
    window: Span

    def apply(self, windows: Windows) -> Windows:
        level = cropped(windows, self.window).signals.mean(-1, keepdims=True)
        return replace(windows, signals=windows.signals - level)

    def describe(self) -> str:
        return f"baseline correction from {seconds(self.window)}"


class Crop(Settings):
    kind: Literal["crop"]
    window: Span

    def apply(self, windows: Windows) -> Windows:
        return cropped(windows, self.window)

    def describe(self) -> str:
        return f"cropping to {seconds(self.window)}"


def cropped(windows: Windows, window: tuple[float, float]) -> Windows:
    first, stop = (round(time * windows.hz) - round(windows.start * windows.hz) for time in window)
    samples = windows.signals.shape[-1]
    if not 0 <= first < stop <= samples:
        held = windows.start, windows.start + samples / windows.hz
        raise InputError(
            f"the window {seconds(window)} is not within the trials, which run from {seconds(held)}."
        )
    return replace(windows, signals=windows.signals[..., first:stop], start=window[0])


def seconds(span: tuple[float, float]) -> str:
    return f"{span[0]:g} to {span[1]:g} s".replace("-", "−")


_Anywhere = Filter | Notch | Resample | Demean | Scale | AverageReference
RecordingStep = Annotated[_Anywhere, Field(discriminator="kind")]
Step = Annotated[_Anywhere | Baseline | Crop, Field(discriminator="kind")]
ArmStep = Annotated[_Anywhere | Baseline | Crop | Align, Field(discriminator="kind")]


def apply_steps(steps: list[Step] | list[RecordingStep], windows: Windows) -> Windows:
    for step in steps:
        windows = step.apply(windows)
    return windows


def warm_up_of(steps: Sequence[Settings]) -> float:
    return max((step.warm_up for step in steps if isinstance(step, _Filtering)), default=0)
