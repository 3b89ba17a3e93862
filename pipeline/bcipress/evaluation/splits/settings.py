"""The study file's `[split]` and `[[conditions]]`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from bcipress.evaluation.core.outline import NamedCondition
from bcipress.evaluation.core.setting_types import OneOrMore, Selection
from bcipress.prose import counted
from bcipress.release.model import Condition
from bcipress.settings import Settings


class Split(Settings):
    hold_out: OneOrMore[str] = Field(default=["person"], min_length=1)
    folds: Annotated[int, Field(ge=2)] | None = None
    """How many groups the last of `hold_out` is dealt into."""
    gap: float = Field(default=0, ge=0)
    calibration: OneOrMore[Annotated[int, Field(ge=0)]] = []
    allow_leakage: bool | None = None

    @model_validator(mode="after")
    def _budgets_fit(self) -> Self:
        if len(set(self.calibration)) < len(self.calibration):
            raise ValueError("a calibration budget is listed twice.")
        if self.calibration and len(self.hold_out) > 1:
            raise ValueError('calibration needs one held-out column, such as "person" or "session".')
        return self

    @property
    def uses_gap(self) -> bool:
        """Only a person's own trials can be near their test trials in time."""
        return self.gap > 0 and ("person" not in self.hold_out or any(self.calibration))

    def makes_blocks(self, columns: Collection[str]) -> bool:
        """An experiment's own blocks come first: contiguous ones would cut through them."""
        return self.hold_out == ["block"] and "block" not in columns


class ConditionSettings(NamedCondition):
    train: Selection = {}
    test: Selection = {}
    split: Split | None = None


@dataclass(frozen=True)
class PlannedCondition:
    """A condition of the study, at one calibration budget."""

    published: Condition | None
    """None in a study with neither conditions nor calibration."""
    train: Selection
    test: Selection
    split: Split
    budget: int = 0

    @property
    def id(self) -> str | None:
        return self.published.id if self.published else None


def plan_conditions(
    split: Split, conditions: list[ConditionSettings], has_classes: bool = True
) -> list[PlannedCondition]:
    planned = [
        PlannedCondition(each.published(), each.train, each.test, each.split or split) for each in conditions
    ]
    return [
        replace(each, budget=budget, published=_at_budget(each.published, budget, has_classes))
        if each.split.calibration
        else each
        for each in planned or [PlannedCondition(None, {}, {}, split)]
        for budget in each.split.calibration or [0]
    ]


def _at_budget(named: Condition | None, budget: int, has_classes: bool) -> Condition:
    # The label starts with a number, so that it reads the same in a heading and inside a sentence.
    name, label = f"calibration-{budget}", counted(budget, "calibration trial")
    label += " per class" if budget and has_classes else ""
    if not named:
        return Condition(id=name, label=label, value=budget)
    own = {"id": f"{named.id}-{name}", "label": f"{named.label}, {label}"}
    return named.model_copy(update=own | {"group": named.label, "value": budget})
