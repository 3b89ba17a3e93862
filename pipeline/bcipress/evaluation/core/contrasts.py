"""Declared contrasts, resolved to the entries on either side."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Self

from pydantic import Field, PrivateAttr

from bcipress.errors import raise_any, suggest
from bcipress.evaluation.core.setting_types import OneOrMore, Positive
from bcipress.release.fields import Id, Text
from bcipress.release.key import Key
from bcipress.release.model import Arm, Condition
from bcipress.settings import Settings


class ContrastSettings(Settings):
    id: Id | None = None
    label: Text | None = None
    arm: OneOrMore[str] = Field(min_length=1)
    minus: OneOrMore[str] = Field(min_length=1)
    margin: Positive | None = None

    _place: float = PrivateAttr(default=inf)

    def placed(self, place: int) -> Self:
        copy = self.model_copy()
        copy._place = place
        return copy

    @property
    def sides(self) -> list[list[Key]]:
        return [list(map(Key.parse, side)) for side in (self.arm, self.minus)]

    @property
    def arm_ids(self) -> set[str]:
        return {key.arm for side in self.sides for key in side}


@dataclass(frozen=True)
class Comparison:
    id: str
    label: str
    arm: list[Key]
    minus: list[Key]
    margin: float | None = None
    place: float = inf
    """Among the study's declared contrasts. One that bcipress adds comes last."""


def resolve_contrasts(
    declared: list[ContrastSettings], arms: list[Arm], conditions: list[Condition], at: Callable[..., str]
) -> list[Comparison]:
    """A contrast that names no condition is made once in each."""
    entries = {Key.parse(arm.key): arm for arm in arms}
    labels = {condition.id: condition.label for condition in conditions}
    comparisons: dict[str, Comparison] = {}
    problems = []
    for index, contrast in enumerate(declared):
        sides = contrast.sides
        in_each = bool(conditions) and all(key.condition is None for side in sides for key in side)
        shared = [each for each in labels if all(Key(name, each) in entries for name in contrast.arm_ids)]
        for condition in (shared or [conditions[0].id]) if in_each else [None]:
            arm, minus = ([Key(key.arm, condition or key.condition) for key in side] for side in sides)
            if unknown := [str(key) for key in arm + minus if key not in entries]:
                problems += [
                    f"{at('contrasts', index)}: there is no arm {key!r}. {suggest(key, map(str, entries))}"
                    for key in unknown
                ]
                continue
            joined = ("-and-".join("-".join(filter(None, key)) for key in side) for side in sides)
            name = (contrast.id or "_minus_".join(joined)) + (f"-{condition}" if condition else "")
            label = contrast.label or _label([entries[k] for k in arm], [entries[k] for k in minus], labels)
            label += f" ({labels[condition]})" if condition and contrast.label else ""
            if set(arm) == set(minus):
                problems.append(f"{at('contrasts', index)}: both sides are the same.")
            elif name in comparisons or any(name == each.id for each in arms):
                problems.append(
                    f"{at('contrasts', index)}: the id {name!r} is taken. Give this contrast its own."
                )
            comparisons[name] = Comparison(name, label, arm, minus, contrast.margin, contrast._place)
    raise_any(problems)
    return list(comparisons.values())


def _label(arm: list[Arm], minus: list[Arm], conditions: dict[str, str]) -> str:
    """Say what both sides share once."""
    one_arm = len({entry.id for entry in arm + minus}) == 1
    one_condition = len({entry.condition for entry in arm + minus}) == 1

    def name(entry: Arm) -> str:
        condition = conditions.get(entry.condition or "", "")
        return entry.label if one_condition else condition if one_arm else f"{entry.label} ({condition})"

    sides = " minus ".join(
        ("the mean of " if len(side) > 1 else "") + " and ".join(map(name, side)) for side in (arm, minus)
    )
    if one_condition and arm[0].condition:
        return f"{sides} ({conditions[arm[0].condition]})"
    return f"{arm[0].label}: {sides}" if one_arm else sides
