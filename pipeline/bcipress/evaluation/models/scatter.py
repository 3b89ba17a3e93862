"""The scatter matrix of a fold's training rows, from parts that it shares with other folds.

Each part is centred on its own mean, and parts are only added (Chan, Golub and LeVeque, 1983). Nothing is
subtracted from a total, so held-out rows cannot reach a fit, even through rounding.
"""

import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bcipress.evaluation.core.arrays import Floats, Ints, PerTrial, groups_of

MOST_PARTS = 6
MOST_KEPT = 14
FEWEST_ROWS = 50
"""In a part, on average. With fewer, adding the parts takes as long as one product of all rows."""


class Moments(NamedTuple):
    mean: Floats
    scatter: Floats
    """Σ (x − mean)(x − mean)ᵀ"""


class Kept:
    """The parts of one array of features that were used last. A worker starts with none."""

    def __init__(self) -> None:
        self._moments: dict[bytes, Moments] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Kept, ()

    def moments(self, key: bytes, train: Floats, rows: Ints) -> Moments:
        if not (found := self._moments.get(key)):
            centred = np.asarray(train[rows], dtype=float)
            centred -= (mean := centred.mean(axis=0))
            found = Moments(mean, centred.T @ centred)
        with self._lock:
            self._moments.pop(key, None)
            self._moments[key] = found
            if len(self._moments) > MOST_KEPT:
                del self._moments[next(iter(self._moments))]
        return found


@dataclass(frozen=True)
class Parts(PerTrial):
    """A value a training row."""

    row: Ints
    """Its place in the array that `kept` belongs to."""
    part: Ints
    """Rows that folds tend to train on together have the same number. Any numbers give the same result."""
    kept: Kept = field(default_factory=Kept)

    def moments(self, train: Floats) -> Moments | None:
        """Return None where parts would save no time, or take much memory."""
        train, parts = train.reshape(len(train), -1), groups_of(self.part.astype(np.uint8))
        is_large = MOST_KEPT * train.shape[1] ** 2 > max(25_000_000, 2 * train.size)
        if len(train) < max(FEWEST_ROWS * len(parts), train.shape[1]) or is_large:
            return None
        moments = [self.kept.moments(self.row[rows].tobytes(), train, rows) for rows in parts]
        counts, means = np.array([len(rows) for rows in parts]), np.array([each.mean for each in moments])
        apart = np.sqrt(counts)[:, None] * (means - (mean := counts @ means / len(train)))
        total: Floats = apart.T @ apart
        for each in moments:
            total += each.scatter
        return Moments(mean, total)
