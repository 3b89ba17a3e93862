"""The arms and conditions that a file names, under the ids and labels that the study gives them."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import inf
from typing import Self

import polars as pl

from bcipress.errors import raise_any, suggest
from bcipress.evaluation.core.contrasts import ContrastSettings
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.outline import NamedArm, NamedCondition, Outline, named_methods
from bcipress.evaluation.imported.rows import Rows
from bcipress.release.fields import ID_PATTERN
from bcipress.release.key import Key
from bcipress.release.model import Arm, Condition, Method

_UNNAMED = "decoder"
_LONGEST = 48
"""Ids are joined into those of contrasts and results, which have a limit of their own."""


def slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", letters.lower())[:_LONGEST].strip("-")


def _with_hash(id: str, name: str) -> str:
    return f"{id}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def ids_for(names: Iterable[str], kind: str) -> dict[str, str]:
    """Keep each name that can be an id, and derive one from each other name whatever their order."""
    plain = {
        name: name if re.fullmatch(ID_PATTERN, name) and len(name) <= _LONGEST else slug(name)
        for name in names
    }
    uses = Counter(plain.values())
    return {
        name: id if id == name or (id and uses[id] == 1) else _with_hash(id or kind, name)
        for name, id in plain.items()
    }


def _settled(
    names: Iterable[str],
    declared: Sequence[NamedArm | NamedCondition],
    kind: str,
    at: Callable[..., str],
) -> dict[str, str]:
    """Return each name's id: the declared ones first, and in their order."""
    derived = ids_for(names, kind)
    ids: dict[str, str] = {}
    problems = []
    for index, entry in enumerate(declared):
        free = [name for name in derived if name not in ids]
        found = [name for name in free if derived[name] == entry.id] or [
            name for name in free if name == entry.label
        ]
        if found:
            ids[found[0]] = entry.id
        else:
            problems.append(
                f"{at(f'{kind}s', index)}: the file has no {kind} {entry.id!r}. "
                f"{suggest(entry.id, derived.values())}"
            )
    raise_any(problems)
    return ids | {name: id for name, id in derived.items() if name not in ids}


def _renamed(column: str, ids: dict[str, str]) -> pl.Expr:
    return pl.col(column) if list(ids) == list(ids.values()) else pl.col(column).replace(ids)


def _as_number(name: str) -> float | None:
    found = re.fullmatch(r"([-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]{1,2})?) *%?", name)
    return float(found[1].replace(",", ".")) if found else None


@dataclass(frozen=True)
class Naming:
    study: Outline
    arms: dict[str, str]
    """Ids by the file's names, in the order of the page."""
    conditions: dict[str, str]
    unit: str | None
    """Of the conditions' values."""
    described: Mapping[str, NamedCondition]
    """What the file says of its conditions, by their names."""

    @classmethod
    def of(
        cls,
        study: Outline,
        rows: Rows,
        unit: str | None = None,
        described: Mapping[str, NamedCondition] | None = None,
    ) -> tuple[Self, Rows]:
        """Also return the rows with their `keys`."""
        if not rows.present("arm"):
            rows = rows.with_columns(pl.lit(study.arms[0].id if study.arms else _UNNAMED).alias("arm"))
        frame = rows.frame
        arms = _settled(naturally_sorted(frame["arm"].unique()), study.arms, "arm", study.at)
        named = naturally_sorted(frame["condition"].unique()) if rows.present("condition") else []
        unit, described = study.condition_unit or unit, dict(described or {})
        if described:
            named = list(described)
        elif unit:
            described = {
                name: NamedCondition(
                    id=_UNNAMED, label=f"{value:g}{' ' * (unit[0] != '%')}{unit}", value=value
                )
                for name in named
                if (value := _as_number(name)) is not None
            }
            named.sort(key=lambda name: (described[name].value or 0) if name in described else inf)
        conditions = _settled(named, study.conditions, "condition", study.at)
        sides = [_renamed("arm", arms), *([_renamed("condition", conditions)] if conditions else [])]
        keys = frame.select(pl.format(str(Key(*["{}"] * len(sides))), *sides).alias("key")).to_series()
        return cls(study, arms, conditions, unit, described), replace(rows, keys=keys)

    def names(self, arm: Arm) -> tuple[str, ...]:
        """Return the file's names of an arm and its condition."""
        sides = (self.arms, arm.id), (self.conditions, arm.condition)
        return tuple(name for ids, own in sides for name, id in ids.items() if id == own)

    def published_arms(self, keys: Iterable[str]) -> list[Arm]:
        held, entries = set(keys), []
        for condition, (name, id) in product(self.conditions.values() or [None], self.arms.items()):
            own = self._declared(id)
            entries.append(
                Arm(
                    id=id,
                    label=own.label or name,
                    role=own.role or "decoder",
                    condition=condition,
                    description=own.description,
                    methods=list(self._methods(name, own)),
                )
            )
        return [entry for entry in entries if entry.key in held]

    def methods(self, arms: Sequence[Arm]) -> dict[str, Method]:
        used = {arm.id for arm in arms}
        own = (self._methods(name, self._declared(id)) for name, id in self.arms.items() if id in used)
        return {id: method for each in own for id, method in each.items()}

    def _declared(self, id: str) -> NamedArm:
        return next((arm for arm in self.study.arms if arm.id == id), NamedArm(id=id))

    def _methods(self, name: str, arm: NamedArm) -> dict[str, Method]:
        """An arm is a method under its own name, unless it names its methods or has no name."""
        if arm.methods:
            return {self._method_ids[each]: Method(name=each) for each in arm.methods}
        label = arm.label or name
        own = Method(name=label, description=arm.description)
        return {} if label == _UNNAMED else {self._method_ids[label]: own}

    @cached_property
    def _method_ids(self) -> dict[str, str]:
        """From the name alone, so that a site can gather a method from several releases."""
        declared = {name: self._declared(id) for name, id in self.arms.items()}
        names = {each for name, arm in declared.items() for each in arm.methods or [arm.label or name]}
        ids = {name: id for name in names for id in named_methods([name])}
        # EEGNet and EEGNet++ are two methods.
        uses = Counter({name.casefold(): id for name, id in ids.items()}.values())
        return {
            name: id if uses[id] == 1 or name.casefold() == id else _with_hash(id, name)
            for name, id in ids.items()
        }

    def published_conditions(self, arms: Sequence[Arm]) -> list[Condition]:
        declared, used = {each.id: each for each in self.study.conditions}, {arm.condition for arm in arms}
        return [
            NamedCondition.model_validate(
                {"label": name} | _stated(self.described.get(name)) | _stated(declared.get(id)) | {"id": id}
            ).published()
            for name, id in self.conditions.items()
            if id in used
        ]

    def contrasts(self, arms: Sequence[Arm] = ()) -> list[ContrastSettings]:
        """Return the study's contrasts in ids, less those of arms that only other datasets have."""
        elsewhere = set(self.arms.values()) - {arm.id for arm in arms} if arms else set()
        renamed = [
            each.model_copy(
                update={"arm": list(map(self._key, each.arm)), "minus": list(map(self._key, each.minus))}
            )
            for each in self.study.contrasts
        ]
        return [each for each in renamed if not elsewhere & each.arm_ids]

    def _key(self, name: str) -> str:
        arm, condition, _ = Key(name) if name in self.arms else Key.parse(name)
        return str(Key(self.arms.get(arm, arm), self.conditions.get(condition or "", condition)))


def _stated(condition: NamedCondition | None) -> dict[str, object]:
    return (
        condition.model_dump(include=set(NamedCondition.model_fields), exclude_none=True) if condition else {}
    )
