"""A page's table as LaTeX, Markdown or CSV, with the source and the cautions that its page gives."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bcipress.errors import InputError
from bcipress.files import write_atomically
from bcipress.render.document.markdown import MarkdownWriter
from bcipress.render.manuscript.csv_table import csv_table
from bcipress.render.manuscript.latex_table import latex_table
from bcipress.render.manuscript.request import Kind, format_of, maker_of
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import standalone_source
from bcipress.render.report.published import Published
from bcipress.render.report.score_table import score_table
from bcipress.render.report.tables import TableWidget, change_table


def _differences(published: Published, choice: Choice) -> TableWidget:
    if len(choice.metrics) > 1:
        raise InputError("--metric: a table of differences has one metric. Write a table for each.")
    return change_table(published, choice)


KINDS: dict[str, Kind[Callable[[Published, Choice], TableWidget]]] = {
    "scores": Kind(
        lambda published, choice: score_table([published], choice), ("arms", "conditions", "metrics")
    ),
    "differences": Kind(_differences, ("contrasts", "metrics")),
}
FORMATS: dict[str, Callable[[TableWidget, str], str]] = {
    ".tex": latex_table,
    ".md": lambda table, _: MarkdownWriter("/").markdown([table]) + "\n",
    ".csv": lambda table, _: csv_table(table),
}
"""Each takes the table, and a name by which a manuscript can refer to it."""


def write_table(published: Published, out: Path, kind: str = "scores", choice: Choice = DEFAULTS) -> None:
    write = format_of(out, FORMATS, "a table")
    table = maker_of(kind, KINDS, choice)(published, choice)
    table = replace(table, source=[standalone_source(published)])
    write_atomically(out, write(table, f"{published.result.id}-{kind}").encode())
