"""What a model is given for one fold, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ValidationError

from bcipress.errors import InputError, suggest
from bcipress.evaluation.core.arrays import Floats, Ints, Labels, PerTrial
from bcipress.evaluation.core.component import Component
from bcipress.evaluation.models.scatter import Parts
from bcipress.evaluation.signals.features import SignalFeature, TableFeature
from bcipress.evaluation.splits.inner import InnerRule, Sides

SMALL = 64_000_000
"""Bytes of features. Below it folds run side by side; above it BLAS fills the cores with less memory."""
ALONE = "alone"
"""The thread group of models that fill the cores by themselves."""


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
    rule: InnerRule | None = None
    """Over the training rows, less the calibration trials. By default, people are held out."""
    class_names: tuple[str, ...] = ()
    parts: Parts | None = None

    @property
    def inner_rule(self) -> InnerRule:
        return self.rule or InnerRule.of_people(
            self.train_owners.person[: len(self.train) - self.calibration]
        )

    def inner_folds(self) -> list[Sides]:
        """Divide the training rows by the study's own rule. Calibration trials are on neither side."""
        if not (folds := self.inner_rule.folds()):
            raise InputError("the training rows are too few to hold some out again, as this model needs.")
        return folds

    def inner(self, train: Ints, test: Ints) -> "FoldData":
        rows = {"train": self.train[train], "labels": self.labels[:, train], "test": self.train[test]}
        owners = {"train_owners": self.train_owners[train], "test_owners": self.train_owners[test]}
        own: dict[str, Any] = rows | owners
        parts = self.parts and self.parts[train]
        return replace(self, calibration=0, rule=self.inner_rule[train], parts=parts, **own)

    def with_labels(self, labels: Labels) -> "FoldData":
        """Return a copy that a model may overwrite."""
        return replace(self, train=self.train.copy(), labels=labels, test=self.test.copy())

    def targets(self) -> Floats:
        """Return (label sets, classes or targets, trials), with a class as 1 and the others as 0."""
        if self.classes:
            # Labels that were picked by trial lie trial by trial, and every product would copy such targets.
            labels = np.ascontiguousarray(self.labels)
            return np.asarray(labels[:, None, :] == np.arange(self.classes)[:, None], dtype=float)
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
    uses_test_batch: bool = False
    """Whether a prediction depended on the other test rows of its person."""
    unsound: frozenset[str] = frozenset()
    """Outputs for the true labels that come from `predict_proba` and are not what they claim to be."""
    chosen: int | None = None
    """The combination that tuning chose, for the true labels."""

    @classmethod
    def from_values(cls, values: Floats, fold: FoldData, converged: bool = True) -> "Fitted":
        """Take (label sets, test trials, classes or targets). Of tied classes, the first is predicted."""
        return cls(values.argmax(-1), values, converged) if fold.classes else cls(values, None, converged)


class Model(Component):
    classifies: ClassVar[bool] = True
    regresses: ClassVar[bool] = False
    takes_features: ClassVar[bool] = True
    """Whether an arm may name `features` for it."""
    vectorised: ClassVar[bool] = False
    """Whether it is a few calls to NumPy for all label sets, with no global state."""
    shuffled: ClassVar[bool] = True
    """False where shuffling the training labels could not change a prediction."""
    learns: ClassVar[bool] = True
    """False where the training rows are not used at all."""

    @property
    def needs_calibration(self) -> bool:
        return False

    def thread_group(self, size: int) -> str | None:
        """Name the models that it should run beside in threads, if any, given the bytes of its features."""
        return "vectorised" if self.vectorised and size < SMALL else None

    def describe_calibration(self) -> str:
        """Complete "With calibration trials, …" where they are not simply added to the training rows."""
        return ""

    def problems(self, classes: tuple[str, ...]) -> Iterator[str]:
        """Say what is wrong with its settings, given the study's classes."""
        return iter(())

    def varied(self, values: dict[str, Any]) -> Self:
        """Return a copy with other settings, for tuning."""
        varied, keys = (
            self.model_copy(),
            [name for name in type(self).model_fields if name not in ("kind", "seeds")],
        )
        for key, value in values.items():
            if key not in keys:
                raise InputError(f"this model has no key {key!r} to tune. {suggest(key, keys)}")
            try:
                self.__pydantic_validator__.validate_assignment(varied, key, value)
            except ValidationError as error:
                raise InputError(f"{key}: {error.errors()[0]['msg']}") from None
        return varied

    def given_own_features(self) -> Self:
        """Return the model that is left to fit where `own_features` has done a part of its work."""
        return self

    def own_features(self) -> SignalFeature | TableFeature | None:
        """Return what it is given when the arm names no features."""
        return None

    def declared_seeds(self) -> list[int]:
        """Each is fitted apart, and their scores are averaged within a person."""
        return []

    def fit_predict(self, fold: FoldData) -> Fitted:
        """A pure function of `fold`, so that it can be cached or sent to a worker."""
        raise NotImplementedError

    def fit_grid(self, variants: Sequence[Self], fold: FoldData) -> list[Fitted]:
        """Fit several copies from `varied`. A model overrides this where they can share work."""
        return [each.fit_predict(fold.with_labels(fold.labels)) for each in variants]
