"""The true and predicted values in a file of predictions, and its scores, as arrays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Floats, Labels
from bcipress.evaluation.core.names import naturally_sorted, numbered, plain_label
from bcipress.evaluation.imported.rows import HINT, Rows
from bcipress.evaluation.tables.table import NOT_AVAILABLE, Roles, Table, header_key

VALUES: Roles = {
    "truth": (
        "truth",
        "y_true",
        "true",
        "true_label",
        "true_class",
        "ground_truth",
        "actual",
        "label",
        "target",
        "y",
    ),
    "predicted": (
        "predicted",
        "y_pred",
        "pred",
        "prediction",
        "predicted_label",
        "pred_label",
        "predicted_class",
        "y_hat",
    ),
    "score": ("score", "y_score", "probability", "proba", "prob", "y_proba", "y_prob", "decision", "logit"),
}
MAX_CLASSES = 1000
_FRACTION = r"^[-−]?[0-9., ]*[.,][0-9]*[1-9]"
_BY_CLASS = (*VALUES["score"], "p")
_BY_TARGET = (("truth", "predicted"), ("true", "pred"), ("true", "predicted"), ("y_true", "y_pred"))


@dataclass(frozen=True)
class Values:
    """One entry a row."""

    truth: Labels
    predicted: Labels
    columns: list[str]
    """Those that were used, the truth's first."""
    scores: Floats | None = None
    """(rows, classes), and NaN in the rows that have none."""
    classes: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()


def read_values(rows: Rows, classes: Sequence[str], errors_wanted: bool) -> Values:
    if not rows.present("truth") and (pairs := target_columns(rows.tables[0])):
        return _continuous(rows, pairs)
    for table in rows.tables:
        table.demand({"truth": "truth", "predicted": "predicted"}, HINT)
        table.require("truth", "predicted")
    if not classes and (errors_wanted or _look_continuous(rows.frame)):
        return _continuous(rows, {"target": ("truth", "predicted")})
    return _labels(rows, classes)


def target_columns(table: Table) -> dict[str, tuple[str, str]]:
    headers = table.headers
    return {
        written[len(true) + 1 :]: (key, predicted + key[len(true) :])
        for true, predicted in _BY_TARGET
        for key, written in headers.items()
        if key.startswith(f"{true}_") and predicted + key[len(true) :] in headers
    }


def _look_continuous(frame: pl.DataFrame) -> bool:
    """Classes may be fractions, such as 8.57 Hz, but then predictions are among them."""
    if not frame["predicted"].head(1000).str.contains(_FRACTION).any():
        return False
    true, predicted = frame["truth"].unique(), frame["predicted"].unique()
    new = predicted.str.contains(_FRACTION) & ~predicted.is_in(true.implode())
    return len(true) > 2 and 2 * new.sum() > len(predicted)


def _continuous(rows: Rows, pairs: dict[str, tuple[str, str]]) -> Values:
    columns = [pair[side] for side in (0, 1) for pair in pairs.values()]
    numbers = [rows.numbers(column) for column in columns]
    for column in numbers:
        rows.refuse(column.name, column.is_null(), ", and a number is needed. Fill it in, or delete the row.")
    truth, predicted = np.split(np.column_stack(numbers), 2, axis=1)
    return Values(truth, predicted, columns, targets=tuple(pairs))


def _labels(rows: Rows, declared: Sequence[str]) -> Values:
    rows = rows.with_plain("truth", "predicted")
    truth, predicted = rows.frame["truth"], rows.frame["predicted"]
    true = naturally_sorted(truth.unique())
    if missing := [name for name in true if name in (*NOT_AVAILABLE, "NA") and name not in declared]:
        cause = ", which may mean that it is missing. Delete the row, or list it in `classes` if it is one."
        rows.refuse("truth", truth.is_in(missing), cause)
    if not 2 <= len(true) <= MAX_CLASSES:
        raise InputError(
            f"{rows.name}: the true labels are {some(true)}, and there must be from 2 "
            f"to {MAX_CLASSES} classes. "
            'For continuous values, set `metrics = ["mae"]` under [scoring].'
        )
    columns = _score_columns(rows, true)
    classes = list(declared) or (list(columns) if len(columns) == len(true) else true)
    if absent := [name for name in classes if name not in true]:
        raise InputError(
            f"{rows.name}: no trial is of the class {some(absent)}. The true labels are {some(true)}."
        )
    for column in (truth, predicted):
        if not set(column.unique()) <= set(classes):
            cause = (
                f", which is not one of the classes ({some(classes, 12)}). "
                "Spell true and predicted labels alike; "
                'or, for continuous values, set `metrics = ["mae"]` under [scoring].'
            )
            rows.refuse(column.name, ~column.is_in(classes), cause)
    if not columns and len(classes) == 2 and rows.present("score"):
        columns = {classes[1]: "score"}
    guessed = numbered(predicted, classes)
    used = ["truth", "predicted", *columns.values()]
    return Values(
        numbered(truth, classes), guessed, used, _scores(rows, columns, classes, guessed), tuple(classes)
    )


def _score_columns(rows: Rows, classes: Sequence[str]) -> dict[str, str]:
    """Return each class's column, in the file's order."""
    class_of = {header_key(name): name for name in classes}
    for prefix in _BY_CLASS:
        suffixes = {
            key: re.sub(f"^{prefix}_", "", key) for key in rows.frame.columns if key.startswith(f"{prefix}_")
        }
        found = {
            class_of[plain]: key
            for key, suffix in suffixes.items()
            if (plain := plain_label(suffix)) in class_of
        }
        if len(found) == len(classes) or (found and len(classes) == 2):
            return found
        if found:
            lacking = some(f"{prefix}_{name}" for name in classes if name not in found)
            raise InputError(f"{rows.name}: some classes have a column of scores, but {lacking} is missing.")
    return {}


def _scores(rows: Rows, columns: dict[str, str], classes: Sequence[str], predicted: Labels) -> Floats | None:
    if not columns:
        return None
    given = {name: rows.numbers(column) for name, column in columns.items()}
    for column in given.values():
        some_in_arm = (
            pl.any_horizontal(pl.col(list(columns.values())).is_not_null())
            .any()
            .over(rows.present("arm", "condition"))
        )
        expected = rows.frame.with_columns(given.values()).select(some_in_arm).to_series()
        rows.refuse(
            column.name, expected & column.is_null(), ", but this arm has other scores. Give all, or none."
        )
    if len(given) == len(classes):
        return np.column_stack([given[name] for name in classes])

    [(name, column)] = given.items()
    chosen = pl.Series(predicted == classes.index(name))
    table = pl.DataFrame({"arm": rows.frame["arm"], "score": column, "chosen": chosen})
    score = pl.col("score")
    lead = table.group_by("arm").agg(score.filter("chosen").mean() - score.filter(~pl.col("chosen")).mean())
    if backwards := sorted(lead.filter(score < 0)["arm"]):
        [other] = set(classes) - {name}
        raise InputError(
            f"{rows.name}: the scores of {some(backwards)} are lower where {name!r} is "
            "predicted, so they are not "
            f"scores for that class. If they are for {other!r}, list it last: "
            f'`classes = ["{name}", "{other}"]`.'
        )
    return np.column_stack([column if each == name else -column for each in classes])
