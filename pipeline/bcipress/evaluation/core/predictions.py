"""What an arm predicted, whether it was fitted here or elsewhere."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bcipress.evaluation.core.arrays import Floats, Ints, Labels
from bcipress.release.key import Key
from bcipress.release.model import Training

Seeds = tuple[int | str, ...]
OUTPUTS = ("predicted", "scores", "probabilities")


@dataclass(frozen=True)
class LabelSets:
    """The first axis of predictions and scores: a fit to the true labels for each seed, then the shuffles."""

    seeds: Seeds = ()
    """Empty where there is one fit and no declared seed."""
    shuffles: int = 0

    @property
    def true(self) -> slice:
        return slice(len(self.seeds) or 1)

    @property
    def shuffled(self) -> slice:
        return slice(self.true.stop, self.true.stop + self.shuffles)


@dataclass(frozen=True)
class Predictions:
    """All that one arm predicted in one condition. It covers everyone in the cohort."""

    key: Key
    rows: Ints
    """The predicted trials' places in the truth, each once."""
    folds: Ints
    """The fold that predicted each, or 0 where that is not known. (seeds, rows) if seeds differ in it."""
    predicted: Labels
    """(label sets, rows) or (label sets, rows, targets)."""
    scores: Floats | None = None
    """(label sets, rows, classes), as `ranking_scores` gives them."""
    sets: LabelSets = LabelSets()
    probabilities: Floats | None = None
    """Shaped as `scores`, and kept only where a metric reads them."""
    converged: bool = True
    trainable_parameters: int | None = None
    training: Training | None = None
    uses_test_batch: bool = False
    """Whether a trial's prediction depends on the person's other test trials."""
    chosen: list[int] = field(default_factory=list)
    """Which combination tuning chose: for each fold in turn, for each seed."""
    null_means: dict[str, list[float]] = field(default_factory=dict)
    """By metric: the cohort's mean under each permutation."""
    permuted: Self | None = None
    """The first few permutations' predictions, for the audit. Their first axis is permutations × seeds."""

    def of_sets(self, sets: slice | Ints) -> Self:
        outputs = {name: each[sets] for name in OUTPUTS if (each := getattr(self, name)) is not None}
        return replace(self, **outputs)

    def by_folding(self) -> list[Self]:
        """Set apart the seeds that have folds of their own."""
        if self.folds.ndim == 1:
            return [self]
        return [replace(self.of_sets(slice(at, at + 1)), folds=own) for at, own in enumerate(self.folds)]

    @property
    def ignores_labels(self) -> bool:
        """Whether shuffling the training labels changed no prediction."""
        outputs = [each for each in (self.predicted, self.scores) if each is not None]
        return self.sets.shuffles > 0 and all((each[self.sets.shuffled] == each[0]).all() for each in outputs)


def are_probabilities(scores: Floats) -> bool:
    """Files round their probabilities, so a sum may miss 1 by a little."""
    return bool(scores.min() >= 0 and np.abs(scores.sum(-1) - 1).max() <= 0.005 * scores.shape[-1] + 1e-9)


def ranking_scores(scores: Floats) -> Floats:
    """Make (…, classes) scores comparable between trials, since logits are known only up to a shift.

    Two scores become their difference. More are normalised across the classes, as logarithms of a softmax.
    """
    if are_probabilities(scores) or (scores.shape[-1] == 2 and not scores.sum(-1).any()):
        return scores
    if scores.shape[-1] == 2:
        return np.asarray(scores - scores[..., ::-1]) / 2
    shifted = scores - scores.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))
