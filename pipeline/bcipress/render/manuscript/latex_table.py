"""A table as LaTeX that needs booktabs alone. One too large for a page is continued in further floats."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

from bcipress.prose import sentence
from bcipress.render.document.latex import escape
from bcipress.render.document.tree import text_of
from bcipress.render.report.tables import Cell, TableWidget

T = TypeVar("T")

NOTES_FOLLOW = "The notes are under the last part of this table."
GAP, LEAST_FOR_LABELS = 0.8, 8
_BOUNDS = re.compile(r"(range )?(\S*\d)%? to (\S*\d)(?:%| pp)?")


class Size(NamedTuple):
    """Widths are in ems, for the narrowest usual page: the article class at 12 points."""

    command: str
    below: str
    """For the words under a figure."""
    smaller: float
    line: float
    most_lines: int


SIZES = (Size("small", "footnotesize", 0.92, 35.5, 36), Size("footnotesize", "scriptsize", 0.93, 38.8, 40))


class Entry(NamedTuple):
    text: str
    below: Sequence[str] = ()
    footnote: str = ""


class Row(NamedTuple):
    group: str
    entries: list[Entry]


def latex_table(table: TableWidget, name: str) -> str:
    rows = [
        Row(group, [Entry(label.text, [f"({label.note})"] * bool(label.note)), *map(_entry, cells)])
        for group, own in table.groups
        for label, *cells in own
    ]
    notes = f"{table.legend} {text_of(table.source)}"
    layouts = {size: _parts(table.columns, rows, notes, size) for size in SIZES}
    # The smaller type is used only where it saves a float.
    size = min(layouts, key=lambda each: len(layouts[each]))
    floats: list[str] = []
    for at, (widths, part) in enumerate(layouts[size], 1):
        caption = (
            rf"\addtocounter{{table}}{{-1}}\caption[]{{{escape(table.title)} (Continued.)}}"
            if floats
            else rf"\caption{{{escape(table.title)}}}\label{{tab:{name}}}"
        )
        body = _tabular(
            table.columns, widths, part, notes if at == len(layouts[size]) else NOTES_FOLLOW, size
        )
        floats.append("\n".join([r"\begin{table}[tbp]", caption, *body, r"\end{table}"]))
    return "% Needs \\usepackage{booktabs}.\n" + "\n\n".join(floats) + "\n"


def _parts(
    heads: list[str], rows: list[Row], notes: str, size: Size
) -> list[tuple[dict[int, float], list[Row]]]:
    """Return each float's columns, with their widths, and its rows. Only the last has the notes."""
    widths = {
        at: _width(head, [row.entries[at] for row in rows], size) for at, head in enumerate(heads) if at
    }
    for_labels = min(max(LEAST_FOR_LABELS, *(_ems(row.entries[0].text) / 2.5 for row in rows)), size.line / 2)
    across = min(
        (
            _runs(widths, lambda at: widths[at] + GAP, size.line - left)
            for left in (for_labels, LEAST_FOR_LABELS)
        ),
        key=len,
    )
    parts = []
    for shown in across:
        own = {at: widths[at] for at in shown}
        spare = size.line - _taken(own) - max(for_labels, *(_ems(row.entries[0].text) + 0.5 for row in rows))
        # Room that the labels do not need goes to long headings.
        own = {
            at: max(width, round(min(_ems(heads[at]) / 2, width + spare / len(own)), 1))
            for at, width in own.items()
        }
        for_notes = size.smaller * _ems(notes) / size.line * (shown is across[-1])
        parts += [
            (own, part) for part in _pages(heads, rows, {0: size.line - _taken(own), **own}, for_notes, size)
        ]
    return parts


