"""The words for people whose scores rest on far fewer trials than the others'. They still count equally."""

from collections.abc import Iterator

import numpy as np

from bcipress.errors import some
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.core.trial_set import Truth
from bcipress.prose import counted


def thinly_scored(truth: Truth | None, predictions: list[Predictions]) -> dict[str, int]:
    """Return who has under a fifth of the median number of scored trials anywhere, and their fewest."""
    fewest: dict[str, int] = {}
    for each in predictions if truth and not truth.one_label_each else ():
        assert truth
        counts = np.bincount(truth.person[each.rows])
        for number in np.flatnonzero(5 * counts < np.median(counts)):
            count = int(counts[number])
            fewest[truth.people[number]] = min(count, fewest.get(truth.people[number], count))
    return fewest


def uneven_limitation(thin: dict[str, int], unit: str) -> Iterator[str]:
    if thin:
        yield (
            f"At least one {unit} was scored on less than a fifth of the median number of trials. Each "
            f"{unit} counts equally, so a few trials can move a mean."
        )


def uneven_note(thin: dict[str, int], result: str) -> Iterator[str]:
    """For the terminal alone, since it names people."""
    if thin:
        named = some(f"{person!r} ({counted(count, 'trial')})" for person, count in thin.items())
        yield f"In {result}, these were scored on few trials, and count as much as anyone else: {named}."
