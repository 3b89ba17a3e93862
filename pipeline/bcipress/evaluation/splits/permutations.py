"""Permutations of the whole cohort's labels, held-out trials included, for a test against chance."""

import hashlib
from dataclasses import dataclass

import numpy as np

from bcipress.evaluation.core.arrays import Ints, Labels, combined, is_constant_within
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.shuffles import Shuffler, donors


@dataclass(frozen=True)
class Permuter:
    labels: Labels
    """Each unit's."""
    unit: Ints
    """Each trial's."""
    strata: Ints
    seed: int

    @classmethod
    def over(cls, trials: TrialSet, shuffler: Shuffler, parts: list[Ints]) -> "Permuter":
        """Move labels as shuffles do, and within each of `parts` that leaves something to move.

        A design often balances the classes in each session or fold. Permutations that did not would train on
        what the test set lacks, score below chance, and make the true labels look better than they are.
        """
        first, unit, strata = shuffler.movable(np.arange(len(trials.labels)), trials.labels)
        for part in (trials.person, trials.session, *parts):
            if not is_constant_within(trials.labels[first], finer := combined(strata, part[first])):
                strata = finer
        return cls(trials.labels[first], unit, strata, shuffler.seed)

    def labels_of(self, numbers: range) -> Labels:
        """Return (permutations, trials). Each depends on its number alone, not on the others asked for."""
        stream = np.random.PCG64([self.seed, 1]).advance(numbers.start * len(self.strata))
        drawn = donors(self.strata, len(numbers), np.random.Generator(stream))
        return np.asarray(self.labels[drawn][:, self.unit])


def membership(trials: int, row_sets: list[Ints]) -> Ints:
    """Give one number to trials that are in the same sets."""
    marks = np.zeros(trials, dtype=np.uint64)
    for number, rows in enumerate(row_sets):
        marks[rows] ^= np.uint64(int.from_bytes(hashlib.sha256(str(number).encode()).digest()[:8]))
    return np.unique(marks, return_inverse=True)[1]
