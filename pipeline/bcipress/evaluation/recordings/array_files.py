"""NumPy and MATLAB files: trials that are already cut, or one whole clip. Nothing is ever unpickled."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import field_validator

from bcipress.errors import InputError, located, some, suggest
from bcipress.evaluation.core.setting_types import Positive
from bcipress.evaluation.recordings.opened import Opened, blaming_the_file
from bcipress.evaluation.recordings.trial_columns import LABELS, text_column, with_person
from bcipress.evaluation.tables.table import Roles, Table, header_key
from bcipress.settings import Settings

EXTENSIONS = (".npz", ".npy", ".mat")
Named = Mapping[str, NDArray[Any]]
Axis = Literal["trials", "channels", "samples"]
_ORDER: tuple[Axis, ...] = ("trials", "channels", "samples")
_KEYS = {
    "hz": ("hz", "sfreq", "fs", "srate", "sampling_rate", "fsample"),
    "channels": ("channels", "ch_names", "channel_names", "clab"),
    "start": ("start", "tmin"),
}


class Arrays(Settings):
    """What a file of plain numbers does not say of itself."""

    signals: str | None = None
    hz: Positive | None = None
    channels: list[str] = []
    start: float | None = None
    axes: list[Axis] = []

    @field_validator("axes")
    @classmethod
    def _each_once(cls, axes: list[Axis]) -> list[Axis]:
        if axes and sorted(axes) not in (sorted(_ORDER), sorted(_ORDER[1:])):
            raise ValueError(
                'name "channels", "samples" and perhaps "trials" once each, in the array\'s order.'
            )
        return axes

    def open(self, path: Path) -> Opened:
        arrays = load_arrays(path)
        signals = self.signals_in(arrays)
        hz, names = (self.agreed(key, stored(key, arrays)) for key in ("hz", "channels"))
        if not names or not hz or not 0 < hz < np.inf:
            raise InputError(
                "it does not give its rate and its channels' names. Declare them, in the array's order, as "
                '`arrays = { hz = 250, channels = ["C3", "Cz", "C4"] }`.'
            )
        ordered = self.ordered(signals, len(names), arrays, path)
        trials = len(ordered) if ordered.ndim == 3 else None
        return Opened(
            format=format_of(path),
            names=names,
            types=["unknown"] * len(names),
            rates=np.full(len(names), hz),
            seconds=ordered.shape[-1] / hz,
            samples=lambda places: np.ascontiguousarray(ordered.take(places, axis=-2), dtype=np.float64),
            events=trial_columns(arrays, trials, signals) if trials else pl.DataFrame(),
            trials=trials,
            start=self.agreed("start", stored("start", arrays)) or 0,
        )

    def signals_in(self, arrays: Named) -> NDArray[Any]:
        if self.signals and self.signals not in arrays:
            raise InputError(f"it has no array {self.signals!r}. {suggest(self.signals, arrays)}")
        numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "fiu" and array.size}
        deepest = max((array.ndim for array in numeric.values()), default=0)
        names = (
            [self.signals] if self.signals else [name for name in numeric if numeric[name].ndim == deepest]
        )
        if len(names) != 1 or names[0] not in numeric or numeric[names[0]].ndim not in (2, 3):
            shapes = some((f"{name} {array.shape}" for name, array in arrays.items()), 12)
            raise InputError(
                f"it holds {shapes or 'no arrays'}. Signals are numbers shaped (trials, channels, "
                "samples) or (channels, samples); if several arrays are, choose with "
                '`arrays = { signals = "…" }`.'
            )
        return arrays[names[0]]

    def agreed(self, key: str, found: Any) -> Any:
        """Return what the file or else the study says, or None. They may not disagree."""
        declared = None if getattr(self, key) == [] else getattr(self, key)
        if found is not None and declared not in (None, found):
            raise InputError(f"the file gives {key} as {found}, and the study's `arrays` as {declared}.")
        return declared if found is None else found

    def ordered(self, signals: NDArray[Any], channels: int, arrays: Named, path: Path) -> NDArray[Any]:
        """Put the axes in the order trials, channels, samples."""
        axes = self.axes or _likely_axes(signals.shape, channels, arrays, path)
        if len(axes) != signals.ndim or signals.shape[axes.index("channels")] != channels:
            raise InputError(
                f"its signals are shaped {signals.shape}, and {channels} channels are named. "
                "Check `channels` in `arrays`, or give the order there, such as "
                '`axes = ["channels", "samples", "trials"]`.'
            )
        return signals.transpose([axes.index(axis) for axis in _ORDER if axis in axes])


def trial_axis(shape: tuple[int, ...], arrays: Named, path: Path) -> int:
    """NumPy's trials come first. MATLAB has no such custom, so there the labels show which axis they are."""
    fitting = _labelled_axes(shape, arrays)
    return fitting[0] if format_of(path) == "MATLAB" and fitting else 0


def needs_axes(shape: tuple[int, ...], arrays: Named, path: Path) -> bool:
    shown = len(_labelled_axes(shape, arrays))
    is_unclear = shown > 1 or (not shown and shape[0] == max(shape))
    return format_of(path) == "MATLAB" and len(shape) == 3 and is_unclear


