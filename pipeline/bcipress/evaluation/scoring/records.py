"""What the scorer is given, by every kind of source, and what it gives back."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from bcipress.evaluation.arrays import Floats, Ints, Labels
from bcipress.evaluation.names import naturally_sorted, numbered
from bcipress.release.model import Training

Seeds = tuple[int | str, ...]


@dataclass(frozen=True)
class Truth:
    """The cohort's trials and their true labels."""

    trials: pl.DataFrame
    """A row a trial: `person`, `trial` (unique within a person) and perhaps `session`. All text."""
    values: Labels
    """(trials,) class numbers, or (trials, targets)."""
    classes: tuple[str, ...] = ()
    """Empty for continuous targets. Of two, the last is the positive one."""
    targets: tuple[str, ...] = ()

    @cached_property
    def people(self) -> list[str]:
        return naturally_sorted(self.trials["person"].unique())

    @cached_property
    def person(self) -> Ints:
        """Each trial's place in `people`."""
        return numbered(self.trials["person"], self.people)

    @cached_property
    def group(self) -> Ints | None:
        """Each person's class, where everyone has one label, as in clinical groups."""
        if not self.classes:
            return None
        of_person = self.values[: len(self.people)].copy()
        of_person[self.person] = self.values
        return of_person if (of_person[self.person] == self.values).all() else None


@dataclass(frozen=True)
class Predictions:
    """All that one arm predicted in one condition. It covers everyone in the cohort."""

    key: str
    """`arm` or `arm@condition`."""
    rows: Ints
    """The predicted trials' places in the truth, each once."""
    folds: Ints
    """The fold that predicted each; all 0 where that is not known."""
    predicted: Labels
    """(label sets, rows) or (label sets, rows, targets): each seed's true fit, then the shuffles."""
    scores: Floats | None = None
    """(label sets, rows, classes)."""
    seeds: Seeds = ()
    """Empty where there is one fit and no declared seed."""
    converged: bool = True
    trainable_parameters: int | None = None
    training: Training | None = None

    @property
    def true_fits(self) -> int:
        return max(1, len(self.seeds))


@dataclass(frozen=True)
class Scores:
    """Per-person scores. They stay private."""

    people: list[str]
    """In natural order."""
    values: dict[str, dict[str, Floats]]
    """By arm key, then metric: (label sets, people). With `group`, AUROC is (label sets, folds)."""
    seeds: dict[str, Seeds] = field(default_factory=dict)
    """By arm key."""
    group: Ints | None = None
    """Each person's class, where everyone has one label."""
    notes: list[str] = field(default_factory=list)
    """Sentences on how a person's score was formed."""
