"""Permutations of the whole cohort's labels, held-out trials included, for a test against chance."""

import hashlib
from dataclasses import dataclass

import numpy as np

from bcipress.evaluation.core.arrays import Bools, Ints, Labels, combined, is_constant_within
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.splits.shuffles import Shuffler, donors

REDRAWS = 2000


@dataclass(frozen=True)
class Permuter:
    labels: Labels
    """Each unit's."""
    unit: Ints
    """Each trial's."""
    strata: Ints
    seed: int
    at_risk: Bools
    """(sets, units): the training and test sets that hold every class, and could lose one in a draw."""

    @classmethod
    def over(
        cls, trials: TrialSet, shuffler: Shuffler, parts: list[Ints], row_sets: list[Ints]
    ) -> "Permuter":
        """Move labels as shuffles do, and within each of `parts` that leaves something to move.

        A design often balances the classes in each session or fold. Permutations that did not would train on
        what the test set lacks, score below chance, and make the true labels look better than they are.
        """
        first, unit, strata = shuffler.movable(np.arange(len(trials.labels)), trials.labels)
        labels = trials.labels[first]
        for part in (trials.person, trials.session, *parts):
            if not is_constant_within(labels, finer := combined(strata, part[first])):
                strata = finer
        unit_sets = (np.bincount(unit[rows], minlength=len(first)) > 0 for rows in row_sets if trials.classes)
        at_risk = [each for each in unit_sets if _could_lose_a_class(each, labels, strata)]
        return cls(labels, unit, strata, shuffler.seed, np.array(at_risk, dtype=bool).reshape(-1, len(first)))

    def labels_of(self, numbers: range) -> Labels:
        """Return (permutations, trials). Each depends on its number alone, not on the others asked for."""
        stream = np.random.PCG64([self.seed, 1]).advance(numbers.start * len(self.strata))
        drawn = self.labels[donors(self.strata, len(numbers), np.random.Generator(stream))]
        for place in np.flatnonzero(~self._keep_every_class(drawn)):
            drawn[place] = self._redrawn(numbers[place])
        return np.asarray(drawn[:, self.unit])

    def _keep_every_class(self, drawn: Labels) -> Bools:
        kept = np.ones(len(drawn), dtype=bool)
        for number in np.unique(self.labels) if len(self.at_risk) else ():
            kept &= ((drawn == number) @ self.at_risk.T).all(axis=1)
        return kept

    def _redrawn(self, number: int) -> Labels:
        """If no draw will do, the true labels stand, which counts against the claim."""
        rng = np.random.default_rng([self.seed, 2, number])
        for _ in range(REDRAWS // 100):
            drawn = self.labels[donors(self.strata, 100, rng)]
            if (kept := self._keep_every_class(drawn)).any():
                return np.asarray(drawn[kept.argmax()])
        return self.labels


def _could_lose_a_class(is_member: Bools, labels: Ints, strata: Ints) -> bool:
    """A class is lost where, in every stratum, the other classes can fill all the members' places."""
    counts = np.zeros((strata.max() + 1, labels.max() + 1), dtype=int)
    np.add.at(counts, (strata, labels), 1)
    members = np.bincount(strata[is_member], minlength=len(counts))
    is_whole = np.bincount(labels[is_member], minlength=counts.shape[1]).all()
    return bool(is_whole and (members[:, None] <= counts.sum(1, keepdims=True) - counts).all(0).any())


def membership(trials: int, row_sets: list[Ints]) -> Ints:
    """Give one number to trials that are in the same sets."""
    marks = np.zeros(trials, dtype=np.uint64)
    for number, rows in enumerate(row_sets):
        marks[rows] ^= np.uint64(int.from_bytes(hashlib.sha256(str(number).encode()).digest()[:8]))
    return np.unique(marks, return_inverse=True)[1]