def _labelled_axes(shape: tuple[int, ...], arrays: Named) -> list[int]:
    counts = {len(array) for name, array in arrays.items() if _leaf(name) in LABELS and array.ndim in (1, 2)}
    return [at for at, size in enumerate(shape) if size in counts]


def _likely_axes(shape: tuple[int, ...], channels: int, arrays: Named, path: Path) -> list[Axis]:
    within: list[Axis] = ["channels", "samples"]
    if len(shape) == 2:
        return within if shape[0] == channels else within[::-1]
    place = trial_axis(shape, arrays, path)
    rest = shape[:place] + shape[place + 1 :]
    if needs_axes(shape, arrays, path):
        raise InputError(
            f"its signals are shaped {shape}, and it is not clear which axis holds the trials. "
            'Give the order in `arrays`, such as `axes = ["trials", "channels", "samples"]`.'
        )
    axes = within if rest[0] == channels else within[::-1]
    return [*axes[:place], "trials", *axes[place:]]


def format_of(path: Path) -> str:
    return "MATLAB" if path.suffix.lower() == ".mat" else "NumPy"


def _leaf(name: str) -> str:
    return name.rpartition(".")[2].lower()


def stored(key: str, arrays: Named) -> Any:
    found = next((array for name, array in arrays.items() if _leaf(name) in _KEYS[key]), None)
    if key == "channels":
        return None if found is None else [name.strip() for name in found.astype(str).ravel().tolist()]
    return float(found.item()) if found is not None and found.size == 1 else None


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    if path.suffix.lower() == ".mat":
        from pymatreader import read_mat

        return dict(_flattened(read_mat(path)))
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


def _flattened(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """Name a struct's fields as MATLAB does, and stack cells of one shape."""
    if {"fsample", "label", "trial"} <= struct.keys():
        struct = _from_fieldtrip(struct)
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            with suppress(ValueError):
                if (array := np.asarray(value)).dtype.kind != "O":
                    yield prefix + name, array


def _from_fieldtrip(struct: Mapping[str, Any]) -> dict[str, Any]:
    """Its `label` names the channels, and its `time` is each trial's."""
    kept = {name: struct[name] for name in ("trial", "fsample", "trialinfo") if name in struct}
    times = struct.get("time", [0])
    starts = [np.ravel(each)[0] for each in (times if np.ndim(times[0]) else [times])]
    if np.ptp(starts) > 0.5 / struct["fsample"]:
        raise InputError(
            f"its trials start at different times, from {min(starts):g} to {max(starts):g} s. "
            "Cut them to one window, for instance with ft_redefinetrial."
        )
    return kept | {"channels": struct["label"], "start": starts[0]}


def _columns(arrays: Named, rows: int) -> Iterator[pl.Series]:
    """Yield the arrays that have one value a row, or one for all rows. A matrix gives numbered columns."""
    facts = {name for names in _KEYS.values() for name in names}
    for name, array in arrays.items():
        if _leaf(name) in facts or array.ndim > 2 or (array.ndim and len(array) != rows):
            continue
        text = array.astype(str) if array.dtype.kind == "S" else array
        columns = np.broadcast_to(text, (rows, *text.shape[1:])).reshape(rows, -1).T
        if (
            len(columns) > 1
            and array.dtype.kind in "biuf"
            and np.isin(columns, (0, 1)).all()
            and (columns.sum(0) == 1).all()
        ):
            # One-hot labels, as networks take them.
            yield text_column(name, (columns.argmax(0) + 1).tolist())
        for number, values in enumerate(columns if len(columns) <= 40 else (), 1):
            own = name if len(columns) == 1 else f"{name}_{number}"
            yield text_column(own, values.tolist()).replace("nan", None)


def trial_columns(arrays: Named, trials: int, signals: NDArray[Any]) -> pl.DataFrame:
    others = {name: array for name, array in arrays.items() if array is not signals}
    return with_person(pl.DataFrame(list(_columns(others, trials))))


def table_in(path: Path, roles: Roles, required: Sequence[str]) -> Table:
    """Read arrays of labels or onsets as a table. A `.npy` file's one array is the column `label`."""
    with located(path), blaming_the_file():
        arrays = load_arrays(path)
    arrays = {"label": arrays["signals"]} if path.suffix.lower() == ".npy" else arrays
    arrays = {name: array.squeeze() for name, array in arrays.items() if array.squeeze().ndim in (1, 2)}
    asked = [roles[role][0] for role in required if roles[role][0] in arrays]
    if not (lengths := Counter(len(arrays[name]) for name in asked or arrays).most_common()):
        raise InputError(f"{path}: it holds no array with one value for each event.")
    columns = {column.name: column for column in _columns(arrays, lengths[0][0])}
    keys = {header_key(name): name for name in columns}
    found = {
        role: [keys[key] for key in map(header_key, names) if key in keys] for role, names in roles.items()
    }
    headers = {role: names[0] for role, names in found.items() if names}
    headers |= {key: name for key, name in keys.items() if name not in headers.values() and key not in roles}
    rows = pl.DataFrame([columns[name].alias(role) for role, name in headers.items()])
    table = Table(path, rows, pl.int_range(1, rows.height + 1, eager=True), headers, 1, "")
    table.demand({role: roles[role][0] for role in required})
    return table
