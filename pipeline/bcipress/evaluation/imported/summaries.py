"""Summary rows, which must not count as people, sessions or folds."""

from collections.abc import Mapping

import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.imported.files import IDENTITY
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.rows import PARTS, Rows, quoted
from bcipress.evaluation.imported.settings import ScoreFiles
from bcipress.evaluation.imported.summary_arithmetic import (
    Summaries,
    find_summaries,
    is_summary_name,
    unlike_the_rest,
)
from bcipress.prose import series

Scored = Mapping[str, tuple[Rows, str]]
"""By metric: its rows, and the column of its scores."""


def without_summaries(found: Scored, source: ScoreFiles, people: int | None) -> tuple[Scored, list[str]]:
    """Pass over what is surely a summary, and stop in doubt. A declared number of `people` settles it."""
    held: list[str] = []
    rows = next(iter(found.values()))[0]
    for column in rows.present("person", *PARTS, "seed", *["arm"] * bool(source.across)):
        names = rows.frame[column].drop_nulls().unique(maintain_order=True).to_list()
        if len(names) < 2 or (column == "person" and people == len(names)):
            continue
        identity = rows.present(*IDENTITY)
        table = pl.concat(
            own.frame.select(*identity, score=own.numbers(scores), metric=pl.lit(metric))
            for metric, (own, scores) in found.items()
        )
        cells = [name for name in (*identity, "metric") if name != column]
        summaries = find_summaries(table, column, cells)
        if not summaries.sure and column == "person" and rows.present(*PARTS, "seed"):
            # A summary of all sessions has none of their names.
            overall = find_summaries(table, column, [name for name in cells if name not in (*PARTS, "seed")])
            # Someone who has the others' sessions was judged by those.
            shared = table.filter(pl.len().over(cells) > 1)["person"]
            if any(name not in shared for name in (*overall.sure, *overall.doubtful)):
                summaries = overall
        if column == "arm":
            # An arm may be called Mean, or tie with the best. Only a true mean under that name is no arm.
            sure = {name: what for name, what in summaries.sure.items() if is_summary_name(name)}
            summaries = Summaries(sure, {})
        doubtful = dict(summaries.doubtful)
        if column == "person" and "person" in source.across:
            odd = (name for name in unlike_the_rest(names) if name not in summaries.sure)
            doubtful = dict.fromkeys(odd, "its header is unlike the other people’s") | doubtful
        if doubtful and not (column == "person" and people == len(names) - len(summaries.sure)):
            raise _doubt(rows, column, doubtful, len(names) - len(summaries.sure))
        found = {
            metric: (own.where(~own.frame[column].is_in(list(summaries.sure)).fill_null(False)), scores)
            for metric, (own, scores) in found.items()
        }
        held += summaries.sure.values()
        rows = next(iter(found.values()))[0]
    said = [f"The table’s own summaries ({series(dict.fromkeys(held))}) were passed over."] if held else []
    return found, said


def refuse_summary_names(rows: Rows) -> None:
    """Predictions have no arithmetic to check."""
    if names := sorted(name for name in rows.frame["person"].unique() if is_summary_name(name)):
        raise InputError(_problem(rows, "person", dict.fromkeys(names, "it looks like a summary")))


def _problem(rows: Rows, column: str, doubtful: Mapping[str, str]) -> str:
    name, why = next(iter(doubtful.items()))
    return (
        f"{rows.at(rows.frame[column].index_of(name) or 0)}: {name!r} may be no {column}, because {why}. "
        f"To leave it out, set `drop = {{ {column} = {quoted(list(doubtful))} }}`."
    )


def _doubt(rows: Rows, column: str, doubtful: Mapping[str, str], count: int) -> Question:
    otherwise = (
        f" If it is a person, set `people = {count}`." if column == "person" else " Or else rename it."
    )
    wanted = f"those of {series(doubtful)} that are no {column}"
    return Question(_problem(rows, column, doubtful) + otherwise, ("drop", column), wanted, list(doubtful))
