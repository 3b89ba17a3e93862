"""`.npz` and `.npy` files: trials that are already cut, or one whole clip. Nothing is ever unpickled."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bcipress.errors import InputError, some, suggest
from bcipress.evaluation.core.setting_types import Positive
from bcipress.evaluation.recordings.channels import choose_channels, kind_of
from bcipress.evaluation.recordings.from_mne import text_column, with_person
from bcipress.evaluation.recordings.units import MICROVOLTS_IN, Unit, check_amplitude
from bcipress.evaluation.signals.recording import Recording
from bcipress.settings import Settings

EXTENSIONS = (".npz", ".npy")
_KEYS = {
    "hz": ("hz", "sfreq", "fs", "srate", "sampling_rate"),
    "channels": ("channels", "ch_names", "channel_names"),
    "start": ("start", "tmin"),
}


class Arrays(Settings):
    """What a NumPy file does not say of itself."""

    signals: str | None = None
    hz: Positive | None = None
    channels: list[str] = []
    start: float | None = None

    def signals_in(self, arrays: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
        if self.signals and self.signals not in arrays:
            raise InputError(f"it has no array {self.signals!r}. {suggest(self.signals, arrays)}")
        depth = {
            name: array.ndim for name, array in arrays.items() if array.dtype.kind in "fiu" and array.size
        }
        names = (
            [self.signals] if self.signals else [name for name in depth if depth[name] == max(depth.values())]
        )
        if len(names) != 1 or depth.get(names[0]) not in (2, 3):
            shapes = some(f"{name} {array.shape}" for name, array in arrays.items())
            raise InputError(
                f"it holds {shapes}. Signals are numbers shaped (trials, channels, "
                "samples) or (channels, samples); "
                'if several arrays are, choose with `arrays = { signals = "…" }`.'
            )
        return arrays[names[0]]

    def fact(self, key: str, arrays: Mapping[str, NDArray[Any]]) -> Any:
        """Return what the file or else the study says, or None. They may not disagree."""
        declared = None if getattr(self, key) == [] else getattr(self, key)
        stored = next((arrays[name] for name in _KEYS[key] if name in arrays), None)
        if stored is None or (key != "channels" and stored.size != 1):
            return declared
        found = stored.astype(str).ravel().tolist() if key == "channels" else float(stored.item())
        if declared not in (None, found):
            raise InputError(f"the file gives {key} as {found}, and the study's `arrays` as {declared}.")
        return found

    def read(self, path: Path, wanted: Sequence[str], unit: Unit | None) -> Recording:
        arrays = load_arrays(path)
        signals, hz, names = self.signals_in(arrays), self.fact("hz", arrays), self.fact("channels", arrays)
        if not names or not hz or not 0 < hz < np.inf:
            raise InputError(
                "it does not give its rate and its channels' names. Declare them, in the array's order, as "
                '`arrays = { hz = 250, channels = ["C3", "Cz", "C4"] }`.'
            )
        if signals.shape[-2] != len(names):
            if signals.shape[-1] != len(names):
                raise InputError(
                    f"its signals are shaped {signals.shape}, and {len(names)} channels are named."
                )
            signals = signals.swapaxes(-1, -2)
        channels, places = choose_channels(wanted, names, [kind_of(name) for name in names])
        scale = MICROVOLTS_IN[unit or "uV"]
        signals = np.multiply(signals.take(places, axis=-2), scale, dtype=np.float64, order="C")
        if unit != "arbitrary":
            check_amplitude(signals, hz, scale)
        if signals.ndim == 2:
            return Recording(signals, hz, channels)
        return Recording(
            signals, hz, channels, trial_columns(arrays, len(signals)), self.fact("start", arrays) or 0
        )


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return {"signals": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise InputError(
            "it holds Python objects, or is not a NumPy file. Objects are never loaded, because that can run "
            "code: save text with `.astype(str)`, and clips of unequal length one to a file."
        ) from None


def trial_columns(arrays: Mapping[str, NDArray[Any]], trials: int) -> pl.DataFrame:
    """Return the arrays that have one value a trial, or one for them all."""
    facts = {name for names in _KEYS.values() for name in names}
    columns = [
        text_column(
            name, np.broadcast_to(array.astype(str) if array.dtype.kind == "S" else array, trials).tolist()
        )
        for name, array in arrays.items()
        if name not in facts and array.shape in ((), (trials,))
    ]
    return with_person(pl.DataFrame(columns).select(pl.all().replace("nan", None)))
