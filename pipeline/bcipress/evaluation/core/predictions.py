"""What an arm predicted, whether it was fitted here or elsewhere."""

from dataclasses import dataclass

from bcipress.evaluation.core.arrays import Floats, Ints, Labels
from bcipress.release.key import Key
from bcipress.release.model import Training

Seeds = tuple[int | str, ...]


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
    """The fold that predicted each; all 0 where that is not known."""
    predicted: Labels
    """(label sets, rows) or (label sets, rows, targets)."""
    scores: Floats | None = None
    """(label sets, rows, classes)."""
    sets: LabelSets = LabelSets()
    converged: bool = True
    trainable_parameters: int | None = None
    training: Training | None = None
