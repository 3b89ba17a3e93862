"""Which classes a draft's split can train on and test, given each person's labels in order."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

BLOCKS = 5
"""Into which a draft divides one person's trials."""
Labels = Sequence[Sequence[str]]


def usable_classes(people: Labels, classes: Sequence[str]) -> list[str]:
    """Whoever lacks a class is left out, so most people must have it. One person needs it in two blocks."""
    if len(people) > 1:
        holders = Counter(name for own in people for name in set(own))
        one_each = all(len({*own} & {*classes}) < 2 for own in people)
        return [name for name in classes if 2 * holders[name] > (0 if one_each else len(people))]
    holders = Counter(name for block in _blocks(people[0], classes) for name in block)
    usable = [name for name in classes if holders[name] > 1]
    return usable if len(usable) == len(classes) else usable_classes(people, usable)


def can_rank(people: Labels, classes: Sequence[str]) -> bool:
    """AUROC needs a fold with every class."""
    return len(people) > 1 or {*classes} in _blocks(people[0], classes)


def _blocks(labels: Sequence[str], classes: Sequence[str]) -> list[set[str]]:
    kept = np.array([name for name in labels if name in classes], str)
    return [set(block.tolist()) for block in np.array_split(kept, BLOCKS)]
