"""A page's table as LaTeX, Markdown or CSV, with the source and the cautions that its page gives."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from bcipress.errors import InputError
from bcipress.files import write_atomically
from bcipress.render.benchmark.forest import chosen_forests, shared_legend
from bcipress.render.benchmark.matrix import ScoreMatrix, score_matrix
from bcipress.render.benchmark.ranks import rank_table
from bcipress.render.benchmark.sentences import FOREST_TABLE, FORESTS
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.document.markdown import MarkdownWriter
from bcipress.render.manuscript.csv_table import csv_table
from bcipress.render.manuscript.latex_table import latex_table
from bcipress.render.manuscript.request import Kind, format_of, maker_of, source_of, usual_kind
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.curve import curve_table
from bcipress.render.report.published import Published
from bcipress.render.report.score_table import score_table
from bcipress.render.report.tables import TableWidget, change_table


def _pooled(study: Benchmark, choice: Choice) -> TableWidget:
    first, *others = forests = chosen_forests(study, choice)
    if not others:
        return first.table()
    groups = [(each.heading, each.table().groups[0][1]) for each in forests]
    return replace(first.table(), title=FORESTS, legend=shared_legend(forests, FOREST_TABLE), groups=groups)


KINDS: dict[str, Kind[Callable[[Any, Choice], TableWidget | ScoreMatrix]]] = {
    "scores": Kind(
        lambda published, choice: score_table([published], choice), ("arms", "conditions", "metrics")
    ),
    "differences": Kind(change_table, ("contrasts", "metrics")),
    "curve": Kind(curve_table, ("arms", "conditions", "metrics")),
    "overview": Kind(
        lambda study, choice: score_matrix(study.results, choice),
        ("arms", "conditions", "metrics"),
        of_study=True,
    ),
    "pooled": Kind(_pooled, ("contrasts", "metrics"), of_study=True),
    "ranks": Kind(lambda study, _: rank_table(study), (), of_study=True),
}
FORMATS: dict[str, Callable[[TableWidget, str], str]] = {
    ".tex": latex_table,
    ".md": lambda table, _: MarkdownWriter("/").markdown([table]) + "\n",
    ".csv": lambda table, _: csv_table(table),
}
"""Each takes the table, and a name by which a manuscript can refer to it."""


def write_table(
    subject: Published | Benchmark, out: Path, kind: str | None = None, choice: Choice = DEFAULTS
) -> None:
    write, kind = format_of(out, FORMATS, "a table"), kind or usual_kind(subject)
    make = maker_of(kind, KINDS, choice, subject)
    if len(choice.metrics) > 1 and kind != "scores":
        raise InputError(f"--metric: a table of --kind {kind} has one metric. Write a table for each.")
    table = make(subject, choice)
    if isinstance(table, ScoreMatrix):
        table = table.long_table() if write is FORMATS[".csv"] else table.wide_table()
    table = replace(table, source=[source_of(subject, kind)])
    name = subject.id if isinstance(subject, Benchmark) else subject.result.id
    write_atomically(out, write(table, f"{name}-{kind}").encode())
