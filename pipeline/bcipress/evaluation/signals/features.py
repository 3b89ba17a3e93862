"""What a model sees of a trial: values from its signals, or from its row of the trial table."""

from itertools import pairwise
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from bcipress.errors import InputError
from bcipress.evaluation.arrays import Floats
from bcipress.evaluation.names import numbered
from bcipress.evaluation.signals.recording import Windows
from bcipress.evaluation.vocabulary import Component, OneOrMore, Positive, Span
from bcipress.release.model import Method

# A bin meant to lie on a band's edge may be computed as 12.999999999999998.
EDGE_DECIMALS = 9


class SignalFeature(Component):
    """Computed a recording at a time, from each trial alone, and cached."""

    def extract(self, windows: Windows) -> Floats:
        """Return an array with a row a trial."""
        raise NotImplementedError

    @property
    def needs_equal_lengths(self) -> bool:
        return True

    @property
    def is_masked(self) -> bool:
        return False


class TableFeature(Component):
    """Computed from the trial table, so it sees no signal."""

    def columns(self) -> list[str]:
        raise NotImplementedError

    def tabulate(self, table: pl.DataFrame) -> Floats:
        raise NotImplementedError


class _PerChannel(SignalFeature):
    masked: bool = False

    def per_channel(self, windows: Windows) -> Floats:
        """Return (trials, channels, values)."""
        raise NotImplementedError

    def extract(self, windows: Windows) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.per_channel(windows)
        if self.masked and windows.available is not None:
            values = np.where(windows.available[..., None], values, 0)
        if not (finite := np.isfinite(values).all(axis=(0, 2))).all():
            raise InputError(
                f"channel {windows.channels[finite.argmin()]} is flat in a trial, so it has no {self.describe()}. "
                "Leave the channel out, or set masked = true on the feature."
            )
        return values.reshape(len(values), -1)

    @property
    def is_masked(self) -> bool:
        return self.masked


class _Spectral(_PerChannel):
    segment: Positive | None = None
    log: bool = False

    def power(self, windows: Windows, highest: float) -> tuple[Floats, Floats]:
        from scipy.signal import welch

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
        frequencies, power = welch(windows.signals, windows.hz, nperseg=length)
        # Rounding leaves a flat channel with a trace of power, whose logarithm would pass for a signal.
        power[np.ptp(windows.signals, axis=-1) == 0] = 0
        return frequencies.round(EDGE_DECIMALS), power

    def bands(self, windows: Windows, edges: list[tuple[float, float]]) -> Floats:
        frequencies, power = self.power(windows, max(high for _, high in edges))
        inside = np.array([(low <= frequencies) & (frequencies < high) for low, high in edges])
        if not (filled := inside.any(axis=1)).all():
            low, high = edges[filled.argmin()]
            raise InputError(
                f"the band {low:g}–{high:g} Hz holds no bin of a spectrum with steps of {frequencies[1]:g} Hz. "
                "Widen the band or lengthen the segment."
            )
        return np.stack([power[..., band].sum(-1) for band in inside], axis=-1)

    def finish(self, values: Floats, relative: bool = False) -> Floats:
        values = values / values.sum(-1, keepdims=True) if relative else values
        return np.log(values) if self.log else values

    def wording(self, what: str, relative: bool = False) -> str:
        estimate = f"Welch, {self.segment:g} s segments" if self.segment else "Hann periodogram"
        masked = "; zero where masked" if self.masked else ""
        return f"{'log ' * self.log}{'relative ' * relative}{what} ({estimate}{masked})"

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
        return self.wording(f"band power at {bands} Hz", self.relative)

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


class Amplitude(_PerChannel):
    kind: Literal["amplitude"]
    bins: int = Field(ge=1)

    def per_channel(self, windows: Windows) -> Floats:
        if self.bins > (samples := windows.signals.shape[-1]):
            raise InputError(f"a trial of {samples} samples cannot fill {self.bins} bins.")
        return np.stack([part.mean(-1) for part in np.array_split(windows.signals, self.bins, -1)], axis=-1)

    def describe(self) -> str:
        return f"mean amplitude in {self.bins} time bins" + " (zero where masked)" * self.masked

    def credits(self) -> dict[str, Method]:
        return built_in(
            "amplitude", "Binned amplitudes", "Each channel’s mean voltage in consecutive time bins."
        )

    @property
    def needs_equal_lengths(self) -> bool:
        return False


class Raw(SignalFeature):
    kind: Literal["raw"]

    def extract(self, windows: Windows) -> Floats:
        return windows.signals

    def describe(self) -> str:
        return "the windows’ samples"


class Mask(SignalFeature):
    kind: Literal["mask"]

    def extract(self, windows: Windows) -> Floats:
        assert windows.available is not None
        return np.column_stack([windows.available, windows.available.mean(axis=1)])

    def describe(self) -> str:
        return "which channels are available, and their share"

    @property
    def needs_equal_lengths(self) -> bool:
        return False


class Columns(TableFeature):
    kind: Literal["columns"]
    names: OneOrMore[str] = Field(min_length=1)
    categorical: OneOrMore[str] = []

    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.names + self.categorical))

    def tabulate(self, table: pl.DataFrame) -> Floats:
        return np.column_stack([self._values(table[name]) for name in self.columns()])

    def _values(self, column: pl.Series) -> Floats:
        numbers = column.cast(pl.Float64, strict=False).to_numpy()
        if column.name not in self.categorical and (numeric := np.isfinite(numbers)).any():
            if not numeric.all():
                raise InputError(
                    f"the column {column.name!r} holds numbers and also {column[int(numeric.argmin())]!r}. "
                    "Mend the value, or list the column under categorical."
                )
            return numbers
        codes = numbered(column)
        return np.equal.outer(codes, np.arange(codes.max() + 1)).astype(float)

    def describe(self) -> str:
        return f"each trial’s {', '.join(self.columns())}"


class Time(TableFeature):
    kind: Literal["time"]

    def columns(self) -> list[str]:
        return ["onset"]

    def tabulate(self, table: pl.DataFrame) -> Floats:
        # Trials that come already cut may have an order and no onset.
        onset = table["onset"].fill_null(0).to_numpy()
        return np.column_stack(
            [onset, np.log1p(np.maximum(onset, 0)), table["_position"], table["_progress"]]
        )

    def describe(self) -> str:
        return "elapsed time and trial order"


def built_in(method_id: str, name: str, description: str) -> dict[str, Method]:
    return {method_id: Method(name=name, description=description, code_license="MIT")}
