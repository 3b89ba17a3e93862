"""What a model sees of a trial: values from its signals, or from its row of the trial table."""

from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.component import Component, built_in
from bcipress.evaluation.core.names import numbered_values
from bcipress.evaluation.core.setting_types import OneOrMore
from bcipress.evaluation.core.trial_set import TrialRows
from bcipress.evaluation.signals.recording import Windows
from bcipress.release.model import Method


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

    def tabulate(self, trials: TrialRows) -> Floats:
        raise NotImplementedError


class PerChannel(SignalFeature):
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
                f"channel {windows.channels[finite.argmin()]} is flat in a trial, so it has no "
                f"{self.describe()}. List `channels` without it. Or, to keep it where it works, set both "
                'mask = ["constant"] in [trials] and masked = true on the feature.'
            )
        return values.reshape(len(values), -1)

    @property
    def is_masked(self) -> bool:
        return self.masked


class Amplitude(PerChannel):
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

    def tabulate(self, trials: TrialRows) -> Floats:
        return np.column_stack([self._values(trials.columns[name]) for name in self.columns()])

    def _values(self, column: pl.Series) -> Floats:
        numbers = column.cast(pl.Float64, strict=False).to_numpy()
        if column.name not in self.categorical and (numeric := np.isfinite(numbers)).any():
            if not numeric.all():
                raise InputError(
                    f"the column {column.name!r} holds numbers and also {column[int(numeric.argmin())]!r}. "
                    "Fix the value, or list the column under categorical."
                )
            return numbers
        codes = numbered_values(column)
        return np.equal.outer(codes, np.arange(codes.max() + 1)).astype(float)

    def describe(self) -> str:
        return f"each trial’s {', '.join(self.columns())}"


class Time(TableFeature):
    kind: Literal["time"]

    def columns(self) -> list[str]:
        return ["onset"]

    def tabulate(self, trials: TrialRows) -> Floats:
        # Trials that come already cut may have an order and no onset.
        onset = trials.columns["onset"].fill_null(0).to_numpy()
        return np.column_stack([onset, np.log1p(np.maximum(onset, 0)), trials.position, trials.progress])

    def describe(self) -> str:
        return "elapsed time and trial order"
