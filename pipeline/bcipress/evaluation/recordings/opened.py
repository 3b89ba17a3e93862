"""A signal file of any format, before a study has chosen its channels and events."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.recordings.clock import Clock
from bcipress.evaluation.recordings.units import EEG, HAEMOGLOBIN, Quantity


@dataclass(frozen=True, kw_only=True)
class Opened:
    """Each sequence and array has one value a channel."""

    format: str
    names: Sequence[str]
    types: Sequence[str]
    """The file's own, as MNE names them; "unknown" where its format has none."""
    rates: Floats
    seconds: float
    """Of the recording or, where it is already cut, of one trial."""
    samples: Callable[[Sequence[int]], Floats]
    """Return these channels in a new float64 array."""
    gains: Floats | float = 1
    """What `samples` has multiplied the file's numbers by."""
    microvolts: Floats | float = 1
    """What the file says that one of its numbers is."""
    rails: Floats | None = None
    events: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Annotations, or a row for each trial."""
    markers: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """The events of each marker column or stream."""
    markers_rest: bool = True
    """Whether their 0 means no event. A stream sends nothing between events, so its 0 is one."""
    trigger_mask: int = -1
    trials: int | None = None
    """How many there are, if they are already cut."""
    start: float = 0
    first_samp: int = 0
    clock: Clock | None = None
    notes: Sequence[str] = ()
    """Sentences for the published method."""

    def each(self, values: Floats | float, places: Sequence[int]) -> Floats:
        return np.broadcast_to(values, len(self.names))[list(places)]

    def quantity(self, places: Sequence[int]) -> Quantity:
        return HAEMOGLOBIN if all(self.types[place] in ("hbo", "hbr") for place in places) else EEG

    def scaled(self, places: Sequence[int], scales: Floats) -> tuple[Floats, Floats | None]:
        """Return these channels' signals and rails, as the file's numbers times `scales`."""
        signals = self.samples(places)
        signals *= (scales / self.each(self.gains, places))[:, None]
        return signals, None if self.rails is None else self.rails[list(places)] * scales[:, None]


@contextmanager
def blaming_the_file() -> Iterator[None]:
    """Readers meet a damaged file with every kind of exception."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if package := re.search(r"pip install ([\w-]+)|^No module named '(\w+)", str(error)):
            name = package[1] or package[2]
            raise InputError(
                f"its format needs the package {name}. Install it with `pip install {name}`."
            ) from None
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(f"it cannot be read, and may be damaged or incomplete: {cause}.") from error
