"""Each metric's scores in a file, whether it has a column for each metric or a column that names them."""

from dataclasses import replace

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.imported.files import HINT, IDENTITY
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.rivals import refuse_rival_scores, rival_names
from bcipress.evaluation.imported.rows import ENTRY, Rows, quoted
from bcipress.evaluation.imported.settings import ScoreFiles
from bcipress.evaluation.imported.words import METRIC_WORDS, is_of_test, metric_in, plain_metric
from bcipress.evaluation.tables.across import without_spreads
from bcipress.evaluation.tables.table import Roles
from bcipress.release.metrics import METRICS

ROLES: Roles = {
    **IDENTITY,
    "score": ("score", "value"),
    **{
        name: [f"{prefix}{word}" for word in words for prefix in ("", "score_", "test_")]
        for name, words in METRIC_WORDS.items()
    },
}


def with_metric_column(rows: Rows) -> Rows:
    """A column called `metric` may as well name a distance between covariance matrices."""
    if rows.present("metric") and any(map(metric_in, rows.frame["metric"].drop_nulls().unique())):
        rows = replace(rows, roles={*rows.roles, "metric"})
    if "metric" in rows.roles:
        rows.refuse("metric", rows.frame["metric"].is_null(), ". Fill it in, or delete the row.")
        # bcipress's own scores.csv names each dataset's result.
        if not rows.present("dataset") and "result" in rows.extras and rows.frame["result"].n_unique() > 1:
            return rows.with_columns(pl.col("result").alias("dataset"))
    return rows


def metrics_named(rows: Rows) -> dict[str, list[str]]:
    """Return the values of the `metric` column that are each metric's plain name."""
    found: dict[str, list[str]] = {}
    for name in rows.frame["metric"].unique(maintain_order=True) if "metric" in rows.roles else ():
        if metric := plain_metric(name):
            found.setdefault(metric, []).append(name)
    return found


def scores_of(rows: Rows, metric: str, source: ScoreFiles, is_only: bool) -> tuple[Rows, str]:
    """Return a metric's rows, and the column that holds its scores."""
    if "metric" in rows.roles:
        rows, column, is_only = _rows_of(rows, metric, is_only), "score", True
    else:
        named = metric not in source.columns and (
            "score" in source.columns or source.arm_columns or source.across
        )
        column = "score" if is_only and (named or not rows.present(metric)) else metric
    for table in rows.tables:
        table.demand(
            {column: column}, HINT if is_only else f" With several metrics, each needs its own.{HINT}"
        )
    if not (column in source.columns or source.arm_columns or source.across):
        refuse_rival_scores(rows, source, column, metric, "score" if is_only else metric)
    return replace(rows, tables=[without_spreads(table, [column]) for table in rows.tables]), column


def _rows_of(rows: Rows, metric: str, is_only: bool) -> Rows:
    names = rows.frame["metric"].unique(maintain_order=True).to_list()
    if is_only and len(names) == 1 and metric_in(names[0]) in (None, metric):
        return rows
    if not (own := metrics_named(rows).get(metric)):
        raise InputError(
            f"{rows.name}: no row is of the metric {metric}. The file has {some(names, 12)}. "
            'Change `metric`, or choose the rows that hold it with `keep = { metric = "…" }`.'
        )
    chosen = next(filter(is_of_test, own), own[0])
    if rivals := rival_names(chosen, metric, (name for name in names if name != chosen)):
        raise Question(
            f"{rows.name}: {some([chosen, *rivals])} could each be the {METRICS[metric].name}. Leave out the "
            f"wrong ones, such as with `drop = {{ metric = {quoted(rivals)} }}`.",
            ("drop", "metric"),
            f"all but one of {some([chosen, *rivals], 12)}",
            rivals,
        )
    return rows.where(rows.frame["metric"] == chosen)


def checked_values(rows: Rows, column: str, metric: str, percent: bool) -> pl.Series:
    """Return a column as proportions or errors."""
    values, facts = rows.numbers(column), METRICS[metric]
    failed = ', and a score is needed. If that fit failed, delete the row, or set `drop = { person = "…" }`.'
    rows.refuse(column, values.is_null(), failed)
    if facts.highest == 1 and percent:
        values /= 100
    elif facts.highest == 1:
        cause = (
            f", and {facts.name} is at most 1. If these are percentages, set `percent = true` under [scores]."
        )
        rows.refuse(column, (values > 1) & (values <= 100), cause)
    rows.refuse(column, ~values.is_between(facts.lowest, facts.highest), f", which {facts.name} cannot be.")
    if percent and facts.highest == 1:
        highest = rows.with_columns(values.abs()).frame.select(pl.max(column).over(rows.present(*ENTRY)))
        cause = ", and this arm’s scores look like proportions among percentages."
        rows.refuse(column, highest.to_series().is_between(0, 0.01, closed="right"), cause)
    if metric == "balanced_accuracy" and set(values) == {0, 1}:
        raise InputError(
            f"{rows.name}: every score is 0 or 1, as where each person has one label. Balanced accuracy then "
            "needs those labels, so give the predictions under [predictions]."
        )
    return values
