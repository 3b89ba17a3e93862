"""The study's rule for holding out, applied again within a fold's training rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bcipress.evaluation.core.arrays import Floats, Ints, PerTrial
from bcipress.evaluation.splits.blocks import blocks_of
from bcipress.evaluation.splits.leakage import near_in_time

DEFAULT_FOLDS = 5
Sides = tuple[Ints, Ints]


def apart(parts: list[Ints]) -> Iterator[Sides]:
    """Test on each combination of parts, and train on the rows that share none of them."""
    stacked = np.column_stack(parts)
    for held in np.unique(stacked, axis=0) if len(parts) > 1 else np.unique(stacked):
        same = stacked == held
        yield np.flatnonzero(~same.any(axis=1)), np.flatnonzero(same.all(axis=1))


@dataclass(frozen=True)
class InnerRule(PerTrial):
    held_out: Ints
    """(rows, columns): each held-out column's values, numbered in natural order. Blocks have no column."""
    unit: Ints
    sequence: Ints
    """As `blocks.sequences` numbers them."""
    recording: Ints
    start: Floats
    stop: Floats
    gap: float = 0

    @classmethod
    def of_people(cls, person: Ints) -> "InnerRule":
        unknown = np.full(len(person), np.nan)
        return cls(person[:, None], person, np.zeros_like(person), person, unknown, unknown)

    @property
    def uses_blocks(self) -> bool:
        """They stand in where only one value of a held-out column is left, as of two sessions."""
        return not (self.held_out.size and np.ptp(self.held_out, axis=0).all())

    def groups(self) -> list[Ints]:
        """Number each column's values from 0, or else the blocks."""
        if self.uses_blocks:
            return [blocks_of(self.unit, self.sequence, DEFAULT_FOLDS)]
        return [np.unique(column, return_inverse=True)[1] for column in self.held_out.T]

    def folds(self) -> list[Sides]:
        sides = apart([part % DEFAULT_FOLDS for part in self.groups()])
        # Between people nothing is near in time, and an inner fold cannot stop the run to ask for a gap.
        kept = ((train[~near_in_time(self, train, test, self.gap)], test) for train, test in sides)
        return [(train, test) for train, test in kept if train.size]
