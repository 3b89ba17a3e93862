"""The true and predicted values in a file of predictions, and its scores, as arrays."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Floats, Labels
from bcipress.evaluation.core.names import naturally_sorted, numbered
from bcipress.evaluation.imported.class_scores import SCORE, ClassScores, like_score_columns, score_columns
from bcipress.evaluation.imported.files import HINT
from bcipress.evaluation.imported.labels import refuse_other_labels, true_labels
from bcipress.evaluation.imported.rivals import also_called, open_extras, refuse_rivals, says_the_same
from bcipress.evaluation.imported.rows import Rows, quoted
from bcipress.evaluation.imported.settings import PredictionFiles
from bcipress.evaluation.tables.table import Roles, Table, header_key, loose_header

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
    "score": SCORE,
}
_VAGUE = ("label", "target", "y")
"""Beside a column such as `y_true`, these mean something else."""
_FRACTION = r"^[-−]?[0-9., ]*[.,][0-9]*[1-9]"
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
    probabilities: list[Floats] = field(default_factory=list)
    """Shaped as `scores`: what could be an arm's probabilities, best first."""
    classes: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()


def read_values(rows: Rows, source: PredictionFiles, reads: Collection[str]) -> Values:
    """`reads` is what the metrics read, as `Scorer` words it."""
    if not rows.present("truth") and (pairs := target_columns(rows.tables[0])):
        return _continuous(rows, pairs)
    for table in rows.tables:
        table.demand({"truth": "truth", "predicted": "predicted"}, HINT)
        table.require("truth", "predicted")
    _refuse_rivals(rows, source)
    if not source.classes and ("values" in reads or _look_continuous(rows.frame)):
        return _continuous(rows, {"target": ("truth", "predicted")})
    return _labels(rows.with_plain("truth", "predicted"), source, reads)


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


def _labels(rows: Rows, source: PredictionFiles, reads: Collection[str]) -> Values:
    true, extras = true_labels(rows, source.classes), open_extras(rows, source)
    families = score_columns(rows, extras, true)
    columns = next(families, {})
    classes = list(source.classes) or (list(columns) if len(columns) == len(true) else true)
    refuse_other_labels(rows, true, classes)
    if not columns and len(classes) == 2 and rows.present("score"):
        columns = {classes[1]: "score"}
    truth, guessed = (numbered(column, classes) for column in rows.frame["truth", "predicted"])
    by_class = [name for name in like_score_columns(extras) if name.endswith(tuple(map(header_key, classes)))]
    used = ["truth", "predicted", *columns.values(), *by_class]
    values = Values(truth, guessed, used, classes=tuple(classes))
    needed = not {"scores", "probabilities"}.isdisjoint(reads)
    if not columns:
        if needed:
            refuse_unmatched_scores(rows, source)
        return values

    read = partial(ClassScores.read, rows, classes=classes, predicted=guessed)
    given = read(columns, is_confidence=source.score_means == "confidence")
    candidates = [given]
    if "probabilities" in reads:
        single = [
            {classes[1]: name}
            for name in (*rows.present("score"), *also_called(rows, source, "score", SCORE))
        ]
        others = [*families, *single * (len(classes) == 2)]
        candidates += [read(each, is_confidence=False) for each in others if each != columns]
        # Decision scores can lie between 0 and 1 too, so a header that says probability goes first.
        candidates.sort(
            key=lambda each: "prob" not in rows.headers[next(iter(each.columns.values()))].lower()
        )
    # With one label a person, scores break a tie between the person's trials.
    if not source.score_means and (needed or rows.determine(["person"], "truth")):
        given.refuse_unrelated()
    offered = [each.as_probabilities for each in candidates] if "probabilities" in reads else []
    return replace(values, scores=given.scores, probabilities=offered)


def refuse_unmatched_scores(rows: Rows, source: PredictionFiles) -> None:
    """Stop if columns of scores are named by other labels than the truth's."""
    extras = open_extras(rows, source)
    if len(scored := like_score_columns(extras)) < 2:
        return
    problem = (
        f"{rows.name}: the columns {some(rows.headers[name] for name in scored)} do not match the classes in "
        f"{rows.headers['truth']} ({some(naturally_sorted(rows.frame['truth'].unique()))})."
    )
    if columns := columns_matching_scores(rows, source):
        named = ", ".join(f"{role} = {quoted(header)}" for role, header in columns.items())
        raise InputError(f"{problem} They match another column, so set `columns = {{ {named} }}`.")
    raise InputError(f"{problem} Name each score_<class>.")


def columns_matching_scores(rows: Rows, source: PredictionFiles) -> dict[str, str]:
    """Return other headers for the truth and the prediction, which spell the classes as the scores do."""
    extras = open_extras(rows, source)
    suffixes = {name.rpartition("_")[2] for name in like_score_columns(extras)}
    found = {
        role: rows.headers[name]
        for role in ("truth", "predicted")
        for name in extras
        if says_the_same(rows, role, name)
        and {header_key(each or "").rpartition("_")[2] for each in rows.frame[name].unique()} <= suffixes
        and (role == "truth") == (name not in also_called(rows, source, "predicted", VALUES["predicted"]))
    }
    return found if len(found) == 2 else {}


def _refuse_rivals(rows: Rows, source: PredictionFiles) -> None:
    for role, what in (("truth", "the truth"), ("predicted", "the prediction")):
        is_clear = loose_header(rows.headers[role]) not in _VAGUE
        rivals = [
            name
            for name in also_called(rows, source, role, VALUES[role])
            if not says_the_same(rows, role, name) and not (is_clear and loose_header(name) in _VAGUE)
        ]
        refuse_rivals(rows, role, role, [] if role == "predicted" and source.arm_columns else rivals, what)
