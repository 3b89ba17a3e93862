"""Who is scored. A result has one cohort, so whoever cannot be scored everywhere is left out everywhere."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Bools, Ints
from bcipress.evaluation.core.names import two_spellings
from bcipress.evaluation.core.trial_set import Truth


def choose_cohort(
    truth: Truth, row_sets: Iterable[Ints], people: str, absent: str = "an arm or a condition"
) -> tuple[Bools, Counter[str]]:
    """Return which trials belong to people whom every set of rows can score, and why the others are left out.

    `people` is what the study calls them, and `absent` what someone lacks who has no row in a set.
    """
    if pairs := list(two_spellings(truth.people)):
        raise InputError(one_person_twice(pairs))
    by_class = bool(truth.classes) and not truth.one_label_each
    present, complete = np.ones((2, len(truth.people)), dtype=bool)
    for rows in row_sets:
        seen = np.zeros((len(truth.people), len(truth.classes) if by_class else 1), dtype=bool)
        seen[truth.person[rows], truth.labels[rows] if by_class else 0] = True
        present &= seen.any(axis=1)
        complete &= seen.all(axis=1)
    left_out: Counter[str] = Counter()
    for what, who in ((absent, ~present), ("a class", present & ~complete)):
        left_out[f"{people} {'who' if people == 'people' else 'that'} lack {what}"] += int(who.sum())
    why = " or ".join(left_out := +left_out)
    if not complete.any():
        raise InputError(f"all are {why}{f' ({some(truth.classes)})' * by_class}, so nobody can be scored.")
    kept = complete[truth.person]
    if lost := [name for number, name in enumerate(truth.classes) if number not in truth.labels[kept]]:
        raise InputError(f"all of the class {lost[0]!r} are {why}, so it cannot be scored.")
    return kept, left_out


def one_person_twice(pairs: list[tuple[str, str]]) -> str:
    more = f" So do {some(f'{one!r} and {other!r}' for one, other in pairs[1:])}." if pairs[1:] else ""
    return (
        f"{pairs[0][0]!r} and {pairs[0][1]!r} look like one person, who would be counted twice and could be "
        f"on both sides of a split.{more} Spell each id one way. If they are two people, make their ids "
        "differ by more than case, spaces, punctuation, leading zeros or a prefix such as S."
    )
