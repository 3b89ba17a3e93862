"""Label shuffles, which show what a pipeline scores when its training labels mean nothing."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Ints, Labels, is_constant_within
from bcipress.evaluation.core.names import numbered_rows
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.runtime.cache import key_of


def donors(strata: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Return (count, units): the unit of the same stratum whose label each one takes."""
    drawn = np.empty((count, len(strata)), dtype=int)
    drawn[:, np.argsort(strata, kind="stable")] = np.argsort(strata + rng.random(drawn.shape), axis=1)
    return drawn


@dataclass(frozen=True)
class Shuffler:
    within: list[str]
    seed: int
    units: dict[str, Ints]
    """Each trial's unit, from the coarsest kind to the finest."""
    strata: dict[str, Ints]
    """For each kind of unit, the groups that labels stay within."""

    @classmethod
    def over(cls, trials: TrialSet, within: list[str], seed: int) -> "Shuffler":
        table = trials.columns
        units = {"people": trials.person, "recordings": trials.recording, "events": trials.event}
        units["trials"] = np.arange(table.height)
        strata = dict.fromkeys(units, numbered_rows(table, within))
        strata["people"] = numbered_rows(table, [column for column in within if column != "person"])
        return cls(within, seed, units, strata)

    @cached_property
    def key(self) -> str:
        """With a fold's rows and labels, this settles its shuffles."""
        return key_of(self.seed, *self.units.values(), *self.strata.values())

    def unit(self, rows: Ints, labels: Labels) -> str:
        """Name the coarsest unit with one label. Moving its trials singly would understate chance's range."""
        return next(name for name, units in self.units.items() if is_constant_within(labels, units[rows]))

    def label_sets(self, rows: Ints, labels: Labels, shuffles: int) -> Labels:
        """Return the training rows' own labels, then each shuffle of them."""
        if not shuffles:
            return labels[None]
        first, unit, strata = self.movable(rows, labels)
        # Seeded by the rows, so that every arm meets the same shuffles whatever else the study holds.
        rng = np.random.default_rng([self.seed, zlib.crc32(rows.astype("<i8").tobytes())])
        return np.concatenate([labels[None], labels[first][donors(strata, shuffles, rng)][:, unit]])

    def movable(self, rows: Ints, labels: Labels) -> tuple[Ints, Ints, Ints]:
        """Return each unit's first row, each row's unit, and each unit's stratum."""
        kind = self.unit(rows, labels)
        _, first, unit = np.unique(self.units[kind][rows], return_index=True, return_inverse=True)
        strata = self.strata[kind][rows][first]
        if is_constant_within(labels[first], strata):
            raise InputError(
                "a shuffle can change nothing, because the label is constant within each "
                f"{' and '.join(self.within)}. Take a column out of shuffle_within."
            )
        return first, unit, strata

    def describe(self, rows: Ints, labels: Labels, person: str, people: str) -> str:
        """Complete "labels were shuffled…"."""
        kind = self.unit(rows, labels)
        single = len(np.unique(self.units[kind][rows])) == len(rows)
        columns = [column for column in self.within if kind != "people" or column != "person"]
        names = [person if column == "person" else column for column in columns]
        within = f" within each {' and '.join(names)}" if names else ""
        kind = people if kind == "people" else kind
        moved = "" if single else f", moving whole {kind} because each has one label"
        return within + moved
