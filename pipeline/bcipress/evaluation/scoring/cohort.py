"""Who is scored. A result has one cohort, so whoever cannot be scored everywhere is left out everywhere."""

from collections.abc import Iterable

import numpy as np

from bcipress.evaluation.arrays import Bools, Ints
from bcipress.evaluation.phrases import lacking
from bcipress.evaluation.scoring.records import Truth


def complete_people(truth: Truth, row_sets: Iterable[Ints]) -> Bools:
    """Return, for each of `truth.people`, whether every set of rows holds every class of theirs.

    With continuous targets or one label a person, one trial in every set is enough.
    """
    by_class = bool(truth.classes) and truth.group is None
    complete = np.ones(len(truth.people), dtype=bool)
    for rows in row_sets:
        seen = np.zeros((len(truth.people), len(truth.classes) if by_class else 1), dtype=bool)
        seen[truth.person[rows], truth.values[rows] if by_class else 0] = True
        complete &= seen.all(axis=1)
    return complete


def why_incomplete(truth: Truth, people: str) -> str:
    """Word the exclusion, given what the study calls its people."""
    return (
        lacking(people, "a class")
        if truth.classes and truth.group is None
        else lacking(people, "a condition")
    )
