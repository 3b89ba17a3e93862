"""Seeded, simulated recordings with a planted effect, so that the whole chain runs without data."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import Field

from bcipress.evaluation.signals.recording import Entry, Recording
from bcipress.evaluation.signals.source import SignalSource

HZ = 128
CHANNELS = ("F3", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4")
TRIAL_SECONDS = 3
RHYTHM_OF = {"left": "C4", "right": "C3"}


class Simulation(SignalSource):
    """Pink noise and a 10 Hz rhythm, which each `left` or `right` event weakens over the opposite side."""

    people: int = Field(default=12, ge=1, le=10_000)
    trials: int = Field(default=40, ge=2, le=10_000)
    effect: float = Field(default=0.3, ge=0, le=1)
    seed: int = Field(default=0, ge=0)

    def entries(self, data: Path) -> list[Entry]:
        return [
            Entry(
                f"simulated person {person}",
                {"person": str(person)},
                hashlib.sha256(f"{self.reading_key()} {person}".encode()).hexdigest(),
                partial(self.record, person),
            )
            for person in range(1, self.people + 1)
        ]

    def reading_key(self) -> str:
        return f"{self.trials} {self.effect} {self.seed}"

    @property
    def simulated(self) -> bool:
        return True

    def record(self, person: int) -> Recording:
        rng = np.random.default_rng([self.seed, person])
        events = rng.permutation(np.resize(list(RHYTHM_OF), self.trials))
        shape = len(CHANNELS), self.trials, TRIAL_SECONDS * HZ
        amplitude = 6 * rng.lognormal(0, 0.1, (len(CHANNELS), 1)) * rng.lognormal(0, 0.25, shape[:2])
        weakened = 1 - min(1, self.effect * rng.uniform(0.5, 1.5))
        for event, channel in RHYTHM_OF.items():
            amplitude[CHANNELS.index(channel), events == event] *= weakened
        phase = rng.uniform(0, 2 * np.pi, (*shape[:2], 1)) + 2 * np.pi * 10 * np.arange(shape[2]) / HZ
        rhythm = (amplitude[..., None] * np.sin(phase)).reshape(len(CHANNELS), -1)

        frequencies = np.fft.rfftfreq(rhythm.shape[1], 1 / HZ)
        noise = np.fft.irfft(
            np.fft.rfft(rng.normal(0, 30, rhythm.shape)) / np.sqrt(np.maximum(frequencies, 1))
        )
        onsets = np.arange(self.trials, dtype=float) * TRIAL_SECONDS
        table = pl.DataFrame({"onset": onsets, "duration": float(TRIAL_SECONDS), "event": events})
        return Recording(rhythm + noise, HZ, CHANNELS, table)