def _pages(
    heads: list[str], rows: list[Row], widths: dict[int, float], for_notes: float, size: Size
) -> list[list[Row]]:
    """Cut rows into pages. A group that fits on one is kept together."""

    def height(block: list[Row]) -> float:
        named = math.ceil(_ems(block[0].group) / size.line)
        return named + sum(_lines(row, widths, size) for row in block) + for_notes * (block[-1] is rows[-1])

    room = size.most_lines + 1.3 - _lines(Row("", [*map(Entry, heads)]), widths, size)
    groups = ([*own] for _, own in groupby(rows, lambda row: row.group))
    blocks = [block for own in groups for block in ([own] if height(own) <= room else ([row] for row in own))]
    return [[row for block in run for row in block] for run in _runs(blocks, height, room)]


def _entry(cell: Cell) -> Entry:
    """Set bounds and p under their figure, which has the unit. Words are too wide, and become a footnote."""
    below, words = list[str](), list[str]()
    for part in filter(None, cell.note.split("; ")):
        if bounds := _BOUNDS.fullmatch(part):
            kind, low, high = bounds.groups("")
            below.append(f"({kind}{low}{'–' if low[0].isdigit() and high[0].isdigit() else ' to '}{high})")
        else:
            (below if re.fullmatch(r"p [=<] [\d.]+", part) else words).append(part)
    return Entry(cell.text, below, "; ".join(words))


def _tabular(
    heads: list[str], widths: dict[int, float], rows: list[Row], notes: str, size: Size
) -> Iterator[str]:
    footnotes = dict.fromkeys(filter(None, (row.entries[at].footnote for row in rows for at in widths)))
    marks = {
        text: rf"\textsuperscript{{{ascii_lowercase[at % 26] * (at // 26 + 1)}}}"
        for at, text in enumerate(footnotes)
    }

    def cell(entry: Entry) -> str:
        below = "".join(rf"\par{{\{size.below} {escape(text)}}}" for text in entry.below)
        return escape(entry.text) + (rf"\rlap{{{marks[entry.footnote]}}}" if entry.footnote else "") + below

    def line(entries: list[Entry]) -> str:
        cells = [rf"\raggedright {cell(entries[0])}", *(rf"\centering {cell(entries[at])}" for at in widths)]
        return " & ".join(cells) + r" \tabularnewline"

    columns = "".join(f"p{{{width:.1f}em}}" for width in widths.values())
    yield rf"\medskip\{size.command}\setlength{{\tabcolsep}}{{{GAP / 2}em}}"
    yield rf"\noindent\begin{{tabular}}{{@{{}}p{{\dimexpr\linewidth-{_taken(widths):.2f}em}}{columns}@{{}}}}"
    yield from (r"\toprule", line([*map(Entry, heads)]))
    for at, (group, entries) in enumerate(rows):
        opens_group = at == 0 or group != rows[at - 1].group
        yield r"\midrule" if opens_group else r"\addlinespace[0.3em]"
        if opens_group and group:
            across = rf"\multicolumn{{{len(widths) + 1}}}{{@{{}}p{{\linewidth}}@{{}}}}"
            yield rf"{across}{{\itshape {escape(group)}}} \tabularnewline"
        yield line(entries)
    yield from (r"\bottomrule", r"\end{tabular}", "", rf"\smallskip\{size.below}\sloppy")
    yield from (mark + escape(sentence(text)) for text, mark in marks.items())
    yield escape(notes)


def _taken(widths: dict[int, float]) -> float:
    return sum(widths.values()) + GAP * len(widths) + 0.01


def _width(head: str, entries: list[Entry], size: Size) -> float:
    """Leave room for the longest figure, pair of bounds or word of the head."""
    bounds = (size.smaller * _ems(text.replace("range ", "")) for entry in entries for text in entry.below)
    return round(max(*map(_ems, [*head.split(), *(entry.text for entry in entries)]), *bounds) + 0.3, 1)


def _ems(text: str) -> float:
    """Estimate how wide text is set."""
    return sum(
        0.34 if each in ".,() ijlt" else 0.8 if each in "%+−<mw" or each.isupper() else 0.52 for each in text
    )


def _lines(row: Row, widths: dict[int, float], size: Size) -> float:
    return 0.3 + max(
        math.ceil(_ems(row.entries[at].text) / width)
        + sum(math.ceil(size.smaller * _ems(text) / width) for text in row.entries[at].below)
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
