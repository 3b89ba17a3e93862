"""Declared contrasts, resolved to the entries on either side."""

from collections.abc import Callable
from dataclasses import dataclass

from bcipress.errors import raise_any, suggest
from bcipress.evaluation.study import ContrastSettings
from bcipress.release.key import Key
from bcipress.release.model import Arm, Condition


@dataclass(frozen=True)
class Comparison:
    id: str
    label: str
    arm: list[str]
    minus: list[str]


def resolve_contrasts(
    declared: list[ContrastSettings], arms: list[Arm], conditions: list[Condition], at: Callable[..., str]
) -> list[Comparison]:
    """A contrast that names no condition is made once in each."""
    entries = {arm.key: arm for arm in arms}
    labels = {condition.id: condition.label for condition in conditions}
    comparisons: dict[str, Comparison] = {}
    problems = []
    for index, contrast in enumerate(declared):
        names = contrast.arm + contrast.minus
        in_each = bool(conditions) and not any("@" in name for name in names)
        shared = [each.id for each in conditions if all(str(Key(name, each.id)) in entries for name in names)]
        for condition in (shared or [conditions[0].id]) if in_each else [None]:
            arm, minus = (
                [str(Key(name, condition)) for name in side] for side in (contrast.arm, contrast.minus)
            )
            if unknown := [key for key in arm + minus if key not in entries]:
                problems += [
                    f"{at('contrasts', index)}: there is no arm {key!r}. {suggest(key, entries)}"
                    for key in unknown
                ]
                continue
            name = contrast.id or "_minus_".join(
                "-and-".join(side).replace("@", "-") for side in (contrast.arm, contrast.minus)
            )
            label = contrast.label or _label(
                [entries[key] for key in arm], [entries[key] for key in minus], labels
            )
            if condition:
                name, label = (
                    f"{name}-{condition}",
                    f"{label} ({labels[condition]})" if contrast.label else label,
                )
            if set(arm) == set(minus):
                problems.append(f"{at('contrasts', index)}: both sides are the same.")
            elif name in comparisons or any(name == each.id for each in arms):
                problems.append(
                    f"{at('contrasts', index)}: the id {name!r} is taken. Give this contrast its own."
                )
            comparisons[name] = Comparison(name, label, arm, minus)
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
