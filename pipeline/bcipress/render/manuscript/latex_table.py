"""A table as LaTeX that needs booktabs alone. One too large for a page is continued in further floats."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

from bcipress.prose import sentence
from bcipress.render.document.latex import escape
from bcipress.render.document.tree import text_of
from bcipress.render.report.tables import Cell, TableWidget

T = TypeVar("T")

# Widths are in ems, for the narrowest usual page: the article class at 12 points.
LINE, GAP, LEAST_FOR_LABELS = 35.5, 0.8, 8.5
SMALLER = 0.92
MOST_LINES = 38
_BOUNDS = re.compile(r"(range )?(\S*\d)%? to (\S*\d)(?:%| pp)?")


class Entry(NamedTuple):
    text: str
    below: str = ""
    footnote: str = ""


class Row(NamedTuple):
    group: str
    entries: list[Entry]


def latex_table(table: TableWidget, name: str) -> str:
    rows = [
        Row(group, [Entry(label.text, label.note), *map(_entry, cells)])
        for group, own in table.groups
        for label, *cells in own
    ]
    widths = {
        at: _width(head, [row.entries[at] for row in rows]) for at, head in enumerate(table.columns) if at
    }
    for_labels = min(max(LEAST_FOR_LABELS, *(_ems(row.entries[0].text) / 2.5 for row in rows)), LINE / 2)
    notes = f"{table.legend} {text_of(table.source)}"
    floats: list[str] = []
    for shown in _runs(widths, lambda at: widths[at] + GAP, LINE - for_labels):
        own = {at: widths[at] for at in shown}
        height = partial(_lines, widths={0: LINE - _taken(own), **own})
        for part in _runs(rows, height, MOST_LINES - SMALLER * _ems(notes) / LINE):
            caption = (
                rf"\addtocounter{{table}}{{-1}}\caption[]{{{escape(table.title)} (Continued.)}}"
                if floats
                else rf"\caption{{{escape(table.title)}}}\label{{tab:{name}}}"
            )
            body = _tabular(table.columns, own, part, notes)
            floats.append("\n".join([r"\begin{table}[tbp]", caption, *body, r"\end{table}"]))
    return "% Needs \\usepackage{booktabs}.\n" + "\n\n".join(floats) + "\n"


def _entry(cell: Cell) -> Entry:
    """Set bounds under their figure, which has the unit. Words would be too wide, and become a footnote."""
    if not (bounds := _BOUNDS.fullmatch(cell.note)):
        return Entry(cell.text, footnote=cell.note)
    kind, low, high = bounds.groups("")
    return Entry(cell.text, f"{kind}{low}{'–' if low[0].isdigit() and high[0].isdigit() else ' to '}{high}")


def _tabular(heads: list[str], widths: dict[int, float], rows: list[Row], notes: str) -> Iterator[str]:
    footnotes = dict.fromkeys(filter(None, (row.entries[at].footnote for row in rows for at in widths)))
    marks = {
        text: rf"\textsuperscript{{{ascii_lowercase[at % 26] * (at // 26 + 1)}}}"
        for at, text in enumerate(footnotes)
    }

    def cell(entry: Entry) -> str:
        below = rf"\par{{\footnotesize ({escape(entry.below)})}}" if entry.below else ""
        return escape(entry.text) + (rf"\rlap{{{marks[entry.footnote]}}}" if entry.footnote else "") + below

    def line(entries: list[Entry]) -> str:
        cells = [rf"\raggedright {cell(entries[0])}", *(rf"\centering {cell(entries[at])}" for at in widths)]
        return " & ".join(cells) + r" \tabularnewline"

    columns = "".join(f"p{{{width:.1f}em}}" for width in widths.values())
    yield rf"\medskip\small\setlength{{\tabcolsep}}{{{GAP / 2}em}}"
    yield rf"\noindent\begin{{tabular}}{{@{{}}p{{\dimexpr\linewidth-{_taken(widths):.2f}em}}{columns}@{{}}}}"
    yield from (r"\toprule", line([*map(Entry, heads)]))
    for at, (group, entries) in enumerate(rows):
        opens_group = at == 0 or group != rows[at - 1].group
        yield r"\midrule" if opens_group else r"\addlinespace[0.3em]"
        if opens_group and group:
            across = rf"\multicolumn{{{len(widths) + 1}}}{{@{{}}p{{\linewidth}}@{{}}}}"
            yield rf"{across}{{\itshape {escape(group)}}} \tabularnewline"
        yield line(entries)
    yield from (r"\bottomrule", r"\end{tabular}", "", r"\smallskip\footnotesize\sloppy")
    yield from (mark + escape(sentence(text)) for text, mark in marks.items())
    yield escape(notes)


def _taken(widths: dict[int, float]) -> float:
    return sum(widths.values()) + GAP * len(widths) + 0.01


def _width(head: str, entries: list[Entry]) -> float:
    """Leave room for the longest figure, pair of bounds or word of the head."""
    bounds = (SMALLER * _ems(f"({entry.below.removeprefix('range ')})") for entry in entries)
    return round(max(*map(_ems, [*head.split(), *(entry.text for entry in entries)]), *bounds) + 0.3, 1)


def _ems(text: str) -> float:
    """Estimate how wide text is set."""
    return sum(
        0.34 if each in ".,() ijlt" else 0.8 if each in "%+−<mw" or each.isupper() else 0.52 for each in text
    )


def _lines(row: Row, widths: dict[int, float]) -> float:
    return 0.3 + max(
        math.ceil(_ems(row.entries[at].text) / width)
        + math.ceil(SMALLER * _ems(row.entries[at].below) / width)
        for at, width in widths.items()
    )


def _runs(items: Iterable[T], size: Callable[[T], float], most: float) -> list[list[T]]:
    """Cut items into runs whose sizes add up to at most `most`."""
    runs: list[list[T]] = []
    for item in items:
        if not runs or sum(map(size, [*runs[-1], item])) > most:
            runs.append([])
        runs[-1].append(item)
    return runs
