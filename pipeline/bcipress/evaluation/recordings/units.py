"""From a file's numbers to microvolts, with a check that they can be."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bcipress.evaluation.core.arrays import Floats

Unit = Literal["V", "mV", "uV", "µV", "nV", "M", "mM", "uM", "µM", "arbitrary"]
MICROVOLTS_IN = {"V": 1e6, "mV": 1e3, "uV": 1.0, "µV": 1.0, "nV": 1e-3, "arbitrary": 1.0}
MICROVOLTS_IN |= {"M": 1e6, "mM": 1e3, "uM": 1.0, "µM": 1.0}
"""Haemoglobin's micromoles a litre take the place of microvolts."""


@dataclass(frozen=True)
class Quantity:
    """What signals measure. Standard deviations are in `unit`."""

    name: str
    unit: str
    plausible: tuple[float, float]
    """Ordinary signals that are wrong by a factor of 1000 lie outside these."""
    typical: float
    choices: tuple[str, ...]


EEG = Quantity("EEG", "µV", (0.1, 3000), 20, ("V", "mV", "uV", "nV"))
HAEMOGLOBIN = Quantity("haemoglobin", "µM", (3e-4, 50), 0.1, ("M", "mM", "uM"))
_STRETCHES = 8


def _implausible_amplitude(signals: Floats, hz: float, plausible: tuple[float, float]) -> float | None:
    """Return the typical amplitude, if most of the signal cannot be microvolts.

    It is taken within short stretches, so offsets and drift do not count, and flat stretches are passed over.
    """
    length = min(max(round(hz / 2), 2), signals.shape[-1])
    if signals.ndim == 3:
        stretches = signals[:: math.ceil(len(signals) / _STRETCHES), :, :length]
    else:
        starts = np.linspace(0, signals.shape[-1] - length, _STRETCHES).astype(int)
        stretches = signals[:, starts[:, None] + np.arange(length)]
    stretches = stretches[np.isfinite(stretches).all(-1)]
    spreads = np.sort((stretches - stretches[:, :1]).std(-1))
    spreads = spreads[spreads > 0]
    if not spreads.size:
        return None
    low, middle, high = (float(spreads[len(spreads) * quarter // 4]) for quarter in (1, 2, 3))
    return middle if high < plausible[0] or low > plausible[1] else None


def unit_problem(signals: Floats, hz: float, scale: float, quantity: Quantity) -> tuple[str, str] | None:
    """If the file's numbers times `scale` cannot be right, return the unit that fits, and a message."""
    if not (amplitude := _implausible_amplitude(signals, hz, quantity.plausible)):
        return None
    unit = min(
        quantity.choices,
        key=lambda unit: abs(math.log(amplitude / scale * MICROVOLTS_IN[unit] / quantity.typical)),
    )
    return unit, (
        f"the signals vary by about {amplitude:.2g} {quantity.unit}, which cannot be {quantity.name}. "
        "Declare the "
        f'unit of the file’s numbers in the study: `unit = "{unit}"` fits best, and `unit = "arbitrary"` '
        "takes uncalibrated data as they are."
    )
