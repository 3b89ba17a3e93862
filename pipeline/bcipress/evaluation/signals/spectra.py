"""Features from each channel's power spectrum."""

from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, model_validator

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.component import built_in
from bcipress.evaluation.core.setting_types import Positive, Span
from bcipress.evaluation.signals.features import PerChannel
from bcipress.evaluation.signals.recording import Windows
from bcipress.release.model import Method

# A bin meant to lie on a band's edge may be computed as 12.999999999999998.
EDGE_DECIMALS = 9


def welch(signals: Floats, hz: float, length: int, bins: int) -> Floats:
    """Return the first bins of `scipy.signal.welch(signals, hz, nperseg=length)`, only faster."""
    segments = sliding_window_view(signals, length, axis=-1)[..., :: length - length // 2, :]
    # Starting from the first sample leaves a flat channel exactly no power. A trace would pass for a signal.
    segments = segments - segments[..., :1]
    segments -= segments.mean(-1, keepdims=True)
    hann = np.hanning(length + 1)[:-1]
    segments *= hann
    spectra = np.fft.rfft(segments)[..., :bins]
    sides = np.where(2 * np.arange(bins) % length, 2, 1)
    return np.asarray((spectra.real**2 + spectra.imag**2).mean(-2) * sides / (hz * hann @ hann))


class _Spectral(PerChannel):
    segment: Positive | None = None
    log: bool = False

    def power(self, windows: Windows, highest: float) -> tuple[Floats, Floats]:
        samples = windows.signals.shape[-1]
        length = round(self.segment * windows.hz) if self.segment else samples
        if not 1 < length <= samples:
            raise InputError(
                f"a segment of {self.segment:g} s does not fit a trial of {samples / windows.hz:g} s."
            )
        if highest > windows.hz / 2:
            raise InputError(
                f"signals at {windows.hz:g} Hz hold no {highest:g} Hz: the highest is half their rate."
            )
        frequencies = np.fft.rfftfreq(length, 1 / windows.hz).round(EDGE_DECIMALS)
        frequencies = frequencies[: max(2, np.searchsorted(frequencies, highest, "right"))]
        power = welch(windows.signals, windows.hz, length, len(frequencies))
        return frequencies, power

    def bands(self, windows: Windows, edges: list[tuple[float, float]]) -> Floats:
        frequencies, power = self.power(windows, max(high for _, high in edges))
        inside = np.array([(low <= frequencies) & (frequencies < high) for low, high in edges])
        if not (filled := inside.any(axis=1)).all():
            low, high = edges[filled.argmin()]
            raise InputError(
                f"the band {low:g}–{high:g} Hz holds no bin: they are {frequencies[1]:g} Hz apart. "
                "Widen the band or lengthen the segment."
            )
        return np.stack([power[..., band].sum(-1) for band in inside], axis=-1)

    def finish(self, values: Floats, relative: bool = False) -> Floats:
        values = values / values.sum(-1, keepdims=True) if relative else values
        return np.log(values) if self.log else values

    def wording(self, what: str, relative: bool = False) -> str:
        estimate = (
            f"Welch, {self.segment:g} s Hann segments that overlap by half"
            if self.segment
            else "Hann periodogram"
        )
        masked = "; zero where masked" if self.masked else ""
        share = "; as a share of the channel’s sum over these" * relative
        return (
            f"{'log ' * self.log}{'relative ' * relative}{what} "
            f"({estimate}{share}{'; natural logarithm' * self.log}{masked})"
        )

    @property
    def needs_equal_lengths(self) -> bool:
        return self.segment is None


class Spectrum(_Spectral):
    kind: Literal["spectrum"]
    range: Span
    relative: bool = False

    def per_channel(self, windows: Windows) -> Floats:
        frequencies, power = self.power(windows, self.range[1])
        kept = (self.range[0] <= frequencies) & (frequencies <= self.range[1])
        if not kept.any():
            raise InputError(f"the spectrum's range holds no bin: they are {frequencies[1]:g} Hz apart.")
        return self.finish(power[..., kept], self.relative)

    def describe(self) -> str:
        return self.wording(f"spectrum from {self.range[0]:g} to {self.range[1]:g} Hz", self.relative)

    def credits(self) -> dict[str, Method]:
        return built_in("spectrum", "Power spectrum", "Each channel’s power at every frequency in a range.")


class BandPower(_Spectral):
    kind: Literal["band_power"]
    edges: list[float] = Field(min_length=2)
    relative: bool = False

    @model_validator(mode="after")
    def _edges_rise(self) -> Self:
        if any(low >= high for low, high in pairwise(self.edges)):
            raise ValueError("each of the edges should be higher than the one before.")
        return self

    def per_channel(self, windows: Windows) -> Floats:
        return self.finish(self.bands(windows, list(pairwise(self.edges))), self.relative)

    def describe(self) -> str:
        bands = ", ".join(f"{low:g}–{high:g}" for low, high in pairwise(self.edges))
        return self.wording(f"band power at {bands} Hz, each without its upper edge", self.relative)

    def credits(self) -> dict[str, Method]:
        return built_in("band-power", "Band power", "Each channel’s power, summed within frequency bands.")


class BandRatio(_Spectral):
    kind: Literal["band_ratio"]
    band: Span
    over: Span

    def per_channel(self, windows: Windows) -> Floats:
        power = self.bands(windows, [self.band, self.over])
        return self.finish(power[..., :1] / power[..., 1:])

    def describe(self) -> str:
        return self.wording("ratio of power at {:g}–{:g} Hz to {:g}–{:g} Hz".format(*self.band, *self.over))
