"""The classes of a file of predictions, and labels that are none of them."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.imported.rows import Rows, quoted
from bcipress.evaluation.imported.words import words_of
from bcipress.evaluation.tables.table import NOT_AVAILABLE
from bcipress.prose import counted

MAX_CLASSES = 1000
_CONTINUOUS = 'continuous values, set `metrics = ["mae"]` under [scoring].'


def true_labels(rows: Rows, declared: Sequence[str]) -> list[str]:
    truth = rows.frame["truth"]
    true = naturally_sorted(truth.unique())
    if missing := [name for name in true if name in (*NOT_AVAILABLE, "NA") and name not in declared]:
        cause = ", which may mean that it is missing. Delete the row, or list it in `classes` if it is one."
        rows.refuse("truth", truth.is_in(missing), cause)
    if not 2 <= len(true) <= MAX_CLASSES:
        raise InputError(
            f"{rows.name}: the true labels are {some(true)}, and there must be from 2 to {MAX_CLASSES} "
            f"classes. For {_CONTINUOUS}"
        )
    if not declared and len(true) > 2:
        _refuse_strays(rows, true)
    return true


def refuse_other_labels(rows: Rows, true: Sequence[str], classes: Sequence[str]) -> None:
    if absent := [name for name in classes if name not in true]:
        raise InputError(
            f"{rows.name}: no trial is of the class {some(absent)}. The true labels are {some(true)}."
        )
    for column in rows.frame["truth", "predicted"]:
        if not set(column.unique()) <= set(classes):
            cause = (
                f", which is not one of the classes ({some(classes, 12)}). "
                f"Spell true and predicted labels alike; or, for {_CONTINUOUS}"
            )
            rows.refuse(column.name, ~column.is_in(classes), cause)


def _refuse_strays(rows: Rows, true: list[str]) -> None:
    """A mistyped label is one more class, and whoever lacks a class is left out."""
    held = rows.frame.group_by("person", "truth").len()
    people, predicted = held["person"].n_unique(), set(rows.frame["predicted"].unique())
    holders = Counter(held["truth"])
    sizes = dict(held.group_by("truth").agg(pl.sum("len")).rows())
    lacking = 0 if held.height == people else int((held["person"].unique_counts() < len(true)).sum())
    loss = f" {lacking} of {people} people would be left out for lacking a class." * bool(lacking)
    for label in (label for label in true if label not in predicted):
        if twin := _twin(label, {name: sizes[name] / sizes[label] for name in true if name in predicted}):
            _refuse_label(rows, label, f"looks like {twin!r} and is never predicted.{loss}")
    if 2 * lacking > people:
        rarest = min(true, key=lambda label: (holders[label], sizes[label]))
        _refuse_label(rows, rarest, f"is found in only {counted(holders[rarest], 'person', 'people')}.{loss}")


def _refuse_label(rows: Rows, label: str, why: str) -> None:
    places = (rows.frame["truth"] == label).arg_true()
    more = f" and {len(places) - 6:,} more" if len(places) > 6 else ""
    raise InputError(
        f"{some(map(rows.at, places[:6]))}{more}: {rows.headers['truth']} is {label!r}, which {why} Fix its "
        f"spelling, or leave it out with `drop = {{ truth = {quoted(label)} }}`. If it is a class, list them "
        "all in `classes`."
    )


def _twin(label: str, times_as_common: dict[str, float]) -> str | None:
    """Return the label that this may be a misspelling of. `class1` and `class2` are two."""
    alike = [
        name
        for name in sorted(times_as_common)
        if any(map(str.isalpha, name)) and words_of(name) == words_of(label)
    ]
    common = [
        name for name, times in times_as_common.items() if times >= 4 and not any(map(str.isdigit, name))
    ]
    return next(iter(alike or get_close_matches(label, common, n=1, cutoff=0.85)), None)
