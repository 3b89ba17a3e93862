"""The arms and conditions that a file names, under the ids and labels that the study gives them."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import Self

import numpy as np
import polars as pl

from bcipress.errors import InputError, located, raise_any, suggest
from bcipress.evaluation.core.arrays import Bools, Ints
from bcipress.evaluation.core.cohort import choose_cohort
from bcipress.evaluation.core.contrasts import ContrastSettings, resolve_contrasts
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.outline import NamedArm, NamedCondition, Outline
from bcipress.evaluation.core.predictions import Seeds
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.imported.rows import Rows
from bcipress.release.fields import ID_PATTERN
from bcipress.release.key import Key
from bcipress.release.model import Arm, Condition

KEY = "_key"
_LONGEST = 48
"""Ids are joined into those of contrasts and results, which have a limit of their own."""


def slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", letters.lower())[:_LONGEST].strip("-")


def ids_for(names: Iterable[str], kind: str) -> dict[str, str]:
    """Keep each name that can be an id, and derive one from each other name whatever their order."""
    plain = {
        name: name if re.fullmatch(ID_PATTERN, name) and len(name) <= _LONGEST else slug(name)
        for name in names
    }
    uses = Counter(plain.values())
    return {
        name: id
        if id == name or (id and uses[id] == 1)
        else f"{id or kind}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        for name, id in plain.items()
    }


def _settled(
    names: Iterable[str],
    declared: Sequence[NamedArm | NamedCondition],
    kind: str,
    at: Callable[..., str],
) -> dict[str, str]:
    """Return each name's id: the declared ones first, and in their order."""
    derived = ids_for(naturally_sorted(names), kind)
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


@dataclass(frozen=True)
class Naming:
    study: Outline
    arms: dict[str, str]
    """Ids by the file's names, in the order of the page."""
    conditions: dict[str, str]

    @classmethod
    def of(cls, study: Outline, rows: Rows) -> tuple[Self, Rows]:
        """Also return the rows with their `KEY`, which is `arm` or `arm@condition`."""
        if not rows.present("arm"):
            rows = rows.with_columns(pl.lit(study.arms[0].id if study.arms else "decoder").alias("arm"))
        frame = rows.frame
        arms = _settled(frame["arm"].unique(), study.arms, "arm", study.at)
        named = frame["condition"].unique().to_list() if rows.present("condition") else []
        conditions = _settled(named, study.conditions, "condition", study.at)
        sides = [_renamed("arm", arms), *([_renamed("condition", conditions)] if conditions else [])]
        key = pl.format(str(Key(*["{}"] * len(sides))), *sides)
        return cls(study, arms, conditions), rows.with_columns(key.alias(KEY))

    def published_arms(self, keys: Iterable[str]) -> list[Arm]:
        declared, held = {arm.id: arm for arm in self.study.arms}, set(keys)
        entries = []
        for condition, (name, id) in product(self.conditions.values() or [None], self.arms.items()):
            own = declared.get(id) or NamedArm(id=id)
            role = own.role or "decoder"
            entries.append(
                Arm(
                    id=id,
                    label=own.label or name,
                    role=role,
                    condition=condition,
                    description=own.description,
                )
            )
        return [entry for entry in entries if entry.key in held]

    def published_conditions(self, arms: Sequence[Arm]) -> list[Condition]:
        declared, used = {each.id: each for each in self.study.conditions}, {arm.condition for arm in arms}
        own = {
            name: declared.get(id) or NamedCondition(id=id)
            for name, id in self.conditions.items()
            if id in used
        }
        return [
            each.published().model_copy(update={"label": each.label or name}) for name, each in own.items()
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

    def mismatches(self, rows: Rows, arms: list[Arm], unit: Sequence[str]) -> Iterator[str]:
        """Name a person that only one side of a contrast covers or, within one condition, a `unit`."""
        comparisons = resolve_contrasts(
            self.contrasts(arms), arms, self.published_conditions(arms), self.study.at
        )
        sides = ((*each.arm, *each.minus) for each in comparisons)
        for pair in dict.fromkeys((first, other) for first, *others in sides for other in others):
            same_condition = pair[0].condition == pair[1].condition
            for own, other in permutations(map(str, pair)):
                for columns in (["person"], unit) if same_condition else (["person"],):
                    if problem := _uncovered(rows, pl.col(KEY) == own, pl.col(KEY) == other, columns):
                        yield (
                            f"{problem} under {own!r} but not under {other!r}. "
                            "Contrasted arms must cover the same people and trials."
                        )
                        break


def imported_cohort(rows: Rows, truth: Truth, sets: dict[Key, Ints], noun: str) -> tuple[Bools, Counter[str]]:
    """A result has one cohort, so a misspelt or barely run arm would take nearly everyone out of it."""
    covered = {str(key): set(np.unique(truth.person[own]).tolist()) for key, own in sets.items()}
    people, common = {key: len(own) for key, own in covered.items()}, len(set.intersection(*covered.values()))
    if 2 * common < (everyone := len(truth.people)):
        fewest = min(people, key=people.__getitem__)
        raise InputError(
            f"{rows.at(rows.frame[KEY].index_of(fewest) or 0)}: "
            f"{fewest!r} covers {people[fewest]} of {everyone} people, "
            f"and only {common} have every arm and condition. "
            "Mend its name if that is misspelt, or else delete its rows."
        )
    with located(rows.name):
        return choose_cohort(truth, sets.values(), noun)


def seeds_of(rows: Rows, key: str) -> list[str]:
    if not rows.present("seed"):
        return []
    own, seed = rows.frame[KEY] == key, rows.frame["seed"]
    if seeds := naturally_sorted(seed.filter(own).unique().drop_nulls()):
        rows.refuse("seed", own & seed.is_null(), ", but other rows of this arm have one.")
    return seeds


def as_seeds(names: Iterable[str]) -> Seeds:
    return tuple(int(name) if re.fullmatch("0|[1-9][0-9]*", name) else name for name in names)


def seed_mismatch(rows: Rows, key: str, one: str, another: str, unit: Sequence[str]) -> Iterator[str]:
    for own, other in ((one, another), (another, one)):
        sides = [(pl.col(KEY) == key) & (pl.col("seed") == seed) for seed in (own, other)]
        if problem := _uncovered(rows, sides[0], sides[1], unit):
            yield (
                f"{problem} under seed {own} of {key!r} but not under seed {other}. "
                "Every seed must cover the same."
            )


def _uncovered(rows: Rows, own: pl.Expr, other: pl.Expr, columns: Sequence[str]) -> str | None:
    """Start a sentence about the first of `own` rows whose `columns` are not among the `other` rows'."""
    frame, present = rows.frame.with_row_index("_at").lazy(), rows.present(*columns)
    lone = (
        frame.filter(own)
        .join(frame.filter(other), on=present, how="anti")
        .group_by(present)
        .agg(pl.min("_at"))
    )
    places = lone.collect()["_at"].sort()
    if places.is_empty():
        return None
    more = f" (and {places.len() - 1:,} more)" if places.len() > 1 else ""
    return f"{rows.at(places[0])}: {rows.named(places[0], *columns)}{more} is"
