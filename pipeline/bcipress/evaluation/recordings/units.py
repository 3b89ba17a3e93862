"""From a file's numbers to microvolts, with a check that they can be."""

import math
from typing import Literal

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats

Unit = Literal["V", "mV", "uV", "µV", "nV", "arbitrary"]
MICROVOLTS_IN = {"V": 1e6, "mV": 1e3, "uV": 1.0, "µV": 1.0, "nV": 1e-3, "arbitrary": 1.0}

PLAUSIBLE = 0.1, 3000.0
"""Standard deviations in µV. Ordinary EEG that is wrong by a factor of 1000 lies outside them."""
_TYPICAL = 20.0
_STRETCHES = 8


def implausible_amplitude(signals: Floats, hz: float) -> float | None:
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
    return middle if high < PLAUSIBLE[0] or low > PLAUSIBLE[1] else None


def likely_unit(amplitude: float, scale: float) -> str:
    """Name the unit under which numbers that were multiplied by `scale` look most like EEG."""
    return min(
        ("V", "mV", "uV", "nV"),
        key=lambda unit: abs(math.log(amplitude / scale * MICROVOLTS_IN[unit] / _TYPICAL)),
    )


class AmplitudeError(InputError):
    likely_unit = "arbitrary"


def check_amplitude(signals: Floats, hz: float, scale: float) -> None:
    """Stop unless the signals, which are the file's numbers times `scale`, can be microvolts."""
    if amplitude := implausible_amplitude(signals, hz):
        unit = likely_unit(amplitude, scale)
        error = AmplitudeError(
            f"the signals vary by about {amplitude:.2g} µV, which cannot be EEG. "
            "Declare the unit of the file's "
            f'numbers in the study: `unit = "{unit}"` fits best, and `unit = "arbitrary"` takes '
            "uncalibrated data as they are."
        )
        error.likely_unit = unit
        raise error
