"""What a model is given for one fold, and what it gives back."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bcipress.evaluation.core.arrays import Floats, Ints, Labels, PerTrial
from bcipress.evaluation.core.component import Component
from bcipress.evaluation.signals.features import SignalFeature, TableFeature


@dataclass(frozen=True)
class Owners(PerTrial):
    """Whose each row is. The numbers stand for no id, and sessions of different people differ."""

    person: Ints
    session: Ints
    order: Ints
    """Rising with a person's naturally sorted recordings, and then with time."""


NOBODY = Owners(*np.empty((3, 0), dtype=int))


@dataclass(frozen=True)
class FoldData:
    """One fold of one arm. It has no place for a held-out label."""

    train: Floats
    """A row a training trial. The model may overwrite it."""
    labels: Labels
    """(label sets, trials) class numbers, or (label sets, trials, targets). The true labels come first."""
    test: Floats
    classes: int
    """How many there are, or 0 for continuous targets."""
    seed: int = 0
    channels: tuple[str, ...] = ()
    """The arm's channels, and below their rate, before any feature's own choice or resampling."""
    hz: float = 0
    train_owners: Owners = NOBODY
    test_owners: Owners = NOBODY
    calibration: int = 0
    """How many of the training rows, the last ones, are the held-out person's own calibration trials."""

    def targets(self) -> Floats:
        """Return (label sets, classes or targets, trials), with a class as 1 and the others as 0."""
        if self.classes:
            return np.asarray(self.labels[:, None, :] == np.arange(self.classes)[:, None], dtype=float)
        return self.labels.transpose(0, 2, 1)


@dataclass(frozen=True)
class Fitted:
    predicted: Labels
    """(label sets, test trials) class numbers, or (label sets, test trials, targets)."""
    scores: Floats | None = None
    """(label sets, test trials, classes): decision scores or logits, or else probabilities."""
    converged: bool = True
    trainable_parameters: int | None = None
    seconds: float | None = None
    """Spent training on the true labels. Only a model whose cost belongs in the release gives it."""
    device: str | None = None
    epochs: int | None = None
    """The epoch that early stopping kept, for the true labels."""
    probabilities: Floats | None = None
    """Shaped as `scores`, from a model that gives them."""

    @classmethod
    def from_values(cls, values: Floats, fold: FoldData, converged: bool = True) -> "Fitted":
        """Take (label sets, test trials, classes or targets). Of tied classes, the first is predicted."""
        return cls(values.argmax(-1), values, converged) if fold.classes else cls(values, None, converged)


class Model(Component):
    classifies: ClassVar[bool] = True
    regresses: ClassVar[bool] = False
    takes_features: ClassVar[bool] = True
    """Whether an arm may name `features` for it."""
    thread_safe: ClassVar[bool] = False
    shuffled: ClassVar[bool] = True
    """False where shuffling the training labels could not change a prediction."""

    def own_features(self) -> SignalFeature | TableFeature | None:
        """Return what it is given when the arm names no features."""
        return None

    def declared_seeds(self) -> list[int]:
        """Each is fitted apart, and their scores are averaged within a person."""
        return []

    def fit_predict(self, fold: FoldData) -> Fitted:
        """A pure function of `fold`, so that it can be cached or sent to a worker."""
        raise NotImplementedError
