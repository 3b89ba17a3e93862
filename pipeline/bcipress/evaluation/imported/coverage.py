"""Which people, trials, seeds and folds each arm covers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

import numpy as np
import polars as pl

from bcipress.errors import InputError, located
from bcipress.evaluation.core.arrays import Bools, Ints
from bcipress.evaluation.core.cohort import choose_cohort
from bcipress.evaluation.core.contrasts import resolve_contrasts
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.outline import Outline
from bcipress.evaluation.core.predictions import Seeds
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.imported.naming import Naming
from bcipress.evaluation.imported.rows import Rows
from bcipress.evaluation.imported.settings import ResultFiles
from bcipress.release.designs import DECLARED
from bcipress.release.key import Key
from bcipress.release.model import Arm


def mismatches(naming: Naming, rows: Rows, arms: list[Arm], unit: Sequence[str]) -> Iterator[str]:
    """Name a person that only one side of a contrast covers or, within one condition, a `unit`."""
    comparisons = resolve_contrasts(
        naming.contrasts(arms), arms, naming.published_conditions(arms), naming.study.at
    )
    sides = ((*each.arm, *each.minus) for each in comparisons)
    for pair in dict.fromkeys((first, other) for first, *others in sides for other in others):
        same_condition = pair[0].condition == pair[1].condition
        for own, other in permutations(map(str, pair)):
            for columns in (["person"], unit) if same_condition else (["person"],):
                if problem := _uncovered(rows, rows.keys == own, rows.keys == other, columns):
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
            f"{rows.at(rows.keys.index_of(fewest) or 0)}: "
            f"{fewest!r} covers {people[fewest]} of {everyone} people, "
            f"and only {common} have every arm and condition. "
            "Fix its name if that is misspelt, or else leave its rows out with `drop`."
        )
    with located(rows.name):
        return choose_cohort(truth, sets.values(), noun)


def seeds_of(rows: Rows, key: str) -> list[str]:
    if not rows.present("seed"):
        return []
    own, seed = rows.keys == key, rows.frame["seed"]
    if seeds := naturally_sorted(seed.filter(own).unique().drop_nulls()):
        rows.refuse("seed", own & seed.is_null(), ", but other rows of this arm have one.")
    return seeds


def as_seeds(names: Iterable[str]) -> Seeds:
    return tuple(int(name) if re.fullmatch("0|[1-9][0-9]*", name) else name for name in names)


def seed_mismatch(rows: Rows, key: str, one: str, another: str, unit: Sequence[str]) -> Iterator[str]:
    for own, other in ((one, another), (another, one)):
        sides = [(rows.keys == key) & (rows.frame["seed"] == seed) for seed in (own, other)]
        if problem := _uncovered(rows, sides[0], sides[1], unit):
            yield (
                f"{problem} under seed {own} of {key!r} but not under seed {other}. "
                "Every seed must cover the same."
            )


def _uncovered(rows: Rows, own: pl.Series, other: pl.Series, columns: Sequence[str]) -> str | None:
    """Start a sentence about the first of `own` rows whose `columns` are not among the `other` rows'."""
    present = rows.present(*columns)
    frame = rows.frame.select(present).with_row_index()
    lone = frame.filter(own).join(frame.filter(other), on=present, how="anti")
    places = lone.group_by(present).agg(pl.min("index"))["index"].sort()
    if places.is_empty():
        return None
    more = f" (and {places.len() - 1:,} more)" if places.len() > 1 else ""
    return f"{rows.at(places[0])}: {rows.named(places[0], *columns)}{more} is"


def people_folds(rows: Rows, source: ResultFiles, study: Outline) -> dict[Key, int]:
    """Return in how many folds each arm's people trained each other's models, where that is known."""
    keys = rows.keys.unique(maintain_order=True)
    if isinstance(source.design, str) and not DECLARED[source.design].shared_training:
        return dict.fromkeys(map(Key.parse, keys), 0)
    counts = dict.fromkeys(keys, source.folds) if source.folds else {}
    if rows.present("fold"):
        fit = ["key", *rows.present("seed")]
        dealt = rows.frame.select(*fit[1:], "person", "fold", key=rows.keys).unique()
        is_whole = pl.len() == pl.n_unique("person")
        folds = dealt.group_by(fit).agg(
            pl.when(is_whole).then(pl.n_unique("fold")).otherwise(1).alias("folds")
        )
        # Of seeds that differ, the fewest folds give the widest interval.
        found = {key: count for key, count in folds.group_by("key").agg(pl.min("folds")).rows() if count > 1}
        if source.folds and set(found.values()) - {source.folds}:
            raise InputError(
                f"{study.at()}: the study declares {source.folds} folds, and the fold column of {rows.name} "
                "has another number. Remove `folds`."
            )
        counts |= found
    return {Key.parse(key): count for key, count in counts.items()}
